//! The parser's walk over lines: what kind each is, and which block an `end` closes.

use std::collections::BTreeSet;

use super::cursor::{Cursor, Parsed};
use super::expressions::{invalid, whole_expression};
use super::{Declaration, Expr, File, Line, Name, Role, lines, steps};
use crate::base::diagnostic::{Diagnostic, Span, nearest};

/// The declarations that have an `end`.
pub const BLOCK_DECLARATIONS: &[&str] = &["use", "session", "pool", "profile", "class", "workload"];
pub const LINE_DECLARATIONS: &[&str] = &[
    "model",
    "include",
    "actor",
    "requirement",
    "param",
    "data",
    "invariant",
    "default",
    "variation",
    "rule",
    "product",
];
pub const FIELDS: &[&str] = &["goal", "trigger", "note", "precondition", "postcondition"];
pub const STATEMENTS: &[&str] = &[
    "set",
    "if",
    "else",
    "either",
    "or",
    "maybe",
    "repeat",
    "break",
    "do",
    "try",
    "state",
    "goto",
    "return",
    "abandon",
    "quit",
    "resume",
    "covers",
    "id",
    "calls",
    "within",
    "local",
    "extension",
    "end",
    "vary",
    "variant",
];
/// Beside the fields, the keywords whose line may hold a colon. Any other line with one is meant as a step.
const WITH_COLON: &[&str] = &[
    "either",
    "or",
    "maybe",
    "variant",
    "extension",
    "local",
    "requirement",
    "data",
    "default",
    "include",
    "class",
    "variation",
    "product",
];

pub struct Parser<'t> {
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
pub struct Head<'t> {
    pub line: Line,
    pub number: Option<Name>,
    /// The line after its number.
    pub span: Span,
    /// In lower case. It is `"step"` for a step, and empty for a line that is nothing known.
    pub keyword: &'static str,
    /// What follows the keyword.
    pub cursor: Cursor<'t>,
    /// The error to give when the line is taken, if its keyword was only guessed.
    slip: Option<Diagnostic>,
}

pub fn parse(text: &str, file: u32, actors: &BTreeSet<String>) -> (File, Vec<Diagnostic>) {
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
        self.errors.extend(head.slip.clone());
        self.pass(head.keyword);
    }

    /// Notes what the next line was read as, and moves on.
    pub(super) fn pass(&mut self, keyword: &'static str) {
        self.roles.push(Role { line: self.next, keyword, depth: self.depth() });
        self.next += 1;
    }

    /// The line that was taken last, read again as one whose quoted values may hold `//`.
    pub(super) fn with_quotes(&mut self) -> Cursor<'t> {
        let line = self.lines[self.next - 1].with_quotes(self.text);
        self.lines[self.next - 1] = line;
        Cursor::new(self.text, line.code)
    }

    fn head(&self, line: Line) -> Head<'t> {
        let mut cursor = Cursor::new(self.text, line.code);
        let number = steps::number(&mut cursor);
        let mut head = Head { line, number, span: cursor.span(), keyword: "step", cursor, slip: None };
        let in_flow = !self.open.is_empty();
        if in_flow && steps::is_step(cursor, self.actors) {
            return head;
        }
        let word = cursor.word();
        let has_colon = cursor.rest().contains(':');
        let mut after = cursor;
        let word_span = after.take(word.len());
        let fits = |keyword: &&str| {
            if FIELDS.contains(keyword) {
                after.rest().starts_with(':')
            } else {
                !has_colon || WITH_COLON.contains(keyword) || !in_flow || after.rest() == ":"
            }
        };
        let known = [STATEMENTS, FIELDS, BLOCK_DECLARATIONS, LINE_DECLARATIONS];
        let exact =
            known.into_iter().flatten().copied().find(|keyword| word.eq_ignore_ascii_case(keyword)).filter(fits);
        // Reading a misspelt keyword as the right one keeps its `or` and `end` from being errors too.
        let guess = || {
            let expected = if in_flow { &known[..2] } else { &known[2..] };
            let like_step = in_flow && has_colon && word.starts_with(|c: char| !c.is_lowercase());
            let starts_with_actor = in_flow && self.actors.contains(word);
            nearest(word, expected.iter().copied().flatten().copied().filter(fits))
                .filter(|_| word.len() > 2 && !like_step && !starts_with_actor)
        };
        if let Some(keyword) = exact.or_else(guess) {
            let slip = || {
                Diagnostic::error(word_span, format!("unknown keyword `{word}`"))
                    .help(format!("did you mean `{keyword}`?"))
            };
            head = Head { keyword, cursor: after, slip: exact.is_none().then(slip), ..head };
        } else if !has_colon {
            head.keyword = "";
        }
        head
    }

    /// Whether the line that was peeked at starts the next declaration, so that an `end` is missing before it.
    pub(super) fn leaves_block(&self, head: &Head) -> bool {
        // A single declaration in the middle of a block is merely misplaced.
        let later = self.lines[self.next..].iter().filter(|line| !line.code.range().is_empty());
        let mut keywords = later.take(100).map(|line| self.head(*line).keyword);
        (BLOCK_DECLARATIONS.contains(&head.keyword) || LINE_DECLARATIONS.contains(&head.keyword))
            && keywords
                .find(|keyword| !LINE_DECLARATIONS.contains(keyword))
                .is_none_or(|k| BLOCK_DECLARATIONS.contains(&k))
    }

    pub(super) fn depth(&self) -> usize {
        self.open.len()
    }

    pub(super) fn open(&mut self, head: &Head, name: impl Into<String>) {
        if self.open.is_empty() {
            (self.suspect, self.unclosed) = (None, false);
        }
        let indents = [head.line.indent(), head.span.start - head.line.span.start];
        self.open.push(Open { name: name.into(), line: head.span, indents });
    }

    /// Takes the `end` of the innermost block, or reports that it is missing.
    pub(super) fn close(&mut self) {
        let end = self.peek().filter(|head| head.keyword == "end");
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
        (self.next, self.suspect, self.unclosed) = (self.lines.len(), None, true);
    }

    pub(super) fn unnumbered(&mut self, head: &Head) {
        if let Some(number) = &head.number {
            let error = Diagnostic::error(number.span, format!("`{}` takes no number", head.keyword));
            self.errors.push(error.help("only a statement is numbered"));
        }
    }

    pub(super) fn recover<T>(&mut self, parsed: Parsed<T>) -> Option<T> {
        parsed.map_err(|error| self.errors.push(error)).ok()
    }

    /// The expression that ends a line.
    pub(super) fn last_expression(&mut self, mut cursor: Cursor) -> Expr {
        let span = cursor.span();
        self.recover(whole_expression(&mut cursor)).unwrap_or(invalid(span))
    }

    /// The name that ends a line. After a stray colon, what stands before it still counts.
    pub(super) fn last_name(&mut self, cursor: Cursor, what: &str) -> Option<Name> {
        self.recover(cursor.clone().name(what)).or_else(|| cursor.clone().before_colon()?.name(what).ok())
    }
}
