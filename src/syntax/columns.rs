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
    let mut cells = Vec::new();
    let read = sheet::read(path, column, |&column, row| {
        match row.text(column)? {
            "" => {}
            _ if cells.len() == MAX_VALUES => return Err(row.error("a column may have a million values at most")),
            cell => cells.push(cell.to_string()),
        }
        Ok(())
    });
    match read {
        Ok(()) => Ok(literals(cells)),
        Err(SheetError::NoHeader) => {
            let error = Diagnostic::error(heading.span, format!("`{}` has no column `{}`", file.text, heading.text));
            Err(error.help("write the column's heading, as it stands above the values"))
        }
        Err(error @ SheetError::Io(_)) => Err(unreadable(path, file.span, error).help(RELATIVE)),
        Err(error) => Err(unreadable(path, file.span, error)),
    }
}

/// They are numbers only if all are, and none would lose a sign or a zero before it: `01234` and `+49` are codes.
fn literals(cells: Vec<String>) -> Vec<Literal> {
    let as_number = |cell: &String| {
        let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
        let is_plain = matches!(digits, [b'0'] | [b'0', b'.', ..] | [b'1'..=b'9', ..])
            && digits.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.');
        number::parse(cell).filter(|_| is_plain).map(Literal::Number)
    };
    cells.iter().map(as_number).collect::<Option<_>>().unwrap_or_else(|| cells.into_iter().map(Literal::Text).collect())
}
