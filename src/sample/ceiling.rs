//! For each node of the machine, a bound on the probability of any one scenario from it, whatever the data.
//!
//! It is the [`Bound`] of the program read as a chain, in which data may send each `if` either way and give each
//! branch and value the highest chance that it can have. Branches add up only if they can begin with the same step.

use indexmap::IndexSet;
use num_traits::CheckedSub;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bound::Bound;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::base::number;
use crate::chain::{EXIT, Memory, NextStep, StateId};
use crate::machine::{Choose, Machine, Mark, NodeId, Op, Terms, Weights};
use crate::model::{Placeholder, Source, StepId};

/// The nodes that may be visited to tell which branches begin alike. Past that, all are taken to.
const MAX_WORK: usize = 30_000_000;

/// A node, and whether the use has passed what it must.
type Place = (NodeId, bool);

pub(super) struct Ceiling {
    places: IndexSet<Place, FxBuildHasher>,
    bound: Bound,
}

impl Ceiling {
    /// Only uses that pass one of `through` count, unless it is empty. A flow takes any values.
    pub(super) fn new(machine: &Machine, through: &[Mark], by_flow: bool, job: &Job) -> Result<Ceiling, Diagnostic> {
        let mut places = IndexSet::<Place, FxBuildHasher>::from_iter([(machine.start(), through.is_empty())]);
        let mut beginnings = Beginnings { machine, owners: FxHashMap::default(), work: 0 };
        let mut rows: Vec<Vec<NextStep>> = Vec::new();
        while let Some(&(node, has_passed)) = places.get_index(rows.len()) {
            let mut way = |sight: usize, next: NodeId, mark: Option<Mark>, probability: f64| {
                let passes = has_passed || mark.is_some_and(|mark| through.contains(&mark));
                NextStep { sight: sight as u32, target: places.insert_full((next, passes)).0 as StateId, probability }
            };
            let mut row = match &machine.node(node).op {
                Op::End if has_passed => vec![NextStep { sight: 0, target: EXIT, probability: 1.0 }],
                Op::Mark(mark, next) => vec![way(0, *next, Some(*mark), 1.0)],
                Op::Step(step) => {
                    let drawn = if by_flow { &[] } else { &step.placeholders[..] };
                    let chance = libm::exp(log_highest_values(machine, node, drawn));
                    vec![way(0, step.next, Some(Mark::Step(step.kind)), chance)]
                }
                Op::Choose(choose) => {
                    let groups = groups(machine, choose, &beginnings.alike(choose));
                    let branches = choose.branches.iter().zip(groups).filter(|(_, (_, chance))| *chance > 0.0);
                    branches.map(|(&(mark, next), (group, chance))| way(group, next, Some(mark), chance)).collect()
                }
                op => {
                    op.successors().into_iter().enumerate().map(|(index, next)| way(index, next, None, 1.0)).collect()
                }
            };
            row.sort_by_key(|way| way.sight);
            rows.push(row);
            job.progress.advance(0)?;
        }
        let memory = Memory::new("ranking the scenarios of this model", job);
        let bound = Bound::of_rows(rows.len(), |state| &rows[state as usize], |_| 0, &memory, job)?;
        Ok(Ceiling { places, bound })
    }

    pub(super) fn log(&self, node: NodeId, has_passed: bool) -> f64 {
        match self.places.get_index_of(&(node, has_passed)).map(|place| self.bound.log(place as StateId)) {
            // Values that were still rising may be too low, unless there is no way to the end at all.
            Some(log) if self.bound.settled || log == f64::NEG_INFINITY => log,
            _ => 0.0,
        }
    }
}

