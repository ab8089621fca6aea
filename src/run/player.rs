//! Sends one test's stimuli, waits for the system, and keeps what has happened. What to send is for its caller to
//! say, and whether an answer is right for the judge.

use std::time::Instant;

use super::adapter::Adapter;
use super::judge::{Halt, Judge, Judgement, judge_time};
use crate::base::diagnostic::Diagnostic;
use crate::machine::Label;
use crate::suite::{self, Catalog, Choices, Observed, Record, Step, StepIndex, Verdict};

/// The last steps of a test that its record spells out.
const TRACED: usize = 200;

/// A test that has been played.
pub struct Played<'m> {
    pub record: Record,
    /// The steps that went right.
    pub steps: Vec<Step<'m>>,
    /// The step at which it stopped, if it stopped at one.
    pub at: Option<Step<'m>>,
    /// Its scenario, if it left its script.
    pub(super) followed: Option<Vec<Label>>,
}

/// Why a test ends early: by its verdict, or because the model is at fault and the whole run must end.
pub(super) enum Abort {
    Halt(Halt),
    Model(Diagnostic),
}

impl From<Halt> for Abort {
    fn from(halt: Halt) -> Abort {
        Abort::Halt(halt)
    }
}

impl From<Diagnostic> for Abort {
    fn from(error: Diagnostic) -> Abort {
        Abort::Model(error)
    }
}

pub(super) struct Player<'a, 'm> {
    adapter: &'a mut dyn Adapter,
    catalog: &'a Catalog,
    /// The steps that went right.
    pub steps: Vec<Step<'m>>,
    /// The seconds that each of them took.
    pub times: Vec<f64>,
    /// The step at which the test stopped.
    at: Option<Step<'m>>,
    pub choices: Choices,
    /// A timer runs from the end of the step before.
    since: Instant,
}

impl<'a, 'm> Player<'a, 'm> {
    pub(super) fn new(adapter: &'a mut dyn Adapter, catalog: &'a Catalog) -> Self {
        Player {
            adapter,
            catalog,
            steps: Vec::new(),
            times: Vec::new(),
            at: None,
            choices: Choices::default(),
            since: Instant::now(),
        }
    }

    pub(super) fn reset(&mut self, test: &str) -> Result<(), Halt> {
        self.adapter.reset(test)?;
        self.since = Instant::now();
        Ok(())
    }

    pub(super) fn stimulate(&mut self, step: Step<'m>) -> Result<(), Halt> {
        if let Err(error) = self.adapter.stimulate(&step) {
            return Err(self.stop_at(step, error.into()));
        }
        self.accept(step)
    }

    /// Notes the step at which the test halts.
    pub(super) fn stop_at(&mut self, step: Step<'m>, halt: Halt) -> Halt {
        self.at = Some(step);
        halt
    }

    /// Counts a step as done, if it came in time.
    pub(super) fn accept(&mut self, step: Step<'m>) -> Result<(), Halt> {
        self.accept_after(step, self.waited())
    }

    /// Likewise for one that took so many seconds.
    pub(super) fn accept_after(&mut self, step: Step<'m>, took: f64) -> Result<(), Halt> {
        self.check_time(&step, took)?;
        self.since = Instant::now();
        self.steps.push(step);
        self.times.push(took);
        Ok(())
    }

    /// Stops the test at a step that is late.
    pub(super) fn check_time(&mut self, step: &Step<'m>, took: f64) -> Result<(), Halt> {
        judge_time(step, took).inspect_err(|_| self.at = Some(step.clone()))
    }

    /// The seconds since the step before.
    pub(super) fn waited(&self) -> f64 {
        self.since.elapsed().as_secs_f64()
    }

    /// Waits for the system's next step, and gives what `recognise` makes of it, or nothing for an `optional` silence.
    pub(super) fn listen<T>(
        &mut self,
        expected: &[&Step<'m>],
        optional: bool,
        recognise: impl Fn(&Observed) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Option<T>, Abort> {
        let mut judge = Judge::new(&self.catalog.defaults, expected, optional);
        let halt = loop {
            let answer = match self.adapter.observe(expected, optional) {
                Ok(answer) => answer,
                Err(error) => break error.into(),
            };
            match judge.judge(answer.as_ref(), &recognise)? {
                Judgement::Allowed(recognised) => return Ok(Some(recognised)),
                Judgement::Silent => return Ok(None),
                Judgement::Halt(halt) => break halt,
                Judgement::Ignored => {
                    if let Err(halt) = judge.judge_chatter(self.waited()) {
                        break halt;
                    }
                }
            }
        };
        self.at = judge.blamed().cloned();
        Err(halt.into())
    }

    /// Writes the record of a test that has come to this ending. It names no requirements or use cases yet.
    pub(super) fn finish(
        self,
        id: &str,
        ending: Result<(), Abort>,
        index: &StepIndex,
    ) -> Result<Played<'m>, Diagnostic> {
        let mut record = Record {
            id: id.into(),
            verdict: Verdict::Pass,
            steps: self.steps.iter().filter_map(|step| index.of(step)).collect(),
            choices: self.choices.to_vec(),
            ..Record::default()
        };
        match ending {
            Ok(()) => {}
            Err(Abort::Model(error)) => return Err(error),
            Err(Abort::Halt(Halt { verdict, message, broken })) => {
                let stderr = self.adapter.recover(broken);
                record.verdict = verdict;
                record.message =
                    if stderr.is_empty() { message } else { format!("{message}\nIts standard error:\n{stderr}") };
                record.at = self.at.as_ref().and_then(|step| index.of(step));
                record.trace = suite::trace(self.steps.iter().chain(&self.at), TRACED);
            }
        }
        Ok(Played { record, steps: self.steps, at: self.at, followed: None })
    }
}
