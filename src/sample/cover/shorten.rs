//! Shortens a suite by taking out a few tests, or a stretch of a long one, and meeting their goals anew.
//!
//! A change that costs nothing is kept too, since it may open the way to one that gains. Where that gets no further
//! and there is work left, it begins again from another suite.

use std::ops::Range;

use rand::RngExt;
use rand::seq::index::sample;

use super::graph::{Graph, Ground, Path};
use super::greedy;
use super::reroute::{MAX_FREE, Task, reroute};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::sample::random::{Dice, Purpose};

/// The edges that are taken out at once, at most.
pub(super) const MAX_STRETCH: usize = 300;
/// The edges that may be looked at, for each step of the suite and in all.
const WORK_PER_STEP: usize = 200_000;
const MAX_WORK: usize = 50_000_000;
/// The tries in a row that may gain nothing, beyond one for every other step.
const PATIENCE: u64 = 10;
/// The suites in a row that may come to nothing shorter.
const BEGINNINGS: usize = 8;

struct Shortener<'g> {
    ground: &'g Ground<'g>,
    wanted: &'g [u32],
    /// How often the tests meet each goal.
    met: Vec<u32>,
    tests: Vec<Path>,
    dice: Dice,
    work: usize,
}

/// What is taken out: whole tests, or a stretch of one.
struct Cut {
    tests: Vec<usize>,
    stretch: Option<Range<usize>>,
}

/// A short suite that meets each goal as often as it is `wanted`. No such suite has under `least` steps.
///
/// `found` are tests that may be a good beginning.
pub(super) fn short_suite(
    ground: &Ground,
    wanted: &[u32],
    mut found: Vec<Path>,
    least: u64,
    job: &Job,
) -> Result<Vec<Path>, Diagnostic> {
    let size = |tests: &Vec<Path>| ground.graph.size(tests);
    job.progress.begin("covering the model", Some(wanted.len() as u64));
    let mut best = Vec::new();
    let greedy_work = greedy::complete(ground, wanted, &mut best, None, job)?;
    if !found.is_empty() {
        greedy::complete(ground, wanted, &mut found, None, job)?;
        best = std::cmp::min_by_key(best, found, size);
    }
    job.progress.begin("shortening the suite", None);
    let max_work = (size(&best).0 as usize).saturating_mul(WORK_PER_STEP).min(MAX_WORK);
    let dice = Dice::new(0, 0, Purpose::Path);
    let mut suite = Shortener { ground, wanted, met: vec![0; wanted.len()], tests: vec![], dice, work: 0 };
    suite.begin(best);
    if size(&suite.tests).0 <= least || suite.solve_whole() {
        return Ok(suite.tests);
    }
    best = suite.shorten(least, max_work, job)?;
    let mut beginnings = 0;
    // A thorough beginning may search the whole graph for each test.
    let beginning_work = greedy_work + best.len() * ground.graph.edges.len();
    while size(&best).0 > least && beginnings < BEGINNINGS && suite.work + beginning_work < max_work {
        let mut tests = Vec::new();
        suite.work += greedy::complete(ground, wanted, &mut tests, Some(&mut suite.dice), job)?;
        suite.begin(tests);
        let tests = suite.shorten(least, max_work, job)?;
        beginnings += 1;
        if size(&tests) < size(&best) {
            (best, beginnings) = (tests, 0);
        }
    }
    Ok(best)
}

fn count(graph: &Graph, paths: &[Path], met: &mut [u32], change: i32) {
    for goal in paths.iter().flat_map(|path| graph.along(path)) {
        met[goal as usize] = met[goal as usize].wrapping_add_signed(change);
    }
}

/// Takes out of `ordered` a few runs of goals, which may then go anywhere.
pub(super) fn free_some(ordered: &mut Vec<u32>, dice: &mut Dice) -> Vec<u32> {
    let mut chosen = Vec::new();
    let longest = dice.0.random_range(2..=10);
    for _ in 0..dice.0.random_range(1..=3).min(ordered.len()) {
        let first = dice.0.random_range(0..ordered.len());
        chosen.extend(ordered[first..].iter().take(dice.0.random_range(1..=longest)));
    }
    let mut free: Vec<u32> = ordered.extract_if(.., |goal| chosen.contains(goal)).collect();
    free.sort_unstable();
    free
}

