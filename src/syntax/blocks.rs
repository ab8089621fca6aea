//! The parser's walk over lines: what kind each is, and which block an `end` closes.

use std::collections::BTreeSet;

use super::cursor::{Cursor, Parsed};
use super::expressions::{invalid, whole_expression};
use super::text::{before_quote, name_key};
use super::{Colon, Declaration, Expr, File, GIVEN, Keyword, Line, LineKind, Name, Role, SYSTEM, lines};
use crate::base::diagnostic::{Diagnostic, Span, nearest};

/// How many lines are looked at to tell a misplaced declaration from a missing `end`.
const LOOKAHEAD: usize = 100;

pub(super) struct Parser<'t> {
    pub(super) text: &'t str,
    /// The keys of the actors of every file of the model.
    pub(super) actors: &'t BTreeSet<String>,
    pub(super) lines: Vec<Line>,
    pub(super) roles: Vec<Role>,
    pub(super) next: usize,
    pub(super) declarations: Vec<Declaration>,
    pub(super) errors: Vec<Diagnostic>,
    /// The blocks that are open, outermost first.
    open: Vec<Open>,
    /// A block of this declaration that took an `end` indented like an outer block's.
    suspect: Option<Open>,
    /// Whether this declaration has had its error about a missing `end`.
    unclosed: bool,
}

#[derive(Clone)]
struct Open {
    name: String,
    line: Span,
    /// Of the line and of the keyword, which differ after a number.
    indents: [u32; 2],
}

/// The start of a line.
#[derive(Clone)]
pub(super) struct Head<'t> {
    pub line: Line,
    pub number: Option<Name>,
    /// The line after its number.
    pub span: Span,
    pub kind: LineKind,
    /// What follows the keyword.
    pub cursor: Cursor<'t>,
    /// The error to give when the line is taken, if its keyword was only guessed.
    misspelling: Option<Diagnostic>,
}

impl<'t> Head<'t> {
    /// All that follows the keyword, as a name.
    pub(super) fn name(&self, what: &str) -> Parsed<Name> {
        let mut cursor = self.cursor;
        cursor.name(what)
    }

    /// What follows the keyword, and the colon after it if there is one.
    pub(super) fn after_colon(&self) -> Cursor<'t> {
        let mut cursor = self.cursor;
        cursor.sign(":");
        cursor
    }
}

pub(super) fn parse(text: &str, file: u32, actors: &BTreeSet<String>) -> (File, Vec<Diagnostic>) {
    let lines = lines::split(text, file);
    let mut parser = Parser {
        text,
        actors,
        lines,
        roles: vec![],
        next: 0,
        declarations: vec![],
        errors: vec![],
        open: vec![],
        suspect: None,
        unclosed: false,
    };
    parser.top_level();
    (File { lines: parser.lines, roles: parser.roles, declarations: parser.declarations }, parser.errors)
}

