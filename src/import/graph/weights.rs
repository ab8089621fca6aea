//! Weights as people would write them: none where all are equal, else percentages, small fractions or plain ratios.

use crate::base::number::{self, Number};

/// Fifteen digits drop the noise of a float's last place.
const DIGITS: usize = 15;
/// The language's numbers have 38 digits, and sums of weights must fit too.
const PLACES: i32 = 30;

/// The number that a float stands for: a fraction with a small denominator, or else a decimal.
pub(super) fn exact(x: f64) -> Number {
    if x.abs() < 1e6 {
        for denominator in 1..=100 {
            let scaled = x * f64::from(denominator);
            if (scaled - scaled.round()).abs() <= scaled.abs() * 4e-15 {
                return Number::new(scaled.round() as i128, denominator.into());
            }
        }
    }
    decimal(x)
}

/// A weight too small for the language stays above zero, so that its branch stays possible.
fn decimal(x: f64) -> Number {
    let x = if x == 0.0 { x } else { x.abs().clamp(10f64.powi(-PLACES), 1e30).copysign(x) };
    let digits = (PLACES + x.abs().log10().floor().max(-99.0) as i32).clamp(0, DIGITS as i32 - 1) as usize;
    number::parse(&format!("{x:.digits$e}")).unwrap_or_default()
}

/// The weights of one choice. Those that are missing share what the others leave of one.
pub(super) fn show(weights: &[Option<f64>]) -> Vec<Option<String>> {
    if weights.iter().all(|weight| *weight == weights[0] && *weight != Some(0.0)) {
        return vec![None; weights.len()];
    }
    let total: f64 = weights.iter().flatten().sum();
    let is_whole = weights.contains(&None) || (total - 1.0).abs() < 1e-9;
    let has_small_denominators = weights.iter().flatten().all(|&weight| *exact(weight).denom() <= 100);
    let has_recurring_decimal = weights.iter().flatten().any(|&weight| number::show(&exact(weight)).contains('/'));
    let below_one = weights.iter().flatten().all(|&weight| weight < 1.0);
    let one = |weight: f64| {
        if is_whole && has_small_denominators && has_recurring_decimal {
            exact(weight).to_string()
        } else if is_whole {
            number::show_percent(&decimal(weight))
        } else if below_one {
            // Weights below one that miss their total would look like a slip.
            number::show(&decimal(weight * 100.0))
        } else {
            number::show(&decimal(weight))
        }
    };
    weights.iter().map(|weight| weight.map(one)).collect()
}
