//! The chain as an observer sees it: from a state, each next step with all the silent ways to it summed.

use super::*;
use crate::diagnostic::Diagnostic;
use crate::figures::count;
use crate::job::Job;

/// A next step and where it leads, or the end of the use.
#[derive(Clone, Copy, Debug)]
pub struct Hop {
    /// What is seen of it. It is [`Hop::END`] where the use ends instead.
    pub sight: u32,
    pub target: StateId,
    pub probability: f64,
}

impl Hop {
    pub const END: u32 = u32::MAX;
}

/// Each row is sorted by sight and then by target, and holds no pair twice.
pub struct Stepwise {
    offsets: Vec<usize>,
    hops: Vec<Hop>,
    _claim: Claim,
}

impl Stepwise {
    /// `sight` tells what is seen of a label: itself, or less.
    pub fn new(chain: &Chain, sight: impl Fn(LabelId) -> u32, job: &Job) -> Result<Stepwise, Diagnostic> {
        let memory = Memory::new("following this model step by step", job);
        let mut claim = memory.claim(chain.states() * (2 * size_of::<usize>() + size_of::<Option<f64>>() + 1))?;
        // A state that only silent arcs lead to is never seen.
        let mut seen = vec![false; chain.states()];
        seen[START as usize] = true;
        chain
            .arcs
            .iter()
            .filter(|arc| !chain.is_silent(arc) && arc.target != EXIT)
            .for_each(|arc| seen[arc.target as usize] = true);
        let (mut offsets, mut hops, mut row) = (vec![0], Vec::new(), Vec::new());
        let mut closure = Closure::new(chain, |a: f64, b| a + b);
        let limit = chain.arcs.len().max(job.max_states * 5);
        for (state, seen) in seen.into_iter().enumerate() {
            if seen {
                closure.add(state as StateId, 1.0);
                let hop = |weight: f64, arc: &Arc| Hop {
                    sight: chain.label(arc).map_or(Hop::END, &sight),
                    target: arc.target,
                    probability: weight * arc.probability,
                };
                closure.run(
                    |weight, arc| weight * chain.arcs[arc].probability,
                    |weight, _, arc| row.push(hop(weight, arc)),
                );
                claim.reserve(&mut hops, row.len())?;
                hops.extend(merged(&mut row));
                row.clear();
            }
            if hops.len() > limit {
                let message = format!(
                    "the steps of this model can follow one another in over {} ways (--max-states)",
                    count(limit as u64)
                );
                return Err(Diagnostic::general(message)
                    .help("raise the limit, or put steps between the choices that follow one another"));
            }
            offsets.push(hops.len());
        }
        Ok(Stepwise { offsets, hops, _claim: claim })
    }

    /// The row of the start, for the uses that draw this instance. It totals their part of all uses.
    pub fn first(chain: &Chain, instance: u32) -> Vec<Hop> {
        let along = |weight: f64, arc: &Arc| if chain.allows(arc, instance) { weight * arc.probability } else { 0.0 };
        let (mut closure, mut row) = (Closure::new(chain, |a: f64, b| a + b), Vec::new());
        closure.add(START, 1.0);
        closure.run(
            |weight, arc| along(weight, &chain.arcs[arc]),
            |weight, _, arc| {
                let sight = chain.label(arc).unwrap_or(Hop::END);
                row.push(Hop { sight, target: arc.target, probability: along(weight, arc) });
            },
        );
        merged(&mut row).filter(|hop| hop.probability > 0.0).collect()
    }

    pub fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    /// After the exit, only the end is seen.
    pub fn from(&self, state: StateId) -> &[Hop] {
        match state {
            EXIT => &[Hop { sight: Hop::END, target: EXIT, probability: 1.0 }],
            _ => &self.hops[self.offsets[state as usize]..self.offsets[state as usize + 1]],
        }
    }

    /// Puts into `next` the hops from these weighted states, sorted and summed like a row.
    pub fn onward(&self, states: impl Iterator<Item = (StateId, f64)>, next: &mut Vec<Hop>) {
        let mut all: Vec<Hop> = states
            .flat_map(|(state, weight)| {
                self.from(state).iter().map(move |hop| Hop { probability: hop.probability * weight, ..*hop })
            })
            .collect();
        next.clear();
        next.extend(merged(&mut all));
    }
}

fn merged(hops: &mut [Hop]) -> impl Iterator<Item = Hop> {
    hops.sort_by_key(|hop| (hop.sight, hop.target));
    hops.chunk_by(|a, b| (a.sight, a.target) == (b.sight, b.target))
        .map(|same| Hop { probability: same.iter().map(|hop| hop.probability).sum(), ..same[0] })
}
