//! The matrix as CSV and as a workbook. No cell can be taken for a formula.

use std::io;

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use super::{GapKind, Matrix, RequirementRow};
use crate::base::display::count;
use crate::base::workbook::guarded;
use crate::emit::inert;
use crate::suite::{MATRIX_COLUMNS as COLUMNS, Verdict};

const WIDTHS: [u8; 11] = [14, 44, 22, 12, 48, 30, 11, 36, 13, 11, 30];
/// The columns that a workbook holds as numbers.
const NUMERIC: [&str; 3] = ["probability", "test count", "failed here"];
/// Excel's limits: the characters of a cell, and the rows of a sheet under its heading.
const MAX_CELL: usize = 32_767;
const MAX_ROWS: usize = (1 << 20) - 1;
/// The ids that a workbook's matrix lists in one cell. Its sheet `Tests` has them all.
const LISTED: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum WorkbookError {
    #[error("a workbook holds 1,048,576 rows and 32,767 characters in a cell, and this needs more; use `--format csv`")]
    TooLarge,
    #[error(transparent)]
    Writer(#[from] XlsxError),
}

// TEMPORARY: use WorkbookError's Display
impl From<WorkbookError> for String {
    fn from(error: WorkbookError) -> String {
        error.to_string()
    }
}

/// A cell for each of the matrix's columns.
type Row = [String; COLUMNS.len()];

/// A row for each requirement, with at most `listed` of its tests, and then one for each step that has no requirement.
fn rows(matrix: &Matrix, listed: usize) -> Vec<Row> {
    let mut rows: Vec<Row> = matrix.requirements.iter().map(|row| requirement_row(matrix, row, listed)).collect();
    for gap in matrix.gaps.iter().filter(|gap| gap.kind == GapKind::StepWithoutRequirement) {
        rows.push(COLUMNS.map(|column| match column {
            "steps" => gap.name.into(),
            "gaps" => gap.kind.title().into(),
            _ => String::new(),
        }));
    }
    rows
}

fn requirement_row(matrix: &Matrix, row: &RequirementRow, listed: usize) -> Row {
    let mut tests = row.tests[..row.tests.len().min(listed)].join(" ");
    if row.tests.len() > listed {
        tests += &format!(" and {} more", count((row.tests.len() - listed) as u64));
    }
    let gaps: Vec<&str> = matrix.gaps.iter().filter(|gap| gap.part == row.part).map(|gap| gap.kind.title()).collect();
    [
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
    ]
}

pub fn csv(matrix: &Matrix) -> io::Result<Vec<u8>> {
    let rows = rows(matrix, usize::MAX);
    // Excel needs a byte-order mark to read UTF-8, and scripts trip over it.
    let mark = if rows.iter().flatten().all(|cell| cell.is_ascii()) { "" } else { "\u{feff}" };
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::from(mark));
    writer.write_record(COLUMNS)?;
    for row in &rows {
        writer.write_record(row.iter().map(|cell| inert(cell).into_owned()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub fn xlsx(matrix: &Matrix) -> Result<Vec<u8>, WorkbookError> {
    let tests = matrix.requirements.iter().flat_map(|row| {
        row.tests.iter().zip(&row.by_test).map(|(test, verdict)| [row.id, test, verdict.map_or("", Verdict::name)])
    });
    let rows = rows(matrix, LISTED);
    if tests.clone().count() > MAX_ROWS || rows.iter().flatten().any(|cell| cell.chars().count() > MAX_CELL) {
        return Err(WorkbookError::TooLarge);
    }
    let mut workbook = Workbook::new();
    let bytes = guarded(|| {
        add_sheet(&mut workbook, "Matrix", COLUMNS, WIDTHS, rows.iter().map(|row| row.each_ref().map(String::as_str)))?;
        add_sheet(&mut workbook, "Tests", ["requirement", "test", "verdict"], [14, 18, 13], tests)?;
        if !matrix.notes.is_empty() {
            add_sheet(&mut workbook, "Notes", ["note"], [120], matrix.notes.iter().map(|note| [note.as_str()]))?;
        }
        workbook.save_to_buffer()
    })?;
    Ok(bytes)
}

fn add_sheet<'c, const N: usize>(
    workbook: &mut Workbook,
    name: &str,
    columns: [&str; N],
    widths: [u8; N],
    rows: impl Iterator<Item = [&'c str; N]>,
) -> Result<(), XlsxError> {
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_name(name)?.set_freeze_panes(1, 0)?.set_landscape().set_print_fit_to_pages(1, 0);
    let heading = Format::new().set_bold().set_background_color("#DDE5EE");
    let plain = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    for ((name, width), column) in columns.into_iter().zip(widths).zip(0..) {
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &heading)?;
    }
    let mut number = 0;
    for row in rows {
        number += 1;
        for ((cell, name), column) in row.into_iter().zip(columns).zip(0..) {
            match cell.parse::<f64>() {
                Ok(value) if NUMERIC.contains(&name) => {
                    sheet.write_number_with_format(number, column, value, &plain)?
                }
                _ => sheet.write_string_with_format(number, column, cell, &plain)?,
            };
        }
    }
    sheet.autofilter(0, 0, number, N as u16 - 1)?;
    Ok(())
}
