//! The arbiters, on the results of JMeter and of other people's k6 scripts.

use serde_json::json;

use crate::{Project, START, assert_reason};

const HEADINGS: &str = "timeStamp,elapsed,label,responseMessage,threadName,success,grpThreads\n";

/// A sample each second by ten threads in turn, of which the first `failed` fail.
fn rows(label: &str, failed: i64) -> String {
    let row = |n| format!("{},200,{label},\"a,\nb\",Desk 1-{},{},10\n", START + n * 1000, n % 10, n >= failed);
    (0..100).map(row).collect()
}

#[test]
fn a_jtl_is_judged_by_its_labels() {
    let project = Project::asking("dependability 95%\npercentage 100% 0s..200ms: answers");
    let jtl = |failed| HEADINGS.to_string() + &rows("Ask", failed) + &rows("reply", 0) + &rows("GET /icon", 100);
    let workload = project.judge(&[&jtl(5)], "pass");
    assert_eq!([&workload["executions"], &workload["users"], &workload["steps"][1]["count"]], [100, 10, 100]);
    assert!(project.arbitrate(&[&jtl(5)]).out.contains("100 samples of `GET /icon`"));
    project.judge(&[&jtl(6)], "fail");
    project.judge(&[&jtl(5).replace(",Ask,", ",ask,").replace(',', "\t")], "pass");
    assert_reason(&project.judge(&[&jtl(5).replace(",Ask,", ",Other,")], "inconclusive"), "no execution");
}

#[test]
fn a_jtl_shows_its_load_or_is_inconclusive() {
    let project = Project::asking("");
    let jtl = HEADINGS.to_string() + &rows("Ask", 0);
    project.judge(&[&jtl.replace("grpThreads", "bytes")], "pass");
    project.judge(&[&jtl.replace("threadName", "bytes")], "pass");
    let nameless = jtl.replace("threadName", "bytes");
    assert_reason(&project.judge(&[&nameless.replace(",10\n", ",8\n")], "inconclusive"), "8 users");
    // Two machines with five threads each make ten.
    let half = nameless.replace(",10\n", ",5\n");
    assert_eq!(project.judge(&[&half, &half.replace(",200,", ",201,")], "pass")["executions"], 200);
    let far_apart = format!("{HEADINGS}{START},1,Ask,,a,true,10\n{},1,Ask,,a,true,10\n", START + 100_000);
    assert_reason(&project.judge(&[&far_apart], "inconclusive"), "for 2ms");
    let dated = "2026-01-31 12:00:00.000,50000,Ask,,a,true,10\n2026/01/31 12:00:50.000,45500,Ask,,a,true,10\n";
    assert_eq!(project.judge(&[&format!("{HEADINGS}{dated}")], "pass")["duration"], 95.5);
    project.refuse(&[&format!("{HEADINGS}01/02/2026 12:00:00,1,Ask,,a,true,10\n")], "is no time");
}

#[test]
fn a_jtl_that_is_cut_off_repeated_or_damaged_never_passes() {
    let project = Project::asking("");
    let jtl = HEADINGS.to_string() + &rows("Ask", 0);
    assert_reason(&project.judge(&[&jtl[..jtl.len() - 6]], "inconclusive"), "is cut off");
    project.refuse(&[&jtl, &jtl], "read already");
    project.refuse(&[&jtl.repeat(2)], "read already");
    project.refuse(&[&jtl.replacen(",true,10", "", 1)], "row 2: it has 5 cells under 7 headings");
    project.refuse(&[&jtl.replacen("true", "yes", 1)], "`true` or `false`");
    project.refuse(&[&jtl.replace("grpThreads", "SampleCount")], "sums up several");
    project.refuse(&[&rows("Ask", 0)], "needs its headings");
}

