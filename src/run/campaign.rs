//! Runs the tests of a suite on several adapters side by side, until they are done or the outcome is settled.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::adapter::{Adapter, Launch};
use super::follow::{Conditional, Follower, Stimuli};
use super::interrupt::{interruptibly, is_interrupted};
use super::player::{Played, Player};
use super::score::{Score, Stop};
use super::script::play;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::{self, Job};
use crate::machine::Machine;
use crate::sample::{Dice, Generator, Purpose, TestSource, UniqueNames};
use crate::suite::{Header, StepIndex, Test, Verdict, split_id};

/// With `keep_going`, the tests in a row that a rig cannot start before it gets no more. Otherwise one is enough.
const LOST_IN_A_ROW: u32 = 3;

/// Where the tests come from.
pub enum Source<'g, 'm> {
    /// Drawn from the model, which lets them follow the system's own choices.
    Model(&'g Generator<'m>),
    Saved(Box<dyn FnMut() -> Result<Option<Test<'static>>, Diagnostic> + Send + 'g>),
}

/// What a run reports.
pub enum Event<'a, 'm> {
    /// The test with this id is about to begin.
    Started(&'a str),
    Played(&'a Played<'m>),
    /// An adapter gets no more tests, since it cannot start them.
    RigDown,
}

pub struct Campaign<'a> {
    pub header: &'a Header,
    pub launch: &'a Launch<'a>,
    pub jobs: usize,
    /// Whether to go on when the plan can no longer be met.
    pub keep_going: bool,
    /// One test to run alone.
    pub only: Option<u64>,
    /// For each test that has a result already, whether it passed.
    pub done: BTreeMap<u64, bool>,
    pub job: &'a Job,
}

/// What the workers share.
struct Shared<'a, 'g, 'm, E> {
    source: Source<'g, 'm>,
    /// Those of the tests that are still to be drawn from the model.
    numbers: Box<dyn Iterator<Item = u64> + Send>,
    score: Score<'a>,
    report: &'a mut (dyn FnMut(Event) -> Result<(), E> + Send),
    /// The first that any worker met. It ends the run.
    error: Option<E>,
    /// The workers that have left because their rig is down.
    rigs_down: usize,
}

