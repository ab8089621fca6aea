//! A part of a chain as a chain of its own.

use super::{Arc, Chain, EXIT, StateId};

impl Chain {
    /// The chain of these states, which are in order. A use ends where it leaves them, or takes an arc with an
    /// index that does not go on.
    ///
    /// Its components are what is left of these, so the states of one need no longer all lead to one another.
    pub fn part(&self, states: &[StateId], goes_on: impl Fn(usize) -> bool) -> Chain {
        let mut part = self.without_states();
        part.bounds =
            self.bounds.iter().map(|&bound| states.partition_point(|&state| state < bound) as StateId).collect();
        part.bounds.dedup();
        // One more than each number, so that the pages of the other states are never written.
        let mut numbers = vec![0; self.states()];
        for (&state, number) in states.iter().zip(1..) {
            numbers[state as usize] = number;
        }
        let renumbered = |(index, arc): (usize, &Arc)| match numbers.get(arc.target as usize) {
            Some(&number) if number > 0 && goes_on(index) => Arc { target: number - 1, ..*arc },
            _ => Arc { target: EXIT, ..*arc },
        };
        for &state in states {
            part.arcs.extend(self.arc_range(state).zip(self.from(state)).map(renumbered));
            part.offsets.push(part.arcs.len() as u32);
            part.keys.extend(self.key(state).iter().copied());
        }
        part.silence = part.measure_silence();
        part
    }

    /// A chain to which states like these can be added.
    pub(super) fn without_states(&self) -> Chain {
        Chain {
            offsets: vec![0],
            kinds: self.kinds.clone(),
            moves: self.moves.clone(),
            paths: self.paths.clone(),
            labels: self.labels.clone(),
            packing: self.packing.clone(),
            ..Chain::default()
        }
    }
}
