//! A number, with how wrong it may be.

use serde::{Serialize, Serializer};

/// The relative error past which a figure is withheld.
pub(super) const ACCURACY: f64 = 1e-6;

/// In JSON it is its value, or null if it is withheld.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figure {
    pub(super) value: f64,
    /// An absolute bound. It is 0 under elimination, where only rounding is left.
    pub(super) error: f64,
}

impl Figure {
    pub fn exact(value: f64) -> Figure {
        Figure { value, error: 0.0 }
    }

    /// The value, unless it is withheld.
    pub fn known(self) -> Option<f64> {
        (self.value.is_finite() && self.relative_error() <= ACCURACY).then_some(self.value)
    }

    /// The value however wrong it may be, for putting rows in order.
    pub fn estimate(self) -> f64 {
        self.value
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
        Figure { value, error }
    }

    pub(super) fn at_most(self, limit: f64) -> Figure {
        if self.value > limit { Figure { value: limit, ..self } } else { self }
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
        self.value += other.value;
        self.error += other.error;
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known().serialize(serializer)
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
