//! Between the protocol's terms and ours: positions in UTF-16 units.

use gen_lsp_types::{Position, Range};

use super::params;
use crate::base::diagnostic::Span;
use crate::syntax::Document;

pub(super) fn position(document: &Document, file: u32, offset: u32) -> Position {
    let lines = &document.files[file as usize].lines;
    let text = document.sources.text(file);
    let line = lines.partition_point(|line| line.span.end <= offset && text[line.span.range()].ends_with(['\n', '\r']));
    let start = lines.get(line).map_or(offset, |line| line.span.start);
    Position { line: line as u32, character: text[start as usize..offset as usize].encode_utf16().count() as u32 }
}

pub(super) fn range(document: &Document, span: Span) -> Range {
    Range { start: position(document, span.file, span.start), end: position(document, span.file, span.end) }
}

/// A position past the end of its line, or of the file, is that end.
pub(super) fn offset(document: &Document, file: u32, position: params::Position) -> u32 {
    let text = document.sources.text(file);
    let Some(line) = document.files[file as usize].lines.get(position.line) else { return text.len() as u32 };
    let mut offset = line.span.start;
    let mut units = 0;
    for c in text[line.span.range()].trim_end_matches(['\r', '\n']).chars() {
        units += c.len_utf16();
        if units > position.character {
            break;
        }
        offset += c.len_utf8() as u32;
    }
    offset
}
