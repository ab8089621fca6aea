//! Strongly connected components, and the numbering of states that follows them.

use std::ops::Range;

use rayon::prelude::*;

use super::{Arc, Chain, EXIT, StateId};

/// For each state its component, numbered so that no arc leads to an earlier one.
pub struct Components {
    pub of: Vec<u32>,
    pub count: usize,
}

impl Chain {
    pub(super) fn find_components(&self) -> Components {
        self.components_by(|_| true)
    }

    /// Pearce's form of Tarjan's algorithm over some of the arcs, with a stack of its own since chains are deep.
    pub(super) fn components_by(&self, counts: impl Fn(&Arc) -> bool) -> Components {
        struct Call {
            state: StateId,
            next: u32,
            end: u32,
            entered: u32,
        }
        // 0 is unseen, a small number is a low link, and finished components count down from the top.
        let mut rank = vec![0u32; self.states()];
        let (mut entered, mut component) = (0, u32::MAX);
        let (mut calls, mut open): (Vec<Call>, Vec<StateId>) = Default::default();
        for root in 0..self.states() as StateId {
            let mut entering = (rank[root as usize] == 0).then_some(root);
            loop {
                if let Some(state) = entering.take() {
                    entered += 1;
                    rank[state as usize] = entered;
                    calls.push(Call {
                        state,
                        next: self.offsets[state as usize],
                        end: self.offsets[state as usize + 1],
                        entered,
                    });
                }
                let Some(call) = calls.last_mut() else { break };
                let mut low = rank[call.state as usize];
                while call.next < call.end && entering.is_none() {
                    let arc = &self.arcs[call.next as usize];
                    match rank.get(arc.target as usize).filter(|_| counts(arc)) {
                        Some(0) => entering = Some(arc.target),
                        other => (low, call.next) = (low.min(other.copied().unwrap_or(low)), call.next + 1),
                    }
                }
                rank[call.state as usize] = low;
                if entering.is_some() {
                    continue;
                }
                if low < call.entered {
                    open.push(call.state);
                } else {
                    while let Some(member) = open.pop_if(|member| rank[*member as usize] >= low) {
                        rank[member as usize] = component;
                    }
                    rank[call.state as usize] = component;
                    component -= 1;
                }
                calls.pop();
            }
        }
        for rank in rank.iter_mut() {
            *rank -= component + 1;
        }
        Components { of: rank, count: (u32::MAX - component) as usize }
    }

    /// The same chain with its components contiguous. Within one, the states found last come first: eliminating
    /// in that order (reverse Cuthill-McKee) keeps the fill of a narrow component small.
    pub(super) fn renumbered(self, components: &Components) -> Chain {
        let mut bounds = vec![0; components.count + 1];
        components.of.iter().for_each(|&component| bounds[component as usize + 1] += 1);
        (0..components.count).for_each(|component| bounds[component + 1] += bounds[component]);
        let mut free = bounds[1..].to_vec();
        let place = |&component: &u32| {
            free[component as usize] -= 1;
            free[component as usize]
        };
        let new: Vec<StateId> = components.of.iter().map(place).collect();

        let mut offsets = vec![0; new.len() + 1];
        (0..new.len()).for_each(|state| offsets[new[state] as usize + 1] = self.from(state as StateId).len() as u32);
        (0..new.len()).for_each(|state| offsets[state + 1] += offsets[state]);
        let mut arcs = Vec::new();
        (0..self.arcs.len()).into_par_iter().map(|_| Arc::default()).collect_into_vec(&mut arcs);
        let width = self.keys.len() / new.len();
        let mut keys = vec![0; self.keys.len()];
        // Each half of the new chain is filled by its own pass over the old one, which is read in order.
        let middle = new.len() / 2;
        let fill = |states: Range<usize>, arcs: &mut [Arc], keys: &mut [u64]| {
            for (state, place) in
                new.iter().map(|&place| place as usize).enumerate().filter(|(_, place)| states.contains(place))
            {
                let row = &mut arcs[(offsets[place] - offsets[states.start]) as usize..];
                for (to, arc) in row.iter_mut().zip(self.from(state as StateId)) {
                    *to = Arc { target: new.get(arc.target as usize).copied().unwrap_or(EXIT), ..*arc };
                }
                (0..width)
                    .for_each(|word| keys[(place - states.start) * width + word] = self.keys[state * width + word]);
            }
        };
        let (arc_halves, key_halves) = (arcs.split_at_mut(offsets[middle] as usize), keys.split_at_mut(middle * width));
        rayon::join(
            || fill(0..middle, arc_halves.0, key_halves.0),
            || fill(middle..new.len(), arc_halves.1, key_halves.1),
        );
        let mut chain = Chain {
            offsets,
            arcs,
            keys,
            bounds,
            silence: vec![],
            moves: self.moves,
            paths: self.paths,
            labels: self.labels,
        };
        chain.silence = chain.measure_silence();
        chain
    }
}
