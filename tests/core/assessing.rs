//! The rules that a claim rests on, and results as their producers write them.

use serde_json::json;
use usecast::internals::assess::{ResultSet, read_junit};
use usecast::internals::suite::{Reader, Test, Verdict};

use crate::support::*;

/// 29 tests show 90% at 95%.
const PLAN: &str = "atm.usage --reliability 90% --seed 7";

/// JUnit XML in which the tests at these places hold these elements, and the others pass.
fn junit(tests: &[Test], odd: &[(usize, &str)]) -> String {
    let inside = |place: usize| odd.iter().find(|(at, _)| *at == place).map_or("", |(_, inside)| inside);
    let cases: String = tests
        .iter()
        .enumerate()
        .map(|(place, test)| format!("<testcase name=\"test_use[{}]\">{}</testcase>\n", test.id, inside(place)))
        .collect();
    format!(
        "<?xml version=\"1.0\"?><testsuites><testsuite><testsuite name=\"inner\">{cases}</testsuite></testsuite></testsuites>"
    )
}

/// The status, tests, failed, not passed and claim.
#[track_caller]
fn assess(desk: &Desk, line: &str) -> serde_json::Value {
    let done = desk.run(&format!("assess --json {line}"));
    let found = done.json();
    json!([done.status, found["tests"], found["failed"], found["not_passed"], found["claim"]])
}

fn planned() -> (Desk, Vec<Test<'static>>) {
    let desk = Desk::new();
    let tests = desk.suite("suite.jsonl", PLAN);
    desk.write("pass.xml", junit(&tests, &[]));
    (desk, tests)
}

#[test]
fn rule_1_the_headline_is_the_clopper_pearson_bound() {
    let (desk, _) = planned();
    assert_eq!(assess(&desk, "pass.xml suite.jsonl"), json!([0, 29, 0, 0, "shown"]));
    assert_close(
        desk.run("assess suite.jsonl pass.xml --json").json()["lower_bound"].clone(),
        0.05f64.powf(1.0 / 29.0),
        1e-12,
    );
}

#[test]
fn a_confidence_or_a_method_that_is_chosen_afterwards_is_named() {
    let (desk, _) = planned();
    let notes = |options: &str| desk.run(&format!("assess suite.jsonl pass.xml {options}")).err;
    assert!(notes("--confidence 75%").contains("planned at 95% confidence"));
    assert!(notes("--sequential").contains("fixed number of tests"));
    assert_eq!(notes("--confidence 99% --reliability 80%"), "");
}

#[test]
fn rule_2_only_a_random_sample_counts_but_every_failure_shows() {
    let (desk, _) = planned();
    for strategy in [
        "--most-likely 40",
        "--cover",
        "--through ATM-2 --random 40 --seed 7",
        "--reliability 90% --assume repeatable --seed 7",
    ] {
        let others = desk.suite("other.jsonl", &format!("atm.usage {strategy}"));
        desk.write("other.xml", junit(&others, &[]));
        assert_eq!(
            assess(&desk, "other.jsonl other.xml --reliability 50%"),
            json!([1, 0, 0, 0, "not shown"]),
            "{strategy}"
        );
        desk.write("other.xml", junit(&others, &[(0, "<failure/>")]));
        assert_eq!(
            assess(&desk, "suite.jsonl other.jsonl pass.xml other.xml"),
            json!([1, 29, 0, 0, "shown"]),
            "{strategy}"
        );
    }
    desk.write(
        "own.xml",
        "<testsuite><testcase name='by hand'><failure/></testcase><testcase name='another'/></testsuite>",
    );
    assert_eq!(assess(&desk, "suite.jsonl pass.xml own.xml"), json!([1, 29, 0, 0, "shown"]));
}

