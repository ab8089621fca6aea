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
    pub(super) fn components_by(&self, counts: impl Fn(&Arc) -> bool + Sync) -> Components {
        struct Call {
            row: u32,
            next: u32,
            entered: u32,
        }
        // A rank of 0 is unseen, a small one is a low link, and finished components count down from the top.
        let mut rows = self.rows_to_search(counts);
        let mut entered = 0;
        let mut component = u32::MAX;
        let mut calls: Vec<Call> = Vec::new();
        let mut open: Vec<u32> = Vec::new();
        for root in (0..self.states()).map(|state| self.row_to_search(state)) {
            let mut entering = Some(root).filter(|&root| rows[root as usize] == 0);
            loop {
                if let Some(row) = entering.take() {
                    entered += 1;
                    rows[row as usize] = entered;
                    calls.push(Call { row, next: row + 1, entered });
                }
                let Some(call) = calls.last_mut() else { break };
                let mut low = rows[call.row as usize];
                while let Some(&rank) = rows.get(rows[call.next as usize] as usize) {
                    if rank == 0 {
                        entering = Some(rows[call.next as usize]);
                        break;
                    }
                    low = low.min(rank);
                    call.next += 1;
                }
                rows[call.row as usize] = low;
                if entering.is_some() {
                    continue;
                }
                if low < call.entered {
                    open.push(call.row);
                } else {
                    while let Some(member) = open.pop_if(|member| rows[*member as usize] >= low) {
                        rows[member as usize] = component;
                    }
                    rows[call.row as usize] = component;
                    component -= 1;
                }
                calls.pop();
            }
        }
        let of = (0..self.states()).map(|state| rows[self.row_to_search(state) as usize] - component - 1).collect();
        Components { of, count: (u32::MAX - component) as usize }
    }

    /// For each state its rank, the rows of its targets, and an end. A search waits for memory at each new state,
    /// and this way only once.
    fn rows_to_search(&self, counts: impl Fn(&Arc) -> bool + Sync) -> Vec<u32> {
        let mut rows = vec![0; self.row_to_search(self.states()) as usize];
        let fill = |states: Range<usize>, rows: &mut [u32]| {
            let first = self.row_to_search(states.start);
            for state in states {
                let mut at = (self.row_to_search(state) - first) as usize + 1;
                for arc in self.from(state as StateId).iter().filter(|arc| arc.target != EXIT && counts(arc)) {
                    rows[at] = self.row_to_search(arc.target as usize);
                    at += 1;
                }
                rows[at] = EXIT;
            }
        };
        let middle = self.states() / 2;
        let (first, second) = rows.split_at_mut(self.row_to_search(middle) as usize);
        rayon::join(|| fill(0..middle, first), || fill(middle..self.states(), second));
        rows
    }

    #[inline]
    fn row_to_search(&self, state: usize) -> u32 {
        self.offsets[state] + 2 * state as u32
    }

    /// The same chain with its components contiguous. Within one, the states found last come first: eliminating
    /// in that order (reverse Cuthill-McKee) keeps the fill of a narrow component small.
    pub(super) fn renumbered(mut self, components: &Components) -> Chain {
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
        // The old keys go before the new arcs come, for the sake of memory.
        let width = self.packing.width();
        let old_keys = std::mem::take(&mut self.keys);
        let keys = moved(
            &new,
            |place| place * width,
            |state, key: &mut [u64]| {
                for word in 0..width {
                    key[word] = old_keys[state * width + word];
                }
            },
        );
        drop(old_keys);
        let arcs = moved(
            &new,
            |place| offsets[place] as usize,
            |state, row| {
                for (to, arc) in row.iter_mut().zip(self.from(state as StateId)) {
                    *to = Arc { target: new.get(arc.target as usize).copied().unwrap_or(EXIT), ..*arc };
                }
            },
        );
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

/// A table with a row for each state at its `new` place. `start` tells where the row at a place begins.
fn moved<T: Default + Send>(
    new: &[StateId],
    start: impl Fn(usize) -> usize + Sync,
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Vec<T> {
    // Both cores touch the new pages, which is most of what allocating them costs.
    let mut table = Vec::new();
    (0..start(new.len())).into_par_iter().with_min_len(1 << 16).map(|_| T::default()).collect_into_vec(&mut table);
    // Each half is filled by its own pass over the old states, which are read in order.
    let fill = |places: Range<usize>, rows: &mut [T]| {
        for (state, &place) in new.iter().enumerate().filter(|(_, place)| places.contains(&(**place as usize))) {
            write(state, &mut rows[start(place as usize) - start(places.start)..]);
        }
    };
    let middle = new.len() / 2;
    let (first, second) = table.split_at_mut(start(middle));
    rayon::join(|| fill(0..middle, first), || fill(middle..new.len(), second));
    table
}
