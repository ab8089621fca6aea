//! Sheets for manual testers: a row for each step, with an empty verdict that `assess` reads back.

pub(super) mod csv;
#[cfg(feature = "spreadsheets")]
pub(super) mod xlsx;

use super::wording::{self, Wording};
use crate::base::display::push_whole;
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Step, Test, VERDICT_NEEDED};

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
fn fill(row: &mut Row, test: &Test, words: &Wording, number: usize, preamble: &str) {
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
            words.push_timed(new_line(setup), step, number);
        } else {
            words.push_line(if step.is_observation() { expected } else { action }, step, number);
        }
        if let Some(otherwise) = words.otherwise(step, number) {
            new_line(expected).extend(["(", &otherwise, ")"]);
        }
        for place in 0..step.args.len() {
            push_assignment(new_line(data), words, step, number, place);
        }
    }
    let covers = step.iter().flat_map(|step| &step.covers);
    if number < test.steps.len() {
        return wording::push_joined(requirements, covers);
    }
    if let Some(otherwise) = words.afterwards(test) {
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
fn push_assignment(out: &mut String, words: &Wording, step: &Step, number: usize, place: usize) {
    let argument = &step.args[place];
    out.extend([&argument.name, " = "]);
    words.push_value(out, step, number, place);
    if let Some(partition) = &argument.partition {
        out.extend([" (", partition, ")"]);
    }
}
