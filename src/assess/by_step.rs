//! Where the risk lies, step by step (Miller's model). It is a diagnostic and never the claim: its prior punishes a
//! long model, and it takes any tests for a random sample.

use std::collections::BTreeMap;

use rand::RngExt;
use rand_distr::Beta;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::tally::{BOUNDARY, StepCounts, Tally};
use crate::analysis::Usage;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, EXIT, FAILURE, LabelId, START, StateId, StepChain};
use crate::machine::Mark;
use crate::model::StepId;
use crate::sample::{Dice, Purpose};
use crate::solve::{Policy, Solver};
use crate::suite::Catalog;

/// The arcs that the posterior draws may solve in all.
const WORK: usize = 50_000_000;

#[derive(Clone, Debug, Serialize)]
pub struct ByStep {
    pub assumptions: [&'static str; 2],
    /// The chance of a use with no failure, if each step is as reliable as its posterior mean.
    pub single_use_reliability: f64,
    /// The middle 90% of that over draws from the posteriors.
    pub interval: [f64; 2],
    pub kullback: Discriminant,
    /// The greatest risk first.
    pub steps: Vec<StepRisk>,
}

/// How far the tests' frequencies of one step after another are from the model's, in bits a step.
#[derive(Clone, Debug, Serialize)]
pub struct Discriminant {
    /// It is infinite, and null, until the tests have taken every pair of steps that the model allows.
    pub discriminant: Option<f64>,
    /// With half a visit added to every pair.
    pub smoothed: f64,
    pub untaken_pairs: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepRisk {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    pub passed: u64,
    pub failed: u64,
    /// The mean of its Beta posterior, from a uniform prior.
    pub reliability: f64,
    /// Its part of the failures that a use is expected to meet.
    pub risk: f64,
}

impl ByStep {
    pub fn new(step_chain: &StepChain, catalog: &Catalog, tally: &Tally, job: &Job) -> Result<ByStep, Diagnostic> {
        let counts: Vec<StepCounts> = (0..catalog.steps.len()).map(|step| tally.step_counts(step)).collect();
        // Each step's posterior mean chance of failing.
        let means: Vec<f64> =
            counts.iter().map(|step| (step.failed + 1) as f64 / (step.passed + step.failed + 2) as f64).collect();
        let interval = credible_interval(step_chain, &counts, job)?;

        let chain = step_chain.chain(&vec![0.0; counts.len()]);
        let usage = Usage::solve(&chain, |_| false, job)?;
        let mark = |step: usize| Mark::Step(StepId::new(step));
        let expected_failures = |step: usize| usage.count(mark(step)).estimate() * means[step];
        let all_failures: f64 = (0..counts.len()).map(expected_failures).sum();
        let mut steps = Vec::new();
        for (step, kind) in catalog.steps.iter().enumerate() {
            if usage.reaches(mark(step)) {
                steps.push(StepRisk {
                    use_case: kind.use_case.clone(),
                    actor: kind.actor.clone(),
                    text: kind.text.clone(),
                    passed: counts[step].passed,
                    failed: counts[step].failed,
                    reliability: 1.0 - means[step],
                    risk: expected_failures(step) / all_failures,
                });
            }
        }
        steps.sort_by(|a, b| b.risk.total_cmp(&a.risk));
        Ok(ByStep {
            assumptions: [
                "each step fails with one probability, whatever its data and the steps before it",
                "every such probability was equally likely before testing",
            ],
            single_use_reliability: single_use_reliability(step_chain, &means, job)?,
            interval,
            kullback: Discriminant::new(&step_pairs(&chain, &usage, tally)),
            steps,
        })
    }
}

/// The chance of a use with no failure, if each step has this chance of failing.
fn single_use_reliability(step_chain: &StepChain, failing: &[f64], job: &Job) -> Result<f64, Diagnostic> {
    let chain = step_chain.chain(failing);
    let failures = Solver::new(&chain, Policy::Exact, job)?
        .rewards(0..chain.components(), &[], |arc| f64::from(chain.marks(arc) == [FAILURE]))?;
    if failures.residual.is_empty() {
        return Ok((1.0 - failures.values[START as usize]).max(0.0));
    }
    // What was iterated on counts only with a bound on its error.
    match Usage::solve(&chain, |_| false, job)?.count(FAILURE).known() {
        Some(failure) => Ok((1.0 - failure).max(0.0)),
        None => Err(Diagnostic::general("this model is too large to be assessed by step")),
    }
}

/// The middle 90% of the single-use reliability, over draws from each step's posterior.
fn credible_interval(step_chain: &StepChain, counts: &[StepCounts], job: &Job) -> Result<[f64; 2], Diagnostic> {
    let mut dice = Dice::new(0, 0, Purpose::Values);
    let mut draw_failing = |step: &StepCounts| {
        Beta::new(step.failed as f64 + 1.0, step.passed as f64 + 1.0).map_or(1.0, |posterior| dice.0.sample(posterior))
    };
    let mut draws = Vec::new();
    for _ in 0..(WORK / step_chain.arcs()).clamp(40, 1000) {
        let failing: Vec<f64> = counts.iter().map(&mut draw_failing).collect();
        draws.push(single_use_reliability(step_chain, &failing, job)?);
    }
    draws.sort_by(f64::total_cmp);
    let tail = draws.len() / 20;
    Ok([draws[tail], draws[draws.len() - 1 - tail]])
}

/// One step after another.
struct StepPair {
    first: u32,
    /// How often a use is expected to take it.
    expected: f64,
    /// How often the tests took it.
    taken: u64,
}

/// Those that the model allows, in the order of their first steps.
fn step_pairs(chain: &Chain, usage: &Usage, tally: &Tally) -> Vec<StepPair> {
    // How often a use enters each state by each step.
    let mut entries: FxHashMap<(StateId, u32), f64> = FxHashMap::from_iter([((START, BOUNDARY), 1.0)]);
    for (state, visits) in usage.visits.iter().enumerate() {
        for arc in chain.from(state as StateId) {
            if let Some(step) = chain.label(arc) {
                *entries.entry((arc.target, step.raw())).or_default() += visits * chain.probability(arc);
            }
        }
    }
    let mut expected = BTreeMap::<(u32, u32), f64>::new();
    for ((state, first), frequency) in entries {
        if state == EXIT {
            *expected.entry((first, BOUNDARY)).or_default() += frequency;
            continue;
        }
        for arc in chain.from(state) {
            let second = chain.label(arc).map_or(BOUNDARY, LabelId::raw);
            *expected.entry((first, second)).or_default() += frequency * chain.probability(arc);
        }
    }
    let mut pairs = Vec::new();
    for ((first, second), expected) in expected {
        if expected > 0.0 {
            let taken = tally.pairs.get(&(first, second)).copied().unwrap_or(0);
            pairs.push(StepPair { first, expected, taken });
        }
    }
    pairs
}

impl Discriminant {
    fn new(pairs: &[StepPair]) -> Discriminant {
        let untaken_pairs = pairs.iter().filter(|pair| pair.taken == 0).count() as u64;
        let discriminant = (untaken_pairs == 0).then(|| kullback(pairs, 0.0));
        Discriminant { discriminant, smoothed: kullback(pairs, 0.5), untaken_pairs }
    }
}

/// Σ π(i) Σ u(i, j)·log2(u(i, j) / t(i, j)), over the steps i and what follows them. Each pair gets `added` visits.
fn kullback(pairs: &[StepPair], added: f64) -> f64 {
    let all: f64 = pairs.iter().map(|pair| pair.expected).sum();
    let of_row = |row: &[StepPair]| -> f64 {
        let mut row_expected = 0.0;
        let mut row_taken = 0.0;
        for pair in row {
            row_expected += pair.expected;
            row_taken = row_taken + pair.taken as f64 + added;
        }
        let ratio = |pair: &StepPair| pair.expected / row_expected * row_taken / (pair.taken as f64 + added);
        row.iter().map(|pair| pair.expected / all * ratio(pair).log2()).sum()
    };
    pairs.chunk_by(|a, b| a.first == b.first).map(of_row).sum::<f64>().max(0.0)
}
