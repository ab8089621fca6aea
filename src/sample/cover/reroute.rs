//! The shortest replacement for a few tests, or for a stretch of one, that still meets given goals.
//!
//! Most of the goals keep their order and a few may go anywhere. It is A* over a node, the goals met in order and the
//! set of the others, guided by the exact distances for the ordered ones alone. It stays near the old way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexSet;
use rand::RngExt;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Edge, FAR, Graph, NONE, Path, START, Seed};
use crate::sample::random::Dice;

/// The goals that may go anywhere, at most.
pub(super) const MAX_FREE: usize = 64;
/// The edges of the surroundings, times the goals in order.
const MAX_TABLE: usize = 300_000;
/// The partial ways that one search may make.
const MAX_WAYS: usize = 20_000;
/// What one of those costs, in edges looked at.
const WAY_WORK: usize = 10;

pub(super) struct Task<'a> {
    /// Whole tests, or one stretch.
    pub old: &'a [Path],
    /// Whether it may become any number of tests.
    pub may_restart: bool,
    /// The steps that each new path may have.
    pub room: u32,
    pub ordered: Vec<u32>,
    /// A goal that is wanted twice stands there twice in a row.
    pub free: Vec<u32>,
}

pub(super) struct Rerouted {
    pub paths: Vec<Path>,
    /// Whether the whole graph was searched.
    pub is_whole: bool,
}

/// The part of a graph around some paths.
struct Surroundings<'m> {
    graph: Graph<'m>,
    /// For each edge, its number in the whole graph. That from the exit to the start has none.
    numbers: Vec<u32>,
    is_whole: bool,
}

impl<'m> Surroundings<'m> {
    /// Its start and exit are the two ends of the task.
    fn new(whole: &Graph<'m>, task: &Task, max_edges: usize) -> Self {
        let mut old = task.old.concat();
        let mut nodes = IndexSet::<u32, FxBuildHasher>::from_iter([whole.source(old[0])]);
        let exit = nodes.insert_full(whole.target(old[old.len() - 1])).0 as u32;
        nodes.extend(old.iter().map(|&edge| whole.target(edge)));
        old.sort_unstable();
        let (mut edges, mut numbers) = (Vec::new(), Vec::new());
        let mut is_whole = true;
        let mut source = 0;
        while let Some(&node) = nodes.get_index(source as usize) {
            let all = whole.from(node);
            let near = all.start..all.end.min(all.start + max_edges.saturating_sub(edges.len()) as u32);
            is_whole &= near == all;
            let beyond =
                &old[old.partition_point(|&edge| edge < near.end)..old.partition_point(|&edge| edge < all.end)];
            for edge in near.chain(beyond.iter().copied()) {
                let target = nodes.insert_full(whole.target(edge)).0 as u32;
                edges.push(Edge { source, target, ..whole.edges[edge as usize] });
                numbers.push(edge);
            }
            if task.may_restart && source == exit {
                edges.push(Edge { source, target: START, movement: NONE });
                numbers.push(NONE);
            }
            source += 1;
        }
        Surroundings { graph: Graph::new(nodes.len(), exit, edges, whole.movements), numbers, is_whole }
    }
}

/// How many of the ordered goals are met after an edge with these, if `met` were before it.
fn advance(ordered: &[u32], met: usize, goals: &[u32]) -> usize {
    let is_met = |place: &usize| {
        let count = |goals: &[u32]| goals.iter().filter(|&&goal| goal == ordered[*place]).count();
        count(goals) > count(&ordered[met..*place])
    };
    met + (met..ordered.len()).take_while(is_met).count()
}

/// For each number of ordered goals that are met, the fewest steps from each node through the rest to the exit.
fn steps_to_go(graph: &Graph, ordered: &[u32]) -> Vec<Vec<u32>> {
    let mut meeting: FxHashMap<u32, Vec<u32>> = ordered.iter().map(|&goal| (goal, vec![])).collect();
    for edge in 0..graph.edges.len() as u32 {
        for goal in graph.goals(edge) {
            meeting.get_mut(goal).into_iter().for_each(|edges| edges.push(edge));
        }
    }
    let mut to_go = vec![vec![]; ordered.len() + 1];
    to_go[ordered.len()] = graph.backward(vec![Seed::at(graph.exit)]).steps;
    for met in (0..ordered.len()).rev() {
        let seed = |&edge: &u32| {
            let beyond = to_go[advance(ordered, met, graph.goals(edge))][graph.target(edge) as usize];
            Seed { steps: graph.steps(edge) + beyond, node: graph.source(edge), edge }
        };
        to_go[met] = graph.backward(meeting[&ordered[met]].iter().map(seed).collect()).steps;
    }
    to_go
}

