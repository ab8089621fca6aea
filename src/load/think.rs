//! How long a number of think times can take in all, so that chance is not taken for a thin load.

use statrs::function::erf::erfc;

use super::plan::{Load, Scale};
use crate::base::number::to_f64;
use crate::model::{Distribution, ThinkTime};

/// The chance that think times which are drawn as planned pass one of the bounds.
const FALSE_ALARM: f64 = 1e-3;
/// The distribution is held as its quantiles at the normal scores from -8 to 8, with so many to each unit.
const POINTS_PER_SCORE: i32 = 32;

/// A workload's think time, cut off at its duration as a run cuts it off. Times are in seconds.
pub(super) struct ThinkTimes {
    /// Times, each with its probability.
    points: Vec<(f64, f64)>,
}

impl ThinkTimes {
    pub(super) fn new(load: &Load, scale: &Scale) -> ThinkTimes {
        let duration = scale.seconds(&load.workload.duration);
        let ThinkTime::Drawn(distribution, arguments) = &load.workload.think_time else {
            return ThinkTimes { points: vec![(load.think_time(scale).min(duration), 1.0)] };
        };
        let first = to_f64(&arguments[0]);
        let second = arguments.get(1).map_or(0.0, to_f64);
        ThinkTimes::drawn(*distribution, [first, second], to_f64(&scale.time), duration)
    }

    fn drawn(distribution: Distribution, [first, second]: [f64; 2], factor: f64, duration: f64) -> ThinkTimes {
        let mut points = Vec::new();
        for index in -8 * POINTS_PER_SCORE..=8 * POINTS_PER_SCORE {
            let score = f64::from(index) / f64::from(POINTS_PER_SCORE);
            let above = erfc(score / std::f64::consts::SQRT_2) / 2.0;
            let time = match distribution {
                Distribution::Uniform => second - (second - first) * above,
                Distribution::Normal => first + second * score,
                Distribution::Lognormal => (first + second * score).exp(),
                Distribution::Exponential => -first * above.ln(),
            };
            points.push(((time * factor).clamp(0.0, duration), (-score * score / 2.0).exp()));
        }
        let total: f64 = points.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut points {
            *weight /= total;
        }
        ThinkTimes { points }
    }

    pub(super) fn mean(&self) -> f64 {
        self.expected(|time| time)
    }

    /// The most that the end of a run cuts off a user's last think time, on average: E X² / E X (Lorden's bound).
    pub(super) fn overshoot(&self) -> f64 {
        self.expected(|time| time * time) / self.mean().max(f64::MIN_POSITIVE)
    }

    /// The most that so many think times take in all, but for a false alarm.
    pub(super) fn most(&self, draws: u64) -> f64 {
        self.bound(draws, 1.0)
    }

    /// The least that they take.
    pub(super) fn least(&self, draws: u64) -> f64 {
        -self.bound(draws, -1.0)
    }

    /// Chernoff's bound on the sum S of n draws of ±X: P(S ≥ (n·ln E e^(±λX) − ln α) / λ) ≤ α for every λ > 0.
    fn bound(&self, draws: u64, sign: f64) -> f64 {
        let draws = draws as f64;
        let mean = self.mean();
        let top = self.points.iter().map(|(time, _)| sign * time).fold(f64::NEG_INFINITY, f64::max);
        let mut best = draws * top;
        if mean == 0.0 {
            return best;
        }
        for step in -80..60 {
            let lambda = (f64::from(step) / 4.0).exp2() / mean;
            // Taking out the greatest term keeps the others from overflow.
            let ln_moment = lambda * top + self.expected(|time| (lambda * (sign * time - top)).exp()).ln();
            best = best.min((draws * ln_moment - FALSE_ALARM.ln()) / lambda);
        }
        best
    }

    fn expected(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.points.iter().map(|(time, weight)| of(*time) * weight).sum()
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Gamma};

    use super::*;

    #[test]
    fn a_sum_of_exponential_times_passes_the_bounds_rarely_but_not_never() {
        let think_times = ThinkTimes::drawn(Distribution::Exponential, [2.0, 0.0], 1.0, 1e6);
        for draws in [1, 20, 1000, 1_000_000] {
            let sum = Gamma::new(draws as f64, 0.5).unwrap();
            for chance in [sum.sf(think_times.most(draws)), sum.cdf(think_times.least(draws))] {
                assert!((FALSE_ALARM / 100.0..FALSE_ALARM).contains(&chance), "{draws}: {chance}");
            }
        }
    }
}
