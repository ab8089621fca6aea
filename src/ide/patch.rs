//! Replacing runs of bytes in a model's files, and parsing the result without reading any file.

use std::ops::Range;
use std::path::Path;

use crate::base::diagnostic::Span;
use crate::syntax::{self, Document, SourceRows};

pub type Patch = (Span, String);

/// The patches do not overlap.
pub fn apply(document: &Document, mut patches: Vec<Patch>) -> Document {
    patches.sort_by_key(|(span, _)| *span);
    let sources = &document.sources;
    let text = |file: u32| {
        let (old, mut new, mut kept) = (sources.text(file), String::new(), 0);
        for (span, text) in patches.iter().filter(|(span, _)| span.file == file) {
            new.extend([&old[kept..span.start as usize], text]);
            kept = span.end as usize;
        }
        new + &old[kept..]
    };
    Document::parse_with(Path::new(sources.name(0)), text(0), |path| {
        let known = (0..document.files.len() as u32).find(|&file| Path::new(sources.name(file)) == path);
        known.map(text).ok_or_else(|| "it is not one of the model's files".into())
    })
}

/// Adds lines after a row, or at the end of the file.
pub fn after(outline: &SourceRows, file: u32, row: Option<usize>, lines: &str) -> Patch {
    let line = row.map(|row| outline.rows[row].line).or(outline.lines.len().checked_sub(1));
    let at = line.map_or(0, |line| outline.lines[line].span.end);
    let open = if line.is_some_and(|line| outline.line_break(line).is_empty()) { "\n" } else { "" };
    (Span { file, start: at, end: at }, format!("{open}{lines}\n").replace('\n', outline.usual_break()))
}

/// Takes a row's line away. Its comment stays, on a line of its own.
pub fn without(outline: &SourceRows, row: usize) -> Patch {
    let line = outline.lines[outline.rows[row].line];
    (line.comment.map_or(line.span, |comment| Span { end: comment.start, ..line.code }), String::new())
}

/// Indents the rows that an edit has placed. A file that had the standard layout keeps it.
pub fn settle(before: &Document, after: Document, file: u32, rows: Range<usize>) -> Document {
    let was_tidy = syntax::format_file(before, file).is_ok_and(|text| text == before.sources.text(file));
    if let Some(text) = was_tidy.then(|| syntax::format_file(&after, file).ok()).flatten() {
        return apply(&after, vec![(Span { file, start: 0, end: after.sources.text(file).len() as u32 }, text)]);
    }
    let outline = SourceRows::new(&after, file);
    let placed = outline.rows.iter().zip(syntax::margins(&outline)).take(rows.end).skip(rows.start);
    let margin = |row: &syntax::Row| Span { end: row.span.start, ..outline.lines[row.line].span };
    apply(&after, placed.map(|(row, text)| (margin(row), text)).collect())
}
