//! Intervals by the profile likelihood, for weights that the log hides much of.
//!
//! There the likelihood is a bent ridge, and its curvature at the peak promises too much. So the weight is moved
//! outward, the others following as best they can, until the likelihood has fallen by what the confidence allows.

use super::search::{Held, Optimizer, sum};
use crate::base::diagnostic::Diagnostic;

const MAX_STRIDES: usize = 20;

pub(super) struct ProfileLikelihood<'r> {
    pub optimizer: Optimizer<'r>,
    pub held: Held<'r>,
    /// What the weight cannot pass, unless it is relative.
    pub ceiling: f64,
    pub peak: &'r [f64],
    pub other_peaks: &'r [Vec<f64>],
}

impl ProfileLikelihood<'_> {
    fn log_odds(&self, values: &[f64]) -> f64 {
        let value = values[self.held.unknown];
        let rest = if self.held.peers.is_empty() { 1.0 - value / self.ceiling } else { sum(self.held.peers, values) };
        (value / rest).ln()
    }

    /// How far the log-odds can go from the peak, down for a `side` of −1, before the likelihood has fallen as it
    /// would over so many standard `errors`. It is infinite if that does not happen.
    pub(super) fn reach(&self, side: f64, errors: f64) -> Result<f64, Diagnostic> {
        let Optimizer { likelihood, block, .. } = self.optimizer;
        let Some(top) = likelihood.at(block, self.peak).map(|point| point.log) else { return Ok(0.0) };
        let distance = |values: &[f64]| side * (self.log_odds(values) - self.log_odds(self.peak));
        // The fall from the peak, in standard errors.
        let fall = |log: f64| (2.0 * (top - log)).max(0.0).sqrt();
        let mut values = self.peak.to_vec();
        let mut fallen = 0.0;
        for other_peak in self.other_peaks {
            let mut there = self.peak.to_vec();
            for &unknown in &block.unknowns {
                there[unknown] = other_peak[unknown];
            }
            if let Some(point) = likelihood.at(block, &there)
                && fall(point.log) < errors
                && distance(&there) > distance(&values)
            {
                values = there;
                fallen = fall(point.log);
            }
        }
        let mut stride = 0.55 * errors;
        for _ in 0..MAX_STRIDES {
            let from = self.optimizer.own(&values);
            let before = distance(&values);
            let normal = self.held.normal(&likelihood.slot, &values);
            let along = self.held.covariance * &normal;
            let mut step = &along * (side * stride / normal.dot(&along).sqrt());
            step /= step.amax().max(1.0);
            let valid = (0..30).any(|halvings| {
                self.optimizer.shift(&from, &(&step / 2f64.powi(halvings)), &mut values);
                block.situations().all(|situation| situation.chances(&values).is_some())
            });
            if !valid {
                return Ok(before);
            }
            let now = fall(self.optimizer.climb(&mut values, Some(&self.held), 1e-2)?.log);
            if now >= errors {
                return Ok(before + (distance(&values) - before) * (errors - fallen) / (now - fallen));
            }
            if now - fallen < 0.25 * errors {
                stride *= 2.0;
            }
            fallen = now;
        }
        Ok(f64::INFINITY)
    }
}
