//! The one layout of a model.
//!
//! It changes indentation, blank lines, the spaces between the parts of a line and the letter case of keywords. It never
//! changes a step's text, a title, a quoted value, a comment or a line's ending, and so never the digest.

use std::path::Path;

use unicode_width::UnicodeWidthStr;

use super::spacing::respace;
use super::text::is_blank;
use super::{Document, GIVEN, SYSTEM, Slot, SourceRows};
use crate::base::diagnostic::Diagnostic;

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
    let outline = SourceRows::new(document, file);
    let (margins, mut out, mut from) = (margins(&outline), String::new(), 0);
    let mut write = |line: usize, blank: bool, text: &str| {
        let line_break = Some(outline.line_break(line)).filter(|own| !own.is_empty()).unwrap_or(outline.usual_break());
        if blank && !out.is_empty() {
            out += line_break;
        }
        out.extend([text, line_break]);
    };
    // Each row comes with the comments above it, and the last comments with no row.
    for index in 0..=outline.rows.len() {
        let (row, before) = (outline.rows.get(index), index.checked_sub(1));
        let is_end = row.is_some_and(|row| row.keyword == "end");
        let column = margins.get(index).map_or(0, |margin| margin.len() - margin.trim_start().len());
        let flow_ends = before.is_some_and(|before| outline.rows[outline.root(before)].is_flow());
        let mut blank = row.is_some_and(|row| row.parent.is_none() && (row.is_flow() || flow_ends));
        let mut fresh = before.is_some_and(|before| outline.rows[before].opens() || outline.rows[before].divides);
        for line in from..row.map_or(outline.lines.len(), |row| row.line) {
            match outline.lines[line].comment {
                Some(comment) => {
                    let indent = " ".repeat(column + if is_end { INDENT } else { 0 });
                    write(line, blank && !fresh, &(indent + outline.slice(comment)));
                    (blank, fresh) = (false, false);
                }
                None => blank = true,
            }
        }
        let Some(row) = row else { break };
        let (code, end) = code(&outline, index);
        let mut text = margins[index].clone() + &code;
        let line = outline.lines[row.line];
        let comment = outline.text[end as usize..line.span.end as usize].trim_matches(is_blank);
        if let Some(at) = comment.find("//") {
            text += &" ".repeat(COMMENT_COLUMN.saturating_sub(text.width()).max(2));
            text += &comment[at..];
        }
        write(row.line, blank && !fresh && !is_end, &text);
        from = row.line + 1;
    }
    Ok(out)
}

/// What stands before each row's keyword: its indentation and its number.
///
/// A block is indented by two. What follows a numbered statement hangs under its text, and a number inside a
/// numbered statement stands in the same column as that one's.
pub fn margins(outline: &SourceRows) -> Vec<String> {
    let mut margins: Vec<String> = Vec::new();
    // For each row: the column of what stands under it, the column at which that hangs now, and that of the numbers.
    let mut columns: Vec<(usize, usize, Option<usize>)> = Vec::new();
    for row in &outline.rows {
        let (mut margin, mut numbers) = (String::new(), None);
        if let Some(parent) = row.parent {
            let (body, hanging, outer) = &mut columns[parent];
            numbers = *outer;
            let column = match row.keyword {
                "extension" => INDENT,
                _ if row.divides || row.keyword == "end" => margins[parent].len(),
                _ if row.is_field() => *body,
                _ if row.keyword == "state" || row.number.is_some() => *body,
                _ => *hanging,
            };
            margin = " ".repeat(column);
            if let Some(number) = &row.number {
                let label = format!("{}. ", number.text);
                let at = outer.filter(|at| at + label.len() <= *body).unwrap_or(*body);
                (margin, numbers) = (format!("{:at$}{label:width$}", "", width = *body - at), Some(at));
            }
            if row.is_statement() {
                *hanging = margin.len();
                // What hangs under a numbered statement is part of it.
                numbers = numbers.or((*hanging > *body).then_some(*body));
            }
        }
        columns.push((margin.len() + INDENT, margin.len() + INDENT, numbers));
        margins.push(margin);
    }
    margins
}

/// A row's code after its number, and where the code ends in the file.
fn code(outline: &SourceRows, index: usize) -> (String, u32) {
    let row = &outline.rows[index];
    let slots = outline.slots(index);
    let mut code = match (row.keyword, slots.first()) {
        (_, Some(Slot { lead: "", .. })) => String::new(),
        ("use", _) => "use case".into(),
        (keyword, _) => keyword.into(),
    };
    for slot in slots.iter().filter(|slot| slot.led && !(slot.name == "title" && slot.span.range().is_empty())) {
        code.extend([slot.lead, &value(outline, row.keyword, slot)]);
    }
    // A requirement's text ends at a `//` between quotes too, which its line does not.
    let end = slots.last().filter(|_| row.keyword == "requirement").map_or(row.span.end, |slot| slot.span.end);
    (code.trim_end_matches(' ').into(), end)
}

fn value(outline: &SourceRows, keyword: &str, slot: &Slot) -> String {
    let text = outline.slice(slot.span);
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let list = |text: &str| text.split(',').map(words).collect::<Vec<_>>().join(", ");
    let spaced = |constants: &[&str]| respace(outline.text, slot.span, constants);
    match (keyword, slot.name) {
        (_, "text" | "title" | "source") | ("include", _) => text.into(),
        (_, "actor") => {
            [SYSTEM, GIVEN].into_iter().find(|name| name.eq_ignore_ascii_case(text)).map_or(words(text), Into::into)
        }
        ("extension", "name") => text.trim_end_matches('.').to_ascii_lowercase(),
        (_, "how" | "after" | "verdict") => text.to_ascii_lowercase(),
        (_, "jump") => format!("{keyword} {}", words(&text[keyword.len()..])),
        ("covers" | "calls", _) => list(text),
        ("set", "name") => spaced(&[]),
        (_, "name" | "class") => words(text),
        (_, "type") if text.eq_ignore_ascii_case("bool") => "bool".into(),
        ("entry", "values") if !text.ends_with(')') => spaced(&["null"]),
        (_, "line") => {
            // A workload's line starts with its setting's words, and may end with a step's text.
            let setup = text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("setup"));
            let paired = ["think", "ramp", "start"].iter().any(|word| text.to_ascii_lowercase().starts_with(word));
            let mut cursor = super::cursor::Cursor::new(outline.text, slot.span);
            let name: Vec<_> =
                (0..=usize::from(paired)).map(|_| outline.slice(cursor.take(cursor.word().len()))).collect();
            let name = name.join(" ").to_ascii_lowercase();
            match cursor.before_colon() {
                _ if setup => format!("{name} {}", list(cursor.rest())),
                Some(limit) => format!("{name} {}: {}", respace(outline.text, limit.span(), &[]), cursor.rest()),
                None => {
                    format!("{name} {}", respace(outline.text, cursor.span(), if paired { DISTRIBUTIONS } else { &[] }))
                }
            }
        }
        _ => spaced(&[]),
    }
}
