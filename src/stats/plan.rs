//! How many tests a claim takes, and whether a result shows it.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, One, RoundingMode};
use num_bigint::BigInt;

use super::Probability;
use super::binomial::{ln_tails, margin};

/// The failures that a plan may allow.
pub(super) const MAX_FAILURES: u64 = 1_000_000;
/// Above this, a float no longer counts in ones.
const MAX_TESTS: u64 = 1 << 53;
/// The failures up to which a close call is settled in decimals.
const EXACT_FAILURES: u64 = 2000;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlanError {
    #[error("this target takes more than 9e15 tests; choose a lower reliability")]
    TooManyTests,
    #[error("a plan may allow 1,000,000 failures at most")]
    TooManyFailures,
}

/// The least n for which a system of this reliability shows at most `failures` with probability at most 1 − C.
///
///     let [reliability, confidence] = ["99.9%", "95%"].map(|text| text.parse().unwrap());
///     assert_eq!(usecast::tests_needed(&reliability, &confidence, 0), Ok(2995));
pub fn tests_needed(reliability: &Probability, confidence: &Probability, failures: u64) -> Result<u64, PlanError> {
    least(failures, |tests| is_shown(failures, tests, reliability, confidence))
}

/// The least n for which [`super::upper_bound`] is at most `theta`, for a target that is no decimal.
pub fn tests_for(theta: f64, alpha: f64, failures: u64) -> Result<u64, PlanError> {
    least(failures, |tests| {
        ln_tails(failures, tests, theta.ln(), (-theta).ln_1p()).0 <= alpha.ln() - 2.0 * margin(failures, tests)
    })
}

/// The least number of tests, above the number of failures, that is `sufficient`.
pub(super) fn least(failures: u64, sufficient: impl Fn(u64) -> bool) -> Result<u64, PlanError> {
    if failures > MAX_FAILURES {
        return Err(PlanError::TooManyFailures);
    }
    let mut too_few = failures;
    let mut enough = MAX_TESTS;
    if !sufficient(enough) {
        return Err(PlanError::TooManyTests);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if sufficient(middle) { enough = middle } else { too_few = middle }
    }
    Ok(enough)
}

/// Whether U(failures, tests) is at most θ0, which is to say P(X ≤ failures) ≤ α at θ0.
pub fn is_shown(failures: u64, tests: u64, reliability: &Probability, confidence: &Probability) -> bool {
    let theta = reliability.complement();
    let alpha = confidence.complement();
    let excess = ln_tails(failures, tests, theta.ln(), reliability.ln()).0 - alpha.ln();
    if excess.abs() > 100.0 * margin(failures, tests) || failures > EXACT_FAILURES || failures >= tests {
        return excess < -margin(failures, tests);
    }
    tail_rounded_up(failures, tests, theta.exact(), reliability.exact()) <= *alpha.exact()
}

/// Whether the lower bound on θ is above θ0, which is to say P(X ≥ failures) < α at θ0.
pub fn is_refuted(failures: u64, tests: u64, reliability: &Probability, confidence: &Probability) -> bool {
    if failures == 0 {
        return false;
    }
    let (_, ln_tail) = ln_tails(failures - 1, tests, reliability.complement().ln(), reliability.ln());
    ln_tail < confidence.complement().ln() - margin(failures, tests)
}

/// P(X ≤ k) = R^(n − k)·Σ C(n, i)·θ^i·R^(k − i), to 200 digits, and exact wherever those suffice.
fn tail_rounded_up(k: u64, n: u64, theta: &BigDecimal, reliability: &BigDecimal) -> BigDecimal {
    let digits = NonZeroU64::MIN.saturating_add(199);
    let up = |value: BigDecimal| {
        if value.digits() > digits.get() { value.with_precision_round(digits, RoundingMode::Up) } else { value }
    };
    let mut sum = BigDecimal::one();
    let mut choose = BigInt::from(1);
    let mut power = BigDecimal::one();
    for i in 1..=k {
        choose = choose * (n - i + 1) / i;
        power = up(power * theta);
        sum = up(sum * reliability + up(&power * &choose));
    }
    let mut square = reliability.clone();
    let mut exponent = n - k;
    while exponent > 0 {
        if exponent % 2 == 1 {
            sum = up(sum * &square);
        }
        square = up(square.square());
        exponent /= 2;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needed(reliability: &str, confidence: &str, failures: u64) -> Result<u64, PlanError> {
        tests_needed(&reliability.parse().unwrap(), &confidence.parse().unwrap(), failures)
    }

    #[test]
    fn plans_match_those_computed_to_eighty_digits() {
        let rows = [
            ("0.8", "0.9", 0, 11),
            ("0.99", "0.95", 1, 473),
            ("0.99", "0.95", 5, 1049),
            ("0.999", "0.99", 3, 10_042),
            ("0.9999999", "0.99", 2, 84_059_466),
        ];
        for (reliability, confidence, failures, tests) in rows {
            assert_eq!(needed(reliability, confidence, failures), Ok(tests));
        }
    }

    #[test]
    fn an_exact_tie_is_enough_and_a_hair_more_is_not() {
        // 0.8² = 0.64, and at most one failure in three tosses of a coin has probability one half.
        assert_eq!(needed("0.8", "0.36", 0), Ok(2));
        assert_eq!(needed("0.8", "0.360000000000000000001", 0), Ok(3));
        assert_eq!(needed("0.5", "0.5", 1), Ok(3));
        assert_eq!(needed("0.5", "0.500000000000000000001", 1), Ok(4));
    }

    #[test]
    fn twelve_nines_are_counted_to_the_test() {
        // ln 20 / −ln(1 − 1e-12) = 2995732273553.991 − 1.498.
        assert_eq!(needed("0.999999999999", "0.95", 0), Ok(2_995_732_273_553));
        assert_eq!(needed("0.99999999999999999", "0.95", 0), Err(PlanError::TooManyTests));
    }
}
