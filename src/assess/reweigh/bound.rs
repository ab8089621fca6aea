//! Hölder's bound between two mixtures of profiles: θ' ≤ unpaired + norm·θ^(1 − 1/a), for the best a that is found.

use super::sums::Graph;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;

/// The search for a is over log₂(a − 1), first in steps of 2 and then about the best of those.
const COARSE: [f64; 9] = [-6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0, 8.0, 10.0];
const HALVINGS: i32 = 5;

/// One old profile against one new.
pub(super) struct Part<'a> {
    pub graph: &'a Graph,
    /// Of the side that is a mixture.
    pub share: f64,
    pub unpaired: f64,
}

/// Which sides are mixtures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mixing {
    /// The new uses are shared out among the old profiles.
    Old,
    /// Each new profile is held against the one old profile.
    New,
    /// Each profile is held against itself.
    Both,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    /// It may be infinite.
    pub exponent: f64,
    pub unpaired: f64,
    pub norm: f64,
    /// On the chance that a new use fails. From 1 on, it says nothing.
    pub theta: f64,
}

struct Search<'a> {
    parts: &'a [Part<'a>],
    mixing: Mixing,
    tested: f64,
    job: &'a Job,
}

/// Every a gives a true bound, and all follow from the one `tested` bound, so choosing among them costs no confidence.
pub(super) fn best(parts: &[Part], mixing: Mixing, tested: f64, job: &Job) -> Result<Bound, Diagnostic> {
    let search = Search { parts, mixing, tested, job };
    let limit = search.at(f64::INFINITY)?;
    // Three digits, so that the exponent that is printed is the one that was used.
    let at = |place: f64| {
        let scale = 10f64.powi(2 - place.exp2().log10().floor() as i32);
        search.at(((place.exp2() * scale).round() + scale) / scale).map(|bound| (place, bound))
    };
    let better = |one: (f64, Bound), other: (f64, Bound)| if other.1.theta < one.1.theta { other } else { one };
    let mut best = at(COARSE[0])?;
    for &place in &COARSE[1..] {
        let next = at(place)?;
        // A sum that has diverged does so for every larger a.
        if next.1.norm.is_infinite() {
            break;
        }
        best = better(best, next);
    }
    for step in (0..HALVINGS).map(|halving| 0.5f64.powi(halving)) {
        let middle = best.0;
        best = better(better(best, at(middle - step)?), at(middle + step)?);
    }
    Ok(if limit.theta <= best.1.theta { limit } else { best.1 })
}

impl Search<'_> {
    fn at(&self, a: f64) -> Result<Bound, Diagnostic> {
        let mut parts = Vec::new();
        for part in self.parts {
            // Raising a norm is safe, and keeps its powers in range.
            parts.push((part, part.graph.norm(a, self.job)?.max(1e-3)));
        }
        let mean_unpaired = self.parts.iter().map(|part| part.share * part.unpaired).sum();
        let greatest = parts.iter().map(|(_, norm)| *norm).fold(0.0, f64::max);
        Ok(match self.mixing {
            Mixing::New => self.bound(a, mean_unpaired, parts.iter().map(|(part, norm)| part.share * norm).sum()),
            Mixing::Both if a.is_infinite() || greatest.is_infinite() => self.bound(a, mean_unpaired, greatest),
            Mixing::Both => {
                let sum: f64 = parts.iter().map(|(part, norm)| part.share * (norm / greatest).powf(a)).sum();
                self.bound(a, mean_unpaired, greatest * sum.powf(1.0 / a))
            }
            Mixing::Old => {
                // A profile that leaves many uses unpaired may do more harm than good, so those are added last.
                parts.sort_by(|one, other| one.0.unpaired.total_cmp(&other.0.unpaired));
                let least_unpaired = parts[0].0.unpaired;
                parts.retain(|(part, norm)| part.unpaired < 1.0 && norm.is_finite());
                let choices = (1..=parts.len()).map(|end| &parts[..end]).chain(parts.chunks(1));
                let bounds = choices.map(|chosen| self.shared_out(a, chosen));
                let nothing = self.bound(a, least_unpaired, f64::INFINITY);
                bounds.min_by(|one, other| one.theta.total_cmp(&other.theta)).unwrap_or(nothing)
            }
        })
    }

    /// Each old profile takes a part of the new uses in proportion to share/norm^b, where 1/a + 1/b = 1.
    fn shared_out(&self, a: f64, parts: &[(&Part, f64)]) -> Bound {
        let b = 1.0 / (1.0 - 1.0 / a);
        let least = parts.iter().map(|(_, norm)| *norm).fold(f64::INFINITY, f64::min);
        let taken = |(part, norm): &(&Part, f64)| part.share * (least / norm).powf(b);
        let total: f64 = parts.iter().map(taken).sum();
        let unpaired = parts.iter().map(|one| taken(one) * one.0.unpaired).sum::<f64>() / total;
        self.bound(a, unpaired, least * total.powf(-1.0 / b))
    }

    fn bound(&self, a: f64, unpaired: f64, norm: f64) -> Bound {
        // The last factor is for the rounding of all that no check has covered.
        let theta = (unpaired + norm * self.tested.powf(1.0 - 1.0 / a)) * (1.0 + 1e-9);
        Bound { exponent: a, unpaired, norm, theta: if theta.is_nan() { f64::INFINITY } else { theta } }
    }
}
