//! The matrix as CSV and as a workbook. No cell can be taken for a formula.

use std::io;

use rust_xlsxwriter::{Format, FormatAlign, Workbook, XlsxError};

use super::{GapKind, Matrix, RequirementRow};
use crate::base::display::count;
use crate::base::workbook::guarded;
use crate::emit::inert;
use crate::suite::{MATRIX_COLUMNS as COLUMNS, Verdict};

const WIDTHS: [u8; 11] = [14, 44, 22, 12, 48, 30, 11, 36, 13, 11, 30];
const NUMBERS: [usize; 3] = [3, 6, 9];
/// Excel's limits: the characters of a cell, and the rows of a sheet under its heading.
const MAX_CELL: usize = 32_767;
const MAX_ROWS: usize = (1 << 20) - 1;
/// The ids that a workbook's matrix lists in one cell. Its sheet `Tests` has them all.
const LISTED: usize = 10;

/// A row for each requirement, and then one for each step that has none.
fn rows(matrix: &Matrix, listed: usize) -> Vec<[String; 11]> {
    let requirement = |row: &RequirementRow| {
        let mut tests = row.tests[..row.tests.len().min(listed)].join(" ");
        if row.tests.len() > listed {
            tests += &format!(" and {} more", count((row.tests.len() - listed) as u64));
        }
        let gaps = matrix.gaps.iter().filter(|gap| gap.part == row.part).map(|gap| gap.kind.title());
        [
            row.id.into(),
            row.text.into(),
            row.source.unwrap_or_default().into(),
            row.probability.map(|probability| probability.to_string()).unwrap_or_default(),
            row.steps.join("\n"),
            row.design.join("\n"),
            row.tests.len().to_string(),
            tests,
            row.verdict.map_or("", |verdict| verdict.name()).into(),
            row.verdict.map(|_| row.failed_here.to_string()).unwrap_or_default(),
            gaps.collect::<Vec<_>>().join("\n"),
        ]
    };
    let steps = matrix.gaps.iter().filter(|gap| gap.kind == GapKind::StepWithoutRequirement).map(|gap| {
        let mut row: [String; 11] = Default::default();
        (row[4], row[10]) = (gap.name.into(), gap.kind.title().into());
        row
    });
    matrix.requirements.iter().map(requirement).chain(steps).collect()
}

pub fn csv(matrix: &Matrix) -> io::Result<Vec<u8>> {
    let rows = rows(matrix, usize::MAX);
    // Excel needs the mark to read UTF-8, and scripts trip over it.
    let mark = if rows.iter().flatten().all(|cell| cell.is_ascii()) { "" } else { "\u{feff}" };
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::from(mark));
    writer.write_record(COLUMNS)?;
    rows.iter().try_for_each(|row| writer.write_record(row.iter().map(|cell| inert(cell).into_owned())))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

pub fn xlsx(matrix: &Matrix) -> Result<Vec<u8>, String> {
    let tests = matrix.requirements.iter().flat_map(|row| {
        row.tests.iter().zip(&row.by_test).map(|(test, verdict)| [row.id, test, verdict.map_or("", Verdict::name)])
    });
    let rows = rows(matrix, LISTED);
    if tests.clone().count() > MAX_ROWS || rows.iter().flatten().any(|cell| cell.chars().count() > MAX_CELL) {
        return Err(
            "a workbook holds 1,048,576 rows and 32,767 characters in a cell, and this needs more; use `--format csv`"
                .into(),
        );
    }
    let mut workbook = Workbook::new();
    guarded(|| {
        sheet(&mut workbook, "Matrix", COLUMNS, WIDTHS, rows.iter().map(|row| row.each_ref().map(String::as_str)))
            .and_then(|()| sheet(&mut workbook, "Tests", ["requirement", "test", "verdict"], [14, 18, 13], tests))
            .and_then(|()| match matrix.notes {
                [] => Ok(()),
                notes => sheet(&mut workbook, "Notes", ["note"], [120], notes.iter().map(|note| [note.as_str()])),
            })
            .and_then(|()| workbook.save_to_buffer())
    })
    .map_err(|error| error.to_string())
}

fn sheet<'c, const N: usize>(
    workbook: &mut Workbook,
    name: &str,
    columns: [&str; N],
    widths: [u8; N],
    rows: impl Iterator<Item = [&'c str; N]>,
) -> Result<(), XlsxError> {
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_name(name)?.set_freeze_panes(1, 0)?.set_landscape().set_print_fit_to_pages(1, 0);
    let heading = Format::new().set_bold().set_background_color("#DDE5EE");
    let (plain, mut last) = (Format::new().set_text_wrap().set_align(FormatAlign::Top), 0);
    for ((name, width), column) in columns.into_iter().zip(widths).zip(0..) {
        sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &heading)?;
    }
    for row in rows {
        last += 1;
        for (cell, column) in row.into_iter().zip(0..) {
            match cell.parse::<f64>().ok().filter(|_| NUMBERS.contains(&usize::from(column))) {
                Some(number) => sheet.write_number_with_format(last, column, number, &plain),
                None => sheet.write_string_with_format(last, column, cell, &plain),
            }?;
        }
    }
    sheet.autofilter(0, 0, last, N as u16 - 1).map(drop)
}
