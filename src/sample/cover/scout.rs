//! Looks for goals among more states than can be listed, and makes tests of the ways that it finds.
//!
//! A search is breadth first, and passes over states that show nothing new: at first those at a place of the program
//! that it has been to, then those whose every value it has seen there (Lipovetzky and Geffner's width 1).
//! What needs several values at once is left to random walks.

use std::collections::VecDeque;

use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::explorer::{Decision, EXIT, Explorer, LinkId, Options};
use super::goals::{Criterion, Movement};
use super::graph::START;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::sample::random::{Dice, Purpose};

/// The edges that one search by values may follow, and those that all searches that fail may.
const SEARCH_EDGES: usize = 200_000;
const VAIN_EDGES: usize = 5 * SEARCH_EDGES;
/// The decisions that the random walks to one aim may take, and those of the longest.
const WALKED: usize = 200_000;
const WALK: usize = 8_000;

type Leg = Vec<LinkId>;

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// Any goal that is still wanted.
    Wanted,
    Goal(u32),
    Exit,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Effort {
    Places,
    Values,
    Walks,
}

pub(super) struct Scout<'e, 'm> {
    explorer: &'e mut Explorer<'m>,
    max_length: u32,
    /// How often the tests meet each goal. One that fits into no test counts as met.
    met: FxHashMap<u32, u32>,
    /// For pairs: the goals of the test that is being made, and each two that have shared one.
    current: Vec<u32>,
    pairs: FxHashSet<(u32, u32)>,
    /// The work that a search may do is divided by this.
    thrift: usize,
    vain_edges: usize,
    dice: Dice,
    job: &'e Job,
}

impl<'e, 'm> Scout<'e, 'm> {
    pub(super) fn new(explorer: &'e mut Explorer<'m>, max_length: u32, job: &'e Job) -> Self {
        Scout {
            explorer,
            max_length,
            met: FxHashMap::default(),
            current: vec![],
            pairs: FxHashSet::default(),
            // A low limit on states is a wish for little work.
            thrift: (SEARCH_EDGES / job.max_states).clamp(1, 20),
            vain_edges: 0,
            dice: Dice::new(0, 0, Purpose::Path),
            job,
        }
    }

    /// Tests that meet all that it can find.
    pub(super) fn tests(mut self) -> Result<Vec<Leg>, Diagnostic> {
        let mut tests = Vec::new();
        self.job.progress.begin("searching the model", None);
        while let Some(first) = self.leg(START, Aim::Wanted, Effort::Walks)? {
            tests.extend(self.test(first)?);
        }
        if self.explorer.goals.criterion == Criterion::Pairs {
            for goal in 0..self.explorer.goals.all.len() as u32 {
                while let Some(first) = self.leg(START, Aim::Goal(goal), Effort::Values)? {
                    let known = self.pairs.len();
                    let Some(test) = self.test(first)?.filter(|_| self.pairs.len() > known) else { break };
                    tests.push(test);
                }
            }
        }
        // Even with no goal, the graph must have a whole use.
        if tests.is_empty() {
            self.leg(START, Aim::Exit, Effort::Walks)?;
        }
        Ok(tests)
    }

    /// A test that begins so, and goes from goal to goal for as long as it can still end in time.
    fn test(&mut self, mut leg: Leg) -> Result<Option<Leg>, Diagnostic> {
        let (mut test, mut ending) = (Leg::new(), None);
        let mut length = 0;
        loop {
            let state = self.explorer.link(leg[leg.len() - 1]).target;
            length += self.length(&leg);
            let way_out = if state == EXIT { Some(vec![]) } else { self.leg(state, Aim::Exit, Effort::Walks)? };
            let Some(way_out) = way_out.filter(|way_out| length + self.length(way_out) <= self.max_length) else {
                break;
            };
            self.meet(&leg);
            test.append(&mut leg);
            ending = Some(way_out);
            match if state == EXIT { None } else { self.leg(state, Aim::Wanted, Effort::Values)? } {
                Some(next) => leg = next,
                None => break,
            }
        }
        match &ending {
            Some(ending) => self.meet(ending),
            None => {
                let last = self.movement(leg[leg.len() - 1]).goals.clone();
                self.met.extend(last.into_iter().map(|goal| (goal, u32::MAX)));
            }
        }
        self.current.clear();
        Ok(ending.map(|ending| [test, ending].concat()))
    }

    fn movement(&self, link: LinkId) -> &Movement {
        &self.explorer.movements[self.explorer.link(link).movement as usize]
    }

    fn length(&self, leg: &[LinkId]) -> u32 {
        leg.iter().map(|&link| self.movement(link).steps).sum()
    }

    fn meet(&mut self, leg: &[LinkId]) {
        for goal in leg.iter().flat_map(|&link| self.movement(link).goals.clone()).collect::<Vec<_>>() {
            let met = self.met.entry(goal).or_default();
            *met = met.saturating_add(1);
            if self.explorer.goals.criterion == Criterion::Pairs && !self.current.contains(&goal) {
                self.pairs.extend(self.current.iter().map(|&other| (goal.min(other), goal.max(other))));
                self.current.push(goal);
            }
        }
    }

    fn is_hit(&self, aim: Aim, movement: &Movement, ends: bool) -> bool {
        let is_wanted = |&goal: &u32| {
            let is_new = |&other: &u32| other != goal && !self.pairs.contains(&(goal.min(other), goal.max(other)));
            self.met.get(&goal).is_none_or(|&met| met < self.explorer.goals.times(goal))
                || self.current.iter().any(is_new)
        };
        match aim {
            Aim::Wanted => movement.goals.iter().any(is_wanted),
            Aim::Goal(goal) => movement.goals.contains(&goal),
            Aim::Exit => ends,
        }
    }

