//! Finds the likeliest values.
//!
//! Each step scores the expected counts, which is EM with one Newton step as its M step. Where much is hidden EM
//! crawls, so BFGS then learns the true curvature from the steps (Jamshidian and Jennrich's acceleration).

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::likelihood::{Block, Likelihood, Point};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Progress;

const MAX_STEPS: usize = 1000;
/// Plain EM stays near its start, and so keeps each profile with its name.
const PLAIN_STEPS: usize = 10;
/// Where something is hidden there may be several peaks.
const STARTS: usize = 8;
/// The events on which the peaks are explored.
const SAMPLE: usize = 200_000;

pub(super) struct Fit {
    /// Those that no session bears on are the old ones.
    pub values: Vec<f64>,
    pub converged: bool,
    /// Other peaks of the hidden block, which intervals must allow for.
    pub other_peaks: Vec<Vec<f64>>,
}

/// Climbs the likelihood of one block.
#[derive(Clone, Copy)]
pub(super) struct Optimizer<'s> {
    pub likelihood: &'s Likelihood<'s>,
    pub block: &'s Block<'s>,
    pub progress: &'s Progress,
}

/// An unknown that a climb leaves as it is.
pub(super) struct Held<'h> {
    pub unknown: usize,
    /// For a relative weight, the others of its total. They keep their sum.
    pub peers: &'h [usize],
    /// That of the peak, which is a good first guess at the curvature.
    pub covariance: &'h DMatrix<f64>,
}

/// Where a climb has ended.
pub(super) struct Ascent {
    /// The log-likelihood there.
    pub log: f64,
    pub converged: bool,
}

pub(super) fn maximise(likelihood: &Likelihood, old: &[f64], progress: &Progress) -> Result<Fit, Diagnostic> {
    let mut fit = Fit { values: old.to_vec(), converged: true, other_peaks: Vec::new() };
    for block in &likelihood.blocks {
        let optimizer = Optimizer { likelihood, block, progress };
        if block.hidden {
            let sample = likelihood.evidence.thinned(SAMPLE);
            let smaller = sample.as_ref().map(|sample| likelihood.given(sample));
            let mut peaks =
                Optimizer { likelihood: smaller.as_ref().unwrap_or(likelihood), ..optimizer }.explore(old)?;
            fit.values = peaks.remove(0);
            // The other peaks of a mixture are mostly the same profiles under each other's names.
            if !likelihood.is_mixture() {
                fit.other_peaks = peaks;
            }
        }
        fit.converged &= optimizer.climb(&mut fit.values, None, 1e-9)?.converged;
    }
    Ok(fit)
}

/// The inverse of an information matrix. A direction that has none gets a huge variance.
pub(super) fn invert(information: &DMatrix<f64>) -> DMatrix<f64> {
    let size = information.nrows();
    let ridge = DMatrix::from_diagonal(&information.diagonal().map(|entry| 1e-8 + 1e-12 * entry.abs()));
    (information + ridge).cholesky().map_or_else(|| DMatrix::identity(size, size) * 1e8, |factors| factors.inverse())
}

impl Held<'_> {
    /// The derivatives of what is held: its logarithm, or for a relative weight its log-odds.
    pub(super) fn normal(&self, slot: &[usize], values: &[f64]) -> DVector<f64> {
        let mut normal = DVector::zeros(self.covariance.nrows());
        let others = sum(self.peers, values);
        for &peer in self.peers {
            normal[slot[peer]] = -values[peer] / others;
        }
        normal[slot[self.unknown]] = 1.0;
        normal
    }
}

pub(super) fn sum(unknowns: &[usize], values: &[f64]) -> f64 {
    unknowns.iter().map(|&unknown| values[unknown]).sum()
}