/// For each branch, the group with which it adds up, and its weight in that sum.
fn groups(machine: &Machine, choose: &Choose, is_alike: &[bool]) -> Vec<(usize, f64)> {
    let highest = highest_chances(machine, &choose.weights);
    let is_fixed = choose.weights.constant().is_some();
    let together: f64 = highest.iter().zip(is_alike).filter(|(_, alike)| **alike).map(|(chance, _)| chance).sum();
    let group = |(index, &chance): (usize, &f64)| match is_alike[index] {
        false => (index + 1, chance),
        true if is_fixed => (0, chance),
        // However data divides their chance, the sum is no more than if the best had it all.
        true => (index + 1, together.min(1.0)),
    };
    highest.iter().enumerate().map(group).collect()
}

/// The highest chance that each branch can have, which is when all others that have a guard are disabled.
fn highest_chances(machine: &Machine, weights: &Weights) -> Vec<f64> {
    let written = match &weights.written {
        Some(written) if !weights.guarded => return written.to_vec(),
        Some(written) if !machine.binding.uniform => written,
        _ => return vec![1.0; weights.terms.len()],
    };
    let is_certain = |terms: &Terms| terms.guard.is_none() && terms.precondition.is_none();
    let branches = || weights.terms.iter().zip(written);
    let certain = || branches().filter(|(terms, _)| is_certain(terms));
    let weighed: f64 = certain().filter(|(terms, _)| terms.weight.is_some()).map(|(_, chance)| chance).sum();
    let sharing = certain().filter(|(terms, _)| terms.weight.is_none()).count();
    let highest = |(terms, &chance): (&Terms, &f64)| match terms.weight {
        // Subtracting loses digits, which the addition more than makes up for.
        None => (1.0 - weighed + 1e-14).min(1.0) / (sharing + usize::from(!is_certain(terms))) as f64,
        Some(_) if sharing > 0 || chance == 0.0 => chance,
        Some(_) => chance / if is_certain(terms) { weighed } else { weighed + chance },
    };
    branches().map(highest).collect()
}

/// The logarithm of a bound on the chance that these placeholders of the step at `node` show any given values.
pub(super) fn log_highest_values(machine: &Machine, node: NodeId, placeholders: &[Placeholder]) -> f64 {
    let highest = |placeholder: &Placeholder| match &placeholder.source {
        Source::Pool { pool, fixed: None, .. } => {
            highest_chances(machine, &machine.bound_profile(node).pools[*pool].weights).into_iter().fold(0.0, f64::max)
        }
        Source::Range { low, high, .. } => {
            let width = high.as_constant().zip(low.as_constant()).and_then(|(high, low)| high.checked_sub(&low));
            width.map_or(1.0, |width| 1.0 / (number::to_f64(&width).max(0.0) + 1.0))
        }
        _ => 1.0,
    };
    placeholders.iter().map(|placeholder| libm::log(highest(placeholder))).sum()
}

/// Tells which branches of a choice can begin with the same step as another, or both end the use.
struct Beginnings<'m> {
    machine: &'m Machine,
    /// The first branch that came to each node and to each step.
    owners: FxHashMap<Reached, usize>,
    work: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Reached {
    Node(NodeId),
    Step(StepId),
    End,
}

impl Beginnings<'_> {
    fn alike(&mut self, choose: &Choose) -> Vec<bool> {
        if self.work > MAX_WORK {
            return vec![true; choose.branches.len()];
        }
        let mut is_alike = vec![false; choose.branches.len()];
        self.owners.clear();
        for (branch, &(_, first)) in choose.branches.iter().enumerate() {
            let mut open = vec![first];
            while let Some(node) = open.pop() {
                self.work += 1;
                let op = &self.machine.node(node).op;
                let reached = match op {
                    Op::Step(step) => Reached::Step(step.kind),
                    Op::End => Reached::End,
                    _ => Reached::Node(node),
                };
                match self.owners.get(&reached) {
                    Some(&owner) if owner == branch => {}
                    Some(&owner) => (is_alike[owner], is_alike[branch]) = (true, true),
                    None => {
                        if matches!(reached, Reached::Node(_)) {
                            open.extend(op.successors());
                        }
                        self.owners.insert(reached, branch);
                    }
                }
            }
        }
        is_alike
    }
}
