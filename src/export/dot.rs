//! Graphviz: a node for each state, and an edge for each transition, dashed where it has no step.

use std::io::{self, Write};

use super::{StepName, View, one_line, probability, state_name};
use crate::base::display::percent;
use crate::emit::Time;

fn escaped(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph \"{}\" {{", escaped(&view.model.name))?;
    writeln!(out, "  node [shape=circle, fontname=\"Helvetica\", fontsize=10];")?;
    writeln!(out, "  edge [fontname=\"Helvetica\", fontsize=10];")?;
    writeln!(out, "  Enter [style=bold];\n  Exit [shape=doublecircle];")?;
    view.write_remarks("  ", out)?;
    for state in view.states() {
        for (transition, chance) in view.transitions(state) {
            let mut lines = Vec::new();
            if let Some(step) = transition.step {
                let StepName { actor, text, .. } = &view.steps[step];
                lines.push(escaped(&format!("{actor}: {text}")));
            }
            lines.extend(transition.time().map(Time::in_words));
            lines.extend(transition.severity.map(|severity| format!("severity {}", severity.name())));
            if chance < 1.0 {
                lines.push(percent(chance));
            }
            let label = lines.join("\\n");
            let style = if transition.step.is_none() { ", style=dashed" } else { "" };
            let from = state_name(state);
            let to = state_name(transition.target);
            let exact = probability(chance);
            writeln!(out, "  {from} -> {to} [label=\"{label}\", probability=\"{exact}\"{style}];")?;
        }
    }
    writeln!(out, "}}")
}
