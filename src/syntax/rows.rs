//! A file as rows: each line of code with the block that holds it. Tools that rewrite lines work on this.
//!
//! It is built from what the parser took each line for, so it exists for a faulty file too.

use std::ops::Range;

use super::blocks::{BLOCK_DECLARATIONS, FIELDS};
use super::cursor::Cursor;
use super::{Document, Line, Name, steps};
use crate::base::diagnostic::Span;

pub struct SourceRows<'d> {
    pub text: &'d str,
    pub lines: &'d [Line],
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// Counted from 0.
    pub line: usize,
    /// As in [`super::Role`].
    pub keyword: &'static str,
    pub number: Option<Name>,
    /// The code after the number.
    pub span: Span,
    /// The row that it stands under. An `or`, an extension and an `end` stand under the row that opened their block.
    pub parent: Option<usize>,
    /// The row after the last that stands under it.
    pub next: usize,
    /// Whether it starts a further part of its parent, as `or` and `extension` do.
    pub divides: bool,
}

impl Row {
    pub fn is_flow(&self) -> bool {
        matches!(self.keyword, "use" | "session")
    }

    /// Whether an `end` closes it.
    pub fn opens(&self) -> bool {
        BLOCK_DECLARATIONS.contains(&self.keyword)
            || matches!(self.keyword, "if" | "either" | "maybe" | "repeat" | "vary")
    }

    /// Whether it describes its use case as a whole.
    pub fn is_field(&self) -> bool {
        FIELDS.contains(&self.keyword) || self.keyword == "local"
    }

    /// Whether it says more about the step before it.
    pub fn is_detail(&self) -> bool {
        matches!(self.keyword, "id" | "calls" | "within")
    }

    pub fn is_statement(&self) -> bool {
        let other = self.divides || self.is_field() || self.is_detail() || matches!(self.keyword, "end" | "entry");
        self.parent.is_some() && !other
    }
}

impl<'d> SourceRows<'d> {
    pub fn new(document: &'d Document, file: u32) -> Self {
        let (text, parsed) = (document.sources.text(file), &document.files[file as usize]);
        let mut rows: Vec<Row> = Vec::new();
        // Each open block, and its latest part.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, role) in parsed.roles.iter().enumerate() {
            let closed = open.get(role.depth).filter(|_| role.keyword == "end").map(|(block, _)| *block);
            open.truncate(role.depth);
            let divides = open.last().is_some_and(|(block, _)| {
                matches!(
                    (rows[*block].keyword, role.keyword),
                    ("either", "or") | ("if", "else") | ("vary", "variant") | ("use" | "session", "extension")
                )
            });
            let parent = closed.or(open.last().map(|&(block, part)| if divides { block } else { part }));
            let mut cursor = Cursor::new(text, parsed.lines[role.line].code);
            let number = if role.keyword == "entry" { None } else { steps::number(&mut cursor) };
            let (line, keyword) = (role.line, role.keyword);
            rows.push(Row { line, keyword, number, span: cursor.span(), parent, next: index + 1, divides });
            match open.last_mut() {
                Some((_, part)) if divides => *part = index,
                _ if rows[index].opens() => open.push((index, index)),
                _ => {}
            }
        }
        for index in (0..rows.len()).rev() {
            if let Some(parent) = rows[index].parent {
                rows[parent].next = rows[parent].next.max(rows[index].next);
            }
        }
        SourceRows { text, lines: &parsed.lines, rows }
    }

    pub fn slice(&self, span: Span) -> &'d str {
        &self.text[span.range()]
    }

    /// The line that holds a byte, or the last.
    pub fn line_of(&self, offset: u32) -> usize {
        self.lines.partition_point(|line| line.span.start <= offset).saturating_sub(1)
    }

    pub fn row_at(&self, line: usize) -> Option<usize> {
        self.rows.binary_search_by_key(&line, |row| row.line).ok()
    }

    /// A row, and then each that it stands under.
    pub fn upward(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(row), |&row| self.rows[row].parent)
    }

    /// The declaration that a row is part of.
    pub fn root(&self, row: usize) -> usize {
        self.upward(row).last().unwrap_or(row)
    }

    /// The extension that a row is part of, or else its declaration.
    pub fn scenario(&self, row: usize) -> usize {
        self.upward(row).find(|&row| self.rows[row].keyword == "extension").unwrap_or_else(|| self.root(row))
    }

    /// A row and all under it.
    pub fn extent(&self, row: usize) -> Range<usize> {
        row..self.rows[row].next
    }

    /// The rows directly under one.
    pub fn children(&self, row: usize) -> impl Iterator<Item = usize> {
        let inside = move |child: usize| (child < self.rows[row].next).then_some(child);
        std::iter::successors(inside(row + 1), move |&child| inside(self.rows[child].next))
    }

    pub fn declarations(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.rows[row].parent.is_none())
    }

    /// A line's own line break. It is empty at the end of a file that has none.
    pub fn line_break(&self, line: usize) -> &'d str {
        let text = self.slice(self.lines[line].span);
        &text[text.trim_end_matches(['\r', '\n']).len()..]
    }

    /// The line break for new lines: the file's first.
    pub fn usual_break(&self) -> &'d str {
        self.lines.first().map(|_| self.line_break(0)).filter(|found| !found.is_empty()).unwrap_or("\n")
    }
}
