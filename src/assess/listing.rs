//! The second reading of the inputs: each test once, with its final verdict and with what it did.

use std::path::Path;

use super::inputs::{Inputs, open_run, open_suite, unreadable};
use super::outcome::{Detail, Outcome};
use super::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::suite::{self, Record, StepIndex, Test, Verdict};

/// The last steps of a failed test that its record spells out.
const TRACED: usize = 200;

/// A test that a run or a suite tells of.
pub struct ListedTest<'a> {
    /// The place of its suite in the result set.
    pub suite: usize,
    pub number: u64,
    /// It has the test's final verdict, or `Error` if the test has no result.
    pub record: &'a Record,
    /// Whether it is known how far the test came.
    pub is_located: bool,
    /// The file that tells of it.
    pub path: &'a Path,
    /// The test as it was saved, if that file is a suite.
    pub script: Option<&'a Test<'a>>,
}

impl Inputs {
    /// Shows `each` every test once. It fails if a test has a result, and no run or suite tells what it is.
    pub fn list_tests(
        &self,
        result_set: &mut ResultSet,
        job: &Job,
        each: impl FnMut(&ResultSet, ListedTest),
    ) -> Result<(), Diagnostic> {
        job.progress.begin("reading tests", None);
        let mut lister = Lister { result_set, job, each, has_superseded: false };
        // A run's own record says most, but only of the attempt that it was. One that was superseded comes last.
        for path in &self.runs {
            lister.list_run(path, Superseded::Skip)?;
        }
        for path in &self.suites {
            lister.list_suite(path)?;
        }
        if lister.has_superseded {
            for path in &self.runs {
                lister.list_run(path, Superseded::List)?;
            }
        }
        require_all_listed(result_set)
    }
}

/// What to do with a run's record of a test that has a worse verdict elsewhere.
#[derive(Clone, Copy, PartialEq)]
enum Superseded {
    Skip,
    List,
}

struct Lister<'a, F> {
    result_set: &'a mut ResultSet,
    job: &'a Job,
    each: F,
    has_superseded: bool,
}

impl<F: FnMut(&ResultSet, ListedTest)> Lister<'_, F> {
    fn list_run(&mut self, path: &Path, superseded: Superseded) -> Result<(), Diagnostic> {
        let file = path.display().to_string();
        let (_, mut records) = open_run(path)?;
        while let Some(mut record) = records.next_record().map_err(unreadable(path))? {
            let (suite, number) = self.result_set.locate(&record.id, &file)?;
            let outcome = self.result_set.suites[suite].outcomes.entry(number).or_default();
            let is_final = outcome.verdict() == Some(record.verdict);
            self.has_superseded |= !is_final;
            if !outcome.listed && (is_final || superseded == Superseded::List) {
                outcome.listed = true;
                if !is_final {
                    record.blamed = None;
                    record.verdict = outcome.verdict().unwrap_or_default();
                    record.message = outcome.detail.clone().unwrap_or_default().message;
                }
                let listed = ListedTest { suite, number, record: &record, is_located: is_final, path, script: None };
                (self.each)(self.result_set, listed);
            }
            self.job.progress.advance(1)?;
        }
        Ok(())
    }

    fn list_suite(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let file = path.display().to_string();
        let (header, mut reader) = open_suite(path)?;
        let index = StepIndex::new(&header.catalog);
        while let Some(test) = reader.next_test().map_err(unreadable(path))? {
            let (suite, number) = self.result_set.locate(&test.id, &file)?;
            let outcome = self.result_set.suites[suite].outcomes.entry(number).or_default();
            // Only now is it known whether a tester's `pass` goes as far as the test does.
            if let Some(step) = outcome.passed_to
                && step < test.steps.len()
            {
                let message = format!("the sheet ends at step {step} of {}", test.steps.len());
                outcome.add(Verdict::Inconclusive, Detail { message, position: Some(step + 1) });
            }
            if !outcome.listed {
                outcome.listed = true;
                let record = record_of(&test, outcome, &index);
                let is_located = outcome.passed() || stopped_at(outcome).is_some();
                let listed = ListedTest { suite, number, record: &record, is_located, path, script: Some(&test) };
                (self.each)(self.result_set, listed);
            }
            self.job.progress.advance(1)?;
        }
        Ok(())
    }
}

fn require_all_listed(result_set: &ResultSet) -> Result<(), Diagnostic> {
    for suite in &result_set.suites {
        if let Some((number, _)) = suite.outcomes.iter().find(|(_, outcome)| !outcome.listed) {
            let id = suite::test_id(*number, &suite.header.tag);
            let message = format!("there is a result for `{id}`, which belongs to no suite that was given");
            return Err(Diagnostic::general(message).help("give every shard of the suite"));
        }
    }
    Ok(())
}

/// The number, from 1, of the step at which a test stopped. A test that passed has no detail, and so none.
fn stopped_at(outcome: &Outcome) -> Option<usize> {
    outcome.detail.as_ref()?.position
}

/// A saved test as a run would have recorded it.
fn record_of(test: &Test, outcome: &Outcome, index: &StepIndex) -> Record {
    let length = test.steps.len();
    let position = stopped_at(outcome);
    let (done, rest) = test.steps.split_at(position.map_or(length, |position| position.saturating_sub(1).min(length)));
    let reached = || done.iter().chain(rest.first());
    let mut record = Record {
        id: test.id.clone(),
        verdict: outcome.verdict().unwrap_or_default(),
        profile: test.profile.as_deref().map(String::from),
        steps: done.iter().filter_map(|step| index.of(step)).collect(),
        at: rest.first().and_then(|step| index.of(step)),
        use_cases: Some(suite::use_cases(&test.steps)),
        requirements: if rest.is_empty() {
            test.requirements.iter().map(|id| id.to_string()).collect()
        } else {
            suite::witnessed(reached())
        },
        message: outcome.detail.as_ref().map(|detail| detail.message.clone()).unwrap_or_default(),
        ..Record::default()
    };
    if record.verdict == Verdict::Fail {
        record.blamed = position.map(|position| suite::blamed(&test.steps, position.min(length).saturating_sub(1)));
        record.trace = suite::trace(reached(), TRACED);
    }
    record
}
