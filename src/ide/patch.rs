//! Patches that add and remove whole lines, and the layout after them.

use std::ops::Range;

use crate::base::diagnostic::Span;
use crate::syntax::{self, Document, Patch, SourceRows};

/// Adds lines after a row, or at the end of the file.
pub(super) fn after(source: &SourceRows, file: u32, row: Option<usize>, lines: &str) -> Patch {
    let line = row.map(|row| source.rows[row].line).or(source.lines.len().checked_sub(1));
    let at = line.map_or(0, |line| source.lines[line].span.end);
    let open = if line.is_some_and(|line| source.line_break(line).is_empty()) { "\n" } else { "" };
    (Span { file, start: at, end: at }, format!("{open}{lines}\n").replace('\n', source.usual_break()))
}

/// Takes a row's line away. Its comment stays, on a line of its own.
pub(super) fn without(source: &SourceRows, row: usize) -> Patch {
    let line = source.lines[source.rows[row].line];
    (line.comment.map_or(line.span, |comment| Span { end: comment.start, ..line.code }), String::new())
}

/// Indents the rows that an edit has placed. A file that had the standard layout keeps it.
pub(super) fn settle(before: &Document, after: Document, file: u32, rows: Range<usize>) -> Document {
    let was_tidy = syntax::format_file(before, file).is_ok_and(|text| text == before.sources.text(file));
    if was_tidy && let Ok(text) = syntax::format_file(&after, file) {
        return after.patched(&[(Span { file, start: 0, end: after.sources.text(file).len() as u32 }, text)]);
    }
    let source = SourceRows::new(&after, file);
    let placed = source.rows.iter().zip(syntax::margins(&source)).take(rows.end).skip(rows.start);
    let margin = |row: &syntax::Row| Span { end: row.span.start, ..source.lines[row.line].span };
    after.patched(&placed.map(|(row, text)| (margin(row), text)).collect::<Vec<_>>())
}
