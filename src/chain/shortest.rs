//! The ways from the start that take the fewest steps. A silent arc costs nothing.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use super::{Chain, EXIT, START, StateId};

impl Chain {
    /// For each state, the fewest steps from the start, and the last arc of such a way.
    pub fn shortest_ways(&self) -> Vec<(u32, u32)> {
        let mut ways = vec![(u32::MAX, 0); self.states()];
        ways[START as usize].0 = 0;
        let mut open = VecDeque::from([START]);
        while let Some(state) = open.pop_front() {
            for (index, arc) in self.arc_range(state).zip(self.from(state)) {
                let steps = ways[state as usize].0 + u32::from(!self.is_silent(arc));
                if let Some(way) = ways.get_mut(arc.target as usize).filter(|way| steps < way.0) {
                    *way = (steps, index as u32);
                    if self.is_silent(arc) { open.push_front(arc.target) } else { open.push_back(arc.target) }
                }
            }
        }
        ways
    }

    /// The states that take no step to reach, then those that take one, and so on, as far as they are asked for.
    pub fn by_fewest_steps(&self) -> impl Iterator<Item = Vec<StateId>> {
        let mut reached = FixedBitSet::with_capacity(self.states());
        let mut next = vec![START];
        std::iter::from_fn(move || {
            let mut open = std::mem::take(&mut next);
            let mut states = Vec::new();
            while let Some(state) = open.pop() {
                if state != EXIT && !reached.put(state as usize) {
                    states.push(state);
                    for arc in self.from(state) {
                        if self.is_silent(arc) { &mut open } else { &mut next }.push(arc.target);
                    }
                }
            }
            (!states.is_empty()).then_some(states)
        })
    }

    /// The arcs from the start to a state, along [`Self::shortest_ways`].
    pub fn way_to(&self, mut state: StateId, ways: &[(u32, u32)]) -> Vec<usize> {
        let mut arcs = Vec::new();
        while state != START {
            let (_, last_arc) = ways[state as usize];
            arcs.push(last_arc as usize);
            state = self.source(last_arc as usize);
        }
        arcs.reverse();
        arcs
    }
}
