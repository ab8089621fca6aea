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

use super::reduction::{Allowance, Network, Reduction, Row};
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
struct Goal {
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
        let (memory, progress) = (&self.memory, &*self.job.progress);
        progress.begin("finding first occurrences", Some(marks.len() as u64));
        let (network, mut goals) = self.with_gates(marks)?;
        // Gates are numbered in the order of the states, so the marks of a half lie close together.
        goals.sort_by_key(|goal| goal.gates.first().map(|(gate, _)| *gate));
        let allowance = Allowance { memory, progress, cost: cost as u64, spent: AtomicU64::new(0) };
        let mut passages = vec![Passage::default(); marks.len()];
        for (goal, passage) in goals.iter().zip(halve(&network, &goals, &allowance)?) {
            passages[goal.place] = passage;
        }
        Some(passages)
    }

    fn with_gates(&self, marks: &[Mark]) -> Option<(Network, Vec<Goal>)> {
        let chain = self.chain;
        let places: FxHashMap<Mark, usize> = marks.iter().copied().zip(0..).collect();
        // A path's kind is its wanted marks, and its step, which tells which of them come before it.
        let mut kinds: IndexSet<Vec<Mark>, FxBuildHasher> = IndexSet::default();
        let mut kind_of_path = Vec::with_capacity(chain.paths.len());
        for path in &chain.paths {
            let tells = |mark: &Mark| places.contains_key(mark) || matches!(mark, Mark::Step(_));
            let marked = path.iter().any(|mark| places.contains_key(mark));
            kind_of_path.push(marked.then(|| kinds.insert_full(path.iter().copied().filter(tells).collect()).0));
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
                    row.arcs.push((gate as u32, arc.probability));
                } else {
                    lead(&mut row, arc.target, arc.probability, chain.length(arc));
                }
            }
            rows.push(row);
        }
        let mut goals: Vec<Goal> = (0..marks.len()).map(|place| Goal { place, gates: vec![] }).collect();
        // Each halving copies the gates of its marks.
        claim.grow(gates.iter().map(|(kind, _)| 4 * kinds[*kind].len() * size_of::<(u32, f64)>()).sum()).ok()?;
        for (kind, target) in gates {
            let (gate, mut steps) = (rows.len() as u32, 0.0);
            for mark in &kinds[kind] {
                steps += f64::from(matches!(mark, Mark::Step(_)));
                if let Some(Goal { gates, .. }) = places.get(mark).map(|&place| &mut goals[place])
                    && gates.last().is_none_or(|(last, _)| *last != gate)
                {
                    gates.push((gate, steps));
                }
            }
            let mut row = Row::default();
            lead(&mut row, target, 1.0, steps);
            rows.push(row);
        }
        Some((Network { rows, claim }, goals))
    }
}

fn lead(row: &mut Row, target: StateId, probability: f64, steps: f64) {
    row.steps += probability * steps;
    if target == EXIT {
        row.exit += probability;
    } else {
        row.arcs.push((target, probability));
    }
}

fn halve(network: &Network, goals: &[Goal], allowance: &Allowance) -> Option<Vec<Passage>> {
    if let [goal] = goals {
        return Some(vec![arrive(network, goal, allowance)?]);
    }
    let gates = goals.iter().flat_map(|goal| &goal.gates).map(|(gate, _)| *gate);
    let (network, numbers) = Reduction::new(&network.rows, allowance)?.run(gates.chain([START]))?;
    let mut goals = goals.to_vec();
    for (gate, _) in goals.iter_mut().flat_map(|goal| &mut goal.gates) {
        *gate = numbers[*gate as usize];
    }
    drop(numbers);
    let (first, second) = goals.split_at(goals.len() / 2);
    let (first, second) = rayon::join(|| halve(&network, first, allowance), || halve(&network, second, allowance));
    Some([first?, second?].concat())
}

/// Leads the mark's gates to one last state, and removes all between the start and that.
fn arrive(network: &Network, goal: &Goal, allowance: &Allowance) -> Option<Passage> {
    let _claim = allowance.memory.claim(network.claim.bytes()).ok()?;
    let (mut rows, last) = (network.rows.clone(), network.rows.len() as u32);
    for &(gate, steps) in &goal.gates {
        rows[gate as usize] = Row { arcs: vec![(last, 1.0)], exit: 0.0, steps };
    }
    rows.push(Row { exit: 1.0, ..Row::default() });
    let (network, _) = Reduction::new(&rows, allowance)?.run([START, last].into_iter())?;
    let Row { arcs, steps, .. } = &network.rows[START as usize];
    let probability = arcs.first().map_or(0.0, |(_, probability)| *probability);
    allowance.progress.advance(1).ok()?;
    // Where all that leaves a state has underflowed, the proportions are lost.
    (probability.is_finite() && steps.is_finite()).then_some(Passage { probability, steps: *steps })
}
