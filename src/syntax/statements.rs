//! Flows: their fields, statements and extensions.

use super::blocks::{Head, Parser};
use super::cursor::{Cursor, Parsed};
use super::dispatch::{Reader, reader};
use super::expressions::{expression, invalid, whole_expression};
use super::text::before_quote;
use super::{
    Anchor, Assignment, Block, Branch, Declaration, Extension, Flow, GIVEN, Keyword, LineKind, MAX_NESTING, Name,
    SYSTEM, Statement, StatementKind, Step,
};
use crate::base::diagnostic::Diagnostic;

impl<'t> Parser<'t> {
    pub(super) fn session(&mut self, head: &Head) -> Declaration {
        self.recover(head.cursor.finish().map_err(|error| error.help("the session has no name")));
        Declaration::Flow(Box::new(self.flow(head, None)))
    }

    pub(super) fn use_case(&mut self, head: &Head) -> Declaration {
        let mut cursor = head.cursor;
        self.recover(cursor.expect_keyword("case").map_err(|error| error.help("write `use case` and a name")));
        let name = self.last_name(cursor, "a use case's name").unwrap_or(Name { text: String::new(), span: head.span });
        Declaration::Flow(Box::new(self.flow(head, Some(name))))
    }

    fn flow(&mut self, head: &Head, name: Option<Name>) -> Flow {
        self.open(head, name.as_ref().map_or("session".into(), |name| format!("use case {}", name.text)));
        let mut flow = Flow { name, span: head.span, ..Flow::default() };
        flow.body = self.block(&mut flow, None);
        while let Some(head) = self.divider(Keyword::Extension) {
            let extension = self.extension(&head, &mut flow);
            flow.extensions.push(extension);
        }
        self.close();
        flow
    }

    fn extension(&mut self, head: &Head, flow: &mut Flow) -> Extension {
        let mut cursor = head.cursor;
        let mut name = self.recover(cursor.token("the extension's number, such as `3a`")).unwrap_or_default();
        name.text = name.text.trim_end_matches('.').to_ascii_lowercase().replace('–', "-");
        let anchor = anchor(&name.text).unwrap_or(Anchor::Invalid);
        if matches!(anchor, Anchor::Invalid) && !name.text.is_empty() {
            let error = Diagnostic::error(name.span, format!("`{}` is no extension number", name.text));
            self.errors.push(error.help("write a statement's number and a letter: `3a`, `3-6a` or `*a`"));
            cursor.text();
        }
        let after = cursor.keyword("after");
        Extension { name, anchor, after, branch: self.branch(head, cursor, flow, None) }
    }

    /// Statements up to the end of the block, or to a line that starts with `divider`.
    fn block(&mut self, flow: &mut Flow, divider: Option<Keyword>) -> Block {
        let mut block = Block::new();
        while let Some(head) = self.peek() {
            let ends = |keyword| matches!(keyword, Keyword::End | Keyword::Extension) || Some(keyword) == divider;
            if head.kind.keyword().is_some_and(ends) || self.leaves_block(&head) {
                break;
            }
            self.take(&head);
            match self.statement(&head, flow, &mut block) {
                Some(kind) => block.push(Statement { number: head.number, span: head.span, kind }),
                None => self.unnumbered(&head),
            }
        }
        block
    }

    /// Gives nothing for a line that belongs to the flow or to the step before it.
    fn statement(&mut self, head: &Head<'t>, flow: &mut Flow, before: &mut Block) -> Option<StatementKind> {
        if head.kind == LineKind::Step {
            let mut cursor = if has_quoted_value(head.cursor.rest()) { self.quoting(head) } else { head.cursor };
            let actor = cursor.before_colon()?;
            return Some(StatementKind::Step(Box::new(self.step(actor, cursor))));
        }
        let parsed = match head.kind.keyword().map(reader) {
            Some(Reader::Statement(read)) => read(self, head),
            Some(Reader::Compound(read)) => Ok(self.nested(head, |parser| read(parser, head, flow))),
            Some(Reader::Detail(read)) => {
                self.recover(attach(head, before, read));
                return None;
            }
            Some(Reader::Field(read)) => {
                read(self, head, flow);
                return None;
            }
            Some(Reader::Declaration(read)) => {
                self.errors.push(misplaced(head));
                let declaration = read(self, head);
                self.declarations.extend(declaration);
                return None;
            }
            Some(Reader::Boundary) | None => Err(self.unknown(head)),
        };
        Some(self.recover(parsed).unwrap_or(StatementKind::Invalid))
    }

