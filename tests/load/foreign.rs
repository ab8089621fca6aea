//! The arbiters, on the results of JMeter and of other people's k6 scripts.

use serde_json::json;

use crate::load::{Project, START, assert_reason};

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
    let workload = project.judge(&[&jtl(1)], "pass");
    assert_eq!([&workload["executions"], &workload["users"], &workload["steps"][1]["count"]], [100, 10, 100]);
    assert!(project.arbitrate(&[&jtl(5)]).out.contains("100 samples of `GET /icon`"));
    project.judge(&[&jtl(6)], "fail");
    project.judge(&[&jtl(1).replace(",Ask,", ",ask,").replace(',', "\t")], "pass");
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
    let brisk = Project::asking("think time 4.8s");
    assert_eq!(brisk.judge(&[&half, &half.replace(",200,", ",201,")], "pass")["executions"], 200);
    let far_apart = format!("{HEADINGS}{START},1,Ask,,a,true,10\n{},1,Ask,,a,true,10\n", START + 100_000);
    assert_reason(&project.judge(&[&far_apart], "inconclusive"), "for 9.902s");
    let dated = "2026-01-31 12:00:00.000,50000,Ask,,a,true,10\n2026/01/31 12:00:50.000,45500,Ask,,a,true,10\n";
    assert_eq!(
        Project::asking("think time 0s").judge(&[&format!("{HEADINGS}{dated}")], "inconclusive")["duration"],
        95.5
    );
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
    let project = Project::asking("dependability 95%\naverage 0s..20ms: reply");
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
        let second = START / 1000 + n;
        let expected = (n >= requests).to_string();
        for (metric, value, check, expected, group, name) in [
            ("vus", users, "", "", "", ""),
            ("http_req_duration", 20, "", &*expected, "::Ask", "reply"),
            ("http_req_failed", i64::from(n < requests), "", &*expected, "::Ask", "reply"),
            ("checks", i64::from(n >= checks), "is right", "", "::Ask", ""),
            ("group_duration", 30, "", "", "::Ask", ""),
            ("iteration_duration", 9930, "", "", "", ""),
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
        (1, 0, 10, "pass"),
        (6, 0, 10, "fail"),
        (0, 6, 10, "fail"),
        (0, 1, 10, "pass"),
        (1, 1, 10, "inconclusive"),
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
    assert_eq!(project.judge(&[&ungrouped(1, 0).replace("reply", "Ask")], "pass")["average"], 0.02);
    assert_eq!(project.judge(&[&ungrouped(6, 0).replace("default", "Ask")], "fail")["average"], 9.93);
    // The checks name no workload, but they may well be about its requests.
    project.judge(&[&ungrouped(0, 6).replace("reply", "Ask")], "inconclusive");
    // A long iteration does not pass for a slow system when its requests are quick.
    let hasty = Project::asking("think time 2s");
    assert_reason(&hasty.judge(&[&ungrouped(0, 0).replace("default", "Ask")], "inconclusive"), "never started");
}

/// Ten threads in turn, one each second. `samples` gives the nth round's offsets, times, labels, messages and successes.
fn rounds(samples: impl Fn(i64) -> Vec<(i64, i64, &'static str, &'static str, bool)>) -> String {
    let mut jtl = HEADINGS.to_string();
    for n in 0..100 {
        for (offset, ms, label, message, success) in samples(n) {
            jtl +=
                &format!("{},{ms},{label},\"{message}\",Desk 1-{},{success},10\n", START + n * 1000 + offset, n % 10);
        }
    }
    jtl
}

const OF_TWO: &str = "Number of samples in transaction : 2, number of failing samples : 0";

#[test]
fn a_transaction_is_told_from_its_samples_whether_it_comes_before_them_or_after() {
    for label in ["Ask", "reply"] {
        let whole = (0, 200, label, OF_TWO, true);
        let parts = [0, 100].map(|at| (at, 100, label, "OK", true));
        let around = if label == "Ask" { vec![] } else { vec![(0, 200, "Ask", OF_TWO, true)] };
        let project = Project::asking(if label == "Ask" { "average 0s..150ms" } else { "average 0s..150ms: reply" });
        for order in [[whole, parts[0], parts[1]], [parts[0], parts[1], whole]] {
            let check = project.judge(&[&rounds(|_| [&order[..], &around].concat())], "fail")["checks"][1].take();
            assert_eq!((&check["count"], &check["observed"]), (&json!(100), &json!(0.2)));
        }
    }
}

#[test]
fn a_transaction_fails_with_any_of_its_samples_and_is_nothing_without_one() {
    let project = Project::asking("");
    let with = |message| rounds(|n| vec![(0, 200, "Ask", if n < 50 { message } else { OF_TWO }, true)]);
    let failing = with("Number of samples in transaction : 2, number of failing samples : 1");
    assert_eq!(project.judge(&[&failing], "fail")["failed"], 50);
    let empty = with("Number of samples in transaction : 0, number of failing samples : 0");
    assert_eq!(project.judge(&[&empty], "inconclusive")["executions"], 50);
}

#[test]
fn stamps_at_the_end_are_refused_until_the_user_says_so() {
    let project = Project::asking("think time 0s");
    let mut jtl = HEADINGS.to_string();
    for n in 0..200 {
        // Each thread takes 9s and 1s by turns.
        let pair = n / 20;
        let (end, ms) = if n % 20 < 10 { (9000, 9000) } else { (10_000, 1000) };
        jtl += &format!("{},{ms},Ask,OK,Desk 1-{},true,10\n", START + pair * 10_000 + end, n % 10);
    }
    project.refuse(&[&jtl], "--stamps-at-end");
    assert_eq!(project.run("arbitrate model.usage results0 --stamps-at-end").status, 0);
}

