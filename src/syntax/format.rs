//! The one layout of a model.
//!
//! It changes indentation, blank lines, the spaces between the parts of a line and the letter case of keywords. It never
//! changes a step's text, a title, a quoted value, a comment or a line's ending, and so never the digest.

use std::path::Path;

use unicode_width::UnicodeWidthStr;

use super::cursor::Cursor;
use super::spacing::respace;
use super::text::is_blank;
use super::{Document, GIVEN, Keyword, Row, SYSTEM, Slot, Slots, SourceRows, WORKLOAD_SETTINGS};
use crate::base::diagnostic::{Diagnostic, Span};

const INDENT: usize = 2;
/// Where a comment after code starts, if the code leaves room.
const COMMENT_COLUMN: usize = 32;
/// The distributions of a think time.
const DISTRIBUTIONS: &[&str] = &["exponential", "uniform", "normal", "lognormal"];

/// Lays out the text of a model's file, or gives its syntax errors. It reads no included file.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    format_file(&Document::parse_with(Path::new("model.usage"), text, |_| Ok(String::new())), 0)
}

/// Lays out one file of a model, or gives that file's syntax errors.
pub fn format_file(document: &Document, file: u32) -> Result<String, Vec<Diagnostic>> {
    let own = |error: &&Diagnostic| error.span().is_some_and(|span| span.file == file);
    let errors: Vec<_> = document.errors.iter().filter(own).cloned().collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    Ok(lay_out(&SourceRows::new(document, file)))
}

fn lay_out(source: &SourceRows) -> String {
    let margins = margins(source);
    let mut out = String::new();
    let mut write = |line: usize, after_blank: bool, text: &str| {
        let line_break = Some(source.line_break(line)).filter(|own| !own.is_empty()).unwrap_or(source.usual_break());
        if after_blank && !out.is_empty() {
            out += line_break;
        }
        out.extend([text, line_break]);
    };
    let mut next_line = 0;
    // Each row comes with the comments above it, and the last comments with no row.
    for index in 0..=source.rows.len() {
        let row = source.rows.get(index);
        let before = index.checked_sub(1);
        let is_end = row.is_some_and(|row| row.is(Keyword::End));
        let column = margins.get(index).map_or(0, |margin| margin.len() - margin.trim_start().len());
        let flow_ends = before.is_some_and(|before| source.rows[source.root(before)].is_flow());
        let mut blank = row.is_some_and(|row| row.parent.is_none() && (row.is_flow() || flow_ends));
        let mut starts_block = before.is_some_and(|before| source.rows[before].opens() || source.rows[before].divides);
        for line in next_line..row.map_or(source.lines.len(), |row| row.line) {
            let Some(comment) = source.lines[line].comment else {
                blank = true;
                continue;
            };
            let indent = " ".repeat(column + if is_end { INDENT } else { 0 });
            write(line, blank && !starts_block, &(indent + source.slice(comment)));
            blank = false;
            starts_block = false;
        }
        let Some(row) = row else { break };
        let (code, end) = code(source, index);
        let mut text = margins[index].clone() + &code;
        let comment = source.text[end as usize..source.lines[row.line].span.end as usize].trim_matches(is_blank);
        if let Some(at) = comment.find("//") {
            text += &" ".repeat(COMMENT_COLUMN.saturating_sub(text.width()).max(2));
            text += &comment[at..];
        }
        write(row.line, blank && !starts_block && !is_end, &text);
        next_line = row.line + 1;
    }
    out
}

/// The columns of what stands under a row.
struct Columns {
    body: usize,
    /// Where the text of the latest statement starts.
    hanging: usize,
    /// Where numbers start, if an outer statement has settled that.
    numbers: Option<usize>,
}

/// What stands before each row's keyword: its indentation and its number.
///
/// A block is indented by two. What follows a numbered statement hangs under its text, and a number inside a
/// numbered statement stands in the same column as that one's.
pub fn margins(source: &SourceRows) -> Vec<String> {
    let mut margins: Vec<String> = Vec::new();
    let mut columns: Vec<Columns> = Vec::new();
    for row in &source.rows {
        let mut margin = String::new();
        let mut numbers = None;
        if let Some(parent) = row.parent {
            let outer = &mut columns[parent];
            numbers = outer.numbers;
            if let Some(number) = &row.number {
                let label = format!("{}. ", number.text);
                let at = outer.numbers.filter(|at| at + label.len() <= outer.body).unwrap_or(outer.body);
                margin = format!("{:at$}{label:width$}", "", width = outer.body - at);
                numbers = Some(at);
            } else if row.is(Keyword::Extension) {
                margin = " ".repeat(INDENT);
            } else if row.divides || row.is(Keyword::End) {
                margin = " ".repeat(margins[parent].len());
            } else if row.is_field() || row.is(Keyword::State) {
                margin = " ".repeat(outer.body);
            } else {
                margin = " ".repeat(outer.hanging);
            }
            if row.is_statement() {
                outer.hanging = margin.len();
                // What hangs under a numbered statement is part of it.
                if numbers.is_none() && outer.hanging > outer.body {
                    numbers = Some(outer.body);
                }
            }
        }
        let body = margin.len() + INDENT;
        columns.push(Columns { body, hanging: body, numbers });
        margins.push(margin);
    }
    margins
}

