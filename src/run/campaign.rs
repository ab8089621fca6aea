//! Runs the tests of a suite on several adapters side by side, until they are done or the outcome is settled.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::adapter::{Adapter, Launch};
use super::follow::{Conditional, Follower, Lead};
use super::interrupt::{heeding, is_interrupted};
use super::play::{Played, Player};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::{self, Job};
use crate::machine::Label;
use crate::sample::{Generator, TestSource};
use crate::stats::{self, Probability};
use crate::suite::{Header, Step, StepIndex, Test, Verdict, split_id};

/// Where the tests come from.
pub enum Source<'g, 'm> {
    /// Drawn from the model, which lets them follow the system's own choices.
    Model(&'g Generator<'m>),
    Saved(Box<dyn FnMut() -> Result<Option<Test<'static>>, Diagnostic> + Send + 'g>),
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// More tests have not passed than the plan allows.
    Hopeless,
    /// A sequential plan has its claim.
    Accepted,
    Interrupted,
}

/// What a run reports.
pub enum Event<'a, 'm> {
    /// The test with this id is about to begin.
    Started(&'a str),
    Played(&'a Played<'m>),
    /// A shorter scenario that fails like the first failure. It is no test of the suite.
    Shrunk(&'a Played<'m>),
    /// The first failure, for which no shorter scenario was found.
    Irreducible(&'a Played<'m>),
}

pub struct Campaign<'a> {
    pub header: &'a Header,
    pub launch: &'a Launch<'a>,
    pub jobs: usize,
    /// Whether to go on when the plan can no longer be met.
    pub keep_going: bool,
    /// Whether to look for a shorter scenario after the first failure.
    pub shrink: bool,
    /// One test to run alone.
    pub only: Option<u64>,
    /// For each test that has a result already, whether it passed.
    pub done: BTreeMap<u64, bool>,
    pub job: &'a Job,
}

/// What the workers share.
struct Board<'a, 'g, 'm, E> {
    source: Source<'g, 'm>,
    numbers: Box<dyn Iterator<Item = u64> + Send>,
    score: Score<'a>,
    report: &'a mut (dyn FnMut(Event) -> Result<(), E> + Send),
    failure: Option<E>,
    /// The first failed test, with its scenario.
    failed: Option<(Played<'m>, Vec<Label>)>,
}

/// The results so far, as far as they bear on going on.
struct Score<'a> {
    header: &'a Header,
    /// Those beyond the prefix.
    done: BTreeMap<u64, bool>,
    /// The tests from the first on that have all finished, and those of them that did not pass.
    prefix: (u64, u64),
    not_passed: u64,
    /// The mass of the certain stratum that did not pass.
    lost: f64,
    accept_at: Vec<u64>,
    keep_going: bool,
}

impl Score<'_> {
    fn has(&self, number: u64) -> bool {
        number <= self.prefix.0 || self.done.contains_key(&number)
    }

    fn add(&mut self, number: u64, passed: bool) {
        match self.header.strata.as_ref().and_then(|strata| strata.masses.get(number as usize - 1)) {
            _ if passed => {}
            Some(mass) => self.lost += mass,
            None => self.not_passed += 1,
        }
        self.done.insert(number, passed);
        while let Some(passed) = self.done.remove(&(self.prefix.0 + 1)) {
            self.prefix = (self.prefix.0 + 1, self.prefix.1 + u64::from(!passed));
        }
    }

    fn stop(&self) -> Option<Stop> {
        let plan = self.header.plan.as_ref().filter(|plan| plan.is_for_claim())?;
        if self.accept_at.get(self.prefix.1 as usize).is_some_and(|&tests| self.prefix.0 >= tests) {
            return Some(Stop::Accepted);
        }
        let hopeless = match (&self.header.strata, plan.target()) {
            _ if self.keep_going || (self.not_passed <= plan.failures && self.lost == 0.0) => false,
            (Some(strata), Some((reliability, confidence))) => {
                strata.upper_bound(self.lost, self.not_passed, plan.tests, &confidence)
                    > reliability.complement().value()
            }
            _ => true,
        };
        hopeless.then_some(Stop::Hopeless)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Campaign<'a> {
    /// Shows `report` each test as it finishes, and then what shrinking found.
    pub fn run<'m, E: From<Diagnostic> + Send>(
        self,
        source: Source<'_, 'm>,
        report: &mut (dyn FnMut(Event) -> Result<(), E> + Send),
    ) -> Result<Stop, E> {
        let (header, generator) =
            (self.header, if let Source::Model(generator) = source { Some(generator) } else { None });
        let sequential =
            header.plan.as_ref().filter(|plan| plan.sequential).and_then(|plan| Some((plan.target()?, plan.failures)));
        let accept_at = |((reliability, confidence), failures): ((Probability, Probability), u64)| {
            stats::sequential::accept_at(&reliability, &confidence, failures).ok()
        };
        let accept_at = sequential.and_then(accept_at).unwrap_or_default();
        let mut score = Score {
            header,
            done: BTreeMap::new(),
            prefix: (0, 0),
            not_passed: 0,
            lost: 0.0,
            accept_at,
            keep_going: self.keep_going,
        };
        self.done.iter().for_each(|(&number, &passed)| score.add(number, passed));
        let numbers: Box<dyn Iterator<Item = u64> + Send> = match (self.only, generator) {
            (Some(only), _) => Box::new([only].into_iter()),
            (None, Some(generator)) => Box::new(generator.numbers()),
            (None, None) => Box::new(std::iter::empty()),
        };
        let total = score
            .accept_at
            .first()
            .copied()
            .or(generator.map(|_| numbers.size_hint().0 as u64))
            .or(header.plan.as_ref().map(|plan| plan.tests));
        self.job.progress.begin("running tests", total.map(|total| total.saturating_sub(self.done.len() as u64)));
        let restricted = generator.and_then(|generator| Some((generator.machine, generator.restricted()?)));
        let conditional = restricted.map(|(machine, chain)| Conditional::new(machine, chain, self.job)).transpose()?;
        let board = Mutex::new(Board { source, numbers, score, report, failure: None, failed: None });

        let work = || {
            let mut worker = Worker {
                campaign: &self,
                adapter: (self.launch)(),
                generator,
                test_source: None,
                conditional: conditional.as_ref(),
                index: StepIndex::new(&header.catalog),
            };
            // A worker that finds the outcome settled leaves. One whose own result unsettles it carries on.
            if let Some(Err(error)) = std::iter::from_fn(|| worker.next(&board).transpose()).find(Result::is_err) {
                lock(&board).failure.get_or_insert(error);
            }
        };
        heeding(|| {
            std::thread::scope(|scope| {
                (0..self.jobs).map(|_| job::spawn(scope, work)).collect::<Vec<_>>().into_iter().for_each(job::join)
            })
        });
        let board = board.into_inner().unwrap_or_else(PoisonError::into_inner);
        board.failure.map_or(Ok(()), Err)?;
        if is_interrupted() {
            return Ok(Stop::Interrupted);
        }
        if let Some((generator, (failed, labels))) = generator.zip(board.failed).filter(|_| self.shrink) {
            let shorter = super::shrink::shrink(generator, &mut *(self.launch)(), &failed, &labels, self.job)?;
            (board.report)(shorter.as_ref().map_or(Event::Irreducible(&failed), Event::Shrunk))?;
        }
        Ok(board.score.stop().unwrap_or(Stop::Finished))
    }
}

