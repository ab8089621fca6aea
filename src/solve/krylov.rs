//! BiCGSTAB with an incomplete factorization, restarted from the true residual until only rounding is left.
//!
//! It promises nothing about its answer but the residual that it reports.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Side;
use super::block::Block;
use super::rows::Rows;
use super::split::Split;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Progress;
use crate::chain::{Claim, Memory};

const MAX_RESTARTS: usize = 12;
const MAX_ITERATIONS: usize = 1500;
/// The iterations without a new best residual after which a run is given up.
const PATIENCE: usize = 150;
/// The vectors that a solve holds at once.
pub(super) const VECTORS: usize = 11;

pub(super) struct Krylov {
    block: Block,
    /// What leaves each state.
    diagonal: Vec<f64>,
    preconditioner: Rows,
    _claim: Claim,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the compiler use vector instructions.
    let (a, a_rest) = a.as_chunks::<8>();
    let (b, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

impl Krylov {
    pub(super) fn new(block: Block, memory: &Memory) -> Result<Krylov, Diagnostic> {
        let _claim = memory.claim(block.len() * size_of::<f64>())?;
        let diagonal = (0..block.len())
            .map(|row| block.exits[row] + block.row(row).map(|(_, value)| value).sum::<f64>())
            .collect();
        Ok(Krylov { preconditioner: Rows::incomplete(&block, memory)?, block, diagonal, _claim })
    }

    /// The diagonal times `x`, plus `sign` times the rest.
    fn multiply(&self, side: Side, sign: f64, x: &[f64], product: &mut [f64]) {
        for ((product, diagonal), x) in product.iter_mut().zip(&self.diagonal).zip(x) {
            *product = diagonal * x;
        }
        for row in 0..x.len() {
            match side {
                Side::Rewards => {
                    product[row] += sign * self.block.row(row).map(|(column, value)| value * x[column]).sum::<f64>()
                }
                Side::Visits => {
                    for (column, value) in self.block.row(row) {
                        product[column] += sign * x[row] * value;
                    }
                }
            }
        }
    }

    /// Replaces the right-hand side in `values` by the solution, and bounds each state's residual in `bound`.
    pub(super) fn solve(
        &self,
        side: Side,
        values: &mut [f64],
        bound: &mut [f64],
        tolerance: f64,
        memory: &Memory,
        progress: &Progress,
    ) -> Result<(), Diagnostic> {
        let split = Split::new(&self.block, &self.diagonal, &self.preconditioner, side, memory)?;
        // A component deep in a chain may see next to no inflow, whose squares would underflow.
        let scale = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let given: Vec<f64> = values.iter().map(|value| value / scale).collect();
        // The terms in each row of a product, by which its rounding error is bounded.
        let mut terms = vec![4.0; given.len()];
        for row in 0..given.len() {
            terms[row] += self.block.range(row).len() as f64;
            if side == Side::Visits {
                for (column, _) in self.block.row(row) {
                    terms[column] += 1.0;
                }
            }
        }
        let mut x = vec![0.0; given.len()];
        let mut residual = given.clone();
        let mut magnitude = vec![0.0; given.len()];
        let mut best = f64::INFINITY;
        for restart in 0..=MAX_RESTARTS {
            self.multiply(side, -1.0, &x, &mut residual);
            self.multiply(side, 1.0, &x, &mut magnitude);
            for (residual, given) in residual.iter_mut().zip(&given) {
                *residual = given - *residual;
            }
            let rounding = |row: usize| terms[row] * f64::EPSILON / 2.0 * (magnitude[row] + given[row]);
            let size: f64 = residual.iter().map(|r| r.abs()).sum();
            let noise: f64 = (0..x.len()).map(rounding).sum();
            // The first guess of 0 has a small residual and is of no use, so it is never the one to beat.
            let improved = restart <= 1 || size < best;
            if improved && size.is_finite() {
                for row in 0..x.len() {
                    values[row] = x[row] * scale;
                    bound[row] = (residual[row].abs() + rounding(row)) * scale;
                }
            }
            let goal = noise.max(tolerance * given.iter().sum::<f64>());
            let has_stalled = restart > 2 && size > best / 2.0;
            if size <= goal || !size.is_finite() || has_stalled || restart == MAX_RESTARTS {
                break;
            }
            if improved {
                best = size;
            }
            split.enter(&mut residual);
            let mut correction = bicgstab(&split, &mut residual, (goal / size / 4.0).max(1e-14), progress)?;
            split.leave(&mut correction);
            for (x, correction) in x.iter_mut().zip(correction) {
                *x = (*x + correction).max(0.0);
            }
        }
        Ok(())
    }
}

/// Aims to shrink `r` by the factor `reduction`, and gives the solution for it.
///
/// The letters are van der Vorst's.
fn bicgstab(split: &Split, r: &mut [f64], reduction: f64, progress: &Progress) -> Result<Vec<f64>, Diagnostic> {
    let zeros = || vec![0.0; r.len()];
    let mut x = zeros();
    let mut p = zeros();
    let mut v = zeros();
    let mut t = zeros();
    let mut scratch = zeros();
    // The usual shadow, the first residual, is one state wide here, and breaks down at once.
    let shadow: Vec<f64> = ChaCha8Rng::seed_from_u64(0).random_iter().take(r.len()).collect();
    let mut rho = 1.0;
    let mut alpha = 1.0;
    let mut omega = 1.0;
    let goal = dot(r, r) * reduction * reduction;
    let mut best = f64::INFINITY;
    let mut since_best = 0;
    for _ in 0..MAX_ITERATIONS {
        progress.advance(0)?;
        let next_rho = dot(&shadow, r);
        let beta = next_rho / rho * (alpha / omega);
        rho = next_rho;
        for ((p, r), v) in p.iter_mut().zip(&*r).zip(&v) {
            *p = r + beta * (*p - omega * v);
        }
        split.multiply(&p, &mut v, &mut scratch);
        alpha = rho / dot(&shadow, &v);
        if !alpha.is_finite() {
            break;
        }
        for ((x, r), (p, v)) in x.iter_mut().zip(&mut *r).zip(p.iter().zip(&v)) {
            *x += alpha * p;
            *r -= alpha * v;
        }
        split.multiply(r, &mut t, &mut scratch);
        omega = dot(&t, r) / dot(&t, &t);
        if !omega.is_finite() {
            break;
        }
        for ((x, r), t) in x.iter_mut().zip(&mut *r).zip(&t) {
            *x += omega * *r;
            *r -= omega * t;
        }
        let size = dot(r, r);
        if size < best {
            best = size;
            since_best = 0;
        } else {
            since_best += 1;
        }
        if size <= goal || since_best > PATIENCE {
            break;
        }
    }
    Ok(x)
}
