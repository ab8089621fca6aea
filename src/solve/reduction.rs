//! State reduction: a smaller chain that passes some states of a larger one in the same order, after as many steps.
//!
//! Removing a state sends what led to it wherever it leads. That never subtracts, as in the other eliminations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use crate::base::job::Progress;
use crate::chain::{Claim, Memory};

/// The bytes of a state and of an arc while states are removed, with the slack of their tables.
const STATE_BYTES: usize = 320;
const ARC_BYTES: usize = 72;
/// In the unit of [`super::Solver::cost`]: copying a state, and copying an arc.
const STATE_COST: usize = 8;
const ARC_COST: usize = 2;

/// What leaves a state, but for arcs back to it. Only the proportions of its numbers matter.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub arcs: Vec<(u32, f64)>,
    pub exit: f64,
    /// The steps to expect on the way.
    pub steps: f64,
}

impl Row {
    /// With its arcs in order, so that no sum depends on a hash, and totalling 1.
    fn normalized(mut self) -> Row {
        self.arcs.sort_unstable_by_key(|(target, _)| *target);
        let total = self.exit + self.arcs.iter().map(|(_, weight)| weight).sum::<f64>();
        for (_, weight) in &mut self.arcs {
            *weight /= total;
        }
        Row { exit: self.exit / total, steps: self.steps / total, ..self }
    }
}

pub(super) struct Network {
    pub rows: Vec<Row>,
    pub claim: Claim,
}

/// What all reductions of one task may take together. Whatever would take more gives `None`.
pub(super) struct Budget<'a> {
    pub memory: &'a Memory,
    pub progress: &'a Progress,
    pub cost: u64,
    pub spent: AtomicU64,
}

impl Budget<'_> {
    fn spend(&self, cost: usize) -> Option<()> {
        let spent = self.spent.fetch_add(cost as u64, Relaxed) + cost as u64;
        self.progress.advance(0).ok()?;
        if spent <= self.cost { Some(()) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Open,
    Kept,
    Removed,
}

struct State {
    status: Status,
    arcs: FxHashMap<u32, f64>,
    exit: f64,
    steps: f64,
    /// The states that lead to it, with those that have been removed since.
    sources: Vec<u32>,
    /// How many of those are left.
    entering: usize,
}

impl State {
    /// The multiply-adds of removing it (Markowitz's count).
    fn work(&self) -> usize {
        self.entering * self.arcs.len()
    }
}

pub(super) struct Reduction<'a> {
    states: Vec<State>,
    budget: &'a Budget<'a>,
    arcs: usize,
    claim: Claim,
}

