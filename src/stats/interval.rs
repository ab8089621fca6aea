//! Two-sided 95% intervals for what a sample of independent uses estimates.
//!
//! A normal interval is too narrow where few uses decide a figure, and has no width where none does. So each end is
//! that of the Bayesian bootstrap of the sample with one more use, which is as far out on that side as the caller
//! allows (Gaffke's bound). For a proportion that is Clopper and Pearson's interval, and with many uses the normal one.

use std::ops::{AddAssign, Sub};

use super::binomial::{lower_bound, upper_bound};

const TAIL: f64 = 0.025;
/// The normal quantile that leaves that tail.
const Z: f64 = 1.959_963_984_540_054;
/// With more uses on both sides, the exact interval of a proportion is dear and no different.
const FEW: u64 = 200;
/// A ratio that may be larger has no upper end.
const UNBOUNDED: f64 = 1e30;

/// The sums of a quantity, of its squares and of its cubes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Powers(pub [f64; 3]);

impl Powers {
    #[inline]
    pub fn of(value: f64, times: f64) -> Powers {
        let sum = value * times;
        Powers([sum, sum * value, sum * value * value])
    }

    pub fn sum(self) -> f64 {
        self.0[0]
    }
}

impl AddAssign for Powers {
    #[inline]
    fn add_assign(&mut self, other: Powers) {
        self.0 = std::array::from_fn(|power| self.0[power] + other.0[power]);
    }
}

impl Sub for Powers {
    type Output = Powers;

    fn sub(self, other: Powers) -> Powers {
        Powers(std::array::from_fn(|power| self.0[power] - other.0[power]))
    }
}

/// A sample for E[x] / E[y], where each use has an x and a y that are not negative.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ratio {
    pub x: Powers,
    pub y: Powers,
    /// Σxy, Σx²y and Σxy².
    pub mixed: Powers,
}

impl Ratio {
    #[inline]
    pub fn of(x: f64, y: f64) -> Ratio {
        Ratio { x: Powers::of(x, 1.0), y: Powers::of(y, 1.0), mixed: Powers([x * y, x * x * y, x * y * y]) }
    }

    /// The mean of x over so many uses: each has a y of 1.
    pub fn mean(x: Powers, uses: u64) -> Ratio {
        Ratio { x, y: Powers::of(1.0, uses as f64), mixed: Powers([x.0[0], x.0[1], x.0[0]]) }
    }

    pub fn value(&self) -> f64 {
        self.x.sum() / self.y.sum()
    }

    /// `least` and `most` are the x and y of the uses that would lower it most, and raise it most.
    pub fn interval(&self, least: (f64, f64), most: (f64, f64)) -> [f64; 2] {
        let with = |(x, y): (f64, f64)| {
            let mut sample = *self;
            sample += Ratio::of(x, y);
            sample
        };
        let (lowered, raised) = (with(least), with(most));
        let low = last_where(|ratio| lowered.excess(ratio, -Z) > 0.0, lowered.value());
        let high = last_where(|ratio| ratio <= raised.value() || raised.excess(ratio, Z) > 0.0, UNBOUNDED);
        [low, if high < UNBOUNDED { high } else { f64::INFINITY }]
    }

    /// The quantile at `z` of Σ g·(x − ratio·y), where each use has an exponential weight g.
    ///
    /// It is that of the gamma distribution with the same three cumulants, by Wilson and Hilferty's formula.
    fn excess(&self, ratio: f64, z: f64) -> f64 {
        let (Powers([x, xx, xxx]), Powers([y, yy, yyy]), Powers([xy, xxy, xyy])) = (self.x, self.y, self.mixed);
        let mean = x - ratio * y;
        let variance = xx - ratio * (2.0 * xy - ratio * yy);
        if variance <= 0.0 {
            return mean;
        }
        let cubes = xxx - ratio * (3.0 * xxy - ratio * (3.0 * xyy - ratio * yyy));
        let third_of_skew = (cubes / variance / variance.sqrt()).clamp(-1.0, 1.0) / 3.0;
        let shift = z - third_of_skew;
        let bend = third_of_skew * shift;
        mean + variance.sqrt() * shift * (1.0 + bend + bend * bend / 3.0)
    }
}

impl AddAssign for Ratio {
    #[inline]
    fn add_assign(&mut self, other: Ratio) {
        self.x += other.x;
        self.y += other.y;
        self.mixed += other.mixed;
    }
}

/// The largest number up to `most` of which something holds that holds of all below it, or else 0.
fn last_where(holds: impl Fn(f64) -> bool, most: f64) -> f64 {
    // Floats that are not negative are in the order of their bits.
    let (mut low, mut high) = (0, most.clamp(0.0, UNBOUNDED).to_bits() + 1);
    while high - low > 1 {
        let middle = u64::midpoint(low, high);
        if holds(f64::from_bits(middle)) { low = middle } else { high = middle }
    }
    f64::from_bits(low)
}

/// The interval of the chance of something that `seen` of so many uses have.
pub fn proportion_interval(seen: u64, uses: u64) -> [f64; 2] {
    if seen.min(uses - seen) > FEW {
        Ratio::mean(Powers::of(1.0, seen as f64), uses).interval((0.0, 1.0), (1.0, 1.0))
    } else {
        [lower_bound(seen, uses, TAIL), upper_bound(seen, uses, TAIL)]
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{Beta, ContinuousCDF};

    use super::*;

    #[test]
    fn a_mean_of_ones_and_zeros_has_clopper_and_pearsons_interval() {
        for (seen, uses) in [(1, 100_000), (5, 1000), (30, 100), (300, 100_000), (5000, 10_000), (997, 1000)] {
            let quantile = |a: u64, b: u64, level| Beta::new(a as f64, b as f64).unwrap().inverse_cdf(level);
            let expected = [quantile(seen, uses - seen + 1, TAIL), quantile(seen + 1, uses - seen, 1.0 - TAIL)];
            let mean = Ratio::mean(Powers::of(1.0, seen as f64), uses).interval((0.0, 1.0), (1.0, 1.0));
            for found in [mean, proportion_interval(seen, uses)] {
                let off = (found[0] - expected[0]).abs().max((found[1] - expected[1]).abs());
                assert!(off < 0.005 * (expected[1] - expected[0]), "{seen} of {uses}: {found:?}, not {expected:?}");
            }
        }
    }

    #[test]
    fn what_was_never_seen_has_an_upper_end() {
        // No use in n has it with probability (1 − p)^n.
        let expected = 1.0 - TAIL.powf(1e-4);
        let [low, high] = Ratio::mean(Powers::default(), 10_000).interval((0.0, 1.0), (1.0, 1.0));
        assert!(low == 0.0 && (high / expected - 1.0).abs() < 0.01, "{low} to {high}");
        // The wait for it has no upper end.
        let wait = Ratio { x: Powers::of(1.0, 1e4), ..Ratio::default() }.interval((0.0, 1.0), (1.0, 0.0));
        assert!((wait[0] * expected - 1.0).abs() < 0.01 && wait[1] == f64::INFINITY, "{wait:?}");
    }

    #[test]
    fn many_uses_give_the_normal_interval() {
        // Half are 1 and half are 3: the mean is 2 and the standard deviation 1.
        let mut x = Powers::of(1.0, 5e5);
        x += Powers::of(3.0, 5e5);
        let [low, high] = Ratio::mean(x, 1_000_000).interval((0.0, 1.0), (6.0, 1.0));
        assert!((low - (2.0 - Z * 1e-3)).abs() < 1e-5 && (high - (2.0 + Z * 1e-3)).abs() < 1e-5, "{low} to {high}");
    }
}