#[test]
fn rule_3_whatever_did_not_pass_counts_against_the_bound() {
    let (desk, tests) = planned();
    let marks = [
        ("<skipped/>", 0),
        ("<error/>", 0),
        ("<flakyError/>", 0),
        ("<flakyFailure/>", 1),
        ("<rerunFailure/>", 1),
        ("<failure>x</failure><error/>", 1),
    ];
    for (mark, failed) in marks {
        desk.write("odd.xml", junit(&tests, &[(3, mark)]));
        assert_eq!(assess(&desk, "suite.jsonl odd.xml pass.xml"), json!([1, 29, failed, 1, "not shown"]), "{mark}");
    }
    desk.write("some.xml", junit(&tests[2..], &[]).replacen("<testcase ", "<testcase status='notrun' ", 1));
    assert_eq!(assess(&desk, "suite.jsonl some.xml"), json!([1, 29, 0, 3, "not shown"]));
    desk.write("shard.xml", junit(&desk.suite("shard.jsonl", &format!("{PLAN} --shard 1/2")), &[]));
    assert_eq!(assess(&desk, "shard.jsonl shard.xml"), json!([1, 29, 0, 14, "not shown"]));
}

#[test]
fn rule_4_reruns_add_nothing_and_nothing_is_pooled() {
    let (desk, tests) = planned();
    assert_eq!(
        assess(&desk, "suite.jsonl suite.jsonl pass.xml pass.xml --reliability 92%"),
        json!([1, 29, 0, 0, "not shown"])
    );
    desk.write("other.xml", junit(&desk.suite("other.jsonl", "atm.usage --reliability 90% --seed 8"), &[]));
    desk.run("assess suite.jsonl other.jsonl pass.xml other.xml").refused("different seeds");
    desk.run("assess suite.jsonl other.xml").refused("belongs to no suite");
    desk.suite("other.jsonl", &format!("{PLAN} --set typo=9%"));
    desk.run("assess suite.jsonl other.jsonl pass.xml").refused("another model");
    desk.run("assess suite.jsonl pump.usage pass.xml").refused("another model");
    for build in [1, 2] {
        desk.write(
            &format!("{build}.xml"),
            junit(&tests, &[(0, &format!("<properties><property name='build' value='{build}'/></properties>"))]),
        );
    }
    desk.run("assess suite.jsonl 1.xml 2.xml").refused("different builds");
}

#[test]
fn rule_5_a_plan_cannot_be_extended_after_a_failure() {
    let (desk, _) = planned();
    desk.write("long.xml", junit(&desk.suite("long.jsonl", "atm.usage --random 120 --seed 7"), &[(3, "<failure/>")]));
    desk.run("assess suite.jsonl long.jsonl long.xml --reliability 90%").refused("--sequential");
    assert_eq!(
        assess(&desk, "suite.jsonl long.jsonl long.xml --reliability 90% --sequential"),
        json!([0, 120, 1, 1, "shown"])
    );
    assert!(desk.run("assess long.jsonl long.xml").err.contains("another `--build`"));
}

#[test]
fn a_sequential_bound_counts_only_the_finished_prefix() {
    let desk = Desk::new();
    let tests = desk.suite("suite.jsonl", &format!("{PLAN} --sequential"));
    desk.write("gap.xml", junit(&[&tests[..10], &tests[11..]].concat(), &[]));
    assert_eq!(assess(&desk, "suite.jsonl gap.xml"), json!([1, 10, 0, 0, "not shown"]));
}

#[test]
fn rule_7_an_assumption_is_asked_for_by_name_and_printed() {
    let desk = Desk::new();
    desk.write(
        "pass.xml",
        junit(&desk.suite("suite.jsonl", "atm.usage --reliability 99% --assume uniform-partitions --seed 7"), &[]),
    );
    assert_eq!(desk.run("assess suite.jsonl pass.xml --assume repeatable --json").json()["lower_bound"], json!(null));
    let done = desk.run("assess suite.jsonl pass.xml --assume uniform-partitions");
    assert!(
        done.status == 0 && done.out.contains("flaky") && done.out.contains("(uniform-partitions)"),
        "{}",
        done.out
    );
    desk.run("generate pump.usage --reliability 99% --assume repeatable").refused("choices of its own");
}