/// A row's code after its number, and where the code ends in the file.
fn code(source: &SourceRows, index: usize) -> (String, u32) {
    let row = &source.rows[index];
    let slots = source.slots(index);
    let starts_with_slot = slots.first().is_some_and(|slot| slot.lead.is_empty());
    let mut code = match row.keyword() {
        // Another file may declare an actor whose name differs from the keyword in its letter case alone.
        Some(keyword) if keyword.yields_to_actor() => source.slice(row.span)[..keyword.spelling().len()].to_string(),
        Some(keyword) if !starts_with_slot => keyword.spelling().to_string(),
        _ => String::new(),
    };
    if row.slot_layout() == Some(Slots::Interrupt) {
        code.push(':');
    }
    for slot in slots.iter().filter(|slot| slot.led && !(slot.name == "title" && slot.span.range().is_empty())) {
        code += slot.lead;
        code += &value(source, row, slot);
    }
    // A requirement's text ends at a `//` between quotes too, which its line does not.
    let end = match slots.last() {
        Some(text) if row.is(Keyword::Requirement) => text.span.end,
        _ => row.span.end,
    };
    (code.trim_end_matches(' ').into(), end)
}

fn value(source: &SourceRows, row: &Row, slot: &Slot) -> String {
    let text = source.slice(slot.span);
    let spaced = |constants: &[&str]| respace(source.text, slot.span, constants);
    match (row.slot_layout(), slot.name) {
        (_, "text" | "title" | "source") | (Some(Slots::Quoted), _) => text.into(),
        (_, "actor") => {
            [SYSTEM, GIVEN].into_iter().find(|name| name.eq_ignore_ascii_case(text)).map_or(words(text), Into::into)
        }
        (Some(Slots::Extension), "name") => text.trim_end_matches('.').to_ascii_lowercase(),
        (_, "how" | "after" | "verdict" | "every") => text.to_ascii_lowercase(),
        (_, "jump") => format!("{} {}", row.kind.name(), words(&text[row.kind.name().len()..])),
        (Some(Slots::List), _) => comma_list(text),
        (_, "name") if row.is(Keyword::Severity) => text.to_ascii_lowercase(),
        (_, "name") if row.is(Keyword::Set) => spaced(&[]),
        (_, "name" | "class" | "collection") => words(text),
        (_, "values") if row.is(Keyword::Class) => members(source, slot.span),
        (_, "type") if text.eq_ignore_ascii_case("bool") => "bool".into(),
        (_, "values") if row.is_entry() && !text.ends_with(')') => spaced(&["null"]),
        (_, "line") => workload_line(source, slot.span),
        _ => spaced(&[]),
    }
}

/// A class's objects, or a collection's capacity.
fn members(source: &SourceRows, span: Span) -> String {
    let mut capacity = Cursor::new(source.text, span);
    if capacity.keyword("up") && capacity.keyword("to") {
        format!("up to {}", respace(source.text, capacity.span(), &[]))
    } else {
        respace(source.text, span, &[])
    }
}

/// A workload's line starts with its setting's words, and may end with a step's text.
fn workload_line(source: &SourceRows, span: Span) -> String {
    let lower = source.slice(span).to_ascii_lowercase();
    let mut pairs = WORKLOAD_SETTINGS.iter().filter_map(|setting| setting.split_once(' '));
    let has_two_words = pairs.any(|(first, _)| lower.starts_with(first));
    let mut cursor = Cursor::new(source.text, span);
    let mut next_word = || source.slice(cursor.take(cursor.word().len())).to_ascii_lowercase();
    let mut name = next_word();
    if has_two_words {
        name = format!("{name} {}", next_word());
    }
    let limit = cursor.before_colon();
    if lower.starts_with("setup") {
        format!("{name} {}", comma_list(cursor.rest()))
    } else if let Some(limit) = limit {
        format!("{name} {}: {}", respace(source.text, limit.span(), &[]), cursor.rest())
    } else {
        format!("{name} {}", respace(source.text, cursor.span(), if has_two_words { DISTRIBUTIONS } else { &[] }))
    }
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn comma_list(text: &str) -> String {
    text.split(',').map(words).collect::<Vec<_>>().join(", ")
}
