//! Binomial tails in log space, and the exact one-sided Clopper-Pearson bounds that they give.

use statrs::function::factorial::ln_factorial;

/// ln C(n, k). Differences of `ln_gamma` lose n·ln n units in the last place, so the large terms cancel by hand.
pub(super) fn ln_choose(n: u64, k: u64) -> f64 {
    let rest = k.max(n - k) as f64;
    let k = k.min(n - k);
    if k <= 30 {
        return (1..=k).map(|i| ((rest + i as f64) / i as f64).ln()).sum();
    }
    // Stirling's series for ln n! − ln (n − k)!.
    let tail = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - (1.0 / 1260.0 - 1.0 / (1680.0 * x * x)) / (x * x)) / (x * x)) / x;
    let all = n as f64;
    let taken = k as f64;
    (rest + 0.5) * (taken / rest).ln_1p() + taken * (all.ln() - 1.0) + tail(all) - tail(rest) - ln_factorial(k)
}

/// The sum of a series that starts at 1 and falls by these ratios.
fn series(ratios: impl Iterator<Item = f64>) -> f64 {
    let mut term = 1.0;
    let mut rest = 0.0;
    for ratio in ratios {
        term *= ratio;
        if term > 1e-20 {
            rest += term;
        } else {
            break;
        }
    }
    1.0 + rest
}

/// ln P(X ≤ k) and ln P(X > k), for n trials that each fail with e^`ln_fail` and pass with e^`ln_pass`.
///
/// The smaller tail is summed outward from k, where its terms are largest, so the cost is the tail's width.
pub(super) fn ln_tails(k: u64, n: u64, ln_fail: f64, ln_pass: f64) -> (f64, f64) {
    if k >= n {
        return (0.0, f64::NEG_INFINITY);
    }
    let ln_term = |i: u64| {
        ln_choose(n, i)
            + if i > 0 { i as f64 * ln_fail } else { 0.0 }
            + if i < n { (n - i) as f64 * ln_pass } else { 0.0 }
    };
    let odds = (ln_fail - ln_pass).exp();
    let other = |ln_tail: f64| (-ln_tail.exp_m1()).ln();
    if k == 0 || (k as f64) < n as f64 * ln_fail.exp() {
        let lower = (ln_term(k) + series((1..=k).rev().map(|i| i as f64 / ((n - i + 1) as f64 * odds))).ln()).min(0.0);
        (lower, other(lower))
    } else {
        let upper = (ln_term(k + 1) + series((k + 1..n).map(|i| (n - i) as f64 * odds / (i + 1) as f64)).ln()).min(0.0);
        (other(upper), upper)
    }
}

/// How far the logarithm of a tail may be off: its terms are of the size k·ln n, and cancel.
pub(super) fn margin(k: u64, n: u64) -> f64 {
    if k == 0 { 2e-14 } else { 1e-13 + 4.0 * f64::EPSILON * k as f64 * (n as f64).ln() }
}

/// The probability of at most `k` failures in `n` tests that each fail with probability `theta`.
pub fn at_most(k: u64, n: u64, theta: f64) -> f64 {
    ln_tails(k, n, theta.ln(), (-theta).ln_1p()).0.exp()
}

/// The two neighbouring floats between which `holds` starts to, for θ from 0 to 1.
pub(super) fn crossing(holds: impl Fn(f64) -> bool) -> (f64, f64) {
    // Floats that are not negative are in the order of their bits.
    let mut low = 0u64;
    let mut high = 1f64.to_bits();
    while high - low > 1 {
        let middle = low.midpoint(high);
        if holds(f64::from_bits(middle)) { high = middle } else { low = middle }
    }
    (f64::from_bits(low), f64::from_bits(high))
}

/// U(k, n): the exact upper confidence bound on θ after `k` failures in `n` tests, rounded up.
///
/// It is the θ at which at most `k` failures have probability `alpha`, and holds only for tests drawn
/// independently from the usage profile.
///
///     assert!(1.0 - usecast::upper_bound(0, 299, 0.05) > 0.99);
///     assert!(1.0 - usecast::upper_bound(0, 298, 0.05) < 0.99);
pub fn upper_bound(k: u64, n: u64, alpha: f64) -> f64 {
    crossing(|theta| ln_tails(k, n, theta.ln(), (-theta).ln_1p()).0 <= alpha.ln() - margin(k, n)).1
}

/// The matching lower bound on θ, rounded down: where `k` failures or more have probability `alpha`.
pub fn lower_bound(k: u64, n: u64, alpha: f64) -> f64 {
    if k == 0 {
        0.0
    } else {
        crossing(|theta| ln_tails(k - 1, n, theta.ln(), (-theta).ln_1p()).1 > alpha.ln() - margin(k, n)).0
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Gamma};

    use super::*;

    #[test]
    fn tails_agree_with_statrs_where_it_is_sound() {
        for (k, n, theta) in [
            (0, 10, 0.3),
            (3, 10, 0.3),
            (9, 10, 0.3),
            (40, 500, 0.1),
            (70, 500, 0.1),
            (2, 3000, 0.001),
            (400, 1000, 0.5),
        ] {
            let expected = Binomial::new(theta, n).unwrap().cdf(k);
            assert!((at_most(k, n, theta) / expected - 1.0).abs() < 1e-10, "{k} of {n}");
        }
    }

    #[test]
    fn bounds_have_their_closed_forms_and_err_toward_caution() {
        for n in [1, 59, 2995, 3_000_000, 30_000_000_000] {
            let upper = upper_bound(0, n, 0.05);
            let expected = -(0.05f64.ln() / n as f64).exp_m1();
            assert!(upper >= expected && upper / expected < 1.0 + 1e-12, "{n}");
            // At least one failure has probability 1 − (1 − θ)^n.
            let lower = lower_bound(1, n, 0.05);
            let expected = -(0.95f64.ln() / n as f64).exp_m1();
            assert!(lower <= expected && lower / expected > 1.0 - 1e-11, "{n}");
        }
        assert_eq!((upper_bound(5, 5, 0.05), upper_bound(0, 0, 0.05)), (1.0, 1.0));
    }

    #[test]
    fn many_tests_reach_the_poisson_limit() {
        for k in [1, 2, 50] {
            let mean = upper_bound(k, 30_000_000_000, 0.05) * 3e10;
            assert!((Gamma::new(k as f64 + 1.0, 1.0).unwrap().cdf(mean) - 0.95).abs() < 1e-7, "{k}");
        }
    }
}
