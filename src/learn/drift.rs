//! The branches that a log takes more or less often than some weights say.
//!
//! Each count is held against its expectation by an exact binomial test. Unequal chances from visit to visit, and
//! counts that are themselves expectations, both vary less than a binomial, so the test errs toward silence.

use std::collections::BTreeMap;

use super::Thresholds;
use super::evidence::Evidence;
use super::formula::{Choices, Way};
use crate::model::Model;
use crate::stats::at_most;

/// The chance that a log drawn from the model itself shows drift in some branch, and again in some weight.
pub const FALSE_ALARM: f64 = 0.005;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Mismatch {
    pub choice: String,
    pub branch: String,
    /// How often the branch was enabled.
    pub visits: f64,
    pub taken: f64,
    pub expected: f64,
}

pub fn mismatches(
    model: &Model,
    choices: &Choices,
    evidence: &Evidence,
    values: &[f64],
    thresholds: &Thresholds,
) -> Vec<Mismatch> {
    let ((_, counts), chances) = (evidence.expect(values), choices.chances(values));
    let mut ways = BTreeMap::<Way, [f64; 3]>::new();
    for situation in &choices.situations {
        let met: f64 = counts[situation.outcomes.clone()].iter().sum();
        for ((way, _), outcome) in situation.ways.iter().zip(situation.outcomes.clone()) {
            let [visits, taken, expected] = ways.entry(*way).or_default();
            (*visits, *taken, *expected) =
                (*visits + met, *taken + counts[outcome], *expected + met * chances[outcome]);
        }
    }
    let level = FALSE_ALARM / (2 * ways.len()) as f64;
    let differs = |&(_, [visits, taken, expected]): &(Way, [f64; 3])| {
        let (rarer, due) = if taken < expected { (taken, expected) } else { (visits - taken, visits - expected) };
        (taken - expected).abs() > thresholds.tolerance * expected.min(visits - expected)
            && at_most((rarer - 1e-6).ceil() as u64, visits.round() as u64, due / visits) < level
    };
    let describe = |(way, [visits, taken, expected]): (Way, [f64; 3])| {
        let (choice, branch) = match way {
            Way::Branch(id) => {
                let choice = &model.choices[model.branches[id].choice];
                (format!("{}, {}", model.flows[choice.flow].name, choice.name), &model.branches[id].name)
            }
            Way::Partition(pool, at) => {
                (format!("pool {}", model.pools[pool].name), &model.symbols[model.pools[pool].partitions[at].symbol])
            }
            Way::Profile(profile) => ("population".into(), &model.profiles[profile].name),
        };
        Mismatch { choice, branch: branch.clone(), visits, taken, expected }
    };
    ways.into_iter().filter(differs).map(describe).collect()
}
