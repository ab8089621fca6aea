//! Results written out for other tools. Read back, they support no more than they did.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::assessment::Assessment;
use super::circumstances::PREFIX;
use super::counts::Counts;
use super::outcome::SuiteResults;
use super::result_set::ResultSet;
use super::rig_faults::RIG_FAULTS;
use crate::emit::xml::sanitize;
use crate::suite::{Verdict, test_id};

/// The property that says why the results behind a report support no claim.
pub(super) const WITHHELD: &str = "claim-withheld";
/// The property that names a key of which some of those results recorded no value.
pub(super) const META_GAP: &str = "meta-incomplete";

/// A test's result, as a log has it.
pub struct LoggedTest {
    pub id: String,
    pub verdict: Verdict,
    pub message: String,
    pub rig_faults: u16,
}

/// Each test of a suite that was due. One with no result is inconclusive.
pub fn logged_tests(suite: &SuiteResults) -> impl Iterator<Item = LoggedTest> {
    let listed = suite.outcomes.keys().copied();
    let numbers: Box<dyn Iterator<Item = u64>> = match &suite.header.plan {
        None => Box::new(listed),
        // What a sequential plan did not get to was never due.
        Some(plan) if plan.sequential => Box::new(listed.filter(|&number| suite.verdict(number).is_some())),
        Some(_) => Box::new(1..=suite.size()),
    };
    numbers.map(|number| {
        let id = test_id(number, &suite.header.tag);
        let Some(verdict) = suite.verdict(number) else {
            return LoggedTest {
                id,
                verdict: Verdict::Inconclusive,
                message: "it has no result".into(),
                rig_faults: 0,
            };
        };
        let outcome = &suite.outcomes[&number];
        let message = outcome.detail.as_ref().map(|detail| detail.message.clone());
        LoggedTest { id, verdict, message: message.unwrap_or_default(), rig_faults: outcome.rig_faults }
    })
}

/// JUnit XML, with a `<testsuite>` for each suite. What stands against a claim is an error, so that it is not lost.
///
/// `claim` has the properties that say what the tests show.
pub fn junit_log(
    result_set: &ResultSet,
    assessment: &Assessment,
    claim: &[(&str, String)],
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
    let mut claims = std::iter::once(&assessment.headline).chain(&assessment.parts);
    let withheld_claim = claims.find(|claim| !claim.withheld.is_empty());
    let withheld = withheld_claim.map(|claim| &claim.withheld[0]);
    let mut shared_properties: Vec<(&str, &str)> = claim.iter().map(|(name, value)| (*name, &**value)).collect();
    if let Some(build) = result_set.builds.name() {
        shared_properties.push(("build", build));
    }
    let meta_names: Vec<String> = assessment.meta.keys().map(|key| format!("{PREFIX}{key}")).collect();
    for (name, (key, values)) in meta_names.iter().zip(&assessment.meta) {
        shared_properties.extend(values.iter().map(|value| match value {
            Some(value) => (name.as_str(), value.as_str()),
            None => (META_GAP, key.as_str()),
        }));
    }
    if let Some(withheld) = withheld {
        shared_properties.push((WITHHELD, &withheld.reason));
    }
    for suite in &result_set.suites {
        write_suite(suite, &shared_properties, out)?;
    }
    let has_target = withheld_claim.is_some_and(|claim| claim.claim.is_some());
    if has_target && let Some(withheld) = withheld {
        writeln!(out, "  <testsuite name=\"claim\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">")?;
        let error = format!("<error message=\"{}\">{}</error>", escaped(&withheld.reason), escaped(&withheld.remedy));
        writeln!(out, "    <testcase classname=\"claim\" name=\"is supported\">{error}</testcase>\n  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn write_suite(suite: &SuiteResults, shared_properties: &[(&str, &str)], out: &mut impl Write) -> io::Result<()> {
    let header = &suite.header;
    let model = escaped(&header.model.name);
    let mut counts = Counts::default();
    for test in logged_tests(suite) {
        counts.add(Some(test.verdict));
    }
    let tests = counts.total();
    let Counts { fail, error, inconclusive, .. } = counts;
    writeln!(
        out,
        "  <testsuite name=\"{model}\" tests=\"{tests}\" failures=\"{fail}\" errors=\"{error}\" skipped=\"{inconclusive}\">"
    )?;
    writeln!(out, "    <properties>")?;
    let properties = [("digest", &*header.model.digest), ("strategy", header.strategy.name()), ("seed", &header.seed)];
    for (name, value) in properties.iter().chain(shared_properties) {
        writeln!(out, "      <property name=\"{}\" value=\"{}\"/>", escaped(name), escaped(value))?;
    }
    writeln!(out, "    </properties>")?;
    for test in logged_tests(suite) {
        write_case(&test, &model, out)?;
    }
    writeln!(out, "  </testsuite>")
}

fn write_case(test: &LoggedTest, class: &str, out: &mut impl Write) -> io::Result<()> {
    write!(out, "    <testcase classname=\"{class}\" name=\"{}\"", escaped(&test.id))?;
    let properties = match test.rig_faults {
        0 => String::new(),
        faults => format!("<properties><property name=\"{RIG_FAULTS}\" value=\"{faults}\"/></properties>"),
    };
    let element = match test.verdict {
        Verdict::Pass if properties.is_empty() => return writeln!(out, "/>"),
        Verdict::Pass => return writeln!(out, ">{properties}</testcase>"),
        Verdict::Inconclusive => "skipped",
        Verdict::Fail => "failure",
        Verdict::Error => "error",
    };
    let first_line = escaped(test.message.lines().next().unwrap_or_default());
    writeln!(out, ">{properties}<{element} message=\"{first_line}\">{}</{element}></testcase>", escaped(&test.message))
}

fn escaped(text: &str) -> String {
    escape(sanitize(text)).into_owned()
}