    /// A short way from a state to an aim, by the least effort that finds one.
    fn leg(&mut self, from: u32, aim: Aim, most: Effort) -> Result<Option<Leg>, Diagnostic> {
        self.job.progress.advance(1)?;
        let mut leg = self.search(from, aim, Effort::Places)?;
        // A test that could go on is not worth every effort, since the next may still find the same.
        if leg.is_none() && (most == Effort::Walks || self.vain_edges < VAIN_EDGES / self.thrift) {
            leg = self.search(from, aim, Effort::Values)?;
        }
        if leg.is_none() && most == Effort::Walks {
            leg = self.wander(from, aim)?;
        }
        Ok(leg)
    }

    fn search(&mut self, from: u32, aim: Aim, effort: Effort) -> Result<Option<Leg>, Diagnostic> {
        let mut came_by = FxHashMap::<u32, LinkId>::default();
        let mut shown = FxHashSet::default();
        let mut open = VecDeque::from([from]);
        let mut edges = 0;
        while let Some(mut state) = open.pop_front() {
            let count = self.explorer.row(state)?.len();
            let links = (0..count).map(|place| ((state, place), self.explorer.link((state, place))));
            let hits = links.clone().filter(|&(id, link)| self.is_hit(aim, self.movement(id), link.target == EXIT));
            // Ending the use is left for last, since it costs a new test.
            if let Some((last, _)) = hits.min_by_key(|(_, link)| link.target == EXIT) {
                let mut leg = vec![last];
                while state != from {
                    leg.push(came_by[&state]);
                    state = came_by[&state].0;
                }
                leg.reverse();
                return Ok(Some(leg));
            }
            for (id, link) in links.filter(|(_, link)| link.target != EXIT && link.target != from) {
                let (place, values) = self.explorer.contents(link.target);
                // A value that is drawn shows its effect only after its step, so the ends of a draw are followed so far.
                let is_end = effort > Effort::Places && place.1 > 0 && (id.1 == 0 || id.1 == count - 1);
                let mut is_new = shown.insert((place, None)) || (is_end && !came_by.contains_key(&link.target));
                for value in values.take(if effort == Effort::Places { 0 } else { usize::MAX }) {
                    is_new |= shown.insert((place, Some(value)));
                }
                if is_new {
                    came_by.insert(link.target, id);
                    if self.movement(id).steps == 0 {
                        open.push_front(link.target)
                    } else {
                        open.push_back(link.target)
                    }
                }
            }
            edges += count;
            if effort > Effort::Places && edges > SEARCH_EDGES / self.thrift {
                break;
            }
        }
        self.vain_edges += if effort > Effort::Places { edges } else { 0 };
        Ok(None)
    }

    /// The shortest of many random walks that come to an aim.
    fn wander(&mut self, from: u32, aim: Aim) -> Result<Option<Leg>, Diagnostic> {
        let mut best: Option<Vec<Decision>> = None;
        let mut walked = 0;
        let mut walks = 0;
        while walked < WALKED / self.thrift {
            // Most walks are cut short, so that many likings get their turn.
            let most = best.as_ref().map_or(WALK >> (walks % 7), |best| best.len() - 1);
            let (decisions, is_hit) = self.walk(from, aim, most, walks % 4 == 0)?;
            walked += decisions.len() + 1;
            walks += 1;
            if is_hit {
                best = Some(decisions);
            }
            self.job.progress.advance(0)?;
        }
        let Some(decisions) = best else { return Ok(None) };
        let mut leg = Leg::new();
        for decision in decisions {
            let state = leg.last().map_or(from, |&link| self.explorer.link(link).target);
            leg.push(self.explorer.link_of(state, decision)?);
        }
        Ok(Some(leg))
    }

    /// One walk of `most` decisions at most, and whether it came to the aim. Unless it `is_usual`, it has likings of its
    /// own, since doing one thing many times gets where doing everything does not (swarm testing, by Groce and others).
    fn walk(&mut self, from: u32, aim: Aim, most: usize, is_usual: bool) -> Result<(Vec<Decision>, bool), Diagnostic> {
        let mut point = self.explorer.point(from);
        let mut likings = FxHashMap::default();
        let mut decisions = Vec::new();
        while decisions.len() < most {
            let options = self.explorer.options(&mut point)?;
            let decision = match &options {
                Options::None => Decision::Onward,
                Options::Values(offer, _) => Decision::Value(self.dice.draw(offer)),
                Options::Branches(chances) if is_usual => Decision::Branch(self.dice.pick(chances.iter().copied())),
                Options::Branches(chances) => {
                    let liking = |_| libm::pow(self.dice.0.random_range(0.01..1.0), 6.0);
                    let likings: &mut Vec<f64> =
                        likings.entry(point.walk.node).or_insert_with(|| chances.iter().map(liking).collect());
                    let weights =
                        chances.iter().zip(&*likings).map(|(&chance, liking)| f64::from(chance > 0.0) * liking);
                    let total: f64 = weights.clone().sum();
                    Decision::Branch(self.dice.pick(weights.map(|weight| weight / total)))
                }
            };
            let (movement, ends) = self.explorer.take(&mut point, &options, &decision)?;
            decisions.push(decision);
            let is_hit = self.is_hit(aim, &movement, ends);
            if is_hit || ends {
                return Ok((decisions, is_hit));
            }
        }
        Ok((decisions, false))
    }
}
