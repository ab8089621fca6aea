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
pub struct Walks {
    node: Vec<usize>,
    next: Vec<Vec<u32>>,
}

impl Walks {
    /// Leaves in `variables` the values that each takes.
    pub fn explore(graph: &Graph, variables: &mut Variables, job: &Job) -> Outcome<Walks> {
        let mut states = IndexSet::<(usize, Vec<i64>), FxBuildHasher>::default();
        let mut next = Vec::new();
        let limit = (job.max_states / SHARE_OF_LIMIT).max(graph.nodes.len());
        let take = |variables: &mut Variables, arc: &Arc, mut data: Vec<i64>, states: &mut IndexSet<_, _>| {
            variables.run(&arc.visit.actions, &mut data);
            variables.run(&graph.nodes[arc.target].visit.actions, &mut data);
            states.insert_full((arc.target, data)).0 as u32
        };
        let initial = variables.begin();
        take(variables, &graph.entry, initial, &mut states);
        while let Some((node, data)) = states.get_index(next.len()).cloned() {
            if states.len() > limit {
                let error =
                    Diagnostic::general(format!("the model's variables give it over {} states", count(limit as u64)));
                return Err(error
                    .note("widest", variables.widest())
                    .help("stop the counters sooner with --bound, or raise --max-states"));
            }
            let (node, mut targets) = (&graph.nodes[node], Vec::new());
            for (arcs, data) in [(&node.jumps, data.clone()), (&node.arcs, variables.after_staying(&data))] {
                let holds = |arc: &&Arc| arc.guard.as_ref().is_none_or(|guard| variables.value(guard, &data) != 0.0);
                let enabled: Vec<_> = arcs.iter().filter(holds).collect();
                let rest = 1.0 - enabled.iter().filter_map(|arc| arc.weight).sum::<f64>();
                for arc in enabled.into_iter().filter(|arc| arc.weight.map_or(rest > 1e-15, |weight| weight > 0.0)) {
                    targets.push(take(variables, arc, data.clone(), &mut states));
                }
            }
            next.push(targets);
        }
        Ok(Walks { node: states.into_iter().map(|(node, _)| node).collect(), next })
    }

    pub fn nodes(&self) -> BTreeSet<usize> {
        self.node.iter().copied().collect()
    }

    /// Whether every walk can get to where nothing leads on, or to `home`. A deadlock is the model's check to report.
    pub fn all_end(&self, home: Option<usize>) -> bool {
        let (mut before, mut ending) = (vec![vec![]; self.node.len()], Vec::new());
        let (mut open, mut pending) = (vec![false; self.node.len()], vec![0]);
        open[0] = true;
        while let Some(state) = pending.pop() {
            ending.extend(self.next[state].is_empty().then_some(state));
            for target in self.next[state].iter().map(|&target| target as usize) {
                if Some(self.node[target]) == home {
                    ending.push(state);
                    continue;
                }
                before[target].push(state);
                pending.extend((!std::mem::replace(&mut open[target], true)).then_some(target));
            }
        }
        while let Some(state) = ending.pop() {
            if std::mem::take(&mut open[state]) {
                ending.extend(&before[state]);
            }
        }
        !open.contains(&true)
    }
}
