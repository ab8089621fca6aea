//! From the likeliest values to what may be said and written of each.
//!
//! Intervals come from the observed information, so they widen by whatever the log hides. They are symmetric in the
//! log-odds, which holds their coverage for rare branches too. Where much is hidden they are widened to the profile
//! likelihood's. Weights that are divided by their sum keep that sum.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use num_traits::Signed;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Thresholds;
use super::drift::FALSE_ALARM;
use super::likelihood::{Block, Group, Likelihood};
use super::profile_likelihood::ProfileLikelihood;
use super::search::{Fit, Held, Optimizer, invert, sum};
use super::times::rounded;
use super::unknowns::{Quantity, Unknown};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Progress;
use crate::base::number::Number;

/// A weight is not identified if the standard error of its log-odds is over this, …
pub(super) const VAGUE: f64 = 0.6;
/// … and hiding has multiplied its variance by over this.
const INFLATED: f64 = 3.0;
/// Below this standard error of the log-odds, the likelihood is as good as quadratic.
const SHARP: f64 = 0.04;
/// An expected count below this stands for none.
pub(super) const NEVER: f64 = 0.05;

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
    /// A time whose step never stands between two time stamps.
    NotTimed,
    /// A time whose gaps also hold a part of the wait that an interrupt at a rate cuts in two.
    MixedWithWait,
    /// A time whose step has the stamp of the event before it.
    Instant,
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
        self.unknown.show(value)
    }

    fn old(&self) -> f64 {
        self.unknown.inner(&self.unknown.value)
    }
}

/// What the estimate of a rate owes to the times of the stimuli.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Debt {
    /// At least the standard error, of the logarithm, that the fitted times add.
    pub error: f64,
    /// The part of the rate's time at risk that rests on times which the log has not measured.
    pub assumed: f64,
}

/// The standard errors of the logarithms of weights. A relative weight is a share of its group's total, so the total's
/// error is taken out of its own.
struct ShareErrors<'c> {
    covariance: &'c DMatrix<f64>,
    /// The covariance of each weight with the total.
    with_total: DVector<f64>,
    total_variance: f64,
}

impl<'c> ShareErrors<'c> {
    /// `shares` has each weight's share of the total. They are all 0 unless the weights are relative.
    fn new(covariance: &'c DMatrix<f64>, shares: &DVector<f64>) -> Self {
        let with_total = covariance * shares;
        ShareErrors { covariance, total_variance: with_total.dot(shares), with_total }
    }

    fn of(&self, slot: usize) -> f64 {
        (self.covariance[(slot, slot)] - 2.0 * self.with_total[slot] + self.total_variance).max(0.0).sqrt()
    }
}

/// The standard error of a weight's log-odds.
#[derive(Clone, Copy)]
struct LogOddsError {
    observed: f64,
    /// What it would be if nothing were hidden.
    if_complete: f64,
}

impl LogOddsError {
    fn is_vague(self) -> bool {
        let LogOddsError { observed, if_complete } = self;
        observed > 5.0 || (observed > VAGUE && observed * observed > INFLATED * if_complete * if_complete)
    }

    /// Whether so much is hidden that the curvature at the peak cannot be trusted.
    fn needs_profile(self) -> bool {
        self.observed > SHARP && self.observed > 1.2 * self.if_complete && !self.is_vague()
    }
}

struct Estimator<'e> {
    likelihood: &'e Likelihood<'e>,
    thresholds: &'e Thresholds,
    /// Half an interval, in standard errors.
    z_interval: f64,
    /// The distance that is drift, likewise.
    z_drift: f64,
    fitted: &'e [f64],
    debts: &'e [Debt],
    other_peaks: &'e [Vec<f64>],
    progress: &'e Progress,
    /// The values to write, before rounding.
    values: Vec<f64>,
    estimates: Vec<Estimate>,
}

/// One for each unknown. Those of what steps take are blank.
pub(super) fn estimates(
    likelihood: &Likelihood,
    fit: &Fit,
    unknowns: &[Unknown],
    debts: &[Debt],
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
    let estimates = unknowns.iter().map(blank).collect();
    let mut estimator = Estimator {
        likelihood,
        thresholds,
        z_interval: quantile(1.0 - thresholds.confidence),
        z_drift: quantile(FALSE_ALARM / unknowns.len().max(1) as f64),
        fitted: &fit.values,
        debts,
        other_peaks: &fit.other_peaks,
        progress,
        values: fit.values.clone(),
        estimates,
    };
    estimator.count();
    for block in &likelihood.blocks {
        estimator.block(block)?;
    }
    Ok(estimator.estimates)
}

