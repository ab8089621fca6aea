//! Strongly connected components, and the numbering of states that follows them.

use std::ops::Range;

use rayon::prelude::*;

use super::{Arc, Chain, EXIT, StateId};

/// For each state its component, numbered so that no arc leads to an earlier one.
pub(super) struct Components {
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
        let mut entered = 0;
        let mut component = u32::MAX;
        let mut calls: Vec<Call> = Vec::new();
        let mut open: Vec<StateId> = Vec::new();
        for root in 0..self.states() as StateId {
            if rank[root as usize] != 0 {
                continue;
            }
            let mut entering = Some(root);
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
                        Some(&seen) => {
                            low = low.min(seen);
                            call.next += 1;
                        }
                        None => call.next += 1,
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
        for rank in &mut rank {
            *rank -= component + 1;
        }
        Components { of: rank, count: (u32::MAX - component) as usize }
    }

    /// The same chain with its components contiguous. Within one, the states found last come first: eliminating
    /// in that order (reverse Cuthill-McKee) keeps the fill of a narrow component small.
    pub(super) fn renumbered(self, components: &Components) -> Chain {
        let mut bounds = vec![0; components.count + 1];
        for &component in &components.of {
            bounds[component as usize + 1] += 1;
        }
        for component in 0..components.count {
            bounds[component + 1] += bounds[component];
        }
        let mut free = bounds[1..].to_vec();
        let place = |&component: &u32| {
            free[component as usize] -= 1;
            free[component as usize]
        };
        let new: Vec<StateId> = components.of.iter().map(place).collect();

        let mut offsets = vec![0; new.len() + 1];
        for state in 0..new.len() {
            offsets[new[state] as usize + 1] = self.from(state as StateId).len() as u32;
        }
        for state in 0..new.len() {
            offsets[state + 1] += offsets[state];
        }
        // Both cores touch the new pages, which is most of what allocating them costs.
        let mut arcs = Vec::new();
        (0..self.arcs.len()).into_par_iter().map(|_| Arc::default()).collect_into_vec(&mut arcs);
        let width = self.packing.width();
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
                for word in 0..width {
                    keys[(place - states.start) * width + word] = self.keys[state * width + word];
                }
            }
        };
        let (first_arcs, second_arcs) = arcs.split_at_mut(offsets[middle] as usize);
        let (first_keys, second_keys) = keys.split_at_mut(middle * width);
        rayon::join(|| fill(0..middle, first_arcs, first_keys), || fill(middle..new.len(), second_arcs, second_keys));
        let mut chain = Chain {
            offsets,
            arcs,
            keys,
            packing: self.packing,
            bounds,
            silence: vec![],
            kinds: self.kinds,
            moves: self.moves,
            paths: self.paths,
            labels: self.labels,
        };
        chain.silence = chain.measure_silence();
        chain
    }
}