#[test]
fn a_jtl_in_xml_has_steps_within_its_transactions() {
    let project = Project::asking("dependability 99%\naverage 0s..20ms: reply");
    let sample = |n: i64| {
        let common = format!(r#"ts="{}" s="{}" tn="Desk 1-1" ng="10""#, START + n * 1000, n > 0);
        let inner =
            format!(r#"<httpSample t="20" lb="reply" {common}><httpSample t="900" lb="reply" {common}/></httpSample>"#);
        format!("<sample t=\"30\" lb=\"&#65;sk\" {common}>{inner}</sample>\n")
    };
    let open =
        format!("<?xml version=\"1.0\"?>\n<testResults version=\"1.2\">\n{}", (0..100).map(sample).collect::<String>());
    let workload = project.judge(&[&format!("{open}</testResults>")], "pass");
    assert_eq!([&workload["executions"], &workload["failed"], &workload["steps"][1]["count"]], [100, 1, 100]);
    for cut in [0, 20] {
        assert_reason(&project.judge(&[&open[..open.len() - cut]], "inconclusive"), "is cut off");
    }
    project.refuse(&["<testsuite/>"], "it is neither");
}

/// As CSV and as JSON: each second a group `Ask` with one request and one check, of which the first few fail.
fn k6(requests: i64, checks: i64, users: i64) -> [String; 2] {
    let mut csv = "metric_name,timestamp,metric_value,check,expected_response,group,name,scenario\n".to_string();
    let mut lines =
        "{\"type\":\"Metric\",\"data\":{\"name\":\"vus\",\"type\":\"gauge\"},\"metric\":\"vus\"}\n".to_string();
    for n in 0..100 {
        let (second, expected) = (START / 1000 + n, (n >= requests).to_string());
        for (metric, value, check, expected, group, name) in [
            ("vus", users, "", "", "", ""),
            ("http_req_duration", 20, "", &*expected, "::Ask", "reply"),
            ("http_req_failed", i64::from(n < requests), "", &*expected, "::Ask", "reply"),
            ("checks", i64::from(n >= checks), "is right", "", "::Ask", ""),
            ("group_duration", 30, "", "", "::Ask", ""),
            ("iteration_duration", 5030, "", "", "", ""),
        ] {
            csv += &format!("{metric},{second},{value}.000000,{check},{expected},{group},{name},default\n");
            let tags = json!({"check": check, "expected_response": expected, "group": group, "name": name, "scenario": "default"});
            let time = format!("2027-01-15T09:{:02}:{:02}.5+01:00", n / 60, n % 60);
            lines += &format!(
                "{}\n",
                json!({"metric": metric, "type": "Point", "data": {"time": time, "value": value, "tags": tags}})
            );
        }
    }
    [csv, lines]
}

#[test]
fn k6_passes_only_if_it_would_with_every_failure_in_an_execution_of_its_own() {
    let project = Project::asking("dependability 95%\naverage 30ms..30ms\naverage 20ms..20ms: reply");
    for (requests, checks, users, verdict) in [
        (5, 0, 10, "pass"),
        (6, 0, 10, "fail"),
        (0, 6, 10, "fail"),
        (2, 3, 10, "pass"),
        (3, 3, 10, "inconclusive"),
        (0, 0, 8, "inconclusive"),
    ] {
        for file in k6(requests, checks, users) {
            assert_eq!(project.judge(&[&file], verdict)["executions"], 100);
        }
    }
    let [csv, lines] = k6(0, 0, 10);
    project.refuse(&[&csv, &lines], "read already");
    project.refuse(&[&csv, &(HEADINGS.to_string() + &rows("Ask", 0))], "another kind");
}

#[test]
fn k6_names_an_execution_by_a_request_or_a_scenario_too() {
    let project = Project::asking("dependability 95%");
    let ungrouped = |requests, checks| k6(requests, checks, 10)[0].replace("::Ask", "");
    assert_eq!(project.judge(&[&ungrouped(5, 0).replace("reply", "Ask")], "pass")["average"], 0.02);
    assert_eq!(project.judge(&[&ungrouped(6, 0).replace("default", "Ask")], "fail")["average"], 5.03);
    // The checks name no workload, but they may well be about its requests.
    project.judge(&[&ungrouped(0, 6).replace("reply", "Ask")], "inconclusive");
}
