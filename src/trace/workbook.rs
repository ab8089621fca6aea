//! The matrix as a workbook. No cell can be taken for a formula.

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use super::Matrix;
use super::sheets::{columns, rows};
use crate::base::workbook::guarded;
use crate::suite::{ESTIMATE_COLUMNS, Verdict};

const WIDTHS: [u8; 15] = [14, 44, 22, 12, 48, 30, 11, 36, 13, 11, 30, 20, 20, 20, 20];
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
        add_sheet(
            &mut workbook,
            "Matrix",
            &columns(matrix),
            &WIDTHS,
            rows.iter().map(|row| row.iter().map(String::as_str)),
        )?;
        add_sheet(&mut workbook, "Tests", &["requirement", "test", "verdict"], &[14, 18, 13], tests)?;
        if !matrix.notes.is_empty() {
            add_sheet(&mut workbook, "Notes", &["note"], &[120], matrix.notes.iter().map(|note| [note.as_str()]))?;
        }
        workbook.save_to_buffer()
    })?;
    Ok(bytes)
}

fn add_sheet<'c>(
    workbook: &mut Workbook,
    name: &str,
    columns: &[&str],
    widths: &[u8],
    rows: impl Iterator<Item = impl IntoIterator<Item = &'c str>>,
) -> Result<(), XlsxError> {
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_name(name)?.set_freeze_panes(1, 0)?.set_landscape().set_print_fit_to_pages(1, 0);
    let heading = Format::new().set_bold().set_background_color("#DDE5EE");
    let plain = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    for ((&name, &width), column) in columns.iter().zip(widths).zip(0..) {
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &heading)?;
    }
    let mut number = 0;
    for row in rows {
        number += 1;
        for ((cell, name), column) in row.into_iter().zip(columns).zip(0..) {
            match cell.parse::<f64>() {
                Ok(value) if NUMERIC.contains(name) || ESTIMATE_COLUMNS.contains(name) => {
                    sheet.write_number_with_format(number, column, value, &plain)?
                }
                _ => sheet.write_string_with_format(number, column, cell, &plain)?,
            };
        }
    }
    sheet.autofilter(0, 0, number, columns.len() as u16 - 1)?;
    Ok(())
}
