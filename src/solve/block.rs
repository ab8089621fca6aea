//! One component as a sparse matrix, with the mass that leaves it kept beside each row.

use std::ops::Range;

use crate::base::diagnostic::Diagnostic;
use crate::chain::{Arc, Chain, Claim, Memory, StateId};
use crate::machine::Mark;

/// Arcs from a state to itself are left out: a pivot is the sum of all else. A pair of states may come twice.
#[derive(Debug)]
pub(super) struct Block {
    pub offsets: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    pub exits: Vec<f64>,
    claim: Claim,
}

/// Whether an arc has one of these marks, and so counts as leaving.
#[inline]
pub fn is_cut(chain: &Chain, arc: &Arc, until: &[Mark]) -> bool {
    !until.is_empty() && chain.marks(arc).iter().any(|mark| until.contains(mark))
}

impl Block {
    pub(super) fn new(memory: &Memory) -> Block {
        Block { offsets: vec![], columns: vec![], values: vec![], exits: vec![], claim: memory.nothing() }
    }

    /// A cut arc keeps its entry, with the value 0, so that the pattern is the same whatever is cut.
    pub(super) fn load(&mut self, chain: &Chain, states: Range<StateId>, until: &[Mark]) -> Result<&Block, Diagnostic> {
        self.offsets.clear();
        self.columns.clear();
        self.values.clear();
        self.exits.clear();
        let arcs = chain.arcs_of(states.clone());
        self.claim.reserve(&mut self.offsets, states.len() + 1)?;
        self.claim.reserve(&mut self.columns, arcs)?;
        self.claim.reserve(&mut self.values, arcs)?;
        self.claim.reserve(&mut self.exits, states.len())?;
        self.offsets.push(0);
        for state in states.clone() {
            let mut exit = 0.0;
            for arc in chain.from(state) {
                let leaves = arc.target >= states.end || is_cut(chain, arc, until);
                if leaves {
                    exit += chain.probability(arc);
                }
                if arc.target < states.end && arc.target != state {
                    self.columns.push(arc.target - states.start);
                    self.values.push(if leaves { 0.0 } else { chain.probability(arc) });
                }
            }
            self.exits.push(exit);
            self.offsets.push(self.columns.len() as u32);
        }
        Ok(self)
    }

    /// The pattern among its last rows, which are those that a use reaches first.
    pub(super) fn tail(&self, rows: usize, memory: &Memory) -> Result<Block, Diagnostic> {
        let first = self.len() - rows;
        let mut tail = Block::new(memory);
        tail.claim.grow((self.columns.len() - self.range(first).start + rows) * 12)?;
        tail.offsets.push(0);
        for row in first..self.len() {
            tail.columns
                .extend(self.columns[self.range(row)].iter().filter_map(|column| column.checked_sub(first as u32)));
            tail.offsets.push(tail.columns.len() as u32);
        }
        tail.values.resize(tail.columns.len(), 0.0);
        tail.exits.resize(rows, 0.0);
        Ok(tail)
    }

    pub(super) fn len(&self) -> usize {
        self.exits.len()
    }

    #[inline]
    pub(super) fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let range = self.range(row);
        self.columns[range.clone()].iter().zip(&self.values[range]).map(|(&column, &value)| (column as usize, value))
    }
}
