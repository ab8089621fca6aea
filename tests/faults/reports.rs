//! A JUnit report or a tester's sheet is believed only where it is consistent.
//!
//! The reports are in the shapes that their runners write. `.ci/reports` holds the real ones to the same answers.

use serde_json::json;

use crate::faults::desk;
use crate::support::Desk;

/// What `assess` makes of results for the six tests of `suite.jsonl`.
#[derive(Clone, Copy)]
enum Answer {
    Shown,
    /// So many of the six did not pass.
    NotPassed(u64),
    /// All six passed, and something else failed.
    Besides,
    Refused(&'static str),
}
use Answer::*;

#[track_caller]
fn check(desk: &Desk, files: &str, answer: Answer, row: &str) {
    let done = desk.run(&format!("assess suite.jsonl {files} --json"));
    let expected = match answer {
        Shown => json!([0, 0]),
        NotPassed(tests) => json!([1, tests]),
        Besides => json!([1, 0]),
        Refused(words) => return assert!(done.status == 2 && done.err.contains(words), "{row}: {}", done.err),
    };
    assert_ne!(done.status, 2, "{row}: {}", done.err);
    assert_eq!(json!([done.status, done.json()["not_passed"]]), expected, "{row}");
}

/// Writes out `ID1` to `ID6`, and `REST`, which is what `passed` gives for each test but the first.
fn expand(text: &str, passed: fn(&str) -> String) -> String {
    let mut text = text.replace("REST", &(2..=6).map(|test| passed(&format!("ID{test}"))).collect::<String>());
    for test in 1..=6 {
        text = text.replace(&format!("ID{test}"), &format!("T00000{test}-9542a1"));
    }
    text
}

/// `ALL` stands for six cases that passed.
fn report(text: &str) -> String {
    expand(&text.replace("ALL", "<testcase name='ID1'/>REST"), |id| format!("<testcase name='{id}'/>"))
}

#[track_caller]
fn check_reports(rows: &[(&str, &str, Answer)]) {
    let desk = desk("claims");
    for (row, text, answer) in rows {
        desk.write("report.xml", report(text));
        check(&desk, "report.xml", *answer, row);
    }
}

#[test]
fn a_test_that_one_report_repeats_is_no_pass() {
    let desk = desk("claims");
    check(&desk, "reruns.xml", NotPassed(1), "reruns");
    let done = desk.run("assess suite.jsonl reruns.xml");
    assert!((done.out + &done.err).contains("turn retries off"));
    check(&desk, "reruns.xml passed.xml", NotPassed(1), "a clean run undoes nothing");
    check(&desk, "passed.xml passed.xml", Shown, "two files");
    check_reports(&[
        ("pytest, with subtests", "<testsuite tests='20'><testcase name='ID1'/>ALL</testsuite>", NotPassed(1)),
        ("xdist", "<testsuite tests='6'>ALL<testcase name='ID1'/></testsuite>", NotPassed(1)),
        ("no totals", "<testsuites><testsuite>ALL</testsuite><testsuite>REST</testsuite></testsuites>", NotPassed(5)),
        (
            "a test by hand",
            "<testsuite tests='7'>ALL<testcase name='a'/><testcase name='a'/></testsuite>",
            Refused("retries"),
        ),
    ]);
}

#[test]
fn cases_that_were_not_run_are_refused() {
    let desk = desk("claims");
    check(&desk, "setup-plan.xml", Refused("leave out 6 of the 6 test cases"), "set-up plan");
    check_reports(&[
        (
            "outer totals",
            "<testsuites tests='0'><testsuite tests='6'>ALL</testsuite></testsuites>",
            Refused("leave out 6"),
        ),
        ("skipped in the totals alone", "<testsuite tests='6' skipped='1'>ALL</testsuite>", Refused("leave out 1")),
        ("disabled", "<testsuite disabled='2'>ALL</testsuite>", Refused("leave out 2")),
        ("pytest, stopped", "<testsuite tests='6'>ALL<testcase time='0.0'/></testsuite>", Besides),
    ]);
}

#[test]
fn a_case_to_do_is_no_pass() {
    check(&desk("claims"), "todo.xml", Refused("leave out 4 of the 6 test cases"), "to do");
    let skip = "<testcase name='a'><skipped/></testcase>";
    let spare = "<testsuite tests='9'><testcase name='a'/></testsuite>";
    check_reports(&[
        ("beside a skip", &format!("<testsuite tests='6' skipped='1'>ALL{skip}</testsuite>"), Refused("leave out 1")),
        (
            "beside subtests",
            &format!("<testsuites><testsuite tests='5'>ALL</testsuite>{spare}</testsuites>"),
            Refused("leave out 1"),
        ),
        ("Node", "<testsuites><testcase name='ID1'><skipped type='todo'/></testcase>REST</testsuites>", NotPassed(1)),
        ("an attribute", "<testsuite><testcase name='ID1' todo='true'/>REST</testsuite>", NotPassed(1)),
    ]);
}

#[test]
fn a_case_that_failed_as_expected_or_before_a_retry_is_no_pass() {
    let desk = desk("claims");
    check(&desk, "expected-failure.xml", NotPassed(1), "expected failure");
    let attached = |path: &str| format!("<system-out><![CDATA[\n[[ATTACHMENT|{path}]]\n]]></system-out>");
    for (inside, answer) in [
        (attached("results/door/error-context.md"), NotPassed(1)),
        (attached("results\\door-chromium-retry1\\trace.zip"), NotPassed(1)),
        (attached("results/door/test-finished-1.png"), Shown),
        ("<properties><property name='fail' value='a known bug'/></properties>".into(), NotPassed(1)),
        ("<properties><property name='slow' value=''/></properties>".into(), Shown),
    ] {
        desk.write(
            "one.xml",
            report(&format!("<testsuite tests='6'><testcase name='ID1'>{inside}</testcase>REST</testsuite>")),
        );
        check(&desk, "one.xml", answer, &inside);
    }
}

#[test]
fn a_failure_that_only_the_totals_have_is_not_lost() {
    let lost = Refused("1 failure that none of its test cases has");
    check(&desk("claims"), "class-error.xml", lost, "class error");
    check_reports(&[
        ("outer totals", "<testsuites failures='1'><testsuite tests='6'>ALL</testsuite></testsuites>", lost),
        ("deep", "<testsuites><testsuite><testsuite errors='1'>ALL</testsuite></testsuite></testsuites>", lost),
        ("a flake", "<testsuite tests='6' flakes='1'>ALL</testsuite>", lost),
        ("beside a skip", "<testsuite errors='1'>ALL<testcase name='a'><skipped/></testcase></testsuite>", lost),
        ("by hand", "<testsuites errors='1'><testsuite errors='1'/><testsuite>ALL</testsuite></testsuites>", Besides),
    ]);
}

#[test]
fn each_runner_may_count_in_its_own_way() {
    let six = "<testsuite name='door' tests='6'>ALL</testsuite>";
    let surefire = "xsi:noNamespaceSchemaLocation='surefire-test-report-3.0.xsd'";
    let [failed, erred, flaky] =
        ["failure", "error", "flakyFailure"].map(|mark| format!("<testcase name='ID1'><{mark}/></testcase>"));
    let hook = "<testcase name='hook'><failure/></testcase>";
    let own = "<testcase name='a'/>";
    check_reports(&[
        ("pytest, subtests", "<testsuite tests='18'>ALL</testsuite>", Shown),
        ("pytest, browsers", "<testsuite tests='7'>ALL<testcase name='ID1-firefox'/></testsuite>", Shown),
        (
            "pytest, call and tear-down",
            &format!("<testsuite tests='6' failures='1' errors='1'>{failed}{erred}REST</testsuite>"),
            NotPassed(1),
        ),
        (
            "pytest, skip and tear-down",
            "<testsuite tests='6' skipped='1' errors='1'><testcase name='ID1'><skipped/><error/></testcase>REST</testsuite>",
            NotPassed(1),
        ),
        ("Jest and Playwright, projects", &format!("<testsuites tests='12'>{six}{six}</testsuites>"), Shown),
        ("Jest, afterAll", &format!("<testsuite tests='6' failures='0'>ALL{hook}</testsuite>"), Besides),
        (
            "Jest, to do in another file",
            &format!("<testsuites tests='6'><testsuite tests='0'>{own}</testsuite>{six}</testsuites>"),
            Shown,
        ),
        ("Jest, one title twice", &format!("<testsuite tests='8'>ALL{own}{own}</testsuite>"), Shown),
        ("Node, nested", &format!("<testsuites><testsuite tests='2'>{six}{own}</testsuite></testsuites>"), Shown),
        ("nested, with sums", &format!("<testsuite tests='7'>{six}{own}</testsuite>"), Shown),
        ("a skip with no case", "<testsuite tests='7' skipped='1'>ALL</testsuite>", Shown),
        (
            "named suites",
            "<testsuites><testsuite name='a'>ALL</testsuite><testsuite name='b'>ALL</testsuite></testsuites>",
            Shown,
        ),
        ("Surefire, nested classes", &format!("<testsuite {surefire} tests='0'>ALL</testsuite>"), Shown),
        ("Surefire 3, rerun", &format!("<testsuite {surefire} tests='1'>{flaky}REST</testsuite>"), NotPassed(1)),
        ("Gradle, merged reruns", &format!("<testsuite tests='7' failures='1'>{flaky}REST</testsuite>"), NotPassed(1)),
        ("Gradle, reruns", &format!("<testsuite tests='7' failures='1'>{failed}ALL</testsuite>"), NotPassed(1)),
        ("a suite's own error", "<testsuite tests='6' errors='1'>ALL<error/></testsuite>", Besides),
    ]);
}

#[test]
fn a_folder_may_hold_other_xml_and_its_summary_counts() {
    let claims = desk("claims");
    let desk = desk("readers");
    desk.write("suite.jsonl", claims.read("suite.jsonl"));
    desk.write("failsafe-reports/coverage.xml", "<?xml version='1.0'?><coverage/>");
    check(&desk, "failsafe-reports", Shown, "the folder");
    check(&desk, "failsafe-reports/TEST-door.xml ./failsafe-reports/failsafe-summary.xml", Shown, "its files");
    check(&desk, "failsafe-reports/coverage.xml", Refused("its root is <coverage>"), "named");
    let name = "failsafe-reports/failsafe-summary.xml";
    let summary = desk.read(name);
    let lost = Refused("counts 1 failure, but the reports beside it have 0");
    for (text, answer) in [
        (summary.replace("<errors>0", "<errors>1"), lost),
        (summary.replace("<failures>0", "<failures>1"), lost),
        (summary.replace("<skipped>", "<flakes>1</flakes><skipped>"), lost),
        (summary.replace("<completed>6", "<completed>0"), Refused("earlier run")),
        (summary.replace("false", "true"), Besides),
        (summary.replace("<skipped>", "<failureMessage>The fork crashed</failureMessage><skipped>"), Besides),
        (summary.replace("<skipped>", "<failureMessage xsi:nil='true'/><skipped>"), Shown),
        (summary.replace("</failsafe-summary>", ""), Refused("cut off")),
        (String::new(), Refused("cut off")),
        ("<testng-results total='6' failed='0'/>".into(), Shown),
        ("<testng-results total='7' failed='1'/>".into(), lost),
    ] {
        desk.write(name, &text);
        check(&desk, "failsafe-reports", answer, &text);
    }
    desk.write(name, summary.replace("<failures>0", "<failures>1"));
    desk.write("failsafe-reports/TEST-door.xml", claims.read("failed.xml"));
    check(&desk, "failsafe-reports", NotPassed(1), "a failure that both have");
}

#[test]
fn a_sheet_is_believed_only_where_it_is_consistent() {
    let desk = desk("claims");
    for (text, answer) in [
        ("id,verdict,verdict 2\nID1,pass,pass\nREST", Shown),
        ("id,verdict,verdict 2\nID1,pass,broke\nREST", Refused("`broke` is no verdict")),
        ("id,verdict,result notes\nID1,pass,the door opens\nREST", Shown),
        ("id,verdict,result notes\nID1,pass,failed: the door sticks\nREST", NotPassed(1)),
        ("id,verdict,second verdict\nID1,pass,fail\nREST", NotPassed(1)),
        ("id,verdict\nID1,pass\nRESTID1,pass", Shown),
        ("id,verdict\nID1,pass\nRESTID1 and ID2,fail", Refused("several tests")),
        ("id,verdict\nID1,pass\nREST,failed - the door sticks", Refused("no test's id")),
        ("id,verdict,verdict 2\nID1,pass\nREST,,fail", Refused("no test's id")),
        ("id,verdict\nID1,pass\nRESTPassed,6\nFailed,0\nTotal,failed: 0 of 6", Shown),
        ("id,verdict\nID1,pass\nRESTFailed,1", Refused("row 8 of `sheet.csv` counts 1 failure")),
        ("id,verdict\nID1,fail\nRESTTotal,Failed: 1", NotPassed(1)),
        ("id,verdict,step\nID1,,1\n,pass,2\nREST", Shown),
        // The second test has lost its id, and its last step must not pass the first.
        ("id,verdict,step\nID1,,1\n,,2\n,,1\n,pass,4\nREST", Refused("no test's id")),
    ] {
        desk.write("sheet.csv", expand(text, |id| format!("{id},pass\n")));
        check(&desk, "sheet.csv", answer, text);
    }
}
