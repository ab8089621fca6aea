//! Logs of applications: made-up text, numbers that the system gave, ranges, inputs and collections.

use super::*;

#[test]
fn values_tell_their_partitions() {
    let model = "actor U\npool Title\nfresh 25%: unique(\"note \")\ncode 25%: pattern(\"[A-Z]{3}\")\n\
        town 25%: column(\"data/towns.csv\", \"town\")\nany: pattern(\"[a-z]+ .*\")\nend\nsession\nU: types {title from Title}\nend\n";
    let events = [("note t1n1x9f3a1c", 40), ("ABC", 30), ("ULM", 20), ("some \"\"words\"\"", 10)];
    let rows = events.iter().flat_map(|&(value, count)| (0..count).map(move |_| value));
    let log: String = rows.enumerate().map(|(case, value)| format!("{case},\"types {value}\"\n")).collect();
    let desk = Desk::with(&[("m.usage", model), ("data/towns.csv", "town\nULM\nBonn\n"), ("out/keep", "")]);
    desk.write("log.csv", format!("case,activity\n{log}"));
    let learned = desk.json("learn m.usage log.csv -o out/new.usage");
    assert_eq!(
        ["fresh", "code", "town"].map(|name| weight(&learned, name)["taken"].as_f64()),
        [40.0, 30.0, 20.0].map(Some)
    );
    assert!(desk.read("out/new.usage").contains("%: column(\"../data/towns.csv\", \"town\")"));
    desk.ok("check out/new.usage");
}

#[test]
fn ranges_tell_branches_and_weights_may_read_inputs() {
    let model = "actor U\ndata id: number\nuse case Ask\ninput hurry: bool\nU: asks {hurry}\n\
        either if hurry then 50% else 40%\nSystem: takes {ms in 0..100}\nor\nSystem: takes {ms = 500 ± 10%}\nend\nend\n\
        session\nU: comes\nSystem: gives {id into id}\ndo Ask: hurry = true\ndo Ask: hurry = false\nU: returns {id = id}\nend\n";
    let mut log = String::from("case,activity\n");
    for case in 0..101 {
        let first = if case < 80 { 100 } else { 450 };
        let second = if case < 10 { 0 } else { 550 };
        // The last session has an answer that neither branch accepts.
        let first = if case == 100 { 551 } else { first };
        let events = format!("comes;gives {case};asks true;takes {first};asks false;takes {second};returns {case}");
        log.extend(events.split(';').map(|event| format!("{case},{event}\n")));
    }
    let desk = Desk::with(&[("m.usage", model), ("log.csv", &log)]);
    let learned = desk.json("learn m.usage log.csv -o new.usage");
    let rates = learned["weights"].as_array().unwrap().iter().map(|rate| rate["new"].as_f64().unwrap());
    assert_eq!(rates.map(|rate| (rate * 100.0).round()).collect::<Vec<_>>(), [80.0, 10.0]);
    assert_eq!(learned["unexplained"][0]["sessions"], 1, "{learned}");
}

#[test]
fn the_tracker_comes_back_from_a_log_that_names_issues_by_their_numbers() {
    let model = include_str!("../../models/tracker.usage");
    let wrong = model
        .replace("5%: no title", "30%: no title")
        .replace("plain 80%", "plain 30%")
        .replace("either 6\n", "either 1\n");
    let desk = Desk::with(&[("true.usage", model), ("wrong.usage", &wrong)]);
    desk.ok("generate true.usage --random 2000 --seed 1 --max-states 1 -o suite.jsonl");
    let mut rows = String::from("case,activity\n");
    for line in desk.read("suite.jsonl").lines() {
        let Ok(mut test) = serde_json::from_str::<usecast::internals::suite::Test>(line) else { continue };
        for (index, step) in test.steps.iter_mut().enumerate() {
            for arg in &mut step.args {
                let is_object = ["issue", "place"].contains(&&*arg.name);
                if is_object || arg.value.is_none() {
                    arg.value = Some((rows.len() + index).into());
                }
            }
            rows += &format!("{},\"{}\"\n", test.id, step.sentence().replace('"', "\"\""));
        }
    }
    desk.write("log.csv", rows);
    // The orders of eight issues, with all that they show, would be millions of states.
    let learned = desk.json("learn wrong.usage log.csv --confidence 99.9% --max-states 5000");
    assert_eq!(learned["unexplained"], serde_json::json!([]));
    let [opens, searches] =
        ["do Open an issue", "do Search"].map(|name| weight(&learned, name)["new"].as_f64().unwrap());
    assert!((opens / searches - 6.0 / 4.0).abs() < 0.15, "{opens} to {searches}");
    for (name, truth) in [("2a no title", 0.05), ("plain", 0.8), ("odd", 0.15), ("defect", 0.6)] {
        assert!(covers(weight(&learned, name), truth), "{truth} is outside {}", weight(&learned, name));
    }
}
