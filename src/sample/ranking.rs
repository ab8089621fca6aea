//! The most likely scenarios, by best-first search over sequences of steps.
//!
//! A sequence carries the probability of each state that fits it, so a scenario's probability is summed over every
//! path and profile that shows it, and none is found twice. The search runs on a chain or on the machine alike.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::bound::{Bound, ordered};
use super::course::{ChainCourse, Continuation, Course};
use super::machine_course::{MachineCourse, Passing};
use super::random::{Dice, Purpose, too_long};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, percent, percent_down};
use crate::base::job::Job;
use crate::chain::{Chain, Claim, LabelId, Memory, NextStep, Stepwise};
use crate::machine::{Label, Machine};

const WORK: &str = "ranking the scenarios of this model";
/// The states near the start that are ranked first, and how many times more at each further try.
const NEAR: usize = 2000;
const GROWTH: usize = 8;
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
    /// What each sight stands for, if there was no chain to tell.
    labels: Vec<Label>,
    pub by_flow: bool,
    /// Whether none that is left out can be likelier than one that is in.
    pub proven: bool,
    /// Whether these are all that there are.
    pub exhaustive: bool,
}

struct Sequence<S> {
    /// The logarithm of a bound on any scenario that begins so.
    log_bound: f64,
    /// Among ties the latest comes first, so the search finishes one scenario before it starts on another.
    serial: u64,
    /// The sequence that it extends, by its place in the tree.
    before: u32,
    sight: u32,
    steps: usize,
    log: f64,
    states: S,
}

impl<S> Sequence<S> {
    fn rank(&self) -> (i64, u64) {
        (ordered(self.log_bound), self.serial)
    }
}

impl<S> Ord for Sequence<S> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl<S> PartialOrd for Sequence<S> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<S> PartialEq for Sequence<S> {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl<S> Eq for Sequence<S> {}

impl Ranking {
    /// With `by_flow`, scenarios that differ only in their values are one.
    pub fn new(chain: &Chain, wanted: Wanted, by_flow: bool, job: &Job) -> Result<Ranking, Diagnostic> {
        Ranking::near_start(chain, wanted, by_flow, job)
            .map_or_else(|| Ranking::of_chain(chain, wanted, by_flow, job), Ok)
    }

    /// Whether a chain is so large that a number of its scenarios may be ranked from its first steps.
    pub(super) fn may_keep_near(chain: &Chain) -> bool {
        chain.states() >= GROWTH * NEAR
    }

    /// The ranking of a large chain from its first steps alone, if all of its scenarios end within those.
    ///
    /// A use that goes further counts as ending there, and so as no less likely than any scenario that it begins.
    fn near_start(chain: &Chain, wanted: Wanted, by_flow: bool, job: &Job) -> Option<Ranking> {
        if !Ranking::may_keep_near(chain) || !matches!(wanted, Wanted::Count(_)) {
            return None;
        }
        let mut near = Vec::new();
        let mut next_try = NEAR;
        for (depth, states) in chain.by_fewest_steps().enumerate() {
            near.extend(states);
            if near.len() > chain.states() / 4 {
                break;
            } else if near.len() >= next_try {
                near.sort_unstable();
                let part = chain.part(&near, |_| true);
                let ranking = Ranking::of_chain(&part, wanted, by_flow, job).ok().filter(|ranking| ranking.proven)?;
                if (0..ranking.len()).all(|rank| ranking.sights(rank).len() <= depth) {
                    return Some(ranking);
                }
                next_try = GROWTH * near.len();
            }
        }
        None
    }

    fn of_chain(chain: &Chain, wanted: Wanted, by_flow: bool, job: &Job) -> Result<Ranking, Diagnostic> {
        let (mut ranking, limit) = Ranking::begin(wanted, by_flow, job);
        let stepwise = Stepwise::new(chain, |label| ranking.sight(chain, label), job)?;
        let memory = Memory::new(WORK, job);
        let bound = Bound::new(chain, &stepwise, &memory, job)?;
        ranking.proven = bound.settled;
        let mut course = ChainCourse { stepwise: &stepwise, bound: &bound, next_steps: vec![] };
        Search::new(&mut ranking, &mut course, limit, &memory).run(wanted, job)?;
        // A step that has underflowed counts as likelier than it is, which matters only among scenarios as rare.
        if ranking.logs().any(|log| log < f64::MIN_POSITIVE.ln()) {
            ranking.proven &= stepwise.next_steps().iter().all(|next_step| next_step.probability >= f64::MIN_POSITIVE);
        }
        Ok(ranking)
    }

