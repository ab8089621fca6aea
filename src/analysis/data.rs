//! The steady state of the data, and of the chain's own states.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::figure::most_used_first;
use super::{Estimated, Figure, Usage, held, objects};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::display::list;
use crate::base::job::Job;
use crate::chain::{Chain, START, StateId};
use crate::machine::{Binding, Machine, Mark, UNSET};
use crate::model::{Tally, Variable, VariableId};

/// The chain that follows one variable may have the limit of states, divided by this.
const WATCHING: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct DataRow {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    pub values: Vec<ValueRow>,
    /// Why there are no values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ValueRow {
    pub value: String,
    /// The part of all steps before which the variable has this value.
    #[serde(flatten, serialize_with = "super::keyed::share")]
    pub share: Figure,
}

/// Of each variable that has one.
pub fn steady_state(machine: &Machine, usage: &Usage) -> Result<Vec<DataRow>, Diagnostic> {
    let job = usage.solver.job;
    let variables = &machine.model.variables;
    let globals: Vec<VariableId> = machine.model.steady_variables().collect();
    let errors = if globals.is_empty() { Default::default() } else { usage.placed_errors()? };
    let held = usage.solver.each(&globals, |&id| held::steps_by_value(machine, usage, &errors, id))?;
    // Data that costs the figures nothing must not hold them up here. Each chain that does not fit lowers the limit.
    let least = (4 * usage.chain.states()).min(job.max_states);
    let mut watching = Job { max_states: (job.max_states / WATCHING).max(least), ..job.clone() };
    let mut rows = Vec::new();
    for (id, held) in globals.into_iter().zip(held) {
        let Variable { name, .. } = &variables[id];
        let (steps, withheld) = match held.map_or_else(|| watch(machine, id, &watching), Ok) {
            Ok(steps) => (steps, None),
            Err(why) => {
                watching.max_states = (watching.max_states / 4).max(least);
                (BTreeMap::new(), Some(format!("with `{name}` followed throughout, {why}")))
            }
        };
        let row = |(value, steps): (i64, Figure)| ValueRow {
            value: machine.show(id, value),
            share: steps.part_of(usage.mean),
        };
        rows.push(DataRow {
            name: name.clone(),
            estimated: None,
            values: steps.into_iter().map(row).collect(),
            withheld,
        });
        // A cancelled job must not pass for a withheld row.
        job.progress.advance(0)?;
    }
    Ok(rows)
}

/// The steps before which a variable holds each value, from a chain of its own in which it always matters.
fn watch(machine: &Machine, variable: VariableId, job: &Job) -> Result<BTreeMap<i64, Figure>, String> {
    let watching = Machine::new(
        machine.model.clone(),
        Binding { watched: Some(variable), traced: false, ..machine.binding.for_figures() },
    )
    .map_err(|errors| list(errors, "and"))?;
    let too_large = |_| "the chain is too large to solve for it alone (--max-states)".to_string();
    let (chain, _) = Chain::build(&watching, job).map_err(too_large)?;
    let usage = Usage::solve(&chain, |_| false, job).map_err(|error| error.to_string())?;
    let mut counts = BTreeMap::new();
    for (mark, count) in usage.counts() {
        if let Mark::Holds(bytes) = mark {
            counts.insert(i64::from_le_bytes(bytes), count);
        }
    }
    Ok(counts)
}

#[derive(Clone, Debug, Serialize)]
pub struct ChainStateRow {
    /// The choice or step that comes next, as it is written.
    pub at: String,
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The data that can still matter.
    pub data: IndexMap<String, String>,
    pub visits: Figure,
    /// The part of all steps that are taken from it.
    pub share: Figure,
}

/// The figures of a state of the chain. Its row is made only when it is wanted, since there may be millions.
pub struct ChainState {
    state: StateId,
    visits: Figure,
    share: Figure,
}

/// Every state of the chain but the start and the exit, the most visited first.
pub fn chain_states(usage: &Usage) -> Vec<ChainState> {
    let chain = usage.chain;
    let states =
        most_used_first(START + 1..chain.states() as StateId, |&state| Figure::exact(usage.visits[state as usize]));
    let figures = |state| ChainState {
        state,
        visits: usage.expected(state..state + 1, |_, _| 1.0),
        share: usage.expected(state..state + 1, |_, arc| chain.length(arc)).part_of(usage.mean),
    };
    states.into_iter().map(figures).collect()
}

impl ChainState {
    pub fn row(&self, machine: &Machine, tally: &Tally, chain: &Chain, sources: &Sources) -> ChainStateRow {
        let model = &*machine.model;
        let node = chain.node_of(self.state);
        let is_known = |slot| !chain.stands_in(self.state, slot);
        let shown = |slot, value| {
            if value != UNSET && !is_known(slot) { "any value".into() } else { machine.show(slot, value) }
        };
        let span = machine.node(node).span;
        ChainStateRow {
            at: sources.slice(span).to_string(),
            line: sources.line(span),
            profile: machine.bound_profile(node).profile.map(|profile| model.profiles[profile].name.clone()),
            data: objects::described(model, tally, chain.live(self.state), is_known, shown),
            visits: self.visits,
            share: self.share,
        }
    }
}
