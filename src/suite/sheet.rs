//! What usecast's sheets hold before anyone has worked on them.

use super::StepField;

/// The columns of a sheet for manual testers. Some come only with a field of the steps.
pub const SHEET_COLUMNS: [(&str, Option<StepField>); 13] = [
    ("id", None),
    ("step", None),
    ("lane", Some(StepField::Lane)),
    ("interrupt", Some(StepField::Interrupt)),
    ("set-up", None),
    ("action", None),
    ("data", None),
    ("expected result", None),
    ("time", Some(StepField::Time)),
    ("severity", Some(StepField::Severity)),
    ("requirement", None),
    ("verdict", None),
    ("note", None),
];

/// The places in [`SHEET_COLUMNS`] of those that a sheet has, if its steps have these fields.
pub fn sheet_columns(fields: &[StepField]) -> impl Iterator<Item = usize> {
    (0..SHEET_COLUMNS.len()).filter(|&place| SHEET_COLUMNS[place].1.is_none_or(|field| fields.contains(&field)))
}

/// Whether these are the headings of a sheet as it is written for testers.
pub fn are_sheet_headings(names: &[String]) -> bool {
    let has = |field: &StepField| names.iter().any(|name| name == field.name());
    let fields: Vec<_> = StepField::ALL.into_iter().filter(has).collect();
    sheet_columns(&fields).map(|place| SHEET_COLUMNS[place].0).eq(names)
}

/// The note on a test's last row.
pub const VERDICT_NEEDED: &str = "A verdict is needed on this last row of the test, and on any row that fails.";

/// The columns that follow those of a trace matrix where its probabilities are estimates: their 95% intervals.
pub const ESTIMATE_COLUMNS: [&str; 3] = ["probability at least", "probability at most", "estimated from uses"];

/// The last column of a trace matrix in which anything has a severity.
pub const SEVERITY_COLUMN: &str = "severity";

/// The columns of a trace matrix.
pub const MATRIX_COLUMNS: [&str; 11] = [
    "requirement",
    "text",
    "source",
    "probability",
    "steps",
    "design",
    "test count",
    "tests",
    "verdict",
    "failed here",
    "gaps",
];