struct Worker<'c, 'a, 'g, 'm> {
    campaign: &'c Campaign<'a>,
    adapter: Box<dyn Adapter + 'a>,
    generator: Option<&'g Generator<'m>>,
    test_source: Option<TestSource<'g, 'm>>,
    conditional: Option<&'c Conditional<'c>>,
    index: StepIndex<'c>,
}

impl<'g, 'm> Worker<'_, '_, 'g, 'm> {
    /// Plays one more test, if there is one to play.
    fn next<E: From<Diagnostic>>(&mut self, board: &Mutex<Board<'_, 'g, 'm, E>>) -> Result<Option<()>, E> {
        let Some((number, saved)) = lock(board).claim(self.campaign.only)? else { return Ok(None) };
        let (played, labels) = match (saved, self.generator) {
            (Some(test), _) => {
                (lock(board).report)(Event::Started(&test.id))?;
                (Player::new(&mut *self.adapter, &self.campaign.header.catalog).play(test, &self.index, None)?, vec![])
            }
            (None, Some(generator)) => self.play_live(generator, number, board)?,
            (None, None) => return Ok(None),
        };
        let mut board = lock(board);
        (board.report)(Event::Played(&played))?;
        board.score.add(number, played.record.verdict == Verdict::Pass);
        if played.record.verdict == Verdict::Fail {
            board.failed.get_or_insert((played, labels));
        }
        Ok(Some(self.campaign.job.progress.advance(1)?))
    }

    fn play_live<E: From<Diagnostic>>(
        &mut self,
        generator: &'g Generator<'m>,
        number: u64,
        board: &Mutex<Board<'_, 'g, 'm, E>>,
    ) -> Result<(Played<'m>, Vec<Label>), E> {
        let test_source = match &mut self.test_source {
            Some(test_source) => test_source,
            none => none.insert(generator.test_source()?),
        };
        let (test, machine) = (test_source.test(number)?, generator.machine);
        let named = |bound_profile: &crate::machine::BoundProfile| {
            bound_profile.profile.map(|profile| machine.model.profiles[profile].name.as_str())
                == test.profile.as_deref()
        };
        let profile = machine.bound_profiles.iter().position(named).unwrap_or(0) as u32;
        (lock(board).report)(Event::Started(&test.id))?;
        let follow = |played: &[Step<'m>]| {
            let lead = self.conditional.map_or(Lead::Usage(profile), |conditional| conditional.lead(profile));
            let mut follower = Follower::new(machine, lead, generator.seed, number, self.campaign.job.max_steps)?;
            test_source
                .labels
                .iter()
                .zip(played)
                .try_for_each(|(label, step)| follower.catch_up(label, step))
                .map(|()| follower)
        };
        let mut played =
            Player::new(&mut *self.adapter, &self.campaign.header.catalog).play(test, &self.index, Some(&follow))?;
        let labels = if played.record.verdict == Verdict::Fail {
            played.followed.take().unwrap_or_else(|| test_source.labels.clone())
        } else {
            vec![]
        };
        Ok((played, labels))
    }
}

impl<'m, E> Board<'_, '_, 'm, E> {
    /// The next test's number, and the test itself if it is a saved one.
    fn claim(&mut self, only: Option<u64>) -> Result<Option<(u64, Option<Test<'m>>)>, Diagnostic> {
        while self.failure.is_none() && self.score.stop().is_none() && !is_interrupted() {
            let next = match &mut self.source {
                Source::Model(_) => self.numbers.next().map(|number| (number, None)),
                Source::Saved(read) => match read()? {
                    Some(test) => {
                        let number = split_id(&test.id)
                            .filter(|(number, _)| *number > 0)
                            .ok_or_else(|| Diagnostic::general(format!("`{}` is no test's id", test.id)))?
                            .0;
                        Some((number, Some(test)))
                    }
                    None => None,
                },
            };
            if next
                .as_ref()
                .is_none_or(|(number, _)| !self.score.has(*number) && only.is_none_or(|only| only == *number))
            {
                return Ok(next);
            }
        }
        Ok(None)
    }
}
