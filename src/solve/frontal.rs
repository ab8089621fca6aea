//! Multifrontal elimination without subtraction. Nearly all of its work is dense matrix products.
//!
//! A front is a dense matrix, row after row, with each row's exit mass as one more column. Its diagonal is never
//! read: a pivot is the sum of what lies right of it.

use nalgebra::DMatrixViewMut;

use super::Side;
use super::block::Block;
use super::symbolic::{Entry, Front, Symbolic};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Claim, Memory};

/// The pivots that are eliminated before the rest of a front is updated.
const PANEL: usize = 32;
/// The multiply-adds of an update that is worth both cores.
const PARALLEL_WORK: usize = 2_000_000;

/// For each front, its pivots' rows, with the pivot on the diagonal; then the other rows' pivot columns.
pub(super) struct Fronts {
    factors: Vec<f64>,
    _claim: Claim,
}

/// How many numbers an elimination holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    pub factors: usize,
    /// The largest front.
    front: usize,
    /// The most that fronts have passed on at any time.
    passed: usize,
}

impl Footprint {
    pub(super) fn of(symbolic: &Symbolic) -> Footprint {
        let mut footprint = Footprint::default();
        let mut passed = 0;
        let mut open = Vec::new();
        for front in &symbolic.fronts {
            let own = front.rest.len() * (front.rest.len() + 1);
            passed -= open.drain(open.len() - front.children..).sum::<usize>();
            passed += own;
            open.push(own);
            footprint.factors += front.stored();
            footprint.front = footprint.front.max(front.size() * (front.size() + 1));
            footprint.passed = footprint.passed.max(passed);
        }
        footprint
    }

    pub(super) fn bytes(self) -> usize {
        (self.factors + self.front + self.passed) * size_of::<f64>()
    }
}

impl Front {
    fn size(&self) -> usize {
        self.pivots.len() + self.rest.len()
    }

    fn stored(&self) -> usize {
        self.pivots.len() * (self.size() + self.rest.len())
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.pivots.clone().chain(self.rest.iter().map(|&place| place as usize))
    }
}

impl Fronts {
    pub(super) fn new(symbolic: &Symbolic, block: &Block, memory: &Memory) -> Result<Fronts, Diagnostic> {
        // A stack of the update matrices that eliminated fronts pass on, and whose each is.
        let mut passed: Vec<f64> = Vec::new();
        let mut owners: Vec<&Front> = Vec::new();
        let mut factors = Vec::new();
        let mut matrix = Vec::new();
        let footprint = Footprint::of(symbolic);
        let mut kept = memory.nothing();
        let mut working = memory.claim(block.len() * size_of::<usize>())?;
        kept.reserve(&mut factors, footprint.factors)?;
        working.reserve(&mut matrix, footprint.front)?;
        working.reserve(&mut passed, footprint.passed)?;
        // For each place of the order, its index in the current front.
        let mut local = vec![0; block.len()];
        let mut columns = Vec::new();
        for front in &symbolic.fronts {
            let pivots = front.pivots.len();
            let size = front.size();
            let width = front.size() + 1;
            matrix.clear();
            matrix.resize(size * width, 0.0);
            for (index, place) in front.places().enumerate() {
                local[place] = index;
            }
            for (index, place) in front.pivots.clone().enumerate() {
                matrix[index * width + size] = block.exits[symbolic.order[place]];
            }
            for &Entry { row, column, index } in symbolic.entries(front) {
                matrix[local[row as usize] * width + local[column as usize]] += block.values[index as usize];
            }
            for child in owners.drain(owners.len() - front.children..).rev() {
                columns.clear();
                columns.extend(child.rest.iter().map(|&place| local[place as usize]).chain([size]));
                let start = passed.len() - child.rest.len() * columns.len();
                for (from, &row) in passed[start..].chunks_exact(columns.len()).zip(&columns) {
                    let to = &mut matrix[row * width..][..width];
                    for (value, &column) in from.iter().zip(&columns) {
                        to[column] += value;
                    }
                }
                passed.truncate(start);
            }
            for first in (0..pivots).step_by(PANEL) {
                eliminate(&mut matrix, size, first, pivots.min(first + PANEL));
            }
            for (index, row) in matrix.chunks_exact(width).enumerate() {
                factors.extend_from_slice(&row[..if index < pivots { size } else { pivots }]);
                if index >= pivots {
                    passed.extend_from_slice(&row[pivots..]);
                }
            }
            owners.push(front);
        }
        Ok(Fronts { factors, _claim: kept })
    }

