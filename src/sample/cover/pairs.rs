//! A short suite in which each two goals share a test, if any use has both. A goal makes a pair with itself too.
//!
//! Each test is sure of one pair that is lacking, and on its way takes what promises the most new pairs (the density
//! method of Bryce and Colbourn). Then a few tests at a time are taken out and made anew.

use rand::RngExt;
use rayon::prelude::*;

use super::graph::{Distances, FAR, Ground, Nearest, Path, START, Seed};
use super::reroute::{Task, reroute};
use super::shorten::{MAX_STRETCH, free_some};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::sample::random::{Dice, Purpose};

/// The edges and pairs that may be looked at to shorten a suite, for each of its steps and in all.
const WORK_PER_STEP: usize = 100_000;
const MAX_WORK: usize = 50_000_000;
/// The tries in a row that may gain nothing, for each test.
const PATIENCE: usize = 40;
/// The weight of a goal that a test is sure to have.
const SURE: i32 = 1 << 12;

pub(super) struct Pairs<'g> {
    ground: &'g Ground<'g>,
    /// For each goal, the edges that meet it.
    meeting: Vec<Vec<u32>>,
    /// For each two goals, the steps of the shortest test that meets the second no earlier than the first.
    lengths: Vec<Vec<u32>>,
    /// For each two goals, how many tests have both. It starts at 1 for those that need no test, or can have none.
    met: Vec<Vec<u32>>,
    /// For each goal, about how likely a test is to have it: it is one among those that it excludes.
    weights: Vec<i32>,
    /// For each goal, the weights of those with which it lacks a pair.
    lacking: Vec<i32>,
    nearest: Nearest,
    dice: Dice,
    work: usize,
}

/// A test that is being made.
struct Draft {
    path: Path,
    node: u32,
    room: u32,
    /// Whether it has met each goal.
    has: Vec<bool>,
    /// How likely it now is to have each.
    weights: Vec<i32>,
    /// For each goal, those weights of the goals with which it lacks a pair.
    promises: Vec<i32>,
    /// Whether it has each goal, or is sure to.
    is_sure: Vec<bool>,
    /// For each goal, the lacking pairs that it would make with those.
    gains: Vec<i32>,
}

impl<'g> Pairs<'g> {
    /// A pair that `is_taken` is not lacking.
    pub(super) fn new(
        ground: &'g Ground,
        goals: usize,
        is_taken: impl Fn([usize; 2]) -> bool,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let graph = &ground.graph;
        let mut meeting = vec![vec![]; goals];
        for edge in 0..graph.edges.len() as u32 {
            for &goal in graph.goals(edge) {
                meeting[goal as usize].push(edge);
            }
        }
        job.progress.begin("finding the pairs that can meet", Some(goals as u64));
        let row = |first: &Vec<u32>| job.progress.advance(1).map(|()| lengths_after(ground, first, &meeting));
        let lengths: Vec<Vec<u32>> = meeting.par_iter().map(row).collect::<Result<_, _>>()?;
        let (nearest, dice) = (Nearest::new(graph), Dice::new(0, 0, Purpose::Path));
        let can_share = |a: usize, b: usize| lengths[a][b].min(lengths[b][a]) <= ground.max_length;
        let row = |a| (0..goals).map(|b| u32::from(!can_share(a, b) || is_taken([a, b]))).collect();
        let met: Vec<Vec<u32>> = (0..goals).map(row).collect();
        let weight = |a| (SURE / (1 + (0..goals).filter(|&b| !can_share(a, b)).count() as i32)).max(1);
        let weights: Vec<i32> = (0..goals).map(weight).collect();
        let lacking =
            |row: &Vec<u32>| row.iter().zip(&weights).map(|(&met, weight)| i32::from(met == 0) * weight).sum();
        let lacking = met.iter().map(lacking).collect();
        Ok(Pairs { ground, meeting, lengths, met, weights, lacking, nearest, dice, work: 0 })
    }

