//! How the concrete values of one partition are drawn under the new params, against the old.
//!
//! The moments are those of the Rényi divergence, for the unrounded distributions.

use crate::base::number::to_f64;
use crate::machine::BoundPartition;
use crate::model::Distribution;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shift {
    /// The part `shared` of the new values has a density of `ratio` times the old. The part `lost` has none there.
    Even { shared: f64, lost: f64, ratio: f64 },
    /// The distance of the means and the new spread, both in old spreads. A lognormal is that of its logarithm.
    Normal { distance: f64, spread: f64 },
    /// The new rate over the old.
    Exponential { rate: f64 },
}

const DISJOINT: Shift = Shift::Even { shared: 0.0, lost: 1.0, ratio: 1.0 };

impl Shift {
    /// There is none if they are drawn alike. Only the arguments of a distribution can read a param.
    pub(super) fn between(old: &BoundPartition, new: &BoundPartition) -> Option<Shift> {
        let (BoundPartition::Drawn(distribution, p), BoundPartition::Drawn(_, q)) = (old, new) else { return None };
        if p == q {
            return None;
        }
        let [p, q] = [p, q].map(|arguments| arguments.iter().map(to_f64).collect::<Vec<f64>>());
        Some(match distribution {
            Distribution::Uniform => Shift::uniform(old, new),
            Distribution::Exponential => Shift::Exponential { rate: p[0] / q[0] },
            // A single value has no density.
            _ if p[1] == 0.0 || q[1] == 0.0 => DISJOINT,
            _ => Shift::Normal { distance: (q[0] - p[0]) / p[1], spread: q[1] / p[1] },
        })
    }

    fn uniform(old: &BoundPartition, new: &BoundPartition) -> Shift {
        match (old.whole_range(), new.whole_range(), old.bounds().zip(new.bounds())) {
            (Some(p), Some(q), _) => Shift::wholes([*p.start(), *p.end()], [*q.start(), *q.end()]),
            (None, None, Some((p, q))) if p[0].max(q[0]) < p[1].min(q[1]) => {
                let [p, q] = [p, q].map(|ends| ends.map(|end| to_f64(&end)));
                let shared = p[1].min(q[1]) - p[0].max(q[0]);
                let lost = (p[0] - q[0]).max(0.0) + (q[1] - p[1]).max(0.0);
                if shared > 0.0 { Shift::even(shared, lost, p[1] - p[0]) } else { DISJOINT }
            }
            _ => DISJOINT,
        }
    }

    /// Between two ranges of whole numbers, ends included.
    pub(super) fn wholes(old: [i128; 2], new: [i128; 2]) -> Shift {
        let [low, high] = [old[0].max(new[0]), old[1].min(new[1])];
        if low > high {
            return DISJOINT;
        }
        let lost = low.abs_diff(new[0]) as f64 + new[1].abs_diff(high) as f64;
        Shift::even(high.abs_diff(low) as f64 + 1.0, lost, old[1].abs_diff(old[0]) as f64 + 1.0)
    }

    /// From the sizes of the two parts of the new values, and of all old ones.
    fn even(shared: f64, lost: f64, old: f64) -> Shift {
        let new = shared + lost;
        Shift::Even { shared: shared / new, lost: lost / new, ratio: old / new }
    }

    /// ln ∫ q^a·p^(1 − a) over the shared values, given that one of them is drawn. It may be infinite.
    pub(super) fn ln_moment(self, a: f64) -> f64 {
        match self {
            Shift::Even { ratio, .. } => (a - 1.0) * ratio.ln(),
            Shift::Normal { distance, spread } => match a + (1.0 - a) * spread * spread {
                variance if variance > 1e-6 => {
                    (1.0 - a) * spread.ln() - variance.ln() / 2.0
                        + a * (a - 1.0) * distance * distance / (2.0 * variance)
                }
                _ => f64::INFINITY,
            },
            Shift::Exponential { rate } => match a * rate + 1.0 - a {
                decay if decay > 1e-6 => a * rate.ln() - decay.ln(),
                _ => f64::INFINITY,
            },
        }
    }

    /// The logarithm of the greatest q/p. It may be infinite.
    pub(super) fn ln_greatest_ratio(self) -> f64 {
        match self {
            Shift::Even { ratio, .. } => ratio.ln(),
            Shift::Normal { distance, spread } if spread < 1.0 - 1e-6 => {
                distance * distance / (2.0 * (1.0 - spread * spread)) - spread.ln()
            }
            Shift::Exponential { rate } if rate > 1.0 => rate.ln(),
            Shift::Normal { .. } | Shift::Exponential { .. } => f64::INFINITY,
        }
    }
}
