//! What can be known of a use from its steps alone: the states that fit them, each with its probability.
//!
//! This is the forward pass. It sums a scenario's probability over every path and profile that shows it, and it
//! needs no chain. Probabilities are kept as logarithms, so a long use loses nothing to underflow.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_128;

use super::walk::MAX_SILENT_CHOICES;
use super::{Chances, Label, NodeId, Walk, faults};
use crate::base::diagnostic::Diagnostic;

/// The states that may fit one sequence of steps.
const MAX_HIDDEN: usize = 1_000_000;
/// A belief of up to so many walks is cheap to keep whole.
const FEW: usize = 64;
/// The chance of a step that a larger one may leave out when it is kept.
const RARE: f64 = 1e-4;

#[derive(Clone)]
pub struct Belief<'m> {
    /// Each stands at a step or at the end, with the logarithm of its probability. Those total 1.
    /// Its marks are those of one path to it since the latest step.
    pub walks: Vec<(Walk<'m>, f64)>,
    /// Whether several paths showed the latest step, or met after it.
    pub hides_paths: bool,
    /// Without marks, n optional steps in a row cost n to spread over, and not n².
    keeps_marks: bool,
    /// The walks that it was spread from, if it is unmarked and they are few.
    origin: Option<Vec<(Walk<'m>, f64)>>,
}

impl<'m> Belief<'m> {
    /// Before the first step of this walk.
    pub fn new(walk: Walk<'m>) -> Result<Self, Diagnostic> {
        Self::spread(vec![(walk, 0.0)]).map(|(belief, _)| belief)
    }

    /// Likewise, for whoever needs only the probabilities.
    pub fn unmarked(walk: Walk<'m>) -> Result<Self, Diagnostic> {
        Self::spread_keeping(vec![(walk, 0.0)], false).map(|(belief, _)| belief)
    }

    /// Runs each walk on to its next steps, through every choice, and gives the logarithm of their total too.
    pub fn spread(walks: Vec<(Walk<'m>, f64)>) -> Result<(Self, f64), Diagnostic> {
        Self::spread_keeping(walks, true)
    }

    fn spread_keeping(mut walks: Vec<(Walk<'m>, f64)>, keeps_marks: bool) -> Result<(Self, f64), Diagnostic> {
        let origin = (!keeps_marks && walks.len() <= FEW).then(|| walks.clone());
        let has_several = walks.len() > 1;
        let total = log_sum(walks.iter().map(|(_, log)| *log));
        for (_, log) in &mut walks {
            *log -= total;
        }
        let (mut settled, mut choosing) = (Merged::default(), Merged::default());
        let mut room = Chances::new();
        let mut work = 0;
        // Merging after each choice keeps many choices in a row from multiplying.
        while !walks.is_empty() {
            settled.walks.reserve(walks.len());
            settled.alone.reserve(walks.len().min(1024));
            for (mut walk, log) in walks.drain(..) {
                let at_choice = walk.settle()?.is_some();
                if !keeps_marks {
                    walk.marks.clear();
                }
                if at_choice { &mut choosing } else { &mut settled }.add(walk, log);
            }
            for (mut walk, log) in choosing.drain() {
                let Some(choose) = walk.settle()? else { continue };
                let chances = walk.chances(choose, &mut room)?;
                // The branches of a wide choice mostly have one chance.
                let mut latest = (1.0, 0.0);
                for (&(mark, next), &chance) in choose.branches.iter().zip(chances).filter(|(_, chance)| **chance > 0.0)
                {
                    if chance != latest.0 {
                        latest = (chance, libm::log(chance));
                    }
                    let mut taken = Walk { node: next, ..walk.clone() };
                    taken.marks.extend(keeps_marks.then_some(mark));
                    walks.push((taken, log + latest.1));
                }
                // Each path carries its marks, so a long one costs more.
                work += 1 + walk.marks.len() / 16;
                if work > 10 * MAX_SILENT_CHOICES || settled.walks.len() + walks.len() > MAX_HIDDEN {
                    return Err(faults::too_many_ways(&walk.machine.model, walk.machine.node(walk.node).span));
                }
            }
        }
        let hides_paths = has_several || settled.has_merged || choosing.has_merged;
        Ok((Belief { walks: settled.walks, hides_paths, keeps_marks, origin }, total))
    }

    /// The belief after one more step, and the logarithm of that step's probability. There is none if it cannot come.
    pub fn after(&self, label: &Label) -> Result<Option<(Self, f64)>, Diagnostic> {
        let mut fitting = Vec::new();
        for (walk, log) in &self.walks {
            let Some(step) = walk.step().filter(|step| step.is(label)) else { continue };
            let mut walk = walk.clone();
            let mut log = *log;
            for (placeholder, value) in step.placeholders.iter().zip(&label.values) {
                if log > f64::NEG_INFINITY {
                    log += libm::log(walk.machine.offer(walk.node, placeholder, &walk.data)?.chance(value));
                    walk.data.draw(placeholder, value);
                }
            }
            if log > f64::NEG_INFINITY {
                walk.leave(step);
                walk.marks.clear();
                fitting.push((walk, log));
            }
        }
        if fitting.is_empty() {
            return Ok(None);
        }
        Self::spread_keeping(fitting, self.keeps_marks).map(Some)
    }

    /// The logarithm of the probability that the use ends here.
    pub fn log_end(&self) -> f64 {
        log_sum(self.walks.iter().filter(|(walk, _)| walk.step().is_none()).map(|(_, log)| *log))
    }

    /// Equal for beliefs that have the same future. A long one is hashed to 128 bits.
    pub fn key(&self) -> Vec<u64> {
        let Some((first, _)) = self.walks.first() else { return Vec::new() };
        let mut key = Vec::with_capacity(self.walks.len() * (first.machine.packing().width() + 1));
        for (walk, log) in &self.walks {
            walk.pack(&mut key);
            key.push(log.to_bits());
        }
        if key.len() <= FEW {
            return key;
        }
        let hash = xxh3_128(Vec::from_iter(key.iter().map(|word| word.to_le_bytes())).as_flattened());
        vec![hash as u64, (hash >> 64) as u64]
    }
}

/// A belief that is kept only to take steps from it, in little memory.
///
/// Before n optional steps there are n walks, of which few are likely. Only those are kept, and a rare step spreads
/// the belief again.
pub struct KeptBelief<'m>(Belief<'m>);

impl<'m> KeptBelief<'m> {
    pub fn new(mut belief: Belief<'m>) -> Self {
        let Some(origin) = belief.origin.take().filter(|_| belief.walks.len() > FEW) else { return KeptBelief(belief) };
        let least = libm::log(RARE);
        let step = |walk: &Walk| walk.step().map(|step| step.kind);
        let likely: FxHashSet<_> =
            belief.walks.iter().filter(|(_, log)| *log > least).map(|(walk, _)| step(walk)).collect();
        let is_kept = |(walk, _): &(Walk, f64)| likely.contains(&step(walk));
        let left_out = belief.walks.iter().filter(|walk| !is_kept(walk));
        // Many rare steps can be likely together.
        if left_out.clone().count() > FEW && libm::exp(log_sum(left_out.map(|(_, log)| *log))) < 10.0 * RARE {
            belief.walks = belief.walks.iter().filter(|walk| is_kept(walk)).cloned().collect();
            belief.origin = Some(origin);
        }
        KeptBelief(belief)
    }

    /// As [`Belief::after`].
    pub fn after(&self, label: &Label) -> Result<Option<(Belief<'m>, f64)>, Diagnostic> {
        match (self.0.after(label)?, &self.0.origin) {
            (None, Some(origin)) => Belief::spread_keeping(origin.clone(), false)?.0.after(label),
            (after, _) => Ok(after),
        }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let walks = self.0.walks.iter().chain(self.0.origin.iter().flatten());
        walks.map(|(walk, _)| 180 + 8 * walk.data.values.len() + 12 * walk.marks.capacity()).sum()
    }
}

/// Walks in the order in which they came. Those in one state become one, with the marks of the likelier.
#[derive(Default)]
struct Merged<'m> {
    walks: Vec<(Walk<'m>, f64)>,
    /// The place of the only walk at a node. Most have a node to themselves, and need no key.
    alone: FxHashMap<NodeId, Option<usize>>,
    by_key: FxHashMap<Vec<u64>, usize>,
    has_merged: bool,
}

impl<'m> Merged<'m> {
    fn add(&mut self, walk: Walk<'m>, log: f64) {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let key = |walk: &Walk| {
            let mut key = Vec::new();
            walk.pack(&mut key);
            // Walks that make a test must also agree in what they carry, or one would lose it.
            if walk.data.is_concrete() {
                let carried = walk.machine.packing().carried(walk.node).iter();
                key.extend(carried.map(|&variable| hasher.hash_one(&walk.data.concrete[variable])));
            }
            key
        };
        let mut place = self.walks.len();
        match self.alone.entry(walk.node) {
            Entry::Vacant(first) => _ = first.insert(Some(place)),
            Entry::Occupied(mut first) => {
                if let Some(first) = first.get_mut().take() {
                    self.by_key.insert(key(&self.walks[first].0), first);
                }
                place = *self.by_key.entry(key(&walk)).or_insert(place);
            }
        }
        let Some((known_walk, known_log)) = self.walks.get_mut(place) else { return self.walks.push((walk, log)) };
        self.has_merged = true;
        if log > *known_log {
            *known_walk = walk;
        }
        *known_log = log_sum([*known_log, log].into_iter());
    }

    fn drain(&mut self) -> impl Iterator<Item = (Walk<'m>, f64)> {
        self.alone.clear();
        self.by_key.clear();
        self.walks.drain(..)
    }
}

/// The logarithm of a sum, from those of its terms.
pub fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if largest == f64::NEG_INFINITY {
        largest
    } else {
        largest + libm::log(logs.map(|log| libm::exp(log - largest)).sum())
    }
}