    /// The steps of the shortest test that has both. It is [`FAR`] if no use has.
    pub(super) fn shortest_test(&self, a: usize, b: usize) -> u32 {
        self.lengths[a][b].min(self.lengths[b][a])
    }

    /// A suite that begins as these tests.
    pub(super) fn plan(&mut self, mut tests: Vec<Path>, job: &Job) -> Result<Vec<Path>, Diagnostic> {
        let graph = &self.ground.graph;
        job.progress.begin("covering the pairs", None);
        for test in &tests {
            self.count(test, 1);
        }
        while let Some(test) = self.next_test() {
            tests.push(test);
            job.progress.advance(1)?;
        }
        job.progress.begin("shortening the suite", None);
        self.work = 0;
        let max_work = (graph.size(&tests).0 as usize + 1).saturating_mul(WORK_PER_STEP).min(MAX_WORK);
        self.trim(&mut tests, max_work / 2);
        let mut tries = 0;
        while tries < PATIENCE * tests.len() && self.work < max_work {
            tries = if self.remake_some(&mut tests) { 0 } else { tries + 1 };
            job.progress.advance(1)?;
        }
        self.trim(&mut tests, max_work + max_work / 2);
        // A test that was shortened may have taken over another's pairs.
        self.trim(&mut tests, 0);
        Ok(tests)
    }

    /// Tells whether that gained anything.
    fn remake_some(&mut self, tests: &mut Vec<Path>) -> bool {
        let graph = &self.ground.graph;
        let count = self.dice.0.random_range(1..=4).min(tests.len());
        let old: Vec<Path> = (0..count).map(|_| tests.swap_remove(self.dice.0.random_range(0..tests.len()))).collect();
        for test in &old {
            self.count(test, -1);
        }
        let mut new: Vec<Path> = std::iter::from_fn(|| self.next_test()).collect();
        self.trim(&mut new, usize::MAX);
        let order = graph.size(&new).cmp(&graph.size(&old));
        if order.is_gt() {
            for (test, change) in new.iter().map(|test| (test, -1)).chain(old.iter().map(|test| (test, 1))) {
                self.count(test, change);
            }
        }
        tests.extend(if order.is_gt() { old } else { new });
        order.is_lt()
    }

    /// The goals of a test, each once, in order.
    fn goals_of(&self, test: &[u32]) -> Vec<u32> {
        let mut has = vec![false; self.met.len()];
        self.ground.graph.along(test).filter(|&goal| !std::mem::replace(&mut has[goal as usize], true)).collect()
    }

    fn count(&mut self, test: &[u32], change: i32) {
        let goals = self.goals_of(test);
        self.work += goals.len().pow(2);
        for &a in &goals {
            for &b in &goals {
                let met = &mut self.met[a as usize][b as usize];
                self.lacking[a as usize] -= i32::from(*met == 0) * self.weights[b as usize];
                *met = met.wrapping_add_signed(change);
                self.lacking[a as usize] += i32::from(*met == 0) * self.weights[b as usize];
            }
        }
    }

    /// Drops the tests that have no pair of their own, and shortens the others while there is work left.
    fn trim(&mut self, tests: &mut Vec<Path>, max_work: usize) {
        let graph = &self.ground.graph;
        tests.retain_mut(|test| {
            self.count(test, -1);
            let mut ordered = self.goals_of(test);
            ordered.retain(|&goal| self.lacking[goal as usize] > 0);
            if ordered.is_empty() {
                return false;
            }
            let least = ordered.iter().map(|&goal| self.shortest_test(ordered[0] as usize, goal as usize)).max();
            if self.work < max_work && test.len() <= MAX_STRETCH && least < Some(graph.length(test)) {
                let free = free_some(&mut ordered, &mut self.dice);
                let old = std::slice::from_ref(test);
                let task = Task { old, may_restart: false, room: self.ground.max_length, ordered, free };
                if let Some(new) = reroute(graph, &task, &mut self.dice, &mut self.work) {
                    *test = new.paths.concat();
                }
            }
            self.count(test, 1);
            true
        });
    }

