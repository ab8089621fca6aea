//! Sends one test's stimuli, waits for the system, and keeps what has happened. What to send is for its caller to
//! say, and whether an answer is right for the judge.
//!
//! Steps are given and kept with their formulas. The adapter, the judge and people get them with values.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::adapter::Adapter;
use super::captures::Captures;
use super::cause::{Contrast, cause};
use super::judge::{Halt, Judge, Judgement, judge_time};
use super::start::Start;
use crate::base::diagnostic::Diagnostic;
use crate::machine::Label;
use crate::suite::{
    Attachment, Catalog, Choices, Observed, Record, Reference, Said, Severity, Step, StepIndex, Test, Verdict, Wait,
    severity_of_failure,
};

/// The last steps of a test that its record spells out.
const TRACED: usize = 200;

/// A test that has been played.
pub struct Played<'m> {
    pub record: Record,
    /// The steps that went right.
    pub steps: Vec<Step<'m>>,
    /// The step at which it stopped, if it stopped at one.
    pub at: Option<Step<'m>>,
    /// Only a test that did not pass has any.
    pub attachments: Vec<Attachment>,
    /// The scenario of a test that was drawn from the model, and did not pass.
    pub(super) labels: Vec<Label>,
    /// For a test that failed: its steps to the end of that exchange, as a test of their own.
    pub(super) replay: Option<Test<'m>>,
    pub(super) contrast: Option<Contrast>,
    /// How long a test that did not pass took.
    pub(super) seconds: f64,
    /// Whether every try to start it met a rig fault.
    pub(super) is_rig_down: bool,
    captures: Captures,
}

impl Played<'_> {
    /// Its `last` steps as numbered sentences, with the values that they had.
    pub fn trace(&self, last: usize) -> Vec<String> {
        self.captures.trace(self.steps.iter().chain(&self.at), last)
    }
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
    /// That of a failure now.
    severity: Option<Severity>,
    start: Start,
    pub choices: Choices,
    began: Instant,
    /// A timer runs from the end of the step before.
    since: Instant,
    captures: Captures,
    /// The answer that was last allowed, until its step is accepted, and how often it was asked for.
    heard: Option<(Observed, u32)>,
    /// For each step with `eventually`, its place among the steps and how often it was asked for.
    asked: Vec<(usize, u32)>,
}

impl<'a, 'm> Player<'a, 'm> {
    pub(super) fn new(adapter: &'a mut dyn Adapter, catalog: &'a Catalog) -> Self {
        let now = Instant::now();
        Player {
            adapter,
            catalog,
            steps: Vec::new(),
            times: Vec::new(),
            at: None,
            severity: None,
            start: Start::default(),
            choices: Choices::default(),
            began: now,
            since: now,
            captures: Captures::default(),
            heard: None,
            asked: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self, test: &str) -> Result<(), Halt> {
        self.start.reset(self.adapter, test)?;
        self.since = Instant::now();
        Ok(())
    }

    pub(super) fn stimulate(&mut self, step: Step<'m>) -> Result<(), Halt> {
        self.severity = None;
        let resolved = self.captures.resolve(&step, self.number());
        if let Err(halt) = resolved.and_then(|resolved| Ok(self.adapter.stimulate(&resolved)?)) {
            return Err(self.stop_at(step, halt));
        }
        self.accept(step)
    }

    /// That of the step which is due, from 1.
    fn number(&self) -> usize {
        self.steps.len() + 1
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
        let heard = self.heard.take();
        if let Some((observed, _)) = &heard {
            self.captures.keep(&step, self.number(), observed);
        }
        self.check_time(&step, took)?;
        if let (Some((_, asked)), Some(_)) = (heard, step.eventually) {
            self.asked.push((self.steps.len(), asked));
        }
        self.since = Instant::now();
        self.steps.push(step);
        self.times.push(took);
        Ok(())
    }

    /// Stops the test at a step that is late or early.
    pub(super) fn check_time(&mut self, step: &Step<'m>, took: f64) -> Result<(), Halt> {
        judge_time(&self.shown(step), took).inspect_err(|_| self.at = Some(step.clone()))
    }

    /// The step that is due, as people read it.
    pub(super) fn shown<'s>(&self, step: &'s Step<'m>) -> Cow<'s, Step<'m>> {
        self.captures.shown(step, self.number())
    }

