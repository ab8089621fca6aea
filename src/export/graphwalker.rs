//! GraphWalker's JSON: an edge for each transition, named as a test method would be.
//!
//! GraphWalker runs only named elements, so the states, and the transitions without a step, have no name.

use std::io::{self, Write};

use heck::ToUpperCamelCase;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{Transition, View, state_name};
use crate::chain::{EXIT, START};
use crate::model::SYSTEM_ACTOR;

pub(super) const CAVEAT: &str =
    "GraphWalker draws weights in whole percents, so its walks only come near these probabilities";

/// For each step, the name of a method that no other has.
fn method_names(view: &View) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let mut methods = Vec::new();
    for (place, step) in view.steps.values().enumerate() {
        let prefix = if view.model.steps[step.step].actor == SYSTEM_ACTOR { "v" } else { "e" };
        let name = format!("{prefix}_{}", step.text.to_upper_camel_case());
        methods.push(if taken.insert(name.clone()) { name } else { format!("{name}_{place}") });
    }
    methods
}

fn properties(view: &View, step: usize, transition: &Transition) -> Value {
    let name = &view.steps[step];
    let mut properties = json!({"usecast.actor": name.actor, "usecast.text": name.text});
    if let Some(lane) = name.lane {
        properties["usecast.lane"] = json!(lane);
    }
    if let Some(time) = transition.time() {
        properties["usecast.takes"] = json!(time.takes);
        properties["usecast.costs"] = json!(time.costs);
    }
    if let Some(severity) = transition.severity {
        properties["usecast.severity"] = json!(severity);
    }
    properties
}

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let methods = method_names(view);
    writeln!(out, "{{\"models\": [{{\n  \"name\": {},", json!(view.model.name))?;
    writeln!(out, "  \"generator\": \"weighted_random(reached_vertex(Exit))\",")?;
    let remarks = view.remarks();
    if !remarks.is_empty() {
        writeln!(out, "  \"properties\": {},", json!({"description": remarks.join(" ")}))?;
    }
    writeln!(out, "  \"startElementId\": \"{}\",\n  \"vertices\": [", state_name(START))?;
    for state in view.states() {
        writeln!(out, "    {},", json!({"id": state_name(state)}))?;
    }
    // The generator needs a name to stop at, and the property keeps that from being a step on import.
    let exit = json!({"id": state_name(EXIT), "name": state_name(EXIT), "properties": {"usecast.actor": "System", "usecast.text": ""}});
    write!(out, "    {exit}\n  ],\n  \"edges\": [")?;
    let mut count = 0;
    for state in view.states() {
        let transitions = view.transitions(state);
        // GraphWalker aborts where weights miss one by a rounding error, so the likeliest edge takes the rest.
        let likeliest = (0..transitions.len()).max_by(|&a, &b| transitions[a].1.total_cmp(&transitions[b].1));
        for (index, (transition, chance)) in transitions.iter().enumerate() {
            let mut edge = json!({"id": format!("e{count}"), "sourceVertexId": state_name(state), "targetVertexId": state_name(transition.target)});
            if let Some(step) = transition.step {
                edge["name"] = json!(methods[step]);
                edge["properties"] = properties(view, step, transition);
            }
            if Some(index) != likeliest {
                edge["weight"] = json!(chance);
            }
            if !transition.covers.is_empty() {
                edge["requirements"] = json!(transition.covers);
            }
            write!(out, "{}\n    {edge}", if count == 0 { "" } else { "," })?;
            count += 1;
        }
    }
    writeln!(out, "\n  ]\n}}]}}")
}
