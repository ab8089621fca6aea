//! Severity in the ranking of failures, and in the trace.

use serde_json::{Value, json};

use super::*;

/// The rarer a step, the worse. `says so` stands on two lines, and the system chooses how it answers a test.
const WARD: &str = "model Ward
requirement R-1: It beeps.
requirement R-2: It stops.
requirement R-3: It says that it is calm.
requirement R-4: It hums.
actor Nurse
session
  either 50%
    Nurse: waits
    System: hums
    covers R-4
  or 20%
    Nurse: taps
    System: beeps
      severity minor
    covers R-1
  or 10%
    Nurse: asks if it is calm
    System: says so
      severity minor
    covers R-3
  or 10%
    Nurse: asks if it is blocked
    System: says so
      severity major
  or 10%
    Nurse: stops it
    System: clicks
    System: halts
      severity critical
    covers R-2
  end
end
";

const CHOOSING: &str = "model Choosing
actor Nurse
session
  Nurse: tests it
  either 90%
    System: hums
  or 10%
    System: alarms
      severity critical
  end
  Nurse: mutes it
  System: is quiet
    severity major
end
";

/// It takes what each stimulus is answered with, and what is said after any.
fn with_adapter(desk: &Desk, on_stimulus: &str, observed: &str) {
    let script = format!(
        r#"said=null
while read -r request; do
  case $request in
    *'"op":"reset"'*) said=null; echo '{{"ok": true}}' ;;
    *'"op":"observe"'*) echo "{{\"observed\": $said}}"; said=null ;;
    {on_stimulus}) echo '{{"ok": false, "verdict": "fail", "message": "refused"}}' ;;
    *) said='{observed}'; echo '{{"ok": true}}' ;;
  esac
done"#
    );
    desk.write("adapter.sh", script);
}

fn ward() -> Desk {
    let desk = door();
    desk.write("ward.usage", WARD);
    desk.write("choosing.usage", CHOOSING);
    desk
}

/// The severity and the step of each failure, in their order.
fn ranking(answer: &Value) -> Value {
    answer["failures"].as_array().unwrap().iter().map(|failure| json!([failure["severity"], failure["step"]])).collect()
}

fn live(desk: &Desk, model: &str) -> Done {
    desk.run(&format!("run {model} --adapter 'sh adapter.sh' --random 60 --seed 1 -o r.jsonl --overwrite --json"))
}

#[test]
fn a_silent_systems_failures_are_ranked_by_the_severity_of_their_line_and_then_by_usage() {
    let desk = ward();
    with_adapter(&desk, "never", "null");
    let expected = json!([
        ["major", "System: says so"],
        ["minor", "System: beeps"],
        ["minor", "System: says so"],
        [null, "System: hums"],
        [null, "System: clicks"],
    ]);
    // Both lines of `says so` together are taken as often as `beeps`, so their tests decide.
    let found = ranking(&live(&desk, "ward.usage").json());
    assert_eq!([&found[0], &found[3], &found[4]], [&expected[0], &expected[3], &expected[4]]);
    assert!([1, 2].iter().all(|&place| found.as_array().unwrap()[1..3].contains(&expected[place])));
    assert!(desk.run("assess r.jsonl").words().contains("failed at “System: says so” in session, severity major"));
}

