//! Each rule of the language, against figures from a separate implementation with exact arithmetic.

use serde_json::Value;
use usecast::internals::machine::Binding;
use usecast::internals::sample::{SamplingPlan, Wanted};
use usecast::internals::study::Study;

use crate::support::*;

#[test]
fn every_case_has_its_expected_figures_and_scenarios() {
    let expected =
        std::fs::read_dir(root("tests/cases")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> =
        expected.filter_map(|name| name.strip_suffix(".expected.json").map(String::from)).collect();
    assert!(names.len() > 30);
    for name in names {
        let path = ["tests/cases", "models"]
            .map(|folder| root(&format!("{folder}/{name}.usage")))
            .into_iter()
            .find(|path| path.exists())
            .unwrap();
        let runs: Vec<Value> =
            serde_json::from_slice(&std::fs::read(root(&format!("tests/cases/{name}.expected.json"))).unwrap())
                .unwrap();
        for run in runs {
            let options: Vec<String> = serde_json::from_value(run["options"].clone()).unwrap();
            let given = |option: &'static str| {
                options.chunks(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].clone())
            };
            let binding = Binding {
                profile: given("--profile").next(),
                product: given("--product").next(),
                ..Binding::default()
            };
            let built = Built::of(Study::open(&path, &given("--set").collect::<Vec<_>>()).unwrap(), &binding);
            println!("{name} {options:?}");
            check_figures(&built.analysis(), &run["analysis"]);
            let scenarios = run["most_likely"].as_array().unwrap();
            let (tests, _) =
                built.tests(SamplingPlan::MostLikely { wanted: Wanted::Count(scenarios.len()), by_flow: false }, None);
            assert_eq!(tests.len(), scenarios.len());
            tests.iter().zip(scenarios).for_each(|(test, scenario)| {
                assert_close(test.probability, scenario["probability"].as_f64().unwrap(), 1e-9)
            });
        }
    }
}

fn check_figures(found: &Value, expected: &Value) {
    let [mean, variance] = ["mean", "variance"].map(|figure| expected["length"][figure].as_f64().unwrap());
    assert_close(found["length"]["mean"].clone(), mean, 1e-9);
    assert!((found["length"]["variance"].as_f64().unwrap() - variance).abs() <= 1e-9 * variance + 1e-12 * mean * mean);
    for time in ["time", "cost"].into_iter().filter(|time| expected.get(time).is_some()) {
        assert_close(found[time]["mean"].clone(), expected[time]["mean"].as_f64().unwrap(), 1e-9);
    }
    for table in ["steps", "use_cases", "states", "requirements", "severities"] {
        let [found, expected] = [found, expected].map(|all| all[table].as_array().cloned().unwrap_or_default());
        assert_eq!(found.len(), expected.len(), "{table}");
        for row in expected.iter().map(|row| row.as_object().unwrap()) {
            let same = found
                .iter()
                .find(|other| row.iter().all(|(key, value)| !value.is_string() || other[key] == *value))
                .unwrap();
            row.iter()
                .filter_map(|(key, value)| Some((key, value.as_f64()?)))
                .for_each(|(key, value)| assert_close(same[key].clone(), value, 1e-9));
        }
    }
}
