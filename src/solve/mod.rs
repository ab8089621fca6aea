//! Solves the chain's linear systems, component by component in topological order.
//!
//! With Q the probabilities between states, expected visits are v = b·(I − Q)⁻¹ and expected rewards are
//! x = (I − Q)⁻¹·b. Elimination never subtracts (Grassmann, Taksar and Heyman): each state keeps its exit mass, and
//! a pivot is the sum of what leaves it, never 1 − Σp. So every entry is right to a few units in its last place,
//! however small it is, and periodic chains are no special case. Where elimination would fill in too much, a Krylov
//! method is used, and gives a bound on its residual from which the caller bounds each figure.

mod block;
mod frontal;
mod krylov;
mod rows;
mod symbolic;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use block::Block;
pub use block::is_cut;
use frontal::Fronts;
use krylov::Krylov;
use rows::Rows;
use symbolic::{Ordering, Symbolic};

use crate::chain::{Arc, Chain, StateId};
use crate::diagnostic::Diagnostic;
use crate::job::Job;
use crate::machine::Mark;

/// The multiply-adds above which iterating is tried first.
const PREFERRED_WORK: f64 = 3e10;
/// The multiply-adds, and the entries of the factors, above which a component is never eliminated.
const MAX_WORK: f64 = 2e12;
const MAX_ENTRIES: usize = 400_000_000;
/// The entries of factors that are kept for later solves.
const KEPT_ENTRIES: usize = 250_000_000;

/// Which methods may be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    #[default]
    Fastest,
    /// Eliminates wherever that is within the limits.
    Exact,
    /// These two force a method, so that the methods can be held against one another.
    Frontal,
    Iterative,
}

/// Which way a system is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Visits,
    Rewards,
}

enum Method {
    /// So cheap that factors are not worth keeping.
    Rows,
    Frontal(Box<(Symbolic, Option<Fronts>)>),
    /// And whether elimination is within the limits.
    Iterative(Box<Krylov>, bool),
}

pub struct Solver<'c> {
    pub chain: &'c Chain,
    pub job: &'c Job,
    policy: Policy,
    methods: Vec<OnceLock<Method>>,
    kept: AtomicUsize,
}

/// The result of a solve over a run of states.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub values: Vec<f64>,
    /// For each state, a bound on the residual, rounding included. It is empty under elimination.
    pub residual: Vec<f64>,
}

/// Buffers that one sweep reuses for every component.
#[derive(Default)]
struct Scratch {
    block: Block,
    rows: Rows,
}

impl<'c> Solver<'c> {
    pub fn new(chain: &'c Chain, policy: Policy, job: &'c Job) -> Self {
        Solver {
            chain,
            job,
            policy,
            methods: (0..chain.components()).map(|_| OnceLock::new()).collect(),
            kept: AtomicUsize::new(0),
        }
    }

    /// Expected visits to each state, where `inflow` enters them from outside, before any arc with a mark in `until`.
    ///
    /// An iterative solve aims at a residual of `tolerance` times the inflow, or at what rounding leaves.
    pub fn visits(&self, inflow: Vec<f64>, until: &[Mark], tolerance: f64) -> Result<Solution, Diagnostic> {
        let (chain, mut scratch) = (self.chain, Scratch::default());
        let mut solution = Solution { values: inflow, residual: vec![] };
        for component in 0..chain.components() {
            let states = chain.component(component);
            self.solve(component, Side::Visits, until, tolerance, 0, &mut solution, &mut scratch)?;
            for state in states.clone() {
                let visits = solution.values[state as usize];
                for arc in
                    chain.from(state).iter().filter(|arc| arc.target >= states.end && !block::is_cut(chain, arc, until))
                {
                    if let Some(later) = solution.values.get_mut(arc.target as usize) {
                        *later += visits * arc.probability;
                    }
                }
            }
        }
        Ok(solution)
    }

