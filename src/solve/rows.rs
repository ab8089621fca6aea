//! Elimination row by row in the order given, for narrow components; and its incomplete form, as a preconditioner.
//!
//! I − Q = (D − L)(I − U), with D the pivots, and L and U not negative.

use super::Side;
use super::block::Block;
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Claim, Memory};

/// The multiply-adds for each entry past which ordering the component first is the quicker way.
const WORK_PER_ENTRY: usize = 40;

/// How much of the fill that an incomplete factorization drops counts as leaving the component. With all of it,
/// that is ILU(0); with none, the factors keep every state's exit mass, which is what slow mixing depends on.
const DROPPED_FILL: f64 = 0.02;

#[derive(Debug)]
pub(super) struct Rows {
    lower: Triangle,
    upper: Triangle,
    /// 1 / D.
    inverse: Vec<f64>,
    exits: Vec<f64>,
    /// The row being worked on. It is all zeros between rows.
    dense: Vec<f64>,
    /// A bit for each entry of that row that is left of the diagonal.
    waiting: Vec<u64>,
    /// Its columns right of the diagonal, and for each column whether it is one of them. A value cannot tell
    /// that: a cut arc is an entry of 0, and so is a product that underflows.
    right: Vec<u32>,
    is_right: Vec<bool>,
    claim: Claim,
}

#[derive(Clone, Debug, Default)]
struct Triangle {
    offsets: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl Triangle {
    fn clear(&mut self) {
        self.offsets.clear();
        self.offsets.push(0);
        self.entries.clear();
    }

    #[inline]
    fn row(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.offsets[row]..self.offsets[row + 1]]
    }
}

impl Rows {
    pub(super) fn new(memory: &Memory) -> Rows {
        Rows {
            lower: Triangle::default(),
            upper: Triangle::default(),
            inverse: vec![],
            exits: vec![],
            dense: vec![],
            waiting: vec![],
            right: vec![],
            is_right: vec![],
            claim: memory.nothing(),
        }
    }

    fn reset(&mut self, size: usize) -> Result<(), Diagnostic> {
        self.lower.clear();
        self.upper.clear();
        self.inverse.clear();
        self.exits.clear();
        self.dense.clear();
        self.waiting.clear();
        self.right.clear();
        self.is_right.clear();
        for offsets in [&mut self.lower.offsets, &mut self.upper.offsets] {
            self.claim.reserve(offsets, size)?;
        }
        for values in [&mut self.inverse, &mut self.exits, &mut self.dense] {
            self.claim.reserve(values, size)?;
        }
        self.claim.reserve(&mut self.is_right, size)?;
        self.dense.resize(size, 0.0);
        self.waiting.resize(size.div_ceil(64), 0);
        self.is_right.resize(size, false);
        Ok(())
    }

    /// Factors exactly, and gives the multiply-adds. If `may_give_up`, it gives up as soon as they prove many.
    ///
    /// They depend on the block's pattern alone, so no cut makes a component dearer.
    pub(super) fn factor(&mut self, block: &Block, may_give_up: bool) -> Result<Option<usize>, Diagnostic> {
        self.reset(block.len())?;
        let mut work = 0;
        for row in 0..block.len() {
            let Rows { lower, upper, exits, dense, waiting, right, is_right, claim, .. } = self;
            // The first word of `waiting` that can have a bit set.
            let mut word = row / 64;
            let mut add = |waiting: &mut [u64], dense: &mut [f64], column: usize, value: f64| {
                if column < row {
                    waiting[column / 64] |= 1 << (column % 64);
                } else if column > row && !is_right[column] {
                    is_right[column] = true;
                    right.push(column as u32);
                }
                dense[column] += value;
            };
            for (column, value) in block.row(row) {
                add(waiting, dense, column, value);
                word = word.min(column / 64);
            }
            let mut exit = block.exits[row];
            work += (row / 64 - word) / 4;
            // Eliminates the entries left of the diagonal in order. Each may fill in more of them.
            while word <= row / 64 {
                let bits = waiting[word];
                if bits == 0 {
                    word += 1;
                    continue;
                }
                waiting[word] = bits & (bits - 1);
                let pivot = word * 64 + bits.trailing_zeros() as usize;
                let factor = std::mem::take(&mut dense[pivot]);
                claim.reserve(&mut lower.entries, 1)?;
                lower.entries.push((pivot as u32, factor));
                exit += factor * exits[pivot];
                for &(column, value) in upper.row(pivot) {
                    add(waiting, dense, column as usize, factor * value);
                }
                work += 1 + upper.row(pivot).len();
            }
            self.finish_row(row, exit)?;
            if may_give_up && work > WORK_PER_ENTRY * block.columns.len().min(block.range(row).end + 5000) {
                return Ok(None);
            }
        }
        Ok(Some(work))
    }

