//! Learning from logs: the weights of a model, or a first model where there is none.
//!
//! Sessions are replayed on the machine, and only the states that they can reach are ever built, so no chain is
//! needed. What a log does not show (a profile, a partition, a step) is summed over, never guessed.
//!
//! ```text
//! log ─ matching ─ graph ─ replay ─ evidence ─ likelihood ─ estimate ─ rewrite
//!   └─ discover, orders                            └─ drift
//! ```

mod discover;
mod drift;
mod estimate;
mod evidence;
mod formula;
mod graph;
mod likelihood;
pub mod log;
mod matching;
mod orders;
mod profile_likelihood;
mod publish;
mod replay;
mod rewrite;
mod search;
mod template;
mod unknowns;
mod values;

use std::collections::BTreeMap;

pub use discover::FirstModel;
pub use drift::Mismatch;
pub use estimate::{Estimate, Verdict};
pub use matching::{Matching, UnloggedSteps};
pub use orders::MAX_ORDER;
pub use publish::Revision;
pub use replay::Deviation;
pub use unknowns::Owner;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Memory;
use crate::machine::Machine;
use crate::study::Study;
use likelihood::Likelihood;
use log::Log;

/// How much the log must say before it is believed.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Of the intervals.
    pub confidence: f64,
    /// A weight whose choice was met less often is left as it is.
    pub min_visits: f64,
    /// The relative difference below which nothing is called drift.
    pub tolerance: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Thresholds { confidence: 0.95, min_visits: 10.0, tolerance: 0.05 }
    }
}

/// What a log says about a model.
#[derive(Debug)]
pub struct LearnedProfile {
    /// One for each number that a weight depends on, in the order of the files.
    pub estimates: Vec<Estimate>,
    /// The params that weigh branches but cannot be learned, each with the reason.
    pub fixed: Vec<(String, &'static str)>,
    /// The sessions that the model cannot follow, the largest group first.
    pub unexplained: Vec<Deviation>,
    /// The sessions that stop where no use can end.
    pub cut_off: Vec<Deviation>,
    /// The branches that the log takes more or less often than the old weights say.
    pub drift: Vec<Mismatch>,
    /// Likewise for the new weights.
    pub misfit: Vec<Mismatch>,
    /// Whether some counts are expectations, because the log does not show everything.
    pub inferred: bool,
    pub converged: bool,
}

/// Estimates the weights of `machine`, which is `study`'s model, from the sessions of a log.
pub fn learn(
    study: &Study,
    machine: &Machine,
    log: &Log,
    matching: &Matching,
    thresholds: &Thresholds,
    job: &Job,
) -> Result<LearnedProfile, Diagnostic> {
    let unknowns = unknowns::Unknowns::find(study, machine);
    // Data that decides nothing need be followed only if the log shows it again. With objects that a log cannot name,
    // it would have to be followed for every object that may be meant.
    let has_collections = machine.model.collections().next().is_some();
    let sliced = Machine::new(machine.model.clone(), machine.binding.for_figures())
        .ok()
        .filter(|sliced| has_collections || !matching.shows_left_out(sliced));
    let mut graph = graph::Graph::new(sliced.as_ref().unwrap_or(machine), matching, &unknowns, job.max_states)?;
    let replay::Replay { layers, segments, unexplained, cut_off } = replay::replay(&mut graph, log, job)?;
    let choices = graph.into_choices();
    let old = unknowns.values();
    let evidence = evidence::Evidence::new(&choices, &layers, segments, &old);
    job.progress.begin("Estimating", None);
    let likelihood = Likelihood::new(&choices, &evidence, &old);
    // The search and the intervals hold up to eight dense matrices of one block's unknowns at a time.
    let largest = likelihood.blocks.iter().map(|block| block.unknowns.len()).max().unwrap_or(0);
    Memory::new("estimating these weights together", job).check(8 * largest * largest * size_of::<f64>())?;
    let fit = search::maximise(&likelihood, &old, &job.progress)?;
    let estimates = estimate::estimates(&likelihood, &fit, &unknowns.all, thresholds, &job.progress)?;
    let new: BTreeMap<_, _> = estimates.iter().map(|estimate| (estimate.unknown.span, estimate.value)).collect();
    let new: Vec<f64> = unknowns.all.iter().map(|unknown| crate::base::number::to_f64(&new[&unknown.span])).collect();
    let mismatches = |values: &[f64]| drift::mismatches(&machine.model, &choices, &evidence, values, thresholds);
    Ok(LearnedProfile {
        estimates,
        fixed: unknowns.fixed.clone(),
        unexplained,
        cut_off,
        drift: mismatches(&old),
        misfit: mismatches(&new),
        inferred: evidence.uncertain.contains(&true),
        converged: fit.converged,
    })
}
