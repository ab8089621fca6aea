//! Workloads with collections, carried values and waiting. `test_applications.py` runs their scripts.

use super::records::run;
use super::{Project, START, assert_reason};

/// As [`Project::asking`], where the answer may take its time.
fn waiting(lines: &str) -> Project {
    let project = Project::asking(lines);
    project.write("model.usage", &project.read("model.usage").replace("id reply", "id reply\neventually 5s"));
    project
}

#[test]
fn a_forecast_counts_the_steps_of_a_collection_exactly() {
    // A round makes objects until it stops, with a chance of a half, or has eight. Then it deletes each.
    let model = "actor User\nclass Note: up to 8\ntext: text\nend\nuse case Work\n\
        repeat\neither 50% when count(x in Note) < 8\nnew Note as n\nSystem: makes {t into n.text}\nor\nbreak\nend\nend\n\
        repeat\nif count(x in Note) == 0\nbreak\nend\nUser: drops {old from Note} with {t = old.text}\ndelete old\n\
        end\nend\nworkload Work\nusers 1\nduration 1s\nend";
    let project = Project::of(model);
    let work = project.run("load model.usage --exact --json").json()["workloads"][0].take();
    for step in [0, 1] {
        assert!((work["steps"][step]["per_execution"].as_f64().unwrap() - 255.0 / 256.0).abs() < 1e-12, "{work}");
    }
}

#[test]
fn a_script_of_a_tracker_grows_with_its_issues_and_not_with_its_states() {
    let project = Project::of(&include_str!("tracker/tracker.usage").replace("up to 8", "up to 20"));
    assert_eq!(project.run("load model.usage --format k6 -o out").status, 0);
    assert!(project.read("out/load.js").len() < 100_000);
}

#[test]
fn an_object_that_a_concrete_value_chooses_is_refused_at_its_line() {
    let model = "actor User\npool P\nany: uniform(1, 9)\nend\nclass Box: a, b\nname: text = \"box\"\nend\n\
        use case Work\nUser: enters {p from P}\nSystem: shows {n = (if value(p) > 3 then a else b).name}\nend\n\
        workload Work\nusers 1\nduration 1s\nend";
    let ran = Project::of(model).run("load model.usage --format k6 -o out");
    ran.is_refusal("cannot choose an object by a concrete value");
    ran.is_refusal("model.usage:10:");
}

#[test]
fn the_requests_that_asking_again_added_are_told() {
    let project = waiting("average 0s..1s: reply");
    let lines = run(&project, 10, 100, |index, line| line["steps"][1]["asked_again"] = (index % 3).into());
    let ask = project.judge(&[&lines.concat()], "pass");
    assert!(ask["notes"].to_string().contains("`answers` was asked for again 99 times in 100 steps"), "{ask:#}");
}

#[test]
fn single_requests_of_another_tool_show_no_limit_on_a_step_that_may_be_asked_again() {
    let transaction = "\"Number of samples in transaction : 1, number of failing samples : 0\"";
    let jtl = |whole: &str, answer: &str| {
        let samples = [("asks", ""), ("reply", answer), ("Ask", whole)];
        let row =
            |n: i64, (label, message)| format!("{},200,{label},{message},T 1-{},true,10\n", START + n * 1000, n % 10);
        let rows: String = (0..100).flat_map(|n| samples.map(|sample| row(n, sample))).collect();
        format!("timeStamp,elapsed,label,responseMessage,threadName,success,grpThreads\n{rows}")
    };
    for (limit, whole, answer, verdict) in [
        ("average 0s..1s: reply", transaction, "", "inconclusive"),
        ("average 0s..1s: reply", transaction, transaction, "pass"),
        ("average 0s..1s: asks", transaction, "", "pass"),
        ("average 0s..0.1s: reply", transaction, "", "fail"),
        ("percentage 90% 0s..1s", "", "", "inconclusive"),
        ("percentage 90% 0s..1s", transaction, "", "pass"),
    ] {
        let ask = waiting(limit).judge(&[&jtl(whole, answer)], verdict);
        if verdict == "inconclusive" {
            assert_reason(&ask, "each may be one try");
        }
    }
}
