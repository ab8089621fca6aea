//! An edge list in CSV: a row for each transition. One without a step has an empty `step`.

use std::io::{self, Write};

use super::{View, probability, state_name};
use crate::base::sheet::guard_formula;

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let mut row = |cells: [&str; 7]| {
        table.write_record(cells.map(|cell| guard_formula(cell).into_owned())).map_err(|error| {
            match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    };
    row(["from", "to", "probability", "use_case", "actor", "step", "covers"])?;
    for state in view.states() {
        for transition in view.transitions(state) {
            let use_case = transition.step.map_or("", |step| &view.model.flows[view.model.steps[step].flow].name);
            let (actor, text) =
                transition.step.map_or(("", ""), |step| (&view.steps[step].actor, &view.steps[step].text));
            let from = state_name(state);
            let to = state_name(transition.target);
            row([
                &from,
                &to,
                &probability(transition.probability),
                use_case,
                actor,
                text,
                &transition.covers.join(" "),
            ])?;
        }
    }
    table.flush()
}
