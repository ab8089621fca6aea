//! Logs and other tools' models are read as their writers mean them, or refused.

mod access;
mod diagrams;
mod scripts;
mod times;

use crate::support::{Desk, Done};

fn desk() -> Desk {
    crate::faults::desk("readers")
}

#[track_caller]
fn succeeds(desk: &Desk, line: &str) -> Done {
    let done = desk.run(line);
    assert_eq!(done.status, 0, "{line}\n{}{}", done.out, done.err);
    done
}

/// Messages on one line, however they were wrapped.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn refuses(desk: &Desk, line: &str, words: &str) {
    let done = desk.run(line);
    Done { err: unwrapped(&done.err), ..done }.refused(words);
}

#[track_caller]
fn sessions(desk: &Desk, log: &str) -> u64 {
    succeeds(desk, &format!("learn {log} --json")).json()["sessions"].as_u64().unwrap()
}

#[test]
fn a_log_that_is_newest_first_or_has_its_hours_apart_keeps_its_order() {
    for log in [
        "case,activity,timestamp\n1,pay,2024-01-31 10:00\n1,choose,2024-01-31 10:00\n1,open,2024-01-31 09:59\n",
        "case,activity,date,hour\n1,pay,2024-01-31,11:01\n1,open,2024-01-31,10:59\n1,choose,2024-01-31,11:00\n",
    ] {
        let desk = desk();
        desk.write("log.csv", log);
        succeeds(&desk, "learn log.csv -o m.usage");
        let steps = desk.suite("s.jsonl", "m.usage --most-likely 1").remove(0).steps;
        assert_eq!(Vec::from_iter(steps.iter().map(|step| &*step.text)), ["open", "choose", "pay"], "{log}");
    }
}

#[test]
fn a_loops_thousands_may_be_separated() {
    let desk = desk();
    desk.write("l.puml", "@startuml\nactor U\nloop 1,000 times\nU -> S: taps\nend\n@enduml\n");
    succeeds(&desk, "import l.puml -o m.usage");
    crate::support::assert_close(desk.run("analyze m.usage --json").json()["length"]["mean"].clone(), 1000.0, 1e-9);
}

#[test]
fn a_report_that_is_not_utf_8_gets_that_advice() {
    let desk = crate::faults::desk("claims");
    desk.write(
        "r.xml",
        b"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>",
    );
    desk.run("assess suite.jsonl r.xml").refused("save it as UTF-8");
}
