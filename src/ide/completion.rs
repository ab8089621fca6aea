//! What can be typed next: the templates at the start of a line, and the names that are valid further on.

use super::scope::{Scope, exits};
use super::templates::{Piece, Position, TEMPLATES};
use crate::base::diagnostic::Span;
use crate::syntax::{Document, Keyword, Slots, SourceRows};

pub struct Completion {
    pub label: String,
    pub detail: String,
    /// What has been typed of it.
    pub replaces: Span,
    /// A template's pieces. Without them, the label itself is put in.
    pub template: Option<Vec<Piece>>,
}

/// The place of the caret, and what is known there.
struct Caret<'d> {
    source: SourceRows<'d>,
    at: Span,
    /// The line's code up to the caret, after its number.
    typed: &'d str,
    /// The row before the caret's line.
    above: Option<usize>,
    /// The row that the line stands under.
    parent: Option<usize>,
    scope: Scope,
}

/// `after_space` says that typing a space asked for the list, and not the user.
pub fn complete(document: &Document, file: u32, at: u32, after_space: bool) -> Vec<Completion> {
    let source = SourceRows::new(document, file);
    let is_on = |end: u32| at < end || !source.text.ends_with(['\n', '\r']);
    let line = source.lines.get(source.line_of(at)).filter(|line| is_on(line.span.end));
    if line.and_then(|line| line.comment).is_some_and(|comment| comment.start < at) {
        return vec![];
    }
    let row = line.and(source.row_at(source.line_of(at))).map(|row| &source.rows[row]);
    let typed = source.slice(Span { file, start: row.map_or(at, |row| row.span.start.min(at)), end: at });
    let is_step = row.is_some_and(|row| row.is_step()) && typed.contains(':');
    // The block is that of the row above, since a half-typed row may have been misread.
    let line_start = line.map_or(at, |line| line.span.start);
    let above = source.rows.partition_point(|other| other.span.start < line_start).checked_sub(1);
    let parent = above.and_then(|above| source.parent_after(above));
    let scope = Scope::new(document, parent.map(|row| (file, row)));
    let caret = Caret { source, at: Span { file, start: at, end: at }, typed, above, parent, scope };
    if is_step {
        caret.in_step_text()
    } else if let Some(names) = caret.after_keyword() {
        names
    } else if typed.contains('=') {
        caret.values(&caret.scope.words, caret.word())
    } else if typed.contains(':') || after_space {
        // Every space of the indentation would otherwise open the list.
        vec![]
    } else {
        caret.at_line_start()
    }
}

impl Caret<'_> {
    /// What has been typed of the current word.
    fn word(&self) -> &str {
        &self.typed[self.typed.trim_end_matches(unicode_ident::is_xid_continue).len()..]
    }

    fn item(&self, label: &str, detail: &str, typed: &str) -> Completion {
        let replaces = Span { start: self.at.start - typed.len() as u32, ..self.at };
        Completion { label: label.into(), detail: detail.into(), replaces, template: None }
    }

    fn values(&self, all: &[String], typed: &str) -> Vec<Completion> {
        all.iter().map(|value| self.item(value, "", typed)).collect()
    }

    /// Only a placeholder has anything to offer.
    fn in_step_text(&self) -> Vec<Completion> {
        let word = self.word();
        let Some((_, inside)) = self.typed.rsplit_once('{') else { return vec![] };
        if inside.contains('}') {
            vec![]
        } else if inside == word {
            self.values(&self.scope.placeholders(), word)
        } else if inside[..inside.len() - word.len()].trim_end().ends_with(" from") {
            self.values(&self.scope.types, word)
        } else {
            self.values(&self.scope.words, word)
        }
    }

    /// The names that the line's first word calls for, if it calls for any.
    fn after_keyword(&self) -> Option<Vec<Completion>> {
        let scope = &self.scope;
        let word = self.word();
        let (first, rest) = self.typed.split_once(' ')?;
        let rest = rest.trim_start();
        let use_cases = || self.values(&scope.use_cases, rest.rsplit(',').next().unwrap_or(rest).trim_start());
        if first.eq_ignore_ascii_case("setup") {
            return Some(use_cases());
        }
        if first.eq_ignore_ascii_case("system") {
            return Some(self.values(scope.declared_actors(), rest.strip_prefix("to ")?));
        }
        if let Some(field) = first.strip_suffix(':').and_then(Keyword::from_word) {
            return (field.info().slots == Slots::ColonCondition).then(|| self.values(&scope.words, word));
        }
        let keyword = Keyword::from_word(first)?;
        Some(match (keyword, keyword.info().slots) {
            (Keyword::Workload, _) | (_, Slots::Inclusion) => use_cases(),
            (Keyword::Goto, _) => {
                let numbers = scope.numbers.iter().map(|(number, text)| self.item(number, text, rest));
                numbers.chain(self.values(&scope.states, rest)).collect()
            }
            (Keyword::Covers, _) => self.values(&scope.requirements, rest.rsplit([',', ' ']).next().unwrap_or(rest)),
            (Keyword::Vary, _) => self.values(&scope.variations, word),
            (Keyword::Variant, _) if rest == word => self.values(&scope.variants, word),
            (Keyword::Extension, _) if !rest.contains(' ') => self.values(&scope.extensions, rest),
            (Keyword::Set, _) if !rest.contains('=') => self.values(&scope.variables, word),
            (_, Slots::Variable) if rest.contains(':') && !rest.contains('=') => {
                self.values(&[&scope.types[..], &["bool".into()]].concat(), word)
            }
            // After its colon, a branch has its title.
            (_, Slots::Branch | Slots::NamedBranch | Slots::Extension) if rest.contains(':') => vec![],
            (_, Slots::Branch | Slots::NamedBranch | Slots::Extension | Slots::Condition | Slots::Else)
            | (Keyword::Set | Keyword::Rule, _) => self.values(&scope.words, word),
            _ => return None,
        })
    }

    fn at_line_start(&self) -> Vec<Completion> {
        let rows = &self.source.rows;
        let declaration = self.parent.and_then(|row| rows[self.source.root(row)].keyword());
        let block = self.parent.and_then(|row| self.source.upward(row).find(|&outer| rows[outer].opens()));
        let block = block.and_then(|row| rows[row].keyword());
        let in_flow = declaration.is_some_and(Keyword::is_flow);
        let fits = |position: Position| match position {
            Position::Top => self.parent.is_none(),
            Position::Entry(keyword) => declaration == Some(keyword),
            Position::Field | Position::Extension => in_flow && block == declaration,
            Position::Statement => in_flow,
            Position::Detail(_) => {
                in_flow && self.above.is_some_and(|row| rows[row].is_step() || rows[row].trails_step())
            }
            Position::Part { block: keyword, .. } => block == Some(keyword),
        };
        let mut items = Vec::new();
        for template in TEMPLATES.iter().filter(|template| fits(template.position)) {
            if let Some(pieces) = template.pieces(&self.scope) {
                items.push(Completion { template: Some(pieces), ..self.item(template.id, template.label, self.typed) });
            }
        }
        let mut words = Vec::new();
        if in_flow {
            words.extend(self.scope.actors.iter().map(|actor| format!("{actor}: ")));
            if block == Some(Keyword::UseCase) {
                words.extend(Keyword::headings().map(|keyword| format!("{}: ", keyword.spelling())));
            }
            words.extend(exits(&self.scope.enclosing).map(|keyword| keyword.spelling().to_string()));
        }
        if self.parent.is_some() {
            words.push(Keyword::End.spelling().into());
        }
        items.extend(self.values(&words, self.typed));
        items
    }
}