impl Optimizer<'_> {
    /// The peaks that the log can hardly tell apart from the highest, the nearest to the old values first.
    fn explore(&self, old: &[f64]) -> Result<Vec<Vec<f64>>, Diagnostic> {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut peaks = Vec::new();
        for start in 0..STARTS {
            // Even the first start is shaken a little, since equal weights for two hidden paths are a saddle.
            let mut values = old.to_vec();
            let spread = if start == 0 { 0.05 } else { 2.5 };
            for &id in &self.block.unknowns {
                values[id] *= f64::exp(-spread * random.random::<f64>());
            }
            if self.likelihood.at(self.block, &values).is_none() {
                values = old.to_vec();
            }
            peaks.push((self.climb(&mut values, None, 1e-3)?.log, values));
        }
        let highest = peaks.iter().map(|(log, _)| *log).fold(f64::NEG_INFINITY, f64::max);
        // Two profiles often fit a little better under each other's names, so it takes more to exchange them.
        let margin = if self.likelihood.is_mixture() { 6.0 } else { 2.0 };
        let distance = |values: &[f64]| values.iter().zip(old).map(|(new, old)| (new / old).ln().powi(2)).sum::<f64>();
        let mut tied: Vec<_> =
            peaks.into_iter().filter(|(log, _)| *log >= highest - margin).map(|peak| peak.1).collect();
        tied.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(tied)
    }

    /// The block's values after a step in their logarithms. Relative weights keep their sum.
    pub(super) fn shift(&self, from: &[f64], step: &DVector<f64>, values: &mut [f64]) {
        let slot = &self.likelihood.slot;
        for group in &self.block.groups {
            for &id in &group.unknowns {
                values[id] = from[slot[id]] * step[slot[id]].exp();
            }
            if group.relative {
                let scale = group.unknowns.iter().map(|&id| from[slot[id]]).sum::<f64>() / sum(&group.unknowns, values);
                for &id in &group.unknowns {
                    values[id] *= scale;
                }
            }
        }
    }

    /// The values of the block's own unknowns.
    pub(super) fn own(&self, values: &[f64]) -> Vec<f64> {
        self.block.unknowns.iter().map(|&unknown| values[unknown]).collect()
    }

    /// Halves `step` until it gains enough (Armijo's rule), and moves `values` there. If none does, they stay `here`.
    fn line_search(
        &self,
        here: &Point,
        step: &mut DVector<f64>,
        values: &mut [f64],
        held: Option<&Held>,
        tries: usize,
    ) -> Option<Point> {
        let from = self.own(values);
        let relative = held.filter(|held| !held.peers.is_empty());
        let held_odds = relative.map(|held| (held, values[held.unknown] / sum(held.peers, values)));
        for _ in 0..tries {
            self.shift(&from, step, values);
            if let Some((held, odds)) = held_odds {
                values[held.unknown] = odds * sum(held.peers, values);
            }
            if let Some(there) = self.likelihood.at(self.block, values)
                && there.log > here.log + 0.1 * step.dot(&here.gradient)
            {
                return Some(there);
            }
            *step /= 2.0;
        }
        self.shift(&from, &(&*step * 0.0), values);
        None
    }

    /// Moves `values` to a peak, until they are `near` it. That is in squared standard errors.
    pub(super) fn climb(&self, values: &mut [f64], held: Option<&Held>, near: f64) -> Result<Ascent, Diagnostic> {
        let Optimizer { likelihood, block, progress } = *self;
        let Some(mut here) = likelihood.at(block, values) else {
            return Ok(Ascent { log: f64::NEG_INFINITY, converged: false });
        };
        let mut metric = held.map_or_else(|| invert(&here.information), |held| held.covariance.clone());
        for round in 0..MAX_STEPS {
            progress.advance(1)?;
            let mut step: DVector<f64> = &metric * &here.gradient;
            if let Some(normal) = held.map(|held| held.normal(&likelihood.slot, values)) {
                let across = &metric * &normal;
                step -= &across * (normal.dot(&step) / normal.dot(&across));
            }
            // This is the squared distance to the peak.
            let promised = step.dot(&here.gradient);
            if promised < near {
                return Ok(Ascent { log: here.log, converged: true });
            }
            step /= step.amax().max(1.0);
            let tries = if promised < 1e-4 { 2 } else { 30 };
            let Some(there) = self.line_search(&here, &mut step, values, held, tries) else {
                return Ok(Ascent { log: here.log, converged: promised < 1e-2 });
            };
            let change = &here.gradient - &there.gradient;
            let curvature = step.dot(&change);
            if !block.hidden || (held.is_none() && round < PLAIN_STEPS) {
                metric = invert(&there.information);
            } else if curvature > 0.0 {
                // The BFGS update of the inverse.
                let mapped = &metric * &change;
                metric.ger((curvature + change.dot(&mapped)) / (curvature * curvature), &step, &step, 1.0);
                metric.ger(-1.0 / curvature, &mapped, &step, 1.0);
                metric.ger(-1.0 / curvature, &step, &mapped, 1.0);
            } else if step.amax() < 0.25 {
                // On a slope that steepens, longer steps are safe.
                metric *= 2.0;
            }
            here = there;
        }
        Ok(Ascent { log: here.log, converged: false })
    }
}
