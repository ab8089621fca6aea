//! The values of a pool that stand in a column of a sheet.

use std::path::Path;

use super::requirements::{RELATIVE, unreadable};
use super::{Literal, Name};
use crate::base::diagnostic::Diagnostic;
use crate::base::number;
use crate::base::sheet::{self, Header, SheetError};

const MAX_VALUES: usize = 1_000_000;

/// Every cell of the column that is not empty. `file` is where the sheet's name stands.
pub(super) fn read(path: &Path, file: &Name, heading: &Name) -> Result<Vec<Literal>, Diagnostic> {
    let column = |header: &Header| {
        header.names.iter().position(|name| *name == heading.text).or_else(|| header.column(&[&heading.text]))
    };
    // There are numbers for as long as every cell is one.
    let (mut cells, mut numbers) = (Vec::new(), Vec::new());
    let read = sheet::read(path, column, |&column, row| {
        if (row.header.names.len()..row.width()).any(|extra| !row.remark(extra).is_empty()) {
            return Err(row.error("it has more cells than headings; put a cell that holds a comma in quotes"));
        }
        if row.ends_in_line_break() && !sheet::is_workbook(path) {
            return Err(row.error("a quote seems never to be closed; inside a quoted cell, write a quote twice"));
        }
        match row.text(column)? {
            "" => {}
            _ if cells.len() == MAX_VALUES => return Err(row.error("a column may have a million values at most")),
            cell => {
                cells.push(Literal::Text(cell.into()));
                numbers.extend((numbers.len() + 1 == cells.len() && is_numeral(cell)).then(|| row.number(column)));
            }
        }
        Ok(())
    });
    let values = read.and_then(|()| {
        if numbers.len() < cells.len() {
            return Ok(cells);
        }
        numbers.into_iter().map(|number| Ok(Literal::Number(number?.unwrap_or_default()))).collect()
    });
    match values {
        Ok(values) => Ok(values),
        Err(SheetError::NoHeader) => {
            let error = Diagnostic::error(heading.span, format!("`{}` has no column `{}`", file.text, heading.text));
            Err(error.help("write the column's heading, as it stands above the values"))
        }
        Err(error @ SheetError::Io(_)) => Err(unreadable(path, file.span, error).help(RELATIVE)),
        Err(error) => Err(unreadable(path, file.span, error)),
    }
}

/// One that would lose a sign or a zero is a code: `01234`, `+49`.
fn is_numeral(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    let is_plain = matches!(digits, [b'0'] | [b'0', b'.' | b',', ..] | [b'1'..=b'9', ..]) && !cell.ends_with('%');
    is_plain && number::parse(&cell.replacen(',', ".", 1)).is_some()
}
