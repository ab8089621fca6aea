//! Finds the likeliest values.
//!
//! Each step scores the expected counts, which is EM with one Newton step as its M step. Where much is hidden EM
//! crawls, so BFGS then learns the true curvature from the steps (Jamshidian and Jennrich's acceleration).

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::likelihood::{Block, Likelihood};
use crate::diagnostic::Diagnostic;
use crate::job::Progress;

const MAX_STEPS: usize = 1000;
/// Plain EM stays near its start, and so keeps each profile with its name.
const PLAIN_STEPS: usize = 10;
/// A mixture of profiles has several peaks.
const STARTS: usize = 8;
/// The events on which the peaks are explored.
const SAMPLE: usize = 200_000;

pub struct Fit {
    /// Those that no session bears on are the old ones.
    pub values: Vec<f64>,
    pub converged: bool,
}

pub fn maximise(likelihood: &Likelihood, old: &[f64], progress: &Progress) -> Result<Fit, Diagnostic> {
    let mut fit = Fit { values: old.to_vec(), converged: true };
    for block in &likelihood.blocks {
        if block.hidden {
            let sample = likelihood.evidence.thinned(SAMPLE);
            let smaller = sample.as_ref().map(|sample| likelihood.given(sample));
            fit.values = explore(smaller.as_ref().unwrap_or(likelihood), block, &fit.values, progress)?;
        }
        fit.converged &= climb(likelihood, block, &mut fit.values, progress)?.1;
    }
    Ok(fit)
}

/// The highest peak. Of those that the log cannot tell apart, it is the nearest to the old values.
fn explore(likelihood: &Likelihood, block: &Block, old: &[f64], progress: &Progress) -> Result<Vec<f64>, Diagnostic> {
    let (mut random, mut peaks) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
    for start in 0..if likelihood.is_mixture() { STARTS } else { 1 } {
        // Even the first start is shaken a little, since equal weights for two hidden ways are a saddle.
        let (mut values, spread) = (old.to_vec(), if start == 0 { 0.05 } else { 2.0 });
        block.unknowns.iter().for_each(|&unknown| values[unknown] *= f64::exp(-spread * random.random::<f64>()));
        if likelihood.at(block, &values).is_none() {
            values = old.to_vec();
        }
        peaks.push((climb(likelihood, block, &mut values, progress)?.0, values));
    }
    let highest = peaks.iter().map(|(log, _)| *log).fold(f64::NEG_INFINITY, f64::max);
    let distance = |values: &[f64]| values.iter().zip(old).map(|(new, old)| (new / old).ln().powi(2)).sum::<f64>();
    let tied = peaks.into_iter().filter(|(log, _)| *log >= highest - 2.0).map(|(_, values)| values);
    Ok(tied.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_else(|| old.to_vec()))
}

/// The inverse of an information matrix. A direction that has none gets a huge variance.
pub fn invert(information: &DMatrix<f64>) -> DMatrix<f64> {
    let size = information.nrows();
    let ridge = DMatrix::from_diagonal(&information.diagonal().map(|entry| 1e-8 + 1e-12 * entry.abs()));
    (information + ridge).cholesky().map_or_else(|| DMatrix::identity(size, size) * 1e8, |factors| factors.inverse())
}

/// Gives the height that it reaches, and whether that is a peak.
fn climb(
    likelihood: &Likelihood,
    block: &Block,
    values: &mut [f64],
    progress: &Progress,
) -> Result<(f64, bool), Diagnostic> {
    let Some(mut here) = likelihood.at(block, values) else { return Ok((f64::NEG_INFINITY, false)) };
    let totals: Vec<f64> = block.groups.iter().map(|group| group.unknowns.iter().map(|&id| values[id]).sum()).collect();
    let mut metric = invert(&here.information);
    for round in 0..MAX_STEPS {
        progress.advance(1)?;
        let mut step: DVector<f64> = &metric * &here.gradient;
        // This is the squared distance to the peak, in standard errors.
        let promised = step.dot(&here.gradient);
        if promised < 1e-9 {
            return Ok((here.log, true));
        }
        step /= step.amax().max(1.0);
        let from: Vec<f64> = block.unknowns.iter().map(|&unknown| values[unknown]).collect();
        let mut place = |step: &DVector<f64>| {
            block.unknowns.iter().enumerate().for_each(|(at, &unknown)| values[unknown] = from[at] * step[at].exp());
            for (group, total) in block.groups.iter().zip(&totals).filter(|(group, _)| group.relative) {
                let scale = total / group.unknowns.iter().map(|&unknown| values[unknown]).sum::<f64>();
                group.unknowns.iter().for_each(|&unknown| values[unknown] *= scale);
            }
            likelihood.at(block, values)
        };
        let higher = (0..if promised < 1e-4 { 2 } else { 40 }).find_map(|_| {
            let there = place(&step).filter(|there| there.log > here.log + 0.1 * step.dot(&here.gradient));
            step /= if there.is_some() { 1.0 } else { 2.0 };
            there
        });
        let Some(there) = higher else {
            place(&(step * 0.0));
            return Ok((here.log, promised < 1e-2));
        };
        let change = &here.gradient - &there.gradient;
        let curvature = step.dot(&change);
        if !block.hidden || round < PLAIN_STEPS {
            metric = invert(&there.information);
        } else if curvature > 0.0 {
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
    Ok((here.log, false))
}
