//! Exact numbers: fractions of 127 bits, read from and written as decimals.

use num_rational::Ratio;
use num_traits::{CheckedMul, Signed, ToPrimitive};

/// The language's one kind of number.
pub type Number = Ratio<i128>;

/// Reads `3`, `-0.25`, `1e-4` or `8%` exactly. It gives `None` for other text, and past 127 bits.
pub fn parse(text: &str) -> Option<Number> {
    let (text, percent) = text.strip_suffix('%').map_or((text, 0), |rest| (rest.trim_end(), 2));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, places) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let kept = places.trim_end_matches('0');
    if !places.bytes().all(|b| b.is_ascii_digit()) || !mantissa.bytes().any(|b| b.is_ascii_digit()) {
        return None;
    }
    let zero = if whole.ends_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    let digits: i128 = format!("{whole}{zero}{kept}").parse().ok().filter(|&n| n != i128::MIN)?;
    let power = i64::from(exponent.parse::<i32>().ok()?) - kept.len() as i64 - percent;
    let scale = 10i128.checked_pow(power.unsigned_abs().try_into().ok()?)?;
    Number::from(digits).checked_mul(&if power < 0 { Number::new(1, scale) } else { scale.into() })
}

/// The units of time, each with its seconds.
pub const TIME_UNITS: [(&str, Number); 5] = [
    ("ms", Number::new_raw(1, 1000)),
    ("s", Number::ONE),
    ("min", Number::new_raw(60, 1)),
    ("h", Number::new_raw(3600, 1)),
    ("d", Number::new_raw(86_400, 1)),
];

/// Reads a time with its unit, such as `250ms`, in seconds.
pub fn parse_duration(text: &str) -> Option<Number> {
    TIME_UNITS.iter().find_map(|(unit, seconds)| parse(text.trim().strip_suffix(unit)?.trim())?.checked_mul(seconds))
}

/// The nearest float.
pub fn to_f64(number: &Number) -> f64 {
    number.to_f64().unwrap_or(f64::NAN)
}

/// Writes a number exactly: as a decimal if it has one, else as a fraction.
pub fn show(number: &Number) -> String {
    // The fewest decimal places that hold it, and its digits with so many.
    let scaled = (0..=38).filter(|&places| 10i128.pow(places) % number.denom() == 0).find_map(|places| {
        let digits = i128::checked_mul(*number.numer(), 10i128.pow(places) / number.denom())?;
        Some((digits, places))
    });
    match scaled {
        Some((digits, places)) if places > 0 => {
            let text = format!("{:0>width$}", digits.unsigned_abs(), width = places as usize + 1);
            let (whole, fraction) = text.split_at(text.len() - places as usize);
            format!("{}{whole}.{fraction}", if number.is_negative() { "-" } else { "" })
        }
        _ => number.to_string(),
    }
}

/// Writes a fraction of one as an exact percentage.
pub fn show_percent(number: &Number) -> String {
    number.checked_mul(&100.into()).map_or_else(|| show(number), |percent| format!("{}%", show(&percent)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_read_exactly() {
        for (text, numer, denom) in
            [("3", 3, 1), ("-0.25", -1, 4), ("1e-4", 1, 10_000), ("8%", 2, 25), (".0", 0, 1), ("2.5E1 %", 1, 4)]
        {
            assert_eq!(parse(text), Some(Number::new(numer, denom)), "{text}");
        }
        for text in ["", ".", "-", "1e39", "1e-39", "1.-5", "0x10", "1,5", "1e99999999999"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn numbers_are_shown_exactly() {
        for (numer, denom, text) in [(3, 1, "3"), (-1, 40, "-0.025"), (1, 3, "1/3"), (5, 2, "2.5")] {
            assert_eq!(show(&Number::new(numer, denom)), text);
        }
    }
}
