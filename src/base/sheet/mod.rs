//! The one place that reads tables: CSV and workbooks, as people save them.
//!
//! The header is the first row that the caller recognises, so a title above it does no harm. Empty rows are passed
//! over, and cells are trimmed.

mod csv;
#[cfg(feature = "spreadsheets")]
mod workbook;

use std::borrow::Cow;
use std::io;
use std::path::Path;

use ::csv::ByteRecord;
pub use csv::read_csv;
#[cfg(feature = "spreadsheets")]
pub use workbook::read_workbook;

use crate::base::files;
use crate::base::number::{self, Number};

/// How many rows down a header is looked for.
const HEADER_ROWS: usize = 50;

#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error("it cannot be read as a workbook: {0}")]
    Workbook(String),
    #[error("it has no row of headings with the columns that are needed")]
    NoHeader,
    #[error("row {row}: {cause}")]
    Cell { row: u64, cause: String },
}

/// The headings of a table.
#[derive(Clone, Debug)]
pub struct Header {
    pub names: Vec<String>,
    /// What follows a comma in a number here cannot be another cell.
    decimal_comma: bool,
}

impl Header {
    /// For records that are no table, such as JSON objects.
    pub fn new(names: Vec<String>) -> Header {
        Header { names, decimal_comma: false }
    }

    fn of_cells(cells: &ByteRecord, decimal_comma: bool) -> Header {
        Header { names: cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().into()).collect(), decimal_comma }
    }

    /// The first column with one of these names, whatever its letter case, spaces and punctuation.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let key =
            |name: &str| name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
        names.iter().find_map(|wanted| self.names.iter().position(|name| key(name) == key(wanted)))
    }
}

pub struct Row<'a> {
    /// As a spreadsheet counts it, from 1: an empty line is a row, and a line break in a cell begins none.
    pub number: u64,
    pub header: &'a Header,
    cells: &'a ByteRecord,
}

impl Row<'_> {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// In a CSV file, that is how a quote ends which is never closed.
    pub fn ends_in_line_break(&self) -> bool {
        matches!(self.cells.as_slice().last(), Some(b'\n' | b'\r'))
    }

    /// A cell that means something. One past the end of the row is empty.
    pub fn text(&self, column: usize) -> Result<&str, SheetError> {
        let text = str::from_utf8(self.cells.get(column).unwrap_or_default());
        text.map(str::trim).map_err(|_| self.error("it is not UTF-8 text; save it as \"CSV UTF-8\" or as a workbook"))
    }

    /// A cell that is only passed on to a reader, so a byte that is no UTF-8 does no harm.
    pub fn remark(&self, column: usize) -> Cow<'_, str> {
        self.text(column).map_or_else(|_| String::from_utf8_lossy(&self.cells[column]), Cow::Borrowed)
    }

    /// A number or a percentage, with a decimal point or comma. An empty cell has none.
    pub fn number(&self, column: usize) -> Result<Option<Number>, SheetError> {
        let text = self.text(column)?;
        // `1,234` is a thousand in one country and one in the next, and where commas are decimal, so is `1.234`.
        let marks: &[char] = if self.header.decimal_comma { &[',', '.'] } else { &[','] };
        let digits = |part: &str, lengths: std::ops::RangeInclusive<usize>| {
            lengths.contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit())
        };
        let is_ambiguous = text
            .split_once(marks)
            .is_some_and(|(before, after)| digits(before, 1..=3) && !before.starts_with('0') && digits(after, 3..=3));
        if is_ambiguous {
            return Err(self.error(format!(
                "`{text}` may have a decimal mark or a separator of thousands; \
                write thousands without one, or add a fourth decimal"
            )));
        }
        match number::parse(&text.replacen(',', ".", 1)) {
            None if !text.is_empty() => Err(self.error(format!("`{text}` is not a number"))),
            number => Ok(number),
        }
    }

    pub fn error(&self, cause: impl Into<String>) -> SheetError {
        SheetError::Cell { row: self.number, cause: cause.into() }
    }
}

/// Whether a file's name says that it is a workbook.
pub fn is_workbook(path: &Path) -> bool {
    ["xlsx", "xlsm", "xls", "ods"].iter().any(|known| files::has_extension(path, known))
}

