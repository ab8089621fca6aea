//! The most likely scenarios, by best-first search over sequences of steps.
//!
//! A sequence carries the probability of each state that fits it, so a scenario's probability is summed over every
//! path and profile that shows it, and none is found twice.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::bound::{Bound, clamped_log, ordered};
use super::random::too_long;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, percent, percent_down};
use crate::base::job::Job;
use crate::chain::{Chain, Claim, LabelId, Memory, NextStep, START, StateId, Stepwise};
use crate::machine::log_sum;

/// The states that the search may put into sequences between two scenarios, and still prove its order.
const MAX_EFFORT: usize = 5_000_000;
/// The states that its open sequences may hold, likewise.
const MAX_HELD: usize = 40_000_000;
/// What comes before the empty sequence.
const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    Count(usize),
    /// As many as it takes to make up this part of all use.
    Mass(f64),
    /// All that are likelier than this.
    Above(f64),
}

pub struct Ranking {
    /// Each sequence that was extended: the one before it, and its last step.
    tree: Vec<(u32, u32)>,
    /// The likeliest first: its sequence, and the logarithm of its probability.
    found: Vec<(u32, f64)>,
    by_flow: bool,
    /// Whether none that is left out can be likelier than one that is in.
    pub proven: bool,
    /// Whether these are all that there are.
    pub exhaustive: bool,
}

struct Sequence {
    /// The logarithm of a bound on any scenario that begins so.
    log_bound: f64,
    /// Among ties the latest comes first, so the search finishes one scenario before it starts on another.
    serial: u64,
    /// The sequence that it extends, by its place in the tree.
    before: u32,
    sight: u32,
    steps: usize,
    log: f64,
    /// The states that fit it, with probabilities that total 1.
    states: SmallVec<[(StateId, f64); 1]>,
}

impl Sequence {
    fn rank(&self) -> (i64, u64) {
        (ordered(self.log_bound), self.serial)
    }
}

impl Ord for Sequence {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Sequence {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Sequence {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for Sequence {}

impl Ranking {
    /// With `by_flow`, scenarios that differ only in their values are one.
    pub fn new(chain: &Chain, wanted: Wanted, by_flow: bool, job: &Job) -> Result<Ranking, Diagnostic> {
        let limit = if let Wanted::Count(count) = wanted { count } else { job.max_tests };
        let total = if let Wanted::Count(count) = wanted { Some(count as u64) } else { None };
        job.progress.begin("ranking scenarios", total);
        let mut ranking = Ranking { tree: vec![], found: vec![], by_flow, proven: true, exhaustive: true };
        let stepwise = Stepwise::new(chain, |label| ranking.sight(chain, label), job)?;
        let memory = Memory::new("ranking the scenarios of this model", job);
        let bound = Bound::new(chain, &stepwise, &memory, job)?;
        ranking.proven = bound.settled;
        Search::new(&mut ranking, &stepwise, &bound, limit, &memory).run(wanted, job)?;
        // A step that has underflowed counts as likelier than it is, which matters only among scenarios as rare.
        if ranking.logs().any(|log| log < f64::MIN_POSITIVE.ln()) {
            ranking.proven &= stepwise.next_steps().iter().all(|next_step| next_step.probability >= f64::MIN_POSITIVE);
        }
        ranking.found.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranking)
    }

