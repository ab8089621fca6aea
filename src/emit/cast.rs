//! Who is at the other end of each step from the system. In each lane, an actor is a party of its own.

use std::collections::BTreeMap;

use super::EmitError;
use super::catalog::Actors;
use super::wording::push_lane;
use crate::suite::{Step, Test};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Party {
    /// Its place among the [`Actors`].
    pub actor: usize,
    pub lane: Option<u8>,
}

impl Party {
    pub(super) fn name(self, actors: &Actors) -> String {
        let mut name = actors.names[self.actor].clone();
        push_lane(&mut name, self.lane);
        name
    }
}

/// The parties of one test.
pub(super) struct Cast {
    /// Who hears a System step that has no addressee.
    user: usize,
    /// Likewise in a lane, from the step with this number on.
    lane_users: BTreeMap<(u8, usize), usize>,
    /// Those who take part in the steps or in their alternatives. There is always one.
    pub present: Vec<Party>,
}

impl Cast {
    pub(super) fn new(actors: &Actors, test: &Test) -> Result<Self, EmitError> {
        let user = actors.first_to_act(test.steps.iter()).unwrap_or(actors.default_user);
        let mut cast = Self { user, lane_users: BTreeMap::new(), present: Vec::new() };
        let mut number = 1;
        // The next `parallel` may give the same lane to someone else.
        for stretch in test.steps.chunk_by(|a, b| a.lane.is_some() == b.lane.is_some()) {
            for lane in stretch.iter().map_while(|step| step.lane) {
                let steps = stretch.iter().filter(|step| step.lane == Some(lane));
                cast.lane_users.entry((lane, number)).or_insert_with(|| actors.first_to_act(steps).unwrap_or(user));
            }
            number += stretch.len();
        }
        let scripted = test.steps.iter().zip(1..);
        let steps =
            scripted.flat_map(|(step, at)| std::iter::once(step).chain(&step.alternatives).map(move |one| (one, at)));
        for (step, at) in steps.chain(test.alternatives.iter().map(|step| (step, number))) {
            let party = cast.party(actors, step, at)?;
            if !cast.present.contains(&party) {
                cast.present.push(party);
            }
        }
        // The user comes first, unless they act in lanes alone. The lanes follow in their order.
        let user = Party { actor: user, lane: None };
        if cast.lane_users.is_empty() && !cast.present.contains(&user) {
            cast.present.push(user);
        }
        cast.present.sort_by_key(|party| (*party != user, party.lane));
        Ok(cast)
    }

    /// That of the step with this number, from 1, or of an alternative to it.
    pub(super) fn party(&self, actors: &Actors, step: &Step, number: usize) -> Result<Party, EmitError> {
        let lane_user = |lane| self.lane_users.range((lane, 0)..=(lane, number)).next_back();
        let user = step.lane.and_then(lane_user).map_or(self.user, |(_, user)| *user);
        Ok(Party { actor: actors.party(step, user)?, lane: step.lane })
    }
}