/// The beginning of a replacement.
#[derive(Clone, Copy)]
struct Way {
    at: Point,
    steps: u32,
    restarts: u32,
    /// The steps of its latest test. It stays 0 where there is room for any.
    length: u32,
    /// The way that it extends, and by which edge.
    before: u32,
    edge: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    node: u32,
    /// How many of the ordered goals are met.
    ordered: u32,
    /// A bit for each free one that is.
    free: u64,
}

impl Way {
    fn is_no_worse(&self, other: &Way) -> bool {
        (self.steps, self.restarts) <= (other.steps, other.restarts) && self.length <= other.length
    }
}

/// A replacement with no more steps than the old, unless the search is too long. It adds what it does to `work`.
pub(super) fn reroute(whole: &Graph, task: &Task, dice: &mut Dice, work: &mut usize) -> Option<Rerouted> {
    let max_edges = (MAX_TABLE / (task.ordered.len() + 1)).min(MAX_WAYS);
    let Surroundings { graph, numbers, is_whole } = Surroundings::new(whole, task, max_edges);
    *work += (graph.edges.len() + graph.nodes()) * (task.ordered.len() + 10);
    let mut ways = Vec::new();
    let found = search(&graph, task, whole.size(task.old).0 as u32, &mut ways, dice, work);
    let mut edges = Vec::new();
    let mut way = &ways[found?];
    while let Some(before) = ways.get(way.before as usize) {
        edges.push(numbers[way.edge as usize]);
        way = before;
    }
    edges.reverse();
    Some(Rerouted { paths: edges.split(|&edge| edge == NONE).map(<[u32]>::to_vec).collect(), is_whole })
}

/// The place among `ways` of the shortest whole one.
fn search(
    graph: &Graph,
    task: &Task,
    most: u32,
    ways: &mut Vec<Way>,
    dice: &mut Dice,
    work: &mut usize,
) -> Option<usize> {
    let to_go = steps_to_go(graph, &task.ordered);
    let bit = |goal: &u32| task.free.iter().position(|free| free == goal).map_or(0, |place| 1u64 << place);
    let bits_of = |edge: u32| graph.goals(edge).iter().map(bit).fold(0, |all, bit| all | bit);
    let bits: Vec<u64> = (0..graph.edges.len() as u32).map(bits_of).collect();
    let twice = task.free.windows(2).filter(|two| two[0] == two[1]).fold(0, |all, two| all | bit(&two[0]));
    let all_free = u64::MAX.checked_shr((MAX_FREE - task.free.len()) as u32).unwrap_or(0);
    let end = Point { node: graph.exit, ordered: task.ordered.len() as u32, free: all_free };
    let counts_length = task.room < most.min(FAR - 1);
    let start = Point { node: START, ordered: 0, free: 0 };
    ways.push(Way { at: start, steps: 0, restarts: 0, length: 0, before: NONE, edge: NONE });
    let mut best = FxHashMap::from_iter([(start, 0)]);
    // Ties fall by chance, so that each search may find another way that is as short.
    let salt = dice.0.random::<u32>() | 1;
    let mut open = BinaryHeap::from([(Reverse((0, 0)), 0, 0, 0)]);
    while let Some((.., place)) = open.pop().filter(|_| ways.len() < MAX_WAYS) {
        let way = ways[place];
        if way.at == end {
            return Some(place);
        }
        if best[&way.at] != place && ways[best[&way.at]].is_no_worse(&way) {
            continue;
        }
        for edge in graph.from(way.at.node) {
            *work += 2;
            let ordered = advance(&task.ordered, way.at.ordered as usize, graph.goals(edge));
            let met = bits[edge as usize];
            let free = way.at.free | met | (way.at.free & met & twice) << 1;
            let at = Point { node: graph.target(edge), ordered: ordered as u32, free };
            let steps = way.steps + graph.steps(edge);
            let is_restart = graph.edges[edge as usize].movement == NONE;
            let length = if counts_length && !is_restart { way.length + graph.steps(edge) } else { 0 };
            let at_least = steps + to_go[ordered][at.node as usize];
            if at_least > most || (counts_length && length + to_go[task.ordered.len()][at.node as usize] > task.room) {
                continue;
            }
            *work += WAY_WORK;
            let next =
                Way { at, steps, restarts: way.restarts + u32::from(is_restart), length, before: place as u32, edge };
            let known = best.entry(at).or_insert(ways.len());
            if ways.get(*known).is_none_or(|known| !known.is_no_worse(&next)) {
                *known = ways.len();
                let chance = (ways.len() as u32).wrapping_mul(salt);
                open.push((Reverse((at_least, next.restarts)), steps, chance, ways.len()));
                ways.push(next);
            }
        }
    }
    None
}
