//! `run`, with adapters that are real processes, and its judge alone.
#![cfg(unix)]

use serde_json::json;
use usecast::internals::run::{AdapterError, Judge, Judgement, read_acknowledgement, read_observation};
use usecast::internals::suite::{Step, Verdict};

use crate::support::*;

const BELL: &str = "
actor User
default ignore: hums
default inconclusive: updates itself
session
  repeat
    User: presses {button from 1..3}
    System: rings {times = 2} at {time = ?} for {guest = *}
    within 500ms
    maybe 40%
      break
    end
  end
end";

const RING: &str = r#"{"text": "rings {times} at {time} for {guest}", "args": {"times": 2.0, "time": "noon"}}"#;

/// A bell in the shell, which says `answer` after running `when_pressed`.
fn bell(when_pressed: &str, answer: &str) -> Desk {
    let desk = Desk::new();
    desk.write("bell.usage", BELL);
    let script = format!(
        r#"while read -r line; do case "$line" in
        *'"op":"stimulus"'*) due='{answer}'; first=; {when_pressed}
            echo '{{"ok": true}}';;
        *'"op":"observe"'*) if [ -n "$first" ]; then echo "{{\"observed\": $first}}"; first=; else ${{slow:-:}}; echo "{{\"observed\": ${{due:-null}}}}"; due=; slow=; fi;;
        *) due=; presses=0; echo '{{"ok": true}}';;
        esac; done"#
    );
    desk.write("bell.sh", script);
    desk
}

const RUN: &str = "run bell.usage --adapter 'sh bell.sh' --seed 1 --json -o results.jsonl";

fn verdicts(desk: &Desk) -> Vec<serde_json::Value> {
    desk.read("results.jsonl")
        .lines()
        .skip(1)
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["verdict"].clone())
        .collect()
}

