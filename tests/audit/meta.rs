//! `--meta`, through resuming and pooling.

use serde_json::{Value, json};

use super::*;

fn meta(desk: &Desk, files: &str) -> Value {
    desk.run(&format!("assess {files} --json")).json()["meta"].clone()
}

#[test]
fn circumstances_reach_the_text_the_json_and_the_page_as_text() {
    let desk = door();
    let done = run(&desk, "--meta Rig=B2 --meta 'operator=<b>A & B</b>' --meta firmware=a=1 -o r.jsonl");
    assert!(done.words().contains("Tested with firmware: a=1; operator: <b>A & B</b>; rig: B2."), "{}", done.out);
    assert_eq!(meta(&desk, "r.jsonl"), json!({"firmware": ["a=1"], "operator": ["<b>A & B</b>"], "rig": ["B2"]}));
    desk.run("report --results r.jsonl -o page");
    let page = desk.read("page/index.html");
    assert!(page.contains("operator: &lt;b&gt;A &amp; B") && !page.contains("<b>"));
}

#[test]
fn a_slip_is_refused_before_anything_is_written() {
    let desk = door();
    let files = desk.files();
    for (options, words) in [
        ("--meta rig", "KEY=VALUE"),
        ("--meta rig=", "cannot be empty"),
        ("--meta =1", "a key has"),
        ("--meta build=1", "--build"),
        ("--meta 'rig=a\nb'", "one line"),
        ("--meta rig=1 --meta RIG=2", "two values"),
    ] {
        run(&desk, &format!("{options} -o r.jsonl")).refused(words);
    }
    assert_eq!(desk.files(), files);
}

#[test]
fn a_resumed_run_keeps_every_value_and_refuses_other_firmware() {
    let desk = door();
    run(&desk, "--meta operator=day --meta firmware=1 -o r.jsonl");
    let first_ten: String = desk.read("r.jsonl").split_inclusive('\n').take(11).collect();
    desk.write("r.jsonl", &first_ten);
    run(&desk, "--resume --meta firmware=2 -o r.jsonl").refused("firmware `1`");
    assert_eq!(desk.read("r.jsonl"), first_ten);
    assert_eq!(run(&desk, "--resume --meta operator=night --meta rig=B -o r.jsonl").status, 0);
    assert_eq!(meta(&desk, "r.jsonl"), json!({"firmware": ["1"], "operator": ["day", "night"], "rig": ["B", null]}));
    let finished = desk.read("r.jsonl");
    assert_eq!(run(&desk, "--resume --meta operator=idle -o r.jsonl").status, 0);
    assert_eq!(desk.read("r.jsonl"), finished);
}

#[test]
fn shards_may_differ_in_their_rig_and_not_in_their_firmware() {
    let desk = door();
    run(&desk, "--seed 1 --build 1 --shard 1/2 --meta rig=A --meta firmware=7 -o a.jsonl");
    run(&desk, "--seed 1 --build 1 --shard 2/2 --meta rig=B -o b.jsonl");
    run(&desk, "--seed 1 --build 1 --shard 2/2 --meta firmware=8 -o c.jsonl");
    let pooled = json!({"firmware": ["7", null], "rig": ["A", "B"]});
    assert_eq!(meta(&desk, "a.jsonl b.jsonl -o both.xml"), pooled);
    assert_eq!(meta(&desk, "a.jsonl b.jsonl --meta firmware=7")["firmware"], json!(["7"]));
    desk.run("assess a.jsonl b.jsonl --meta rig=A").refused("`b.jsonl` records rig `B`");
    desk.run("assess a.jsonl c.jsonl --build 1").refused("another firmware is another build");
    desk.suite("suite.jsonl", "door.usage --reliability 90% --seed 1");
    assert_eq!(meta(&desk, "suite.jsonl both.xml"), pooled);
}

#[test]
fn reports_and_sheets_record_circumstances_too() {
    let desk = door();
    let ids = ids(&desk, "suite.jsonl", "door.usage --random 2 --seed 1");
    desk.write("r.xml", junit(ids.clone(), &[("meta.Rig", "B2"), ("java.version", "21")], |_| String::new()));
    assert_eq!(meta(&desk, "suite.jsonl r.xml --meta operator=X"), json!({"operator": ["X"], "rig": ["B2"]}));
    let sheet = |firmware| {
        format!("id,verdict,Tester,meta.room,Firmware\n{},pass,X,4,1\n{},pass,Y,,{firmware}\n", ids[0], ids[1])
    };
    desk.write("s.csv", sheet(1));
    assert_eq!(meta(&desk, "suite.jsonl s.csv"), json!({"firmware": ["1"], "room": ["4"], "tester": ["X", "Y"]}));
    desk.write("s.csv", sheet(2));
    desk.run("assess suite.jsonl s.csv").refused("another firmware");
}
