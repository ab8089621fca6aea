//! From the chance that a use fails to the mean time between failing uses, and back.
//!
//! A use that fails may end at once, and the longest uses may be the ones that fail. So only the time of the uses that
//! succeed is counted. With τ a use's time, T its mean, σ its standard deviation and A the event that it fails,
//! Cov(τ, 1_A) ≤ σ·√(θ(1 − θ)) by Cauchy and Schwarz. Per failure, that leaves at least T·o − σ·√o, with o = (1 − θ)/θ.

use serde::{Deserialize, Serialize};

use super::Probability;

/// What rounding can move any of these results by, as a part of it.
const SLACK: f64 = 1e-12;

/// The seconds that a use stands for in the field, if it does not fail.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldTime {
    /// Rounded down.
    pub mean: f64,
    /// At least its standard deviation.
    pub deviation: f64,
}

impl FieldTime {
    pub fn is_sound(self) -> bool {
        self.mean > 0.0 && self.mean.is_finite() && self.deviation >= 0.0 && self.deviation.is_finite()
    }

    /// The least mean time between failing uses, where at most `theta` of them fail.
    pub fn least_mtbf(self, theta: f64) -> f64 {
        let odds = (1.0 - theta) / theta;
        (self.mean * odds * (1.0 - SLACK) - self.deviation * odds.sqrt()).max(0.0)
    }

    /// The most that it can be, where at least `theta` of them fail: each then fails at its very end.
    pub fn most_mtbf(self, theta: f64) -> f64 {
        // The mean has been rounded down, by less than this.
        self.mean * (1.0 + 1e-5) / theta
    }

    /// The reliability that shows this mean time between failing uses, rounded up. There is none past 40 places.
    pub fn reliability_for(self, mtbf: f64) -> Option<Probability> {
        let FieldTime { mean, deviation } = self;
        let root_of_odds = (deviation + (deviation * deviation + 4.0 * mean * mtbf).sqrt()) / (2.0 * mean);
        let theta = (1.0 - 100.0 * SLACK) / (1.0 + root_of_odds * root_of_odds);
        Probability::at_most(theta, 6).map(|theta| theta.complement())
    }
}
