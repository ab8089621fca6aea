//! A probability as it was typed, so that 1 − p loses nothing.

use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

use bigdecimal::{BigDecimal, One, RoundingMode, Zero};

/// The decimal places that a probability may have.
const PLACES: i64 = 40;

/// An exact decimal above 0 and below 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probability(BigDecimal);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProbabilityError {
    #[error("write a probability like 0.999 or 99.9%")]
    Unreadable,
    #[error("it must be below 100%: no number of tests proves certainty")]
    Certain,
    #[error("it must be above 0 and below 100%")]
    OutOfRange,
    #[error("it must be below 1; for a percentage write {0}%")]
    BarePercentage(String),
    #[error("it may have {PLACES} decimal places at most")]
    TooPrecise,
}

impl FromStr for Probability {
    type Err = ProbabilityError;

    /// Reads `0.999` or `99.9%`. Below 1, a decimal comma cannot be taken for anything else.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.trim().trim_end_matches('%').trim_end().replacen(',', ".", 1);
        let is_percentage = text.trim().ends_with('%');
        // The parser takes `_` between digits, which is no way to write a probability.
        if digits.contains('_') {
            return Err(ProbabilityError::Unreadable);
        }
        let number = BigDecimal::from_str(&digits).map_err(|_| ProbabilityError::Unreadable)?.normalized();
        // An enormous exponent is refused before any arithmetic would write it out.
        match number.fractional_digit_count() {
            ..-2 => return Err(ProbabilityError::OutOfRange),
            places if places > PLACES => return Err(ProbabilityError::TooPrecise),
            _ => {}
        }
        let value = if is_percentage { number * BigDecimal::new(1.into(), 2) } else { number };
        if value.is_one() {
            Err(ProbabilityError::Certain)
        } else if value > 1 && value < 100 && !is_percentage {
            Err(ProbabilityError::BarePercentage(digits))
        } else if value > 1 || value <= BigDecimal::zero() {
            Err(ProbabilityError::OutOfRange)
        } else {
            Ok(Probability(value.normalized()))
        }
    }
}

impl Probability {
    /// A float that is rounded down to so many significant digits, if that is a probability.
    pub fn at_most(value: f64, digits: u64) -> Option<Probability> {
        Probability::rounded(value, digits, RoundingMode::Down)
    }

    /// Likewise rounded up.
    pub fn at_least(value: f64, digits: u64) -> Option<Probability> {
        Probability::rounded(value, digits, RoundingMode::Up)
    }

    fn rounded(value: f64, digits: u64, mode: RoundingMode) -> Option<Probability> {
        let rounded = BigDecimal::try_from(value).ok()?.with_precision_round(NonZeroU64::new(digits)?, mode);
        rounded.to_plain_string().parse().ok()
    }

    /// The nearest float.
    pub fn value(&self) -> f64 {
        self.decimal().parse().unwrap_or(f64::NAN)
    }

    pub fn complement(&self) -> Probability {
        Probability(BigDecimal::one() - &self.0)
    }

    /// Its logarithm, which near 1 is known better from its complement.
    pub fn ln(&self) -> f64 {
        if self.value() > 0.5 { (-self.complement().value()).ln_1p() } else { self.value().ln() }
    }

    /// As files store it: `0.999`.
    pub fn decimal(&self) -> String {
        self.0.to_plain_string()
    }

    pub(super) fn exact(&self) -> &BigDecimal {
        &self.0
    }
}

impl serde::Serialize for Probability {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.value())
    }
}

/// As a percentage with all its digits: `99.9%`.
impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (&self.0 * BigDecimal::from(100)).normalized().to_plain_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_the_same_probability() {
        for text in ["0.999", "99.9%", " 99.9 % ", "99,9%", ".9990", "999e-3"] {
            let read: Probability = text.parse().unwrap();
            assert_eq!((read.to_string().as_str(), read.complement().value()), ("99.9%", 0.001), "{text}");
        }
    }

    #[test]
    fn what_is_no_target_is_refused_with_its_cause() {
        use ProbabilityError::*;
        let cases = [
            ("1", Certain),
            ("100%", Certain),
            ("120%", OutOfRange),
            ("0", OutOfRange),
            ("-1%", OutOfRange),
            ("1e999999999", OutOfRange),
        ];
        for (text, error) in cases.into_iter().chain([
            ("99.9", BarePercentage("99.9".into())),
            ("high", Unreadable),
            ("1e-999999999", TooPrecise),
        ]) {
            assert_eq!(text.parse::<Probability>(), Err(error), "{text}");
        }
    }
}