impl Shortener<'_> {
    fn begin(&mut self, tests: Vec<Path>) {
        self.met.fill(0);
        count(&self.ground.graph, &tests, &mut self.met, 1);
        self.tests = tests;
        self.drop_redundant();
    }

    /// Takes out the suite once it gets no shorter.
    fn shorten(&mut self, least: u64, max_work: usize, job: &Job) -> Result<Vec<Path>, Diagnostic> {
        let (mut steps, _) = self.ground.graph.size(&self.tests);
        let mut tries = 0;
        while steps > least && tries < PATIENCE + steps / 2 && self.work < max_work {
            let cut = self.random_cut();
            let (gain, _) = self.replace(&cut, false).unwrap_or_default();
            steps -= gain;
            tries = if gain > 0 { 0 } else { tries + 1 };
            job.progress.advance(1)?;
        }
        self.drop_redundant();
        Ok(std::mem::take(&mut self.tests))
    }

    fn is_covered(&self, paths: &[Path]) -> bool {
        let mut goals = paths.iter().flat_map(|path| self.ground.graph.along(path));
        goals.all(|goal| self.met[goal as usize] >= self.wanted[goal as usize])
    }

    /// Drops each test whose goals the others meet, the longest first.
    fn drop_redundant(&mut self) {
        let graph = &self.ground.graph;
        let mut longest_first: Vec<usize> = (0..self.tests.len()).collect();
        longest_first.sort_by_cached_key(|&test| std::cmp::Reverse(graph.length(&self.tests[test])));
        for test in longest_first {
            count(graph, &self.tests[test..=test], &mut self.met, -1);
            if self.is_covered(&self.tests[test..=test]) {
                self.tests[test].clear();
            }
            count(graph, &self.tests[test..=test], &mut self.met, 1);
        }
        self.tests.retain(|test| !test.is_empty());
    }

    /// Tries to plan a small suite as one, and tells whether it then has the fewest steps that there can be.
    fn solve_whole(&mut self) -> bool {
        let is_small = self.wanted.iter().sum::<u32>() as usize <= MAX_FREE;
        let all = Cut { tests: (0..self.tests.len()).collect(), stretch: None };
        is_small && self.replace(&all, true).is_some_and(|(_, is_whole)| is_whole)
    }

    fn random_cut(&mut self) -> Cut {
        let count = self.dice.0.random_range(1..=4).min(self.tests.len());
        let mut tests = sample(&mut self.dice.0, self.tests.len(), count).into_vec();
        let edges = self.tests[tests[0]].len();
        if edges > MAX_STRETCH {
            let length = self.dice.0.random_range(MAX_STRETCH / 10..=MAX_STRETCH);
            // Its ends are as likely to be in a stretch as its middle.
            let end = self.dice.0.random_range(1..edges + length);
            return Cut { tests: vec![tests[0]], stretch: Some(end.saturating_sub(length)..end.min(edges)) };
        }
        let mut total = 0;
        tests.retain(|&test| {
            total += self.tests[test].len();
            total <= MAX_STRETCH
        });
        Cut { tests, stretch: None }
    }

    /// Gives the steps that were gained and whether the whole graph was searched, if the cut was replaced.
    fn replace(&mut self, cut: &Cut, is_all_free: bool) -> Option<(u64, bool)> {
        let graph = &self.ground.graph;
        let part = |&test: &usize| self.tests[test][cut.stretch.clone().unwrap_or(0..self.tests[test].len())].to_vec();
        let old: Vec<Path> = cut.tests.iter().map(part).collect();
        let mut room = self.ground.max_length;
        if cut.stretch.is_some() {
            self.work += self.tests[cut.tests[0]].len();
            room -= graph.length(&self.tests[cut.tests[0]]) - graph.length(&old[0]);
        }
        count(graph, &old, &mut self.met, -1);
        let mut ordered = self.lost(&old);
        let mut free = if is_all_free { std::mem::take(&mut ordered) } else { free_some(&mut ordered, &mut self.dice) };
        free.sort_unstable();
        let task = Task { old: &old, may_restart: cut.stretch.is_none(), room, ordered, free };
        let found = reroute(graph, &task, &mut self.dice, &mut self.work);
        let Some(new) = found.filter(|new| graph.size(&new.paths) <= graph.size(&old)) else {
            count(graph, &old, &mut self.met, 1);
            return None;
        };
        count(graph, &new.paths, &mut self.met, 1);
        let gain = graph.size(&old).0 - graph.size(&new.paths).0;
        self.put(cut, new.paths);
        Some((gain, new.is_whole))
    }

    /// What the suite lacks without these paths, in an order in which they meet it.
    fn lost(&mut self, old: &[Path]) -> Vec<u32> {
        let mut goals: Vec<u32> = old.iter().flat_map(|path| self.ground.graph.along(path)).collect();
        // A goal that they meet several times is held to its first place or to its last.
        let is_from_end = self.dice.0.random();
        if is_from_end {
            goals.reverse();
        }
        goals.retain(|&goal| {
            let is_lacking = self.met[goal as usize] < self.wanted[goal as usize];
            self.met[goal as usize] += u32::from(is_lacking);
            is_lacking
        });
        for &goal in &goals {
            self.met[goal as usize] -= 1;
        }
        if is_from_end {
            goals.reverse();
        }
        goals
    }

    fn put(&mut self, cut: &Cut, mut paths: Vec<Path>) {
        if let Some(stretch) = &cut.stretch {
            self.tests[cut.tests[0]].splice(stretch.clone(), paths.concat());
            return;
        }
        let mut places = cut.tests.clone();
        places.sort_unstable();
        while places.len() > paths.len() {
            self.tests.swap_remove(places.pop().unwrap_or_default());
        }
        self.tests.extend(paths.drain(places.len()..));
        for (place, path) in places.into_iter().zip(paths) {
            self.tests[place] = path;
        }
    }
}
