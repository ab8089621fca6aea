//! A bound that holds at every number of tests at once, so that testing may stop whenever it likes.
//!
//! E(θ) = [½·1{k = 0} + ½·θ^−(k+1)·B(θ; k+1, n−k+1)] / (1 − θ)^(n−k), with B the unregularised incomplete beta
//! function, is a martingale of mean 1 under θ. By Ville's inequality it ever reaches 1/α with probability α at most.

use super::binomial::{crossing, ln_choose, ln_tails, margin};
use super::plan::least;
use super::{PlanError, Probability};

/// Whether E(θ) has reached 1/α.
///
/// B(θ; k+1, n−k+1) is P(more than k failures in n + 1 tests) / ((n + 1)·C(n, k)).
fn accepts(k: u64, n: u64, ln_theta: f64, ln_pass: f64, ln_alpha: f64) -> bool {
    if k >= n {
        return false;
    }
    let mixture =
        ln_tails(k, n + 1, ln_theta, ln_pass).1 - ((n + 1) as f64).ln() - ln_choose(n, k) - (k + 1) as f64 * ln_theta;
    let stake = if k == 0 { mixture.exp().ln_1p() } else { mixture };
    stake - std::f64::consts::LN_2 - (n - k) as f64 * ln_pass >= -ln_alpha + 10.0 * margin(k + 1, n)
}

/// The upper bound on θ after `k` failures in the first `n` tests, rounded up.
pub fn upper_bound(k: u64, n: u64, alpha: f64) -> f64 {
    crossing(|theta| accepts(k, n, theta.ln(), (-theta).ln_1p(), alpha.ln())).1
}

pub fn is_shown(k: u64, n: u64, reliability: &Probability, confidence: &Probability) -> bool {
    accepts(k, n, reliability.complement().ln(), reliability.ln(), confidence.complement().ln())
}

/// The number of tests at which the claim is accepted with this many failures.
pub fn tests_needed(reliability: &Probability, confidence: &Probability, failures: u64) -> Result<u64, PlanError> {
    let ln_theta = reliability.complement().ln();
    let ln_pass = reliability.ln();
    let ln_alpha = confidence.complement().ln();
    least(failures, |n| accepts(failures, n, ln_theta, ln_pass, ln_alpha))
}

/// For each number of failures up to `failures`, the number of tests at which the claim is accepted.
pub fn accept_at(reliability: &Probability, confidence: &Probability, failures: u64) -> Result<Vec<u64>, PlanError> {
    (0..=failures).map(|failures| tests_needed(reliability, confidence, failures)).collect()
}

/// The probability that a system which fails with probability `theta` is accepted at one of these points.
pub fn chance_to_accept(accept_at: &[u64], theta: f64) -> f64 {
    // The probability of each number of failures so far, among the campaigns that still go on.
    let mut open = vec![0.0; accept_at.len()];
    open[0] = 1.0;
    let mut accepted = 0.0;
    let mut done = 0;
    for (failures, &tests) in accept_at.iter().enumerate() {
        let n = tests - done;
        done = tests;
        let exactly = |k: u64| {
            if k > n {
                0.0
            } else {
                (ln_choose(n, k) + k as f64 * theta.ln() + (n - k) as f64 * (-theta).ln_1p()).exp()
            }
        };
        let more: Vec<f64> = (0..open.len() as u64).map(exactly).collect();
        open =
            (0..open.len()).map(|total| (0..=total).map(|before| open[before] * more[total - before]).sum()).collect();
        accepted += std::mem::take(&mut open[failures]);
    }
    accepted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_nines_are_accepted_where_the_formula_says() {
        let [reliability, confidence] = ["0.999", "0.95"].map(|text| text.parse().unwrap());
        assert_eq!(accept_at(&reliability, &confidence, 2), Ok(vec![3440, 7798, 9862]));
        assert!(upper_bound(1, 7798, 0.05) <= 0.001 && upper_bound(1, 7797, 0.05) > 0.001);
    }

    #[test]
    fn a_system_at_the_target_is_accepted_at_most_alpha_of_the_time() {
        for (reliability, confidence) in [("0.999", "0.95"), ("0.9", "0.8"), ("0.99999", "0.99")] {
            let [reliability, confidence]: [Probability; 2] =
                [reliability, confidence].map(|text| text.parse().unwrap());
            let chance =
                chance_to_accept(&accept_at(&reliability, &confidence, 60).unwrap(), reliability.complement().value());
            let alpha = confidence.complement().value();
            assert!(chance <= alpha && chance > alpha / 2.0, "{chance} for {reliability}");
        }
    }

    #[test]
    fn the_chance_to_accept_has_its_closed_form_for_two_points() {
        // Clean for 3 tests, or one failure among those and then clean for 2 more.
        let expected = 0.9f64.powi(3) + 3.0 * 0.1 * 0.9f64.powi(4);
        assert!((chance_to_accept(&[3, 5], 0.1) - expected).abs() < 1e-14);
    }
}