    pub fn len(&self) -> usize {
        self.found.len()
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// The logarithm of each scenario's probability, in order.
    pub fn logs(&self) -> impl Iterator<Item = f64> {
        self.found.iter().map(|(_, log)| *log)
    }

    pub fn log(&self, rank: usize) -> f64 {
        self.found[rank].1
    }

    /// What tells a step from another here.
    pub fn sight(&self, chain: &Chain, label: LabelId) -> u32 {
        if self.by_flow { chain.labels[label].step.raw() } else { label.raw() }
    }

    /// The steps of the scenario with this rank, from 0.
    pub fn sights(&self, rank: usize) -> Vec<u32> {
        let mut sights = Vec::new();
        let mut place = self.found[rank].0;
        loop {
            let (before, sight) = self.tree[place as usize];
            if before == ROOT {
                break;
            }
            sights.push(sight);
            place = before;
        }
        sights.reverse();
        sights
    }
}

/// The state of one search, which fills a ranking.
struct Search<'a> {
    ranking: &'a mut Ranking,
    stepwise: &'a Stepwise,
    bound: &'a Bound,
    /// The most scenarios that it may find.
    limit: usize,
    open: BinaryHeap<Sequence>,
    /// The sequence to extend next, ahead of all that are open.
    next: Option<Sequence>,
    /// These two are buffers for extending one sequence.
    children: Vec<Sequence>,
    next_steps: Vec<NextStep>,
    serial: u64,
    /// The probability of the scenarios so far.
    mass: f64,
    /// The states put into sequences since the latest scenario, and how many may be before the search turns greedy.
    effort: usize,
    max_effort: usize,
    /// The greedy steps since the latest scenario.
    greedy_steps: usize,
    /// The states that open sequences hold.
    held: usize,
    /// For the tree and the open sequences, and for the states that do not fit in those.
    claim: Claim,
    states_claim: Claim,
}

impl<'a> Search<'a> {
    fn new(ranking: &'a mut Ranking, stepwise: &'a Stepwise, bound: &'a Bound, limit: usize, memory: &Memory) -> Self {
        let empty = Sequence {
            log_bound: bound.log(START),
            serial: 0,
            before: ROOT,
            // Anything but the end.
            sight: NextStep::END - 1,
            steps: 0,
            log: 0.0,
            states: [(START, 1.0)].into(),
        };
        Search {
            ranking,
            stepwise,
            bound,
            limit,
            open: BinaryHeap::from([empty]),
            next: None,
            children: Vec::new(),
            next_steps: Vec::new(),
            serial: 0,
            mass: 0.0,
            effort: 0,
            max_effort: MAX_EFFORT,
            greedy_steps: 0,
            held: 0,
            claim: memory.nothing(),
            states_claim: memory.nothing(),
        }
    }

    fn run(mut self, wanted: Wanted, job: &Job) -> Result<(), Diagnostic> {
        while let Some(sequence) = self.next.take().or_else(|| self.open.pop()) {
            if self.has_enough(wanted, &sequence)? {
                self.ranking.exhaustive = false;
                break;
            }
            self.held = self.held.saturating_sub(sequence.states.len());
            if sequence.sight == NextStep::END {
                self.ranking.found.push((sequence.before, sequence.log.min(0.0)));
                self.mass += libm::exp(sequence.log);
                self.effort = 0;
                self.greedy_steps = 0;
                job.progress.advance(1)?;
                continue;
            }
            if sequence.steps > job.max_steps {
                return Err(too_long(job.max_steps));
            }
            self.extend(&sequence)?;
            // Past its budget the search just follows the best next step, and ends the use as soon as that is fair.
            let is_greedy = !self.bound.tight && (self.effort > self.max_effort || self.held > MAX_HELD);
            self.next = self.take_best_child(&sequence, is_greedy);
            if is_greedy {
                self.ranking.proven = false;
                self.max_effort = 0;
                self.greedy_steps += 1;
                job.progress.advance(0)?;
            }
            self.open_children()?;
            if self.bound.tight || is_greedy {
                self.prune();
            }
        }
        Ok(())
    }