    /// Whether the answer that was just heard was not the first.
    pub(super) fn has_asked_again(&self) -> bool {
        self.heard.as_ref().is_some_and(|(_, asked)| *asked > 1)
    }

    /// The seconds since the step before.
    pub(super) fn waited(&self) -> f64 {
        self.since.elapsed().as_secs_f64()
    }

    /// Waits for the system's next step, and gives what `recognise` makes of it, or nothing for an `optional` silence.
    ///
    /// `recognise` is called for each answer, and is given what was said for any reference, in that answer too.
    pub(super) fn listen<T>(
        &mut self,
        expected: &[&Step<'m>],
        optional: bool,
        recognise: impl Fn(&Observed, Said) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Option<T>, Abort> {
        let number = self.number();
        self.heard = None;
        self.severity = severity_of_failure(expected.iter().copied(), self.steps.last());
        let mut resolved = SmallVec::<[_; 2]>::new();
        for &step in expected {
            resolved.push(self.captures.resolve(step, number).map_err(|halt| self.stop_at(step.clone(), halt))?);
        }
        let resolved: SmallVec<[&Step; 2]> = resolved.iter().map(|step| &**step).collect();
        let mut judge = Judge::new(&self.catalog.defaults, &resolved, optional);
        let mut again = false;
        let halt = loop {
            let answer = match self.adapter.observe(&resolved, optional, std::mem::take(&mut again)) {
                Ok(answer) => answer,
                Err(error) => break error.into(),
            };
            let judgement = judge.judge(answer.as_ref(), self.waited(), |observed| {
                recognise(observed, &|reference: &Reference| {
                    if reference.step == number {
                        observed.captured(&reference.arg)
                    } else {
                        self.captures.said(reference)
                    }
                })
            })?;
            match judgement {
                Judgement::Allowed(recognised) => {
                    self.heard = answer.map(|observed| (observed, judge.asked()));
                    return Ok(Some(recognised));
                }
                Judgement::Silent => return Ok(None),
                Judgement::Halt(halt) => break halt,
                Judgement::Ignored => {}
                Judgement::Again(pause) => {
                    std::thread::sleep(Duration::from_secs_f64(pause));
                    again = true;
                }
            }
        };
        self.at = judge.blamed().map(|place| expected[place].clone());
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
            waits: self.waits(index),
            rig_faults: self.start.rig_faults,
            ..Record::default()
        };
        let (mut attachments, mut contrast, mut seconds) = (Vec::new(), None, 0.0);
        match ending {
            Ok(()) => {}
            Err(Abort::Model(error)) => return Err(error),
            Err(Abort::Halt(Halt { verdict, message, broken, finding })) => {
                let steps = self.steps.iter().chain(&self.at).zip(1..);
                let shown: Vec<_> = steps.map(|(step, number)| self.captures.shown(step, number)).collect();
                let wrong = finding.as_ref().map(|finding| &finding.wrong);
                record.cause =
                    Some(cause(wrong, &message, &Vec::from_iter(shown.iter().map(|it| &**it)), self.catalog));
                contrast = finding.map(|finding| finding.contrast);
                attachments = Attachment::within_limits(self.adapter.attachments());
                let stderr = self.adapter.recover(broken);
                seconds = self.began.elapsed().as_secs_f64();
                record.verdict = verdict;
                record.severity = self.severity.filter(|_| verdict == Verdict::Fail);
                record.message =
                    if stderr.is_empty() { message } else { format!("{message}\nIts standard error:\n{stderr}") };
                record.at = self.at.as_ref().and_then(|step| index.of(step));
                record.trace = self.captures.trace(self.steps.iter().chain(&self.at), TRACED);
            }
        }
        Ok(Played {
            record,
            steps: self.steps,
            at: self.at,
            attachments,
            labels: Vec::new(),
            replay: None,
            contrast,
            seconds,
            is_rig_down: self.start.ran_out,
            captures: self.captures,
        })
    }

    fn waits(&self, index: &StepIndex) -> Vec<Wait> {
        let wait = |&(place, asked): &(usize, u32)| {
            let (step, seconds) = (&self.steps[place], (self.times[place] * 1e6).round() / 1e6);
            Some(Wait { step: index.of(step)?, seconds, allowed: step.timer()?, asked })
        };
        self.asked.iter().filter_map(wait).collect()
    }
}
