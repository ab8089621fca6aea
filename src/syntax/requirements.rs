//! Requirements that a model includes from a sheet.
//!
//! The sheet is given a text with each requirement on the line of its row, so that any message points at that row.
//! That text is valid in a model, for tools that copy one. The cells themselves are never parsed as the language.

use std::fmt::Display;
use std::path::Path;

use super::text::is_blank;
use super::{Declaration, File, Name, lines, tidy_name};
use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::sheet::{self, Header, SheetError};

const ID: &[&str] = &["id", "requirement id", "req id", "identifier", "key", "issue key", "number", "no"];
const TEXT: &[&str] =
    &["text", "requirement text", "object text", "requirement", "statement", "description", "summary", "title", "name"];
const SOURCE: &[&str] = &["source", "from", "document", "source document", "reference", "origin"];

/// The advice for an included file that cannot be opened.
pub(super) const RELATIVE: &str = "the name is relative to the file that includes it";

pub(super) struct Sheet {
    pub text: String,
    pub parsed: File,
    pub errors: Vec<Diagnostic>,
}

struct Columns {
    id: usize,
    text: usize,
    source: Option<usize>,
}

pub fn is_sheet(path: &Path) -> bool {
    let named = |known: &&str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(known));
    sheet::is_workbook(path) || ["csv", "tsv"].iter().any(named)
}

pub(super) fn unreadable(path: &Path, include: Span, cause: impl Display) -> Diagnostic {
    Diagnostic::error(include, format!("cannot read `{}`: {cause}", path.display()))
}

/// Reads the sheet as source number `file`. `include` is where its name stands.
pub(super) fn read(path: &Path, file: u32, include: Span, sources: &Sources) -> Result<Sheet, Diagnostic> {
    // A row has no place for a comment, so an `// allow` after the `include` holds for each.
    let after = sources.text(include.file)[include.end as usize..].lines().next().unwrap_or_default();
    let comment = after.find("//").map_or(String::new(), |at| format!(" {}", &after[at..]));
    let mut text = String::new();
    let mut line = 1;
    let mut declarations = Vec::new();
    let mut errors = Vec::new();
    sheet::read(path, columns, |columns, row| {
        let cell = |column| row.text(column).map(tidy_name);
        let id = cell(columns.id)?;
        let wording = cell(columns.text)?;
        let source = columns.source.map(cell).transpose()?;
        if id.is_empty() && wording.is_empty() {
            return Ok(());
        }
        // A later worksheet counts its rows anew.
        let later = if row.number < line { format!(" // row {} of a later worksheet", row.number) } else { "".into() };
        text.extend((line..row.number).map(|_| '\n'));
        line = line.max(row.number) + 1;
        text += "requirement ";
        let span = Span { file, start: text.len() as u32, end: (text.len() + id.len()) as u32 };
        let source = source.filter(|source| !source.is_empty());
        let from = source.as_ref().map(|source| format!(" from \"{}\"", source.replace('"', "”"))).unwrap_or_default();
        text += &format!("{id}{from}: {}{later}{comment}\n", wording.replace(" //", " / /"));
        if let Some((fault, advice)) = fault(&id, &wording) {
            errors.push(Diagnostic::error(span, format!("row {}: {fault}", row.number)).help(advice));
        }
        if !id.is_empty() {
            let name = |text| Name { text, span };
            declarations.push(Declaration::Requirement { id: name(id), source: source.map(name), text: name(wording) });
        }
        Ok(())
    })
    .map_err(|error: SheetError| {
        let advice = match error {
            SheetError::Io(_) => RELATIVE,
            _ => "a sheet of requirements has the columns `id` and `text`, and may have `source`",
        };
        unreadable(path, include, error).help(advice)
    })?;
    let parsed = File { lines: lines::split(&text, file), declarations, ..File::default() };
    Ok(Sheet { text, parsed, errors })
}

/// What is wrong with a row, and the advice for it.
fn fault(id: &str, text: &str) -> Option<(&'static str, &'static str)> {
    if id.is_empty() {
        Some(("this requirement has no ID", "give it one, or remove the row"))
    } else if id.contains(|c| is_blank(c) || c == ',' || c == ':') {
        Some(("an ID may hold no space, comma or colon", "write it as `covers` will, such as `REQ-12`"))
    } else if text.is_empty() {
        Some(("this requirement has no text", "give it one, or remove the row"))
    } else {
        None
    }
}

fn columns(header: &Header) -> Option<Columns> {
    // Beside another column of text, `requirement` is the ID.
    let (id, texts): (_, Vec<&str>) = match header.column(ID) {
        Some(id) => (id, TEXT.into()),
        None => (header.column(&["requirement"])?, TEXT.iter().copied().filter(|&it| it != "requirement").collect()),
    };
    Some(Columns { id, text: header.column(&texts)?, source: header.column(SOURCE) })
}
