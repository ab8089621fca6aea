//! An Excel workbook, laid out to be filled in or printed. Rows go to disk as they come, and none holds a formula.

use std::path::PathBuf;

use rust_xlsxwriter::{DataValidation, Format, FormatAlign, FormatBorder, Workbook, XlsxError};

use super::{Row, STEP, VERDICT, fill, preamble, row_numbers};
use crate::base::display::count;
use crate::base::workbook::{guarded, save};
use crate::emit::wording::one_line;
use crate::emit::{EmitError, Emitter, Output, Wording};
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Test, Trailer};

const MAX_ROWS: u32 = 1 << 20;
const WIDTHS: [u8; COLUMNS.len()] = [17, 7, 22, 40, 24, 44, 15, 14, 40];

struct Xlsx {
    workbook: Workbook,
    out: Output,
    path: PathBuf,
    preamble: String,
    /// The rows written, the heading included.
    rows: u32,
}

pub(crate) fn open(header: &Header, out: Output, path: PathBuf) -> Result<Box<dyn Emitter>, EmitError> {
    let mut xlsx = Xlsx { workbook: Workbook::new(), out, path, preamble: preamble(header), rows: 1 };
    guarded(|| xlsx.heading()).map_err(|error| xlsx.failure(error))?;
    Ok(Box::new(xlsx))
}

impl Xlsx {
    fn heading(&mut self) -> Result<(), XlsxError> {
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        sheet.set_name("Tests")?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0);
        let format = Format::new().set_bold().set_background_color("#DDE5EE");
        for ((name, width), column) in COLUMNS.into_iter().zip(WIDTHS).zip(0..) {
            sheet.set_column_width(column, width)?.write_string_with_format(0, column, name, &format)?;
        }
        Ok(())
    }

    fn write(&mut self, test: &Test) -> Result<(), XlsxError> {
        let sheet = self.workbook.worksheet_from_index(0)?;
        let plain = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        let closing = plain.clone().set_border_bottom(FormatBorder::Thin);
        let needed = closing.clone().set_background_color("#FFF2CC");
        let mut row = Row::default();
        let words = Wording::new(test);
        for number in row_numbers(test) {
            fill(&mut row, test, &words, number, &self.preamble);
            let is_last = number >= test.steps.len();
            let format = if is_last { &closing } else { &plain };
            for (cell, column) in row.iter().zip(0..) {
                match usize::from(column) {
                    STEP => sheet.write_number_with_format(self.rows, column, number as u32, format),
                    VERDICT if is_last => sheet.write_blank(self.rows, column, &needed),
                    _ if cell.is_empty() && !is_last => continue,
                    _ => sheet.write_string_with_format(self.rows, column, cell, format),
                }?;
            }
            self.rows += 1;
        }
        Ok(())
    }

    fn offer_verdicts(&mut self) -> Result<(), XlsxError> {
        let verdicts = DataValidation::new()
            .allow_list_strings(&["pass", "fail", "inconclusive", "error"])?
            .set_input_message("Needed on each test's last row, and on any row that fails.")?;
        let sheet = self.workbook.worksheet_from_index(0)?;
        let last = (self.rows - 1).max(1);
        sheet.add_data_validation(1, VERDICT as u16, last, VERDICT as u16, &verdicts)?;
        sheet.autofilter(0, 0, last, COLUMNS.len() as u16 - 1)?;
        Ok(())
    }

    fn failure(&self, error: XlsxError) -> EmitError {
        let reason = match error {
            XlsxError::RowColumnLimitError => format!(
                "a sheet holds {} rows, and this suite has more steps; cut it with `--shard`, or use `--format csv`",
                count(MAX_ROWS.into())
            ),
            other => other.to_string(),
        };
        EmitError::Refused { path: self.path.clone(), reason }
    }
}

impl Emitter for Xlsx {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        if self.rows as usize + test.steps.len() > MAX_ROWS as usize {
            return Err(self.failure(XlsxError::RowColumnLimitError));
        }
        let first_row = self.rows;
        guarded(|| self.write(test)).map_err(|error| match error {
            XlsxError::MaxStringLengthExceeded => {
                let place = (self.rows - first_row) as usize;
                let step = test.steps.get(place).map(|step| format!(" (`{}: {}`)", step.actor, step.text));
                let step = step.filter(|step| step.len() < 200).unwrap_or_default();
                let step = format!("step {} of {}{step}", place + 1, test.id);
                let reason =
                    format!("a cell holds 32,767 characters, and {} has more; use `--format csv`", one_line(&step));
                EmitError::Refused { path: self.path.clone(), reason }
            }
            other => self.failure(other),
        })
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        self.offer_verdicts().map_err(|error| self.failure(error))?;
        self.out.with(|out| save(&mut self.workbook, out))?;
        self.out.finish(trailer.tests)
    }
}
