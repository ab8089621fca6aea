//! Axes: a range with round ticks, and the place of a value on it. Any float has a place, NaN included.

use super::palette::MUTED;
use super::text::{LABEL, Text};
use crate::base::display;

pub(super) struct Axis {
    logarithmic: bool,
    /// The ends, as exponents on a log scale. They always differ.
    start: f64,
    end: f64,
    /// Evenly spaced values and their labels.
    ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From 0 to the first round number that holds `max`.
    pub(super) fn linear(max: f64, label: fn(f64) -> String) -> Self {
        let max = usable(max);
        let step = round_step(max / 6.0);
        Self::stepped(0.0, steps_to(max, step) * step, step, label)
    }

    /// From 0 to `max`, and as far the other way.
    pub(super) fn symmetric(max: f64, label: fn(f64) -> String) -> Self {
        let max = usable(max);
        let step = round_step(max / 4.0);
        let end = steps_to(max, step) * step;
        Self::stepped(-end, end, step, label)
    }

    /// Exactly from `start` to `end`, with ticks at whole numbers.
    pub(super) fn counts(start: f64, end: f64) -> Self {
        let end = end.max(start + 1.0);
        Self::stepped(start, end, round_step((end - start) / 10.0).max(1.0), |n| display::count(n as u64))
    }

    fn stepped(start: f64, end: f64, step: f64, label: fn(f64) -> String) -> Self {
        let multiples = (start / step - 1e-9).ceil() as i32..=(end / step + 1e-9).floor() as i32;
        let ticks = multiples.map(|n| f64::from(n) * step).map(|value| (value, label(value))).collect();
        Self { logarithmic: false, start, end, ticks }
    }

    /// The whole decades that hold `min` and `max`.
    pub(super) fn log(min: f64, max: f64, label: fn(f64) -> String) -> Self {
        let start = (usable(min).log10() + 1e-9).floor();
        let end = (usable(max).log10() - 1e-9).ceil().max(start + 1.0);
        let powers = (start as i32..=end as i32).map(|exponent| 10f64.powi(exponent));
        Self { logarithmic: true, start, end, ticks: powers.map(|value| (value, label(value))).collect() }
    }

    /// Places probabilities of failure, and labels them as reliabilities that rise along the axis: 90%, 99%, 99.9%.
    pub(super) fn nines(least: f64, most: f64) -> Self {
        let mut axis = Self::log(least.min(0.1), most.min(1.0), |failure| match -failure.log10().round() as usize {
            0 => "0%".to_string(),
            1 => "90%".to_string(),
            2 => "99%".to_string(),
            nines @ 3..=8 => format!("99.{}%", "9".repeat(nines - 2)),
            nines => format!("{nines} nines"),
        });
        std::mem::swap(&mut axis.start, &mut axis.end);
        axis.ticks.reverse();
        axis
    }

    /// How far along a value lies, from 0 to 1. A value off the axis is put at the nearer end.
    pub(super) fn part(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.log10() } else { value };
        let part = (value - self.start) / (self.end - self.start);
        if part.is_nan() { 0.0 } else { part.clamp(0.0, 1.0) }
    }

    /// As many ticks as have room on an axis of this length, each with its part of the way.
    pub(super) fn ticks(&self, length: f64, room: fn(&Text) -> f64) -> Vec<(f64, Text)> {
        let style = LABEL.coloured(MUTED);
        let ticks: Vec<_> = self.ticks.iter().map(|(value, label)| (self.part(*value), style.line(label))).collect();
        let needed = ticks.iter().map(|(_, label)| room(label)).fold(0.0, f64::max);
        let spacing = if let [first, second, ..] = &ticks[..] { (second.0 - first.0) * length } else { length };
        let stride = ((needed / spacing).ceil() as usize).max(1);
        // Zero keeps its tick.
        let first = self.ticks.iter().position(|(value, _)| *value == 0.0).unwrap_or(0) % stride;
        ticks.into_iter().skip(first).step_by(stride).collect()
    }
}

/// The least and the greatest of the values that are positive and finite.
pub(super) fn positive_range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let mut values = values.into_iter().filter(|value| *value > 0.0 && value.is_finite());
    let mut least = values.next()?;
    let mut greatest = least;
    for value in values {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    Some((least, greatest))
}

/// The least of 1, 2 or 5 times a power of ten that is at least `step`.
pub(super) fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&round| round >= step).unwrap_or(10.0 * power)
}

fn steps_to(max: f64, step: f64) -> f64 {
    (max / step - 1e-9).ceil()
}

/// A size that can be rounded up or divided without leaving the floats.
fn usable(size: f64) -> f64 {
    if size > 0.0 { size.clamp(1e-300, 1e300) } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_values_lie_between_them() {
        for (axis, labels, value, part) in [
            (Axis::linear(0.23, display::percent), "0% 5% 10% 15% 20% 25%", 0.1, 0.4),
            (Axis::symmetric(3.0, display::number), "-3 -2 -1 0 1 2 3", 0.0, 0.5),
            (Axis::counts(-0.5, 3.5), "0 1 2 3", 0.5, 0.25),
            (Axis::log(29.0, 2995.0, display::number), "10 100 1,000 10,000", 100.0, 1.0 / 3.0),
            (Axis::nines(1e-4, 0.1), "90% 99% 99.9% 99.99%", 1e-3, 2.0 / 3.0),
        ] {
            let ticks: Vec<_> =
                axis.ticks(700.0, |text| text.width).into_iter().flat_map(|tick| tick.1.lines).collect();
            assert_eq!(ticks.join(" "), labels);
            assert!((axis.part(value) - part).abs() < 1e-12, "{value} on {labels}");
        }
    }
}
