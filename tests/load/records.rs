//! The arbiters, on records as our scripts write them.

use serde_json::{Value, json};

use crate::load::{Project, START, assert_reason};

/// The lines of `users` users who work for `seconds`, ten rounds each. `edit` may change the nth execution.
pub(super) fn run(project: &Project, users: i64, seconds: i64, edit: impl Fn(i64, &mut Value)) -> Vec<String> {
    let digest = project.digest();
    let mut lines = Vec::new();
    for user in 0..users {
        lines.push(json!({"usecast": "start", "workload": "Ask", "user": user, "at": START,
            "digest": digest, "seed": "1", "scale": "1", "time_scale": "1"}));
        for round in 0..10 {
            let mut line = json!({"usecast": "execution", "workload": "Ask", "user": user, "round": round,
                "at": START + round * seconds * 100, "ms": 100, "verdict": "pass",
                "steps": [{"step": "Ask: User: asks", "ms": 10}, {"step": "Ask: System: answers", "ms": 100}]});
            edit(user * 10 + round, &mut line);
            lines.push(line);
        }
        lines.push(
            json!({"usecast": "end", "workload": "Ask", "user": user, "round": 10, "at": START + seconds * 1000}),
        );
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// A whole run in which the first `n` executions have this value at this place.
fn with(project: &Project, n: i64, place: &str, value: Value) -> String {
    let edit = |index, line: &mut Value| {
        if index < n {
            *line.pointer_mut(place).unwrap() = value.clone();
        }
    };
    run(project, 10, 100, edit).concat()
}

#[test]
fn a_share_passes_if_it_is_shown_and_fails_if_it_is_missed() {
    let project = Project::asking("dependability 95%");
    // At 95% confidence, 95% takes 93 executions with one failure, and 124 with two.
    for (failed, verdict, margin) in
        [(1, "pass", 4.0), (2, "inconclusive", 3.0), (5, "inconclusive", 0.0), (6, "fail", -1.0)]
    {
        let workload = project.judge(&[&with(&project, failed, "/verdict", "fail".into())], verdict);
        assert_eq!((&workload["name"], &workload["executions"]), (&json!("Ask"), &json!(100)));
        assert_eq!(workload["checks"][0]["margin"], margin);
    }
    let two = with(&project, 2, "/verdict", "fail".into());
    assert_reason(&project.judge(&[&two], "inconclusive"), "takes 124 executions");
    // Two failures or fewer in 100 have the probability 0.118.
    assert_eq!(project.run("arbitrate model.usage results0 --confidence 88%").status, 0);
    assert_eq!(project.run("arbitrate model.usage results0 --confidence 89%").status, 1);
}

#[test]
fn a_critical_failure_is_told_first_though_the_workload_passes() {
    let project = Project::asking("dependability 10%");
    // There are more slight messages before it than are kept.
    let edit = |index: i64, line: &mut Value| {
        if index <= 62 {
            line["verdict"] = "fail".into();
            line["message"] = if index < 60 { format!("fault {index}") } else { "no alarm".into() }.into();
            line["severity"] = [json!("minor"), json!("critical"), json!("minor"), Value::Null]
                [(index - 59).max(0) as usize % 4]
                .clone();
        }
    };
    let workload = project.judge(&[&run(&project, 10, 100, edit).concat()], "pass");
    assert_eq!(workload["severities"], json!({"critical": 1, "minor": 61}));
    let failures = workload["failures"].as_array().unwrap();
    assert_eq!([&failures[0], &failures[6]], [&json!(["critical: no alarm", 1]), &json!(["no alarm", 1])]);
    assert!(workload["notes"].to_string().contains("1 critical and 61 minor"), "{workload}");
}

#[test]
fn a_share_of_100_percent_is_a_rule_for_the_run_and_tells_what_it_shows() {
    let project = Project::asking("");
    let workload = project.judge(&[&with(&project, 0, "/ms", 0.into())], "pass");
    let shortfall = 0.05f64.powf(0.01) - workload["checks"][0]["bound"].as_f64().unwrap();
    assert!((0.0..1e-12).contains(&shortfall) && workload["notes"].to_string().contains("shows 97.04%"));
    project.judge(&[&with(&project, 1, "/verdict", "fail".into())], "fail");
}

#[test]
fn a_time_at_its_limit_meets_it_and_a_microsecond_more_does_not() {
    for (limit, n, place, ms, verdict) in [
        ("average 0s..100ms", 1, "/ms", 100.0, "pass"),
        ("average 0s..101ms", 1, "/ms", 200.0, "inconclusive"),
        ("average 0s..101ms", 1, "/ms", 200.001, "fail"),
        ("average 100ms..1s", 1, "/ms", 99.999, "fail"),
        // In floats, 0.07 times 100 is above 7.
        ("percentage 7% 0s..100ms", 93, "/ms", 100.001, "inconclusive"),
        ("percentage 7% 0s..100ms", 94, "/ms", 100.001, "fail"),
        ("percentage 95% 0s..100ms: reply", 6, "/ms", 500.0, "pass"),
        ("percentage 95% 0s..100ms: reply", 6, "/steps/1/ms", 500.0, "fail"),
        ("average 0s..10ms: asks", 1, "/steps/1/ms", 500.0, "pass"),
    ] {
        let project = Project::asking(limit);
        project.judge(&[&with(&project, n, place, ms.into())], verdict);
    }
}

#[test]
fn an_average_is_shown_with_its_standard_error() {
    // The mean is 101ms and its standard error 1ms. With 99 degrees of freedom, t is 1.6604.
    for (limit, verdict) in [
        ("0s..102.661ms", "pass"),
        ("0s..102.66ms", "inconclusive"),
        ("99.339ms..1s", "pass"),
        ("99.34ms..1s", "inconclusive"),
    ] {
        let project = Project::asking(&format!("average {limit}"));
        project.judge(&[&with(&project, 1, "/ms", 200.into())], verdict);
    }
}

#[test]
fn what_did_not_pass_never_counts_as_passed() {
    let project = Project::asking("dependability 95%");
    project.judge(&[&with(&project, 1, "/verdict", "inconclusive".into())], "pass");
    project.judge(&[&with(&project, 6, "/verdict", "inconclusive".into())], "inconclusive");
    // One step without a definition is within the 5%, and yet no pass.
    project.judge(&[&with(&project, 1, "/verdict", "error".into())], "error");
    let timed = Project::asking("percentage 50% 0s..1s: reply");
    timed.judge(&[&with(&timed, 100, "/steps", json!([]))], "inconclusive");
}

#[test]
fn a_failed_set_up_counts_against_the_dependability_and_the_load() {
    for (share, lost, verdict) in [(95, 1, "pass"), (95, 6, "inconclusive"), (50, 10, "pass"), (50, 11, "inconclusive")]
    {
        let project = Project::asking(&format!("dependability {share}%"));
        let lines = run(&project, 10, 100, |n, line| {
            if n < lost {
                line["usecast"] = "setup".into();
                line["verdict"] = "fail".into();
                line["steps"] = json!([]);
            }
        });
        assert_eq!(project.judge(&[&lines.concat()], verdict)["executions"], 100 - lost);
    }
}

#[test]
fn a_set_up_may_take_a_second_or_what_the_user_says() {
    let project = Project::asking("setup Greet\nthink time 4.9s");
    project.judge(&[&run(&project, 10, 100, |_, line| line["setup_ms"] = 5000.into()).concat()], "inconclusive");
    assert_eq!(project.run("arbitrate model.usage results0 --setup-time 5s").status, 0);
    // One long set-up leaves 99% of the load, and keeps one execution from starting in time.
    let project = Project::asking("setup Greet\npercentage 100% 0s..1s");
    let hang = |n, line: &mut Value| line["setup_ms"] = if n == 5 { 12_000 } else { 0 }.into();
    assert_reason(&project.judge(&[&run(&project, 10, 100, hang).concat()], "inconclusive"), "the 1 that a stall");
}

#[test]
fn a_verdict_takes_all_the_users_and_90_percent_of_the_duration() {
    let project = Project::asking("");
    let load = |users, seconds| run(&project, users, seconds, |_, _| {}).concat();
    project.judge(&[&load(10, 92)], "pass");
    assert_reason(&project.judge(&[&load(9, 100)], "inconclusive"), "9 users for 100s");
    assert_reason(&project.judge(&[&load(10, 89)], "inconclusive"), "10 users for 89s");
    assert_reason(&project.judge(&[""], "inconclusive"), "no execution");
    let spike = load(1, 100) + &run(&project, 10, 5, |_, _| {})[12..].concat();
    assert_reason(&project.judge(&[&spike], "inconclusive"), "not for long");
}

#[test]
fn workers_are_pooled_and_nothing_is_lost_or_repeated_unseen() {
    let project = Project::asking("");
    let lines = run(&project, 10, 100, |_, _| {});
    let whole = lines.concat();
    let last = lines.len() - 1;
    assert_eq!(project.judge(&[&lines[60..].concat(), &lines[..60].concat()], "pass")["executions"], 100);
    assert_reason(&project.judge(&[&lines[..last].concat()], "inconclusive"), "1 user are cut off");
    assert_reason(&project.judge(&[&whole[..whole.len() - 9]], "inconclusive"), "`results0` is cut off");
    for lost in [0, 5, 10] {
        let rest = lines[..lost].concat() + &lines[lost + 1..].concat();
        assert_reason(&project.judge(&[&rest], "inconclusive"), "lines missing");
    }
    project.refuse(&[&whole, &whole], "starts a second time");
    project.refuse(&[&(lines[..3].concat() + &lines[2..].concat())], "line 4: user 0 of `Ask` comes back to round 1");
    project.refuse(&[&whole.replacen("\"ms\":100", "\"ms\":", 1)], "line 2: the record is damaged");
    project.refuse(&[&whole.replacen("\"ms\":100", "\"ms\":-1", 1)], "no response time");
    project.refuse(&[&whole.replacen("\"seed\":\"1\"", "\"seed\":\"2\"", 1)], "one run at a time");
    project.refuse(&[&whole.replacen("\"scale\":\"1\"", "\"scale\":\"0.5\"", 1)], "50% of the users");
    project.refuse(&["{\"format\": \"usecast-suite\"}\n"], "it is neither");
    Project::bookstore().refuse(&[&whole], "no workload `Ask`");
    Project::asking("think time 1s").refuse(&[&whole], "another model");
    // Limits are no part of what was run.
    Project::asking("average 0s..1ms").judge(&[&whole], "fail");
}

#[test]
fn records_travel_in_the_metadata_of_k6() {
    let project = Project::asking("");
    let lines = run(&project, 10, 100, |_, _| {});
    let row = |line: &String| format!("usecast_records,1,1,\"usecast={}&vu=1\"\n", line.trim().replace('"', "\"\""));
    let csv = "metric_name,timestamp,metric_value,metadata\n".to_string() + &lines.iter().map(row).collect::<String>();
    let point = |line| json!({"metric": "usecast_records", "type": "Point", "data": {"metadata": {"usecast": line}}});
    let points: String = lines.iter().map(|line| format!("{}\n", point(line))).collect();
    for file in [csv, points] {
        assert_eq!(project.judge(&[&file], "pass")["executions"], 100);
        assert_reason(&project.judge(&[&file[..file.len() - 30]], "inconclusive"), "`results0` is cut off");
    }
}

#[test]
fn a_rehearsal_is_judged_at_its_scale_and_called_one() {
    let project = Project::asking("average 0s..100ms");
    let lines = run(&project, 2, 10, |_, _| {}).concat();
    let lines = lines.replace(r#""scale":"1","time_scale":"1""#, r#""scale":"0.15","time_scale":"1/10""#);
    assert_eq!(project.judge(&[&lines], "pass")["planned_users"], 2);
    assert_eq!(project.arbitrate(&[&lines]).json()["rehearsal"], true);
    assert!(project.run("arbitrate model.usage results0").out.contains("rehearsal"));
}

#[test]
fn the_page_has_its_pictures_and_keeps_a_message_as_text() {
    let project = Project::asking("percentage 90% 0s..1s");
    let lines = run(&project, 10, 100, |_, line| {
        line["verdict"] = "fail".into();
        line["message"] = "<img>".into();
    });
    project.write("results", &lines.concat());
    assert_eq!(project.run("arbitrate model.usage results -o one").status, 1);
    assert_eq!(project.run("report model.usage --load results -o two").status, 1);
    let page = project.read("one/index.html");
    assert_eq!(page, project.read("two/index.html"));
    assert_eq!(page.matches("<svg").count(), 4);
    assert!(page.contains("100 short") && page.contains("&lt;img&gt;") && !page.contains("<img>"));
    project.write("one/verdict.json", &lines.concat());
    project.run("arbitrate model.usage one/verdict.json -o one").is_refusal("would be overwritten");
}