#[test]
fn rule_8_a_bound_is_rounded_down() {
    let (desk, _) = planned();
    // 0.05^(1/29) is 0.9018553…
    assert!(desk.run("assess suite.jsonl pass.xml").out.contains("90.185%"));
}

#[test]
fn rule_9_only_failures_refute() {
    let (desk, tests) = planned();
    // At 10%, 7 or more of 29 have probability 2.2%, and 6 or more 6.4%.
    for (mark, count, claim) in
        [("<failure/>", 7, "refuted"), ("<failure/>", 6, "not shown"), ("<error/>", 29, "not shown")]
    {
        desk.write("odd.xml", junit(&tests, &(0..count).map(|place| (place, mark)).collect::<Vec<_>>()));
        assert_eq!(assess(&desk, "suite.jsonl odd.xml")[4], claim);
    }
}

#[test]
fn failures_are_ranked_by_the_usage_of_their_step() {
    let (desk, tests) = planned();
    let long: Vec<usize> =
        (0..tests.len()).filter(|&place| tests[place].steps[4].text == "asks for {amount}").collect();
    let early = "<failure message='step 2: expected'/>";
    let late = "<failure message='step 5: expected'/>";
    desk.write("odd.xml", junit(&tests, &[(long[0], late), (long[1], late), (long[2], early)]));
    let found = desk.run("assess suite.jsonl odd.xml --json").json();
    assert_eq!(
        [&found["failures"][0]["step"], &found["failures"][1]["tests"]],
        [&json!("System: asks for the PIN"), &json!(2)]
    );
    assert_close(found["failures"][1]["usage"].clone(), 0.55 * (1.0 - 0.08f64.powi(3)), 1e-12);
    desk.run("assess suite.jsonl odd.xml -o again.xml");
    assert_eq!(assess(&desk, "suite.jsonl again.xml"), json!([1, 29, 3, 3, "not shown"]));
}

#[test]
fn a_sheet_passes_a_test_only_to_its_last_step() {
    let (desk, tests) = planned();
    let rows = |verdict: &dyn Fn(usize, usize, usize) -> Option<&'static str>| -> String {
        let row = |place: usize, step: usize| {
            verdict(place, step, tests[place].steps.len())
                .map(|verdict| format!("{};{step};{verdict}\r\n", tests[place].id))
        };
        (0..tests.len())
            .flat_map(|place| (1..=tests[place].steps.len()).filter_map(move |step| row(place, step)))
            .collect()
    };
    let check = |rows: String, expected: serde_json::Value| {
        desk.write("sheet.csv", format!("\u{feff}Release 7\r\n\r\nID;Step;Verdict \r\n{rows}"));
        assert_eq!(assess(&desk, "sheet.csv suite.jsonl"), expected);
    };
    check(rows(&|_, step, last| Some(if step == last { " Passed" } else { "" })), json!([0, 29, 0, 0, "shown"]));
    check(
        rows(&|place, step, _| Some(if (place, step) == (4, 2) { "FAIL" } else { "ok" })),
        json!([1, 29, 1, 1, "not shown"]),
    );
    check(
        rows(&|place, step, last| Some(if place == 4 && step == last { "" } else { "pass" })),
        json!([1, 29, 0, 1, "not shown"]),
    );
    check(rows(&|place, step, last| (place != 28 || step < last).then_some("pass")), json!([1, 29, 0, 1, "not shown"]));
    desk.write("sheet.csv", format!("id,verdict\n{},mostly", tests[0].id));
    desk.run("assess sheet.csv suite.jsonl").refused("row 2: `mostly` is no verdict");
}

