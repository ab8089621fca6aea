//! A rig's own faults: which earn a test another try, and that the claim tells of each.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::*;

const LAMP: &str = "
actor User
session
  System: is ready
  Given: the lamp is plugged in
  User: presses
  System: lights up
end";

/// Its first argument is a condition on `$op`, `$test` and `$try`, under which it gives the answer `$2` or a rig fault.
const ADAPTER: &str = r#"
fault='{"ok": false, "rig_fault": true, "message": "no power", "retry_after": 0}'
while read -r line; do
  case $line in
    *'"op":"reset"'*) op=reset; id=${line#*\"T}; id=${id%%-*}; [ "$id" = "$last" ] || try=0
      last=$id try=$((try + 1)) test=$((1$id - 1000000)) said='{"text": "is ready"}'; echo $test >> resets;;
    *'"op":"observe"'*) op=observe;;
    *'"actor":"Given"'*) op=given;;
    *) op=stimulus said='{"text": "lights up"}';;
  esac
  if eval "$1"; then echo "${2:-$fault}"
  elif [ $op = observe ]; then echo "{\"observed\": $said}"; said=null
  else echo '{"ok": true}'; fi
done"#;

fn lamp() -> Desk {
    let desk = Desk::new();
    desk.write("lamp.usage", LAMP);
    desk.write("lamp.sh", ADAPTER);
    desk
}

fn run(desk: &Desk, arguments: &[&str], options: &str) -> Done {
    let adapter = shlex::try_join(["sh", "lamp.sh"].iter().chain(arguments).copied()).unwrap();
    let adapter = shlex::try_quote(&adapter).unwrap();
    desk.run(&format!("run lamp.usage --adapter {adapter} --seed 1 --build 1 -o results.jsonl {options}"))
}

fn records(desk: &Desk) -> Vec<Value> {
    desk.read("results.jsonl").lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn resets(desk: &Desk) -> String {
    desk.read("resets").replace('\n', "")
}

#[test]
fn the_same_test_is_tried_again_and_every_reader_is_told() {
    let desk = lamp();
    // Five tests that pass show 50% with 95% confidence.
    let done = run(&desk, &["[ $op$test = reset2 -a $try -le 3 -o $op$test$try = reset41 ]"], "--reliability 50%");
    assert_eq!((done.status, &*resets(&desk)), (0, "122223445"), "{}", done.err);
    assert_eq!(records(&desk)[1]["rig_faults"], json!(["no power", "no power", "no power"]));
    assert!(done.words().contains("4 rig faults at the start of 2 tests, of which 2 passed"), "{}", done.out);

    desk.suite("suite.jsonl", "lamp.usage --reliability 50% --seed 1");
    desk.run("assess results.jsonl -o log.xml");
    for files in ["results.jsonl", "suite.jsonl log.xml", "results.jsonl log.xml"] {
        let assessment = desk.run(&format!("assess {files} --json")).json();
        assert_eq!(assessment["rig_faults"], json!({"faults": 4, "tests": 2, "passed": 2}), "{files}");
        assert!(assessment["assumptions"].to_string().contains("not a system that failed to start"));
    }
    desk.run("report --results results.jsonl -o pages");
    let page = desk.read("pages/index.html");
    assert!(page.contains("4 rig faults") && page.contains("<li>That each rig fault"));
}

#[test]
fn a_test_whose_tries_run_out_counts_against_the_claim_for_good() {
    let desk = lamp();
    let done = run(&desk, &["[ $test -ge 2 ]"], "--random 5 --retries 1");
    assert!(done.status == 1 && done.err.contains("the rig is down"), "{}", done.err);
    assert_eq!(resets(&desk), "122");

    // It keeps its number of tries, and does not go back to the test that it lost.
    let done = run(&desk, &["[ $test -eq 5 ]"], "--resume --json");
    assert_eq!(resets(&desk), "1223455");
    assert_eq!((&done.json()["not_passed"], &done.json()["rig_faults"]["faults"]), (&json!(2), &json!(4)));
    assert!(!done.err.contains("--resume"), "no test is left: {}", done.err);
}

#[test]
fn a_rig_that_is_down_for_good_loses_few_tests() {
    for (options, lost) in [("", 1), ("--keep-going", 3), ("--jobs 2", 2)] {
        let desk = lamp();
        run(&desk, &["true"], &format!("--random 50 {options}"));
        assert_eq!((records(&desk).len(), desk.read("resets").lines().count()), (lost, lost * 4), "{options}");
    }
}

#[test]
fn the_other_rigs_take_over_from_one_that_is_down() {
    let desk = lamp();
    let is_first_to_ask = "[ -n \"$down\" ] || { mkdir claimed 2>/dev/null && down=1; }";
    let done = run(&desk, &[is_first_to_ask], "--random 20 --jobs 2 --json");
    assert_eq!((records(&desk).len(), &done.json()["not_passed"]), (20, &json!(1)), "{}", done.err);
}

#[test]
fn nothing_but_a_reset_is_tried_again() {
    for op in ["observe", "given", "stimulus"] {
        let desk = lamp();
        let done = run(&desk, &[&format!("[ $op = {op} ]")], "--random 2 --json");
        assert!(done.err.contains("after the test had begun") && resets(&desk) == "12", "{op}: {}", done.err);
        assert!(records(&desk).iter().all(|record| record["verdict"] == "error"));
        assert_eq!(done.json().get("rig_faults"), None);
    }
}

#[test]
fn no_other_answer_earns_a_try() {
    let answers = [
        r#"{"ok": false, "verdict": "error"}"#,
        r#"{"ok": false, "rig_fault": true, "verdict": "fail"}"#,
        r#"{"ok": true, "rig_fault": true}"#,
        r#"{"ok": false, "rig_fault": "yes"}"#,
        r#"{"ok": false, "rig_fault": true, "retry_after": -1}"#,
    ];
    for answer in answers {
        let desk = lamp();
        run(&desk, &["true", answer], "--random 1");
        assert!(resets(&desk) == "1" && records(&desk)[0]["verdict"] == "error", "{answer}");
    }
}