    /// Likewise with no chain. Each probability is as exact, and the order is often proven too.
    ///
    /// Only flows may be ranked on a sliced machine, which cannot tell scenarios apart.
    pub fn of_machine(machine: &Machine, wanted: Wanted, by_flow: bool, job: &Job) -> Result<Ranking, Diagnostic> {
        Ranking::among(machine, &Passing::default(), wanted, by_flow, job)
    }

    /// Likewise among some of the uses, and with probabilities among those.
    pub(super) fn among(
        machine: &Machine,
        passing: &Passing,
        wanted: Wanted,
        by_flow: bool,
        job: &Job,
    ) -> Result<Ranking, Diagnostic> {
        let (mut ranking, limit) = Ranking::begin(wanted, by_flow, job);
        let mut course = MachineCourse::new(machine, passing, by_flow, limit, job)?;
        Search::new(&mut ranking, &mut course, limit, &Memory::new(WORK, job)).run(wanted, job)?;
        ranking.labels = course.labels.into_iter().collect();
        if ranking.is_empty() && limit > 0 && !matches!(wanted, Wanted::Above(_)) {
            let message = "the chain of this model does not fit, and a search of its uses could follow none to its end";
            return Err(Diagnostic::general(message).help("draw tests with --random, or raise --max-states"));
        }
        Ok(ranking)
    }

    /// An empty ranking, and the most scenarios that it may come to hold.
    fn begin(wanted: Wanted, by_flow: bool, job: &Job) -> (Ranking, usize) {
        let count = if let Wanted::Count(count) = wanted { Some(count) } else { None };
        job.progress.begin("ranking scenarios", count.map(|count| count as u64));
        let ranking = Ranking { tree: vec![], found: vec![], labels: vec![], by_flow, proven: true, exhaustive: true };
        (ranking, count.unwrap_or(job.max_tests))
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
        // No model is large enough for the numbers of its steps to reach those of the lanes.
        let Label { step, lane, .. } = &chain.labels[label];
        if self.by_flow { u32::from(*lane) << 24 | step.raw() } else { label.raw() }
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

    /// What a sight of a scenario stands for. `chain` is the one that was ranked, if one was.
    pub fn label<'a>(&'a self, chain: Option<&'a Chain>, sight: u32) -> &'a Label {
        chain.map_or_else(|| &self.labels[sight as usize], |chain| &chain.labels[LabelId::from_raw(sight)])
    }
}

/// The state of one search, which fills a ranking.
struct Search<'a, C: Course> {
    ranking: &'a mut Ranking,
    course: &'a mut C,
    /// The most scenarios that it may find.
    limit: usize,
    open: BinaryHeap<Sequence<C::States>>,
    /// The sequence to extend next, ahead of all that are open.
    next: Option<Sequence<C::States>>,
    /// A buffer for extending one sequence.
    children: Vec<Sequence<C::States>>,
    serial: u64,
    /// The probability of the scenarios so far.
    mass: f64,
    /// The logarithm of a bound on any scenario that it has given up.
    log_omitted: f64,
    /// The states put into sequences since the latest scenario, and how many may be before the search turns greedy.
    effort: usize,
    max_effort: usize,
    /// The greedy steps since the latest scenario, and their sights.
    greedy_steps: usize,
    greedy_sights: FxHashSet<u32>,
    dice: Dice,
    /// The states that open sequences hold.
    held: usize,
    /// For the tree and the open sequences, and for the states that do not fit in those.
    claim: Claim,
    states_claim: Claim,
}

impl<'a, C: Course> Search<'a, C> {
    fn new(ranking: &'a mut Ranking, course: &'a mut C, limit: usize, memory: &Memory) -> Self {
        let Continuation { sight, log, log_onward, states } = course.start();
        let empty = Sequence { log_bound: log + log_onward, serial: 0, before: ROOT, sight, steps: 0, log, states };
        Search {
            ranking,
            course,
            limit,
            open: BinaryHeap::from([empty]),
            next: None,
            children: Vec::new(),
            serial: 0,
            mass: 0.0,
            log_omitted: f64::NEG_INFINITY,
            effort: 0,
            max_effort: C::MAX_EFFORT,
            greedy_steps: 0,
            greedy_sights: FxHashSet::default(),
            dice: Dice::new(0, 0, Purpose::Path),
            held: 0,
            claim: memory.nothing(),
            states_claim: memory.nothing(),
        }
    }