#[test]
fn what_is_cut_off_is_refused() {
    let (desk, _) = planned();
    for name in ["pass.xml", "suite.jsonl"] {
        let whole = desk.read(name);
        desk.write(name, &whole[..whole.trim_end().rfind('\n').unwrap()]);
        desk.run("assess suite.jsonl pass.xml").refused("cut off");
        desk.write(name, whole);
    }
}

#[test]
fn a_failure_counts_wherever_its_file_records_it() {
    let (desk, tests) = planned();
    let sound = junit(&tests, &[]);
    let first = &tests[0].id;
    let passes = |rest: &str| tests[1..].iter().map(|test| format!("{},pass{rest}\n", test.id)).collect::<String>();
    for (name, content) in [
        ("nested.xml", junit(&tests, &[(0, "<testcase name=\"step 2\"><failure/></testcase>")])),
        ("marked.xml", sound.replacen("<testcase ", "<testcase failures=\"1\" ", 1)),
        ("twice.csv", format!("id,verdict,verdict 2\n{first},pass,fail\n{}", passes(","))),
        ("spilled.csv", format!("id,verdict\n{first},pass,fail\n{}", passes(""))),
    ] {
        desk.write(name, content);
        assert_eq!(assess(&desk, &format!("{name} suite.jsonl")), json!([1, 29, 1, 1, "not shown"]), "{name}");
    }
}

#[test]
fn a_plan_that_is_not_shown_never_exits_0() {
    let (desk, _) = planned();
    let through = desk.suite("through.jsonl", "atm.usage --through ATM-2 --reliability 90% --seed 7");
    desk.write("some.xml", junit(&through[1..], &[]));
    assert_eq!(desk.run("assess suite.jsonl pass.xml through.jsonl some.xml").status, 1);
    let strata = desk.suite("strata.jsonl", "atm.usage --reliability 90% --assume repeatable --seed 7");
    desk.write("strata.xml", junit(&strata, &[]));
    assert_eq!(desk.run("assess strata.jsonl strata.xml").status, 1);
}

#[test]
fn a_sample_through_a_step_is_refused_where_the_system_could_bend_its_mix() {
    // By the weights 1% of these uses go right, and with a system that is always in trouble half of them do.
    let desk = Desk::new();
    desk.write(
        "fork.usage",
        "actor U\nsession\neither 50%\nU: goes left\nU: asks\nor\nU: goes right\n\
         either 99%\nSystem: is fine\nor\nSystem: is in trouble\nU: asks\nend\nend\nend",
    );
    desk.run("plan fork.usage --through asks --reliability 50%").refused("fork.usage:9");
    desk.run("generate fork.usage --through asks --random 59").refused("fork.usage:11");
    // Once the rig causes the self-test's failure, the pump's other choice bears on nothing.
    desk.run("plan pump.usage --through P-3 --reliability 99%").refused("passes its self-test");
    desk.write(
        "pump.usage",
        model("pump").replace("the self-test fails\n", "the self-test fails\nRig: breaks a sensor\n"),
    );
    desk.write("pump.usage", desk.read("pump.usage").replace("extension 2a 1e-4", "extension 1a 1e-4"));
    assert_eq!(desk.run("plan pump.usage --through P-3 --reliability 99% --json").json()["tests"], 299);
}

#[test]
fn a_suite_and_a_report_are_read_from_memory() {
    let (desk, tests) = planned();
    let (header, _) = Reader::open(desk.read("suite.jsonl").as_bytes()).unwrap();
    let mut result_set = ResultSet::default();
    result_set.add_suite(header, "suite").unwrap();
    read_junit(junit(&tests[..2], &[(1, "<failure/>")]).as_bytes(), "report", &mut result_set).unwrap();
    let verdicts = [1, 2, 3].map(|number| result_set.suites[0].verdict(number));
    assert_eq!(verdicts, [Some(Verdict::Pass), Some(Verdict::Fail), None]);
    assert!(read_junit(b"<testsuite>", "report", &mut result_set).is_err());
}
