//! Looks for a shorter scenario that fails for the same cause: first among the shortest that reach the step at all,
//! and then by leaving out runs of the actors' steps.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::adapter::Adapter;
use super::failure::{Cause, Failure};
use super::follow::{Follower, Stimuli, Stimulus};
use super::interrupt::is_interrupted;
use super::player::{Abort, Player};
use super::replay::replay;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{BoundPartition, Label, Machine, Value};
use crate::model::{Model, SYSTEM_ACTOR, StepId, Symbol};
use crate::sample::{Dice, Generator, Purpose, UniqueNames, shown_values};
use crate::suite::{Record, Step, StepIndex, Verdict, split_id};

/// The tries on the system of the shortest scenarios.
const SHORTEST: usize = 30;
/// The steps of all the tries on the model alone, which come first.
const DRY_RUN_STEPS: usize = 2_000_000;

/// What a search may ask of the system.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub tries: usize,
    /// No try is begun that would likely end later.
    pub until: Option<Instant>,
    /// Whether a scenario counts only if its saved test does not then pass. Otherwise a search ends in a race.
    pub confirms: bool,
}

#[derive(Default)]
pub struct Shrunk {
    pub best: Option<Failure>,
    /// What its saved test came to, if that was played.
    pub replayed: Option<Cause>,
    pub tries: usize,
    /// Whether there was more to try.
    pub is_cut_short: bool,
}

struct Search<'a, 'm> {
    generator: &'a Generator<'m>,
    adapter: &'a mut dyn Adapter,
    failed: &'a Failure,
    found: Shrunk,
    /// Those of the shortest scenario that has failed so far, and all its steps.
    stimuli: VecDeque<Stimulus>,
    steps: usize,
    /// The steps after which a try is given up.
    max_steps: usize,
    allowance: Allowance,
    /// The most that a try has taken, in seconds.
    slowest: Option<f64>,
    dry_run_steps: usize,
    job: &'a Job,
}

/// A failure that was played elsewhere is drawn again. One that has no saved test then gets one, though it is no shorter.
pub fn shrink(
    generator: &Generator,
    adapter: &mut dyn Adapter,
    failed: &Failure,
    allowance: Allowance,
    job: &Job,
) -> Result<Shrunk, Diagnostic> {
    let machine = generator.machine;
    let (stimuli, steps) = match &failed.stimuli {
        Some(stimuli) => (stimuli.iter().map(|(label, step)| stimulus(machine, label, step)).collect(), failed.steps()),
        None => scripted(generator, &failed.record.id)?,
    };
    let (found, max_steps) = (Shrunk::default(), steps.max(failed.steps()) + 100);
    let mut search = Search {
        generator,
        adapter,
        failed,
        found,
        stimuli,
        steps,
        max_steps,
        allowance,
        slowest: None,
        dry_run_steps: 0,
        job,
    };
    job.progress.begin("shrinking", Some(allowance.tries as u64));
    if failed.stimuli.is_none() {
        search.steps = max_steps;
        search.attempt(search.stimuli.clone())?;
    }
    // Other ways to the step may lead through a fault that was set aside.
    let may_roam = generator.header.condition.as_ref().is_none_or(|condition| condition.known.is_empty());
    if let (Some(chain), Some(step), true) = (generator.chain, failed.record.at, may_roam) {
        for stimuli in shortest(machine, chain, StepId::from_raw(step), failed.record.steps.len()) {
            if search.attempt(stimuli)? {
                break;
            }
        }
    }
    while search.leave_out_a_run()? {}
    let mut found = search.found;
    found.best = found.best.filter(|best| best.steps() < failed.steps() || failed.test.is_none());
    Ok(found)
}

/// The stimuli of a test as it is drawn, and how many steps it has.
fn scripted(generator: &Generator, id: &str) -> Result<(VecDeque<Stimulus>, usize), Diagnostic> {
    let mut source = generator.test_source()?;
    let test = source.test(split_id(id).map_or(1, |(number, _)| number))?;
    let of_actors = source.labels.iter().zip(&test.steps).filter(|(_, step)| !step.is_observation());
    Ok((of_actors.map(|(label, step)| stimulus(generator.machine, label, step)).collect(), test.steps.len()))
}