/// A test that a worker is to play.
struct Task<'m> {
    number: u64,
    /// A test from the model is drawn by its worker, outside the lock.
    saved: Option<Test<'m>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Campaign<'_> {
    /// Shows `report` each test as it finishes.
    pub fn run<'m, E: From<Diagnostic> + Send>(
        self,
        source: Source<'_, 'm>,
        report: &mut (dyn FnMut(Event) -> Result<(), E> + Send),
    ) -> Result<Stop, E> {
        let generator = match source {
            Source::Model(generator) => Some(generator),
            Source::Saved(_) => None,
        };
        let mut score = Score::new(self.header, self.keep_going);
        for (&number, &passed) in &self.done {
            score.add(number, passed);
        }
        let numbers: Box<dyn Iterator<Item = u64> + Send> = match (self.only, generator) {
            (Some(only), _) => Box::new(std::iter::once(only)),
            (None, Some(generator)) => Box::new(generator.numbers()),
            (None, None) => Box::new(std::iter::empty()),
        };
        let planned = match generator {
            Some(_) => Some(numbers.size_hint().0 as u64),
            None => self.header.plan.as_ref().map(|plan| plan.tests),
        };
        let total = score.earliest_acceptance().or(planned);
        self.job.progress.begin("running tests", total.map(|total| total.saturating_sub(self.done.len() as u64)));
        let conditional = generator.map(|generator| self.conditional(generator)).transpose()?.flatten();

        let shared = Mutex::new(Shared { source, numbers, score, report, error: None, rigs_down: 0 });
        self.side_by_side(|| {
            let mut worker = Worker::new(&self, generator, conditional.as_ref());
            if let Err(error) = worker.work(&shared) {
                lock(&shared).error.get_or_insert(error);
            }
        });
        let mut shared = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = shared.error.take() {
            return Err(error);
        }
        if is_interrupted() {
            return Ok(Stop::Interrupted);
        }
        if shared.rigs_down == self.jobs && shared.next_task(self.only)?.is_some() {
            return Ok(Stop::RigDown);
        }
        Ok(shared.score.stop().unwrap_or(Stop::Finished))
    }

    /// Gives `caller` a function that plays any one test on this thread. Which, and how often, is the caller's affair.
    #[cfg(feature = "internals")]
    pub fn on_demand<'m, T>(
        &self,
        generator: &Generator<'m>,
        caller: impl FnOnce(&mut dyn FnMut(u64) -> Result<Played<'m>, Diagnostic>) -> T,
    ) -> Result<T, Diagnostic> {
        let conditional = self.conditional(generator)?;
        let mut worker = Worker::new(self, Some(generator), conditional.as_ref());
        Ok(caller(&mut |number| worker.play_live(generator, number, |_| Ok(()))))
    }

    /// What keeps a test that follows the system within the uses that its sample is drawn from.
    fn conditional<'g>(&self, generator: &'g Generator) -> Result<Option<Conditional<'g>>, Diagnostic> {
        let chain = generator.restricted().filter(|_| generator.steering().is_none());
        chain.map(|chain| Conditional::new(generator.machine, chain, self.job)).transpose()
    }

    /// Does the work on a thread for each job, and waits for them all.
    fn side_by_side(&self, work: impl Fn() + Sync) {
        interruptibly(|| {
            std::thread::scope(|scope| {
                let threads: Vec<_> = (0..self.jobs).map(|_| job::spawn(scope, &work)).collect();
                for thread in threads {
                    job::join(thread);
                }
            });
        });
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

impl<'c, 'a, 'g, 'm> Worker<'c, 'a, 'g, 'm> {
    fn new(
        campaign: &'c Campaign<'a>,
        generator: Option<&'g Generator<'m>>,
        conditional: Option<&'c Conditional<'c>>,
    ) -> Self {
        let index = StepIndex::new(&campaign.header.catalog);
        Worker { campaign, adapter: (campaign.launch)(), generator, test_source: None, conditional, index }
    }

    /// A worker that finds the outcome settled leaves. One whose own result unsettles it carries on.
    ///
    /// One whose rig is down leaves too, since each test that it took would count against the claim.
    fn work<E: From<Diagnostic>>(&mut self, shared: &Mutex<Shared<'_, 'g, 'm, E>>) -> Result<(), E> {
        let mut lost = 0;
        loop {
            let Some(task) = lock(shared).next_task(self.campaign.only)? else { return Ok(()) };
            let played = match (task.saved, self.generator) {
                (Some(test), _) => {
                    (lock(shared).report)(Event::Started(&test.id))?;
                    let player = Player::new(&mut *self.adapter, &self.campaign.header.catalog);
                    play(player, test, &self.index, None)?
                }
                (None, Some(generator)) => {
                    self.play_live(generator, task.number, |id| (lock(shared).report)(Event::Started(id)))?
                }
                (None, None) => return Ok(()),
            };
            let mut shared = lock(shared);
            (shared.report)(Event::Played(&played))?;
            shared.score.add(task.number, played.record.verdict == Verdict::Pass);
            lost = if played.is_rig_down { lost + 1 } else { 0 };
            self.campaign.job.progress.advance(1)?;
            if lost >= if self.campaign.keep_going { LOST_IN_A_ROW } else { 1 } {
                shared.rigs_down += 1;
                return (shared.report)(Event::RigDown);
            }
        }
    }

    /// Draws a test and plays it. If it fails, its scenario comes with it.
    fn play_live<E: From<Diagnostic>>(
        &mut self,
        generator: &'g Generator<'m>,
        number: u64,
        started: impl FnOnce(&str) -> Result<(), E>,
    ) -> Result<Played<'m>, E> {
        let test_source = match &mut self.test_source {
            Some(test_source) => test_source,
            none => none.insert(generator.test_source()?),
        };
        let test = test_source.test(number)?;
        let bound_profile = bound_profile_of(&test, generator.machine);
        started(&test.id)?;
        let follow = |player: &Player<'_, 'm>| {
            let stimuli = match (generator.steering(), self.conditional) {
                (Some(steering), _) => Stimuli::Steered(bound_profile, 0, steering),
                (None, Some(conditional)) => conditional.stimuli(bound_profile),
                (None, None) => Stimuli::Usage(bound_profile),
            };
            let max_steps = self.campaign.job.max_steps;
            let (dice, names) = (
                Dice::new(generator.seed, number, Purpose::Detour),
                UniqueNames::new(number, "d", &generator.header.tag),
            );
            let mut follower = Follower::new(generator.machine, stimuli, dice, names, max_steps)?;
            for ((label, step), &took) in test_source.labels.iter().zip(&player.steps).zip(&player.times) {
                follower.catch_up(label, step, &test_source.builder.hidden_draws, took)?;
            }
            Ok(follower)
        };
        let player = Player::new(&mut *self.adapter, &self.campaign.header.catalog);
        let mut played = play(player, test, &self.index, Some(&follow))?;
        if played.record.verdict != Verdict::Pass && played.labels.is_empty() {
            played.labels = test_source.labels.clone();
        }
        Ok(played)
    }
}

fn bound_profile_of(test: &Test, machine: &Machine) -> u32 {
    let profiles = &machine.model.profiles;
    let mut names = machine.bound_profiles.iter().map(|bound| bound.profile.map(|id| profiles[id].name.as_str()));
    names.position(|name| name == test.profile.as_deref()).unwrap_or(0) as u32
}

impl<'m, E> Shared<'_, '_, 'm, E> {
    /// The next test that has no result, unless the run is to stop.
    fn next_task(&mut self, only: Option<u64>) -> Result<Option<Task<'m>>, Diagnostic> {
        while self.error.is_none() && self.score.stop().is_none() && !is_interrupted() {
            let Some(task) = self.read_task()? else { break };
            if !self.score.has(task.number) && only.is_none_or(|only| only == task.number) {
                return Ok(Some(task));
            }
        }
        Ok(None)
    }

    fn read_task(&mut self) -> Result<Option<Task<'m>>, Diagnostic> {
        let Source::Saved(read) = &mut self.source else {
            return Ok(self.numbers.next().map(|number| Task { number, saved: None }));
        };
        let Some(test) = read()? else { return Ok(None) };
        match split_id(&test.id) {
            Some((number @ 1.., _)) => Ok(Some(Task { number, saved: Some(test) })),
            _ => Err(Diagnostic::general(format!("`{}` is no test's id", test.id))),
        }
    }
}
