//! Between the protocol's terms and ours: positions in UTF-16 units, and files as URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::diagnostic::Span;
use crate::syntax::Document;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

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

/// A buffer that is no file yet keeps its URI as its name.
pub fn path(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file://") else { return uri.into() };
    let path = percent_decode_str(path).decode_utf8_lossy();
    identity(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

pub fn uri(path: &Path) -> String {
    let path = path.to_string_lossy().trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}
