//! CSV (RFC 4180), in which no cell can be taken for a formula.

use super::{Layout, Row, fill, row_numbers};
use crate::base::sheet::guard_formula;
use crate::emit::{EmitError, Emitter, Options, Output, Rendered, Renderer, Wording};
use crate::suite::{Header, PLAIN_VERSION, Test, Trailer};

struct Csv {
    out: Output,
    rows: Rows,
    rendered: Rendered,
}

#[derive(Clone)]
struct Rows {
    layout: Layout,
    row: Row,
}

pub(crate) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    // Excel needs a byte-order mark to read UTF-8. Scripts trip over it, so a plain ASCII model goes without.
    if !has_only_ascii(header) {
        out.put("\u{feff}")?;
    }
    let layout = Layout::new(header);
    out.put(Vec::from_iter(layout.headings()).join(",") + "\r\n")?;
    let rows = Rows { layout, row: Row::default() };
    Ok(Box::new(Csv { out, rows, rendered: Rendered::default() }))
}

/// Whether the header shows that no test goes beyond ASCII.
fn has_only_ascii(header: &Header) -> bool {
    let partitions = header.catalog.pools.iter().flat_map(|pool| &pool.partitions);
    let mut values = partitions.flat_map(|partition| partition.values.split(", "));
    // A value with a quote inside stands in guillemets. `pattern("…")` and `column("…", "…")` may give any text.
    let has_inner_quote = |value: &str| value.bytes().skip(1).rev().skip(1).any(|byte| byte == b'"');
    header.version == PLAIN_VERSION
        && !values.any(has_inner_quote)
        && serde_json::to_string(header).is_ok_and(|text| text.is_ascii())
}

impl Renderer for Rows {
    fn render(&mut self, test: &Test, into: &mut Rendered) -> Result<(), EmitError> {
        self.layout.check(test)?;
        let out = &mut into.bytes;
        let words = Wording::new(test);
        for number in row_numbers(test) {
            fill(&mut self.row, test, &words, number, &self.layout.preamble);
            for cell in self.layout.cells(&self.row) {
                if !cell.is_empty() {
                    push_cell(out, cell);
                }
                out.push(b',');
            }
            out.pop();
            out.extend_from_slice(b"\r\n");
        }
        Ok(())
    }
}

fn push_cell(out: &mut Vec<u8>, cell: &str) {
    let cell = if cell.as_bytes()[0].is_ascii_alphanumeric() { cell.into() } else { guard_formula(cell) };
    if !cell.bytes().fold(false, |any, byte| any | matches!(byte, b',' | b'"' | b'\r' | b'\n')) {
        return out.extend_from_slice(cell.as_bytes());
    }
    // Each part is quoted, so a quote between two comes out doubled.
    for part in cell.split('"') {
        out.push(b'"');
        out.extend_from_slice(part.as_bytes());
        out.push(b'"');
    }
}

impl Emitter for Csv {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        self.rows.render(test, &mut self.rendered)?;
        self.out.drain(&mut self.rendered.bytes)
    }

    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        Some(Box::new(self.rows.clone()))
    }

    fn append(&mut self, rendered: &mut Rendered) -> Result<(), EmitError> {
        self.out.drain(&mut rendered.bytes)
    }

    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        self.out.finish(trailer.tests)
    }
}
