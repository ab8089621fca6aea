//! The chain as an observer sees it: from a state, each next step with all the silent ways to it summed.

use super::{Arc, Chain, Claim, Closure, EXIT, LabelId, Memory, START, StateId};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;

/// A next step and where it leads, or the end of the use.
#[derive(Clone, Copy, Debug)]
pub struct NextStep {
    /// What is seen of it. It is [`NextStep::END`] where the use ends instead.
    pub sight: u32,
    pub target: StateId,
    pub probability: f64,
}

impl NextStep {
    pub const END: u32 = u32::MAX;
}

/// Each row is sorted by sight and then by target, and holds no pair twice.
pub struct Stepwise {
    offsets: Vec<usize>,
    next_steps: Vec<NextStep>,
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
        for arc in chain.arcs.iter().filter(|arc| !chain.is_silent(arc) && arc.target != EXIT) {
            seen[arc.target as usize] = true;
        }
        let mut offsets = vec![0];
        let mut next_steps = Vec::new();
        let mut row = Vec::new();
        let mut closure = Closure::new(chain, |a: f64, b| a + b);
        let limit = chain.arcs.len().max(job.max_states * 5);
        for (state, seen) in seen.into_iter().enumerate() {
            if seen {
                closure.add(state as StateId, 1.0);
                let next_step = |weight: f64, arc: &Arc| NextStep {
                    sight: chain.label(arc).map_or(NextStep::END, &sight),
                    target: arc.target,
                    probability: weight * chain.probability(arc),
                };
                closure.run(
                    |weight, arc| weight * chain.probability(&chain.arcs[arc]),
                    |weight, _, arc| row.push(next_step(weight, arc)),
                );
                claim.reserve(&mut next_steps, row.len())?;
                next_steps.extend(merged(&mut row));
                row.clear();
            }
            if next_steps.len() > limit {
                let message = format!(
                    "the steps of this model can follow one another in over {} ways (--max-states)",
                    count(limit as u64)
                );
                return Err(Diagnostic::general(message)
                    .help("raise the limit, or put steps between the choices that follow one another"));
            }
            offsets.push(next_steps.len());
        }
        Ok(Stepwise { offsets, next_steps, _claim: claim })
    }

    /// The row of the start, for the uses that draw this bound profile. It totals their part of all uses.
    pub fn first(chain: &Chain, bound_profile: u32) -> Vec<NextStep> {
        let along = |weight: f64, arc: &Arc| {
            if chain.allows(arc, bound_profile) { weight * chain.probability(arc) } else { 0.0 }
        };
        let mut closure = Closure::new(chain, |a: f64, b| a + b);
        let mut row = Vec::new();
        closure.add(START, 1.0);
        closure.run(
            |weight, arc| along(weight, &chain.arcs[arc]),
            |weight, _, arc| {
                let sight = chain.label(arc).map_or(NextStep::END, LabelId::raw);
                row.push(NextStep { sight, target: arc.target, probability: along(weight, arc) });
            },
        );
        merged(&mut row).filter(|next_step| next_step.probability > 0.0).collect()
    }

    pub fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn next_steps(&self) -> &[NextStep] {
        &self.next_steps
    }

    /// After the exit, only the end is seen.
    pub fn from(&self, state: StateId) -> &[NextStep] {
        match state {
            EXIT => &[NextStep { sight: NextStep::END, target: EXIT, probability: 1.0 }],
            _ => &self.next_steps[self.offsets[state as usize]..self.offsets[state as usize + 1]],
        }
    }

    /// Puts into `next` the next steps from these weighted states, sorted and summed like a row.
    pub fn onward(&self, states: impl Iterator<Item = (StateId, f64)>, next: &mut Vec<NextStep>) {
        let mut all: Vec<NextStep> = states
            .flat_map(|(state, weight)| {
                self.from(state)
                    .iter()
                    .map(move |next_step| NextStep { probability: next_step.probability * weight, ..*next_step })
            })
            .collect();
        next.clear();
        next.extend(merged(&mut all));
    }
}

fn merged(next_steps: &mut [NextStep]) -> impl Iterator<Item = NextStep> {
    next_steps.sort_by_key(|next_step| (next_step.sight, next_step.target));
    next_steps
        .chunk_by(|a, b| (a.sight, a.target) == (b.sight, b.target))
        .map(|same| NextStep { probability: same.iter().map(|next_step| next_step.probability).sum(), ..same[0] })
}
