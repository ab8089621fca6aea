//! The errors that exploring a model finds, each with the shortest steps that get there.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::components::Components;
use super::{Arc, Chain, StateId};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, counted, list, number};
use crate::base::ids::{TiVec, ti_vec};
use crate::machine::{Label, Machine, Mark, Packing, circle};
use crate::model::{Model, Tally, VariableId, multisets};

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
pub(super) struct Faults {
    by_place: BTreeMap<Option<Span>, Vec<Fault>>,
    /// In order. A use that fails counts as one that ends.
    states: Vec<StateId>,
}

impl Faults {
    pub(super) fn add(&mut self, state: StateId, error: Diagnostic, marks: &[Mark], label: Option<&Label>) {
        if self.states.last() != Some(&state) {
            self.states.push(state);
        }
        let known = self.by_place.entry(error.span()).or_default();
        if known.len() < WITNESSES {
            known.push(Fault { state, error, marks: marks.to_vec(), label: label.cloned() });
        }
    }

    pub(super) fn first(&self) -> Option<StateId> {
        self.states.first().copied()
    }

    /// All errors of a chain whose first `explored` states have their arcs.
    pub(super) fn report(
        mut self,
        chain: &Chain,
        machine: &Machine,
        components: &Components,
        explored: usize,
    ) -> Vec<Diagnostic> {
        // Whether each component has a way out. One that has an error already needs no other.
        let mut can_leave = vec![false; components.count];
        for (state, &component) in components.of.iter().enumerate() {
            let leaves = |arc: &Arc| components.of.get(arc.target as usize) != Some(&component);
            let can_leave = &mut can_leave[component as usize];
            *can_leave = *can_leave || state >= explored || chain.from(state as StateId).iter().any(leaves);
        }
        for &state in &self.states {
            can_leave[components.of[state as usize] as usize] = true;
        }
        let span = |state: StateId| machine.node(chain.node_of(state)).span;
        for state in silent_circles(chain) {
            self.add(state, circle(span(state)), &[], None);
            can_leave[components.of[state as usize] as usize] = true;
        }
        for (state, &component) in (0..).zip(&components.of) {
            if !can_leave[component as usize] {
                self.add(state, never_ends(span(state)), &[], None);
                can_leave[component as usize] = true;
            }
        }
        self.located(chain, machine)
    }

    /// One error for each place in the model: the one that the fewest steps lead to, with those steps.
    fn located(self, chain: &Chain, machine: &Machine) -> Vec<Diagnostic> {
        if self.by_place.is_empty() {
            return vec![];
        }
        let ways = chain.shortest_ways();
        let steps_to = |fault: &Fault| ways[fault.state as usize].0 + u32::from(fault.label.is_some());
        let mut errors = Vec::new();
        for faults in self.by_place.into_values() {
            let Some(fault) = faults.into_iter().min_by_key(steps_to) else { continue };
            let script = chain.script_and(machine, chain.way_to(fault.state, &ways), &fault.marks, fault.label);
            errors.push(script.locate(machine, fault.error));
        }
        errors
    }
}

/// The first state of each circle of silent arcs.
fn silent_circles(chain: &Chain) -> Vec<StateId> {
    if !chain.has_silence() {
        return vec![];
    }
    let silent = chain.components_by(|arc| chain.is_silent(arc));
    let mut reported = vec![false; silent.count];
    let mut firsts = Vec::new();
    for (state, &component) in (0..).zip(&silent.of) {
        let stays = |arc: &Arc| chain.is_silent(arc) && silent.of.get(arc.target as usize) == Some(&component);
        if !reported[component as usize] && chain.from(state).iter().any(stays) {
            reported[component as usize] = true;
            firsts.push(state);
        }
    }
    firsts
}

fn never_ends(span: Span) -> Diagnostic {
    Diagnostic::error(span, "from here the use can never end")
        .label("every way on comes back here")
        .help("give the loop a way out that the data allows: `break`, `goto`, `return` or `quit`")
}

/// Names the variables that take most values among the states found. A collection counts as one.
pub(super) fn too_large(model: &Model, packing: &Packing, keys: &[u64], by_states: bool, limit: usize) -> Diagnostic {
    let mut values: TiVec<VariableId, _> = ti_vec![FxHashSet::default(); model.variables.len()];
    let states = keys.chunks_exact(packing.width());
    let sample = 100_000;
    // An odd stride does not fall in step with a variable that alternates.
    let stride = if states.len() > sample { (states.len() / sample) | 1 } else { 1 };
    let tally = Tally::new(model);
    for (slot, value) in states.step_by(stride).flat_map(|key| tally.values(packing.live(key))) {
        if let Some(values) = values.get_mut(tally.first(slot)) {
            values.insert(value);
        }
    }
    let mut widest: Vec<_> = values.keys().filter_map(|variable| width(model, &tally, &values, variable)).collect();
    widest.sort_by(|a, b| b.values.total_cmp(&a.values));
    let limit = count(limit as u64);
    let message = if by_states {
        format!("the model has more than {limit} states (--max-states)")
    } else {
        format!("the model has more ways from step to step than a limit of {limit} states allows (--max-states)")
    };
    let named = widest.iter().take(5).map(|width| &width.text);
    let error = match widest.first() {
        Some(width) => {
            Diagnostic::error(width.span, message).label("this takes the most values").note("note", list(named, "and"))
        }
        None => Diagnostic::general(message),
    };
    error.help("`usecast check --explain-size` says what multiplies the states, and what to write instead")
}

struct Width {
    span: Span,
    values: f64,
    text: String,
}

/// There is none for a variable with one value, or for a part of a collection or a link to one.
fn width(
    model: &Model,
    tally: &Tally,
    seen: &TiVec<VariableId, FxHashSet<i64>>,
    variable: VariableId,
) -> Option<Width> {
    let name = tally.name(variable);
    let (values, text) = match tally.collection(variable) {
        Some(class) => {
            let most = *seen[variable].iter().max()?;
            let kinds = tally.kinds(class, |attribute| seen[attribute].len());
            let room = model.existence(class).len() as u64;
            let kind = if kinds > 1.0 { format!(", of {} kinds or more", number(kinds)) } else { String::new() };
            // Up to n objects of k kinds are just n of k + 1, where one kind does not exist.
            (multisets(kinds + 1.0, most as usize), format!("`{name}` has up to {}{kind}", counted(room, "object")))
        }
        None if tally.member(variable).is_some() || tally.linked(variable).is_some() => return None,
        None => {
            let values = seen[variable].len();
            let (what, unit) = if model.lanes.contains(&variable) {
                (format!("{name} waits at"), "place")
            } else if model.interrupts.iter().any(|it| it.position == variable) {
                (format!("`{name}` interrupts at"), "place")
            } else {
                (format!("`{name}` takes"), "value")
            };
            (values as f64, format!("{what} {} or more", counted(values as u64, unit)))
        }
    };
    (values > 1.0).then_some(Width { span: model.variables[variable].span, values, text })
}