    fn run(mut self, wanted: Wanted, job: &Job) -> Result<(), Diagnostic> {
        let is_tight = self.course.is_tight();
        let mut has_enough = false;
        while let Some(sequence) = self.next.take().or_else(|| self.open.pop()) {
            has_enough = self.has_enough(wanted, &sequence)?;
            if has_enough {
                break;
            }
            self.held = self.held.saturating_sub(C::held(&sequence.states));
            if sequence.sight == NextStep::END {
                self.ranking.found.push((sequence.before, sequence.log.min(0.0)));
                self.mass += libm::exp(sequence.log);
                self.effort = 0;
                self.greedy_steps = 0;
                self.greedy_sights.clear();
                job.progress.advance(1)?;
                continue;
            }
            if sequence.steps > job.max_steps {
                return Err(too_long(job.max_steps));
            }
            // Even greedy steps can lead to nothing but what is too much to follow.
            if !C::IS_WHOLE && self.effort > 10 * C::MAX_EFFORT {
                self.ranking.proven = false;
                break;
            }
            self.extend(&sequence)?;
            job.progress.advance(0)?;
            // Past its budget the search just follows the best next step, and ends the use as soon as that is fair.
            let is_full = self.held > C::MAX_HELD;
            let is_greedy = !is_tight && (self.effort > self.max_effort || (is_full && C::IS_WHOLE));
            self.next = self.take_best_child(&sequence, is_greedy);
            if is_greedy {
                self.ranking.proven = false;
                self.max_effort = 0;
                self.greedy_steps += 1;
            }
            self.open_children()?;
            // With a tight bound each open sequence is sure of one scenario, so only so many can matter.
            let needed = self.limit - self.ranking.len() + 1;
            if is_tight || is_greedy {
                self.prune(needed);
            } else if is_full {
                self.prune(needed.max(self.open.len() / 4));
            }
        }
        self.conclude(wanted, has_enough)
    }

    /// Orders what was found, and settles what is known of the rest.
    fn conclude(self, wanted: Wanted, has_enough: bool) -> Result<(), Diagnostic> {
        let ranking = &mut *self.ranking;
        ranking.found.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking.exhaustive = !has_enough;
        if C::IS_WHOLE {
            return Ok(());
        }
        let is_all = !has_enough && ranking.proven && self.log_omitted == f64::NEG_INFINITY;
        let is_met = match wanted {
            Wanted::Mass(mass) => has_enough || is_all || reaches(self.mass, mass),
            Wanted::Count(_) | Wanted::Above(_) => has_enough || ranking.len() == self.limit,
        };
        let least = ranking.found.last().filter(|_| is_met).map_or(f64::NEG_INFINITY, |(_, log)| *log);
        ranking.proven &= is_all || tie(self.log_omitted) <= least;
        ranking.exhaustive = is_all;
        match wanted {
            Wanted::Mass(mass) if !is_met => Err(mass_unproven(mass, ranking.len(), self.mass)),
            _ => Ok(()),
        }
    }

    /// `best` is the best sequence that is left. It fails if the mass that is wanted takes too many scenarios.
    fn has_enough(&self, wanted: Wanted, best: &Sequence<C::States>) -> Result<bool, Diagnostic> {
        let room = self.limit - self.ranking.len();
        let too_few = |part: Option<f64>, mass: f64| {
            let (limit, mass) = (count(self.limit as u64), percent(mass));
            let message = match part {
                Some(part) => format!("make up only {} of all use, not {mass}", percent_down(part.min(1.0 - 1e-15), 3)),
                None => format!("cannot make up {mass} of all use"),
            };
            let message = format!("the {limit} most likely scenarios {message} (--max-tests)");
            Err(Diagnostic::general(message).help("ask for less, rank with `--by flow`, or draw at random"))
        };
        match wanted {
            Wanted::Count(_) => Ok(room == 0),
            Wanted::Above(least) => Ok(libm::exp(best.log_bound) <= least || room == 0),
            Wanted::Mass(mass) if reaches(self.mass, mass) => Ok(true),
            Wanted::Mass(mass) if room == 0 => too_few(Some(self.mass), mass),
            Wanted::Mass(_) if C::IS_WHOLE => Ok(false),
            Wanted::Mass(mass) if !self.ranking.proven => Err(mass_unproven(mass, self.ranking.len(), self.mass)),
            Wanted::Mass(mass) => {
                let most = self.mass + room as f64 * libm::exp(best.log_bound.max(self.log_omitted));
                if most < mass * (1.0 - 1e-9) { too_few(None, mass) } else { Ok(false) }
            }
        }
    }