/// A step with the values that it keeps. A system that remembers the failed test must not be sent its unique ones again.
fn stimulus(machine: &Machine, label: &Label, step: &Step) -> Stimulus {
    let mut values = shown_values(step);
    for (value, drawn) in values.iter_mut().zip(&label.values) {
        if matches!(machine.partition(machine.start(), drawn), Some(BoundPartition::Unique(_))) {
            *value = None;
        }
    }
    Stimulus { label: label.clone(), values, takes: step.takes }
}

/// What the stimuli from `start` on may be, if those that were left out before them made an object.
///
/// The later objects of its collection then have numbers that are lower by one. Which are later is not known.
fn renumberings(model: &Model, stimuli: &VecDeque<Stimulus>, start: usize) -> Vec<VecDeque<Stimulus>> {
    let named = stimuli.range(start..).flat_map(|stimulus| &stimulus.label.values);
    let objects: BTreeSet<Symbol> =
        named.filter_map(|value| if let Value::Symbol(symbol) = value { Some(*symbol) } else { None }).collect();
    let lowered_from = |first: Symbol| {
        let all = &model.classes[model.collection_of(first)?].objects;
        let lowered = first..=*all.last().filter(|_| first != all[0])?;
        let mut stimuli = stimuli.clone();
        for value in stimuli.range_mut(start..).flat_map(|stimulus| &mut stimulus.label.values) {
            if let Value::Symbol(object) = value
                && lowered.contains(object)
            {
                *object = Symbol::new(object.index() - 1);
            }
        }
        Some(stimuli)
    };
    objects.into_iter().filter_map(lowered_from).collect()
}

/// The stimuli of the ways to a step that have fewer than `limit` steps before it, the shortest first.
fn shortest(machine: &Machine, chain: &Chain, step: StepId, limit: usize) -> Vec<VecDeque<Stimulus>> {
    let ways = chain.shortest_ways();
    let steps_before = |arc: usize| ways[chain.source(arc) as usize].0 as usize;
    let takes_step = |arc: usize| chain.label(&chain.arcs()[arc]).is_some_and(|label| chain.labels[label].step == step);
    let mut arcs: Vec<usize> =
        (0..chain.arcs().len()).filter(|&arc| takes_step(arc) && steps_before(arc) < limit).collect();
    arcs.sort_by_key(|&arc| steps_before(arc));
    let stimuli_to = |arc: usize| {
        let labels = chain.script(machine, chain.way_to(chain.source(arc), &ways).into_iter().chain([arc])).labels;
        let of_actors = labels.into_iter().filter(|label| machine.model.steps[label.step].actor != SYSTEM_ACTOR);
        of_actors.map(|label| Stimulus { label, values: vec![], takes: None }).collect()
    };
    arcs.into_iter().take(SHORTEST).map(stimuli_to).collect()
}

/// Results that were written with no cause tell only the step.
fn fails_alike(tried: &Record, failed: &Record) -> bool {
    let (tried, wanted) = (Cause::of(tried), Cause::of(failed));
    tried == wanted || failed.cause.is_none() && Cause { what: wanted.what.clone(), ..tried } == wanted
}

