//! CSV files, streamed. The separator is the one under which there is a header.

use std::io::{self, Read};

use csv::ByteRecord;

use super::{HEADER_ROWS, Header, Row, SheetError, read_table};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down a header is looked for.
const HEADER_BYTES: u64 = 1 << 20;

/// As [`super::read`], for text in UTF-8.
pub fn read_csv<C, E: From<SheetError>>(
    mut input: impl Read,
    recognise: impl Fn(&Header) -> Option<C>,
    mut each: impl FnMut(&C, &Row) -> Result<(), E>,
) -> Result<(), E> {
    let mut top = Vec::new();
    input.by_ref().take(HEADER_BYTES).read_to_end(&mut top).map_err(SheetError::from)?;
    let separator = separator(&top, &recognise).ok_or(SheetError::NoHeader)?;
    let mut rows = CsvRows::new(separator, top.chain(input));
    let has_header = read_table(|cells| Ok(rows.read(cells)?), separator == b';', &recognise, &mut each)?;
    if has_header { Ok(()) } else { Err(SheetError::NoHeader.into()) }
}

/// The one that gives the widest header, and of those the first.
fn separator<C>(top: &[u8], recognise: impl Fn(&Header) -> Option<C>) -> Option<u8> {
    let mut widest = None;
    for separator in SEPARATORS {
        let rows = csv_reader(separator, top).into_byte_records().map_while(Result::ok).take(HEADER_ROWS);
        let mut headers = rows.map(|cells| Header::of_cells(&cells, false));
        if let Some(header) = headers.find(|header| recognise(header).is_some())
            && widest.is_none_or(|(columns, _)| header.names.len() > columns)
        {
            widest = Some((header.names.len(), separator));
        }
    }
    widest.map(|(_, separator)| separator)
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