#[test]
fn a_refused_stimulus_has_the_severity_of_its_answers() {
    let desk = ward();
    with_adapter(&desk, "*", "null");
    let done = live(&desk, "ward.usage");
    assert_eq!(ranking(&done.json())[0], json!(["critical", "Nurse: stops it"]));
    // It is spelled out, however many lesser ones came first.
    assert!(done.err.contains("(critical)"), "{}", done.err);
    with_adapter(&desk, "*mutes*", r#"{"text": "hums"}"#);
    assert_eq!(ranking(&live(&desk, "choosing.usage").json()), json!([["major", "Nurse: mutes it"]]));
}

#[test]
fn among_alternatives_the_worst_counts() {
    let desk = ward();
    for observed in ["null", r#"{"text": "sings"}"#] {
        with_adapter(&desk, "never", observed);
        assert_eq!(ranking(&live(&desk, "choosing.usage").json()), json!([["critical", "System: hums"]]));
    }
}

#[test]
fn a_runners_report_and_a_sheet_take_severity_from_their_suite() {
    let desk = ward();
    let tests = desk.suite("suite.jsonl", "ward.usage --most-likely 5");
    let id = &tests.iter().find(|test| test.steps[0].text == "stops it").unwrap().id;
    for (message, expected) in [
        ("step 2: dark", json!([null, "System: clicks"])),
        ("step 3: dark", json!(["critical", "System: halts"])),
        ("step 1: expected silence, but the system said `x`", json!([null, "Nurse: stops it"])),
        ("after the last step: expected silence, but the system said `x`", json!(["critical", "System: halts"])),
        ("assertion failed", json!(["critical", null])),
    ] {
        desk.write("r.xml", junit([id.clone()], &[], |_| format!("<failure message=\"{message}\"/>")));
        assert_eq!(ranking(&desk.run("assess suite.jsonl r.xml --json").json()), json!([expected]), "{message}");
    }
    assert!(desk.run("assess suite.jsonl r.xml").words().contains("severity up to critical"));
    desk.write("s.csv", format!("id,step,verdict\n{id},1,fail\n"));
    assert_eq!(ranking(&desk.run("assess suite.jsonl s.csv --json").json()), json!([["critical", "Nurse: stops it"]]));
}

#[test]
fn the_trace_has_each_requirements_severity_in_every_output() {
    let desk = ward();
    desk.suite("suite.jsonl", "ward.usage --most-likely 5");
    for files in ["ward.usage", "suite.jsonl"] {
        let trace = desk.run(&format!("trace {files} --json")).json();
        let severities: Value =
            trace["requirements"].as_array().unwrap().iter().map(|row| row["severity"].clone()).collect();
        assert_eq!(severities, json!(["minor", "critical", "minor", null]), "{files}");
    }
    // A sheet is known again as the trace's own, and replaced.
    for output in ["t.csv", "t.csv", "t.xlsx", "t.xlsx", "t.html", "rdml --format rdml"] {
        assert_eq!(desk.run(&format!("trace ward.usage -o {output}")).status, 0, "{output}");
    }
    let mut sheet = csv::Reader::from_path(desk.0.path().join("t.csv")).unwrap();
    assert_eq!(sheet.headers().unwrap().iter().next_back(), Some("severity"));
    assert_eq!(sheet.records().nth(1).unwrap().unwrap().iter().next_back(), Some("critical"));
    assert!(desk.read("t.html").contains(">critical</td>"));
    assert!(
        desk.read("rdml/requirements.rdml")
            .lines()
            .any(|line| line.contains("id=\"R-2\"") && line.contains("severity=\"critical\""))
    );
    assert!(
        desk.run("trace ward.usage --from R-2").words().starts_with("requirement R-2: It stops. (severity critical,")
    );

    with_adapter(&desk, "*", "null");
    live(&desk, "ward.usage");
    assert_eq!(desk.run("trace ward.usage r.jsonl --json").json()["failures"][0]["severity"], "critical");
}

#[test]
fn an_interrupt_or_another_lane_is_no_witness_of_the_stimulus_that_waits() {
    let desk = door();
    let model = "requirement R-1: It lists.\nrequirement R-2: It sells.\nactor U\n\
        use case Alarm\ninterrupts: 30%\nU: trips\nSystem: alarms\nseverity critical\nend\n\
        use case Buy\ncovers R-1\nU: looks\nSystem: lists\nseverity minor\nU: thinks\ncovers R-2\nU: pays\nSystem: sells\nend\n\
        use case Stock\nU: restocks\nSystem: counts\nseverity major\nend\n\
        session\nparallel\ndo Buy\ndo Buy\ndo Stock\nend\nend\n";
    desk.write("shop.usage", model);
    for step in desk.suite("suite.jsonl", "shop.usage --random 20 --seed 1").iter().flat_map(|test| &test.steps) {
        let expected: &[&str] = match &*step.text {
            "looks" => &["R-1"],
            "pays" => &["R-2"],
            _ => &[],
        };
        assert_eq!(step.covers, expected, "{}", step.text);
    }
    for files in ["shop.usage", "suite.jsonl"] {
        let trace = desk.run(&format!("trace {files} --json")).json();
        let rows: Value = trace["requirements"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["severity"], row["steps"]]))
            .collect();
        let expected =
            json!([["minor", ["Buy/U: looks", "Buy/System: lists"]], [null, ["Buy/U: pays", "Buy/System: sells"]]]);
        assert_eq!(rows, expected, "{files}");
    }
}
