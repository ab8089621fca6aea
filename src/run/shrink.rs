//! Looks for a shorter scenario that fails at the same step: first among the shortest that reach the step at all,
//! and then by leaving out runs of the actors' steps.

use std::collections::VecDeque;

use super::adapter::Adapter;
use super::follow::{Follower, Stimuli, Stimulus, values};
use super::player::{Abort, Played, Player};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::Label;
use crate::model::{Model, SYSTEM_ACTOR, StepId};
use crate::sample::Generator;
use crate::suite::{StepIndex, Verdict};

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
            stimuli.push_back(Stimulus { label: label.clone(), values: values(step) });
        }
    }
    let mut search = Search { generator, adapter, failed, best: None, stimuli, tries: 0, dry_run_steps: 0, job };
    job.progress.begin("shrinking", Some(TRIES as u64));
    if let (Some(chain), Some(step)) = (generator.chain, failed.record.at) {
        for stimuli in shortest(&generator.machine.model, chain, StepId::from_raw(step), failed.steps.len()) {
            if search.attempt(stimuli)? {
                break;
            }
        }
    }
    while search.leave_out_a_run()? {}
    Ok(search.best)
}

/// The stimuli of the ways to a step that have fewer than `limit` steps before it, the shortest first.
fn shortest(model: &Model, chain: &Chain, step: StepId, limit: usize) -> Vec<VecDeque<Stimulus>> {
    let ways = chain.shortest_ways();
    let steps_before = |arc: usize| ways[chain.source(arc) as usize].0 as usize;
    let takes_step = |arc: usize| chain.label(&chain.arcs()[arc]).is_some_and(|label| chain.labels[label].step == step);
    let mut arcs: Vec<usize> =
        (0..chain.arcs().len()).filter(|&arc| takes_step(arc) && steps_before(arc) < limit).collect();
    arcs.sort_by_key(|&arc| steps_before(arc));
    let stimuli_to = |arc: usize| {
        let labels = chain.script(chain.way_to(chain.source(arc), &ways).into_iter().chain([arc])).labels;
        let of_actors = labels.into_iter().filter(|label| model.steps[label.step].actor != SYSTEM_ACTOR);
        of_actors.map(|label| Stimulus { label, values: vec![] }).collect()
    };
    arcs.into_iter().take(SHORTEST).map(stimuli_to).collect()
}

impl Search<'_, '_> {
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
                if self.attempt(fewer)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Tries these steps on the system if the model allows them, and keeps them if they fail alike and sooner.
    fn attempt(&mut self, mut stimuli: VecDeque<Stimulus>) -> Result<bool, Diagnostic> {
        let Generator { machine, header, .. } = self.generator;
        let failed = self.failed;
        let new_follower = || Follower::new(machine, Stimuli::Listed(stimuli.clone()), 0, 0, failed.steps.len() + 100);
        self.dry_run_steps += stimuli.len() + 1;
        match new_follower()?.dry_run() {
            Ok(()) => self.tries += 1,
            Err(Abort::Halt(_)) => return Ok(false),
            Err(Abort::Model(error)) => return Err(error),
        }
        self.job.progress.advance(1)?;
        let mut player = Player::new(self.adapter, &header.catalog);
        let mut follower = new_follower()?;
        let ending = match player.reset(&failed.record.id) {
            Ok(()) => follower.lead(&mut player),
            Err(halt) => Err(halt.into()),
        };
        // A try that runs on for too long is merely no shorter.
        let Ok(played) = player.finish(&failed.record.id, ending, &StepIndex::new(&header.catalog)) else {
            return Ok(false);
        };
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
