//! The matrix as rows, and as CSV. No cell can be taken for a formula.

use std::io;

use super::{GapKind, Matrix, RequirementRow};
use crate::base::display::count;
use crate::base::sheet::guard_formula;
use crate::suite::{ESTIMATE_COLUMNS, MATRIX_COLUMNS, SEVERITY_COLUMN, Severity, Verdict};

/// A cell for each of the matrix's columns.
type Row = Vec<String>;

pub(super) fn columns(matrix: &Matrix) -> Vec<&'static str> {
    let estimates = ESTIMATE_COLUMNS.into_iter().filter(|_| matrix.estimated.is_some());
    MATRIX_COLUMNS.into_iter().chain(estimates).chain(matrix.has_severities().then_some(SEVERITY_COLUMN)).collect()
}

/// A row for each requirement, with at most `listed` of its tests, and then one for each step that has no requirement.
pub(super) fn rows(matrix: &Matrix, listed: usize) -> Vec<Row> {
    let mut rows: Vec<Row> = matrix.requirements.iter().map(|row| requirement_row(matrix, row, listed)).collect();
    if matrix.has_severities() {
        for (cells, row) in rows.iter_mut().zip(&matrix.requirements) {
            cells.push(row.severity.map_or("", Severity::name).into());
        }
    }
    let columns = columns(matrix);
    for gap in matrix.gaps.iter().filter(|gap| gap.kind == GapKind::StepWithoutRequirement) {
        let cell = |column| match column {
            "steps" => gap.name.into(),
            "gaps" => gap.kind.title().into(),
            SEVERITY_COLUMN => gap.severity.map_or("", Severity::name).into(),
            _ => String::new(),
        };
        rows.push(columns.iter().copied().map(cell).collect());
    }
    rows
}

fn requirement_row(matrix: &Matrix, row: &RequirementRow, listed: usize) -> Row {
    let mut tests = row.tests[..row.tests.len().min(listed)].join(" ");
    if row.tests.len() > listed {
        tests += &format!(" and {} more", count((row.tests.len() - listed) as u64));
    }
    let gaps: Vec<&str> = matrix.gaps.iter().filter(|gap| gap.part == row.part).map(|gap| gap.kind.title()).collect();
    let mut cells = vec![
        row.id.into(),
        row.text.into(),
        row.source.unwrap_or_default().into(),
        row.probability.map(|probability| probability.to_string()).unwrap_or_default(),
        row.steps.join("\n"),
        row.design.join("\n"),
        row.tests.len().to_string(),
        tests,
        row.verdict.map_or("", Verdict::name).into(),
        if row.verdict.is_some() { row.failed_here.to_string() } else { String::new() },
        gaps.join("\n"),
    ];
    if let Some(estimated) = matrix.estimated {
        let estimate = |[low, high]: [f64; 2]| [low.to_string(), high.to_string(), estimated.uses.to_string()];
        cells.extend(row.probability_interval.map(estimate).unwrap_or_default());
    }
    cells
}

pub fn csv(matrix: &Matrix) -> io::Result<Vec<u8>> {
    let rows = rows(matrix, usize::MAX);
    // Excel needs a byte-order mark to read UTF-8, and scripts trip over it.
    let mark = if rows.iter().flatten().all(|cell| cell.is_ascii()) { "" } else { "\u{feff}" };
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::from(mark));
    writer.write_record(columns(matrix))?;
    for row in &rows {
        writer.write_record(row.iter().map(|cell| guard_formula(cell).into_owned()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
