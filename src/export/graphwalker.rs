//! GraphWalker's JSON: an edge for each transition, named as a test method would be.
//!
//! GraphWalker runs only named elements, so the states, and the transitions without a step, have no name.

use std::io::{self, Write};

use heck::ToUpperCamelCase;
use serde_json::json;

use super::{View, state_name};
use crate::chain::{EXIT, START};
use crate::model::SYSTEM_ACTOR;

pub const CAVEAT: &str = "GraphWalker draws weights in whole percents, so its walks only come near these probabilities";

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut taken = rustc_hash::FxHashSet::default();
    let method = |(index, step): (usize, &crate::model::StepKind)| {
        let name = format!(
            "{}_{}",
            if step.actor == SYSTEM_ACTOR { "v" } else { "e" },
            view.steps[index].1.to_upper_camel_case()
        );
        if taken.insert(name.clone()) { name } else { format!("{name}_{index}") }
    };
    let methods: Vec<_> = view.model.steps.iter().enumerate().map(method).collect();
    writeln!(out, "{{\"models\": [{{\n  \"name\": {},", json!(view.model.name))?;
    writeln!(out, "  \"generator\": \"weighted_random(reached_vertex(Exit))\",")?;
    writeln!(out, "  \"startElementId\": \"{}\",\n  \"vertices\": [", state_name(START))?;
    view.states().try_for_each(|state| writeln!(out, "    {},", json!({"id": state_name(state)})))?;
    // The generator needs a name to stop at, and the property keeps that from being a step on import.
    let exit = json!({"id": state_name(EXIT), "name": state_name(EXIT), "properties": {"usecast.actor": "System", "usecast.text": ""}});
    write!(out, "    {exit}\n  ],\n  \"edges\": [")?;
    let mut count = 0;
    for state in view.states() {
        let transitions = view.transitions(state);
        // GraphWalker aborts where weights miss one by a rounding error, so the likeliest edge takes the rest.
        let likeliest =
            (0..transitions.len()).max_by(|&a, &b| transitions[a].probability.total_cmp(&transitions[b].probability));
        for (index, transition) in transitions.iter().enumerate() {
            let mut edge = json!({"id": format!("e{count}"), "sourceVertexId": state_name(state), "targetVertexId": state_name(transition.target)});
            if let Some(step) = transition.step {
                edge["name"] = json!(methods[step]);
                edge["properties"] = json!({"usecast.actor": view.steps[step].0, "usecast.text": view.steps[step].1});
            }
            if Some(index) != likeliest {
                edge["weight"] = json!(transition.probability);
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
