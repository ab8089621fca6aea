//! TML: a state for each that a step leads to, and an arc for each next step, with its actor as a label.
//!
//! Every arc of TML is a stimulus. So arcs without a step are summed into the steps after them, and where a use may end
//! in silence, the step before is split into one that ends it and one that goes on. An empty use is the stimulus `""`.

use std::io::Write;

use heck::ToUpperCamelCase;

use super::{ExportError, StepName, View, one_line, probability, state_name};
use crate::base::job::Job;
use crate::chain::{EXIT, NextStep, START, StateId, Stepwise};

pub(super) fn write(view: &View, job: &Job, out: &mut dyn Write) -> Result<(), ExportError> {
    let next_steps = Stepwise::new(view.chain, |label| view.step(&view.chain.labels[label]) as u32, job)
        .map_err(ExportError::TooLarge)?;
    // The chance that the use ends with no further step, or else that it goes on.
    let mass = |state: StateId, ends: bool| {
        next_steps
            .from(state)
            .iter()
            .filter(|next_step| (next_step.sight == NextStep::END) == ends)
            .map(|next_step| next_step.probability)
            .sum::<f64>()
    };
    let (ends, goes_on): (Vec<_>, Vec<_>) = view.states().map(|state| (mass(state, true), mass(state, false))).unzip();
    let name: String = view.model.name.to_upper_camel_case().chars().filter(char::is_ascii_alphanumeric).collect();
    writeln!(out, "// The usage chain of {}.", one_line(&view.model.name))?;
    view.write_remarks("", out)?;
    writeln!(out, "($ normalize(1) $)")?;
    writeln!(out, "model {}{name}", if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "Usage" })?;
    for state in view.states().filter(|&state| state == START || goes_on[state as usize] > 0.0) {
        writeln!(out, "\n[{}]", state_name(state))?;
        let whole = if state == START { 1.0 } else { goes_on[state as usize] };
        let mut arcs = indexmap::IndexMap::<_, f64>::new();
        for next_step in
            next_steps.from(state).iter().filter(|next_step| next_step.sight != NextStep::END || state == START)
        {
            let at = next_step.target as usize;
            let parts = if next_step.target == EXIT {
                [(EXIT, 1.0), (EXIT, 0.0)]
            } else {
                [(next_step.target, goes_on[at]), (EXIT, ends[at])]
            };
            for (target, part) in parts.into_iter().filter(|(_, part)| *part > 0.0) {
                *arcs.entry((next_step.sight, target)).or_default() += next_step.probability * part / whole;
            }
        }
        for ((step, target), chance) in arcs {
            let stimulus = if step == NextStep::END { "\"\"".into() } else { stimulus(&view.steps[step as usize]) };
            writeln!(out, "  ($ {} $) {stimulus} [{}]", probability(chance), state_name(target))?;
        }
    }
    Ok(writeln!(out, "end")?)
}

/// The text in quotes, and the actor as a label.
fn stimulus(StepName { actor, text, .. }: &StepName) -> String {
    let text = one_line(text).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{text}\" actor:{{$ {} $}}", one_line(actor).replace("$}", "$ }"))
}
