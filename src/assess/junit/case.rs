//! One `<testcase>`, and what it says of its test.

use std::sync::LazyLock;

use quick_xml::events::BytesStart;
use regex_lite::Regex;

use super::stream::XmlStream;
use crate::assess::ids::ids_in;
use crate::assess::outcome::Detail;
use crate::assess::result_set::{Executable, ResultSet};
use crate::assess::rig_faults::RIG_FAULTS;
use crate::base::diagnostic::Diagnostic;
use crate::suite::Verdict;

/// How the generated tests say where they stopped.
static POSITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:step (\d+)|after the last step):").expect("the pattern is valid"));
/// Playwright writes a test that passed on a retry as a pass, but attaches files that only a failed attempt leaves.
static RETRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[\[ATTACHMENT\|.*(?:-retry\d+[/\\]|[/\\](?:error-context\.md|test-failed-\d+\.png)\]\])")
        .expect("the pattern is valid")
});

/// The values of a `status` that are known to mean a pass. No other is one.
const PASSED: [&str; 8] = ["", "passed", "pass", "run", "completed", "success", "successful", "ok"];

#[derive(Default)]
pub(super) struct Case {
    pub name: String,
    pub class: String,
    pub file: String,
    pub ids: Vec<String>,
    /// The verdicts of its attributes.
    pub status: Vec<Finding>,
    /// Those of its elements. Totals count these.
    pub marks: Vec<Finding>,
    /// Why it is no pass, though its runner counts it as one.
    pub doubt: Option<Finding>,
    /// Playwright gives the reason for a skip as a property, and leaves the element empty.
    skip_reason: String,
    rig_faults: usize,
}

/// A sign that a test did not pass.
#[derive(Clone)]
pub(super) struct Finding {
    pub verdict: Verdict,
    pub message: String,
}

impl Finding {
    fn detail(&self) -> Detail {
        let position = POSITION.captures(&self.message).map(|found| {
            // Without a number, the test stopped after its last step.
            found.get(1).and_then(|number| number.as_str().parse().ok()).unwrap_or(usize::MAX)
        });
        Detail { message: self.message.trim().lines().next().unwrap_or_default().into(), position }
    }
}

/// What the name of an element, or the value of a `status`, says of a test.
pub(super) fn verdict_of(word: &str) -> Option<Verdict> {
    match word.to_ascii_lowercase().as_str() {
        "failure" | "failed" | "fail" | "flakyfailure" | "rerunfailure" | "rerun" | "flaky" => Some(Verdict::Fail),
        "error" | "errored" | "broken" | "flakyerror" | "rerunerror" | "hook_error" => Some(Verdict::Error),
        "skipped" | "skip" | "ignored" | "disabled" | "notrun" | "untested" | "undefined" | "pending"
        | "suppressed" | "aborted" | "todo" | "xfail" => Some(Verdict::Inconclusive),
        _ => None,
    }
}

impl Case {
    pub(super) fn open(xml: &XmlStream, element: &BytesStart) -> Result<Case, Diagnostic> {
        let mut case = Case::default();
        for attribute in element.attributes() {
            let attribute = attribute.map_err(|error| xml.damaged(error))?;
            let key = attribute.key.into_inner();
            let value = &*attribute.value;
            match key {
                "name" => case.name = xml.unescape(value)?,
                "classname" => case.class = xml.unescape(value)?,
                "file" => case.file = xml.unescape(value)?,
                "status" | "result" if !PASSED.iter().any(|word| value.eq_ignore_ascii_case(word)) => {
                    let message = format!("its status is `{}`", xml.unescape(value)?);
                    let verdict = verdict_of(value).unwrap_or(Verdict::Inconclusive);
                    case.status.push(Finding { verdict, message });
                }
                "flaky" | "failures" | "errors" | "skipped" | "ignored" | "disabled" | "todo"
                    if value.eq_ignore_ascii_case("true") || value.parse::<u64>().is_ok_and(|count| count > 0) =>
                {
                    let verdict = verdict_of(key.trim_end_matches('s')).unwrap_or(Verdict::Inconclusive);
                    case.status.push(Finding { verdict, message: format!("marked as {key}") });
                }
                _ => {}
            }
        }
        case.ids = ids_in(&case.name);
        if case.ids.is_empty() {
            case.ids = ids_in(&case.class);
        }
        Ok(case)
    }

