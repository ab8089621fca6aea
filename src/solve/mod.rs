//! Solves the chain's linear systems, component by component in topological order.
//!
//! With Q the probabilities between states, expected visits are v = b·(I − Q)⁻¹ and expected rewards are
//! x = (I − Q)⁻¹·b. Elimination never subtracts (Grassmann, Taksar and Heyman): each state keeps its exit mass, and
//! a pivot is the sum of what leaves it, never 1 − Σp. So every entry is right to a few units in its last place,
//! however small it is, and periodic chains are no special case. Where elimination would fill in too much, a Krylov
//! method is used, and gives a bound on its residual from which the caller bounds each figure.
//!
//! Every method claims its [`Memory`] before it allocates.

mod block;
mod frontal;
mod krylov;
mod lanes;
mod passages;
mod reduction;
mod rows;
mod split;
mod spread;
mod symbolic;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, Claim, Memory, StateId};
use crate::machine::Mark;
use block::Block;
use frontal::{Footprint, Fronts};
use krylov::Krylov;
use rows::Rows;
use symbolic::{Ordering, Symbolic, forecast_work};

pub use block::is_cut;
pub use passages::Passage;
pub use spread::Accuracy;

/// The multiply-adds above which iterating is tried first.
const PREFERRED_WORK: f64 = 3e10;
/// The multiply-adds above which a component is never eliminated.
const MAX_WORK: f64 = 2e12;
/// The entries of factors that are kept for later solves.
const KEPT_ENTRIES: usize = 250_000_000;

/// About what iterating costs for each arc, in the unit of [`Solver::cost`].
const ITERATING: f64 = 40.0;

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
    /// So few multiply-adds that factors are not worth keeping.
    Rows(usize),
    Frontal(Box<Plan>),
    Iterative(Box<Iteration>),
}

struct Iteration {
    krylov: Krylov,
    obstacle: Obstacle,
}

/// A multifrontal elimination.
struct Plan {
    symbolic: Symbolic,
    /// Its factors with no arc cut, if there was room to keep them.
    kept: Option<Fronts>,
    /// In multiply-adds.
    work: f64,
    entries: usize,
}

/// Why a component is not eliminated.
enum Obstacle {
    Policy,
    Work,
    Memory(Diagnostic),
}

pub struct Solver<'c> {
    pub chain: &'c Chain,
    pub job: &'c Job,
    pub policy: Policy,
    pub memory: Memory,
    methods: Vec<OnceLock<Result<Method, Diagnostic>>>,
    /// The entries of all factors that were planned so far.
    kept: AtomicUsize,
    _claim: Claim,
}

/// The result of a solve over a run of states.
#[derive(Clone, Debug, Default)]
pub struct Solution {
    pub values: Vec<f64>,
    /// For each state, a bound on the residual, rounding included. It is empty under elimination.
    pub residual: Vec<f64>,
}

/// What one sweep over the components solves.
#[derive(Clone, Copy)]
struct Sweep<'a> {
    side: Side,
    /// An arc with one of these marks counts as leaving the chain.
    until: &'a [Mark],
    tolerance: f64,
    /// The state at which the solution starts.
    first: StateId,
}

/// Buffers that one sweep reuses for every component.
struct Scratch {
    block: Block,
    rows: Rows,
}

impl Scratch {
    fn new(memory: &Memory) -> Scratch {
        Scratch { block: Block::new(memory), rows: Rows::new(memory) }
    }
}

impl<'c> Solver<'c> {
    pub fn new(chain: &'c Chain, policy: Policy, job: &'c Job) -> Result<Self, Diagnostic> {
        Self::within(chain, policy, job, Memory::new("solving this model", job))
    }

    pub fn within(chain: &'c Chain, policy: Policy, job: &'c Job, memory: Memory) -> Result<Self, Diagnostic> {
        let mut methods = Vec::new();
        let mut claim = memory.nothing();
        claim.reserve(&mut methods, chain.components())?;
        methods.resize_with(chain.components(), OnceLock::new);
        Ok(Solver { chain, job, policy, memory, methods, kept: AtomicUsize::new(0), _claim: claim })
    }