/// In the order of the files. Those of one place stay together, though a profile's share stands among its params.
pub(super) fn arranged(mut estimates: Vec<Estimate>) -> Vec<Estimate> {
    let mut places = indexmap::IndexMap::<_, Vec<_>>::new();
    estimates.sort_by_key(|estimate| estimate.unknown.span);
    for estimate in estimates {
        places.entry(estimate.unknown.place.clone()).or_default().push(estimate);
    }
    places.into_values().flatten().collect()
}

impl Estimator<'_> {
    fn count(&mut self) {
        let (_, counts) = self.likelihood.evidence.expect(self.fitted);
        for situation in &self.likelihood.choices.situations {
            let counts = &counts[situation.outcomes.clone()];
            let visits: f64 = counts.iter().sum();
            // For each unknown, the counts of the branches whose weights rise with it, and of those that fall.
            let mut rising = BTreeMap::new();
            let mut falling = BTreeMap::new();
            for (weight, count) in situation.weights(self.fitted).zip(counts) {
                let Some((_, derivatives)) = weight else { continue };
                for (id, slope) in derivatives.into_iter().filter(|(_, slope)| *slope != 0.0) {
                    let side = if slope > 0.0 { &mut rising } else { &mut falling };
                    *side.entry(id).or_insert(0.0) += count;
                }
            }
            for id in situation.unknowns(self.fitted) {
                // One that stands only as `1 - p` is the weight of all the other branches.
                let others = falling.get(&id).map_or(0.0, |fallen| visits - fallen);
                self.estimates[id].visits += visits;
                self.estimates[id].taken += rising.get(&id).copied().unwrap_or(others);
            }
        }
    }

    fn block(&mut self, block: &Block) -> Result<(), Diagnostic> {
        let Some(point) = self.likelihood.at(block, self.fitted) else { return Ok(()) };
        let complete = invert(&point.information);
        let observed = if block.hidden {
            // A direction that the log says nothing about gets a large variance, not an infinite one.
            let mut eigen = self.likelihood.observed_information(block, self.fitted, &point).symmetric_eigen();
            eigen.eigenvalues.apply(|value| *value = 1.0 / value.max(1e-4));
            &eigen.recompose()
        } else {
            &complete
        };
        for group in &block.groups {
            self.group(block, group, observed, &complete)?;
            self.make_room(group);
            self.round(group);
        }
        Ok(())
    }

    /// Gives each weight of a group its old value, and returns those that the log says enough about.
    fn estimable(&mut self, group: &Group) -> Vec<usize> {
        let fitted = self.fitted;
        let old_total: f64 = group.unknowns.iter().map(|&id| self.estimates[id].old()).sum();
        let to_old = if group.relative { old_total / sum(&group.unknowns, fitted) } else { 1.0 };
        let mut estimable = Vec::new();
        for &id in &group.unknowns {
            let estimate = &mut self.estimates[id];
            self.values[id] = estimate.old();
            if estimate.visits < self.thresholds.min_visits - 1e-6 {
                estimate.verdict = Verdict::TooLittleData;
            } else if estimate.taken < NEVER && estimate.old() < fitted[id] * to_old {
                estimate.verdict = Verdict::TooRare;
            } else {
                estimable.push(id);
            }
        }
        // One relative weight alone has nothing to be relative to.
        if group.relative
            && let [alone] = estimable[..]
        {
            self.estimates[alone].verdict = Verdict::TooLittleData;
            estimable.clear();
        }
        estimable
    }

    /// `complete` is what the covariance would be if nothing were hidden.
    fn group(
        &mut self,
        block: &Block,
        group: &Group,
        covariance: &DMatrix<f64>,
        complete: &DMatrix<f64>,
    ) -> Result<(), Diagnostic> {
        let Estimator { likelihood, fitted, progress, other_peaks, .. } = *self;
        let slot = &likelihood.slot;
        let estimable = self.estimable(group);
        if estimable.is_empty() {
            return Ok(());
        }
        let total: f64 = estimable.iter().map(|&id| self.estimates[id].old()).sum();
        let fitted_total = sum(&estimable, fitted);
        let mut shares = DVector::zeros(covariance.nrows());
        if group.relative {
            for &id in &estimable {
                shares[slot[id]] = fitted[id] / fitted_total;
            }
        }
        let observed = ShareErrors::new(covariance, &shares);
        let if_complete = ShareErrors::new(complete, &shares);
        for &id in &estimable {
            let value = if group.relative { fitted[id] * total / fitted_total } else { fitted[id] };
            let ceiling = if group.relative { total } else { self.ceiling(group, id) };
            let error = LogOddsError {
                observed: observed.of(slot[id]) / (1.0 - value / ceiling),
                if_complete: if_complete.of(slot[id]) / (1.0 - value / ceiling),
            };
            let mut peers = Vec::new();
            if group.relative && error.needs_profile() {
                peers.extend(estimable.iter().filter(|&&peer| peer != id));
            }
            let optimizer = Optimizer { likelihood, block, progress };
            let held = Held { unknown: id, peers: &peers, covariance };
            self.conclude(value, error, &ProfileLikelihood { optimizer, held, ceiling, peak: fitted, other_peaks })?;
        }
        Ok(())
    }

    /// Gives the weight that `profile` holds its value, its verdict and its interval.
    fn conclude(&mut self, value: f64, error: LogOddsError, profile: &ProfileLikelihood) -> Result<(), Diagnostic> {
        let id = profile.held.unknown;
        let ceiling = profile.ceiling;
        let owed = self.debts[id].error;
        // How far the log-odds may be off to one side, at so many standard errors.
        let reach = |side: f64, errors: f64| -> Result<f64, Diagnostic> {
            let by_profile = if error.needs_profile() { profile.reach(side, errors)? } else { 0.0 };
            Ok(by_profile.max(errors * error.observed).hypot(errors * owed))
        };
        let below = reach(-1.0, self.z_interval)?;
        let above = reach(1.0, self.z_interval)?;
        let estimate = &mut self.estimates[id];
        self.values[id] = value;
        let widened = LogOddsError { observed: (below + above) / (2.0 * self.z_interval), ..error };
        if widened.is_vague() {
            estimate.verdict = Verdict::NotIdentified;
            return Ok(());
        }
        let odds = |value: f64| value / (1.0 - value / ceiling);
        let shifted = |log_odds: f64| 1.0 / (1.0 / (odds(value) * log_odds.exp()) + 1.0 / ceiling);
        let never = estimate.taken < NEVER;
        let always = estimate.visits - estimate.taken < NEVER && ceiling.is_finite();
        let low = if never { 0.0 } else { shifted(-below) };
        let high = if always { ceiling } else { shifted(above) };
        estimate.verdict = Verdict::Learned;
        let [low, high] = [low, high].map(|end| estimate.unknown.turned(end));
        estimate.interval = Some((low.min(high), low.max(high)));

        let old = estimate.old();
        let off = (odds(old) / odds(value)).ln();
        let is_on_open_side = (never && off < 0.0) || (always && off > 0.0);
        estimate.drifted = (value - old).abs() > self.thresholds.tolerance * old.min(ceiling - old)
            && !is_on_open_side
            && off.abs() > self.z_drift * error.observed
            && off.abs() > reach(off.signum(), self.z_drift)?;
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
        let vague = having(Verdict::NotIdentified);
        let learned = having(Verdict::Learned);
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
                self.values[id] = self.fitted[id];
                self.estimates[id].verdict = Verdict::Scaled;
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
        for &id in &changed {
            let width = self.estimates[id].interval.map_or(f64::INFINITY, |(low, high)| high - low);
            let unit = (self.values[id] / 100.0).min(width / 10.0).min(finest);
            let unknown = &self.estimates[id].unknown;
            self.estimates[id].value = match unknown.quantity {
                Quantity::Weight => rounded(self.values[id], unit),
                _ => unknown.rounded(unknown.turned(self.values[id]), width),
            };
        }
        // Relative weights keep their sum, so the largest takes up what rounding has changed.
        let largest = changed.iter().copied().max_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        if group.relative
            && let Some(largest) = largest
        {
            let total = rounded(
                changed.iter().map(|&id| self.estimates[id].old()).sum(),
                1e-6_f64.min(self.values[largest] / 1e4),
            );
            let others: Number = changed.iter().filter(|&&id| id != largest).map(|&id| self.estimates[id].value).sum();
            if (total - others).is_positive() {
                self.estimates[largest].value = total - others;
            }
        }
    }
}
