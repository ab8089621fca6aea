//! Sheets for manual testers: a row for each step, with an empty verdict that `assess` reads back.

pub(super) mod csv;
#[cfg(feature = "spreadsheets")]
pub(super) mod xlsx;

use super::wording;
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

/// The rows of a test. One without steps still has a row, for its verdict.
fn rows(test: &Test, preamble: &str) -> impl Iterator<Item = Row> {
    (1..=test.steps.len().max(1)).map(move |number| row(test, number, preamble))
}

/// The row of the step with this number, from 1.
fn row(test: &Test, number: usize, preamble: &str) -> Row {
    let mut setup = Vec::new();
    let mut action = String::new();
    let mut data = Vec::new();
    let mut expected = Vec::new();
    let mut requirements: Vec<&str> = Vec::new();
    let mut remark = String::new();
    if number == 1 {
        setup.push(preamble.to_string());
    }
    if let Some(step) = test.steps.get(number - 1) {
        if step.is_setup() {
            setup.push(step.sentence());
        } else if step.is_observation() {
            expected.push(wording::line(step));
        } else {
            action = wording::line(step);
        }
        if let Some(otherwise) = wording::inconclusive_if(&step.alternatives, step.optional) {
            expected.push(format!("({otherwise})"));
        }
        data.extend(step.args.iter().map(assignment));
        requirements.extend(step.covers.iter().map(|id| &**id));
    }
    if number >= test.steps.len() {
        if let Some(otherwise) = wording::inconclusive_if(&test.alternatives, false) {
            expected.push(format!("(then {otherwise})"));
        }
        // The last row also takes the requirements of the test that none of its steps covers.
        for id in &test.requirements {
            if !test.steps.iter().any(|step| step.covers.contains(id)) {
                requirements.push(id);
            }
        }
        remark = VERDICT_NEEDED.into();
    }
    let verdict = String::new();
    [
        test.id.clone(),
        number.to_string(),
        setup.join("\n"),
        action,
        data.join("\n"),
        expected.join("\n"),
        requirements.join(", "),
        verdict,
        remark,
    ]
}

/// `amount = 20 (small)`.
fn assignment(argument: &Argument) -> String {
    match &argument.partition {
        Some(partition) => format!("{} = {argument} ({partition})", argument.name),
        None => format!("{} = {argument}", argument.name),
    }
}
