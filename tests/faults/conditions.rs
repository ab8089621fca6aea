//! A conditional sample is never taken for a plain one, and is refused where its claim would not hold.
#![cfg(unix)]

use crate::support::*;

const SHOP: &str = "actor User
pool Sum
  small 99.5%: 1, 2
  large: 20
end
use case Pay
  1. User: pays {sum from Sum}
  2. System: takes it
  extension 2a after 0.1%: a refund
    User: cancels
    System: refunds
    return
end
";

/// It gives the first answer that is allowed, or a wrong one where the line holds its argument.
const SYSTEM: &str = r#"while read -r line; do case $line in
    *'"expected":[]'*) echo '{"observed": null}';;
    *'"op":"observe"'*) text=${line#*\"text\":\"}; text=${text%%\"*}
        [ "$text" = "$1" ] && text=crashes
        echo "{\"observed\": {\"text\": \"$text\"}}";;
    *) echo '{"ok": true}';; esac; done"#;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("shop.usage", SHOP);
    desk.write("system.sh", SYSTEM);
    desk
}

#[track_caller]
fn assert_says(done: Done, status: i32, words: &[&str]) {
    let said = done.words();
    assert!(done.status == status && words.iter().all(|words| said.contains(words)), "{}{}", done.out, done.err);
}

const KNOWN: &str = "--known large --known 'a refund'";

#[test]
fn known_faults_use_up_part_of_the_target() {
    let desk = desk();
    let lost = 1.0 - 0.995 * 0.999;
    let tests = (0.05f64.ln() / (0.99f64 / (1.0 - lost)).ln()).ceil();
    let plan = desk.run(&format!("plan shop.usage --reliability 99% {KNOWN} --json")).json();
    assert_close(plan["condition"]["lost"].clone(), lost, 1e-8);
    assert_eq!((plan["tests"].as_f64(), plan["reliability"].as_f64()), (Some(tests), Some(0.99)));
    desk.run("plan shop.usage --reliability 99.5% --known large").refused("which alone misses a reliability of 99.5%");
    desk.run("plan shop.usage --reliability 50% --known 'takes it'").refused("every use meets step takes it");
    desk.run("plan shop.usage --reliability 99% --known larg").refused("did you mean `large`");
}