    /// Takes a property, such as an annotation of Playwright's.
    pub(super) fn property(&mut self, name: &str, value: &str) {
        let (verdict, why) = match name {
            RIG_FAULTS => return self.note_rig_faults(value),
            "skip" => return self.skip_reason = value.into(),
            "flaky" if value.eq_ignore_ascii_case("true") => (Verdict::Fail, "marked as flaky"),
            _ if value.eq_ignore_ascii_case("false") => return,
            "fail" | "xfail" => (Verdict::Inconclusive, "it was expected to fail"),
            "fixme" | "todo" => (Verdict::Inconclusive, "it is marked to do"),
            _ => return,
        };
        self.suspect(verdict, why);
    }

    /// Takes an element that gives a verdict.
    pub(super) fn mark(&mut self, verdict: Verdict, message: String) {
        let is_bare_skip = verdict == Verdict::Inconclusive && message.is_empty();
        let message = if is_bare_skip { std::mem::take(&mut self.skip_reason) } else { message };
        self.marks.push(Finding { verdict, message });
    }

    /// Takes a piece of what the test printed.
    pub(super) fn output(&mut self, text: &str) {
        if text.contains("[[ATTACHMENT|") && RETRY.is_match(text) {
            self.suspect(Verdict::Inconclusive, "its attachments show an attempt that failed");
        }
        if let Some((_, rest)) = text.split_once(RIG_FAULTS) {
            self.note_rig_faults(rest.trim_start_matches([':', ' ']));
        }
    }

    /// The text begins with their number. One that cannot be read is not none.
    fn note_rig_faults(&mut self, text: &str) {
        let digits = text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        self.rig_faults = self.rig_faults.max(digits.parse().unwrap_or(1));
    }

    /// The first doubt is kept, unless a later one is a failure.
    pub(super) fn suspect(&mut self, verdict: Verdict, why: &str) {
        if self.doubt.is_none() || verdict == Verdict::Fail {
            self.doubt = Some(Finding { verdict, message: why.into() });
        }
    }

    /// Takes the verdicts of a case within it, which is a step of its test.
    pub(super) fn include(&mut self, step: &Case) {
        self.status.extend(step.status.iter().cloned());
        self.marks.extend(step.marks.iter().cloned());
        self.rig_faults = self.rig_faults.max(step.rig_faults);
        if let Some(doubt) = &step.doubt {
            self.suspect(doubt.verdict, &doubt.message);
        }
    }

    /// Whether its runner says that it did not pass.
    pub(super) fn is_marked(&self) -> bool {
        !self.status.is_empty() || !self.marks.is_empty()
    }

    /// How many of its verdicts are of a kind. A status only says again what an element says.
    pub(super) fn count(&self, is_of_kind: impl Fn(Verdict) -> bool) -> u64 {
        let count = |all: &[Finding]| all.iter().filter(|finding| is_of_kind(finding.verdict)).count();
        count(&self.marks).max(count(&self.status).min(1)) as u64
    }

    /// Those that say most come first. A case with none has passed.
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.marks.iter().rev().chain(&self.status).chain(&self.doubt)
    }

    /// Gives its verdicts to each test that it names.
    pub(super) fn enter(&self, report: &str, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        let worst = self.findings().map(|finding| finding.verdict).reduce(Verdict::combine);
        if self.ids.is_empty() {
            match worst {
                Some(verdict) => {
                    let name = format!("{} {}", self.class, self.name);
                    result_set.others.not_passed.push((name.trim().into(), verdict));
                }
                None => result_set.others.passed += 1,
            }
        }
        for id in &self.ids {
            if let Some(executables) = &mut result_set.executables {
                let executable = self.executable(report);
                let known = executables.entry(id.clone()).or_default();
                if !known.contains(&executable) {
                    known.push(executable);
                }
            }
            let outcome = result_set.outcome(id, report)?;
            outcome.note_rig_faults(self.rig_faults);
            if worst.is_none() {
                outcome.add(Verdict::Pass, Detail::default());
            }
            for finding in self.findings() {
                outcome.add(finding.verdict, finding.detail());
            }
        }
        Ok(())
    }

    fn executable(&self, report: &str) -> Executable {
        let file = [&*self.file, &self.class].into_iter().find(|name| !name.is_empty()).unwrap_or(report);
        Executable { file: file.into(), name: self.name.clone() }
    }
}
