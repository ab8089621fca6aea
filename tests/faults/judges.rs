//! Verdicts on single answers, and the requirements that they blame.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::*;

fn desk() -> Desk {
    crate::faults::desk("readers")
}

fn run(desk: &Desk, model: &str, fault: &str) -> Done {
    desk.run(&format!("run {model} --adapter 'sh system.sh {fault}' --random 20 --seed 1 --overwrite -o r.jsonl"))
}

/// Each requirement's verdict, in the model's order.
fn verdicts(desk: &Desk, files: &str) -> Value {
    let matrix = desk.run(&format!("trace {files} --json")).json();
    matrix["requirements"].as_array().unwrap().iter().map(|row| row["verdict"].clone()).collect()
}

#[test]
fn an_alternative_has_its_timer() {
    let desk = desk();
    let step = &desk.suite("s.jsonl", "till.usage --most-likely 1")[0].steps[1];
    assert_eq!((step.within, step.alternatives[0].within), (Some(2.0), Some(3.0)));
}

#[test]
fn every_judge_has_the_limit_on_chatter_that_run_has() {
    let desk = desk();
    desk.write("load.usage", desk.read("search.usage") + "workload Search\nusers 1\nduration 1s\nend\n");
    for (command, file) in [
        ("generate search.usage --random 1 --format pytest", "usecast_judge.py"),
        ("generate search.usage --random 1 --format junit", "src/test/java/UsecastJudge.java"),
        ("load load.usage --format k6", "usecast_judge.js"),
    ] {
        desk.run(&format!("{command} -o out"));
        let limit = format!("CHATTER = {}", usecast::internals::run::CHATTER);
        assert!(desk.read(&format!("out/{file}")).contains(&limit), "{file}");
    }
}

#[test]
fn an_empty_list_is_a_value_and_a_missing_one_is_not() {
    let desk = desk();
    assert_eq!(run(&desk, "search.usage", "").status, 0);
    desk.write("system.sh", desk.read("system.sh").replace("\"books\": [], ", ""));
    assert_eq!(run(&desk, "search.usage", "").status, 1);
}

#[test]
fn a_replay_has_the_timeout_of_its_run() {
    let desk = desk();
    let done =
        desk.run("run search.usage --timeout 200ms --adapter 'sh system.sh slow' --random 1 --seed 1 -o r.jsonl");
    let replay = done.err.lines().find_map(|line| line.trim().strip_prefix("replay: usecast ")).unwrap();
    assert_eq!(desk.run(&format!("{replay} --json")).json()["verdict"], "error", "{replay}");
    desk.run("report --results r.jsonl -o page");
    assert!(desk.read("page/index.html").contains("--timeout 200ms"));
}

#[test]
fn a_report_on_results_keeps_to_the_state_limit() {
    let desk = desk();
    desk.write(
        "counters.usage",
        desk.read("counters.usage").replace("999", "49").replace("or 45%", "or 45% when right < left + 9"),
    );
    run(&desk, "counters.usage", "");
    assert_eq!(desk.run("report counters.usage --results r.jsonl --max-states 100 --uses 200 -o page").status, 0);
    assert!(desk.read("page/trace.html").contains("is estimated from 200 simulated uses"));
}

#[test]
fn a_failure_blames_only_the_requirements_of_its_step() {
    let desk = desk();
    // The price is the system's choice, so the first of these fails as the test follows it, and with `plain` on a script.
    desk.write("plain.usage", desk.read("till.usage").replace("90%", "100%").replace("10%", "0%"));
    for model in ["till.usage", "plain.usage"] {
        for (fault, expected) in [("receipt", json!(["pass", "fail"])), ("price", json!(["fail", "pass"]))] {
            run(&desk, model, fault);
            assert_eq!(verdicts(&desk, &format!("{model} r.jsonl")), expected, "{model} {fault}");
            assert_eq!(verdicts(&desk, "r.jsonl"), expected, "{model} {fault}");
        }
    }
}

#[test]
fn a_requirement_whose_step_ends_in_error_has_not_passed() {
    let desk = desk();
    desk.write("system.sh", desk.read("system.sh").replace("text=jams", "exit 3"));
    run(&desk, "till.usage", "receipt");
    assert_eq!(verdicts(&desk, "till.usage r.jsonl")[1], "error");
}

#[test]
fn a_step_is_not_blamed_for_what_it_shows_only_in_other_uses() {
    let desk = desk();
    let guarded = "data gift: bool = false\nuse case";
    let text =
        desk.read("till.usage").replace("use case", guarded).replace("covers RECEIPT", "if gift\ncovers RECEIPT\nend");
    desk.write("till.usage", text);
    run(&desk, "till.usage", "receipt");
    assert_eq!(verdicts(&desk, "till.usage r.jsonl"), json!(["pass", null]));
}

#[test]
fn a_saved_test_says_nothing_of_what_comes_after_its_failure() {
    let desk = desk();
    let id = &desk.suite("s.jsonl", "till.usage --most-likely 1")[0].id;
    for (message, expected) in [
        ("step 2: jams", json!(["fail", "inconclusive"])),
        ("step 3: the coin is refused", json!(["pass", "fail"])),
        ("step 4: jams", json!(["pass", "fail"])),
        ("after the last step: beeps", json!(["pass", "fail"])),
        ("somewhere", json!(["fail", "fail"])),
    ] {
        desk.write(
            "r.xml",
            format!(r#"<testsuite><testcase name="{id}"><failure message="{message}"/></testcase></testsuite>"#),
        );
        assert_eq!(verdicts(&desk, "s.jsonl r.xml"), expected, "{message}");
    }
}

#[test]
fn stored_results_that_name_no_requirement_pass_none_without_the_model() {
    let desk = Desk::copy_of("tests/stored/v1");
    assert!(verdicts(&desk, "results/failed.jsonl").as_array().unwrap().iter().all(|verdict| verdict != "pass"));
    let desk = self::desk();
    run(&desk, "till.usage", "receipt");
    desk.write("r.jsonl", desk.read("r.jsonl").replace(r#","RECEIPT"],"blamed":["RECEIPT"]"#, "]"));
    assert_eq!(verdicts(&desk, "till.usage r.jsonl"), json!(["pass", "fail"]));
    assert_eq!(verdicts(&desk, "r.jsonl"), json!(["fail", "inconclusive"]));
}

#[test]
fn control_characters_are_spelled_out_in_pages() {
    let desk = desk();
    run(&desk, "search.usage", "colour");
    desk.run("report --results r.jsonl -o page");
    for page in ["page/index.html", "page/trace.html"] {
        let page = desk.read(page);
        assert!(page.contains(r"\u{1b}[31mjams") && !page.contains(['\u{1b}', '\0']) && !page.contains(r"\u001b"));
    }
}
