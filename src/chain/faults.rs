//! The errors that exploring a model finds, each with the shortest steps that get there.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::components::Components;
use super::{Arc, Chain, START, StateId};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, counted, list};
use crate::base::ids::{TiVec, ti_vec};
use crate::machine::{Label, Machine, Mark};
use crate::model::VariableId;

/// Exploration is breadth first, so the shortest way to a place is among the first few.
const WITNESSES: usize = 64;

struct Fault {
    state: StateId,
    error: Diagnostic,
    /// The way on from that state.
    marks: Vec<Mark>,
    label: Option<Label>,
}

#[derive(Default)]
pub struct Faults {
    by_place: BTreeMap<Option<Span>, Vec<Fault>>,
    /// In order. A use that fails counts as one that ends.
    states: Vec<StateId>,
}

impl Faults {
    pub fn add(&mut self, state: StateId, error: Diagnostic, marks: &[Mark], label: Option<&Label>) {
        if self.states.last() != Some(&state) {
            self.states.push(state);
        }
        let known = self.by_place.entry(error.span()).or_default();
        if known.len() < WITNESSES {
            known.push(Fault { state, error, marks: marks.to_vec(), label: label.cloned() });
        }
    }

    pub fn first(&self) -> Option<StateId> {
        self.states.first().copied()
    }

    /// All errors of a chain whose first `explored` states have their arcs.
    pub fn report(
        mut self,
        chain: &Chain,
        machine: &Machine,
        components: &Components,
        explored: usize,
    ) -> Vec<Diagnostic> {
        let mut leaves = vec![false; components.count];
        for (state, &component) in components.of.iter().enumerate() {
            let leave = |arc: &Arc| components.of.get(arc.target as usize) != Some(&component);
            leaves[component as usize] =
                leaves[component as usize] || state >= explored || chain.from(state as StateId).iter().any(leave);
        }
        self.states.iter().for_each(|&state| leaves[components.of[state as usize] as usize] = true);
        let span = |state: usize| machine.node(machine.node_of(chain.key(state as StateId))).span;
        if chain.has_silence() {
            let silent = chain.components_by(|arc| chain.is_silent(arc));
            let mut reported = vec![false; silent.count];
            for (state, &circle) in silent.of.iter().enumerate() {
                let stays = |arc: &Arc| chain.is_silent(arc) && silent.of.get(arc.target as usize) == Some(&circle);
                if chain.from(state as StateId).iter().any(stays)
                    && !std::mem::replace(&mut reported[circle as usize], true)
                {
                    self.add(state as StateId, crate::machine::circle(span(state)), &[], None);
                    leaves[components.of[state] as usize] = true;
                }
            }
        }
        for (state, &component) in components.of.iter().enumerate() {
            if !std::mem::replace(&mut leaves[component as usize], true) {
                let error = Diagnostic::error(span(state), "from here the use can never end")
                    .label("every way on comes back here");
                self.add(
                    state as StateId,
                    error.help("give the loop a way out that the data allows: `break`, `goto`, `return` or `quit`"),
                    &[],
                    None,
                );
            }
        }
        if self.by_place.is_empty() {
            return vec![];
        }
        let ways = chain.shortest_ways();
        let shortest = |faults: Vec<Fault>| {
            faults.into_iter().min_by_key(|fault| ways[fault.state as usize].0 + u32::from(fault.label.is_some()))
        };
        let located = self.by_place.into_values().filter_map(shortest).map(|fault| {
            let mut script = chain.script(chain.way_to(fault.state, &ways));
            script.marks.extend(fault.marks);
            script.labels.extend(fault.label);
            script.locate(machine, fault.error)
        });
        located.collect()
    }
}

impl Chain {
    /// For each state, the fewest steps from the start, and the last arc of such a way.
    pub fn shortest_ways(&self) -> Vec<(u32, u32)> {
        let mut ways = vec![(u32::MAX, 0); self.states()];
        ways[START as usize].0 = 0;
        let mut open = VecDeque::from([START]);
        while let Some(state) = open.pop_front() {
            for (index, arc) in self.arc_range(state).zip(self.from(state)) {
                let steps = ways[state as usize].0 + u32::from(!self.is_silent(arc));
                if let Some(way) = ways.get_mut(arc.target as usize).filter(|way| steps < way.0) {
                    *way = (steps, index as u32);
                    if self.is_silent(arc) { open.push_front(arc.target) } else { open.push_back(arc.target) }
                }
            }
        }
        ways
    }

    /// The arcs from the start to a state, along [`Self::shortest_ways`].
    pub fn way_to(&self, mut state: StateId, ways: &[(u32, u32)]) -> Vec<usize> {
        let mut arcs = Vec::new();
        while state != START {
            arcs.push(ways[state as usize].1 as usize);
            state = self.source(ways[state as usize].1 as usize);
        }
        arcs.reverse();
        arcs
    }
}

/// Names the variables that take most values among the states found.
pub fn too_large(machine: &Machine, keys: &[u64], by_states: bool, limit: usize) -> Diagnostic {
    let model = &machine.model;
    let mut values: TiVec<VariableId, _> = ti_vec![HashSet::new(); model.variables.len()];
    let (states, sample) = (keys.chunks_exact(machine.width()), 500_000);
    // An odd stride does not fall in step with a variable that alternates.
    let stride = if states.len() > sample { (states.len() / sample) | 1 } else { 1 };
    for (slot, value) in states.step_by(stride).flat_map(|key| machine.live(key)) {
        values.get_mut(slot).map(|values| values.insert(value));
    }
    let mut widest: Vec<_> =
        model.variables.iter().zip(values.iter().map(HashSet::len)).filter(|(_, values)| *values > 1).collect();
    widest.sort_by_key(|(_, values)| std::cmp::Reverse(*values));
    let limit = count(limit as u64);
    let message = if by_states {
        format!("the model has more than {limit} states (--max-states)")
    } else {
        format!("the model has more ways from step to step than a limit of {limit} states allows (--max-states)")
    };
    let named = widest
        .iter()
        .take(5)
        .map(|(variable, values)| format!("`{}` takes {} or more", variable.name, counted(*values as u64, "value")));
    let error = match widest.first() {
        Some((variable, _)) => Diagnostic::error(variable.span, message)
            .label("this takes the most values")
            .note("note", list(named, "and")),
        None => Diagnostic::general(message),
    };
    error
        .help("narrow the ranges, count in larger units, or use a pool; `generate --random` and `run` work at any size")
}
