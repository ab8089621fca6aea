//! A system of equations x = b + W·x as a chain, so that the solver can be tried on it.
//!
//! The rows of W may total more than one, so such a chain keeps none of a chain's promises but the order of its
//! components. The solver may then give any numbers at all, and whoever asks must check them.

use super::{Arc, Chain, EXIT, Move, StateId};

pub struct Weighted {
    pub chain: Chain,
    /// For each kind of arc, the row whose b it collects.
    collects: Vec<Option<StateId>>,
}

impl Weighted {
    /// `row` gives the columns and entries of each row of W.
    pub fn new<R: Iterator<Item = (StateId, f64)>>(rows: usize, row: impl Fn(usize) -> R) -> Weighted {
        // No arc is silent, since silent arcs must form no circle.
        let moves = vec![Move { path: 0, label: Some(Default::default()), entropy: 0 }];
        let empty = Chain { offsets: vec![0], moves, paths: vec![[].into()], ..Chain::default() };
        let mut pattern = empty.clone();
        for index in 0..rows {
            pattern.arcs.extend(row(index).map(|(target, _)| Arc { target, kind: 0 }));
            pattern.offsets.push(pattern.arcs.len() as u32);
        }
        let components = pattern.find_components();
        drop(pattern);

        let mut chain = empty;
        let mut collects = Vec::new();
        for index in 0..rows {
            // The solver takes a row's total for its diagonal, so arcs to the exit bring that to 1. The entries that
            // leave the component come first and cancel exactly, however large they are.
            for is_within in [false, true] {
                let mut total = 0.0;
                for (target, entry) in row(index) {
                    if (components.of[target as usize] == components.of[index]) == is_within {
                        chain.push(target, 0, entry);
                        total += entry;
                    }
                }
                if total != 0.0 {
                    chain.push(EXIT, 0, -total);
                }
            }
            collects.resize(chain.arcs.len(), None);
            collects.push(Some(index as StateId));
            chain.push(EXIT, 0, 1.0);
            chain.offsets.push(chain.arcs.len() as u32);
        }
        Weighted { chain: chain.renumbered(&components), collects }
    }

    /// The row whose b is this arc's reward. Each state's last arc has its own row.
    pub fn row_of(&self, arc: &Arc) -> Option<usize> {
        self.collects[arc.kind as usize].map(|row| row as usize)
    }
}
