//! A block with its incomplete factors applied on both sides, by Eisenstat's trick.
//!
//! With each row divided by its pivot, the block is (I − L) + (I − U) + K, where L and U are the factors. K is
//! little more than a diagonal. So (I − L)⁻¹·A·(I − U)⁻¹ takes the two substitutions, and no product with A.

use super::Side;
use super::block::Block;
use super::rows::Rows;
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Claim, Memory};

pub(super) struct Split {
    lower: Sparse,
    upper: Sparse,
    /// Those of K.
    diagonal: Vec<f64>,
    rest: Sparse,
    /// What the right-hand side is multiplied by before, or the solution after.
    inverse_pivots: Vec<f64>,
    side: Side,
    _claim: Claim,
}

#[derive(Default)]
struct Sparse {
    /// Where each row ends.
    ends: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    fn push(&mut self, column: usize, value: f64) {
        self.columns.push(column as u32);
        self.values.push(value);
    }

    fn end_row(&mut self) {
        self.ends.push(self.columns.len() as u32);
    }

    #[inline(always)]
    fn range(&self, row: usize) -> std::ops::Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[row] as usize
    }

    /// Adds a row's product with `x` to `sum`.
    #[inline(always)]
    fn gather(&self, row: usize, x: &[f64], sum: f64) -> f64 {
        let range = self.range(row);
        let entries = self.columns[range.clone()].iter().zip(&self.values[range]);
        entries.fold(sum, |sum, (&column, value)| sum + value * x[column as usize])
    }

    fn transposed(self) -> Sparse {
        let mut ends = vec![0; self.ends.len()];
        for &column in &self.columns {
            ends[column as usize] += 1;
        }
        let mut start = 0;
        for end in &mut ends {
            start += std::mem::replace(end, start);
        }
        let mut columns = vec![0; self.columns.len()];
        let mut values = vec![0.0; self.values.len()];
        for row in 0..self.ends.len() {
            for entry in self.range(row) {
                let end = &mut ends[self.columns[entry] as usize];
                columns[*end as usize] = row as u32;
                values[*end as usize] = self.values[entry];
                *end += 1;
            }
        }
        Sparse { ends, columns, values }
    }
}

impl Split {
    /// `leaving` is the diagonal of the block. For visits, all is transposed.
    pub(super) fn new(
        block: &Block,
        leaving: &[f64],
        factors: &Rows,
        side: Side,
        memory: &Memory,
    ) -> Result<Split, Diagnostic> {
        // At worst K has every entry, and one matrix at a time is held twice.
        let claim = memory.claim(3 * block.columns.len() * 12 + block.len() * 44)?;
        let [mut lower, mut upper, mut rest] = [(); 3].map(|()| Sparse::default());
        let inverse_pivots = factors.inverse.clone();
        let mut given = vec![0.0; block.len()];
        for (row, inverse) in inverse_pivots.iter().enumerate() {
            for (column, value) in block.row(row) {
                given[column] += value;
            }
            let left = factors.lower.row(row).iter().map(|&(column, value)| (column, value * inverse));
            for (column, value) in left.chain(factors.upper.row(row).iter().copied()) {
                let column = column as usize;
                if column < row { &mut lower } else { &mut upper }.push(column, value);
                let change = value - std::mem::take(&mut given[column]) * inverse;
                if change != 0.0 {
                    rest.push(column, change);
                }
            }
            for matrix in [&mut lower, &mut upper, &mut rest] {
                matrix.end_row();
            }
        }
        if side == Side::Visits {
            (lower, upper, rest) = (upper.transposed(), lower.transposed(), rest.transposed());
        }
        let diagonal = leaving.iter().zip(&inverse_pivots).map(|(leaving, inverse)| leaving * inverse - 2.0).collect();
        Ok(Split { lower, upper, diagonal, rest, inverse_pivots, side, _claim: claim })
    }

    /// Turns a right-hand side of the block into one of this.
    pub(super) fn enter(&self, values: &mut [f64]) {
        for row in 0..values.len() {
            let scale = if self.side == Side::Rewards { self.inverse_pivots[row] } else { 1.0 };
            values[row] = self.lower.gather(row, values, values[row] * scale);
        }
    }

    /// Turns a solution of this into one of the block.
    pub(super) fn leave(&self, values: &mut [f64]) {
        for row in (0..values.len()).rev() {
            values[row] = self.upper.gather(row, values, values[row]);
        }
        if self.side == Side::Visits {
            for (value, inverse) in values.iter_mut().zip(&self.inverse_pivots) {
                *value *= inverse;
            }
        }
    }

    /// With t = (I − U)⁻¹·x, the product is t + (I − L)⁻¹·(x + K·t).
    pub(super) fn multiply(&self, x: &[f64], product: &mut [f64], t: &mut [f64]) {
        for row in (0..x.len()).rev() {
            t[row] = self.upper.gather(row, t, x[row]);
        }
        let has_rest = !self.rest.columns.is_empty();
        for row in 0..x.len() {
            let own = x[row] + self.diagonal[row] * t[row];
            let own = if has_rest { self.rest.gather(row, t, own) } else { own };
            product[row] = self.lower.gather(row, product, own);
        }
        for (product, t) in product.iter_mut().zip(t) {
            *product += *t;
        }
    }
}
