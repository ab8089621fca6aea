//! Elimination row by row in the order given, for narrow components; and its incomplete form, as a preconditioner.
//!
//! I − Q = (D − L)(I − U), with D the pivots, and L and U not negative.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign};

use super::Side;
use super::block::Block;
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Claim, Memory};

/// The multiply-adds for each entry past which ordering the component first is the quicker way.
const WORK_PER_ENTRY: usize = 40;

/// How much of the fill that an incomplete factorization drops counts as leaving the component. With all of it,
/// that is ILU(0); with none, the factors keep every state's exit mass, which is what slow mixing depends on.
const DROPPED_FILL: f64 = 0.02;

/// A number, or several side by side.
pub(super) trait Value:
    Copy + Default + From<f64> + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> + AddAssign + MulAssign
{
}

impl Value for f64 {}
impl Value for wide::f64x4 {}

/// A component, row by row.
pub(super) trait Matrix {
    type Value: Value;

    fn len(&self) -> usize;

    /// Shows each entry of a row off the diagonal, and gives what leaves the component from there.
    fn read(&self, row: usize, entry: impl FnMut(usize, Self::Value)) -> Self::Value;
}

impl Matrix for Block {
    type Value = f64;

    fn len(&self) -> usize {
        self.exits.len()
    }

    #[inline(always)]
    fn read(&self, row: usize, mut entry: impl FnMut(usize, f64)) -> f64 {
        for (column, value) in self.row(row) {
            entry(column, value);
        }
        self.exits[row]
    }
}

#[derive(Debug)]
pub(super) struct Rows<T = f64> {
    pub lower: Triangle<T>,
    pub upper: Triangle<T>,
    /// 1 / D.
    pub inverse: Vec<T>,
    exits: Vec<T>,
    /// The row being worked on. It is all zeros between rows.
    dense: Vec<T>,
    /// A bit for each entry of that row that is left of the diagonal.
    waiting: Vec<u64>,
    /// Its columns right of the diagonal, and for each column whether it is one of them. A value cannot tell
    /// that: a cut arc is an entry of 0, and so is a product that underflows.
    right: Vec<u32>,
    is_right: Vec<bool>,
    claim: Claim,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Triangle<T> {
    offsets: Vec<usize>,
    entries: Vec<(u32, T)>,
}

impl<T> Triangle<T> {
    fn clear(&mut self) {
        self.offsets.clear();
        self.offsets.push(0);
        self.entries.clear();
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[(u32, T)] {
        &self.entries[self.offsets[row]..self.offsets[row + 1]]
    }
}

impl<T: Value> Rows<T> {
    pub(super) fn new(memory: &Memory) -> Self {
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
        self.dense.resize(size, T::default());
        self.waiting.resize(size.div_ceil(64), 0);
        self.is_right.resize(size, false);
        Ok(())
    }

    /// Factors exactly, and gives the multiply-adds. If it is told how many `entries` there are, it gives up as soon
    /// as the multiply-adds prove many for those.
    ///
    /// They depend on the block's pattern alone, so no cut makes a component dearer.
    pub(super) fn factor(
        &mut self,
        block: &impl Matrix<Value = T>,
        entries: Option<usize>,
    ) -> Result<Option<usize>, Diagnostic> {
        self.reset(block.len())?;
        let mut work = 0;
        let mut loaded = 0;
        for row in 0..block.len() {
            let Rows { lower, upper, exits, dense, waiting, right, is_right, claim, .. } = self;
            // The first word of `waiting` that can have a bit set.
            let mut word = row / 64;
            let mut add = |waiting: &mut [u64], dense: &mut [T], column: usize, value: T| {
                if column < row {
                    waiting[column / 64] |= 1 << (column % 64);
                } else if column > row && !is_right[column] {
                    is_right[column] = true;
                    right.push(column as u32);
                }
                dense[column] += value;
            };
            let mut exit = block.read(row, |column, value| {
                add(waiting, dense, column, value);
                word = word.min(column / 64);
                loaded += 1;
            });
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
            if entries.is_some_and(|entries| work > WORK_PER_ENTRY * entries.min(loaded + 5000)) {
                return Ok(None);
            }
        }
        Ok(Some(work))
    }

    /// Stores what is left of a row right of its diagonal.
    #[inline(always)]
    fn finish_row(&mut self, row: usize, exit: T) -> Result<(), Diagnostic> {
        self.claim.reserve(&mut self.upper.entries, self.right.len())?;
        self.dense[row] = T::default();
        let start = self.upper.entries.len();
        let mut pivot = exit;
        for column in self.right.drain(..) {
            let value = std::mem::take(&mut self.dense[column as usize]);
            self.is_right[column as usize] = false;
            pivot += value;
            self.upper.entries.push((column, value));
        }
        let inverse = T::from(1.0) / pivot;
        for (_, value) in &mut self.upper.entries[start..] {
            *value *= inverse;
        }
        self.upper.offsets.push(self.upper.entries.len());
        self.lower.offsets.push(self.lower.entries.len());
        self.inverse.push(inverse);
        self.exits.push(exit * inverse);
        Ok(())
    }

    pub(super) fn solve(&self, side: Side, x: &mut [T]) {
        let gather = |row: &[(u32, T)], x: &[T]| {
            row.iter().fold(T::default(), |sum, &(column, value)| sum + value * x[column as usize])
        };
        let scatter = |row: &[(u32, T)], from: T, x: &mut [T]| {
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
                    let later = gather(self.upper.row(row), x);
                    x[row] += later;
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

impl Rows {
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
}