    /// The reward to expect from each state of these components on, counted from the first of those states.
    ///
    /// It is collected until the use ends, leaves the components, or has taken an arc with a mark in `until`.
    pub fn rewards(
        &self,
        components: Range<usize>,
        until: &[Mark],
        reward: impl Fn(&Arc) -> f64,
    ) -> Result<Solution, Diagnostic> {
        let (chain, mut scratch) = (self.chain, Scratch::default());
        let first = chain.component(components.start).start;
        let mut solution = Solution {
            values: vec![0.0; (chain.component(components.end - 1).end - first) as usize],
            residual: vec![],
        };
        for component in components.rev() {
            let states = chain.component(component);
            for state in states.clone() {
                let later = |arc: &Arc| match solution.values.get((arc.target - first) as usize) {
                    Some(&value) if arc.target >= states.end && !block::is_cut(chain, arc, until) => value,
                    _ => 0.0,
                };
                let expected = chain.from(state).iter().map(|arc| arc.probability * (reward(arc) + later(arc))).sum();
                solution.values[(state - first) as usize] = expected;
            }
            self.solve(component, Side::Rewards, until, 0.0, first, &mut solution, &mut scratch)?;
        }
        Ok(solution)
    }

    /// Whether a component has factors that a solve without `until` reuses.
    pub fn has_factors(&self, component: usize) -> bool {
        matches!(self.methods[component].get(), Some(Method::Frontal(_)))
    }

    /// Whether [`Policy::Exact`] would eliminate a component that was iterated on.
    pub fn could_be_exact(&self) -> bool {
        self.methods.iter().any(|method| matches!(method.get(), Some(Method::Iterative(_, true))))
    }

    /// Solves one component in place. The solution starts at the state `first`.
    #[expect(clippy::too_many_arguments)]
    fn solve(
        &self,
        component: usize,
        side: Side,
        until: &[Mark],
        tolerance: f64,
        first: StateId,
        solution: &mut Solution,
        scratch: &mut Scratch,
    ) -> Result<(), Diagnostic> {
        let (chain, states) = (self.chain, self.chain.component(component));
        let range = (states.start - first) as usize..(states.end - first) as usize;
        let length = solution.values.len();
        let values = &mut solution.values[range.clone()];
        if states.len() > 1 || component.is_multiple_of(1024) {
            self.job.progress.advance(if states.len() > 1 { states.len() } else { 1024 })?;
        }
        if let [value] = values {
            let leaving = chain
                .from(states.start)
                .iter()
                .filter(|arc| arc.target != states.start || block::is_cut(chain, arc, until));
            *value /= leaving.map(|arc| arc.probability).sum::<f64>();
            return Ok(());
        }
        let Scratch { block, rows } = scratch;
        let mut factored = false;
        let method = self.methods[component].get_or_init(|| {
            block.load(chain, states.clone(), &[]);
            factored = matches!(self.policy, Policy::Fastest | Policy::Exact) && rows.factor(block, true);
            if factored { Method::Rows } else { self.plan(block) }
        });
        if values.iter().all(|&value| value == 0.0) {
            return Ok(());
        }
        let is_cut = |state| {
            chain.from(state).iter().any(|arc| states.contains(&arc.target) && block::is_cut(chain, arc, until))
        };
        let changed = !until.is_empty() && states.clone().any(is_cut);
        match method {
            Method::Rows => {
                if changed || !factored {
                    rows.factor(block.load(chain, states, until), false);
                }
                rows.solve(side, values);
            }
            Method::Frontal(plan) => match &**plan {
                (symbolic, Some(fronts)) if !changed => fronts.solve(symbolic, side, values),
                (symbolic, _) => Fronts::new(symbolic, block.load(chain, states, until)).solve(symbolic, side, values),
            },
            Method::Iterative(krylov, _) => {
                let own = changed.then(|| Krylov::new(block.load(chain, states, until)));
                solution.residual.resize(length, 0.0);
                own.as_ref().unwrap_or(krylov).solve(
                    side,
                    values,
                    &mut solution.residual[range],
                    tolerance,
                    &self.job.progress,
                )?;
            }
        }
        Ok(())
    }

    /// Chooses between fronts and iteration, for a component that is too wide to eliminate row by row.
    fn plan(&self, block: &Block) -> Method {
        let ordering = Ordering::new(block);
        let feasible = ordering.work <= MAX_WORK && ordering.entries <= MAX_ENTRIES;
        let eliminate = match self.policy {
            Policy::Fastest => feasible && ordering.work <= PREFERRED_WORK,
            Policy::Exact | Policy::Frontal => feasible,
            Policy::Iterative => false,
        };
        if !eliminate {
            return Method::Iterative(Box::new(Krylov::new(block)), feasible);
        }
        let keep = self.kept.fetch_add(ordering.entries, Relaxed) < KEPT_ENTRIES;
        let symbolic = Symbolic::new(block, ordering);
        let fronts = keep.then(|| Fronts::new(&symbolic, block));
        Method::Frontal(Box::new((symbolic, fronts)))
    }
}
