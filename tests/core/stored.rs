//! What users stored with a release opens, whole, in every later one.
//!
//! `tests/stored/v1` was written by the release with format version 1, and is never regenerated. It has its own copy of
//! each model, so that the examples stay free to change.

use serde_json::Value;

use crate::support::*;

fn desk() -> Desk {
    Desk::copy_of("tests/stored/v1")
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Whether `new` says all that `old` does. A later release may add keys, and solve to other last digits.
fn holds(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.iter().all(|(key, old)| {
            key == "tool"
                || new.get(key).is_some_and(|new| {
                    if key == "chain" { holds(&step_flows(old), &step_flows(new)) } else { holds(old, new) }
                })
        }),
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| holds(old, new))
        }
        _ => old == new || old.as_f64().zip(new.as_f64()).is_some_and(|(old, new)| (new / old - 1.0).abs() < 1e-11),
    }
}

/// The chance of each step at each of the first forty places of a use. A later release may need fewer states for it.
fn step_flows(chain: &Value) -> Value {
    type Arc = (Option<u32>, Option<usize>, f64);
    let chain: Vec<Vec<Arc>> = serde_json::from_value(chain.clone()).unwrap();
    let mut flows = std::collections::BTreeMap::<String, f64>::new();
    let mut now = vec![0.0; chain.len()];
    now[0] = 1.0;
    for place in 0..40 {
        for (arcs, mass) in chain.iter().zip(std::mem::replace(&mut now, vec![0.0; chain.len()])) {
            for &(step, target, probability) in arcs {
                *flows.entry(format!("{place} {step:?}")).or_default() += mass * probability;
                if let Some(target) = target {
                    now[target] += mass * probability;
                }
            }
        }
    }
    serde_json::json!(flows)
}

#[test]
fn every_model_keeps_its_digest_its_ids_and_its_keys() {
    let desk = desk();
    let pinned = lines(&desk.read("digests.jsonl"));
    assert_eq!(pinned.len(), 72);
    for old in pinned {
        let model = old["model"].as_str().unwrap();
        let suite = lines(&desk.run(&format!("generate {model} --random 3 --seed 1 --format jsonl")).out);
        assert_eq!((&suite[0]["model"]["digest"], &suite[0]["tag"]), (&old["digest"], &old["tag"]), "{model}");
        let keys: Value = suite[1..4].iter().map(|test| test["key"].clone()).collect();
        assert_eq!(keys, old["keys"], "{model}");
    }
}

#[test]
fn a_suite_of_each_strategy_opens_whole_and_is_made_again_by_its_command() {
    let desk = desk();
    let pinned = lines(&desk.read("suites.jsonl"));
    assert_eq!(pinned.len(), 16);
    for old in pinned {
        let [suite, command] = ["suite", "command"].map(|key| old[key].as_str().unwrap());
        let stored = lines(&desk.read(suite));
        assert_eq!(lines(&desk.run(&format!("emit {suite} --format jsonl")).out), stored, "{suite}");
        let again = lines(&desk.run(&format!("{command} --format jsonl")).out);
        // A covering suite has since got shorter. It takes as much, under ids of its own.
        if command.ends_with("--cover") {
            let (old, new) = (&stored[stored.len() - 1], &again[again.len() - 1]);
            assert!(stored[0]["tag"] != again[0]["tag"] && new["steps"].as_u64() <= old["steps"].as_u64(), "{suite}");
            for tally in ["steps", "branches", "partitions", "requirements"] {
                assert_eq!(old["coverage"][tally], new["coverage"][tally], "{suite}");
            }
            continue;
        }
        assert_eq!(again.len(), stored.len(), "{suite}");
        for (old, new) in stored.iter().zip(&again) {
            assert!(holds(old, new), "{suite}:\n{old}\n{new}");
        }
    }
}

#[test]
fn results_keep_their_claims() {
    let desk = desk();
    // Giving the model checks that it still has the digest that the results name.
    let found = desk.run("assess results.jsonl suite.jsonl pump.usage --json").json();
    assert_close(found["lower_bound"].clone(), 0.05f64.powf(0.2), 1e-12);
    // 0.8^14 is the first power below 5%, and with one failure allowed it takes 22 tests.
    for (files, tests, failed) in [
        ("results/shown.jsonl results/shown.xml models/atm.usage", 14, 0),
        ("results/failed.jsonl models/atm.usage", 22, 1),
        ("results/through.jsonl --through ATM-2 models/atm.usage", 14, 0),
        ("results/own-choices.jsonl models/loan.usage", 14, 0),
    ] {
        let found = desk.run(&format!("assess {files} --json")).json();
        assert_eq!(
            (&found["claim"], &found["tests"], &found["failed"]),
            (&"shown".into(), &tests.into(), &failed.into())
        );
    }
    for (files, method) in [("sequential.jsonl", "sequential"), ("stratified.jsonl --assume repeatable", "stratified")]
    {
        let found = desk.run(&format!("assess results/{files} models/atm.usage --json")).json();
        assert!(found["claim"] == "shown" && found["method"] == method, "{found}");
    }
    let cover = desk.run("assess results/saved-cover.jsonl suites/cover.jsonl --json").json();
    assert_eq!(cover["outside"]["pass"], desk.read("suites/cover.jsonl").lines().count() - 2);
}

#[test]
fn load_records_still_match_their_workloads() {
    let found = desk().run("arbitrate models/till.usage load/k6.json.gz --json").json();
    let executions = found["workloads"].as_array().unwrap().iter().map(|load| load["executions"].as_u64().unwrap());
    let records = usecast::internals::base::files::read_text(&root("tests/stored/v1/load/k6.json.gz")).unwrap();
    assert_eq!(executions.sum::<u64>(), records.matches(r#"\"usecast\":\"execution\""#).count() as u64);
}
