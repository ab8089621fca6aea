//! A file as rows: each line of code with the block that holds it. Tools that rewrite lines work on this.
//!
//! It is built from what the parser took each line for, so it exists for a faulty file too.

use std::ops::Range;

use super::cursor::Cursor;
use super::{Document, Keyword, Line, LineKind, Name, Place, Slots};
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
    pub kind: LineKind,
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
    pub fn keyword(&self) -> Option<Keyword> {
        self.kind.keyword()
    }

    pub fn is(&self, keyword: Keyword) -> bool {
        self.kind.is(keyword)
    }

    pub fn is_step(&self) -> bool {
        self.kind == LineKind::Step
    }

    pub fn is_entry(&self) -> bool {
        self.kind == LineKind::Entry
    }

    /// Where its keyword may stand.
    pub fn place(&self) -> Option<Place> {
        self.keyword().map(Keyword::place)
    }

    /// How its keyword's line is cut into parts.
    pub fn slot_layout(&self) -> Option<Slots> {
        self.keyword().map(|keyword| keyword.info().slots)
    }

    pub fn is_flow(&self) -> bool {
        self.keyword().is_some_and(Keyword::is_flow)
    }

    /// Whether an `end` closes it.
    pub fn opens(&self) -> bool {
        self.kind.opens_block()
    }

    /// Whether it describes its use case as a whole.
    pub fn is_field(&self) -> bool {
        matches!(self.place(), Some(Place::Heading | Place::Field))
    }

    /// Whether it says more about the step before it.
    pub fn is_detail(&self) -> bool {
        self.place() == Some(Place::Detail)
    }

    /// Whether it may stand between a step and that step's last detail.
    pub fn trails_step(&self) -> bool {
        self.is_detail() || self.keyword().is_some_and(|keyword| keyword.info().trails_step)
    }

    pub fn is_statement(&self) -> bool {
        let other = self.divides || self.is_field() || self.is_detail() || self.is(Keyword::End) || self.is_entry();
        self.parent.is_some() && !other
    }
}

/// A block whose `end` has not come yet.
struct OpenBlock {
    /// The row that opened it.
    opener: usize,
    /// The row that started its latest part.
    part: usize,
}

impl<'d> SourceRows<'d> {
    pub fn new(document: &'d Document, file: u32) -> Self {
        let text = document.sources.text(file);
        let parsed = &document.files[file as usize];
        let mut rows: Vec<Row> = Vec::new();
        let mut open: Vec<OpenBlock> = Vec::new();
        for (index, role) in parsed.roles.iter().enumerate() {
            let closed = open.get(role.depth).filter(|_| role.kind.is(Keyword::End)).map(|block| block.opener);
            open.truncate(role.depth);
            let divides = match (role.kind.keyword(), open.last().and_then(|block| rows[block.opener].keyword())) {
                (Some(keyword), Some(opener)) => keyword.divides(opener),
                _ => false,
            };
            let parent = closed.or(open.last().map(|block| if divides { block.opener } else { block.part }));
            let mut cursor = Cursor::new(text, parsed.lines[role.line].code);
            let number = if role.kind == LineKind::Entry { None } else { cursor.statement_number() };
            let span = cursor.span();
            rows.push(Row { line: role.line, kind: role.kind, number, span, parent, next: index + 1, divides });
            if divides && let Some(block) = open.last_mut() {
                block.part = index;
            } else if role.kind.opens_block() {
                open.push(OpenBlock { opener: index, part: index });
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
        self.enclosing(row, Keyword::Extension).unwrap_or_else(|| self.root(row))
    }

    /// The nearest row with this keyword, among a row and those that it stands under.
    pub fn enclosing(&self, row: usize, keyword: Keyword) -> Option<usize> {
        self.upward(row).find(|&outer| self.rows[outer].is(keyword))
    }

    /// The row that a new line after this one would stand under.
    pub fn parent_after(&self, index: usize) -> Option<usize> {
        let row = &self.rows[index];
        if row.opens() || row.divides {
            Some(index)
        } else if row.is(Keyword::End) {
            self.rows[row.parent?].parent
        } else {
            row.parent
        }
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

    /// Whether a line with this keyword stands directly under a flow.
    pub fn has_field(&self, flow: usize, field: Keyword) -> bool {
        self.children(flow).any(|child| self.rows[child].is(field))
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
        if self.lines.is_empty() || self.line_break(0).is_empty() { "\n" } else { self.line_break(0) }
    }
}