#[test]
fn the_claim_with_known_faults_follows_its_results_everywhere() {
    let desk = desk();
    let run = "run shop.usage --adapter 'sh system.sh refunds' --build 1";
    for shard in [1, 2] {
        desk.run(&format!("{run} --reliability 98% {KNOWN} --seed 3 --shard {shard}/2 -o {shard}.jsonl"));
    }
    // A run that was cut short takes its faults from its results, and refuses others.
    let whole = desk.read("2.jsonl");
    desk.write("2.jsonl", whole.split_inclusive('\n').take(1).collect::<String>());
    assert_says(desk.run("assess 1.jsonl 2.jsonl"), 1, &["Not shown"]);
    desk.run(&format!("{run} --known large -o 2.jsonl --resume")).refused("cannot resume");
    desk.run(&format!("{run} -o 2.jsonl --resume"));
    let words = ["Shown: with 95% confidence, at least 98% of uses succeed", "(branch a refund or partition large)"];
    assert_says(desk.run("assess 1.jsonl 2.jsonl -o log.xml"), 0, &words);
    assert!(words.iter().all(|words| desk.read("log.xml").contains(words)));
    assert_says(desk.run("report --results 1.jsonl 2.jsonl --known 'a refund' --known large -o page"), 0, &words);
    desk.run("assess 1.jsonl 2.jsonl --known large").refused("cannot be chosen after the tests");
    desk.run("assess 1.jsonl 2.jsonl --by use-case").refused("cannot be split");
    // However many pass, the known faults still count.
    assert_says(desk.run("assess 1.jsonl 2.jsonl --reliability 99.5% --confidence 1%"), 1, &["Not shown"]);

    for (from, to) in [(r#""strategy":"conditional""#, r#""strategy":"random""#), (r#""lost":0.00"#, r#""lost":0.000"#)]
    {
        desk.write("edited.jsonl", whole.replacen(from, to, 1));
        desk.run("assess edited.jsonl").refused("damaged");
    }
}

#[test]
fn a_sequential_run_with_known_faults_goes_on_until_the_whole_claim_is_shown() {
    let desk = desk();
    let options = "shop.usage --reliability 98% --known large --sequential --json";
    let done = desk.run(&format!("run {options} --adapter 'sh system.sh' --seed 1 -o r.jsonl")).json();
    assert_eq!(
        (&done["claim"], &done["tests"]),
        (&"shown".into(), &desk.run(&format!("plan {options}")).json()["tests"])
    );
}

#[test]
fn a_known_fault_that_the_system_decides_on_is_refused_with_its_line() {
    let desk = desk();
    let head = "actor U\npool Code\n  usual 99.99%: 1\n  odd: 2\nend\nsession\n  U: asks\n";
    for (flow, known, line) in [
        ("System: answers {code from Code}", "odd", 8),
        ("either 1e-13\nSystem: stalls\nor\nSystem: answers\nend", "stalls", 9),
        // No float tells this use's chance of missing the fault from a certainty.
        ("either\nSystem: stalls\nmaybe 1e-18\nU: shouts\nend\nor\nSystem: answers\nend", "shouts", 9),
    ] {
        desk.write("m.usage", format!("{head}{flow}\nend\n"));
        for command in ["plan m.usage", "run m.usage --adapter 'sh system.sh' -o r.jsonl"] {
            let done = desk.run(&format!("{command} --reliability 99% --known {known}"));
            done.refused("a choice of the system's own");
            done.refused(&format!("m.usage:{line}"));
        }
    }
}

#[test]
fn what_cannot_be_combined_is_refused_with_its_reason() {
    let desk = desk();
    for (command, reason) in [
        ("plan shop.usage --reliability 99% --assume repeatable", "the likeliest of all uses"),
        ("plan shop.usage --reliability 99% --by use-case", "its own share"),
        ("plan shop.usage --reliability 99% --estimate", "cannot be estimated"),
        ("plan --reliability 99%", "need a model"),
        ("run shop.usage --adapter cat -o r.jsonl --reliability 99% --by use-case", "its own share"),
        ("generate shop.usage --cover", "only random tests support one"),
        ("generate shop.usage --most-likely 3", "only random tests support one"),
        ("generate shop.usage --random 3 --max-states 2", "needs the exact part of all use"),
    ] {
        desk.run(&format!("{command} --known large")).refused(reason);
    }
}

/// A use takes 2h and costs 1s. One in a hundred has a critical step, and costs 9s more.
const PUMP: &str = "actor Nurse
session
  Nurse: starts it
    takes 2h
    costs 1s
  System: runs
    severity minor
  maybe 1%
    Nurse: blocks the line
      costs 9s
    System: alarms
      severity critical
  end
end
";

fn pump_desk() -> Desk {
    let desk = desk();
    desk.write("pump.usage", PUMP);
    desk
}

#[test]
fn a_sample_for_a_severity_never_answers_for_all_failures() {
    let desk = pump_desk();
    let claim = "Shown: with 95% confidence, at least 99.9% of uses have no failure at a critical step";
    desk.suite("s.jsonl", "pump.usage --reliability 99.9% --severity critical --seed 1");
    assert_says(desk.run("run s.jsonl --adapter 'sh system.sh' -o r.jsonl --build 1"), 0, &[claim, "Of 29 random"]);
    assert_says(desk.run("assess r.jsonl"), 0, &[claim, "It assumes that the model marks every step"]);
    assert_says(desk.run("assess r.jsonl --reliability 99.9% --severity critical"), 0, &[claim]);
    assert_says(desk.run("assess r.jsonl --reliability 50%"), 1, &["Not shown: none of these results"]);
    assert_eq!(desk.run("assess r.jsonl --json").json()["about"], "failures at a critical step");
    desk.run("assess r.jsonl --severity major").refused("has `--severity critical`");
    desk.run("assess r.jsonl pump.usage --mtbf 1h").refused("needs a random sample of all uses");
    // Beside a plain sample it is a claim of its own.
    desk.run("run pump.usage --adapter 'sh system.sh' --reliability 50% --seed 1 -o plain.jsonl --build 1");
    assert_says(desk.run("assess r.jsonl plain.jsonl"), 0, &["at least 50% of uses succeed", "failures at a critical"]);
    desk.run("assess plain.jsonl --severity critical").refused("cannot be chosen after the tests");
}

#[test]
fn a_severity_is_refused_where_it_would_prove_nothing_or_the_system_decides() {
    let desk = pump_desk();
    desk.run("plan pump.usage --reliability 98% --severity critical").refused("holds even if all of them fail");
    desk.run("plan shop.usage --reliability 98% --severity critical").refused("no use has a critical step");
    desk.write("own.usage", PUMP.replace("    Nurse: blocks the line\n      costs 9s\n", ""));
    desk.run("plan own.usage --reliability 99.9% --severity critical").refused("own.usage:9");
}

#[test]
fn a_claim_in_hours_is_resumed_verified_and_refused_where_it_has_no_exact_time() {
    let desk = pump_desk();
    // Every use takes 2h, so 4,000h take 2,000 good uses for each that fails.
    let tests = (0.05f64.ln() / (1.0 - 100.0 / 2001.0f64).ln()).ceil();
    let options = "pump.usage --mtbf 4,000h --severity critical";
    let plan = desk.run(&format!("plan {options} --json")).json();
    assert_eq!(plan["tests"].as_f64(), Some(tests));
    assert_close(plan["expected_cost"].clone(), 10.0 * tests, 1e-9);
    let done = desk.run(&format!("run {options} --adapter 'sh system.sh' -o r.jsonl --build 1"));
    assert!(done.err.contains("59 tests, with a test time of about 9.833min"), "{}", done.err);
    desk.write("r.jsonl", desk.read("r.jsonl").split_inclusive('\n').take(9).collect::<String>());
    let claim =
        "Shown: with 95% confidence, the mean time between uses that fail at a critical step is at least 4,000h";
    assert_says(desk.run("run pump.usage --adapter 'sh system.sh' -o r.jsonl --build 1 --resume"), 0, &[claim]);
    assert_says(desk.run("report pump.usage --results r.jsonl --evidence e.zip -o page"), 0, &[claim]);
    assert_says(desk.run("verify e.zip"), 0, &[claim]);
    assert_says(desk.run("assess r.jsonl --mtbf 5000h --severity critical"), 1, &["Not shown", "not 5,000h"]);

    // A plain sample gives hours too, once the model tells the time of a use.
    desk.run("run pump.usage --adapter 'sh system.sh' --random 29 -o plain.jsonl");
    desk.run("assess plain.jsonl --mtbf 18h").refused("add the model's .usage file");
    assert_says(desk.run("assess plain.jsonl pump.usage --mtbf 18h"), 0, &["failing uses is at least 18h"]);
    for (command, reason) in [
        ("plan pump.usage --estimate", "cannot be estimated"),
        ("generate pump.usage --max-states 2", "an estimate in its place"),
        ("generate pump.usage --through alarms", "says nothing of the others"),
        ("generate shop.usage", "no use of this model takes any"),
        ("generate pump.usage --reliability 99%", "cannot be used with"),
    ] {
        desk.run(&format!("{command} --mtbf 100h")).refused(reason);
    }
}

#[test]
fn a_budget_buys_tests_at_the_cost_of_those_that_are_drawn() {
    let desk = pump_desk();
    let plan = |options: &str| desk.run(&format!("plan pump.usage --budget 1h {options} --json")).json();
    assert_eq!(plan("")["tests"], (3600.0 / 1.09) as u64);
    assert!(plan("")["budget"]["chance_over"]["estimate"].is_f64());
    let severe = plan("--severity critical");
    assert_eq!((&severe["tests"], &severe["budget"]["chance_over"]["exact"]), (&360.into(), &0.0.into()));
    let theta = 0.01 * (1.0 - 0.05f64.powf(1.0 / 360.0));
    assert!((1.0..1.001).contains(&((1.0 - severe["reliability"].as_f64().unwrap()) / theta)));
    // The reliability that it names takes no more tests than it buys.
    assert_eq!(plan(&format!("--severity critical --reliability {}", severe["reliability"]))["tests"], 360);
    assert_eq!(plan("--severity critical --reliability 99.995%")["budget"]["chance_over"]["exact"], 1.0);
    desk.run("plan pump.usage --budget 1s").refused("too few to show anything");
    desk.run("plan shop.usage --budget 1h").refused("these tests take none");
    desk.run("plan pump.usage --budget 1h --reliability 99% --assume repeatable").refused("drawn alike");

    let done = desk.run("generate pump.usage --random 6 --severity critical -o s.jsonl");
    assert!(done.err.contains("their test time is 60s"), "{}", done.err);
}

#[test]
fn a_severity_that_no_step_tells_is_refused() {
    let desk = desk();
    let model = "actor U\ndata hot: bool = false\nsession\nmaybe 10%\nset hot = true\nCAUSE\nend\nU: asks\n\
        if hot\nSystem: answers\nseverity critical\nelse\nSystem: answers\nseverity minor\nend\nend";
    let plan = "plan m.usage --reliability 99% --severity critical";
    desk.write("m.usage", model.replace("CAUSE", ""));
    desk.run(plan).refused("no step tells whether a use has a critical step");
    assert_says(desk.run("analyze m.usage --by step"), 0, &["up to critical"]);
    desk.write("m.usage", model.replace("CAUSE", "Given: it is hot"));
    assert_says(desk.run(plan), 0, &["run 29 random tests"]);
    desk.write("m.usage", model.replace("CAUSE", "").replace("severity minor", ""));
    let warned = desk.run("check m.usage").err;
    assert!(warned.contains("warning[unrated]") && warned.contains("m.usage:13"), "{warned}");
    desk.write("m.usage", model.replace("CAUSE", "state hot").replace("severity critical", "within 1s"));
    desk.run("plan m.usage --reliability 99% --through hot").refused("one timer or another");
}

#[test]
fn hours_rest_on_no_time_that_may_never_pass() {
    let desk = pump_desk();
    desk.write("m.usage", PUMP.replace("  maybe 1%", "  maybe 0.01%\n    Nurse: drops it\n  end\n  maybe 1%"));
    desk.run("plan m.usage --mtbf 9000h --severity critical --known 'drops it'").refused("both --severity and --known");
    let picked = "actor U\npool Span\nany: uniform(1, 1000)\nend\nsession\nU: starts it\n\
        System: schedules {h from Span} hours\nU: waits\ntakes value(h) * 1h\nend";
    desk.write("m.usage", picked);
    desk.run("plan m.usage --mtbf 9000h").refused("a time that the system picks");
    desk.write("m.usage", "actor U\nuse case A\nU: waits\ntakes 1h\nend\nsession\nparallel\ndo A\ndo A\nend\nend");
    desk.run("plan m.usage --mtbf 9000h").refused("the hours of these lanes");
}

#[test]
fn hours_for_other_weights_take_the_time_of_the_new_uses() {
    let desk = desk();
    let model = "actor U\nparam long = 50%\nsession\neither long\nU: stays\ntakes 10h\nor\nU: passes\nend\n\
        System: logs\nend";
    desk.write("m.usage", model);
    assert_says(desk.run("run m.usage --adapter 'sh system.sh' --mtbf 100h --seed 1 -o r.jsonl"), 0, &["Shown"]);
    let done = desk.run("assess r.jsonl m.usage --for-set long=10% --json");
    let (tested, claim) = (done.json()["lower_bound"].as_f64().unwrap(), done.json()["other_weights"].clone());
    // A new use takes 1h on average, with a deviation of 3h, and is at most 1.8 times as likely.
    let odds = 1.0 / (1.8 * (1.0 - tested)) - 1.0;
    assert_close(claim["mtbf"]["lower_bound"].clone(), 3600.0 * (odds - 3.0 * odds.sqrt()).max(0.0), 1e-5);
    assert_eq!((done.status, &claim["claim"]), (1, &"not shown".into()));
}

#[test]
fn one_test_stands_for_no_scenario_with_several_times() {
    let desk = desk();
    let certain = |declarations: &str, rests: &str| {
        desk.write("m.usage", format!("actor U\n{declarations}\nsession\n{rests}\nSystem: logs\nend"));
        desk.run("plan m.usage --reliability 99% --assume repeatable --json").json()["tests"] == 1
    };
    assert!(certain("", "either 99%\nU: rests\ntakes 1h\nor\nU: rests\ntakes 1h\nend"));
    assert!(certain("param d = 1h", "U: rests\ntakes d"));
    assert!(!certain("", "either 99%\nU: rests\ntakes 1h\nor\nU: rests\ntakes 100h\nend"));
    assert!(!certain("", "either 99%\nU: rests\nor\nU: rests\ntakes 100h\nend"));
    assert!(!certain("", "U: asks\neither 99%\nSystem: says\nwithin 5s\nor\nSystem: says\nwithin 1ms\nend"));
    assert!(!certain("data n: 1..2 = 1", "maybe 1%\nset n = 2\nend\nU: rests\ntakes n"));
    assert!(!certain("param d = 1h\nprofile A 99%\nend\nprofile B 1%\nd = 9h\nend", "U: rests\ntakes d"));
}

#[test]
fn a_fault_that_the_later_tests_avoid_is_not_gone() {
    let desk = desk();
    let run = "run shop.usage --random 40 --keep-going";
    desk.run(&format!("{run} --adapter \"sh system.sh 'takes it'\" --seed 1 --build 1 --meta firmware=7 -o a.jsonl"));
    desk.run(&format!("{run} --adapter 'sh system.sh' --known large --seed 2 --build 2 --meta firmware=7 -o b.jsonl"));
    let done = desk.run("report --results a.jsonl b.jsonl -o page");
    assert!(done.err.contains("record the same firmware"), "{}", done.err);
    assert_says(done, 0, &["1 perhaps gone"]);
}
