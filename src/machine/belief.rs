//! What can be known of a use from its steps alone: the states that fit them, each with its probability.
//!
//! This is the forward pass. It sums a scenario's probability over every path and profile that shows it, and it
//! needs no chain. Probabilities are kept as logarithms, so a long use loses nothing to underflow.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use super::walk::MAX_SILENT_CHOICES;
use super::{Chances, Label, Walk, faults};
use crate::base::diagnostic::Diagnostic;

/// The states that may fit one sequence of steps.
const MAX_HIDDEN: usize = 1_000_000;

#[derive(Clone)]
pub struct Belief<'m> {
    /// Each stands at a step or at the end, with the logarithm of its probability. Those total 1.
    /// Its marks are those of one path to it since the latest step.
    pub walks: Vec<(Walk<'m>, f64)>,
    /// Without marks, n optional steps in a row cost n to spread over, and not n².
    keeps_marks: bool,
}

type Merged<'m> = IndexMap<Vec<u64>, (Walk<'m>, f64), FxBuildHasher>;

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
        let total = log_sum(walks.iter().map(|(_, log)| *log));
        for (_, log) in &mut walks {
            *log -= total;
        }
        let mut settled = Merged::default();
        let mut chances = Chances::new();
        let mut work = 0;
        // Merging after each choice keeps many choices in a row from multiplying.
        while !walks.is_empty() {
            let mut choosing = Merged::default();
            for (mut walk, log) in walks.drain(..) {
                let at_choice = walk.settle()?.is_some();
                if !keeps_marks {
                    walk.marks.clear();
                }
                merge(if at_choice { &mut choosing } else { &mut settled }, walk, log);
            }
            for (mut walk, log) in choosing.into_values() {
                let Some(choose) = walk.settle()? else { continue };
                walk.machine.chances(walk.node, choose, &walk.data, &mut chances)?;
                for (branch, chance) in choose.branches.iter().zip(&chances).filter(|(_, chance)| **chance > 0.0) {
                    let mut taken = walk.clone();
                    taken.take_branch(*branch);
                    walks.push((taken, log + libm::log(*chance)));
                }
                // Each path carries its marks, so a long one costs more.
                work += 1 + walk.marks.len() / 16;
                if work > 10 * MAX_SILENT_CHOICES || settled.len() + walks.len() > MAX_HIDDEN {
                    return Err(faults::endless(walk.machine.node(walk.node).span, "choices"));
                }
            }
        }
        Ok((Belief { walks: settled.into_values().collect(), keeps_marks }, total))
    }

    /// The belief after one more step, and the logarithm of that step's probability. There is none if it cannot come.
    pub fn after(&self, label: &Label) -> Result<Option<(Self, f64)>, Diagnostic> {
        let mut fitting = Vec::new();
        for (walk, log) in &self.walks {
            let Some(step) = walk.step().filter(|step| step.kind == label.step) else { continue };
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

    /// Equal for beliefs that have the same future.
    pub fn key(&self) -> Vec<u64> {
        let mut key = Vec::new();
        for (walk, log) in &self.walks {
            walk.pack(&mut key);
            key.push(log.to_bits());
        }
        key
    }
}

/// Walks in one state become one, with the marks of the likelier.
fn merge<'m>(merged: &mut Merged<'m>, walk: Walk<'m>, log: f64) {
    let mut key = Vec::new();
    walk.pack(&mut key);
    match merged.entry(key) {
        Entry::Vacant(place) => {
            place.insert((walk, log));
        }
        Entry::Occupied(mut place) => {
            let (known_walk, known_log) = place.get_mut();
            if log > *known_log {
                *known_walk = walk;
            }
            *known_log = log_sum([*known_log, log].into_iter());
        }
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
