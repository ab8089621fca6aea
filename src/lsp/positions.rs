//! Between the protocol's terms and ours: positions in UTF-16 units.

use serde_json::{Value, json};

use crate::base::diagnostic::Span;
use crate::syntax::Document;

pub fn position(document: &Document, file: u32, offset: u32) -> Value {
    let (lines, text) = (&document.files[file as usize].lines, document.sources.text(file));
    let line = lines.partition_point(|line| line.span.end <= offset && text[line.span.range()].ends_with(['\n', '\r']));
    let start = lines.get(line).map_or(offset, |line| line.span.start);
    json!({"line": line, "character": text[start as usize..offset as usize].encode_utf16().count()})
}

pub fn range(document: &Document, span: Span) -> Value {
    json!({"start": position(document, span.file, span.start), "end": position(document, span.file, span.end)})
}

/// A position past the end of its line, or of the file, is that end.
pub fn offset(document: &Document, file: u32, position: &Value) -> u32 {
    let (text, [line, mut units]) =
        (document.sources.text(file), ["line", "character"].map(|key| position[key].as_u64().unwrap_or(0) as usize));
    let Some(line) = document.files[file as usize].lines.get(line) else { return text.len() as u32 };
    let before = text[line.span.range()].trim_end_matches(['\r', '\n']).chars().map_while(|c| {
        units = units.checked_sub(c.len_utf16())?;
        Some(c.len_utf8() as u32)
    });
    line.span.start + before.sum::<u32>()
}