    fn unknown(&self, head: &Head) -> Diagnostic {
        let line = &self.text[head.span.range()];
        let error = |message: &str| Diagnostic::error(head.span, message);
        let mut actors = self.actors.iter().map(String::as_str).chain([SYSTEM, GIVEN]);
        match head.kind.keyword() {
            Some(Keyword::Or) => {
                error("this `or` belongs to no `either`").help("start the choice with `either`; `maybe` has one branch")
            }
            Some(Keyword::Variant) => {
                error("this `variant` belongs to no `vary`").help("start with `vary` and the variation's name")
            }
            Some(Keyword::Else) => {
                error("this `else` belongs to no `if`").help("an `if` has one plain `else`, as its last part")
            }
            _ if line.is_empty() => error("a number must have its statement on the same line"),
            _ => match actors.find(|actor| line.starts_with(actor)) {
                Some(actor) => {
                    error("this step has no colon").help(format!("write `{actor}: {}`", line[actor.len()..].trim()))
                }
                None => error("this is neither a step nor a statement").help("a step is written `Actor: text`"),
            },
        }
    }

    pub(super) fn set(&mut self, head: &Head) -> Parsed<StatementKind> {
        let mut cursor = self.quoting(head);
        let target = expression(&mut cursor)?;
        cursor.expect_sign("=").map_err(|error| error.help("write `set name = value`"))?;
        Ok(StatementKind::Set { target: Box::new(target), value: Box::new(self.last_expression(cursor)) })
    }

    /// `NAME [: input = value, …]`.
    pub(super) fn inclusion(
        &mut self,
        head: &Head,
        kind: fn(Name, Vec<Assignment>) -> StatementKind,
    ) -> Parsed<StatementKind> {
        let mut cursor = if head.cursor.rest().contains(':') { self.quoting(head) } else { head.cursor };
        let Some(mut name) = cursor.before_colon() else { return Ok(kind(head.name("a use case's name")?, vec![])) };
        let name = name.name("a use case's name")?;
        let argument = |cursor: &mut Cursor| {
            let name = cursor.identifier("an input's name")?;
            cursor.expect_sign("=")?;
            Ok(Assignment { name, value: expression(cursor)? })
        };
        let arguments = cursor.list(argument).and_then(|arguments| cursor.finish().map(|()| arguments));
        let form = format!("inputs are given as in `{} {}: a = 1, b = true`", head.kind.name(), name.text);
        Ok(kind(name, arguments.map_err(|error| error.note("note", form))?))
    }

    /// `Class as target`.
    pub(super) fn creation(&mut self, head: &Head) -> Parsed<StatementKind> {
        let mut cursor = head.cursor;
        let class = cursor.identifier("a class").map_err(|error| error.help("write `new Class as name`"))?;
        cursor.expect_keyword("as").map_err(|error| error.help(format!("write `new {} as name`", class.text)))?;
        Ok(StatementKind::New { class, target: Box::new(whole_expression(&mut cursor)?) })
    }

    pub(super) fn deletion(&mut self, head: &Head) -> Parsed<StatementKind> {
        Ok(StatementKind::Delete(Box::new(whole_expression(&mut { head.cursor })?)))
    }

    pub(super) fn state(&mut self, head: &Head) -> StatementKind {
        self.last_name(head.cursor, "a state's name").map_or(StatementKind::Invalid, StatementKind::State)
    }

    pub(super) fn covers(&mut self, head: &Head) -> Parsed<StatementKind> {
        let mut cursor = head.cursor;
        let ids = cursor.list(|cursor| cursor.token("a requirement"))?;
        cursor.finish().map_err(|error| error.help("put commas between the requirements"))?;
        Ok(StatementKind::Covers(ids))
    }

    /// Reads a text that a flow may have only once.
    pub(super) fn single_text(&mut self, head: &Head, field: &mut Option<Name>) {
        if let Some(earlier) = field.replace(head.after_colon().text()) {
            let error = Diagnostic::error(head.span, format!("this use case has a second {}", head.kind.name()));
            self.errors
                .push(error.related(earlier.span, "the first is here").help("join the two, or make one a `note:`"));
        }
    }

    /// Opens a statement's block, has `read` read it, and takes its `end`.
    fn nested(&mut self, head: &Head, read: impl FnOnce(&mut Self) -> StatementKind) -> StatementKind {
        if self.depth() > MAX_NESTING {
            let error = Diagnostic::error(head.span, format!("blocks nest more than {MAX_NESTING} deep here"));
            self.abort(error.help("move the inner part into a use case of its own"));
            return StatementKind::Invalid;
        }
        self.open(head, head.kind.name());
        let kind = read(self);
        self.close();
        kind
    }

    pub(super) fn maybe(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        StatementKind::Maybe(Box::new(self.branch(head, head.cursor, flow, None)))
    }

    pub(super) fn either(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        let mut branches = vec![self.branch(head, head.cursor, flow, Some(Keyword::Or))];
        while let Some(or) = self.divider(Keyword::Or) {
            branches.push(self.branch(&or, or.cursor, flow, Some(Keyword::Or)));
        }
        StatementKind::Either(branches)
    }

    pub(super) fn repeat(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        self.recover(
            head.cursor.finish().map_err(|error| error.help("`repeat` stands alone; leave the loop with `break`")),
        );
        StatementKind::Repeat(self.block(flow, None))
    }

    pub(super) fn parallel(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        self.recover(head.cursor.finish().map_err(|error| error.help("write a `do` line under it for each lane")));
        StatementKind::Parallel(self.block(flow, None))
    }

