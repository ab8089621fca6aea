//! The first passage of each of many marks, all at once.
//!
//! A solve for each mark takes the square of a loop that holds them all. Here the marks are halved instead, and
//! each half gets the chain reduced to what it needs, until one mark is left with a few states. Each halving
//! goes through the chain about once.
//!
//! The marks of an arc are put on a state of their own along it, its gate. Arcs with the same marks and target
//! share one, so a step that many states lead to is still one state.

use std::sync::atomic::AtomicU64;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::reduction::{Budget, Network, Reduction, Row};
use super::{Method, Solver};
use crate::chain::{Arc, EXIT, START, StateId};
use crate::machine::Mark;

/// What the halving takes at least, in the unit of [`Solver::cost`], for each arc and each time it goes through it.
const LEAST_COST: f64 = 5.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Passage {
    /// That a use passes the mark at all.
    pub probability: f64,
    /// The steps of a use up to and including its first pass, or all of them if it has none.
    pub steps: f64,
}

impl Passage {
    /// The steps along an arc with these marks, up to and including one of them.
    pub fn steps_along(marks: &[Mark], mark: Mark) -> f64 {
        let end = marks.iter().position(|passed| *passed == mark).map_or(marks.len(), |position| position + 1);
        f64::from(marks[..end].iter().any(|passed| matches!(passed, Mark::Step(_))))
    }
}

/// One mark: its place among all, and its gates, each with the steps from there to the mark.
#[derive(Clone)]
struct Target {
    place: usize,
    gates: Vec<(u32, f64)>,
}

impl Solver<'_> {
    /// Each mark's first passage. There are none if they cost more than `cost`, or take too much memory.
    pub fn passages(&self, marks: &[Mark], cost: f64) -> Option<Vec<Passage>> {
        let halvings = (marks.len() as f64).log2().max(1.0);
        // It also eliminates each wide component a few times, and without dense products.
        let wide = |component| if let Some(Method::Frontal(plan)) = self.method(component) { plan.work } else { 0.0 };
        let least = LEAST_COST * halvings * self.chain.arcs().len() as f64;
        if marks.is_empty() || least + (0..self.chain.components()).map(wide).sum::<f64>() > cost {
            return None;
        }
        let memory = &self.memory;
        let progress = &*self.job.progress;
        progress.begin("finding first occurrences", Some(marks.len() as u64));
        let (network, mut targets) = self.with_gates(marks)?;
        // Gates are numbered in the order of the states, so the marks of a half lie close together.
        targets.sort_by_key(|target| target.gates.first().map(|(gate, _)| *gate));
        let budget = Budget { memory, progress, cost: cost as u64, spent: AtomicU64::new(0) };
        let mut passages = vec![Passage::default(); marks.len()];
        for (target, passage) in targets.iter().zip(halve(&network, &targets, &budget)?) {
            passages[target.place] = passage;
        }
        Some(passages)
    }

    /// The chain with a gate on each arc that has one of these marks, and the gates of each mark.
    fn with_gates(&self, marks: &[Mark]) -> Option<(Network, Vec<Target>)> {
        let chain = self.chain;
        let places: FxHashMap<Mark, usize> = marks.iter().copied().zip(0..).collect();
        // A path's kind is its wanted marks, and its step, which tells which of them come before it.
        let mut kinds: IndexSet<Vec<Mark>, FxBuildHasher> = IndexSet::default();
        let mut kind_of_path = Vec::with_capacity(chain.paths.len());
        for path in &chain.paths {
            let is_kept = |mark: &Mark| places.contains_key(mark) || matches!(mark, Mark::Step(_));
            let marked = path.iter().any(|mark| places.contains_key(mark));
            let mut kind = None;
            if marked {
                kind = Some(kinds.insert_full(path.iter().copied().filter(is_kept).collect()).0);
            }
            kind_of_path.push(kind);
        }
        let kind = |arc: &Arc| kind_of_path[chain.path_of(arc)];
        let marked = chain.arcs().iter().filter(|arc| kind(arc).is_some()).count();
        let mut claim = self.memory.claim(Network::bytes(chain.states() + 2 * marked, 2 * chain.arcs().len())).ok()?;

        let mut gates: IndexSet<(usize, StateId), FxBuildHasher> = IndexSet::default();
        let mut rows = Vec::with_capacity(chain.states());
        for state in 0..chain.states() as StateId {
            let mut row = Row { arcs: Vec::with_capacity(chain.from(state).len()), ..Row::default() };
            for arc in chain.from(state) {
                if let Some(kind) = kind(arc) {
                    let gate = chain.states() + gates.insert_full((kind, arc.target)).0;
                    row.arcs.push((gate as u32, chain.probability(arc)));
                } else {
                    add_arc(&mut row, arc.target, chain.probability(arc), chain.length(arc));
                }
            }
            rows.push(row);
        }
        let mut targets: Vec<Target> = (0..marks.len()).map(|place| Target { place, gates: vec![] }).collect();
        // Each halving copies the gates of its marks.
        claim.grow(gates.iter().map(|(kind, _)| 4 * kinds[*kind].len() * size_of::<(u32, f64)>()).sum()).ok()?;
        for (kind, target) in gates {
            let gate = rows.len() as u32;
            let mut steps = 0.0;
            for mark in &kinds[kind] {
                steps += f64::from(matches!(mark, Mark::Step(_)));
                if let Some(Target { gates, .. }) = places.get(mark).map(|&place| &mut targets[place])
                    && gates.last().is_none_or(|(last, _)| *last != gate)
                {
                    gates.push((gate, steps));
                }
            }
            let mut row = Row::default();
            add_arc(&mut row, target, 1.0, steps);
            rows.push(row);
        }
        Some((Network { rows, claim }, targets))
    }
}

