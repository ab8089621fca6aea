//! A short suite that takes every step, branch, requirement and partition, and both ends of every range.
//!
//! Each test goes on to the nearest thing that is still wanted until none is left in its reach. Then any test
//! whose work the others do is dropped. Only what the chain reaches is wanted, so nothing is waited for.

use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, EXIT, Move, START, StateId};
use crate::machine::{Machine, Mark, Value};
use crate::model::{Source, Statement, StepId};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Goal {
    Mark(Mark),
    /// A partition, wherever it is shown.
    Shown(Value),
    /// A draw from a `uniform`, which is wanted once for each end.
    Ends(Value),
    /// A value of one placeholder: an end of its range, or an object.
    Drawn(Place, Value),
}

/// A placeholder: its step, and its place among that step's.
type Place = (StepId, usize);

/// Tells which goals a move meets.
struct GoalFinder<'a> {
    machine: &'a Machine,
    chain: &'a Chain,
    /// What each placeholder that draws a value draws it from.
    sources: HashMap<Place, &'a Source>,
    /// The least and the greatest value that each placeholder shows anywhere in the chain.
    ends: HashMap<Place, [&'a Value; 2]>,
}

impl<'a> GoalFinder<'a> {
    fn new(machine: &'a Machine, chain: &'a Chain) -> Self {
        let mut sources = HashMap::new();
        for step in machine.model.statements().filter_map(Statement::step) {
            for (index, placeholder) in step.placeholders.iter().enumerate() {
                if placeholder.source.drawn().is_some() {
                    sources.insert((step.kind, index), &placeholder.source);
                }
            }
        }
        let mut ends: HashMap<Place, [&Value; 2]> = HashMap::new();
        for label in &chain.labels {
            for (index, value) in label.values.iter().enumerate() {
                let [low, high] = ends.entry((label.step, index)).or_insert([value; 2]);
                *low = value.min(low);
                *high = value.max(high);
            }
        }
        GoalFinder { machine, chain, sources, ends }
    }

    fn of_move(&self, movement: &Move) -> Vec<Goal> {
        let marks = self.chain.paths[movement.path as usize].iter().copied();
        let mut goals: Vec<Goal> = marks.filter(|&mark| must_be_covered(mark)).map(Goal::Mark).collect();
        let Some(label) = movement.label.map(|label| &self.chain.labels[label]) else { return goals };
        for (index, value) in label.values.iter().enumerate() {
            if matches!(value, Value::Partition { .. }) {
                goals.push(Goal::Shown(value.clone()));
            }
            let place = (label.step, index);
            match self.sources.get(&place) {
                Some(Source::Pool { .. }) if self.has_two_ends(value) => goals.push(Goal::Ends(value.clone())),
                None | Some(Source::Pool { .. }) => {}
                Some(Source::Range { .. }) if !self.ends[&place].contains(&value) => {}
                Some(_) => goals.push(Goal::Drawn(place, value.clone())),
            }
        }
        goals
    }

    fn has_two_ends(&self, value: &Value) -> bool {
        let partition = self.machine.partition(self.machine.start(), value);
        partition.is_some_and(|partition| partition.bounds().is_some() && !partition.is_fixed())
    }
}

/// Whether a covering suite must pass this mark.
pub(super) fn must_be_covered(mark: Mark) -> bool {
    matches!(mark, Mark::Step(_) | Mark::Branch(_) | Mark::Requirement(_))
}

/// The goals of a chain, by number.
struct Goals<'c> {
    chain: &'c Chain,
    of_moves: Vec<Vec<usize>>,
    /// For each goal, how often it is wanted, and how often the tests so far meet it.
    wanted: Vec<usize>,
    met: Vec<usize>,
}

impl<'c> Goals<'c> {
    fn new(machine: &Machine, chain: &'c Chain) -> Self {
        let finder = GoalFinder::new(machine, chain);
        let mut wanted: IndexMap<Goal, usize> = IndexMap::new();
        let mut number = |goal: Goal| {
            let times = if matches!(goal, Goal::Ends(_)) { 2 } else { 1 };
            wanted.insert_full(goal, times).0
        };
        let mut of_moves = Vec::with_capacity(chain.moves.len());
        for movement in &chain.moves {
            of_moves.push(finder.of_move(movement).into_iter().map(&mut number).collect());
        }
        Goals { chain, of_moves, met: vec![0; wanted.len()], wanted: wanted.into_values().collect() }
    }