    pub(super) fn vary(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        let mut cursor = head.cursor;
        let variation = self.recover(cursor.identifier("a variation").and_then(|name| cursor.finish().map(|()| name)));
        if let Some(stray) = self.block(flow, Some(Keyword::Variant)).first() {
            let error = Diagnostic::error(stray.span, "this statement belongs to no variant");
            self.errors.push(error.help("write `variant` and a variant's name before each part"));
        }
        let mut parts = Vec::new();
        while let Some(mut part) = self.divider(Keyword::Variant) {
            let name = self.recover(part.cursor.identifier("a variant")).unwrap_or_default();
            parts.push((name, self.branch(&part, part.cursor, flow, Some(Keyword::Variant))));
        }
        variation.map_or(StatementKind::Invalid, |variation| StatementKind::Vary { variation, parts })
    }

    /// Takes the next line, if it starts with this keyword.
    fn divider(&mut self, keyword: Keyword) -> Option<Head<'t>> {
        let head = self.peek().filter(|head| head.kind.is(keyword))?;
        self.take(&head);
        self.unnumbered(&head);
        Some(head)
    }

    pub(super) fn conditional(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        let mut arms = vec![(self.last_expression(head.cursor), self.block(flow, Some(Keyword::Else)))];
        while let Some(Head { mut cursor, .. }) = self.divider(Keyword::Else) {
            if !cursor.keyword("if") {
                self.recover(
                    cursor.finish().map_err(|error| error.help("write `else` alone, or `else if` and a condition")),
                );
                return StatementKind::If { arms, otherwise: self.block(flow, None) };
            }
            arms.push((self.last_expression(cursor), self.block(flow, Some(Keyword::Else))));
        }
        StatementKind::If { arms, otherwise: Block::new() }
    }

    /// `[weight] [when guard] [: title]`, and the block under it.
    fn branch(&mut self, head: &Head, mut cursor: Cursor, flow: &mut Flow, divider: Option<Keyword>) -> Branch {
        let mut branch = Branch { span: head.span, ..Branch::default() };
        let terms = match cursor.before_colon() {
            Some(terms) => {
                branch.title = Some(cursor.text()).filter(|title| !title.text.is_empty());
                terms
            }
            None => cursor,
        };
        let parsed = weight_and_guard(terms, &mut branch).map_err(|error| {
            error.note("note", "a branch is written `weight when guard: title`; each part is optional")
        });
        if self.recover(parsed).is_none() {
            branch.weight = Some(invalid(terms.span()));
            branch.guard = None;
        }
        branch.body = self.block(flow, divider);
        branch
    }
}

/// Whether a quote stands in one of a step's placeholders. Those in its own words hide no comment.
fn has_quoted_value(line: &str) -> bool {
    let placeholders = line.split("{{").flat_map(|part| part.split('{').skip(1));
    placeholders.filter_map(|rest| rest.split('}').next()).any(|inside| before_quote(inside) != inside)
}

fn weight_and_guard(mut cursor: Cursor, branch: &mut Branch) -> Parsed<()> {
    if !cursor.is_done() && !cursor.at_keyword("when") {
        branch.weight = Some(expression(&mut cursor)?);
    }
    if cursor.keyword("when") {
        branch.guard = Some(expression(&mut cursor)?);
    }
    cursor.finish()
}

fn misplaced(declaration: &Head) -> Diagnostic {
    let local = if declaration.kind.is(Keyword::Data) { ", or write `local` for a variable of this flow" } else { "" };
    Diagnostic::error(declaration.span, format!("`{}` cannot stand inside a flow", declaration.kind.name()))
        .help(format!("move it outside{local}"))
}

/// Reads a detail into the step that it follows. It passes over the statements whose keywords trail a step.
fn attach(head: &Head, before: &mut Block, read: fn(&Head, &mut Step) -> Parsed<()>) -> Parsed<()> {
    let mut earlier = before.iter_mut().rev().map(|statement| &mut statement.kind);
    let trails = |kind: &StatementKind| {
        use StatementKind::{Covers, Delete, New, Set};
        matches!(kind, Set { .. } | New { .. } | Delete(_) | Covers(_))
    };
    match earlier.find(|kind| !trails(kind)) {
        Some(StatementKind::Step(step)) => read(head, step),
        Some(StatementKind::Invalid) => Ok(()),
        _ => Err(Diagnostic::error(head.span, format!("`{}` follows no step", head.kind.name()))
            .help("put it on the line after its step")),
    }
}

fn anchor(name: &str) -> Option<Anchor> {
    let base = name.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_number = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit() || c == '*') && text.ends_with(|c: char| c.is_ascii_digit())
    };
    if base.len() == name.len() {
        return None;
    }
    match base.split_once('-') {
        _ if base == "*" => Some(Anchor::All),
        Some((from, to)) if is_number(from) && is_number(to) => Some(Anchor::Range(from.into(), to.into())),
        _ => is_number(base).then(|| Anchor::One(base.into())),
    }
}
