//! Where the risk lies, step by step (Miller's model). It is a diagnostic and never the claim: its prior punishes a
//! long model, and it takes any tests for a random sample.

use rand::RngExt;
use rand_distr::Beta;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::tally::{EDGE, Tally};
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
    pub fn new(outline: &StepChain, catalog: &Catalog, tally: &Tally, job: &Job) -> Result<ByStep, Diagnostic> {
        let counts: Vec<(u64, u64)> =
            (0..catalog.steps.len() as u32).map(|step| tally.steps.get(&step).copied().unwrap_or_default()).collect();
        let means: Vec<f64> =
            counts.iter().map(|&(passed, failed)| (failed + 1) as f64 / (passed + failed + 2) as f64).collect();
        let reliability = |failing: &[f64]| -> Result<f64, Diagnostic> {
            let chain = outline.chain(failing);
            let fails = Solver::new(&chain, Policy::Exact, job)?
                .rewards(0..chain.components(), &[], |arc| f64::from(chain.marks(arc) == [FAILURE]))?;
            if fails.residual.is_empty() {
                return Ok((1.0 - fails.values[START as usize]).max(0.0));
            }
            // What was iterated on counts only with a bound on its error.
            let fails = Usage::solve(&chain, |_| false, job)?.count(FAILURE).known();
            let fails = fails.ok_or_else(|| Diagnostic::general("this model is too large to be assessed by step"))?;
            Ok((1.0 - fails).max(0.0))
        };
        let mut dice = Dice::new(0, 0, Purpose::Values);
        let mut draw = |&(passed, failed): &(u64, u64)| {
            Beta::new(failed as f64 + 1.0, passed as f64 + 1.0).map_or(1.0, |posterior| dice.0.sample(posterior))
        };
        let draws = (0..(WORK / outline.arcs()).clamp(40, 1000))
            .map(|_| reliability(&counts.iter().map(&mut draw).collect::<Vec<f64>>()));
        let mut draws: Vec<f64> = draws.collect::<Result<_, _>>()?;
        draws.sort_by(f64::total_cmp);

        let chain = outline.chain(&vec![0.0; counts.len()]);
        let usage = Usage::solve(&chain, |_| false, job)?;
        let risk = |step: usize| usage.count(Mark::Step(StepId::new(step))).estimate() * means[step];
        let all: f64 = (0..counts.len()).map(risk).sum();
        let reached =
            catalog.steps.iter().enumerate().filter(|(step, _)| usage.reaches(Mark::Step(StepId::new(*step))));
        let row = |(step, kind): (usize, &crate::suite::StepKind)| {
            let (use_case, actor, text) = (kind.use_case.clone(), kind.actor.clone(), kind.text.clone());
            StepRisk {
                use_case,
                actor,
                text,
                passed: counts[step].0,
                failed: counts[step].1,
                reliability: 1.0 - means[step],
                risk: risk(step) / all,
            }
        };
        let mut steps: Vec<StepRisk> = reached.map(row).collect();
        steps.sort_by(|a, b| b.risk.total_cmp(&a.risk));
        Ok(ByStep {
            assumptions: [
                "each step fails with one probability, whatever its data and the steps before it",
                "every such probability was equally likely before testing",
            ],
            single_use_reliability: reliability(&means)?,
            interval: [draws[draws.len() / 20], draws[draws.len() - 1 - draws.len() / 20]],
            kullback: kullback(&chain, &usage, tally),
            steps,
        })
    }
}

/// Σ π(i) Σ u(i, j)·log2(u(i, j) / t(i, j)), over the steps i and what follows them.
fn kullback(chain: &Chain, usage: &Usage, tally: &Tally) -> Discriminant {
    let mut entering: FxHashMap<(StateId, u32), f64> = FxHashMap::from_iter([((START, EDGE), 1.0)]);
    for (state, visits) in usage.visits.iter().enumerate() {
        for (step, arc) in chain.from(state as StateId).iter().filter_map(|arc| Some((chain.label(arc)?, arc))) {
            *entering.entry((arc.target, step.raw())).or_default() += visits * arc.probability;
        }
    }
    let mut flows: std::collections::BTreeMap<(u32, u32), f64> = Default::default();
    for ((state, before), flow) in entering {
        if state == EXIT {
            *flows.entry((before, EDGE)).or_default() += flow;
        } else {
            chain.from(state).iter().for_each(|arc| {
                *flows.entry((before, chain.label(arc).map_or(EDGE, LabelId::raw))).or_default() +=
                    flow * arc.probability
            });
        }
    }
    let (flows, all): (Vec<_>, f64) = (flows.iter().filter(|(_, flow)| **flow > 0.0).collect(), flows.values().sum());
    let taken = |pair: &(u32, u32)| tally.pairs.get(pair).copied().unwrap_or(0);
    let with = |added: f64| -> f64 {
        let row = |row: &[(&(u32, u32), &f64)]| {
            let (model, tests) = row
                .iter()
                .fold((0.0, 0.0), |(model, tests), (pair, flow)| (model + *flow, tests + taken(pair) as f64 + added));
            row.iter()
                .map(|(pair, flow)| *flow / all * (*flow / model * tests / (taken(pair) as f64 + added)).log2())
                .sum::<f64>()
        };
        flows.chunk_by(|a, b| a.0.0 == b.0.0).map(row).sum::<f64>().max(0.0)
    };
    let untaken_pairs = flows.iter().filter(|(pair, _)| taken(pair) == 0).count() as u64;
    Discriminant { discriminant: (untaken_pairs == 0).then(|| with(0.0)), smoothed: with(0.5), untaken_pairs }
}