    /// `best` is the best sequence that is left. It fails if the mass that is wanted takes too many scenarios.
    fn has_enough(&self, wanted: Wanted, best: &Sequence) -> Result<bool, Diagnostic> {
        let is_full = self.ranking.len() == self.limit;
        match wanted {
            Wanted::Count(_) => Ok(is_full),
            Wanted::Above(least) => Ok(libm::exp(best.log_bound) <= least || is_full),
            Wanted::Mass(mass) if self.mass >= mass * (1.0 - 1e-12) && mass < 1.0 => Ok(true),
            Wanted::Mass(mass) if is_full => {
                let message = format!(
                    "the {} most likely scenarios make up only {} of all use, not {} (--max-tests)",
                    count(self.limit as u64),
                    percent_down(self.mass.min(1.0 - 1e-15), 3),
                    percent(mass)
                );
                Err(Diagnostic::general(message).help("ask for less, rank with `--by flow`, or draw at random"))
            }
            Wanted::Mass(_) => Ok(false),
        }
    }

    /// Makes a child of the sequence for each step that can come next, the best last.
    fn extend(&mut self, sequence: &Sequence) -> Result<(), Diagnostic> {
        let tree = &mut self.ranking.tree;
        self.claim.reserve(tree, 1)?;
        tree.push((sequence.before, sequence.sight));
        self.stepwise.onward(sequence.states.iter().copied(), &mut self.next_steps);
        for alike in self.next_steps.chunk_by(|a, b| a.sight == b.sight).rev() {
            let total: f64 = alike.iter().map(|next_step| next_step.probability).sum();
            let states: SmallVec<_> = alike
                .iter()
                .map(|next_step| (next_step.target, if total > 0.0 { next_step.probability / total } else { 1.0 }))
                .collect();
            let log = sequence.log + clamped_log(total);
            let onward = if let [(only, _)] = states[..] {
                self.bound.log(only)
            } else {
                log_sum(states.iter().map(|(state, part)| libm::log(*part) + self.bound.log(*state)))
            };
            self.serial += 1;
            self.children.push(Sequence {
                log_bound: log + onward,
                serial: self.serial,
                before: tree.len() as u32 - 1,
                sight: alike[0].sight,
                steps: sequence.steps + 1,
                log,
                states,
            });
        }
        self.effort += self.next_steps.len();
        self.held += self.next_steps.len();
        self.children.sort_unstable();
        Ok(())
    }

    /// The child to go on with at once, if any is as good as its parent.
    fn take_best_child(&mut self, parent: &Sequence, is_greedy: bool) -> Option<Sequence> {
        let tie = parent.log_bound - 1e-12 * (1.0 - parent.log_bound);
        // An end that ties with going on comes first, or a loop that is all but certain would never be left.
        let must_end = is_greedy && self.greedy_steps > 200;
        let end =
            self.children.iter().position(|child| child.sight == NextStep::END && (child.log_bound >= tie || must_end));
        let best = end.or(self.children.len().checked_sub(1))?;
        if is_greedy {
            Some(self.children.remove(best))
        } else if self.children[best].log_bound >= tie {
            // Rounding must not let a tie come between a sequence and its best next step.
            Some(Sequence { log_bound: parent.log_bound, ..self.children.remove(best) })
        } else {
            None
        }
    }

    fn open_children(&mut self) -> Result<(), Diagnostic> {
        if self.open.capacity() - self.open.len() < self.children.len() {
            let mut sequences = std::mem::take(&mut self.open).into_vec();
            self.claim.reserve(&mut sequences, self.children.len())?;
            self.open = sequences.into();
        }
        self.open.extend(self.children.drain(..));
        // A sequence has room for one state in itself.
        self.states_claim.resize(self.held.saturating_sub(self.open.len()) * 2 * size_of::<(StateId, f64)>())
    }

    /// With a tight bound each open sequence is sure of one scenario, so only so many can matter.
    fn prune(&mut self) {
        let needed = self.limit - self.ranking.len() + 1;
        if self.open.len() <= needed.saturating_mul(2).saturating_add(1000) {
            return;
        }
        let mut kept = std::mem::take(&mut self.open).into_vec();
        kept.select_nth_unstable_by(needed, |a, b| b.cmp(a));
        kept.truncate(needed);
        self.held = kept.iter().map(|sequence| sequence.states.len()).sum();
        self.open = kept.into();
    }
}
