//! What `load --http` writes and refuses. `test_http.py` runs the scripts.

use crate::support::*;

const MODEL: &str = "actor U\nuse case Ask\nU: asks\nSystem: answers\nend\nuse case Leave\nU: leaves\nend\n\
    session\ndo Ask\ndo Leave\nend\nworkload Ask\nusers 1\nduration 1min\nthink time 1s\nend\n";
const BINDINGS: &str = "[steps.\"U: asks\"]\nrequest = \"GET /\"\nbearer = \"{env.KEY}\"\n\
    [steps.\"System: answers\"]\nstatus = 200\n";
const LOAD: &str = "load m.usage --http b.toml --base-url http://127.0.0.1:1 --format k6 -o out";

fn desk(bindings: &str) -> Desk {
    let desk = Desk::new();
    desk.write("m.usage", MODEL);
    desk.write("b.toml", bindings);
    desk
}

#[test]
fn only_the_steps_of_the_workloads_count() {
    let unused = "[steps.\"U: leaves\"]\nrequest = \"GET /{env.OTHER}\"\nkeep.it = \"$[1:2]\"\n";
    for bindings in [BINDINGS.to_string(), format!("{BINDINGS}{unused}")] {
        let desk = desk(&bindings);
        let done = desk.run(LOAD);
        assert!(done.status == 0 && done.err.contains("reads from the environment: KEY\n"), "{}", done.err);
        assert!(desk.read("out/load.js").contains("definitions from \"./usecast_http.js\""));
        assert!(!desk.0.path().join("out/step_definitions.js").exists());
    }
    desk(BINDINGS.split("[steps.\"System").next().unwrap()).run(LOAD).refused("this step is unbound");
}

#[test]
fn a_place_that_a_script_cannot_read_is_refused_with_its_line() {
    for (place, what) in [
        ("$[1:2]", "a slice"),
        ("$[:2]", "a slice"),
        ("$[0,1]", "several selectors"),
        ("$[?length(@) > 1]", "a function"),
        ("$[1{lane}]", "no whole value"),
        ("$.a{lane}", "no whole value"),
        ("text (?i)a", "flags"),
        ("text (a+)+b", "a repeated group"),
        ("header X [[:alpha:]]", "a class within a class"),
        ("text a\\B", "a boundary"),
    ] {
        let desk = desk(&format!("{BINDINGS}has = ['{place}']\n"));
        let done = desk.run(LOAD);
        assert!(done.status == 2 && done.err.contains(what) && done.err.contains("b.toml:6"), "{place}: {}", done.err);
        assert!(!desk.0.path().join("out").exists());
    }
}

#[test]
fn schemas_and_credentials_in_the_address_are_not_passed_over() {
    let desk = desk(&format!("openapi.served = \"/api.json\"\n{BINDINGS}"));
    assert!(desk.run(LOAD).err.contains("checks no OpenAPI schema"));
    desk.run(&LOAD.replace("//", "//ann:secret@")).refused("no user or password");
}
