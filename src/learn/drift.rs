//! The branches that a log takes more or less often than some weights say.
//!
//! Each count is held against its expectation by an exact binomial test. Unequal chances from visit to visit, and
//! counts that are themselves expectations, both vary less than a binomial, so the test errs toward silence.

use std::collections::BTreeMap;

use super::Thresholds;
use super::evidence::Evidence;
use super::formula::{Alternative, Choices};
use crate::model::Model;
use crate::stats::at_most;

/// The chance that a log drawn from the model itself shows drift in some branch, and again in some weight.
pub(super) const FALSE_ALARM: f64 = 0.005;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Mismatch {
    pub choice: String,
    pub branch: String,
    /// How often the branch was enabled.
    pub visits: f64,
    pub taken: f64,
    pub expected: f64,
}

pub(super) fn mismatches(
    model: &Model,
    choices: &Choices,
    evidence: &Evidence,
    values: &[f64],
    thresholds: &Thresholds,
) -> Vec<Mismatch> {
    let (_, counts) = evidence.expect(values);
    let chances = choices.chances(values);
    let mut tallies = BTreeMap::<Alternative, Tally>::new();
    for situation in &choices.situations {
        let visits: f64 = counts[situation.outcomes.clone()].iter().sum();
        for ((alternative, _), outcome) in situation.alternatives.iter().zip(situation.outcomes.clone()) {
            let tally = tallies.entry(*alternative).or_default();
            tally.visits += visits;
            tally.taken += counts[outcome];
            tally.expected += visits * chances[outcome];
        }
    }
    // Bonferroni's correction, for a two-sided test of each.
    let level = FALSE_ALARM / (2 * tallies.len()) as f64;
    let differing = tallies.into_iter().filter(|(_, tally)| tally.differs(thresholds.tolerance, level));
    differing.map(|(alternative, tally)| describe(model, alternative, tally)).collect()
}

#[derive(Clone, Copy, Default)]
struct Tally {
    visits: f64,
    taken: f64,
    expected: f64,
}

impl Tally {
    fn differs(self, tolerance: f64, level: f64) -> bool {
        let Tally { visits, taken, expected } = self;
        // An excess is tested as a lack of the other outcomes.
        let (rarer, due) = if taken < expected { (taken, expected) } else { (visits - taken, visits - expected) };
        (taken - expected).abs() > tolerance * expected.min(visits - expected)
            && at_most((rarer - 1e-6).ceil() as u64, visits.round() as u64, due / visits) < level
    }
}

fn describe(model: &Model, alternative: Alternative, Tally { visits, taken, expected }: Tally) -> Mismatch {
    let (choice, branch) = match alternative {
        Alternative::Branch(id) => {
            let choice = &model.choices[model.branches[id].choice];
            (format!("{}, {}", model.flows[choice.flow].name, choice.name), &model.branches[id].name)
        }
        Alternative::Partition(pool, at) => {
            (format!("pool {}", model.pools[pool].name), &model.symbols[model.pools[pool].partitions[at].symbol])
        }
        Alternative::Profile(profile) => ("population".into(), &model.profiles[profile].name),
    };
    Mismatch { choice, branch: branch.clone(), visits, taken, expected }
}
