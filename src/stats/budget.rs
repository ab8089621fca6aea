//! How many tests a budget of time buys, and the chance that they run over it.

use serde::Serialize;
use statrs::function::erf::erfc;

/// The chance of running over that [`TestTime::safe_tests`] allows.
pub const SAFE_CHANCE: f64 = 0.05;
/// Times that differ by less than this part are equal but for rounding.
const SLACK: f64 = 1e-9;

/// The seconds that one random test needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestTime {
    pub mean: f64,
    /// At least its standard deviation, unless it is estimated.
    pub deviation: f64,
    /// The tests that both were estimated from. There are none where they were solved.
    pub estimated_from: Option<u64>,
}

/// The chance that some tests need more than a budget.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Overrun {
    /// Every test takes the same time.
    Exact(f64),
    /// By the normal approximation.
    Estimate(f64),
}

impl TestTime {
    /// The most tests whose expected time is within the budget.
    pub fn tests_within(self, budget: f64) -> u64 {
        (budget / self.mean * (1.0 + SLACK)) as u64
    }

    fn is_constant(self) -> bool {
        self.estimated_from.is_none() && self.deviation <= SLACK * self.mean
    }

    pub fn overrun(self, tests: u64, budget: f64) -> Overrun {
        if self.is_constant() {
            return Overrun::Exact(f64::from(tests > self.tests_within(budget)));
        }
        let tests = tests as f64;
        let spread = (self.deviation * (2.0 * tests).sqrt()).max(f64::MIN_POSITIVE);
        Overrun::Estimate(erfc((budget - tests * self.mean) / spread) / 2.0)
    }

    /// The most tests that run over with a chance of [`SAFE_CHANCE`] at most, whatever the distribution of their time.
    ///
    /// By Cantelli's inequality n tests pass nμ + z·σ·√n with a chance of 1/(1 + z²) at most. Estimates prove nothing.
    pub fn safe_tests(self, budget: f64) -> Option<u64> {
        if self.estimated_from.is_some() || self.is_constant() {
            return None;
        }
        let reach = (1.0 / SAFE_CHANCE - 1.0).sqrt() * self.deviation;
        let root = 2.0 * budget / (reach + (reach * reach + 4.0 * self.mean * budget).sqrt());
        Some((root * root * (1.0 - SLACK)) as u64)
    }
}