#[test]
fn each_kind_of_answer_has_its_verdict() {
    let cases = [
        ("", RING.to_string(), "pass", ""),
        (r#"first='{"text": "hums"}'"#, RING.into(), "pass", ""),
        (r#"first='{"text": "updates itself"}'"#, RING.into(), "inconclusive", "unasked"),
        (&format!("first='{RING}'"), RING.into(), "fail", "expected silence"),
        ("", "null".into(), "fail", "said nothing"),
        ("", RING.replacen('{', r#"{"unasked": true, "#, 1), "fail", "expected `rings"),
        ("", RING.replace("2.0", "3"), "fail", "times = 3"),
        ("", RING.replace("2.0", "\"2\""), "fail", "bell.usage:8:5"),
        ("", RING.replace("\"noon\"", "null"), "fail", "--test 1"),
        ("slow='sleep 0.6'", RING.into(), "fail", "0.5s are allowed"),
        ("echo oh dear >&2; exit 3", RING.into(), "error", "oh dear"),
        ("echo hello", RING.into(), "error", "hello"),
        (r#"echo '{"ok": false, "verdict": "fail", "message": "smoke"}'; continue"#, RING.into(), "fail", "smoke"),
        (r#"echo '{"ok": false, "verdict": "pass"}'; continue"#, RING.into(), "error", "was due"),
    ];
    for (when_pressed, answer, verdict, words) in cases {
        let desk = bell(when_pressed, &answer);
        let done = desk.run(&format!("{RUN} --random 2"));
        assert!(verdicts(&desk) == [verdict; 2] && done.err.contains(words), "{when_pressed} {answer}: {}", done.err);
    }
}

#[test]
fn chatter_does_not_stop_a_timer() {
    let desk = bell("", RING);
    let hum = r#"sleep 0.1; echo '{"observed": {"text": "hums"}}'"#;
    let script =
        desk.read("bell.sh").replace("if [ -n \"$first\" ]", &format!("if [ -n \"$due\" ]; then {hum}; elif false"));
    desk.write("bell.sh", script);
    let done = desk.run(&format!("{RUN} --random 1"));
    assert!(verdicts(&desk) == ["fail"] && done.err.contains("only things to ignore"), "{}", done.err);
}

fn is_alive(desk: &Desk, file: &str) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", desk.read(file).trim()]).output().unwrap().stdout;
    !state.trim_ascii().is_empty() && !state.trim_ascii().starts_with(b"Z")
}

#[test]
fn a_hung_adapter_is_restarted_and_its_children_are_killed() {
    let desk = bell("[ -e child ] || { sleep 60 & echo $! > child; wait; }", RING);
    assert_eq!(desk.run(&format!("{RUN} --random 3 --timeout 1s")).status, 1);
    assert_eq!(verdicts(&desk), ["error", "pass", "pass"]);
    assert!(eventually(|| !is_alive(&desk, "child")));
}

#[test]
fn an_interrupted_run_leaves_no_child_and_can_be_resumed() {
    let desk = bell(
        "total=$((total + 1)); [ $total -lt 12 ] || [ -e child ] || { sleep 60 & echo $! > pid; mv pid child; wait; }",
        RING,
    );
    let mut run = desk.command(&format!("{RUN} --reliability 90% --failures 1 --build 1.0")).spawn().unwrap();
    assert!(eventually(|| desk.0.path().join("child").exists()));
    std::process::Command::new("kill").args(["-INT", &run.id().to_string()]).status().unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert!(eventually(|| !is_alive(&desk, "child")) && (1..29).contains(&verdicts(&desk).len()));
    desk.write("results.jsonl", desk.read("results.jsonl") + r#"{"id":"T0000"#);

    desk.run(&format!("{RUN} --reliability 90%")).refused("exists already");
    desk.run(&format!("{RUN} --resume --build 1.1")).refused("another build");
    desk.run(&format!("{RUN} --resume --build 1.0 --reliability 80%")).refused("another plan");
    let done = desk.run("run bell.usage --adapter 'sh bell.sh' --resume --build 1.0 --jobs 2 --json -o results.jsonl");
    assert_eq!((done.status, &done.json()["claim"], verdicts(&desk).len()), (0, &json!("shown"), 46));
    assert_eq!(done.json()["verdicts"]["error"], 1);
}

#[test]
fn a_run_stops_when_its_plan_is_lost_and_shrinks_the_failure() {
    let desk =
        bell(r#"presses=$((presses + 1)); case "$line" in *'"value":3'*) [ $presses -lt 2 ] || due=;; esac"#, RING);
    let done = desk.run(&format!("{RUN} --reliability 99.9% --shrink").replace("--seed 1", "--seed 4"));
    assert_eq!((done.status, &done.json()["failed"], verdicts(&desk).last().unwrap()), (1, &json!(1), &json!("fail")));
    let shrunk = done.err.split("a shorter scenario fails").nth(1).unwrap_or_else(|| panic!("{}", done.err));
    assert!(shrunk.contains("3. User: presses 3") && !shrunk.contains("5. "), "{shrunk}");
    let replay = done.err.lines().find_map(|line| line.trim().strip_prefix("replay: usecast ")).unwrap();
    assert_eq!(desk.run(replay).status, 1);
    let done = desk.run(&format!("{RUN} --reliability 99.9% --failures 1 --overwrite --no-shrink"));
    assert_eq!((&done.json()["failed"], verdicts(&desk).last().unwrap()), (&json!(2), &json!("fail")));
}

#[test]
fn a_saved_suite_is_run_as_it_is_and_cannot_follow_a_choice() {
    let desk = bell("", RING);
    desk.suite("suite.jsonl", "bell.usage --reliability 90% --seed 1");
    assert_eq!(desk.run("run suite.jsonl --adapter 'sh bell.sh' --json -o saved.jsonl").json()["claim"], "shown");

    desk.write("bell.usage", BELL.replace("    System: rings", "    maybe 50%\n System: buzzes\n end\n System: rings"));
    desk.suite("suite.jsonl", "bell.usage --random 20 --seed 1");
    let saved = desk.run("run suite.jsonl --adapter 'sh bell.sh' --json -o again.jsonl").json();
    assert!(saved["failed"] == 0 && saved["not_passed"].as_u64() > Some(0));
    assert_eq!(desk.run(&format!("{RUN} --random 20")).json()["not_passed"], 0);
}

/// The verdict on a line that answers a wait for `adds {x} to {x}`, with the values 1 and 1.
fn verdict_on(line: &str) -> Verdict {
    let args = json!([{"name": "x", "value": 1}, {"name": "x", "value": 1}]);
    let step = json!({"use_case": "U", "actor": "System", "text": "adds {x} to {x}", "args": args});
    let step: Step = serde_json::from_value(step).unwrap();
    let answer = match read_observation(line.as_bytes()) {
        Ok(answer) => answer,
        Err(error) => return error.verdict(),
    };
    match Judge::new(&[], &[&step], false)
        .judge(answer.as_ref(), 0.0, |observed| Ok(observed.fits(&step).then_some(())))
    {
        Ok(Judgement::Allowed(())) => Verdict::Pass,
        Ok(Judgement::Halt(halt)) => halt.verdict,
        other => panic!("{line}: {other:?}"),
    }
}

#[test]
fn an_answer_is_judged_with_no_process() {
    let adds = |args: &str| format!(r#"{{"observed": {{"text": "adds {{x}} to {{x}}", "args": {{{args}}}}}}}"#);
    let right = adds(r#""x": 1, "x_2": 1.0"#);
    for (line, verdict) in [
        (right.clone(), Verdict::Pass),
        (adds(r#""x": 1, "x_2": true"#), Verdict::Fail),
        (adds(r#""x": 1"#), Verdict::Error),
        (adds(r#""x_2": 1"#), Verdict::Error),
        (r#"{"observed": null}"#.into(), Verdict::Fail),
        (r#"{"ok": true}"#.into(), Verdict::Error),
        (r#"{"ok": false, "verdict": "inconclusive"}"#.into(), Verdict::Inconclusive),
        (right.replacen('{', r#"{"verdict": "fail", "#, 1), Verdict::Error),
        (right.replacen('{', r#"{"ok": false, "verdict": "pass", "#, 1), Verdict::Error),
    ] {
        assert_eq!(verdict_on(&line), verdict, "{line}");
    }
    for line in ["{}", "[true, null, null]", r#"{"ok": true, "verdict": "fail"}"#] {
        assert!(read_acknowledgement(line.as_bytes()).unwrap_err().is_broken(), "{line}");
    }
}

#[test]
fn an_adapter_cannot_end_a_test_as_passed() {
    assert_eq!(AdapterError::Reported { verdict: Verdict::Pass, message: String::new() }.verdict(), Verdict::Error);
}

/// A system that is always late for the first branch, and then says `last`, or nothing.
fn always_late(branches: &str, last: &str) -> Desk {
    let model = format!("actor User\nsession\nUser: asks\nmaybe 0.001%\nSystem: greets\nend\n{branches}\nend");
    let script = format!(
        r#"while read -r line; do case "$line" in
        *'"text":"asks"'*) due=answer; echo '{{"ok": true}}';;
        *'"op":"observe"'*) case $due in
            answer) sleep 0.01; due=last; echo '{{"observed": {{"text": "answers"}}}}';;
            last) due=; echo '{{"observed": {last}}}';;
            *) echo '{{"observed": null}}';;
            esac;;
        *) due=; echo '{{"ok": true}}';;
        esac; done"#
    );
    let desk = Desk::new();
    desk.write("bell.usage", model);
    desk.write("bell.sh", script);
    desk
}

#[test]
fn a_late_system_cannot_steer_the_tests_away_from_its_timers() {
    let branches = |timed: &str, untimed: &str| {
        format!("either 99.999%\nSystem: answers\nwithin 1ms\n{timed}\nor\nSystem: answers\n{untimed}\nend")
    };
    // Its choices are still held against the weights.
    let desk = always_late(&branches("System: is quick", "System: is slow"), r#"{"text": "is slow"}"#);
    let found = desk.run(&format!("{RUN} --reliability 90%")).json();
    assert_eq!(json!([found["not_passed"], found["claim"]]), json!([0, "not shown"]));
    // The user still goes on, or stops, as the weights say.
    for timed in ["User: goes on", ""] {
        let desk = always_late(&branches(timed, "User: gives up"), "null");
        let done = desk.run(&format!("{RUN} --random 2"));
        assert!(verdicts(&desk) == ["fail"; 2] && done.err.contains("0.001s are allowed"), "{}", done.err);
    }
}

#[test]
fn a_test_keeps_the_timers_of_its_own_profile_after_a_choice() {
    keeps_its_profile("within 1ms", "within 20s", "sleep 0.02");
    keeps_its_profile("", "eventually 20s", r#"[ $((asked += 1)) = 1 ] && echo '{"observed": null}' && continue"#);
}

/// The system is too late for the `strict` profile, by what it does `first`.
fn keeps_its_profile(strict: &str, lenient: &str, first: &str) {
    let flow = format!(
        "either\nSystem: answers\nor\nSystem: hums on\nend\nUser: goes on\n\
        if strict == 1\nSystem: is late\n{strict}\nelse\nSystem: is late\n{lenient}\nend"
    );
    let model = format!(
        "actor User\nparam strict = 0\nprofile Home 50%\nend\nprofile Ward 50%\nstrict = 1\nend\nsession\nUser: asks\n{flow}\nend"
    );
    let script = r#"while read -r line; do case $line in
        *'"expected":[]'*) echo '{"observed": null}';;
        *'"op":"observe"'*'is late'*) FIRST; echo '{"observed": {"text": "is late"}}';;
        *'"op":"observe"'*) echo '{"observed": {"text": "answers"}}';;
        *) asked=0; echo '{"ok": true}';; esac; done"#;
    let desk = Desk::new();
    desk.write("bell.usage", model);
    desk.write("bell.sh", script.replace("FIRST", first));
    desk.run(&format!("{RUN} --random 8"));
    let tests = desk.suite("suite.jsonl", "bell.usage --random 8 --seed 1");
    let due = |test: &usecast::Test| if test.profile.as_deref() == Some("Ward") { "fail" } else { "pass" };
    let due: Vec<&str> = tests.iter().map(due).collect();
    assert!(due.contains(&"fail") && due.contains(&"pass") && verdicts(&desk) == due, "{:?}", verdicts(&desk));
}

#[test]
fn a_covering_suite_is_run_and_shows_no_reliability() {
    let desk = bell("", RING);
    for (kind, name) in [("steps", "cover-steps"), ("branches --max-length 4", "cover-branches")] {
        let tests = desk.suite("suite.jsonl", &format!("bell.usage --cover {kind}"));
        let found = desk.run(&format!("run suite.jsonl --adapter 'sh bell.sh' --json -o {name}.jsonl")).json();
        assert!(found["tests"] == 0 && found["outside"]["pass"] == tests.len() && found["claim"] != "shown", "{found}");
        assert!(desk.read(&format!("{name}.jsonl")).contains(name));
    }
}
