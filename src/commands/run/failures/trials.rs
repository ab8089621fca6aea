//! What is tried on the system after a run: shorter scenarios for each failure, and then its saved test.
//!
//! None of it counts toward a claim.

use std::time::{Duration, Instant};

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::report::failure::Trial;
use crate::run::{Adapter, Allowance, Cause, Failure, is_interrupted, replay, shrink};
use crate::sample::Generator;
use crate::suite::{Catalog, Verdict};

/// The tries for one cause, and the time for all, unless more is asked for.
const BRIEF_TRIES: usize = 100;
const BRIEF_TIME: Duration = Duration::from_secs(30);
const FULL_TRIES: usize = 300;
/// One cause may take this part of the time that is left, if as many are to come.
const SHARES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shrinking {
    /// The system is sent nothing more, and stays as the last test left it.
    Off,
    Brief,
    Full,
}

pub(super) struct Trials<'a, 'l, 'm> {
    shrinking: Shrinking,
    /// A saved suite has none, so its tests cannot be shrunk.
    generator: Option<&'a Generator<'m>>,
    catalog: &'a Catalog,
    launch: &'a dyn Fn() -> Box<dyn Adapter + 'l>,
    /// It is started when it is first needed.
    adapter: Option<Box<dyn Adapter + 'l>>,
    until: Option<Instant>,
    job: &'a Job,
}

impl<'a, 'l, 'm> Trials<'a, 'l, 'm> {
    pub(super) fn new(
        shrinking: Shrinking,
        generator: Option<&'a Generator<'m>>,
        catalog: &'a Catalog,
        launch: &'a dyn Fn() -> Box<dyn Adapter + 'l>,
        job: &'a Job,
    ) -> Self {
        let until = (shrinking == Shrinking::Brief).then(|| Instant::now() + BRIEF_TIME);
        Trials { shrinking, generator, catalog, launch, adapter: None, until, job }
    }

    /// Shrinks a failure and tries its saved test, unless that has been done. `to_come` counts it and those after it.
    pub(super) fn conduct(&mut self, failure: &mut Failure, trial: &mut Trial, to_come: u32) -> Result<(), Diagnostic> {
        if self.shrinking == Shrinking::Off || failure.record.verdict != Verdict::Fail || is_interrupted() {
            return Ok(());
        }
        let now = Instant::now();
        let share = self.until.map(|until| until.saturating_duration_since(now) / to_come.clamp(1, SHARES));
        let is_wanted = trial.tries.is_none() || self.shrinking == Shrinking::Full && trial.is_cut_short;
        if let Some(generator) = self.generator.filter(|_| is_wanted || failure.test.is_none()) {
            self.replay(failure, trial, share.map(|share| now + share / 4))?;
            let allowance = Allowance {
                tries: if self.shrinking == Shrinking::Full { FULL_TRIES } else { BRIEF_TRIES },
                // The rest of its time is for the saved test.
                until: share.map(|share| now + share * 7 / 8),
                // A fault that comes only now and then would hardly ever be confirmed.
                confirms: trial.replayed.is_some_and(|(_, is_alike)| is_alike),
            };
            let job = self.job;
            let shrunk = shrink(generator, self.adapter(), failure, allowance, job)?;
            (trial.tries, trial.is_cut_short) = (Some(shrunk.tries), shrunk.is_cut_short);
            if let Some(shorter) = shrunk.best {
                *failure = shorter;
                trial.replayed = shrunk.replayed.map(|cause| outcome(&cause, failure));
            }
        }
        self.replay(failure, trial, self.until)
    }

    /// Tries the saved test, unless that has been done or would likely end too late.
    fn replay(&mut self, failure: &Failure, trial: &mut Trial, until: Option<Instant>) -> Result<(), Diagnostic> {
        let ends = Instant::now() + Duration::from_secs_f64(failure.seconds);
        let has_time = until.is_none_or(|until| ends <= until) && !is_interrupted();
        if let Some(test) = failure.test.as_ref().filter(|_| has_time && trial.replayed.is_none()) {
            trial.replayed = Some(outcome(&replay(test, self.catalog, self.adapter())?, failure));
        }
        Ok(())
    }

    fn adapter(&mut self) -> &mut dyn Adapter {
        &mut **self.adapter.get_or_insert_with(self.launch)
    }
}

fn outcome(replayed: &Cause, failure: &Failure) -> (Verdict, bool) {
    (replayed.verdict, *replayed == Cause::of(&failure.record))
}
