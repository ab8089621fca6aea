//! Every walk through a graph with its data: what values the variables take, and whether each walk can end.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::variables::Variables;
use super::{Arc, Graph};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::import::Outcome;

/// A model has several states for each one here, and each here costs more memory.
const SHARE_OF_LIMIT: usize = 10;

/// The states of the walks, each a node with the data on leaving it. The first is where all begin.
pub(super) struct Walks {
    node: Vec<usize>,
    next: Vec<Vec<u32>>,
}

/// The states that are explored before a stated bound is imposed on every counter.
const STATES_WITHOUT_BOUND: usize = 2_000_000;

/// Each a node with its data.
type States = IndexSet<(usize, Vec<i64>), FxBuildHasher>;

/// Runs the scripts of an arc and of its target, and gives the number of the state that this leads to.
fn take(graph: &Graph, variables: &mut Variables, arc: &Arc, mut data: Vec<i64>, states: &mut States) -> u32 {
    variables.run(&arc.visit.actions, &mut data);
    variables.run(&graph.nodes[arc.target].visit.actions, &mut data);
    states.insert_full((arc.target, data)).0 as u32
}

impl Walks {
    /// As [`Walks::explore`]. Only a counter that proves to have no end of its own is held to `bound`.
    pub(super) fn explore_within(
        graph: &Graph,
        variables: &mut Variables,
        bound: Option<u64>,
        job: &Job,
    ) -> Outcome<Walks> {
        if let Some(bound) = bound {
            let trial = Job { max_states: job.max_states.min(STATES_WITHOUT_BOUND), ..job.clone() };
            let too_many = Walks::explore(graph, variables, &trial).is_err();
            variables.impose(bound, too_many);
        }
        Walks::explore(graph, variables, job)
    }

    /// Leaves in `variables` the values that each takes.
    pub(super) fn explore(graph: &Graph, variables: &mut Variables, job: &Job) -> Outcome<Walks> {
        let mut states = States::default();
        let mut next = Vec::new();
        let limit = (job.max_states / SHARE_OF_LIMIT).max(graph.nodes.len());
        let initial = variables.begin();
        take(graph, variables, &graph.entry, initial, &mut states);
        while let Some((node, data)) = states.get_index(next.len()).cloned() {
            if states.len() > limit {
                let error =
                    Diagnostic::general(format!("the model's variables give it over {} states", count(limit as u64)));
                return Err(error
                    .note("widest", variables.widest())
                    .help("stop the counters sooner with --bound, or raise --max-states"));
            }
            let node = &graph.nodes[node];
            let mut targets = Vec::new();
            for (arcs, data) in [(&node.jumps, data.clone()), (&node.arcs, variables.after_staying(&data))] {
                let holds = |arc: &&Arc| arc.guard.as_ref().is_none_or(|guard| variables.value(guard, &data) != 0.0);
                let enabled: Vec<_> = arcs.iter().filter(holds).collect();
                let rest = 1.0 - enabled.iter().filter_map(|arc| arc.weight).sum::<f64>();
                for arc in enabled.into_iter().filter(|arc| arc.weight.map_or(rest > 1e-15, |weight| weight > 0.0)) {
                    targets.push(take(graph, variables, arc, data.clone(), &mut states));
                }
            }
            next.push(targets);
        }
        Ok(Walks { node: states.into_iter().map(|(node, _)| node).collect(), next })
    }

    pub(super) fn nodes(&self) -> BTreeSet<usize> {
        self.node.iter().copied().collect()
    }

    /// Whether every walk can get to where nothing leads on, or to `home`. A deadlock is the model's check to report.
    pub(super) fn all_end(&self, home: Option<usize>) -> bool {
        // Forward, to find the states that are reached without coming home, and those at which a walk can end.
        let mut predecessors = vec![vec![]; self.node.len()];
        let mut can_end = Vec::new();
        let mut in_doubt = vec![false; self.node.len()];
        in_doubt[0] = true;
        let mut pending = vec![0];
        while let Some(state) = pending.pop() {
            if self.next[state].is_empty() {
                can_end.push(state);
            }
            for target in self.next[state].iter().map(|&target| target as usize) {
                if Some(self.node[target]) == home {
                    can_end.push(state);
                    continue;
                }
                predecessors[target].push(state);
                if !in_doubt[target] {
                    in_doubt[target] = true;
                    pending.push(target);
                }
            }
        }
        // Backward, to clear each state that leads to one of those.
        while let Some(state) = can_end.pop() {
            if in_doubt[state] {
                in_doubt[state] = false;
                can_end.extend(&predecessors[state]);
            }
        }
        !in_doubt.contains(&true)
    }
}
