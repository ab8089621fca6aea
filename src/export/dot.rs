//! Graphviz: a node for each state, and an edge for each transition, dashed where it has no step.

use std::io::{self, Write};

use super::{View, one_line, probability, state_name};
use crate::base::display::percent;

fn escaped(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph \"{}\" {{", escaped(&view.model.name))?;
    writeln!(out, "  node [shape=circle, fontname=\"Helvetica\", fontsize=10];")?;
    writeln!(out, "  edge [fontname=\"Helvetica\", fontsize=10];")?;
    writeln!(out, "  Enter [style=bold];\n  Exit [shape=doublecircle];")?;
    for state in view.states() {
        for transition in view.transitions(state) {
            let step = transition.step.map(|step| escaped(&format!("{}: {}", view.steps[step].0, view.steps[step].1)));
            let chance = (transition.probability < 1.0).then(|| percent(transition.probability));
            let label = step.into_iter().chain(chance).collect::<Vec<_>>().join("\\n");
            let style = if transition.step.is_none() { ", style=dashed" } else { "" };
            let (from, to, exact) =
                (state_name(state), state_name(transition.target), probability(transition.probability));
            writeln!(out, "  {from} -> {to} [label=\"{label}\", probability=\"{exact}\"{style}];")?;
        }
    }
    writeln!(out, "}}")
}