    /// A lacking pair, of goals that lack many, in an order in which a test can meet them.
    fn next_pair(&mut self) -> Option<[usize; 2]> {
        let goals = self.met.len();
        let offset = self.dice.0.random_range(0..goals.max(1));
        let turn = || (offset..goals).chain(0..offset);
        let a = turn().filter(|&a| self.lacking[a] > 0).max_by_key(|&a| self.lacking[a])?;
        let b = turn().filter(|&b| self.met[a][b] == 0).max_by_key(|&b| (b != a, self.lacking[b]))?;
        Some(if self.lengths[a][b] <= self.lengths[b][a] { [a, b] } else { [b, a] })
    }

    /// From each node through an edge that meets a goal, and on from there by `then`.
    fn through<'d>(&self, goal: usize, then: impl Fn(u32) -> &'d Distances) -> Distances {
        let graph = &self.ground.graph;
        let steps = |edge: u32| graph.steps(edge) + then(edge).steps[graph.target(edge) as usize];
        let seed = |&edge: &u32| Seed { steps: steps(edge), node: graph.source(edge), edge };
        graph.backward(self.meeting[goal].iter().map(seed).collect())
    }

    /// A test with a pair that is lacking, if any is. It is counted.
    fn next_test(&mut self) -> Option<Path> {
        let Ground { graph, to_exit, .. } = self.ground;
        let [first, second] = self.next_pair()?;
        let meets = |edge: u32, goal: usize| graph.goals(edge).contains(&(goal as u32));
        let by_second = self.through(second, |_| to_exit);
        let by_both = self.through(first, |edge| if meets(edge, second) { to_exit } else { &by_second });
        self.work += 2 * (graph.edges.len() + graph.nodes());
        let finish = |has_first: bool, has_second: bool| match (has_first, has_second) {
            (false, _) => &by_both,
            (true, false) => &by_second,
            (true, true) => to_exit,
        };
        let mut draft = self.draft([first, second]);
        // Where nothing that gains is in reach, nothing will be until the test has met something new.
        let mut may_gain = true;
        while draft.node != graph.exit {
            let has = |goal: usize, edge: u32| draft.has[goal] || meets(edge, goal);
            let after = |edge: u32| finish(has(first, edge), has(second, edge)).steps[graph.target(edge) as usize];
            let now = finish(draft.has[first], draft.has[second]);
            let way = if may_gain { self.way_to_gain(&draft, now, after) } else { None };
            may_gain = way.is_some();
            for edge in way.unwrap_or_else(|| vec![now.edges[draft.node as usize]]) {
                for goal in graph.goals(edge).iter().map(|&goal| goal as usize) {
                    if !std::mem::replace(&mut draft.has[goal], true) {
                        may_gain = true;
                        self.add(&mut draft, goal);
                    }
                }
                draft.room -= graph.steps(edge);
                draft.node = graph.target(edge);
                draft.path.push(edge);
            }
        }
        self.count(&draft.path, 1);
        Some(draft.path)
    }

    /// An empty test that is sure to have these.
    fn draft(&mut self, pair: [usize; 2]) -> Draft {
        let goals = self.met.len();
        let mut draft = Draft {
            path: vec![],
            node: START,
            room: self.ground.max_length,
            has: vec![false; goals],
            weights: self.weights.clone(),
            promises: self.lacking.clone(),
            is_sure: vec![false; goals],
            gains: (0..goals).map(|goal| i32::from(self.met[goal][goal] == 0)).collect(),
        };
        for goal in pair {
            self.add(&mut draft, goal);
        }
        draft
    }

    /// Counts a goal among those that the test has or will have, and rules out those that cannot go with it.
    fn add(&mut self, draft: &mut Draft, goal: usize) {
        if !std::mem::replace(&mut draft.is_sure[goal], true) {
            self.weigh(draft, goal, SURE);
            for (gain, &met) in draft.gains.iter_mut().zip(&self.met[goal]) {
                *gain += i32::from(met == 0);
            }
        }
        self.work += self.met.len();
        for other in 0..self.met.len() {
            let is_out = self.lengths[goal][other] > self.ground.max_length
                && (draft.has[goal] || self.lengths[other][goal] > self.ground.max_length);
            if is_out && !draft.is_sure[other] {
                self.weigh(draft, other, 0);
            }
        }
    }

    fn weigh(&mut self, draft: &mut Draft, goal: usize, weight: i32) {
        let change = weight - std::mem::replace(&mut draft.weights[goal], weight);
        if change != 0 {
            // These sums are taken several at a time.
            self.work += self.met.len() / 4;
            for (promise, &met) in draft.promises.iter_mut().zip(&self.met[goal]) {
                *promise += if met == 0 { change } else { 0 };
            }
        }
    }

    /// The way to the nearest edge that makes new pairs. The test must end as `now` tells, or after an edge as `after`.
    fn way_to_gain(&mut self, draft: &Draft, now: &Distances, after: impl Fn(u32) -> u32) -> Option<Path> {
        let graph = &self.ground.graph;
        let (met, lacking) = (&self.met, &self.lacking);
        if (0..met.len()).all(|goal| draft.has[goal] || lacking[goal] == 0) {
            return None;
        }
        // The pairs that an edge is sure to make, and the weight of all that it may.
        let worth = |edge: u32| {
            let new = graph.goals(edge).iter().map(|&goal| goal as usize).filter(|&goal| !draft.has[goal]);
            let (mut gain, mut promise) = (0, 0);
            for (place, goal) in new.clone().enumerate() {
                let with_others = new.clone().take(place).filter(|&other| met[goal][other] == 0).count() as i32;
                gain += draft.gains[goal] + with_others;
                promise += i64::from(draft.promises[goal]) + i64::from(with_others * SURE);
            }
            (gain, promise)
        };
        let salt = self.dice.0.random::<u32>() | 1;
        let mut looked_at = 0;
        let pick = |node: u32, steps: u32| {
            looked_at += graph.from(node).len();
            let ranked = |edge: u32| {
                let (gain, promise) = worth(edge);
                let needs = steps + graph.steps(edge) + after(edge);
                // A promise alone is worth no step.
                let is_free = needs == now.steps[draft.node as usize];
                let is_wanted = if gain > 0 { needs <= draft.room } else { promise > 0 && is_free };
                is_wanted.then_some((promise, gain, edge.wrapping_mul(salt), edge))
            };
            graph.from(node).filter_map(ranked).max().map(|(.., edge)| edge)
        };
        let may_enter = |node: u32, steps: u32| steps + now.steps[node as usize] <= draft.room;
        let way = self.nearest.find(graph, draft.node, may_enter, pick);
        self.work += 3 * looked_at + met.len();
        way
    }
}

/// For each goal, the steps of the shortest test that meets it at one of the edges `first` or after one.
fn lengths_after(ground: &Ground, first: &[u32], meeting: &[Vec<u32>]) -> Vec<u32> {
    let graph = &ground.graph;
    let seed = |&edge: &u32| Seed { steps: ground.steps_past(edge), node: graph.target(edge), edge };
    let past_first = graph.forward(first.iter().map(seed).collect()).steps;
    let length = |&edge: &u32| past_first[graph.source(edge) as usize] + graph.steps(edge) + ground.steps_left(edge);
    let mut lengths: Vec<u32> = meeting.iter().map(|edges| edges.iter().map(length).fold(FAR, u32::min)).collect();
    for &edge in first {
        for &goal in graph.goals(edge) {
            lengths[goal as usize] = lengths[goal as usize].min(ground.steps_past(edge) + ground.steps_left(edge));
        }
    }
    lengths
}
