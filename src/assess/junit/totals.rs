//! A suite's totals, held against its cases.
//!
//! Runners count in different ways, so totals disagree only where they leave room for fewer passes than the cases show.
//! More tests than cases is no fault: pytest counts subtests, and Surefire and Gradle count each attempt.

use quick_xml::events::BytesStart;

use super::stream::XmlStream;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};

/// What the cases of a suite add up to.
#[derive(Clone, Default)]
pub(super) struct Cases {
    /// Those that say nothing, and so read as passes.
    pub plain: u64,
    /// The others.
    pub marked: u64,
    /// Failures and errors. A case may have several.
    pub failures: u64,
    pub skips: u64,
    /// The plain ones that have a test's id. A claim rests on these.
    pub passes: u64,
}

impl Cases {
    pub(super) fn add(&mut self, more: &Cases) {
        self.plain += more.plain;
        self.marked += more.marked;
        self.failures += more.failures;
        self.skips += more.skips;
        self.passes += more.passes;
    }
}

/// What a suite says of itself.
#[derive(Default)]
pub(super) struct Totals {
    pub tests: Option<u64>,
    /// With errors and flakes, since runners differ on which is which.
    failures: u64,
    skipped: u64,
    /// Whether `tests` may be too low in a sound report.
    undercounts: bool,
}

/// How totals differ from their cases.
pub(super) enum Gap {
    /// Failures that no case has.
    Failures(u64),
    /// Cases that read as passes, and are not counted as such.
    Passes(u64),
}

impl Totals {
    pub(super) fn of(xml: &XmlStream, suite: &BytesStart) -> Result<Totals, Diagnostic> {
        let mut totals = Totals::default();
        for attribute in suite.attributes() {
            let attribute = attribute.map_err(|error| xml.damaged(error))?;
            let number = attribute.value.trim().parse::<u32>().ok().map(u64::from);
            match attribute.key.local_name().as_ref() {
                "tests" => totals.tests = number,
                "failures" | "errors" | "flakes" => totals.failures += number.unwrap_or(0),
                // Some runners give one figure under two names.
                "skipped" | "skips" | "skip" | "disabled" | "ignored" => {
                    totals.skipped = totals.skipped.max(number.unwrap_or(0))
                }
                // Surefire lists only tests that ran, but may count only its last rerun, and no nested class.
                "noNamespaceSchemaLocation" => totals.undercounts = attribute.value.contains("surefire-test-report"),
                _ => {}
            }
        }
        Ok(totals)
    }

    /// There is none if the totals have room for all that the cases show.
    pub(super) fn gap(&self, cases: &Cases) -> Option<Gap> {
        if self.failures > cases.failures {
            return Some(Gap::Failures(self.failures - cases.failures));
        }
        // Jest writes a failed hook as a case that it does not count.
        let marked = cases.marked.min(self.failures + self.skipped);
        // A skipped test may have no case at all, if `tests` has room for it.
        let unlisted = self.skipped.saturating_sub(cases.skips);
        let tests = self.tests.filter(|_| !self.undercounts).unwrap_or(cases.plain + marked);
        let room = tests.saturating_sub(marked + unlisted);
        if cases.plain > room { Some(Gap::Passes(cases.plain - room)) } else { None }
    }
}

impl Gap {
    /// Any of the suite's passes may be the case that did not pass, so none of them can be believed.
    pub(super) fn refusal(&self, cases: &Cases, suite: &str, file: &str) -> Diagnostic {
        let place = if suite.is_empty() { format!("`{file}`") } else { format!("the suite `{suite}` in `{file}`") };
        match *self {
            Gap::Failures(missing) => {
                let failures = counted(missing, "failure");
                Diagnostic::general(format!("the totals of {place} count {failures} that none of its test cases has"))
                    .note("note", "a set-up or tear-down failed, or cases were taken out of the report")
                    .help("find the failure in the runner's output, and give the whole report")
            }
            Gap::Passes(extra) => {
                let extra = count(extra);
                let plain = counted(cases.plain, "test case");
                let cause = "runners write such a case for a test that is marked to do, was not run, or failed and was tried again";
                Diagnostic::general(format!(
                    "the totals of {place} leave out {extra} of the {plain} that read as passed"
                ))
                .note("note", cause)
                .help("run every test, with retries off, and keep tests that are marked to do in another file")
            }
        }
    }
}
