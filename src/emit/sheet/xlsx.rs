//! An Excel workbook, laid out to be filled in or printed. Rows go to disk as they come, and none holds a formula.

use std::path::PathBuf;

use rust_xlsxwriter::{DataValidation, Format, FormatAlign, FormatBorder, Workbook, XlsxError};

use super::{Layout, Row, fill, row_numbers};
use crate::base::display::count;
use crate::base::workbook::{guarded, save};
use crate::emit::wording::one_line;
use crate::emit::{EmitError, Emitter, Output, Wording, advice};
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Test, Trailer};

const MAX_ROWS: u32 = 1 << 20;
const WIDTHS: [u8; COLUMNS.len()] = [17, 7, 7, 16, 22, 40, 24, 44, 21, 11, 15, 14, 40];
/// That of the set-up, where it holds advice on lanes or time.
const ADVICE_WIDTH: u8 = 44;

struct Xlsx {
    workbook: Workbook,
    out: Output,
    path: PathBuf,
    layout: Layout,
    /// The rows written, the heading included.
    rows: u32,
}

pub(crate) fn open(header: &Header, out: Output, path: PathBuf) -> Result<Box<dyn Emitter>, EmitError> {
    let mut xlsx = Xlsx { workbook: Workbook::new(), out, path, layout: Layout::new(header), rows: 1 };
    guarded(|| xlsx.heading()).map_err(|error| xlsx.failure(error))?;
    Ok(Box::new(xlsx))
}

impl Xlsx {
    fn heading(&mut self) -> Result<(), XlsxError> {
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        sheet.set_name("Tests")?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0);
        let format = Format::new().set_bold().set_background_color("#DDE5EE");
        let has_advice = advice(self.layout.fields.iter().copied()).next().is_some();
        for (&place, column) in self.layout.columns.iter().zip(0..) {
            let name = COLUMNS[place].0;
            let width = if has_advice && name == "set-up" { ADVICE_WIDTH } else { WIDTHS[place] };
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
            fill(&mut row, test, &words, number, &self.layout.preamble);
            let is_last = number >= test.steps.len();
            let format = if is_last { &closing } else { &plain };
            let lane = test.steps.get(number - 1).and_then(|step| step.lane);
            for ((heading, cell), column) in self.layout.headings().zip(self.layout.cells(&row)).zip(0..) {
                match (heading, lane) {
                    ("step", _) => sheet.write_number_with_format(self.rows, column, number as u32, format),
                    ("lane", Some(lane)) => sheet.write_number_with_format(self.rows, column, lane, format),
                    ("verdict", _) if is_last => sheet.write_blank(self.rows, column, &needed),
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
        let verdict = self.layout.headings().take_while(|&heading| heading != "verdict").count() as u16;
        sheet.add_data_validation(1, verdict, last, verdict, &verdicts)?;
        sheet.autofilter(0, 0, last, self.layout.columns.len() as u16 - 1)?;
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
        self.layout.check(test)?;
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
