//! From the likeliest values to what may be said and written of each.
//!
//! Intervals come from the observed information, so they widen by whatever the log hides. They are symmetric in the
//! log-odds, which holds their coverage for rare branches too. Where much is hidden they are widened to the profile
//! likelihood's. Weights that are divided by their sum keep that sum.

use nalgebra::{DMatrix, DVector};
use num_traits::{Signed, Zero};
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thresholds;
use super::drift::FALSE_ALARM;
use super::likelihood::{Block, Group, Likelihood};
use super::ridge::Ridge;
use super::search::{Fit, Held, Slope, invert};
use super::unknowns::Unknown;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Progress;
use crate::base::number::{self, Number, to_f64};

/// A weight is not identified if the standard error of its log-odds is over this, …
const VAGUE: f64 = 0.6;
/// … and hiding has multiplied its variance by over this.
const INFLATED: f64 = 3.0;
/// Below this standard error of the log-odds, the likelihood is as good as quadratic.
const SHARP: f64 = 0.04;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Learned,
    /// No session came to its choice while it was enabled.
    NotReached,
    TooLittleData,
    /// Never taken, but so rare by the model that this was to be expected.
    TooRare,
    /// Other values explain the log as well.
    NotIdentified,
    /// Not identified, but it must make room for the other weights of its choice.
    Scaled,
}

#[derive(Clone, Debug)]
pub struct Estimate {
    pub unknown: Unknown,
    pub verdict: Verdict,
    /// How often its branches were taken, and how often they could have been.
    pub taken: f64,
    pub visits: f64,
    /// What to write. It is the old value unless the weight is learned or scaled.
    pub value: Number,
    pub interval: Option<(f64, f64)>,
    /// Whether the old value is too far from the log to be put down to chance.
    pub drifted: bool,
}

impl Estimate {
    pub fn changes(&self) -> bool {
        matches!(self.verdict, Verdict::Learned | Verdict::Scaled)
    }

    /// A value of it, as the model would write that.
    pub fn show(&self, value: &Number) -> String {
        if self.unknown.percent { number::show_percent(value) } else { number::show(value) }
    }

    fn old(&self) -> f64 {
        to_f64(&self.unknown.value)
    }
}

struct Judge<'j> {
    likelihood: &'j Likelihood<'j>,
    thresholds: &'j Thresholds,
    /// In standard errors: half an interval, and the distance that is drift.
    reach: (f64, f64),
    fitted: &'j [f64],
    rivals: &'j [Vec<f64>],
    progress: &'j Progress,
    /// The values to write, before rounding.
    values: Vec<f64>,
    estimates: Vec<Estimate>,
}

pub fn estimates(
    likelihood: &Likelihood,
    fit: &Fit,
    unknowns: &[Unknown],
    thresholds: &Thresholds,
    progress: &Progress,
) -> Result<Vec<Estimate>, Diagnostic> {
    let blank = |unknown: &Unknown| Estimate {
        unknown: unknown.clone(),
        verdict: Verdict::NotReached,
        taken: 0.0,
        visits: 0.0,
        value: unknown.value,
        interval: None,
        drifted: false,
    };
    let quantile = |tail: f64| -Normal::standard().inverse_cdf(tail / 2.0);
    let reach = (quantile(1.0 - thresholds.confidence), quantile(FALSE_ALARM / unknowns.len().max(1) as f64));
    let estimates = unknowns.iter().map(blank).collect();
    let mut judge = Judge {
        likelihood,
        thresholds,
        reach,
        fitted: &fit.values,
        rivals: &fit.rivals,
        progress,
        values: fit.values.clone(),
        estimates,
    };
    judge.count();
    likelihood.blocks.iter().try_for_each(|block| judge.block(block))?;
    // Those of one place stay together, though a profile's share stands among its params.
    let mut places = indexmap::IndexMap::<_, Vec<_>>::new();
    judge.estimates.sort_by_key(|estimate| estimate.unknown.span);
    for estimate in judge.estimates {
        places.entry(estimate.unknown.place.clone()).or_default().push(estimate);
    }
    Ok(places.into_values().flatten().collect())
}

