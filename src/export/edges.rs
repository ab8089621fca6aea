//! An edge list in CSV: a row for each transition. One without a step has an empty `step`.

use std::io::{self, Write};

use super::{View, probability, state_name};
use crate::base::sheet::guard_formula;
use crate::machine::Seconds;

pub(super) fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let model = view.model;
    let mut table = csv::Writer::from_writer(out);
    // The last four columns come only with a model that has them.
    let mut is_shown = vec![true; 7];
    is_shown.extend([!model.lanes.is_empty(), model.has_time(), model.has_time(), model.has_severity()]);
    let mut row = |cells: [&str; 11]| {
        let shown = cells.into_iter().zip(&is_shown).filter(|(_, is_shown)| **is_shown);
        table.write_record(shown.map(|(cell, _)| guard_formula(cell).into_owned())).map_err(|error| {
            match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    };
    row(["from", "to", "probability", "use_case", "actor", "step", "covers", "lane", "takes", "costs", "severity"])?;
    let seconds = |time: Option<Seconds>| time.map(|time| time.get().to_string()).unwrap_or_default();
    for state in view.states() {
        for (transition, chance) in view.transitions(state) {
            let name = transition.step.map(|step| &view.steps[step]);
            row([
                &state_name(state),
                &state_name(transition.target),
                &probability(chance),
                name.map_or("", |name| &model.flows[model.steps[name.step].flow].name),
                name.map_or("", |name| &name.actor),
                name.map_or("", |name| &name.text),
                &transition.covers.join(" "),
                &name.and_then(|name| name.lane).map(|lane| lane.to_string()).unwrap_or_default(),
                &seconds(transition.takes),
                &seconds(transition.costs),
                transition.severity.map_or("", |severity| severity.name()),
            ])?;
        }
    }
    table.flush()
}