impl<'t> Parser<'t> {
    /// The next line that is not blank, which stays the next.
    pub(super) fn peek(&mut self) -> Option<Head<'t>> {
        self.next += self.lines[self.next..].iter().take_while(|line| line.code.range().is_empty()).count();
        self.lines.get(self.next).map(|line| self.head(*line))
    }

    /// Takes the line that was peeked at.
    pub(super) fn take(&mut self, head: &Head) {
        self.errors.extend(head.misspelling.clone());
        self.pass(head.kind);
    }

    /// Notes what the next line was read as, and moves on.
    pub(super) fn pass(&mut self, kind: LineKind) {
        self.roles.push(Role { line: self.next, kind, depth: self.depth() });
        self.next += 1;
    }

    /// The line that was taken last, read again as one whose quoted values may hold `//`.
    pub(super) fn with_quotes(&mut self) -> Cursor<'t> {
        let line = self.lines[self.next - 1].with_quotes(self.text);
        self.lines[self.next - 1] = line;
        Cursor::new(self.text, line.code)
    }

    /// What follows the keyword of the line that was taken last, where quoted text may hold `//`.
    pub(super) fn quoting(&mut self, head: &Head) -> Cursor<'t> {
        let line = self.with_quotes().span();
        Cursor::new(self.text, Span { start: head.cursor.span().start.min(line.end), ..line })
    }

    fn head(&self, line: Line) -> Head<'t> {
        let mut cursor = Cursor::new(self.text, line.code);
        let number = cursor.statement_number();
        let step = Head { line, number, span: cursor.span(), kind: LineKind::Step, cursor, misspelling: None };
        let in_block = !self.open.is_empty();
        if in_block && self.names_actor(cursor) {
            return step;
        }
        let word = cursor.word();
        let has_colon = cursor.rest().contains(':');
        let word_span = cursor.take(word.len());
        let fits = |keyword: &Keyword| match keyword.info().colon {
            Colon::Follows => cursor.rest().starts_with(':'),
            Colon::Allowed => true,
            Colon::Never => !before_quote(cursor.rest()).contains(':') || !in_block || cursor.rest() == ":",
        };
        if let Some(keyword) = Keyword::from_word(word).filter(fits) {
            return Head { kind: LineKind::Keyword(keyword), cursor, ..step };
        }
        // Reading a misspelt keyword as the right one keeps its `or` and `end` from being errors too.
        let like_step = has_colon && word.starts_with(|c: char| !c.is_lowercase()) || self.actors.contains(word);
        if word.len() > 2 && !(in_block && like_step) {
            let expected = Keyword::ALL.iter().copied().filter(|keyword| keyword.is_declaration() != in_block);
            if let Some(keyword) = nearest(word, expected.filter(fits).map(Keyword::word)).and_then(Keyword::from_word)
            {
                let error = Diagnostic::error(word_span, format!("unknown keyword `{word}`"))
                    .help(format!("did you mean `{}`?", keyword.word()));
                return Head { kind: LineKind::Keyword(keyword), cursor, misspelling: Some(error), ..step };
            }
        }
        if has_colon { step } else { Head { kind: LineKind::Unknown, ..step } }
    }

    /// Whether the text before the line's first colon is an actor's name.
    fn names_actor(&self, mut line: Cursor) -> bool {
        let Some(before) = line.before_colon() else { return false };
        let name = name_key(before.rest());
        self.actors.contains(&name) || [SYSTEM, GIVEN].iter().any(|built_in| name.eq_ignore_ascii_case(built_in))
    }

    /// Whether the line that was peeked at starts the next declaration, so that an `end` is missing before it.
    pub(super) fn leaves_block(&self, head: &Head) -> bool {
        if !head.kind.is_declaration() {
            return false;
        }
        // Declarations of one line are merely misplaced, if more of the block follows them.
        let later = self.lines[self.next..].iter().filter(|line| !line.code.range().is_empty());
        let mut kinds = later.take(LOOKAHEAD).map(|line| self.head(*line).kind);
        kinds.find(|kind| !kind.is_declaration() || kind.opens_block()).is_none_or(LineKind::is_declaration)
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    pub(super) fn open(&mut self, head: &Head, name: impl Into<String>) {
        if self.open.is_empty() {
            self.suspect = None;
            self.unclosed = false;
        }
        let indents = [head.line.indent(), head.span.start - head.line.span.start];
        self.open.push(Open { name: name.into(), line: head.span, indents });
    }

    /// Takes the `end` of the innermost block, or reports that it is missing.
    pub(super) fn close(&mut self) {
        let end = self.peek().filter(|head| head.kind.is(Keyword::End));
        let Some(block) = self.open.pop() else { return };
        if let Some(end) = end {
            self.take(&end);
            self.recover(end.cursor.finish().map_err(|error| error.help("a block closes with `end` alone")));
            self.unnumbered(&end);
            let indent = end.line.indent();
            if !block.indents.contains(&indent) && self.open.iter().any(|outer| outer.indents.contains(&indent)) {
                self.suspect.get_or_insert(block);
            }
        } else if let Some(suspect) = self.suspect.take() {
            let error = Diagnostic::error(suspect.line, format!("`{}` has no `end`", suspect.name));
            let error = error.label("by the indentation, this is never closed");
            self.errors.push(
                error
                    .related(block.line, format!("so `{}` stays open", block.name))
                    .help("add `end` after its last line"),
            );
            self.unclosed = true;
        } else if !self.unclosed {
            let error = Diagnostic::error(block.line, format!("`{}` has no `end`", block.name));
            self.errors.push(error.label("this is never closed").help("add `end` after its last line"));
        }
    }

    /// Gives up on the rest of the file.
    pub(super) fn abort(&mut self, error: Diagnostic) {
        self.errors.push(error);
        self.next = self.lines.len();
        self.suspect = None;
        self.unclosed = true;
    }

    /// Reports a number on a line that is no statement.
    pub(super) fn unnumbered(&mut self, head: &Head) {
        if let Some(number) = &head.number {
            let error = Diagnostic::error(number.span, format!("`{}` takes no number", head.kind.name()));
            self.errors.push(error.help("only a statement is numbered"));
        }
    }

    /// Keeps an error for the report, so that reading can go on.
    pub(super) fn recover<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|error| self.errors.push(error)).ok()
    }

    /// The expression that ends a line.
    pub(super) fn last_expression(&mut self, mut cursor: Cursor) -> Expr {
        let span = cursor.span();
        self.recover(whole_expression(&mut cursor)).unwrap_or(invalid(span))
    }

    /// The expression after a keyword, with or without a colon between them.
    pub(super) fn condition(&mut self, head: &Head) -> Expr {
        self.last_expression(head.after_colon())
    }

    /// The name that ends a line. After a stray colon, what stands before it still counts.
    pub(super) fn last_name(&mut self, cursor: Cursor, what: &str) -> Option<Name> {
        self.recover(cursor.clone().name(what)).or_else(|| cursor.clone().before_colon()?.name(what).ok())
    }
}