    /// Expected visits to each state, where `inflow` enters them from outside, before any arc with a mark in `until`.
    ///
    /// An iterative solve aims at a residual of `tolerance` times the inflow, or at what rounding leaves.
    pub fn visits(&self, inflow: Vec<f64>, until: &[Mark], tolerance: f64) -> Result<Solution, Diagnostic> {
        let chain = self.chain;
        let mut scratch = Scratch::new(&self.memory);
        let _claim = self.memory.claim(inflow.len() * size_of::<f64>())?;
        let mut solution = Solution { values: inflow, residual: vec![] };
        let sweep = Sweep { side: Side::Visits, until, tolerance, first: 0 };
        for component in 0..chain.components() {
            let states = chain.component(component);
            self.solve(component, &sweep, &mut solution, &mut scratch)?;
            for state in states.clone() {
                let visits = solution.values[state as usize];
                for arc in chain.from(state) {
                    if arc.target >= states.end
                        && !is_cut(chain, arc, until)
                        && let Some(later) = solution.values.get_mut(arc.target as usize)
                    {
                        *later += visits * chain.probability(arc);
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
        self.rewards_by_state(components, until, |_, arc| reward(arc))
    }

    /// Likewise, with a reward that may depend on the state that an arc leaves.
    pub fn rewards_by_state(
        &self,
        components: Range<usize>,
        until: &[Mark],
        reward: impl Fn(StateId, &Arc) -> f64,
    ) -> Result<Solution, Diagnostic> {
        let chain = self.chain;
        let mut scratch = Scratch::new(&self.memory);
        let first = chain.component(components.start).start;
        let length = (chain.component(components.end - 1).end - first) as usize;
        let _claim = self.memory.claim(length * size_of::<f64>())?;
        let mut solution = Solution { values: vec![0.0; length], residual: vec![] };
        let sweep = Sweep { side: Side::Rewards, until, tolerance: 0.0, first };
        for component in components.rev() {
            let states = chain.component(component);
            for state in states.clone() {
                let later = |arc: &Arc| match solution.values.get((arc.target - first) as usize) {
                    Some(&value) if arc.target >= states.end && !is_cut(chain, arc, until) => value,
                    _ => 0.0,
                };
                let expected = chain
                    .from(state)
                    .iter()
                    .map(|arc| chain.probability(arc) * (reward(state, arc) + later(arc)))
                    .sum();
                solution.values[(state - first) as usize] = expected;
            }
            self.solve(component, &sweep, &mut solution, &mut scratch)?;
        }
        Ok(solution)
    }

    /// Does a solve for each item, side by side. One that finds no memory beside the others is repeated alone.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        solve: impl Fn(&I) -> Result<T, Diagnostic> + Sync,
    ) -> Result<Vec<T>, Diagnostic> {
        let tried: Vec<Option<T>> = items.par_iter().map(|item| solve(item).ok()).collect();
        tried.into_iter().zip(items).map(|(found, item)| found.map_or_else(|| solve(item), Ok)).collect()
    }

    fn method(&self, component: usize) -> Option<&Method> {
        self.methods[component].get()?.as_ref().ok()
    }

    /// Whether a component has factors that a solve without `until` reuses.
    pub fn has_factors(&self, component: usize) -> bool {
        matches!(self.method(component), Some(Method::Frontal(_)))
    }

    fn obstacles(&self) -> impl Iterator<Item = &Obstacle> {
        (0..self.methods.len()).filter_map(|component| match self.method(component) {
            Some(Method::Iterative(iteration)) => Some(&iteration.obstacle),
            _ => None,
        })
    }

    /// Whether [`Policy::Exact`] would try to eliminate a component that was iterated on.
    pub fn could_be_exact(&self) -> bool {
        self.obstacles().any(|obstacle| matches!(obstacle, Obstacle::Policy))
    }

    /// The refusal of the memory with which a component that was iterated on would have been eliminated.
    pub fn shortage(&self) -> Option<&Diagnostic> {
        self.obstacles()
            .find_map(|obstacle| if let Obstacle::Memory(shortage) = obstacle { Some(shortage) } else { None })
    }

    /// Roughly how long solving a component again takes, if arcs are `cut` or not. The unit is the time for one arc.
    pub fn cost(&self, component: usize, cut: bool) -> f64 {
        let arcs = self.chain.arcs_of(self.chain.component(component)) as f64;
        let arithmetic = match self.method(component) {
            Some(Method::Rows(work)) => *work as f64 / 10.0,
            Some(Method::Frontal(plan)) if cut || plan.kept.is_none() => plan.entries as f64 / 4.0 + plan.work / 100.0,
            Some(Method::Frontal(plan)) => plan.entries as f64 / 20.0,
            Some(Method::Iterative(..)) => ITERATING * arcs,
            None => 0.0,
        };
        arcs + arithmetic
    }

    /// Counts a component as done. Single states are too quick to be counted one by one.
    #[inline]
    fn advance(&self, component: usize) -> Result<(), Diagnostic> {
        match self.chain.component(component).len() {
            1 if !component.is_multiple_of(1024) => Ok(()),
            1 => self.job.progress.advance(1024),
            states => self.job.progress.advance(states),
        }
    }

    /// Solves one component in place.
    fn solve(
        &self,
        component: usize,
        sweep: &Sweep,
        solution: &mut Solution,
        scratch: &mut Scratch,
    ) -> Result<(), Diagnostic> {
        let Sweep { side, until, tolerance, first } = *sweep;
        let chain = self.chain;
        let states = self.chain.component(component);
        let range = (states.start - first) as usize..(states.end - first) as usize;
        let length = solution.values.len();
        let values = &mut solution.values[range.clone()];
        self.advance(component)?;
        if let [value] = values {
            let leaving =
                chain.from(states.start).iter().filter(|arc| arc.target != states.start || is_cut(chain, arc, until));
            *value /= leaving.map(|arc| chain.probability(arc)).sum::<f64>();
            return Ok(());
        }
        // Choosing to solve by rows leaves their factors in the scratch space, which saves working them out again.
        let mut factored = false;
        let method = self.methods[component].get_or_init(|| {
            let method = self.choose(states.clone(), scratch)?;
            factored = matches!(method, Method::Rows(_));
            Ok(method)
        });
        let method = method.as_ref().map_err(Diagnostic::clone)?;
        if values.iter().all(|&value| value == 0.0) {
            return Ok(());
        }
        let has_cut_arc =
            |state| chain.from(state).iter().any(|arc| states.contains(&arc.target) && is_cut(chain, arc, until));
        let is_changed = !until.is_empty() && states.clone().any(has_cut_arc);
        let Scratch { block, rows } = scratch;
        let memory = &self.memory;
        match method {
            Method::Rows(_) => {
                if is_changed || !factored {
                    rows.factor(block.load(chain, states, until)?, None)?;
                }
                rows.solve(side, values);
            }
            Method::Frontal(plan) => {
                let symbolic = &plan.symbolic;
                let _claim = memory.claim(size_of_val(values))?;
                match &plan.kept {
                    Some(fronts) if !is_changed => fronts.solve(symbolic, side, values),
                    _ => {
                        Fronts::new(symbolic, block.load(chain, states, until)?, memory)?.solve(symbolic, side, values)
                    }
                }
            }
            Method::Iterative(iteration) => {
                let mut own = None;
                if is_changed {
                    block.load(chain, states, until)?;
                    own = Some(Krylov::new(std::mem::replace(block, Block::new(memory)), memory)?);
                }
                let _claim = memory.claim((krylov::VECTORS * values.len() + length) * size_of::<f64>())?;
                solution.residual.resize(length, 0.0);
                let bound = &mut solution.residual[range];
                own.as_ref().unwrap_or(&iteration.krylov).solve(
                    side,
                    values,
                    bound,
                    tolerance,
                    memory,
                    &self.job.progress,
                )?;
            }
        }
        Ok(())
    }

    /// The method for a component. If that is by rows, the scratch has its factors.
    fn choose(&self, states: Range<StateId>, Scratch { block, rows }: &mut Scratch) -> Result<Method, Diagnostic> {
        block.load(self.chain, states, &[])?;
        if matches!(self.policy, Policy::Fastest | Policy::Exact) {
            // Where the rows find no memory, another method may need less.
            if let Ok(Some(work)) = rows.factor(&*block, Some(block.columns.len())) {
                return Ok(Method::Rows(work));
            }
            *rows = Rows::new(&self.memory);
        }
        match self.plan(block) {
            Ok(plan) => Ok(Method::Frontal(Box::new(plan))),
            Err(obstacle) => {
                let krylov = Krylov::new(std::mem::replace(block, Block::new(&self.memory)), &self.memory)?;
                Ok(Method::Iterative(Box::new(Iteration { krylov, obstacle })))
            }
        }
    }

    /// The fronts of a component that is too wide to eliminate row by row.
    fn plan(&self, block: &Block) -> Result<Plan, Obstacle> {
        if self.policy == Policy::Fastest && forecast_work(block, &self.memory) > PREFERRED_WORK / 2.0 {
            return Err(Obstacle::Policy);
        }
        let ordering = Ordering::new(block, &self.memory).map_err(Obstacle::Memory)?;
        let work = ordering.work;
        let entries = ordering.entries;
        if work > MAX_WORK {
            return Err(Obstacle::Work);
        }
        if self.policy == Policy::Iterative || (self.policy == Policy::Fastest && work > PREFERRED_WORK) {
            return Err(Obstacle::Policy);
        }
        let symbolic = Symbolic::new(block, ordering, &self.memory).map_err(Obstacle::Memory)?;
        // There must be room for two eliminations: the one that is kept, and one with arcs cut.
        let bytes = Footprint::of(&symbolic).bytes();
        self.memory.check(2 * bytes).map_err(Obstacle::Memory)?;
        // Factors that are kept must leave later components as much room as they take themselves.
        let before = self.kept.fetch_add(entries, Relaxed);
        let mut kept = None;
        if before < KEPT_ENTRIES && self.memory.check(2 * bytes + before * size_of::<f64>()).is_ok() {
            kept = Some(Fronts::new(&symbolic, block, &self.memory).map_err(Obstacle::Memory)?);
        }
        Ok(Plan { symbolic, kept, work, entries })
    }
}