    /// Factors within the pattern of the block.
    pub(super) fn incomplete(block: &Block, memory: &Memory) -> Result<Rows, Diagnostic> {
        let mut rows = Rows::new(memory);
        rows.reset(block.len())?;
        let _claim = memory.claim(block.len() * size_of::<usize>())?;
        // For each column, the latest row that has an entry in it.
        let mut owner = vec![usize::MAX; block.len()];
        let mut left = Vec::new();
        for row in 0..block.len() {
            for (column, value) in block.row(row) {
                if owner[column] != row {
                    owner[column] = row;
                    if column < row { left.push(column) } else { rows.right.push(column as u32) }
                }
                rows.dense[column] += value;
            }
            left.sort_unstable();
            rows.claim.reserve(&mut rows.lower.entries, left.len())?;
            let mut exit = block.exits[row];
            for pivot in left.drain(..) {
                let factor = std::mem::take(&mut rows.dense[pivot]);
                rows.lower.entries.push((pivot as u32, factor));
                exit += factor * rows.exits[pivot];
                for &(column, value) in rows.upper.row(pivot).iter().filter(|(column, _)| *column as usize != row) {
                    if owner[column as usize] == row {
                        rows.dense[column as usize] += factor * value;
                    } else {
                        exit += DROPPED_FILL * factor * value;
                    }
                }
            }
            rows.finish_row(row, exit)?;
        }
        Ok(rows)
    }

    /// Stores what is left of a row right of its diagonal.
    #[inline]
    fn finish_row(&mut self, row: usize, exit: f64) -> Result<(), Diagnostic> {
        self.claim.reserve(&mut self.upper.entries, self.right.len())?;
        self.dense[row] = 0.0;
        let start = self.upper.entries.len();
        let mut pivot = exit;
        for column in self.right.drain(..) {
            let value = std::mem::take(&mut self.dense[column as usize]);
            self.is_right[column as usize] = false;
            pivot += value;
            self.upper.entries.push((column, value));
        }
        let inverse = 1.0 / pivot;
        for (_, value) in &mut self.upper.entries[start..] {
            *value *= inverse;
        }
        self.upper.offsets.push(self.upper.entries.len());
        self.lower.offsets.push(self.lower.entries.len());
        self.inverse.push(inverse);
        self.exits.push(exit * inverse);
        Ok(())
    }

    pub(super) fn solve(&self, side: Side, x: &mut [f64]) {
        let gather =
            |row: &[(u32, f64)], x: &[f64]| row.iter().map(|&(column, value)| value * x[column as usize]).sum::<f64>();
        let scatter = |row: &[(u32, f64)], from: f64, x: &mut [f64]| {
            for &(column, value) in row {
                x[column as usize] += from * value;
            }
        };
        match side {
            Side::Rewards => {
                for row in 0..x.len() {
                    x[row] = (x[row] + gather(self.lower.row(row), x)) * self.inverse[row];
                }
                for row in (0..x.len()).rev() {
                    x[row] += gather(self.upper.row(row), x);
                }
            }
            Side::Visits => {
                for row in 0..x.len() {
                    scatter(self.upper.row(row), x[row], x);
                }
                for row in (0..x.len()).rev() {
                    x[row] *= self.inverse[row];
                    scatter(self.lower.row(row), x[row], x);
                }
            }
        }
    }
}
