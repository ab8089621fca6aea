//! Joins the fit of the times to that of the weights.
//!
//! Each needs the other: a rate races against its stimulus's time, and the weights say what has filled a gap.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal};

use super::Thresholds;
use super::durations::{self, Fitted};
use super::estimate::Estimate;
use super::formula::Choices;
use super::gaps::Gaps;
use super::likelihood::Likelihood;
use super::replay::{Layer, Segments, Timeline};
use super::search::{self, Fit};
use super::unknowns::Unknowns;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::model::{Model, StepId};

/// How often times and rates are fitted in turn, and the change in a time below which they have settled.
const MAX_TURNS: usize = 20;
const SETTLED: f64 = 1e-4;

pub(super) struct Timing<'t> {
    pub model: &'t Model,
    pub choices: &'t Choices,
    pub unknowns: &'t Unknowns<'t>,
    pub layers: &'t [Layer],
    /// There is none for a log without times.
    pub stamped: Option<(Timeline, Segments)>,
    pub thresholds: &'t Thresholds,
    pub job: &'t Job,
}

#[derive(Default)]
pub(super) struct Times {
    /// By the index of each unknown that is a step's time.
    pub fitted: BTreeMap<usize, Fitted>,
    /// The part of the log's time that passes before steps without `takes`, and the step with most of it.
    pub unaccounted: Option<(f64, StepId)>,
    /// Whether what has filled some gap depends on the weights.
    is_inferred: bool,
}

impl Timing<'_> {
    fn fit(&self, values: &[f64]) -> Result<Times, Diagnostic> {
        let Timing { model, choices, unknowns, layers, thresholds, job, .. } = *self;
        let Some((timeline, segments)) = &self.stamped else { return Ok(Times::default()) };
        let gaps = Gaps::new(model, choices, (layers, segments), timeline, values);
        let fitted = durations::fit(choices, &gaps, unknowns, values, thresholds, job)?;
        Ok(Times { fitted, unaccounted: gaps.unaccounted(), is_inferred: gaps.are_inferred() })
    }

    /// Fits the weights given the times, and the times given the weights, until the times that rates race against settle.
    ///
    /// The fit's own values keep the old times.
    pub(super) fn in_turn(&self, likelihood: &Likelihood, old: &[f64]) -> Result<(Fit, Times), Diagnostic> {
        let held = self.choices.unknowns..old.len();
        let mut start = old.to_vec();
        let mut turns = 0;
        loop {
            let fit = search::maximise(likelihood, &start, &self.job.progress)?;
            let times = self.fit(&fit.values)?;
            let mut next = times.put_into(&fit.values);
            self.choices.hold(&mut next);
            let is_settled = held.clone().all(|slot| (next[slot] / start[slot] - 1.0).abs() < SETTLED);
            turns += 1;
            if is_settled || turns == MAX_TURNS {
                return Ok((Fit { converged: fit.converged && is_settled, ..fit }, times));
            }
            start[held.clone()].copy_from_slice(&next[held.clone()]);
        }
    }

    /// Fits the times again under the weights that are to be written, and adds the errors that those pass on.
    pub(super) fn under(
        &self,
        estimates: &[Estimate],
        likelihood: &Likelihood,
        fit: &Fit,
        times: Times,
    ) -> Result<Times, Diagnostic> {
        let Some(hidden) = likelihood.blocks.iter().find(|block| block.hidden && times.is_inferred) else {
            return Ok(times);
        };
        let mut values = fit.values.clone();
        for &id in &hidden.unknowns {
            values[id] = estimates[id].unknown.inner(&estimates[id].value);
        }
        let mut times = self.fit(&values)?;
        let errors_in_interval = 2.0 * Normal::standard().inverse_cdf(0.5 + self.thresholds.confidence / 2.0);
        for &id in &hidden.unknowns {
            // By one standard error. A weight that the log does not tell may be off by much.
            let error = estimates[id].interval.map_or(1.0, |(low, high)| (high / low).ln() / errors_in_interval);
            let mut moved = values.clone();
            moved[id] /= error.min(1.0).exp();
            for (fitted, other) in times.fitted.values_mut().zip(self.fit(&moved)?.fitted.values()) {
                fitted.allow_for(other);
            }
        }
        Ok(times)
    }
}

impl Times {
    pub(super) fn put_into(&self, values: &[f64]) -> Vec<f64> {
        let mut values = values.to_vec();
        for (&id, fitted) in &self.fitted {
            values[id] = fitted.value;
        }
        values
    }
}
