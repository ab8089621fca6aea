//! Load tests that did not offer the planned load, were too small, or were logged in a way that is easy to misread.

use serde_json::Value;

use crate::faults::desk;

/// Makes sure of the verdict, its exit status and a reason, and gives the workload.
#[track_caller]
fn check(arguments: &str, verdict: &str, words: &str) -> Value {
    let done = desk("load").run(&format!("arbitrate {arguments} --json"));
    let workload = done.json()["workloads"][0].take();
    assert_eq!((&done.json()["verdict"], done.status), (&verdict.into(), i32::from(verdict != "pass")), "{workload:#}");
    assert!(format!("{}{}", workload["reasons"], workload["notes"]).contains(words), "no `{words}` in {workload:#}");
    workload
}

#[test]
fn the_planned_load_passes() {
    assert_eq!(check("order.usage honest.jtl", "pass", "")["executions"], 40);
    check("prompt.usage honest.jtl", "pass", "");
    check("order.usage nine-users.jtl --set crowd=9", "pass", "");
    // 20 executions show 80%, which takes 14.
    check("order.usage few.jtl --set crowd=1", "pass", "");
}

#[test]
fn a_starved_engine_did_not_offer_the_load() {
    let workload = check("order.usage starved.jsonl", "inconclusive", "processor time");
    // Of each 5s, 2.05s are as planned.
    assert!((0.41..0.42).contains(&workload["offered"].as_f64().unwrap()));
}

#[test]
fn the_executions_that_a_stall_kept_from_starting_count() {
    let workload = check("prompt.usage stall.jtl", "inconclusive", "stalled");
    // At one each 2.05s, each user would have started 9 more in the 19.5s, the last with 1.05s to wait.
    assert_eq!([&workload["checks"][1]["met"], &workload["checks"][1]["count"]], [20, 22 + 18]);
}

#[test]
fn a_failed_set_up_counts_against_the_dependability() {
    let workload = check("strict.usage failed-setup.jsonl", "inconclusive", "a failed set-up");
    assert_eq!(workload["checks"][0]["observed"], 0.9);
}

#[test]
fn a_hanging_set_up_thins_the_load() {
    check("order.usage hanging-setup.jsonl", "inconclusive", "set-ups hung");
}

#[test]
fn a_share_takes_enough_executions() {
    // ln 0.05 / ln 0.99 = 298.07.
    assert_eq!(check("strict.usage few.jtl", "inconclusive", "takes 299 executions")["checks"][0]["needed"], 299);
    let warning = desk("load").run("load strict.usage").err;
    assert!(warning.contains("too small") && warning.contains("299"), "{warning}");
    assert_eq!(desk("load").run("load order.usage").err, "");
}

#[test]
fn nine_users_are_not_ten() {
    check("order.usage nine-users.jtl --set crowd=10", "inconclusive", "9 users");
}

#[test]
fn a_redirect_is_part_of_its_request() {
    let workload = check("order.usage redirects.csv", "fail", "");
    assert_eq!([&workload["executions"], &workload["passed"]], [42, 28]);
    // Half take 10ms and 40ms, and half 11ms and 41ms.
    assert_eq!(workload["average"], 0.051);
    let desk = desk("load");
    desk.write("resaved.csv", desk.read("redirects.csv").replace(",302", ",302.0"));
    assert_eq!(desk.run("arbitrate order.usage resaved.csv --json").json()["workloads"][0], workload);
}

#[test]
fn an_execution_that_lacks_a_step_has_not_passed() {
    assert_eq!(check("order.usage fail.csv", "inconclusive", "the step `pays`")["passed"], 14);
}

#[test]
fn a_few_executions_that_lack_one_step_hide_none_that_lack_others() {
    let desk = desk("load");
    let flow = "U: opens\neither\nU: pays cash\nor\nU: pays card\nend";
    let workload = "users 1\nduration 100s\nthink time 0s\ndependability 95%";
    desk.write("buy.usage", format!("actor U\nuse case Buy\n{flow}\nend\nworkload Buy\n{workload}\nend\n"));
    let mut log =
        String::from("timeStamp,elapsed,label,responseCode,responseMessage,threadName,success,grpThreads,allThreads\n");
    // Five executions never open, and nine in ten never pay.
    for execution in 0..1000u64 {
        let steps =
            [(execution % 200 != 7, "opens"), (execution % 20 == 0, "pays cash"), (execution % 20 == 10, "pays card")];
        let steps: Vec<&str> = steps.into_iter().filter(|(is_taken, _)| *is_taken).map(|(_, step)| step).collect();
        let start = 1_700_000_000_000 + 100 * execution;
        for (step, stamp) in steps.iter().zip((start..).step_by(10)) {
            log += &format!("{stamp},10,{step},200,OK,T 1-1,true,1,1\n");
        }
        let message = format!("Number of samples in transaction : {}, number of failing samples : 0", steps.len());
        log += &format!("{start},100,Buy,200,\"{message}\",T 1-1,true,1,1\n");
    }
    desk.write("buy.jtl", log);
    let found = desk.run("arbitrate buy.usage buy.jtl --json").json();
    assert!(found["verdict"] == "inconclusive" && found["workloads"][0]["passed"].as_u64() <= Some(100), "{found:#}");
}

#[test]
fn the_samples_of_a_transaction_are_no_executions() {
    let workload = check("order.usage same-name.jtl", "fail", "");
    assert_eq!((&workload["executions"], &workload["average"]), (&24.into(), &1.4.into()));
    let desk = desk("load");
    desk.write("bare.jtl", desk.read("same-name.jtl").replace("responseMessage", "other"));
    desk.run("arbitrate order.usage bare.jtl").refused("overlap within one thread");
}

#[test]
fn a_trimmed_copy_adds_no_users() {
    let desk = desk("load");
    let whole = desk.read("nine-users.jtl");
    let rows: Vec<&str> = whole.lines().collect();
    desk.write("trimmed.jtl", [&rows[..1], &rows[5..]].concat().join("\n") + "\n");
    for files in ["nine-users.jtl trimmed.jtl", "trimmed.jtl nine-users.jtl"] {
        desk.run(&format!("arbitrate order.usage {files} --set crowd=10")).refused("repeats samples");
    }
}