#[test]
fn the_set_up_of_another_tool_is_known_by_its_label_or_vouched_for() {
    let project = Project::asking("setup Greet\nthink time 8.5s\ndependability 95%");
    let with = |label, failed| rounds(|n| vec![(0, 900, label, "", n >= failed), (900, 50, "Ask", "", true)]);
    for label in ["Greet", "greets"] {
        project.judge(&[&with(label, 0)], "pass");
        assert_eq!(project.judge(&[&with(label, 6)], "inconclusive")["failed_setups"], 6);
    }
    assert_reason(&project.judge(&[&with("GET /hello", 0)], "inconclusive"), "--setup-time");
    assert_eq!(project.run("arbitrate model.usage results0 --setup-time 900ms").status, 0);
}

/// As [`rounds`], for k6: each line's metric, value, group, name and status.
fn points(lines: impl Fn(i64) -> Vec<(&'static str, i64, &'static str, &'static str, u16)>) -> String {
    let mut csv = "metric_name,timestamp,metric_value,group,name,status,expected_response,scenario\n".to_string();
    for n in 0..100 {
        csv += &format!("vus,{},10,,,,,\n", START / 1000 + n);
        for (metric, value, group, name, status) in lines(n) {
            csv += &format!("{metric},{},{value},{group},{name},{status},{},default\n", START / 1000 + n, status < 400);
        }
    }
    csv
}

const REQUEST: &str = "http_req_duration";
const GROUP: (&str, i64, &str, &str, u16) = ("group_duration", 50, "::Ask", "", 0);

#[test]
fn redirects_count_toward_the_time_of_their_step() {
    let chain =
        |_| [302, 307, 200].map(|status| (REQUEST, 100, "::Ask", "reply", status)).into_iter().chain([GROUP]).collect();
    let check = Project::asking("average 0s..250ms: reply").judge(&[&points(chain)], "fail")["checks"][1].take();
    assert_eq!((&check["count"], &check["observed"]), (&json!(100), &json!(0.3)));
    Project::asking("percentage 95% 0s..1s: reply").judge(&[&points(chain)], "pass");
    // Two users are under way at once. Shared between them, the slow redirect makes neither late.
    let pairs = points(|n| match n % 2 {
        0 => vec![(REQUEST, 1500, "", "Ask", 302), (REQUEST, 10, "", "Ask", 302), (REQUEST, 10, "", "Ask", 200)],
        _ => vec![(REQUEST, 10, "", "Ask", 200)],
    });
    assert_ne!(Project::asking("percentage 90% 0s..1s").arbitrate(&[&pairs]).json()["verdict"], "pass");
}

#[test]
fn a_group_that_ends_before_a_step_of_every_execution_has_not_passed() {
    let flow = "User: opens\neither 1\nUser: pays cash\nor 1\nUser: pays by card\nend\nmaybe 50%\nUser: tips\nend\nUser: leaves";
    let workload = "workload Ask\nusers 10\nduration 100s\nthink time 9.9s\ndependability 90%\nend";
    let project = Project::of(&format!("model Desk\nactor User\nuse case Ask\n{flow}\nend\n{workload}\n"));
    let logging = |steps: fn(i64) -> Vec<&'static str>| {
        points(|n| steps(n).into_iter().map(|name| (REQUEST, 10, "::Ask", name, 200)).chain([GROUP]).collect())
    };
    project.judge(&[&logging(|n| vec!["opens", ["pays cash", "pays by card"][n as usize % 2], "leaves"])], "pass");
    project.judge(&[&logging(|_| vec!["opens", "/pay", "/leave"])], "pass");
    assert_eq!(project.judge(&[&logging(|_| vec!["opens"])], "inconclusive")["passed"], 0);
    let unpaid =
        logging(|n| [vec!["/open", "pays cash"], vec!["/open", "pays by card"], vec!["/open"]][n as usize % 3].clone());
    assert_eq!(project.judge(&[&unpaid], "inconclusive")["passed"], 67);
}

#[test]
fn k6_has_failed_set_ups_dropped_iterations_and_groups_that_are_no_executions() {
    let project = Project::asking("setup Greet\ndependability 95%\npercentage 95% 0s..1s");
    let with = |line| points(|n| if n < 6 { vec![line, GROUP] } else { vec![GROUP] });
    assert_eq!(project.judge(&[&with((REQUEST, 10, "::Greet", "/hello", 503))], "inconclusive")["failed_setups"], 6);
    assert_eq!(
        project.judge(&[&with(("dropped_iterations", 1, "", "", 0))], "inconclusive")["checks"][1]["count"],
        106
    );
    assert_eq!(project.judge(&[&with(("group_duration", 5, "::Ask::Ask", "", 0))], "pass")["executions"], 100);
    let warm_up = points(|_| vec![GROUP]) + &format!("group_duration,{},5,::setup::Ask,,,,\n", START / 1000);
    assert_eq!(project.judge(&[&warm_up], "pass")["executions"], 100);
}

#[test]
fn a_failed_sample_has_the_severity_of_the_step_that_it_names() {
    let project = Project::asking("dependability 50%");
    project.write("model.usage", &project.read("model.usage").replace("id reply", "id reply\nseverity major"));
    let jtl = HEADINGS.to_string() + &rows("Ask", 5) + &rows("asks", 2) + &rows("reply", 3);
    assert_eq!(project.judge(&[&jtl], "pass")["severities"], json!({"major": 3}));
}
