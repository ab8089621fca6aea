//! The chain with nothing left but its steps: small enough to be stored with a suite, and enough to be solved again.

use serde::{Deserialize, Serialize};

use super::{Chain, EXIT, LabelId, Move, NextStep, StateId, Stepwise};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::machine::{Label, Mark};
use crate::model::StepId;

/// For each state its arcs, the start's first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepChain(pub Vec<Vec<StepArc>>);

/// Its step and its target, of which the end of a use has none, and its probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepArc(pub Option<u32>, pub Option<u32>, pub f64);

/// The mark of the arcs by which a step fails, in [`StepChain::chain`].
pub const FAILURE: Mark = Mark::Execution;

impl StepChain {
    pub fn new(chain: &Chain, job: &Job) -> Result<StepChain, Diagnostic> {
        let stepwise = Stepwise::new(chain, |label| chain.labels[label].step.raw(), job)?;
        let seen: Vec<StateId> =
            (0..chain.states() as StateId).filter(|&state| !stepwise.from(state).is_empty()).collect();
        let arc = |next_step: &NextStep| {
            StepArc(
                (next_step.sight != NextStep::END).then_some(next_step.sight),
                seen.binary_search(&next_step.target).ok().map(|target| target as u32),
                next_step.probability,
            )
        };
        Ok(StepChain(seen.iter().map(|&state| stepwise.from(state).iter().map(arc).collect()).collect()))
    }

    pub fn arcs(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// Whether it can be a chain over this many steps. A stored one may have been damaged.
    pub fn is_sound(&self, steps: usize) -> bool {
        let fits = |&StepArc(step, target, p): &StepArc| {
            p >= 0.0
                && step.is_none_or(|step| (step as usize) < steps)
                && target.is_none_or(|target| step.is_some() && (1..self.0.len()).contains(&(target as usize)))
        };
        let totals_one = |row: &[StepArc]| (row.iter().map(|StepArc(_, _, p)| p).sum::<f64>() - 1.0).abs() < 1e-9;
        if self.0.is_empty() || !self.0.iter().all(|row| row.iter().all(fits) && totals_one(row)) {
            return false;
        }
        let mut entered = vec![false; self.0.len()];
        for &StepArc(_, target, _) in self.0.iter().flatten() {
            if let Some(target) = target {
                entered[target as usize] = true;
            }
        }
        !entered[1..].contains(&false)
    }

    /// The chain in which each step fails with its probability in `failing`, and the use then ends.
    pub fn chain(&self, failing: &[f64]) -> Chain {
        let steps = failing.len() as u32;
        // There is a move for each step, then one that ends the use, and one that fails.
        let ending = steps;
        let failure = steps + 1;
        let paths = (0..steps)
            .map(|step| [Mark::Step(StepId::from_raw(step))].into())
            .chain([[].into(), [FAILURE].into()])
            .collect();
        let moves = (0..=failure)
            .map(|path| Move { path, label: (path < steps).then_some(LabelId::from_raw(path)), entropy: 0 })
            .collect();
        let labels = (0..failing.len()).map(|step| Label { step: StepId::new(step), ..Label::default() }).collect();
        let mut chain = Chain { offsets: vec![0], moves, paths, labels, ..Chain::default() };
        for row in &self.0 {
            for &StepArc(step, target, probability) in row {
                let fails = step.map_or(0.0, |step| failing[step as usize]);
                chain.push(target.unwrap_or(EXIT), step.unwrap_or(ending), probability * (1.0 - fails));
                if fails > 0.0 {
                    chain.push(EXIT, failure, probability * fails);
                }
            }
            chain.offsets.push(chain.arcs.len() as u32);
        }
        let components = chain.find_components();
        chain.renumbered(&components)
    }
}