    pub(super) fn solve(&self, symbolic: &Symbolic, side: Side, values: &mut [f64]) {
        let mut x: Vec<f64> = symbolic.order.iter().map(|&row| values[row]).collect();
        let mut local = Vec::new();
        let mut at = 0;
        let mut pass = |front: &Front, at: usize, direction: Direction| {
            local.clear();
            local.extend(front.places().map(|place| x[place]));
            substitute(&self.factors[at..][..front.stored()], front.pivots.len(), &mut local, side, direction);
            for (place, value) in front.places().zip(&local) {
                x[place] = *value;
            }
        };
        for front in &symbolic.fronts {
            pass(front, at, Direction::Forward);
            at += front.stored();
        }
        for front in symbolic.fronts.iter().rev() {
            at -= front.stored();
            pass(front, at, Direction::Backward);
        }
        for (&row, value) in symbolic.order.iter().zip(x) {
            values[row] = value;
        }
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// One front's part of a forward or backward substitution, on its own entries of the vector.
fn substitute(factors: &[f64], pivots: usize, x: &mut [f64], side: Side, direction: Direction) {
    let size = x.len();
    let row = |index: usize| {
        if index < pivots {
            &factors[index * size..][..size]
        } else {
            &factors[pivots * size + (index - pivots) * pivots..][..pivots]
        }
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let pivot = |index: usize| if index < pivots { row(index)[index] } else { 1.0 };
    match (side, direction) {
        (Side::Rewards, Direction::Forward) => {
            for i in 0..size {
                x[i] = (x[i] + dot(row(i), &x[..i.min(pivots)])) / pivot(i);
            }
        }
        (Side::Rewards, Direction::Backward) => {
            for i in (0..pivots).rev() {
                x[i] += dot(&row(i)[i + 1..], &x[i + 1..]);
            }
        }
        (Side::Visits, Direction::Forward) => {
            for i in 0..pivots {
                add_scaled(x[i], &row(i)[i + 1..], &mut x[i + 1..]);
            }
        }
        (Side::Visits, Direction::Backward) => {
            for i in (0..size).rev() {
                x[i] /= pivot(i);
                add_scaled(x[i], row(i), &mut x[..i.min(pivots)]);
            }
        }
    }
}

/// `to` += `factor`·`from`.
#[inline]
fn add_scaled(factor: f64, from: &[f64], to: &mut [f64]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to += factor * from;
    }
}

/// Eliminates the pivots from `first` to before `end`.
fn eliminate(matrix: &mut [f64], size: usize, first: usize, end: usize) {
    let width = size + 1;
    let (panel, below) = matrix[first * width..].split_at_mut((end - first) * width);
    for pivot in first..end {
        let (row, later) = panel[(pivot - first) * width..].split_at_mut(width);
        let total: f64 = row[pivot + 1..].iter().sum();
        row[pivot] = total;
        for value in &mut row[pivot + 1..] {
            *value /= total;
        }
        for other in later.chunks_exact_mut(width) {
            add_scaled(other[pivot], &row[pivot + 1..], &mut other[pivot + 1..]);
        }
    }
    let panel = &*panel;
    let count = end - first;
    // A small update is quicker row by row than as a matrix product.
    let small = count < 6 || size - end < 16;
    let update = |rows: &mut [f64]| {
        let last = if small { width } else { end };
        for row in rows.chunks_exact_mut(width) {
            for (pivot, source) in (first..end).zip(panel.chunks_exact(width)) {
                add_scaled(row[pivot], &source[pivot + 1..last], &mut row[pivot + 1..last]);
            }
        }
        if !small {
            // nalgebra reads column after column, so it sees the transpose.
            let height = rows.len() / width;
            let mut rows = DMatrixViewMut::from_slice(rows, width, height);
            let (lower, mut trailing) = rows.rows_range_pair_mut(first..end, end..width);
            let upper = nalgebra::DMatrixView::from_slice(panel, width, count);
            trailing.gemm(1.0, &upper.rows_range(end..width), &lower, 1.0);
        }
    };
    if below.len() * count > PARALLEL_WORK {
        let (upper, lower) = below.split_at_mut((size - end) / 2 * width);
        rayon::join(|| update(upper), || update(lower));
    } else {
        update(below);
    }
}
