//! What `check --http` finds before any request is sent.

use super::*;

const FLOW: &str = "U: pays {sum from 1..2}\nif sum == 1\nSystem: accepts {sum = sum}\nelse\nSystem: refuses\nend";
const SOUND: &str = r#"[steps."U: pays {sum}"]
request = "POST /pay"
json.sum = "{sum}"
[steps."System: accepts {sum}"]
status = 201
args.sum = "$.sum"
[steps."System: refuses"]
status = "4xx"
"#;

#[test]
fn each_slip_is_named_at_its_place() {
    assert_eq!(desk(FLOW, SOUND).run("check m.usage --http b.toml").status, 0);
    for (old, new, words, place) in [
        ("[steps.\"System: refuses\"]\nstatus = \"4xx\"", "", "this step is unbound", "m.usage:8"),
        ("System: refuses", "System: refuse", "did you mean `System: refuses`", "b.toml:7"),
        ("status = \"4xx\"", "", "nothing says how to recognise it", "b.toml:7"),
        ("\"4xx\"", "\"2xx\"", "this step is ambiguous", "b.toml:7"),
        ("\"4xx\"", "\"x04\"", "write a status like", "b.toml:8"),
        ("args.sum = \"$.sum\"", "", "nothing says where `sum` is", "b.toml:4"),
        ("args.sum", "args.sun", "did you mean `sum`", "b.toml:4"),
        ("$.sum", "$.sum[", "is no JSONPath", "b.toml:6"),
        ("$.sum", "$[?@.a == '{sum}']", "write it without", "b.toml:6"),
        ("args.sum = \"$.sum\"", "keep.x = \"$[{sum}]\"", "nothing says where `sum` is", "b.toml:4"),
        ("$.sum", "sum", "write a JSONPath", "b.toml:6"),
        ("= \"{sum}\"", "= \"{summ}\"", "nothing gives `{summ}` a value", "b.toml:1"),
        ("POST /pay", "POST http://127.0.0.1/pay", "--base-url", "b.toml:2"),
        ("request = \"POST /pay\"\njson.sum = \"{sum}\"", "request = \"none\"", "no response to recognise", "b.toml:3"),
        ("json.sum", "jsno.sum", "unknown field `jsno`", "b.toml:3"),
        ("json.sum", "form.a = 1\njson.sum", "one body", "b.toml:1"),
        ("json.sum", "has = [\"$.a\"]\njson.sum", "checks nothing but its `status`", "b.toml:1"),
        ("json.sum", "as = \"Admin\"\njson.sum", "there is no actor `Admin`", "b.toml:1"),
        ("[steps.\"U", "[actors.User]\n[steps.\"U", "no request is sent as `User`", "b.toml:1"),
    ] {
        let desk = desk(FLOW, &SOUND.replace(old, new));
        for command in ["check m.usage", "run m.usage --base-url http://127.0.0.1:1 --random 1 -o r.jsonl"] {
            let done = desk.run(&format!("{command} --http b.toml"));
            done.refused(words);
            done.refused(place);
        }
    }
}

#[test]
fn an_answer_that_may_be_left_out_needs_something_to_tell_it_by() {
    let flow = "U: pays {sum from 1..2}\nif sum == 1\nSystem: warns\nend";
    let bindings = "[steps.\"U: pays {sum}\"]\nrequest = \"POST /\"\n[steps.\"System: warns\"]\nstatus = \"2xx\"\n";
    desk(flow, bindings).run("check m.usage --http b.toml").refused("no response tells it from silence");
    assert_eq!(desk(flow, &format!("{bindings}has = [\"$.warning\"]")).run("check m.usage --http b.toml").status, 0);
}

#[test]
fn a_value_that_is_sent_nowhere_is_warned_of() {
    let desk = desk(FLOW, &SOUND.replace("json.sum = \"{sum}\"", ""));
    desk.run("check m.usage --http b.toml --deny-warnings").refused("no request holds `{sum}`");
}

#[test]
fn the_gitea_example_is_bound() {
    assert_eq!(Desk::copy_of("examples/gitea").run("check gitea.usage --http bindings.toml --deny-warnings").status, 0);
}
