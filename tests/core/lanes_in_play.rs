//! Time, lanes and severity in what `run` sends, records and shrinks. The verdicts are in tests/conformance.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::*;

const TILLS: &str = "
actor Buyer
use case Buy
  repeat
    Buyer: browses
    maybe 15%
      break
    end
  end
  Buyer: pays
    takes 90s
  System: gives a ticket
    severity major
end
session
  parallel
    do Buy
    do Buy
  end
end";

/// It gives every ticket to the first lane, and writes down what it is sent.
const ADAPTER: &str = r#"
while read -r line; do
  echo "$line" >> sent
  case $line in
    *'"op":"observe"'*) echo "{\"observed\": $said}"; said=null; continue;;
    *'"text":"pays"'*) said='{"text": "gives a ticket", "lane": 1}';;
    *) said=null;;
  esac
  echo '{"ok": true}'
done"#;

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_failure_keeps_its_lanes_time_and_severity_when_it_is_shrunk() {
    let desk = Desk::new();
    desk.write("tills.usage", TILLS);
    desk.write("tills.sh", ADAPTER);
    let done = desk.run("run tills.usage --adapter 'sh tills.sh' --random 1 --seed 1 --shrink -o results.jsonl");
    let record = &lines(&desk.read("results.jsonl"))[1];
    assert_eq!((&record["verdict"], &record["severity"]), (&json!("fail"), &json!("major")));
    assert!(record["trace"].to_string().ends_with("[lane 2] System: gives a ticket\"]"), "{record}");

    let shortest = "  1. [lane 2] Buyer: browses\n  2. [lane 2] Buyer: pays\n  3. [lane 2] System: gives a ticket\n  \
        expected `gives a ticket` in lane 2, but the system said `gives a ticket` in lane 1\n  severity: major\n";
    assert!(done.err.split_once("a shorter scenario").is_some_and(|(_, rest)| rest.contains(shortest)), "{}", done.err);

    let sent = lines(&desk.read("sent"));
    for pair in sent.windows(2).filter(|pair| pair[0]["step"]["text"] == "pays") {
        assert_eq!((&pair[0]["step"]["takes"], &pair[1]["lanes"]), (&json!(90.0), &json!([pair[0]["step"]["lane"]])));
    }
}

#[test]
fn a_report_gives_the_severity_of_the_step_that_it_names() {
    let desk = Desk::new();
    desk.write("tills.usage", TILLS);
    let [test] = &desk.suite("suite.jsonl", "tills.usage --random 1 --seed 1")[..] else { panic!() };
    let ticket = test.steps.iter().position(|step| step.is_observation()).unwrap() + 1;
    // What is said unasked is laid to the step before.
    for (number, severity) in [(1, Value::Null), (ticket, json!("major")), (ticket + 1, json!("major"))] {
        let message = format!("step {number}: expected silence, but the system said 1");
        let case = format!(r#"<testcase name="{}"><failure message="{message}"/></testcase>"#, test.id);
        desk.write("report.xml", format!("<testsuite>{case}</testsuite>"));
        assert_eq!(desk.run("assess suite.jsonl report.xml --json").json()["failures"][0]["severity"], severity);
    }
}