/// Shows `each` every row under the header, of every worksheet that has one.
///
/// `recognise` is tried on each row from the top, and gives what the caller needs of a header, such as its columns.
pub fn read<C, E: From<SheetError>>(
    path: &Path,
    recognise: impl Fn(&Header) -> Option<C>,
    each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    if !is_workbook(path) {
        return read_csv(files::open_text(path).map_err(SheetError::from)?, recognise, each);
    }
    #[cfg(feature = "spreadsheets")]
    return workbook::read_file(path, recognise, each);
    #[cfg(not(feature = "spreadsheets"))]
    Err(SheetError::Workbook("this build lacks the feature `spreadsheets`".into()).into())
}

/// Reads one table, and tells whether it has a header. `next_row` fills in the next row's cells, and gives its number.
fn read_table<C, E: From<SheetError>>(
    mut next_row: impl FnMut(&mut ByteRecord) -> Result<Option<u64>, SheetError>,
    decimal_comma: bool,
    recognise: impl Fn(&Header) -> Option<C>,
    mut each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<bool, E> {
    let mut cells = ByteRecord::new();
    let mut found = None;
    let mut skipped = 0;
    while skipped < HEADER_ROWS
        && let Some(number) = next_row(&mut cells)?
    {
        if cells.iter().all(|cell| cell.trim_ascii().is_empty()) {
            continue;
        }
        if let Some((header, columns)) = &found {
            each(columns, &Row { number, header, cells: &cells })?;
            continue;
        }
        let header = Header::of_cells(&cells, decimal_comma);
        match recognise(&header) {
            Some(columns) => found = Some((header, columns)),
            None => skipped += 1,
        }
    }
    Ok(found.is_some())
}

/// What a spreadsheet takes for the start of a formula.
const FORMULA_SIGNS: [char; 4] = ['=', '+', '-', '@'];

/// A cell that no spreadsheet will take for a formula.
pub fn guard_formula(cell: &str) -> Cow<'_, str> {
    if cell.trim_start().starts_with(FORMULA_SIGNS) { format!("'{cell}").into() } else { cell.into() }
}

/// The cell as it was before [`guard_formula`].
pub fn unguard_formula(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_SIGNS)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights(bytes: &[u8]) -> Result<Vec<(String, Option<Number>)>, SheetError> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table.csv");
        files::write(&path, bytes).unwrap();
        let mut rows = Vec::new();
        let columns = |header: &Header| header.column(&["name"]).zip(header.column(&["weight"]));
        read(&path, columns, |&(name, weight), row| {
            rows.push((row.text(name)?.to_string(), row.number(weight)?));
            Ok::<_, SheetError>(())
        })?;
        Ok(rows)
    }

    #[test]
    fn a_table_as_people_save_it_reads_as_the_clean_one() {
        let clean = vec![("a".to_string(), Some(Number::new(1, 2))), ("é".to_string(), None)];
        for text in [
            "name,weight\na,0.5\né,\n",
            "\u{feff}Weights, 2026\r\n\r\n NAME ;Weight\r\na\u{a0};0,5\r\n;\r\né",
            "sep=\t\nname\tweight\na\t50%\né\t",
        ] {
            assert_eq!(weights(text.as_bytes()).unwrap(), clean, "{text:?}");
        }
    }

    #[test]
    fn a_row_has_the_number_that_a_spreadsheet_shows() {
        // The second table is longer than any buffer.
        for (lines, row) in [
            ("name,weight\na,x".to_string(), 2),
            (format!("name,weight\n{}a,x\n", "a,1\n\n".repeat(20_000)), 40_002),
            ("\n\nTitle\n\nname,weight\n\n\na,x\n".into(), 8),
            ("name,weight\n\"two\n\nlines\",1\n,\na,x\n".into(), 4),
        ] {
            for ending in ["\n", "\r\n", "\r"] {
                let found = weights(lines.replace('\n', ending).as_bytes());
                assert!(
                    matches!(found, Err(SheetError::Cell { row: found, .. }) if found == row),
                    "{ending:?} {found:?}"
                );
            }
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_row() {
        for bytes in [&b"name;weight\na;1.234"[..], b"name,weight\na,\"1,234\"", b"name,weight\n\xe9,1"] {
            assert!(matches!(weights(bytes), Err(SheetError::Cell { row: 2, .. })));
        }
        assert!(matches!(weights(b"a,1"), Err(SheetError::NoHeader)));
    }
}
