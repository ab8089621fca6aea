//! A short suite that takes every step, branch, requirement and partition, and both ends of every range.
//!
//! Each test goes on to the nearest thing that is still wanted until none is left in its reach. Then any test
//! whose work the others do is dropped. Only what the chain reaches is wanted, so nothing is waited for.

use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, EXIT, START, StateId};
use crate::machine::{Machine, Mark, Value};
use crate::model::{Source, StatementKind, StepId};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Goal {
    Mark(Mark),
    /// A partition, wherever it is shown.
    Shown(Value),
    /// A draw from a `uniform`, which is wanted once for each end.
    Ends(Value),
    /// A value of one placeholder: an end of its range, or an object.
    Drawn(StepId, usize, Value),
}

/// For each move its goals, and for each goal how often it is wanted.
fn goals(machine: &Machine, chain: &Chain) -> (Vec<Vec<usize>>, Vec<usize>) {
    let mut sources: HashMap<(StepId, usize), &Source> = HashMap::new();
    for statement in machine.model.flows.iter().flat_map(|flow| flow.statements()) {
        if let StatementKind::Step(step) = &statement.kind {
            let drawn =
                step.placeholders.iter().enumerate().filter(|(_, placeholder)| placeholder.source.drawn().is_some());
            sources.extend(drawn.map(|(index, placeholder)| ((step.kind, index), &placeholder.source)));
        }
    }
    let mut ends: HashMap<(StepId, usize), [&Value; 2]> = HashMap::new();
    for (label, (index, value)) in
        chain.labels.iter().flat_map(|label| label.values.iter().enumerate().map(move |value| (label, value)))
    {
        let [low, high] = ends.entry((label.step, index)).or_insert([value; 2]);
        (*low, *high) = (value.min(low), value.max(high));
    }
    let mut wanted: IndexMap<Goal, usize> = IndexMap::new();
    let of_moves = chain.moves.iter().map(|movement| {
        let counted = |mark: &&Mark| matches!(mark, Mark::Step(_) | Mark::Branch(_) | Mark::Requirement(_));
        let mut goals: Vec<Goal> =
            chain.paths[movement.path as usize].iter().filter(counted).map(|mark| Goal::Mark(*mark)).collect();
        for label in movement.label.map(|label| &chain.labels[label]).into_iter() {
            for (index, value) in label.values.iter().enumerate() {
                goals.extend(matches!(value, Value::Partition { .. }).then(|| Goal::Shown(value.clone())));
                let has_ends = || {
                    machine
                        .partition(machine.start(), value)
                        .is_some_and(|partition| partition.bounds().is_some() && !partition.is_fixed())
                };
                goals.extend(match sources.get(&(label.step, index)) {
                    Some(Source::Pool { .. }) => has_ends().then(|| Goal::Ends(value.clone())),
                    Some(Source::Range { .. }) if !ends[&(label.step, index)].contains(&value) => None,
                    drawn => drawn.map(|_| Goal::Drawn(label.step, index, value.clone())),
                });
            }
        }
        let number = |goal: Goal| {
            let times = if matches!(goal, Goal::Ends(_)) { 2 } else { 1 };
            wanted.insert_full(goal, times).0
        };
        goals.into_iter().map(number).collect()
    });
    (of_moves.collect(), wanted.into_values().collect())
}

/// Finds the nearest arc of some kind, in steps.
struct Search<'c> {
    chain: &'c Chain,
    /// For each state: the search that saw it last, its distance then, and the arc by which.
    seen: Vec<(u32, u32, u32)>,
    round: u32,
}

impl Search<'_> {
    /// The arcs from a state up to and including such an arc, never entering a state from `limit` on.
    fn nearest(&mut self, from: StateId, limit: Option<StateId>, wanted: impl Fn(&Arc) -> bool) -> Option<Vec<usize>> {
        let chain = self.chain;
        self.round += 1;
        self.seen[from as usize] = (self.round, 0, 0);
        let mut open = VecDeque::from([from]);
        while let Some(mut state) = open.pop_front() {
            let arcs = || {
                chain
                    .arc_range(state)
                    .zip(chain.from(state))
                    .filter(|(_, arc)| limit.is_none_or(|limit| arc.target < limit))
            };
            // Ending the use is left for last, since it costs a new test.
            if let Some((last, _)) =
                arcs().filter(|(_, arc)| wanted(arc)).min_by_key(|(_, arc)| chain.component_of(arc.target))
            {
                let mut way = vec![last];
                while state != from {
                    way.push(self.seen[state as usize].2 as usize);
                    state = chain.source(way[way.len() - 1]);
                }
                way.reverse();
                return Some(way);
            }
            for (index, arc) in arcs() {
                let distance = self.seen[state as usize].1 + u32::from(!chain.is_silent(arc));
                if let Some(seen) =
                    self.seen.get_mut(arc.target as usize).filter(|seen| seen.0 != self.round || distance < seen.1)
                {
                    *seen = (self.round, distance, index as u32);
                    if chain.is_silent(arc) { open.push_front(arc.target) } else { open.push_back(arc.target) }
                }
            }
        }
        None
    }
}

/// The arcs of each test.
pub fn cover(machine: &Machine, chain: &Chain, job: &Job) -> Result<Vec<Vec<usize>>, Diagnostic> {
    let (of_moves, wanted) = goals(machine, chain);
    let met = |arcs: &[usize]| {
        arcs.iter().flat_map(|&arc| &of_moves[chain.arcs()[arc].movement as usize]).copied().collect::<Vec<usize>>()
    };
    let mut search = Search { chain, seen: vec![(0, 0, 0); chain.states()], round: 0 };
    let (mut counts, mut left, mut tests) = (vec![0; wanted.len()], wanted.len(), Vec::new());
    job.progress.begin("covering the model", Some(left as u64));
    while left > 0 {
        let (mut state, mut test) = (START, Vec::new());
        while state != EXIT {
            let is_new = |arc: &Arc| of_moves[arc.movement as usize].iter().any(|&goal| counts[goal] < wanted[goal]);
            // What lies in this component comes first, since no way leads back to it.
            let limits = [Some(chain.component(chain.component_of(state)).end), None];
            let onward = limits.into_iter().filter(|_| left > 0).find_map(|limit| search.nearest(state, limit, is_new));
            let Some(way) = onward.or_else(|| search.nearest(state, None, |arc| arc.target == EXIT)) else { break };
            for goal in met(&way) {
                counts[goal] += 1;
                if counts[goal] == wanted[goal] {
                    left -= 1;
                    job.progress.advance(1)?;
                }
            }
            state = chain.arcs()[way[way.len() - 1]].target;
            test.extend(way);
        }
        tests.push(test);
    }
    let mut longest_first: Vec<usize> = (0..tests.len()).collect();
    longest_first.sort_by_key(|&test| std::cmp::Reverse(tests[test].len()));
    for test in longest_first {
        let goals = met(&tests[test]);
        for &goal in goals.iter() {
            counts[goal] -= 1;
        }
        if goals.iter().all(|&goal| counts[goal] >= wanted[goal]) {
            tests[test].clear();
        } else {
            for &goal in goals.iter() {
                counts[goal] += 1;
            }
        }
    }
    tests.retain(|test| !test.is_empty());
    Ok(tests)
}
