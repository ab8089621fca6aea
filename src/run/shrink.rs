//! Looks for a shorter scenario that fails at the same step: first among the shortest that reach the step at all,
//! and then by leaving out runs of the actors' steps.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::adapter::Adapter;
use super::follow::{Follower, Lead, values};
use super::play::{Abort, Played, Player};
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
const REHEARSED_STEPS: usize = 2_000_000;

/// The actors' steps, with any concrete values that they must keep.
type Wishes = VecDeque<(Label, Vec<Option<Json>>)>;

struct Search<'a, 'm> {
    generator: &'a Generator<'m>,
    adapter: &'a mut dyn Adapter,
    failed: &'a Played<'m>,
    best: Option<Played<'m>>,
    wishes: Wishes,
    tries: usize,
    rehearsed: usize,
    job: &'a Job,
}

/// `labels` are the failed test's, and include any stimulus at which it failed.
pub fn shrink<'m>(
    generator: &Generator<'m>,
    adapter: &mut dyn Adapter,
    failed: &Played<'m>,
    labels: &[Label],
    job: &Job,
) -> Result<Option<Played<'m>>, Diagnostic> {
    let stimuli = labels.iter().zip(failed.steps.iter().chain(&failed.at)).filter(|(_, step)| !step.is_observation());
    let wishes = stimuli.map(|(label, step)| (label.clone(), values(step))).collect();
    let mut search = Search { generator, adapter, failed, best: None, wishes, tries: 0, rehearsed: 0, job };
    job.progress.begin("shrinking", Some(TRIES as u64));
    let shortest = generator
        .chain
        .zip(failed.record.at)
        .map(|(chain, step)| shortest(&generator.machine.model, chain, StepId::from_raw(step), failed.steps.len()));
    for wishes in shortest.into_iter().flatten() {
        if search.attempt(wishes)? {
            break;
        }
    }
    'shorter: loop {
        let count = search.wishes.len();
        let runs = (1..count).rev().flat_map(|length| (0..=count - length).map(move |start| start..start + length));
        for run in runs {
            if search.tries >= TRIES || search.rehearsed > REHEARSED_STEPS {
                break;
            }
            let mut fewer = search.wishes.clone();
            fewer.drain(run);
            if search.attempt(fewer)? {
                continue 'shorter;
            }
        }
        return Ok(search.best);
    }
}

/// The ways to a step that have fewer than `limit` steps before it, the shortest first.
fn shortest(model: &Model, chain: &Chain, step: StepId, limit: usize) -> Vec<Wishes> {
    let ways = chain.shortest_ways();
    let takes = |arc: &usize| chain.label(&chain.arcs()[*arc]).is_some_and(|label| chain.labels[label].step == step);
    let mut arcs: Vec<(usize, usize)> =
        (0..chain.arcs().len()).filter(takes).map(|arc| (ways[chain.source(arc) as usize].0 as usize, arc)).collect();
    arcs.sort_unstable();
    let wishes = |(_, arc): (usize, usize)| {
        let labels = chain.script(chain.way_to(chain.source(arc), &ways).into_iter().chain([arc])).labels;
        labels
            .into_iter()
            .filter(|label| model.steps[label.step].actor != SYSTEM_ACTOR)
            .map(|label| (label, vec![]))
            .collect()
    };
    arcs.into_iter().filter(|(steps, _)| *steps < limit).take(SHORTEST).map(wishes).collect()
}

impl Search<'_, '_> {
    /// Tries these steps on the system if the model allows them, and keeps them if they fail alike and sooner.
    fn attempt(&mut self, mut wishes: Wishes) -> Result<bool, Diagnostic> {
        let (Generator { machine, header, .. }, failed) = (self.generator, self.failed);
        let follower = || Follower::new(machine, Lead::Wishes(wishes.clone()), 0, 0, failed.steps.len() + 100);
        self.rehearsed += wishes.len() + 1;
        match follower()?.rehearse() {
            Ok(()) => self.tries += 1,
            Err(Abort::Halt(_)) => return Ok(false),
            Err(Abort::Model(error)) => return Err(error),
        }
        self.job.progress.advance(1)?;
        let (mut player, mut leader) = (Player::new(self.adapter, &header.catalog), follower()?);
        let ending = player.reset(&failed.record.id).map_err(Abort::from).and_then(|()| leader.lead(&mut player));
        // A try that runs on for too long is merely no shorter.
        let Ok(played) = player.finish(&failed.record.id, ending, &StepIndex::new(&header.catalog)) else {
            return Ok(false);
        };
        let alike = (played.record.verdict, played.record.at) == (Verdict::Fail, failed.record.at);
        let better = alike && played.steps.len() < self.best.as_ref().unwrap_or(failed).steps.len();
        if better {
            wishes.truncate(played.steps.iter().chain(&played.at).filter(|step| !step.is_observation()).count());
            (self.wishes, self.best) = (wishes, Some(played));
        }
        Ok(better)
    }
}
