//! The most likely scenarios, by best-first search over sequences of steps.
//!
//! A sequence carries the probability of each state that fits it, so a scenario's probability is summed over every
//! path and profile that shows it, and none is found twice.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::bound::{Bound, ordered};
use super::random::too_long;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, percent, percent_down};
use crate::base::job::Job;
use crate::chain::{Chain, LabelId, Memory, NextStep, START, StateId, Stepwise};
use crate::machine::log_sum;

/// The states that the search may put into sequences between two scenarios, and hold in all, and still prove its order.
const PATIENCE: usize = 5_000_000;
const HELD: usize = 40_000_000;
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
    promise: f64,
    /// Among ties the latest comes first, so the search finishes one scenario before it starts on another.
    serial: u64,
    before: u32,
    sight: u32,
    steps: usize,
    log: f64,
    /// They total 1.
    states: SmallVec<[(StateId, f64); 1]>,
}

impl Sequence {
    fn rank(&self) -> (i64, u64) {
        (ordered(self.promise), self.serial)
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
        job.progress.begin("ranking scenarios", matches!(wanted, Wanted::Count(_)).then_some(limit as u64));
        let mut ranking = Ranking { tree: vec![], found: vec![], by_flow, proven: true, exhaustive: true };
        let stepwise = Stepwise::new(chain, |label| ranking.sight(chain, label), job)?;
        let memory = Memory::new("ranking the scenarios of this model", job);
        let (bound, mut claim) = (Bound::new(chain, &stepwise, &memory, job)?, memory.nothing());
        ranking.proven = bound.settled;
        let start = Sequence {
            promise: bound.log(START),
            serial: 0,
            before: ROOT,
            sight: ROOT - 1,
            steps: 0,
            log: 0.0,
            states: [(START, 1.0)].into(),
        };
        let (mut open, mut children, mut next_steps) = (BinaryHeap::from([start]), Vec::<Sequence>::new(), Vec::new());
        let (mut serial, mut mass, mut effort, mut held) = (0, 0.0, 0, 0usize);
        let (mut next, mut patience, mut dived) = (None, PATIENCE, 0);
        // A sequence has room for one state in itself.
        let mut states_held = memory.nothing();
        while let Some(sequence) = next.take().or_else(|| open.pop()) {
            let enough = match wanted {
                Wanted::Count(count) => ranking.found.len() == count,
                Wanted::Mass(wanted) => mass >= wanted * (1.0 - 1e-12) && wanted < 1.0,
                Wanted::Above(least) => libm::exp(sequence.promise) <= least || ranking.found.len() == limit,
            };
            if enough {
                ranking.exhaustive = false;
                break;
            }
            if let (Wanted::Mass(wanted), true) = (wanted, ranking.found.len() == limit) {
                let message = format!(
                    "the {} most likely scenarios make up only {} of all use, not {} (--max-tests)",
                    count(limit as u64),
                    percent_down(mass.min(1.0 - 1e-15), 3),
                    percent(wanted)
                );
                return Err(Diagnostic::general(message).help("ask for less, rank with `--by flow`, or draw at random"));
            }
            held = held.saturating_sub(sequence.states.len());
            if sequence.sight == NextStep::END {
                ranking.found.push((sequence.before, sequence.log.min(0.0)));
                (mass, effort, dived) = (mass + libm::exp(sequence.log), 0, 0);
                job.progress.advance(1)?;
                continue;
            }
            if sequence.steps > job.max_steps {
                return Err(too_long(job.max_steps));
            }
            claim.reserve(&mut ranking.tree, 1)?;
            ranking.tree.push((sequence.before, sequence.sight));
            stepwise.onward(sequence.states.iter().copied(), &mut next_steps);
            for alike in next_steps.chunk_by(|a, b| a.sight == b.sight).rev() {
                let total: f64 = alike.iter().map(|next_step| next_step.probability).sum();
                let states: SmallVec<_> = alike
                    .iter()
                    .map(|next_step| (next_step.target, if total > 0.0 { next_step.probability / total } else { 1.0 }))
                    .collect();
                let log = sequence.log + libm::log(total).max(-750.0);
                let onward = if let [(only, _)] = states[..] {
                    bound.log(only)
                } else {
                    log_sum(states.iter().map(|(state, part)| libm::log(*part) + bound.log(*state)))
                };
                serial += 1;
                children.push(Sequence {
                    promise: log + onward,
                    serial,
                    before: ranking.tree.len() as u32 - 1,
                    sight: alike[0].sight,
                    steps: sequence.steps + 1,
                    log,
                    states,
                });
            }
            (effort, held) = (effort + next_steps.len(), held + next_steps.len());
            children.sort_unstable();
            // Past its budget the search just follows the best next step, and ends the use as soon as that is fair.
            let diving = !bound.tight && (effort > patience || held > HELD);
            // An end that ties with going on comes first, or a loop that is all but certain would never be left.
            let tie = sequence.promise - 1e-12 * (1.0 - sequence.promise);
            let end = children
                .iter()
                .position(|child| child.sight == NextStep::END && (child.promise >= tie || diving && dived > 200));
            if let Some(best) = end.or(children.len().checked_sub(1)) {
                // Rounding must not let a tie come between a sequence and its best next step.
                if diving || children[best].promise >= tie {
                    let child = children.remove(best);
                    next = Some(Sequence { promise: if diving { child.promise } else { sequence.promise }, ..child });
                }
            }
            if diving {
                (ranking.proven, patience, dived) = (false, 0, dived + 1);
                job.progress.advance(0)?;
            }
            if open.capacity() - open.len() < children.len() {
                let mut sequences = open.into_vec();
                claim.reserve(&mut sequences, children.len())?;
                open = sequences.into();
            }
            open.extend(children.drain(..));
            states_held.resize(held.saturating_sub(open.len()) * 2 * size_of::<(StateId, f64)>())?;
            // With a tight bound each open sequence is sure of one scenario, so only so many can matter.
            let left = limit - ranking.found.len() + 1;
            if (bound.tight || diving) && open.len() > left.saturating_mul(2).saturating_add(1000) {
                let mut kept = open.into_vec();
                kept.select_nth_unstable_by(left, |a, b| b.cmp(a));
                kept.truncate(left);
                held = kept.iter().map(|sequence| sequence.states.len()).sum();
                open = kept.into();
            }
        }
        // A hop that has underflowed counts as likelier than it is, which matters only among scenarios as rare.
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
        let back = std::iter::successors(Some(self.tree[self.found[rank].0 as usize]), |(before, _)| {
            self.tree.get(*before as usize).copied()
        });
        let mut sights: Vec<u32> = back.filter(|(before, _)| *before != ROOT).map(|(_, sight)| sight).collect();
        sights.reverse();
        sights
    }
}
