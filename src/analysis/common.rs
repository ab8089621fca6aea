//! The part of a chain in which all but a negligible share of the uses stay.
//!
//! Counters make long tails: most states of a large chain are visited once in 1e30 uses or less. Any probability
//! of the common part is that of the whole chain, to within the chance that a use leaves it.

use super::Usage;
use crate::chain::Chain;

/// With fewer states, the whole chain is quick enough.
const LARGE: usize = 20_000;

pub struct Common {
    pub chain: Chain,
    /// A bound on the chance that a use leaves it.
    pub lost: f64,
}

impl Usage<'_> {
    /// The part that a use leaves with a chance of `lost` at most, if that is far smaller than the whole.
    pub fn common(&self, lost: f64) -> Option<Common> {
        // Iterating leaves the smallest visits unknown.
        if self.iterative || self.chain.states() < LARGE {
            return None;
        }
        let exponent = |visits: f64| (visits.to_bits() >> 52) as usize & 0x7ff;
        let mut by_exponent = vec![(0, 0.0); 0x800];
        for &visits in &self.visits {
            let (states, sum) = &mut by_exponent[exponent(visits)];
            *states += 1;
            *sum += visits;
        }
        // A use enters a state no more often than it visits it.
        let (mut least, mut dropped, mut visits) = (0, 0, 0.0);
        for (states, sum) in by_exponent {
            if visits + sum > lost {
                break;
            }
            (least, dropped, visits) = (least + 1, dropped + states, visits + sum);
        }
        let kept = (0..).zip(&self.visits).filter(|(_, visits)| exponent(**visits) >= least).map(|(state, _)| state);
        let part = || self.chain.part(&kept.collect::<Vec<_>>(), |_| true);
        (2 * dropped > self.chain.states()).then(|| Common { chain: part(), lost: visits })
    }
}