    /// Makes a child of the sequence for each step that can come next, the best last.
    fn extend(&mut self, sequence: &Sequence<C::States>) -> Result<(), Diagnostic> {
        let tree = &mut self.ranking.tree;
        self.claim.reserve(tree, 1)?;
        tree.push((sequence.before, sequence.sight));
        let extension = self.course.extend(&sequence.states, sequence.sight, |continuation| {
            let Continuation { sight, log, log_onward, states } = continuation;
            let log = sequence.log + log;
            self.serial += 1;
            self.held += C::held(&states);
            self.children.push(Sequence {
                log_bound: log + log_onward,
                serial: self.serial,
                before: tree.len() as u32 - 1,
                sight,
                steps: sequence.steps + 1,
                log,
                states,
            });
        })?;
        self.effort += extension.effort;
        self.log_omitted = self.log_omitted.max(sequence.log_bound.min(sequence.log + extension.log_omitted));
        self.children.sort_unstable();
        Ok(())
    }

    /// The child to go on with at once, if any is as good as its parent.
    fn take_best_child(&mut self, parent: &Sequence<C::States>, is_greedy: bool) -> Option<Sequence<C::States>> {
        let tie = tie(parent.log_bound);
        // An end that ties with going on comes first, or a loop that is all but certain would never be left.
        let must_end = is_greedy && (self.greedy_steps > 200 || !C::IS_WHOLE && self.greedy_steps > 0);
        let end =
            self.children.iter().position(|child| child.sight == NextStep::END && (child.log_bound >= tie || must_end));
        let mut best = end.or(self.children.len().checked_sub(1))?;
        if is_greedy {
            // A bound that knows no data can lead round a loop for ever, and chance cannot.
            if !C::IS_WHOLE && !self.greedy_sights.insert(self.children[best].sight) {
                let weights =
                    self.children.iter().map(|child| libm::exp(child.log_bound - self.children[best].log_bound));
                let total: f64 = weights.clone().sum();
                best = self.dice.pick(weights.map(|weight| weight / total));
            }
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
        // A sequence has room for one state of a chain in itself.
        let within = if C::IS_WHOLE { self.open.len() } else { 0 };
        self.states_claim.resize(self.held.saturating_sub(within) * C::STATE_BYTES)
    }

    /// Gives up all but the best open sequences, once there are many more.
    fn prune(&mut self, needed: usize) {
        if self.open.len() <= needed.saturating_mul(2).saturating_add(1000) {
            return;
        }
        let mut kept = std::mem::take(&mut self.open).into_vec();
        let (_, best_dropped, _) = kept.select_nth_unstable_by(needed, |a, b| b.cmp(a));
        self.log_omitted = self.log_omitted.max(best_dropped.log_bound);
        kept.truncate(needed);
        self.held = kept.iter().map(|sequence| C::held(&sequence.states)).sum();
        self.open = kept.into();
    }
}

/// The least logarithm that only rounding tells from this one.
fn tie(log: f64) -> f64 {
    log - 1e-12 * (1.0 - log)
}

/// All of use is reached only when no scenario is left.
fn reaches(found: f64, wanted: f64) -> bool {
    found >= wanted * (1.0 - 1e-12) && wanted < 1.0
}

fn mass_unproven(wanted: f64, scenarios: usize, found: f64) -> Diagnostic {
    let message = format!(
        "the chain of this model does not fit, and without it no scenarios can be shown to make up {} of all use",
        percent(wanted)
    );
    let found = format!("the {} that were found make up {}", count(scenarios as u64), percent_down(found, 3));
    Diagnostic::general(message).note("note", found).help("ask for less, or use --most-likely, or raise --max-states")
}