impl<'a> Reduction<'a> {
    pub(super) fn new(rows: &[Row], budget: &'a Budget<'a>) -> Option<Reduction<'a>> {
        let arcs: usize = rows.iter().map(|row| row.arcs.len()).sum();
        budget.spend(rows.len() * STATE_COST + arcs * ARC_COST)?;
        let claim = budget.memory.claim(rows.len() * STATE_BYTES + arcs * ARC_BYTES).ok()?;
        let unlinked = |row: &Row| State {
            status: Status::Open,
            arcs: FxHashMap::with_capacity_and_hasher(row.arcs.len(), Default::default()),
            exit: row.exit,
            steps: row.steps,
            sources: Vec::new(),
            entering: 0,
        };
        let mut reduction = Reduction { states: rows.iter().map(unlinked).collect(), budget, arcs: 0, claim };
        for (source, row) in (0..).zip(rows) {
            reduction.add(source, 1.0, &row.arcs);
        }
        Some(reduction)
    }

    /// Removes the states that are not `kept`, the cheapest first, but for those that keep the rest sparse.
    /// Gives what is left, and the new number of each state that is.
    pub(super) fn run(mut self, kept: impl Iterator<Item = u32>) -> Option<(Network, Vec<u32>)> {
        for state in kept {
            self.states[state as usize].status = Status::Kept;
        }
        let mut queue: BinaryHeap<_> = (0..).zip(&self.states).map(|(id, state)| Reverse((state.work(), id))).collect();
        let mut queued: Vec<usize> = self.states.iter().map(State::work).collect();
        while let Some(Reverse((work, id))) = queue.pop() {
            let state = &self.states[id as usize];
            if state.status != Status::Open || work != queued[id as usize] {
                continue;
            }
            // A state that has become dearer is queued anew only here, which keeps the queue short.
            if state.work() > work {
                queued[id as usize] = state.work();
                queue.push(Reverse((state.work(), id)));
            } else if self.separates(state) {
                self.states[id as usize].status = Status::Kept;
            } else {
                for neighbour in self.remove(id)? {
                    let state = &self.states[neighbour as usize];
                    let queued = &mut queued[neighbour as usize];
                    if state.status == Status::Open && state.work() < *queued {
                        *queued = state.work();
                        queue.push(Reverse((*queued, neighbour)));
                    }
                }
            }
        }
        self.finish()
    }

    /// Whether removing a state would mostly join states that stay, each to each.
    fn separates(&self, state: &State) -> bool {
        let stays = |other: &&u32| self.states[**other as usize].status == Status::Kept;
        let before = state.sources.iter().filter(stays).count();
        let after = state.arcs.keys().filter(stays).count();
        let open = (state.entering - before).max(1) * (state.arcs.len() - after).max(1);
        before * after > (4 * open).max(before + after)
    }

    /// Gives the states that it was joined to.
    fn remove(&mut self, id: u32) -> Option<Vec<u32>> {
        let work = self.states[id as usize].work();
        self.budget.spend(work / 2)?;
        self.claim.resize(self.states.len() * STATE_BYTES + (self.arcs + work) * ARC_BYTES).ok()?;
        let state = &mut self.states[id as usize];
        state.status = Status::Removed;
        let arcs = std::mem::take(&mut state.arcs).into_iter().collect();
        let row = Row { arcs, exit: state.exit, steps: state.steps }.normalized();
        let mut neighbours = std::mem::take(&mut state.sources);
        neighbours.retain(|&source| self.states[source as usize].status != Status::Removed);
        for &source in &neighbours {
            let state = &mut self.states[source as usize];
            let weight = state.arcs.remove(&id)?;
            state.exit += weight * row.exit;
            state.steps += weight * row.steps;
            self.add(source, weight, &row.arcs);
        }
        self.arcs -= row.arcs.len();
        for &(target, _) in &row.arcs {
            self.states[target as usize].entering -= 1;
            neighbours.push(target);
        }
        Some(neighbours)
    }

    /// Adds `factor` times these arcs to those of `source`.
    fn add(&mut self, source: u32, factor: f64, arcs: &[(u32, f64)]) {
        let mut own = std::mem::take(&mut self.states[source as usize].arcs);
        for &(target, weight) in arcs.iter().filter(|(target, _)| *target != source) {
            let sum = own.entry(target).or_insert_with(|| {
                let target = &mut self.states[target as usize];
                target.sources.push(source);
                target.entering += 1;
                self.arcs += 1;
                0.0
            });
            *sum += factor * weight;
        }
        self.states[source as usize].arcs = own;
    }

    fn finish(self) -> Option<(Network, Vec<u32>)> {
        let mut numbers = Vec::with_capacity(self.states.len());
        let mut left = 0;
        let mut arcs = 0;
        for state in &self.states {
            numbers.push(left);
            left += u32::from(state.status == Status::Kept);
            arcs += state.arcs.len();
        }
        let claim = self.budget.memory.claim(Network::bytes(left as usize, arcs)).ok()?;
        let row = |state: State| {
            let arcs = state.arcs.into_iter().map(|(target, weight)| (numbers[target as usize], weight)).collect();
            Row { arcs, exit: state.exit, steps: state.steps }.normalized()
        };
        let mut rows = Vec::with_capacity(left as usize);
        rows.extend(self.states.into_iter().filter(|state| state.status == Status::Kept).map(row));
        Some((Network { rows, claim }, numbers))
    }
}

impl Network {
    pub(super) fn bytes(states: usize, arcs: usize) -> usize {
        states * 2 * size_of::<Row>() + arcs * size_of::<(u32, f64)>()
    }
}
