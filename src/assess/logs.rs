//! Results written out for other tools.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::claim::Counts;
use super::{Assessment, ResultSet, SuiteResults};
use crate::emit::xml::sanitize;
use crate::suite::{Verdict, test_id};

/// The property that says why the results behind a report support no claim.
pub(super) const WITHHELD: &str = "claim-withheld";

/// Each test of a book: its id, its verdict and the reason. One with no result is inconclusive.
pub fn verdicts(suite: &SuiteResults) -> impl Iterator<Item = (String, Verdict, String)> {
    // What a sequential plan did not get to was never due.
    let due = suite.header.plan.as_ref().filter(|plan| !plan.sequential).map(|_| suite.size());
    let run = suite
        .outcomes
        .iter()
        .filter(move |(_, outcome)| due.is_none() && (outcome.verdict().is_some() || suite.header.plan.is_none()));
    (1..=due.unwrap_or(0)).chain(run.map(|(number, _)| *number)).map(|number| {
        let outcome = suite.outcomes.get(&number);
        let message = outcome.and_then(|outcome| outcome.detail.as_ref()).map(|detail| detail.message.clone());
        match outcome.and_then(super::Outcome::verdict) {
            Some(verdict) => (test_id(number, &suite.header.tag), verdict, message.unwrap_or_default()),
            None => (test_id(number, &suite.header.tag), Verdict::Inconclusive, "it has no result".into()),
        }
    })
}

/// JUnit XML, with a test suite for each book. What stands against a claim is an error, so that it is not lost here.
pub fn junit_log(result_set: &ResultSet, assessment: &Assessment, out: &mut impl Write) -> io::Result<()> {
    let text = |text: &str| escape(sanitize(text)).into_owned();
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
    let mut claims = std::iter::once(&assessment.headline).chain(&assessment.parts);
    let withheld = claims.find_map(|claim| Some((claim, claim.withheld.first()?)));
    for suite in &result_set.suites {
        let (model, mut counts) = (text(&suite.header.model.name), Counts::default());
        verdicts(suite).for_each(|(_, verdict, _)| counts.add(Some(verdict)));
        let (tests, Counts { fail, error, inconclusive, .. }) = (counts.total(), counts);
        writeln!(
            out,
            "  <testsuite name=\"{model}\" tests=\"{tests}\" failures=\"{fail}\" errors=\"{error}\" skipped=\"{inconclusive}\">\n    <properties>"
        )?;
        let build = result_set.builds.name().map(|build| ("build", build));
        for (name, value) in [
            ("digest", &*suite.header.model.digest),
            ("strategy", suite.header.strategy.name()),
            ("seed", &suite.header.seed),
        ]
        .into_iter()
        .chain(build)
        .chain(withheld.map(|(_, withheld)| (WITHHELD, &*withheld.reason)))
        {
            writeln!(out, "      <property name=\"{name}\" value=\"{}\"/>", text(value))?;
        }
        writeln!(out, "    </properties>")?;
        for (id, verdict, message) in verdicts(suite) {
            write!(out, "    <testcase classname=\"{model}\" name=\"{}\"", text(&id))?;
            let element = ["", "skipped", "failure", "error"][verdict as usize];
            match message.lines().next().unwrap_or_default() {
                _ if verdict == Verdict::Pass => writeln!(out, "/>")?,
                first => {
                    writeln!(out, "><{element} message=\"{}\">{}</{element}></testcase>", text(first), text(&message))?
                }
            }
        }
        writeln!(out, "  </testsuite>")?;
    }
    if let Some((_, withheld)) = withheld.filter(|(claim, _)| claim.claim.is_some()) {
        writeln!(out, "  <testsuite name=\"claim\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">")?;
        let error = format!("<error message=\"{}\">{}</error>", text(&withheld.reason), text(&withheld.remedy));
        writeln!(out, "    <testcase classname=\"claim\" name=\"is supported\">{error}</testcase>\n  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}
