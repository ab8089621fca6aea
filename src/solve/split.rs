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

struct Sparse {
    /// Where each row starts, and at last where they end.
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Sparse {
    fn push(&mut self, column: usize, value: f64) {
        self.columns.push(column as u32);
        self.values.push(value);
    }

    fn end_row(&mut self) {
        self.starts.push(self.columns.len() as u32);
    }

    #[inline(always)]
    fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator {
        let values = &self.values[..self.columns.len()];
        self.starts.array_windows().map(move |&[start, end]| {
            Row(&self.columns[start as usize..end as usize], &values[start as usize..end as usize])
        })
    }

    fn transposed(self) -> Sparse {
        // While it is filled, each row's next free entry stands where the next row's start will.
        let mut starts = vec![0; self.starts.len()];
        for &column in &self.columns {
            starts[column as usize + 1] += 1;
        }
        let mut sum = 0;
        for start in &mut starts {
            sum += std::mem::replace(start, sum);
        }
        let mut columns = vec![0; self.columns.len()];
        let mut values = vec![0.0; self.values.len()];
        for (row, Row(own_columns, own_values)) in self.rows().enumerate() {
            for (&column, &value) in own_columns.iter().zip(own_values) {
                let free = &mut starts[column as usize + 1];
                columns[*free as usize] = row as u32;
                values[*free as usize] = value;
                *free += 1;
            }
        }
        Sparse { starts, columns, values }
    }
}

/// Its columns and their values.
struct Row<'s>(&'s [u32], &'s [f64]);

impl Row<'_> {
    /// Adds its product with `x` to `sum`.
    #[inline(always)]
    fn gather(self, x: &[f64], sum: f64) -> f64 {
        let term = |column: &u32, value: &f64| value * x[*column as usize];
        // Most rows have a few entries, and a loop over those would cost more than they do.
        match (self.0, self.1) {
            ([a], [p]) => sum + term(a, p),
            ([a, b], [p, q]) => sum + (term(a, p) + term(b, q)),
            ([a, b, c], [p, q, r]) => (sum + term(a, p)) + (term(b, q) + term(c, r)),
            (columns, values) => columns.iter().zip(values).fold(sum, |sum, (column, value)| sum + term(column, value)),
        }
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
        let [mut lower, mut upper, mut rest] =
            [(); 3].map(|()| Sparse { starts: vec![0], columns: vec![], values: vec![] });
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
        for (row, lower) in self.lower.rows().enumerate() {
            let scale = if self.side == Side::Rewards { self.inverse_pivots[row] } else { 1.0 };
            values[row] = lower.gather(values, values[row] * scale);
        }
    }

    /// Turns a solution of this into one of the block.
    pub(super) fn leave(&self, values: &mut [f64]) {
        for (row, upper) in self.upper.rows().enumerate().rev() {
            values[row] = upper.gather(values, values[row]);
        }
        if self.side == Side::Visits {
            for (value, inverse) in values.iter_mut().zip(&self.inverse_pivots) {
                *value *= inverse;
            }
        }
    }

    /// With t = (I − U)⁻¹·x, the product is t + (I − L)⁻¹·(x + K·t).
    pub(super) fn multiply(&self, x: &[f64], product: &mut [f64], t: &mut [f64]) {
        for (row, (upper, x)) in self.upper.rows().zip(x).enumerate().rev() {
            t[row] = upper.gather(t, *x);
        }
        for ((product, x), (diagonal, t)) in product.iter_mut().zip(x).zip(self.diagonal.iter().zip(&*t)) {
            *product = x + diagonal * t;
        }
        if !self.rest.columns.is_empty() {
            for (product, rest) in product.iter_mut().zip(self.rest.rows()) {
                *product = rest.gather(t, *product);
            }
        }
        for (row, lower) in self.lower.rows().enumerate() {
            product[row] = lower.gather(product, product[row]);
        }
        for (product, t) in product.iter_mut().zip(t) {
            *product += *t;
        }
    }
}
