//! The second reading of the inputs: each test once, with its final verdict and with what it did.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::inputs::{Inputs, open_run, open_suite, unreadable};
use super::outcome::{Detail, Outcome};
use super::result_set::ResultSet;
use super::whole_records::WholeRecords;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::base::relay;
use crate::suite::{self, Record, Severity, StepIndex, Test, Verdict};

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
    /// The test as it was saved, if that file is a suite and scripts were asked for.
    pub script: Option<&'a Test<'a>>,
}

impl Inputs {
    /// Shows `each` every test once. It fails if a test has a result, and no run or suite tells what it is.
    pub fn list_tests(
        &self,
        result_set: &mut ResultSet,
        job: &Job,
        each: impl FnMut(&ResultSet, ListedTest) + Send,
    ) -> Result<(), Diagnostic> {
        self.list(Lister { result_set, job, each, with_scripts: true, has_superseded: false })
    }

    /// Likewise, and quicker, for whoever needs no script.
    pub fn list_records(
        &self,
        result_set: &mut ResultSet,
        job: &Job,
        each: impl FnMut(&ResultSet, ListedTest) + Send,
    ) -> Result<(), Diagnostic> {
        self.list(Lister { result_set, job, each, with_scripts: false, has_superseded: false })
    }

    fn list(&self, mut lister: Lister<impl FnMut(&ResultSet, ListedTest) + Send>) -> Result<(), Diagnostic> {
        lister.job.progress.begin("reading tests", None);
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
        require_all_listed(lister.result_set)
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
    with_scripts: bool,
    has_superseded: bool,
}

impl<F: FnMut(&ResultSet, ListedTest) + Send> Lister<'_, F> {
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
                    record.severity = None;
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
        let (header, reader) = open_suite(path)?;
        let index = StepIndex::new(&header.catalog);
        // A test that stopped, or that a sheet may have cut short, is judged by its steps.
        let outcomes = self.result_set.suites.iter().flat_map(|suite| &suite.outcomes);
        let doubtful = outcomes.filter(|(_, outcome)| outcome.detail.is_some() || outcome.passed_to.is_some());
        let needed: FxHashSet<u64> = doubtful.map(|(number, _)| *number).collect();
        let batch = WholeRecords::new(&index, (!self.with_scripts).then_some(&needed));
        reader.stream(vec![batch; relay::workers()], unreadable(path), |batch, kept| {
            let mut kept = kept.iter();
            let records = batch.take();
            for (record, is_kept) in &mut *records {
                let script = if *is_kept { kept.next() } else { None };
                self.list_test(record, script, &index, path, &file)?;
            }
            self.job.progress.advance(records.len())
        })?;
        Ok(())
    }

    /// `record` is that of the whole test.
    fn list_test(
        &mut self,
        record: &mut Record,
        script: Option<&Test>,
        index: &StepIndex,
        path: &Path,
        file: &str,
    ) -> Result<(), Diagnostic> {
        let (suite, number) = self.result_set.locate(&record.id, file)?;
        let outcome = self.result_set.suites[suite].outcomes.entry(number).or_default();
        // Only now is it known whether a tester's `pass` goes as far as the test does.
        if let Some(step) = outcome.passed_to
            && let length = script.expect("a test that a sheet may have cut short is kept").steps.len()
            && step < length
        {
            let message = format!("the sheet ends at step {step} of {length}");
            outcome.add(Verdict::Inconclusive, Detail { message, position: Some(step + 1) });
        }
        if !outcome.listed {
            outcome.listed = true;
            record.verdict = outcome.verdict().unwrap_or_default();
            if let Some(detail) = &outcome.detail {
                enter_detail(record, script.expect("a test that did not pass is kept"), detail, index);
            }
            let is_located = outcome.passed() || stopped_at(outcome).is_some();
            (self.each)(self.result_set, ListedTest { suite, number, record, is_located, path, script });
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

/// Cuts the record of a whole test off where it stopped, and says why.
fn enter_detail(record: &mut Record, test: &Test, Detail { message, position }: &Detail, index: &StepIndex) {
    let length = test.steps.len();
    let (done, rest) = test.steps.split_at(position.map_or(length, |position| position.saturating_sub(1).min(length)));
    let reached = || done.iter().chain(rest.first());
    record.message.clone_from(message);
    if let Some(at) = rest.first() {
        record.steps = done.iter().filter_map(|step| index.of(step)).collect();
        record.at = index.of(at);
        record.requirements = suite::witnessed(reached());
    }
    if record.verdict == Verdict::Fail {
        record.blamed = position.map(|position| suite::blamed(&test.steps, position.min(length).saturating_sub(1)));
        record.trace = suite::trace(reached(), TRACED);
        record.severity = match position {
            Some(_) => severity_at(test, done.len(), message),
            None => suite::worst_severity(test.steps.iter().chain(&test.alternatives)),
        };
    }
}

/// That of a test which has failed, with this message, after so many steps went right.
fn severity_at(test: &Test, done: usize, message: &str) -> Option<Severity> {
    let (before, at) = (test.steps[..done].last(), test.steps.get(done));
    // The generated runners give the number of an actor's step also for what is said unasked before it.
    if at.is_some_and(|step| !step.is_observation()) && !message.contains("silence, but the system said") {
        return suite::severity_of_answers(test, done);
    }
    let alternatives = at.map_or(&test.alternatives, |step| &step.alternatives);
    suite::severity_of_failure(at.filter(|step| step.is_observation()).into_iter().chain(alternatives), before)
}