fn add_arc(row: &mut Row, target: StateId, probability: f64, steps: f64) {
    row.steps += probability * steps;
    if target == EXIT {
        row.exit += probability;
    } else {
        row.arcs.push((target, probability));
    }
}

/// The first passage of each target, in their order.
fn halve(network: &Network, targets: &[Target], budget: &Budget) -> Option<Vec<Passage>> {
    if let [target] = targets {
        return Some(vec![first_passage(network, target, budget)?]);
    }
    let gates = targets.iter().flat_map(|target| &target.gates).map(|(gate, _)| *gate);
    let (network, numbers) = Reduction::new(&network.rows, budget)?.run(gates.chain([START]))?;
    let mut targets = targets.to_vec();
    for (gate, _) in targets.iter_mut().flat_map(|target| &mut target.gates) {
        *gate = numbers[*gate as usize];
    }
    drop(numbers);
    let (first, second) = targets.split_at(targets.len() / 2);
    let (first, second) = rayon::join(|| halve(&network, first, budget), || halve(&network, second, budget));
    Some([first?, second?].concat())
}

/// Leads the mark's gates to one last state, and removes all between the start and that.
fn first_passage(network: &Network, target: &Target, budget: &Budget) -> Option<Passage> {
    let _claim = budget.memory.claim(network.claim.bytes()).ok()?;
    let mut rows = network.rows.clone();
    let last = network.rows.len() as u32;
    for &(gate, steps) in &target.gates {
        rows[gate as usize] = Row { arcs: vec![(last, 1.0)], exit: 0.0, steps };
    }
    rows.push(Row { exit: 1.0, ..Row::default() });
    let (network, _) = Reduction::new(&rows, budget)?.run([START, last].into_iter())?;
    let Row { arcs, steps, .. } = &network.rows[START as usize];
    let probability = arcs.first().map_or(0.0, |(_, probability)| *probability);
    budget.progress.advance(1).ok()?;
    // Where all that leaves a state has underflowed, the proportions are lost.
    (probability.is_finite() && steps.is_finite()).then_some(Passage { probability, steps: *steps })
}
