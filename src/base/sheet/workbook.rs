//! Workbooks: Excel's and OpenDocument's.

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use calamine::{Data, Reader, SheetType, Sheets};
use csv::ByteRecord;

use super::{Header, Row, SheetError, read_table};

impl From<calamine::Error> for SheetError {
    fn from(error: calamine::Error) -> SheetError {
        SheetError::Workbook(error.to_string())
    }
}

pub(super) fn read_file<C, E: From<SheetError>>(
    path: &Path,
    recognise: impl Fn(&Header) -> Option<C>,
    each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    // The library's own message for a missing file is less clear.
    std::fs::metadata(path).map_err(SheetError::from)?;
    read_sheets(calamine::open_workbook_auto(path).map_err(SheetError::from)?, recognise, each)
}

/// As [`super::read`], for a workbook in memory.
pub fn read_workbook<C, E: From<SheetError>>(
    bytes: &[u8],
    recognise: impl Fn(&Header) -> Option<C>,
    each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    read_sheets(calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(SheetError::from)?, recognise, each)
}

fn read_sheets<C, E: From<SheetError>>(
    mut workbook: Sheets<impl Read + Seek>,
    recognise: impl Fn(&Header) -> Option<C>,
    mut each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    let mut has_header = false;
    // One by one, since the library's list of all passes over a sheet that it cannot read.
    for sheet in workbook.sheets_metadata().to_vec().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let range = workbook.worksheet_range(&sheet.name).map_err(SheetError::from)?;
        let first_row = u64::from(range.start().unwrap_or_default().0) + 1;
        let mut rows = range.rows().zip(first_row..);
        let next_row = |cells: &mut ByteRecord| {
            let Some((row, number)) = rows.next() else { return Ok(None) };
            *cells = row.iter().map(cell_text).collect();
            Ok(Some(number))
        };
        has_header |= read_table(next_row, false, &recognise, &mut each)?;
    }
    if has_header { Ok(()) } else { Err(SheetError::NoHeader.into()) }
}

/// A date is written as ISO 8601.
fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sheet_that_cannot_be_read_is_not_passed_over() {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.add_worksheet().write(0, 0, "Verdict").unwrap().write(1, 0, "pass").unwrap();
        // A stray cell in the far corner makes this one too large.
        let second = workbook.add_worksheet().write(0, 0, "Verdict").unwrap().write(1, 0, "fail").unwrap();
        second.write(1_000_000, 16_000, "x").unwrap();
        let bytes = workbook.save_to_buffer().unwrap();
        let read = read_workbook(&bytes, |header| header.column(&["verdict"]), |_, _| Ok(()));
        assert!(matches!(read, Err(SheetError::Workbook(_))), "{read:?}");
    }
}
