//! What `run` sends, says and stores where a model captures values or waits. The table of verdicts has the verdicts.
#![cfg(unix)]

use serde_json::{Value, json};
use usecast::internals::run::{Judge, Judgement};
use usecast::internals::suite::{Observed, Step};

use crate::support::*;

/// Gives the lines of `answers` in turn wherever a step is expected, and the last again and again.
const ADAPTER: &str = r#"exec 3<answers
while read -r request; do
  printf '%s\n' "$request" >>sent
  case $request in
    *'"expected":[]'*) echo '{"observed": null}';;
    *'"op":"observe"'*) read -r next <&3 && answer=$next; printf '{"observed": %s}\n' "$answer";;
    *) echo '{"ok": true}';;
  esac
done"#;

struct Run {
    terminal: String,
    record: Value,
    requests: Vec<Value>,
}

/// One test of a use case with these steps, from the model and from a saved suite.
fn runs(steps: &str, answers: &[Value]) -> [Run; 2] {
    let data = "data t: text = \"\"\ndata c: number = 0\nclass Item: up to 3\ntitle: text\nend";
    ["m.usage --random 1 --seed 1", "s.jsonl"].map(|source| {
        let desk = Desk::new();
        desk.write("m.usage", format!("actor User\n{data}\nuse case Use\nUser: asks\n{steps}\nend\n"));
        desk.suite("s.jsonl", "m.usage --random 1 --seed 1");
        desk.write("adapter.sh", ADAPTER);
        desk.write("answers", answers.iter().map(|answer| format!("{answer}\n")).collect::<String>());
        let terminal = desk.run(&format!("run {source} --adapter 'sh adapter.sh' -o r.jsonl")).err;
        let lines = |file| desk.read(file).lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
        Run { terminal, record: lines("r.jsonl").remove(1), requests: lines("sent") }
    })
}

fn says(text: &str, value: Value) -> Value {
    json!({"text": format!("{text} {{n}}"), "args": {"n": value}})
}

#[test]
fn the_adapter_and_the_trace_get_values_in_place_of_formulas() {
    let steps = "System: gives {n into c}\nUser: sends {v = c + 1}\nSystem: shows {n = c * 2 ± 1}";
    for run in runs(steps, &[says("gives", json!(17)), says("shows", json!(36))]) {
        assert_eq!(
            run.record["trace"],
            json!(["1. User: asks", "2. System: gives 17", "3. User: sends 18", "4. System: shows 34 ± 1"])
        );
        let stimulus = run.requests.iter().rfind(|request| request["op"] == "stimulus").unwrap();
        assert_eq!(stimulus["step"]["args"][0]["value"], 18);
        assert_eq!(run.requests.last().unwrap()["expected"][0]["args"][0]["value"], 34);
        assert!(run.requests.iter().all(|request| !request.to_string().contains("formula")));
    }
}

#[test]
fn a_formula_with_no_value_says_what_was_captured_and_is_not_sent() {
    for run in runs("System: gives {n into c}\nUser: sends {v = 1 / c}", &[says("gives", json!(0))]) {
        assert_eq!(run.record["verdict"], "error");
        assert!(run.terminal.contains("it divides by zero; the system said 0 for `n` in step 2"), "{}", run.terminal);
        assert_eq!(run.requests.iter().filter(|request| request["op"] == "stimulus").count(), 1);
    }
}

#[test]
fn captured_text_can_neither_drive_the_terminal_nor_forge_a_line() {
    let hostile = "\u{1b}[2J\u{9b}\u{202e}\npass: test";
    let answers = [says("gives", json!(hostile)), says("shows", json!([hostile]))];
    for run in runs("System: gives {n into t}\nUser: sends {v = t}\nSystem: shows {n = t}", &answers) {
        assert!(
            run.terminal.contains("[2J") && !run.terminal.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{}",
            run.terminal
        );
        assert!(!run.terminal.lines().any(|line| line.trim().starts_with("pass:")), "{}", run.terminal);
        let quoted = run.record["trace"][2].as_str().unwrap().strip_prefix("3. User: sends ").unwrap();
        assert_eq!(quoted.parse::<Value>().unwrap(), hostile);
    }
}

#[test]
fn a_wait_is_marked_in_its_requests_and_kept_in_its_result() {
    for run in
        runs("System: shows {n = 1}\neventually 1min", &[Value::Null, says("shows", json!(0)), says("shows", json!(1))])
    {
        let again: Vec<_> = run.requests[3..].iter().map(|request| request["again"].clone()).collect();
        assert_eq!(again, [Value::Null, json!(true), json!(true), Value::Null]);
        let wait = &run.record["waits"][0];
        assert_eq!([&wait["step"], &wait["asked"], &wait["allowed"]], [&json!(1), &json!(3), &json!(60.0)]);
        // Each of the two pauses is 10ms or longer.
        assert!(wait["seconds"].as_f64().unwrap() >= 0.02);
        assert!(
            run.terminal.contains("`shows {n}` in Use came right 1 time, 1 of them when asked again"),
            "{}",
            run.terminal
        );
    }
}

#[test]
fn a_wait_that_fails_shows_the_last_wrong_answer_and_how_its_list_differs() {
    let item = |title| format!("new Item as i\nset i.title = \"{title}\"\n");
    let steps = ["a", "a", "b"].map(item).concat() + "System: lists {n = list(x.title for x in Item)}\neventually 50ms";
    for run in runs(&steps, &[says("lists", json!(["b", "c", "a"])), Value::Null]) {
        let message = run.record["message"].as_str().unwrap();
        assert!(message.contains("[\"b\", \"c\", \"a\"]\nmissing from `n`: \"a\"\nextra in `n`: \"c\""), "{message}");
    }
}

#[test]
fn pauses_grow_with_the_wait_and_end_with_it() {
    let step = json!({"use_case": "U", "actor": "System", "text": "is ready", "eventually": 10});
    let step: Step = serde_json::from_value(step).unwrap();
    let expected = [&step];
    let mut judge = Judge::new(&[], &expected, false);
    let wrong: Observed = serde_json::from_value(json!({"text": "is busy"})).unwrap();
    for (waited, pause) in [(0.0, 0.01), (1.0, 0.1), (5.0, 0.25), (9.75, 0.125), (9.9999, 0.001)] {
        let judgement = judge.judge(Some(&wrong), waited, |_| Ok(None::<()>)).unwrap();
        assert!(matches!(judgement, Judgement::Again(seconds) if seconds == pause), "{waited}: {judgement:?}");
    }
    let Ok(Judgement::<()>::Halt(halt)) = judge.judge(Some(&wrong), 10.0, |_| Ok(None)) else { panic!("it asks on") };
    assert!(halt.message.ends_with("it was asked 6 times in 10s, and that was its last answer"), "{}", halt.message);
}