impl Judge<'_> {
    fn count(&mut self) {
        let (_, counts) = self.likelihood.evidence.expect(self.fitted);
        for situation in &self.likelihood.choices.situations {
            let counts = &counts[situation.outcomes.clone()];
            let visits: f64 = counts.iter().sum();
            situation.unknowns(self.fitted).into_iter().for_each(|id| self.estimates[id].visits += visits);
            for (weight, count) in situation.weights(self.fitted).zip(counts) {
                for (id, _) in weight.into_iter().flat_map(|(_, slopes)| slopes).filter(|(_, slope)| *slope > 0.0) {
                    self.estimates[id].taken += count;
                }
            }
        }
    }

    fn block(&mut self, block: &Block) -> Result<(), Diagnostic> {
        let Some(point) = self.likelihood.at(block, self.fitted) else { return Ok(()) };
        let complete = invert(&point.information);
        let observed = block.hidden.then(|| {
            let mut eigen = self.likelihood.observed_information(block, self.fitted, &point).symmetric_eigen();
            eigen.eigenvalues.apply(|value| *value = 1.0 / value.max(1e-4));
            eigen.recompose()
        });
        for group in &block.groups {
            self.group(block, group, observed.as_ref().unwrap_or(&complete), &complete)?;
            self.make_room(group);
            self.round(group);
        }
        Ok(())
    }

    fn group(
        &mut self,
        block: &Block,
        group: &Group,
        covariance: &DMatrix<f64>,
        complete: &DMatrix<f64>,
    ) -> Result<(), Diagnostic> {
        let (fitted, slot) = (self.fitted, &self.likelihood.slot);
        let old_total: f64 = group.unknowns.iter().map(|&id| self.estimates[id].old()).sum();
        let to_old =
            if group.relative { old_total / group.unknowns.iter().map(|&id| fitted[id]).sum::<f64>() } else { 1.0 };
        let mut told = Vec::new();
        for &id in &group.unknowns {
            let estimate = &mut self.estimates[id];
            self.values[id] = estimate.old();
            if estimate.visits < self.thresholds.min_visits - 1e-6 {
                estimate.verdict = Verdict::TooLittleData;
            } else if estimate.taken < 0.05 && estimate.old() < fitted[id] * to_old {
                estimate.verdict = Verdict::TooRare;
            } else {
                told.push(id);
            }
        }
        if let ([alone], true) = (&told[..], group.relative) {
            self.estimates[*alone].verdict = Verdict::TooLittleData;
            return Ok(());
        }
        let total: f64 = told.iter().map(|&id| self.estimates[id].old()).sum();
        let fitted_total: f64 = told.iter().map(|&id| fitted[id]).sum();
        // A relative weight is a share of the total, so the total's error is taken out of its own.
        let mut shares = DVector::zeros(covariance.nrows());
        told.iter().filter(|_| group.relative).for_each(|&id| shares[slot[id]] = fitted[id] / fitted_total);
        let with_total =
            [covariance, complete].map(|matrix| matrix * &shares).map(|mapped| (mapped.dot(&shares), mapped));
        for &id in &told {
            let value = if group.relative { fitted[id] * total / fitted_total } else { fitted[id] };
            let ceiling = if group.relative { total } else { self.ceiling(group, id) };
            let [error, least] =
                [(covariance, &with_total[0]), (complete, &with_total[1])].map(|(matrix, (own, shared))| {
                    (matrix[(slot[id], slot[id])] - 2.0 * shared[slot[id]] + own).max(0.0).sqrt()
                        / (1.0 - value / ceiling)
                });
            let is_vague = |error: f64| error > 5.0 || error > VAGUE && error * error > INFLATED * least * least;
            let bent = error > SHARP && error > 1.2 * least && !is_vague(error);
            let peers: Vec<_> = told.iter().copied().filter(|&peer| bent && group.relative && peer != id).collect();
            let slope = Slope { likelihood: self.likelihood, block, progress: self.progress };
            let held = Held { unknown: id, peers: &peers, covariance };
            let ridge = Ridge { slope, held, ceiling, peak: fitted, rivals: self.rivals };
            // How far the log-odds may be off to one side, at so many standard errors.
            let reach = |side: f64, errors: f64| -> Result<f64, Diagnostic> {
                Ok(if bent { ridge.reach(side, errors)? } else { 0.0 }.max(errors * error))
            };
            let (below, above) = (reach(-1.0, self.reach.0)?, reach(1.0, self.reach.0)?);
            let estimate = &mut self.estimates[id];
            self.values[id] = value;
            if is_vague((below + above) / (2.0 * self.reach.0)) {
                estimate.verdict = Verdict::NotIdentified;
                continue;
            }
            let odds = |value: f64| value / (1.0 - value / ceiling);
            let at = |shift: f64| 1.0 / (1.0 / (odds(value) * shift.exp()) + 1.0 / ceiling);
            let never = estimate.taken < 0.05;
            let always = estimate.visits - estimate.taken < 0.05 && ceiling.is_finite();
            let (low, high) = (if never { 0.0 } else { at(-below) }, if always { ceiling } else { at(above) });
            let (old, off) = (estimate.old(), (odds(estimate.old()) / odds(value)).ln());
            estimate.verdict = Verdict::Learned;
            estimate.interval = Some((low, high));
            estimate.drifted = (value - old).abs() > self.thresholds.tolerance * old.min(ceiling - old)
                && !(never && off < 0.0 || always && off > 0.0)
                && off.abs() > self.reach.1 * error
                && off.abs() > reach(off.signum(), self.reach.1)?;
        }
        Ok(())
    }

    /// 100% for a weight that cannot pass it. Otherwise there is none.
    fn ceiling(&self, group: &Group, id: usize) -> f64 {
        let mut trial = self.fitted.to_vec();
        trial[id] = 1.0 + 1e-9;
        let breaks = group.situations.iter().any(|situation| situation.chances(&trial).is_none());
        if breaks && self.fitted[id] < 1.0 { 1.0 } else { f64::INFINITY }
    }

    /// What is not identified goes back to its old value, as far as the other weights of its choice allow.
    fn make_room(&mut self, group: &Group) {
        let having = |verdict| {
            Vec::from_iter(group.unknowns.iter().copied().filter(|&id| self.estimates[id].verdict == verdict))
        };
        let (vague, learned) = (having(Verdict::NotIdentified), having(Verdict::Learned));
        let fitted: f64 = vague.iter().map(|&id| self.values[id]).sum();
        let old: f64 = vague.iter().map(|&id| self.estimates[id].old()).sum();
        for &id in vague.iter() {
            self.values[id] = self.estimates[id].old();
        }
        let valid = |values: &[f64]| group.situations.iter().all(|situation| situation.chances(values).is_some());
        if !learned.is_empty() && (group.relative || !valid(&self.values)) {
            for &id in &vague {
                self.values[id] *= fitted / old;
                self.estimates[id].verdict = Verdict::Scaled;
            }
        }
        // The fitted values are valid together, whatever else is not.
        if !valid(&self.values) {
            for &id in group.unknowns.iter().filter(|id| !learned.contains(id)) {
                (self.values[id], self.estimates[id].verdict) = (self.fitted[id], Verdict::Scaled);
            }
        }
    }

    /// Keeps three digits, and more where the interval or a small rest needs them.
    fn round(&mut self, group: &Group) {
        let with_rest = group.situations.iter().filter(|situation| situation.sharers() > 0);
        let rests =
            with_rest.map(|situation| 1.0 - situation.weights(&self.values).flatten().map(|w| w.0).sum::<f64>());
        let finest = rests.fold(f64::INFINITY, f64::min) / (10 * group.unknowns.len()) as f64;
        let changed: Vec<_> = group.unknowns.iter().copied().filter(|&id| self.estimates[id].changes()).collect();
        let unit = |id: usize| {
            let width = self.estimates[id].interval.map_or(f64::INFINITY, |(low, high)| high - low);
            (self.values[id] / 100.0).min(width / 10.0).min(finest)
        };
        let units: Vec<f64> = changed.iter().map(|&id| unit(id)).collect();
        changed.iter().zip(&units).for_each(|(&id, &unit)| self.estimates[id].value = rounded(self.values[id], unit));
        let largest = changed.iter().copied().max_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        if let Some(largest) = largest.filter(|_| group.relative) {
            let total = rounded(
                changed.iter().map(|&id| self.estimates[id].old()).sum(),
                1e-6_f64.min(self.values[largest] / 1e4),
            );
            let others = changed
                .iter()
                .filter(|&&id| id != largest)
                .fold(Number::zero(), |sum, &id| sum + self.estimates[id].value);
            if (total - others).is_positive() {
                self.estimates[largest].value = total - others;
            }
        }
    }
}

/// To the largest power of ten that is at most `unit`, or to a whole number.
fn rounded(value: f64, unit: f64) -> Number {
    let places = (-unit.log10().floor()).clamp(0.0, 18.0) as usize;
    number::parse(&format!("{value:.places$}")).filter(Number::is_positive).unwrap_or(Number::new(1, 10i128.pow(18)))
}