impl<'m> Search<'_, 'm> {
    /// Tries the stimuli without each run of them, the longest run first. It tells whether one could be left out.
    fn leave_out_a_run(&mut self) -> Result<bool, Diagnostic> {
        let count = self.stimuli.len();
        for length in (1..count).rev() {
            for start in 0..=count - length {
                self.found.is_cut_short |= self.dry_run_steps > DRY_RUN_STEPS || self.is_out_of_time(0.0);
                if self.found.is_cut_short {
                    return Ok(false);
                }
                let mut fewer = self.stimuli.clone();
                fewer.drain(start..start + length);
                let versions = if self.is_allowed(&fewer)? {
                    vec![fewer]
                } else {
                    renumberings(&self.generator.machine.model, &fewer, start)
                };
                for version in versions {
                    if self.attempt(version)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    fn follower(&self, stimuli: &VecDeque<Stimulus>) -> Result<Follower<'m, 'm>, Diagnostic> {
        let (number, tag) = split_id(&self.failed.record.id).unwrap_or_default();
        let names = UniqueNames::new(number, &format!("s{}n", self.found.tries), tag);
        let (stimuli, dice) = (Stimuli::Listed(stimuli.clone()), Dice::new(0, 0, Purpose::Detour));
        Follower::new(self.generator.machine, stimuli, dice, names, self.max_steps)
    }

    /// Whether the model allows these steps, and can then come to the step that failed.
    fn is_allowed(&mut self, stimuli: &VecDeque<Stimulus>) -> Result<bool, Diagnostic> {
        self.dry_run_steps += stimuli.len() + 1;
        match self.follower(stimuli)?.dry_run(self.failed.record.at.map(StepId::from_raw)) {
            Ok(may_fail_alike) => Ok(may_fail_alike),
            Err(Abort::Halt(_)) => Ok(false),
            Err(Abort::Model(error)) => Err(error),
        }
    }

    fn is_out_of_time(&self, seconds: f64) -> bool {
        let ends = Instant::now() + Duration::from_secs_f64(seconds);
        is_interrupted() || self.allowance.until.is_some_and(|until| ends > until)
    }

    /// Whether a try with so many stimuli is within the allowance. Until one has been made, the failed test tells its time.
    fn may_try(&mut self, stimuli: usize) -> bool {
        let part = (stimuli + 1) as f64 / (self.stimuli.len() + 1) as f64;
        let plays = 1 + usize::from(self.allowance.confirms);
        let seconds = self.slowest.unwrap_or(self.failed.seconds * part) * plays as f64;
        self.found.is_cut_short |= self.found.tries + plays > self.allowance.tries || self.is_out_of_time(seconds);
        !self.found.is_cut_short
    }

    /// Tries these steps on the system if the model allows them, and keeps them if they fail alike and sooner.
    fn attempt(&mut self, mut stimuli: VecDeque<Stimulus>) -> Result<bool, Diagnostic> {
        let (header, failed) = (&self.generator.header, self.failed);
        if self.found.is_cut_short || !self.is_allowed(&stimuli)? || !self.may_try(stimuli.len()) {
            return Ok(false);
        }
        self.found.tries += 1;
        self.job.progress.advance(1)?;
        let mut follower = self.follower(&stimuli)?;
        let (began, mut player) = (Instant::now(), Player::new(self.adapter, &header.catalog));
        let ending = match player.reset(&failed.record.id) {
            Ok(()) => follower.lead(&mut player),
            Err(halt) => Err(halt.into()),
        };
        // A try that runs on for too long is merely no shorter.
        let played = player.finish(&failed.record.id, ending, &StepIndex::new(&header.catalog));
        self.slowest = Some(began.elapsed().as_secs_f64().max(self.slowest.unwrap_or(0.0)));
        let Ok(mut played) = played else { return Ok(false) };
        self.found.is_cut_short |= played.is_rig_down;
        let steps = played.steps.len() + usize::from(played.at.is_some());
        if !fails_alike(&played.record, &failed.record) || steps >= self.steps {
            return Ok(false);
        }
        stimuli.truncate(played.steps.iter().chain(&played.at).filter(|step| !step.is_observation()).count());
        played.replay = follower.replay(&played).ok();
        played.labels = follower.labels;
        played.record.blamed = failed.record.blamed.clone();
        played.record.cause = Some(Cause::of(&failed.record).what);
        let shorter = Failure::of(&played, &header.catalog);
        let saved = shorter.as_ref().and_then(|shorter| shorter.test.as_ref()).filter(|_| self.allowance.confirms);
        let mut replayed = None;
        if let Some(saved) = saved {
            self.allowance.tries -= 1;
            replayed = Some(replay(saved, &header.catalog, self.adapter)?);
        }
        if replayed.as_ref().is_some_and(|cause| cause.verdict == Verdict::Pass) {
            return Ok(false);
        }
        (self.stimuli, self.steps, self.found.best, self.found.replayed) = (stimuli, steps, shorter, replayed);
        Ok(true)
    }
}
