//! A number, with how wrong it may be.

use serde::{Serialize, Serializer};

/// The relative error past which a figure is withheld.
pub(super) const ACCURACY: f64 = 1e-6;

/// It is exact, withheld, or estimated from simulated uses.
///
/// In JSON it is its value. That is null if it is withheld, or rests on something that no simulated use passed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    pub(super) value: f64,
    /// An absolute bound. It is 0 under elimination, where only rounding is left.
    pub(super) error: f64,
    pub(super) interval: Option<[f64; 2]>,
}

impl Figure {
    pub fn exact(value: f64) -> Figure {
        Figure::within(value, 0.0)
    }

    pub(super) fn within(value: f64, error: f64) -> Figure {
        Figure { value, error, interval: None }
    }

    /// An estimate, with its 95% interval.
    pub fn estimated(value: f64, interval: [f64; 2]) -> Figure {
        Figure { value, error: 0.0, interval: Some(interval) }
    }

    /// The value, unless it is withheld or only estimated.
    pub fn known(self) -> Option<f64> {
        (self.interval.is_none() && self.value.is_finite() && self.relative_error() <= ACCURACY).then_some(self.value)
    }

    /// The lower and the upper end of its 95% interval, if it is an estimate.
    pub fn interval(self) -> Option<[f64; 2]> {
        self.interval
    }

    /// The value, known or estimated. What no simulated use passed has none, since it need not be 0.
    pub fn given(self) -> Option<f64> {
        match self.interval {
            Some([_, high]) => (self.value.is_finite() && (self.value != 0.0 || high == 0.0)).then_some(self.value),
            None => self.known(),
        }
    }

    pub fn is_withheld(self) -> bool {
        self.interval.is_none() && self.known().is_none()
    }

    /// The least and the most that it may be: an estimate's interval, or else its value twice.
    pub fn bounds(self) -> [f64; 2] {
        self.interval.unwrap_or([self.value; 2])
    }

    /// The value however wrong it may be, for putting rows in order.
    pub fn estimate(self) -> f64 {
        self.value
    }

    /// What a function that only rises, or only falls, makes of it. What is withheld stays so.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Figure {
        match self.interval.map(|interval| interval.map(&function)) {
            Some([one, other]) => Figure::estimated(function(self.value), [one.min(other), one.max(other)]),
            None => Figure::exact(self.known().map_or(f64::NAN, function)),
        }
    }

    pub fn relative_error(self) -> f64 {
        match self.error {
            0.0 => 0.0,
            error if error < self.value => error / (self.value - error),
            _ => f64::INFINITY,
        }
    }

    /// This as a part of `whole`. Rounding cannot make it more than all.
    pub(super) fn part_of(self, whole: Figure) -> Figure {
        if self == Figure::default() { self } else { self.over(whole).at_most(1.0) }
    }

    pub(super) fn over(self, divisor: Figure) -> Figure {
        let value = self.value / divisor.value;
        let error = if self.error + divisor.error == 0.0 {
            0.0
        } else {
            (self.error + value * divisor.error) / (divisor.value - divisor.error).max(0.0)
        };
        let ([low, high], [least, most]) = (self.bounds(), divisor.bounds());
        Figure { value, error, interval: self.interval.or(divisor.interval).map(|_| [low / most, high / least]) }
    }

    pub(super) fn distance_to(self, other: Figure) -> Figure {
        let ([low, high], [least, most]) = (self.bounds(), other.bounds());
        let interval = [(low - most).max(least - high).max(0.0), (high - least).max(most - low)];
        Figure {
            value: (self.value - other.value).abs(),
            error: self.error + other.error,
            interval: self.interval.or(other.interval).map(|_| interval),
        }
    }

    pub(super) fn at_most(self, limit: f64) -> Figure {
        let cut = |value: f64| if value > limit { limit } else { value };
        Figure { value: cut(self.value), interval: self.interval.map(|interval| interval.map(cut)), ..self }
    }
}

impl std::iter::Sum for Figure {
    fn sum<I: Iterator<Item = Figure>>(figures: I) -> Figure {
        let mut sum = Figure::default();
        for figure in figures {
            sum += figure;
        }
        sum
    }
}

impl std::ops::AddAssign for Figure {
    fn add_assign(&mut self, other: Figure) {
        let ([low, high], [least, most]) = (self.bounds(), other.bounds());
        self.interval = self.interval.or(other.interval).map(|_| [low + least, high + most]);
        self.value += other.value;
        self.error += other.error;
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.given().serialize(serializer)
    }
}

/// Rows that differ only by rounding stay in the order of the model.
pub(super) fn most_used_first<T>(rows: impl Iterator<Item = T>, by: impl Fn(&T) -> Figure) -> Vec<T> {
    let mut rows: Vec<T> = rows.collect();
    // The key is the value without its last 20 bits.
    rows.sort_by_key(|row| std::cmp::Reverse(by(row).value.to_bits().saturating_add(1 << 19) >> 20));
    rows
}

/// A sum that loses nothing to its number of terms (Kahan's).
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    pub total: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    pub(super) fn add(&mut self, term: f64) {
        let term = term - self.lost;
        let total = self.total + term;
        self.lost = (total - self.total) - term;
        self.total = total;
    }
}
