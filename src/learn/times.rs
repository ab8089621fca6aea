//! Rounds numbers, and writes times with a unit that suits them.

use num_traits::Signed;

use crate::base::number::{self, Number, TIME_UNITS, to_f64};

/// Its name, and its seconds.
pub(super) type TimeUnit = (&'static str, Number);

/// The `written` unit while it suits the time, and else the largest of which it has two.
pub(super) fn unit_for(seconds: f64, written: Option<TimeUnit>) -> TimeUnit {
    let largest = || TIME_UNITS.into_iter().rfind(|(_, unit)| seconds >= 2.0 * to_f64(unit)).unwrap_or(TIME_UNITS[0]);
    written.filter(|(_, unit)| (0.9..1000.0).contains(&(seconds / to_f64(unit)))).unwrap_or_else(largest)
}

/// Exactly, so in seconds where that unit would need a fraction.
pub(super) fn show(seconds: &Number, (name, unit): TimeUnit) -> String {
    let text = number::show(&(seconds / unit));
    if text.contains('/') { format!("{}s", number::show(seconds)) } else { text + name }
}

/// To three digits.
pub(super) fn roughly(seconds: f64) -> String {
    let (name, unit) = unit_for(seconds, None);
    let amount = seconds / to_f64(&unit);
    number::show(&rounded(amount, amount / 100.0)) + name
}

/// To the largest power of ten that is at most `unit`, or to a whole number.
pub(super) fn rounded(value: f64, unit: f64) -> Number {
    let places = (-unit.log10().floor()).clamp(0.0, 18.0) as usize;
    number::parse(&format!("{value:.places$}")).filter(Number::is_positive).unwrap_or(Number::new(1, 10i128.pow(18)))
}
