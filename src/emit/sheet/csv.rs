//! CSV (RFC 4180), in which no cell can be taken for a formula.

use super::{preamble, rows};
use crate::base::sheet::guard_formula;
use crate::emit::{EmitError, Emitter, Options, Output};
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Test, Trailer};

struct Csv {
    out: Output,
    preamble: String,
}

pub(crate) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    // Excel needs a byte-order mark to read UTF-8. Scripts trip over it, so a plain ASCII model goes without.
    if !serde_json::to_string(header).is_ok_and(|text| text.is_ascii()) {
        out.put("\u{feff}")?;
    }
    out.put(COLUMNS.join(",") + "\r\n")?;
    Ok(Box::new(Csv { out, preamble: preamble(header) }))
}

impl Emitter for Csv {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        self.out.with(|out| {
            let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
            for row in rows(test, &self.preamble) {
                writer.write_record(row.iter().map(|cell| guard_formula(cell).into_owned()))?;
            }
            out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
        })
    }

    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        self.out.finish(trailer.tests)
    }
}
