//! Learning from logs: the weights of a model, or a first model where there is none.
//!
//! Sessions are replayed on the machine, and only the states that they can reach are ever built, so no chain is
//! needed. What a log does not show (a profile, a partition, a step) is summed over, never guessed.
//!
//! ```text
//! log ─ matching, exchanges ─ graph ─ replay ─ evidence ─ likelihood ─ estimate ─ drift, rewrite
//!   └─ discover, orders                └─ gaps ─ durations ─ timing ─ rates
//! ```

mod discover;
mod drift;
mod durations;
mod estimate;
mod evidence;
mod exchanges;
mod formula;
mod gaps;
mod graph;
mod likelihood;
pub mod log;
mod matching;
mod orders;
mod profile_likelihood;
mod publish;
mod rates;
mod replay;
mod rewrite;
mod search;
mod template;
mod times;
mod timing;
mod unknowns;
mod values;

pub use discover::FirstModel;
pub use drift::Mismatch;
pub use estimate::{Estimate, Verdict};
pub use matching::{Matching, UnloggedSteps};
pub use orders::MAX_ORDER;
pub use publish::Revision;
pub use replay::Deviation;
pub use unknowns::{Owner, Quantity};

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Memory;
use crate::machine::Machine;
use crate::model::StepId;
use crate::study::Study;
use evidence::Evidence;
use likelihood::Likelihood;
use log::Log;
use timing::Timing;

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
    /// The steps whose `takes` has no number to fit.
    pub unfitted: Vec<StepId>,
    /// The part of the log's time that passes before steps without `takes`, and the step with most of it.
    pub unaccounted: Option<(f64, StepId)>,
    /// The rates that rest on times which the log has not measured.
    pub resting: Vec<String>,
}

/// Estimates the weights of `machine`, which is `study`'s model, from the sessions of a log.
///
/// If the log has times, what steps take is fitted too. `adds_takes` gives a time to each recorded step that has none.
pub fn learn(
    study: &Study,
    machine: &Machine,
    log: &Log,
    matching: &Matching,
    adds_takes: bool,
    thresholds: &Thresholds,
    job: &Job,
) -> Result<LearnedProfile, Diagnostic> {
    let mut unknowns = unknowns::Unknowns::find(study, machine);
    if adds_takes {
        unknowns.add_missing_times(&machine.model, &matching.hidden);
    }
    // Data that decides nothing need be followed only if the log shows it again. With objects that a log cannot name,
    // it would have to be followed for every object that may be meant.
    let has_collections = machine.model.collections().next().is_some();
    let sliced = Machine::new(machine.model.clone(), machine.binding.for_figures())
        .ok()
        .filter(|sliced| has_collections || !matching.shows_left_out(sliced));
    let mut graph = graph::Graph::new(sliced.as_ref().unwrap_or(machine), matching, &unknowns, job.max_states)?;
    let replay::Replay { timeline, layers, segments, unexplained, cut_off } = replay::replay(&mut graph, log, job)?;
    let choices = graph.into_choices();
    let held = |mut values: Vec<f64>| {
        choices.hold(&mut values);
        values
    };
    let old = held(unknowns.values());
    let stamped = timeline.map(|timeline| (timeline, segments.clone()));
    let evidence = Evidence::new(&choices, &layers, segments, &old);
    job.progress.begin("Estimating", None);
    let likelihood = Likelihood::new(&choices, &evidence, &old);
    // The search and the intervals hold up to eight dense matrices of one block's unknowns at a time.
    let largest = likelihood.blocks.iter().map(|block| block.unknowns.len()).max().unwrap_or(0);
    Memory::new("estimating these weights together", job).check(8 * largest * largest * size_of::<f64>())?;
    let model = &*machine.model;
    let timing = Timing { model, choices: &choices, unknowns: &unknowns, layers: &layers, stamped, thresholds, job };
    let (fit, times) = timing.in_turn(&likelihood, &old)?;
    let debts = rates::debts(&choices, &evidence.expect(&fit.values).1, &times.fitted, &times.put_into(&fit.values));
    let mut estimates = estimate::estimates(&likelihood, &fit, &unknowns.all, &debts, thresholds, &job.progress)?;
    let times = timing.under(&estimates, &likelihood, &fit, times)?;
    for (id, estimate) in estimates.iter_mut().enumerate() {
        match times.fitted.get(&id) {
            Some(fitted) => fitted.conclude(estimate, unknowns.all.len(), thresholds),
            None if estimate.unknown.quantity == Quantity::Duration => estimate.verdict = Verdict::NotTimed,
            None => {}
        }
    }
    let resting = estimates.iter().zip(&debts).filter(|(estimate, debt)| estimate.changes() && debt.assumed > 0.1);
    let new = held(estimates.iter().map(|estimate| estimate.unknown.inner(&estimate.value)).collect());
    let mismatches = |values: &[f64]| drift::mismatches(&machine.model, &choices, &evidence, values, thresholds);
    Ok(LearnedProfile {
        resting: resting.map(|(estimate, _)| estimate.unknown.name.clone()).collect(),
        estimates: estimate::arranged(estimates),
        fixed: unknowns.fixed.clone(),
        unexplained,
        cut_off,
        drift: mismatches(&old),
        misfit: mismatches(&new),
        inferred: evidence.uncertain.contains(&true),
        converged: fit.converged,
        unfitted: unknowns.unfitted.clone(),
        unaccounted: times.unaccounted,
    })
}
