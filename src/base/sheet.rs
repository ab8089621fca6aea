//! The one place that reads tables: CSV and workbooks, as people save them.
//!
//! The header is the first row that the caller recognises, so a title above it does no harm, and the separator is
//! the one under which there is such a row. Empty rows are passed over, and cells are trimmed. A CSV file streams.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use calamine::{Data, Reader};
use csv::ByteRecord;

use crate::base::files;
use crate::base::number::{self, Number};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a header is looked for.
const HEADER_ROWS: usize = 50;
const HEADER_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error("it cannot be read as a workbook: {0}")]
    Workbook(#[from] calamine::Error),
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
        if text
            .split_once(marks)
            .is_some_and(|(before, after)| digits(before, 1..=3) && !before.starts_with('0') && digits(after, 3..=3))
        {
            return Err(self.error(format!("`{text}` may have a decimal mark or a separator of thousands; write thousands without one, or add a fourth decimal")));
        }
        let read = || {
            number::parse(&text.replacen(',', ".", 1)).ok_or_else(|| self.error(format!("`{text}` is not a number")))
        };
        (!text.is_empty()).then(read).transpose()
    }

    pub fn error(&self, cause: impl Into<String>) -> SheetError {
        SheetError::Cell { row: self.number, cause: cause.into() }
    }
}

/// Whether a file's name says that it is a workbook.
pub fn is_workbook(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["xlsx", "xlsm", "xls", "ods"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// Shows `each` every row under the header, of every worksheet that has one.
///
/// `recognise` is tried on each row from the top, and gives what the caller needs of a header, such as its columns.
pub fn read<C, E: From<SheetError>>(
    path: &Path,
    recognise: impl Fn(&Header) -> Option<C>,
    mut each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    let mut table = |decimal_comma: bool,
                     next: &mut dyn FnMut(&mut ByteRecord) -> Result<Option<u64>, SheetError>|
     -> Result<bool, E> {
        let (mut cells, mut found, mut skipped) = (ByteRecord::new(), None, 0);
        while let Some(number) = next(&mut cells)?.filter(|_| skipped < HEADER_ROWS) {
            match &found {
                _ if cells.iter().all(|cell| cell.trim_ascii().is_empty()) => {}
                Some((header, columns)) => each(columns, &Row { number, header, cells: &cells })?,
                None => {
                    let header = header(&cells, decimal_comma);
                    found = recognise(&header).map(|columns| (header, columns));
                    skipped += usize::from(found.is_none());
                }
            }
        }
        Ok(found.is_some())
    };
    let mut any = false;
    if is_workbook(path) {
        // The library's own message for a missing file is less clear.
        std::fs::metadata(path).map_err(SheetError::from)?;
        for (_, range) in calamine::open_workbook_auto(path).map_err(SheetError::from)?.worksheets() {
            let mut rows = range.rows().zip(u64::from(range.start().unwrap_or_default().0) + 1..);
            any |= table(false, &mut |cells| {
                Ok(rows.next().map(|(row, number)| (*cells = row.iter().map(cell_text).collect(), number).1))
            })?;
        }
    } else {
        let (mut input, mut top) = (files::open_text(path).map_err(SheetError::from)?, Vec::new());
        input.by_ref().take(HEADER_BYTES).read_to_end(&mut top).map_err(SheetError::from)?;
        let has_header = |separator: &u8| {
            let rows = csv_reader(*separator, &top[..]).into_byte_records().map_while(Result::ok).take(HEADER_ROWS);
            rows.map(|cells| header(&cells, false))
                .find(|header| recognise(header).is_some())
                .map(|header| (header.names.len(), *separator))
        };
        let (_, separator) = SEPARATORS
            .iter()
            .rev()
            .filter_map(has_header)
            .max_by_key(|(columns, _)| *columns)
            .ok_or(SheetError::NoHeader)?;
        let mut rows = CsvRows::new(separator, top.chain(input));
        any = table(separator == b';', &mut |cells| Ok(rows.read(cells)?))?;
    }
    if any { Ok(()) } else { Err(SheetError::NoHeader.into()) }
}

fn csv_reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// The records of a CSV file, numbered. The library counts only line feeds, and passes over empty lines unsaid.
struct CsvRows<R> {
    reader: csv::Reader<Recorded<R>>,
    number: u64,
}

/// An input that keeps what it has given out, from the byte `needed` on.
struct Recorded<R> {
    input: R,
    bytes: Vec<u8>,
    /// Where `bytes` begins in the input.
    start: u64,
    needed: u64,
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..(self.needed - self.start) as usize);
        self.start = self.needed;
        let count = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

impl<R: Read> CsvRows<R> {
    fn new(separator: u8, input: R) -> Self {
        CsvRows { reader: csv_reader(separator, Recorded { input, bytes: vec![], start: 0, needed: 0 }), number: 0 }
    }

    /// Reads the next record, and gives its number.
    fn read(&mut self, cells: &mut ByteRecord) -> io::Result<Option<u64>> {
        // The byte before it has ended the last record, so each line end from there on begins a row.
        let from = self.reader.position().byte().saturating_sub(1);
        self.reader.get_mut().needed = from;
        if !self.reader.read_byte_record(cells)? {
            return Ok(None);
        }
        let Recorded { bytes, start, .. } = self.reader.get_ref();
        self.number = self.number.max(1);
        let mut before = 0;
        for &byte in bytes[(from - start) as usize..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')) {
            self.number += u64::from([before, byte] != *b"\r\n");
            before = byte;
        }
        Ok(Some(self.number))
    }
}

fn header(cells: &ByteRecord, decimal_comma: bool) -> Header {
    Header { names: cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().into()).collect(), decimal_comma }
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
