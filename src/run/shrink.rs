//! Looks for a shorter scenario that fails at the same step: first among the shortest that reach the step at all,
//! and then by leaving out runs of the actors' steps.

use std::collections::{BTreeSet, VecDeque};

use super::adapter::Adapter;
use super::follow::{Follower, Stimuli, Stimulus};
use super::player::{Abort, Played, Player};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{BoundPartition, Label, Machine, Value};
use crate::model::{Model, SYSTEM_ACTOR, StepId, Symbol};
use crate::sample::{Dice, Generator, Purpose, UniqueNames, shown_values};
use crate::suite::{Step, StepIndex, Verdict, split_id};

/// The tries on the system: in all, and of the shortest scenarios.
const TRIES: usize = 300;
const SHORTEST: usize = 30;
/// The steps of all the tries on the model alone, which come first.
const DRY_RUN_STEPS: usize = 2_000_000;

struct Search<'a, 'm> {
    generator: &'a Generator<'m>,
    adapter: &'a mut dyn Adapter,
    failed: &'a Played<'m>,
    best: Option<Played<'m>>,
    /// Those of the shortest scenario that has failed so far.
    stimuli: VecDeque<Stimulus>,
    tries: usize,
    dry_run_steps: usize,
    job: &'a Job,
}

/// `labels` are the failed test's, and include any stimulus at which it failed.
pub(super) fn shrink<'m>(
    generator: &Generator<'m>,
    adapter: &mut dyn Adapter,
    failed: &Played<'m>,
    labels: &[Label],
    job: &Job,
) -> Result<Option<Played<'m>>, Diagnostic> {
    let mut stimuli = VecDeque::new();
    for (label, step) in labels.iter().zip(failed.steps.iter().chain(&failed.at)) {
        if !step.is_observation() {
            stimuli.push_back(stimulus(generator.machine, label, step));
        }
    }
    let mut search = Search { generator, adapter, failed, best: None, stimuli, tries: 0, dry_run_steps: 0, job };
    job.progress.begin("shrinking", Some(TRIES as u64));
    if let (Some(chain), Some(step)) = (generator.chain, failed.record.at) {
        for stimuli in shortest(generator.machine, chain, StepId::from_raw(step), failed.steps.len()) {
            if search.attempt(stimuli)? {
                break;
            }
        }
    }
    while search.leave_out_a_run()? {}
    Ok(search.best)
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

impl<'m> Search<'_, 'm> {
    /// Tries the stimuli without each run of them, the longest run first. It tells whether one could be left out.
    fn leave_out_a_run(&mut self) -> Result<bool, Diagnostic> {
        let count = self.stimuli.len();
        for length in (1..count).rev() {
            for start in 0..=count - length {
                if self.tries >= TRIES || self.dry_run_steps > DRY_RUN_STEPS {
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
        let names = UniqueNames::new(number, &format!("s{}n", self.tries), tag);
        let (stimuli, dice) = (Stimuli::Listed(stimuli.clone()), Dice::new(0, 0, Purpose::Detour));
        Follower::new(self.generator.machine, stimuli, dice, names, self.failed.steps.len() + 100)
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

    /// Tries these steps on the system if the model allows them, and keeps them if they fail alike and sooner.
    fn attempt(&mut self, mut stimuli: VecDeque<Stimulus>) -> Result<bool, Diagnostic> {
        let (header, failed) = (&self.generator.header, self.failed);
        if self.tries >= TRIES || !self.is_allowed(&stimuli)? {
            return Ok(false);
        }
        self.tries += 1;
        self.job.progress.advance(1)?;
        let mut follower = self.follower(&stimuli)?;
        let mut player = Player::new(self.adapter, &header.catalog);
        let ending = match player.reset(&failed.record.id) {
            Ok(()) => follower.lead(&mut player),
            Err(halt) => Err(halt.into()),
        };
        // A try that runs on for too long is merely no shorter.
        let Ok(played) = player.finish(&failed.record.id, ending, &StepIndex::new(&header.catalog)) else {
            return Ok(false);
        };
        if played.is_rig_down {
            self.tries = TRIES;
        }
        let fails_alike = played.record.verdict == Verdict::Fail && played.record.at == failed.record.at;
        let is_better = fails_alike && played.steps.len() < self.best.as_ref().unwrap_or(failed).steps.len();
        if is_better {
            stimuli.truncate(played.steps.iter().chain(&played.at).filter(|step| !step.is_observation()).count());
            self.stimuli = stimuli;
            self.best = Some(played);
        }
        Ok(is_better)
    }
}
