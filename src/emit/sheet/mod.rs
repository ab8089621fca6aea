//! Sheets for manual testers: a row for each step, with an empty verdict that `assess` reads back.

pub(super) mod csv;
#[cfg(feature = "spreadsheets")]
pub(super) mod xlsx;

use super::wording;
use crate::base::display::push_whole;
use crate::suite::{Argument, Header, SHEET_COLUMNS as COLUMNS, Test, VERDICT_NEEDED};

/// The columns that a workbook does not fill with text.
const STEP: usize = 1;
const VERDICT: usize = 7;

type Row = [String; COLUMNS.len()];

/// What a tester must know at the start of every test.
fn preamble(header: &Header) -> String {
    let mut lines = vec!["Reset the system.".to_string()];
    lines.extend(header.catalog.defaults.iter().map(wording::default_rule));
    lines.join("\n")
}

/// The numbers of a test's rows, which are those of its steps. One without steps still has a row, for its verdict.
fn row_numbers(test: &Test) -> impl Iterator<Item = usize> + use<> {
    1..test.steps.len().max(1) + 1
}

/// Makes `row` that of the step with this number, from 1.
fn fill(row: &mut Row, test: &Test, number: usize, preamble: &str) {
    row.iter_mut().for_each(String::clear);
    let [id, place, setup, action, data, expected, requirements, _verdict, remark] = row;
    id.push_str(&test.id);
    push_whole(place, number as u64, 0, ' ');
    if number == 1 {
        setup.push_str(preamble);
    }
    let step = test.steps.get(number - 1);
    if let Some(step) = step {
        if step.is_setup() {
            step.push_sentence(new_line(setup));
        } else {
            wording::push_line(if step.is_observation() { expected } else { action }, step);
        }
        if let Some(otherwise) = wording::inconclusive_if(&step.alternatives, step.optional) {
            new_line(expected).extend(["(", &otherwise, ")"]);
        }
        for argument in &step.args {
            push_assignment(new_line(data), argument);
        }
    }
    let covers = step.iter().flat_map(|step| &step.covers);
    if number < test.steps.len() {
        return wording::push_joined(requirements, covers);
    }
    if let Some(otherwise) = wording::inconclusive_if(&test.alternatives, false) {
        new_line(expected).extend(["(then ", &otherwise, ")"]);
    }
    // The last row also takes the requirements of the test that none of its steps covers.
    let others = test.requirements.iter().filter(|id| !test.steps.iter().any(|step| step.covers.contains(id)));
    wording::push_joined(requirements, covers.chain(others));
    remark.push_str(VERDICT_NEEDED);
}

/// The cell, ready for one more line.
fn new_line(cell: &mut String) -> &mut String {
    if !cell.is_empty() {
        cell.push('\n');
    }
    cell
}

/// `amount = 20 (small)`.
fn push_assignment(out: &mut String, argument: &Argument) {
    out.extend([&argument.name, " = "]);
    argument.push_to(out);
    if let Some(partition) = &argument.partition {
        out.extend([" (", partition, ")"]);
    }
}
