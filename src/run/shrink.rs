//! Looks for a shorter scenario that fails at the same step, by leaving out runs of the actors' steps.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::adapter::Adapter;
use super::follow::{Follower, Lead, values};
use super::play::{Break, Played, Player};
use crate::diagnostic::Diagnostic;
use crate::job::Job;
use crate::machine::{Label, Machine};
use crate::suite::{Catalog, StepIndex, Verdict};

/// The tries on the system, and the steps of the tries on the model alone that come before each.
const TRIES: usize = 300;
const REHEARSED_STEPS: usize = 2_000_000;

type Wishes = VecDeque<(Label, Vec<Json>)>;

/// `labels` are the failed test's, and include any stimulus at which it failed.
pub fn shrink<'m>(
    machine: &'m Machine,
    catalog: &Catalog,
    adapter: &mut dyn Adapter,
    failed: &Played<'m>,
    labels: &[Label],
    job: &Job,
) -> Result<Option<Played<'m>>, Diagnostic> {
    let stimuli = labels.iter().zip(failed.steps.iter().chain(&failed.at)).filter(|(_, step)| !step.is_observation());
    let mut wishes: Wishes = stimuli.map(|(label, step)| (label.clone(), values(step))).collect();
    let follower =
        |wishes: &Wishes| Follower::new(machine, Lead::Wishes(wishes.clone()), 0, 0, failed.steps.len() + 100);
    let (index, mut best, mut tries, mut rehearsed) = (StepIndex::new(catalog), None::<Played>, 0, 0);
    job.progress.begin("shrinking", Some(TRIES as u64));
    'shorter: loop {
        let count = wishes.len();
        for (start, length) in
            (1..count).rev().flat_map(|length| (0..=count - length).map(move |start| (start, length)))
        {
            let mut fewer = wishes.clone();
            fewer.drain(start..start + length);
            rehearsed += fewer.len() + 1;
            if tries == TRIES || rehearsed > REHEARSED_STEPS {
                break;
            }
            match follower(&fewer)?.rehearse() {
                Ok(_) => tries += 1,
                Err(Break::Halt(_)) => continue,
                Err(Break::Model(error)) => return Err(error),
            }
            job.progress.advance(1)?;
            let (mut player, mut leader) = (Player::new(adapter, catalog), follower(&fewer)?);
            let ending = player.reset(&failed.record.id).map_err(Break::from).and_then(|()| leader.lead(&mut player));
            // A try that runs on for too long is merely no shorter.
            let Ok(played) = player.finish(&failed.record.id, ending, &index) else { continue };
            if (played.record.verdict, played.record.at) == (Verdict::Fail, failed.record.at)
                && played.steps.len() < best.as_ref().unwrap_or(failed).steps.len()
            {
                fewer.truncate(played.steps.iter().chain(&played.at).filter(|step| !step.is_observation()).count());
                (wishes, best) = (fewer, Some(played));
                continue 'shorter;
            }
        }
        return Ok(best);
    }
}