    /// Each goal as often as these arcs meet it.
    fn along(&self, arcs: &[usize]) -> Vec<usize> {
        arcs.iter().flat_map(|&arc| &self.of_moves[self.chain.move_of(&self.chain.arcs()[arc])]).copied().collect()
    }

    fn is_wanted(&self, arc: &Arc) -> bool {
        self.of_moves[self.chain.move_of(arc)].iter().any(|&goal| self.met[goal] < self.wanted[goal])
    }

    /// Drops each test whose goals the others meet, the longest first.
    fn drop_redundant(&mut self, tests: &mut Vec<Vec<usize>>) {
        let mut longest_first: Vec<usize> = (0..tests.len()).collect();
        longest_first.sort_by_key(|&test| std::cmp::Reverse(tests[test].len()));
        for test in longest_first {
            let goals = self.along(&tests[test]);
            for &goal in &goals {
                self.met[goal] -= 1;
            }
            if goals.iter().all(|&goal| self.met[goal] >= self.wanted[goal]) {
                tests[test].clear();
            } else {
                for &goal in &goals {
                    self.met[goal] += 1;
                }
            }
        }
        tests.retain(|test| !test.is_empty());
    }
}

/// Finds the nearest arc of some kind, in steps.
struct Search<'c> {
    chain: &'c Chain,
    seen: Vec<Seen>,
    /// Counts the searches, so that `seen` need not be cleared between them.
    round: u32,
}

/// How a state was reached, by the latest search that did.
#[derive(Clone, Copy, Default)]
struct Seen {
    round: u32,
    distance: u32,
    arc: u32,
}

impl Search<'_> {
    /// The arcs from a state up to and including such an arc, never entering a state from `limit` on.
    fn nearest(&mut self, from: StateId, limit: Option<StateId>, wanted: impl Fn(&Arc) -> bool) -> Option<Vec<usize>> {
        let chain = self.chain;
        self.round += 1;
        self.seen[from as usize] = Seen { round: self.round, distance: 0, arc: 0 };
        let mut open = VecDeque::from([from]);
        while let Some(state) = open.pop_front() {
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
                let mut way = self.way(from, state);
                way.push(last);
                return Some(way);
            }
            for (index, arc) in arcs() {
                let distance = self.seen[state as usize].distance + u32::from(!chain.is_silent(arc));
                if let Some(seen) = self.seen.get_mut(arc.target as usize)
                    && (seen.round != self.round || distance < seen.distance)
                {
                    *seen = Seen { round: self.round, distance, arc: index as u32 };
                    if chain.is_silent(arc) { open.push_front(arc.target) } else { open.push_back(arc.target) }
                }
            }
        }
        None
    }

    /// The arcs by which the latest search came from one state to another.
    fn way(&self, from: StateId, mut to: StateId) -> Vec<usize> {
        let mut way = Vec::new();
        while to != from {
            let arc = self.seen[to as usize].arc as usize;
            way.push(arc);
            to = self.chain.source(arc);
        }
        way.reverse();
        way
    }

    /// The way to the nearest goal. What lies in the state's own component comes first, since no way leads back to it.
    fn way_to_goal(&mut self, from: StateId, goals: &Goals) -> Option<Vec<usize>> {
        let component = self.chain.component(self.chain.component_of(from));
        let is_wanted = |arc: &Arc| goals.is_wanted(arc);
        self.nearest(from, Some(component.end), is_wanted).or_else(|| self.nearest(from, None, is_wanted))
    }
}

/// The arcs of each test.
pub(super) fn cover(machine: &Machine, chain: &Chain, job: &Job) -> Result<Vec<Vec<usize>>, Diagnostic> {
    let mut goals = Goals::new(machine, chain);
    let mut search = Search { chain, seen: vec![Seen::default(); chain.states()], round: 0 };
    let mut left = goals.wanted.len();
    let mut tests = Vec::new();
    job.progress.begin("covering the model", Some(left as u64));
    while left > 0 {
        let mut state = START;
        let mut test = Vec::new();
        while state != EXIT {
            let onward = if left > 0 { search.way_to_goal(state, &goals) } else { None };
            let Some(way) = onward.or_else(|| search.nearest(state, None, |arc| arc.target == EXIT)) else { break };
            for goal in goals.along(&way) {
                goals.met[goal] += 1;
                if goals.met[goal] == goals.wanted[goal] {
                    left -= 1;
                    job.progress.advance(1)?;
                }
            }
            state = chain.arcs()[way[way.len() - 1]].target;
            test.extend(way);
        }
        tests.push(test);
    }
    goals.drop_redundant(&mut tests);
    Ok(tests)
}
