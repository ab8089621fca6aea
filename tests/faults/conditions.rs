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
        ("generate shop.usage --random 3 --max-states 2", "an estimate in its place"),
    ] {
        desk.run(&format!("{command} --known large")).refused(reason);
    }
}
