//! Sheets for manual testers: a row for each step, with an empty verdict that `assess` reads back.

pub(super) mod csv;
#[cfg(feature = "spreadsheets")]
pub(super) mod xlsx;

use super::EmitError;
use super::catalog::check_fields;
use super::wording::{self, Time, Wording};
use crate::base::display::push_whole;
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Severity, Step, StepField, Test, VERDICT_NEEDED, sheet_columns};

/// A cell for each column that any sheet has.
type Row = [String; COLUMNS.len()];

/// What all the tests of a sheet share.
#[derive(Clone)]
struct Layout {
    fields: Vec<StepField>,
    /// The places in a [`Row`] of the columns that this sheet has.
    columns: Vec<usize>,
    /// What a tester must know at the start of every test.
    preamble: String,
}

impl Layout {
    fn new(header: &Header) -> Self {
        let mut lines = vec!["Reset the system.".to_string()];
        lines.extend(wording::rules(header));
        let fields = header.catalog.step_fields.clone();
        Self { columns: sheet_columns(&fields).collect(), fields, preamble: lines.join("\n") }
    }

    fn headings(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|&place| COLUMNS[place].0)
    }

    fn cells<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r str> {
        self.columns.iter().map(|&place| &*row[place])
    }

    fn check(&self, test: &Test) -> Result<(), EmitError> {
        check_fields(&self.fields, test)
    }
}

/// The numbers of a test's rows, which are those of its steps. One without steps still has a row, for its verdict.
fn row_numbers(test: &Test) -> impl Iterator<Item = usize> + use<> {
    1..test.steps.len().max(1) + 1
}

/// Makes `row` that of the step with this number, from 1.
fn fill(row: &mut Row, test: &Test, words: &Wording, number: usize, preamble: &str) {
    row.iter_mut().for_each(String::clear);
    let [id, place, lane, interrupt, setup, action, data, expected, time, severity, requirements, _verdict, remark] =
        row;
    id.push_str(&test.id);
    push_whole(place, number as u64, 0, ' ');
    if number == 1 {
        setup.push_str(preamble);
        if let Some(whole) = Time::of_test(test) {
            setup.extend(["\nThe whole test ", &whole.in_words(), "."]);
        }
    }
    let step = test.steps.get(number - 1);
    if let Some(step) = step {
        if let Some(place) = step.lane {
            push_whole(lane, place.into(), 0, ' ');
        }
        interrupt.extend(step.interrupt.as_deref());
        if let Some(own) = Time::of_step(step) {
            own.push_to(time);
        }
        severity.extend(step.severity.map(Severity::name));
        if step.is_setup() {
            words.push_setup(new_line(setup), step, number);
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
