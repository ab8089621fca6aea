//! The chain of a workload. A use of it is a round: the set-up, and then one execution.

use std::collections::{BTreeMap, VecDeque};

use crate::analysis::Usage;
use crate::chain::{Arc, Chain, EXIT, START};
use crate::machine::Mark;
use crate::model::StepId;

pub(super) struct Rounds {
    pub chain: Chain,
    /// For each state, whether the set-up is over.
    executing: Vec<bool>,
}

impl Rounds {
    pub(super) fn new(chain: Chain) -> Rounds {
        Rounds { executing: executing(&chain), chain }
    }

    /// Whether an arc's step, or the arc itself if it has none, belongs to the execution.
    pub(super) fn is_timed(&self, state: u32, arc: &Arc) -> bool {
        let mut before_step = self.chain.marks(arc).iter().take_while(|mark| !matches!(mark, Mark::Step(_)));
        self.executing[state as usize] || before_step.any(|mark| *mark == Mark::Execution)
    }

    /// How often a round takes each step in its set-up, and then each that is timed.
    pub(super) fn visits(&self, usage: &Usage) -> BTreeMap<(bool, StepId), f64> {
        let mut visits = BTreeMap::new();
        for (state, times) in (0..).zip(&usage.visits) {
            for arc in self.chain.from(state) {
                if let Some(label) = self.chain.label(arc) {
                    let step = (self.is_timed(state, arc), self.chain.labels[label].step);
                    *visits.entry(step).or_default() += times * self.chain.probability(arc);
                }
            }
        }
        visits
    }

    /// The fewest counted steps that an execution can take: a shortest path, on which other arcs have no length.
    pub(super) fn fewest_taken(&self, is_counted: impl Fn(StepId) -> bool) -> u64 {
        let chain = &self.chain;
        let mut seen = vec![false; chain.states()];
        let mut open = VecDeque::from([(START, 0)]);
        while let Some((state, taken)) = open.pop_front() {
            if state == EXIT {
                return taken;
            }
            if seen[state as usize] {
                continue;
            }
            seen[state as usize] = true;
            for arc in chain.from(state) {
                let is_timed = self.is_timed(state, arc);
                let step = chain.label(arc).map(|label| chain.labels[label].step);
                if is_timed && step.is_some_and(&is_counted) {
                    open.push_back((arc.target, taken + 1));
                } else if arc.target != EXIT || is_timed || chain.marks(arc).contains(&Mark::Execution) {
                    // A round that quits in its set-up is no execution.
                    open.push_front((arc.target, taken));
                }
            }
        }
        0
    }
}

/// The states that cannot be reached without passing the end of the set-up.
fn executing(chain: &Chain) -> Vec<bool> {
    let mut executing = vec![true; chain.states()];
    let mut open = vec![START];
    while let Some(state) = open.pop() {
        if !executing[state as usize] {
            continue;
        }
        executing[state as usize] = false;
        for arc in chain.from(state) {
            if arc.target != EXIT && !chain.marks(arc).contains(&Mark::Execution) {
                open.push(arc.target);
            }
        }
    }
    executing
}
