//! The ways from the start that take the fewest steps. A silent arc costs nothing.

use std::collections::VecDeque;

use super::{Chain, START, StateId};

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
