//! Response times in bounded memory: exact counts against each limit, and coarser summaries of the rest.

use std::collections::BTreeMap;

use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::plan::exact;
use crate::base::number::Number;
use crate::model::TimeLimit;

/// A moment, in milliseconds since 1970.
pub(super) type Moment = i64;
pub(super) const NANOS_PER_MILLI: u64 = 1_000_000;

/// The steps of the histogram in each doubling of a time, which makes them 2% wide.
const STEPS_PER_OCTAVE: f64 = 32.0;
const MAX_SLICES: usize = 1024;

/// Times in nanoseconds.
#[derive(Clone, Debug, Default)]
pub(super) struct Times {
    pub count: u64,
    /// Those from `low` to `high`, both included.
    pub inside: u64,
    pub longest: u64,
    sum: u128,
    /// The first time, and the sum of the squared distances from it, which keeps the variance from cancelling.
    first: u64,
    squares: f64,
    low: u128,
    high: u128,
    histogram: Vec<u64>,
}

/// So many times above `low` and up to `high`, in seconds.
pub(super) struct Bin {
    pub low: f64,
    pub high: f64,
    pub count: u64,
}

fn nanos(seconds: &Number) -> BigRational {
    exact(seconds) * exact(&1_000_000_000.into())
}

impl Times {
    pub(super) fn against(limit: &TimeLimit) -> Times {
        let low = nanos(&limit.low).ceil().to_u128().unwrap_or(u128::MAX);
        let high = nanos(&limit.high).floor().to_u128().unwrap_or(u128::MAX);
        Times { low, high, ..Times::default() }
    }

    pub(super) fn add(&mut self, nanos: u64) {
        if self.count == 0 {
            self.first = nanos;
        }
        self.squares += (nanos.abs_diff(self.first) as f64).powi(2);
        self.count += 1;
        self.inside += u64::from((self.low..=self.high).contains(&nanos.into()));
        self.sum += u128::from(nanos);
        self.longest = self.longest.max(nanos);
        let step = ((nanos as f64).log2() * STEPS_PER_OCTAVE).ceil() as usize;
        if step >= self.histogram.len() {
            self.histogram.resize(step + 1, 0);
        }
        self.histogram[step] += 1;
    }

    /// In seconds.
    pub(super) fn average(&self) -> Option<BigRational> {
        (self.count > 0).then(|| BigRational::new(self.sum.into(), (u128::from(self.count) * 1_000_000_000).into()))
    }

    /// The sum.
    pub(super) fn seconds(&self) -> f64 {
        self.sum as f64 / 1e9
    }

    /// Of a sample, in seconds squared.
    pub(super) fn variance(&self) -> f64 {
        let n = self.count as f64;
        let shift = self.sum.abs_diff(u128::from(self.first) * u128::from(self.count)) as f64;
        ((self.squares - shift * shift / n) / (n - 1.0)).max(0.0) / 1e18
    }

    /// The steps of the histogram that hold a time, from the shortest.
    pub(super) fn bins(&self) -> impl Iterator<Item = Bin> {
        let edge = |step: f64| (step / STEPS_PER_OCTAVE).exp2().min(self.longest as f64) / 1e9;
        let filled = self.histogram.iter().enumerate().filter(|(_, count)| **count > 0);
        filled.map(move |(step, &count)| Bin { low: edge(step as f64 - 1.0), high: edge(step as f64), count })
    }

    /// In seconds, and up to 2% too low.
    pub(super) fn median(&self) -> f64 {
        let mut below = 0;
        for bin in self.bins() {
            below += bin.count;
            if 2 * below >= self.count {
                return bin.low;
            }
        }
        0.0
    }

    /// The seconds by which the times exceed a threshold, in all.
    pub(super) fn beyond(&self, threshold: f64) -> f64 {
        let over = self.bins().filter(|bin| bin.low > threshold);
        over.map(|bin| (bin.high - threshold) * bin.count as f64).sum::<f64>().clamp(0.0, self.seconds())
    }

    /// Times in seconds, each with the share that took no longer.
    pub(super) fn percentiles(&self) -> Vec<(f64, f64)> {
        let mut points = Vec::new();
        let mut below = 0;
        for bin in self.bins() {
            points.push((bin.high, below as f64 / self.count as f64));
            below += bin.count;
            points.push((bin.high, below as f64 / self.count as f64));
        }
        points
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    pub from: Moment,
    pub to: Moment,
}

impl Interval {
    pub(super) fn starting(at: Moment, nanos: u64) -> Interval {
        Interval { from: at, to: at.saturating_add((nanos / NANOS_PER_MILLI) as i64) }
    }
}

/// What began in one stretch of a run.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// The earliest start, and the latest end.
    pub first: Moment,
    pub last: Moment,
    pub count: u64,
    pub failed: u64,
    /// The sum and the greatest of the values: seconds of response time, or readings of the number of users.
    pub sum: f64,
    pub most: f64,
}

impl Slice {
    pub fn one(at: Moment, nanos: u64, value: f64, failed: bool) -> Slice {
        let last = Interval::starting(at, nanos).to;
        Slice { first: at, last, count: 1, failed: failed.into(), sum: value, most: value }
    }

    fn join(&mut self, other: &Slice) {
        *self = Slice {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            count: self.count + other.count,
            failed: self.failed + other.failed,
            sum: self.sum + other.sum,
            most: self.most.max(other.most),
        };
    }
}

/// Slices of equal width, which doubles whenever there are too many.
#[derive(Clone, Debug)]
pub(super) struct Timeline {
    width: i64,
    slices: BTreeMap<i64, Slice>,
}

impl Default for Timeline {
    fn default() -> Self {
        Timeline { width: 1, slices: BTreeMap::new() }
    }
}

impl Timeline {
    pub(super) fn add(&mut self, slice: Slice) {
        self.place(slice);
        self.shrink_to(MAX_SLICES);
    }

    fn place(&mut self, slice: Slice) {
        self.slices.entry(slice.first.div_euclid(self.width)).and_modify(|known| known.join(&slice)).or_insert(slice);
    }

    pub(super) fn shrink_to(&mut self, most: usize) {
        while self.slices.len() > most {
            self.width *= 2;
            for slice in std::mem::take(&mut self.slices).into_values() {
                self.place(slice);
            }
        }
    }

    /// In order of time.
    pub(super) fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.slices.values()
    }

    /// The seconds from the first start to the slice of the last.
    pub(super) fn span_of_starts(&self) -> f64 {
        let (Some((_, earliest)), Some((_, latest))) = (self.slices.first_key_value(), self.slices.last_key_value())
        else {
            return 0.0;
        };
        (latest.first - earliest.first) as f64 / 1000.0
    }

    /// From the first start to the last end.
    pub(super) fn extent(&self) -> Option<Interval> {
        Some(Interval { from: self.slices().next()?.first, to: self.slices().map(|slice| slice.last).max()? })
    }
}

/// A time in which some users were at work. A share of a whole run's users need not be a whole number.
#[derive(Clone, Copy, Debug)]
pub(super) struct ActiveSpan {
    pub from: Moment,
    pub to: Moment,
    pub users: f64,
}

impl ActiveSpan {
    /// From readings of the number of users, each of which holds until the next.
    pub(super) fn from_readings(readings: &Timeline) -> impl Iterator<Item = ActiveSpan> {
        let next = readings.slices().skip(1).map(|slice| Some(slice.first)).chain([None]);
        let span = |(slice, next): (&Slice, Option<Moment>)| ActiveSpan {
            from: slice.first,
            to: next.unwrap_or(slice.last),
            users: slice.most,
        };
        readings.slices().zip(next).map(span)
    }
}
