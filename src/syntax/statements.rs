//! Flows: their fields, statements and extensions.

use super::blocks::{BLOCK_DECLARATIONS, FIELDS, Head, LINE_DECLARATIONS, Parser};
use super::cursor::{Cursor, Parsed};
use super::expressions::{expression, invalid};
use super::{Anchor, Block, Branch, Extension, Flow, Leave, MAX_NESTING, Name, Statement, StatementKind, steps};
use crate::base::diagnostic::Diagnostic;

impl<'t> Parser<'t> {
    pub(super) fn flow(&mut self, head: &Head, name: Option<Name>) -> Flow {
        self.open(head, name.as_ref().map_or("session".into(), |name| format!("use case {}", name.text)));
        let mut flow = Flow { name, span: head.span, ..Flow::default() };
        flow.body = self.block(&mut flow, &[]);
        while let Some(head) = self.peek().filter(|head| head.keyword == "extension") {
            self.take(&head);
            self.unnumbered(&head);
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
        Extension { name, anchor, after, branch: self.branch(head, cursor, flow, &[]) }
    }

    /// Statements up to the end of the block, or to one of the `dividers`.
    fn block(&mut self, flow: &mut Flow, dividers: &[&str]) -> Block {
        let mut block = Block::new();
        while let Some(head) = self.peek() {
            if matches!(head.keyword, "end" | "extension")
                || dividers.contains(&head.keyword)
                || self.leaves_block(&head)
            {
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
        let mut cursor = head.cursor;
        let leave = |leave| head.cursor.finish().map(|()| StatementKind::Leave(leave));
        let parsed = match head.keyword {
            "step" => {
                let actor = cursor.before_colon()?;
                Ok(StatementKind::Step(Box::new(self.step(actor, cursor))))
            }
            "if" | "either" | "maybe" | "repeat" | "vary" => Ok(self.compound(head, flow)),
            "set" => expression(&mut cursor).and_then(|target| {
                cursor.expect_sign("=").map_err(|error| error.help("write `set name = value`"))?;
                Ok(StatementKind::Set(Box::new([target, self.last_expression(cursor)])))
            }),
            "do" => cursor.name("a use case's name").map(StatementKind::Do),
            "try" => cursor.name("a use case's name").map(StatementKind::Try),
            "state" => {
                Ok(self.last_name(cursor, "a state's name").map_or(StatementKind::Invalid, StatementKind::State))
            }
            "goto" => cursor.name("a number or a state's name").map(StatementKind::Goto),
            "covers" => cursor.list(|cursor| cursor.token("a requirement")).and_then(|ids| {
                cursor.finish().map_err(|error| error.help("put commas between the requirements"))?;
                Ok(StatementKind::Covers(ids))
            }),
            "break" => leave(Leave::Break),
            "return" => leave(Leave::Return),
            "abandon" => leave(Leave::Abandon),
            "quit" => leave(Leave::Quit),
            "resume" => leave(Leave::Resume),
            "id" | "calls" | "within" => {
                let attached = attach(head, before);
                self.recover(attached);
                return None;
            }
            keyword if keyword == "local" || FIELDS.contains(&keyword) => {
                self.field(head, flow);
                return None;
            }
            keyword if LINE_DECLARATIONS.contains(&keyword) || BLOCK_DECLARATIONS.contains(&keyword) => {
                let error = Diagnostic::error(head.span, format!("`{keyword}` cannot stand inside a flow"));
                let local = if keyword == "data" { ", or write `local` for a variable of this flow" } else { "" };
                self.errors.push(error.help(format!("move it outside{local}")));
                self.declaration(head);
                return None;
            }
            _ => Err(self.unknown(head)),
        };
        Some(self.recover(parsed).unwrap_or(StatementKind::Invalid))
    }

    fn unknown(&self, head: &Head) -> Diagnostic {
        let line = &self.text[head.span.range()];
        let error = |message: &str| Diagnostic::error(head.span, message);
        let mut actors = self.actors.iter().map(String::as_str).chain([super::SYSTEM, super::GIVEN]);
        match head.keyword {
            "or" => {
                error("this `or` belongs to no `either`").help("start the choice with `either`; `maybe` has one branch")
            }
            "variant" => {
                error("this `variant` belongs to no `vary`").help("start with `vary` and the variation's name")
            }
            "else" => error("this `else` belongs to no `if`").help("an `if` has one plain `else`, as its last part"),
            _ if line.is_empty() => error("a number must have its statement on the same line"),
            _ => match actors.find(|actor| line.starts_with(actor)) {
                Some(actor) => {
                    error("this step has no colon").help(format!("write `{actor}: {}`", line[actor.len()..].trim()))
                }
                None => error("this is neither a step nor a statement").help("a step is written `Actor: text`"),
            },
        }
    }

    fn field(&mut self, head: &Head, flow: &mut Flow) {
        let mut cursor = head.cursor;
        if head.keyword == "local" {
            return flow.locals.extend(self.variable(cursor));
        }
        cursor.sign(":");
        let earlier = match head.keyword {
            "precondition" => return flow.preconditions.push(self.last_expression(cursor)),
            "postcondition" => return flow.postconditions.push(self.last_expression(cursor)),
            "note" => return flow.notes.push(cursor.text()),
            "goal" => flow.goal.replace(cursor.text()),
            _ => flow.trigger.replace(cursor.text()),
        };
        if let Some(earlier) = earlier {
            let error = Diagnostic::error(head.span, format!("this use case has a second {}", head.keyword));
            self.errors
                .push(error.related(earlier.span, "the first is here").help("join the two, or make one a `note:`"));
        }
    }

    fn compound(&mut self, head: &Head<'t>, flow: &mut Flow) -> StatementKind {
        if self.depth() > MAX_NESTING {
            let error = Diagnostic::error(head.span, format!("blocks nest more than {MAX_NESTING} deep here"));
            self.abort(error.help("move the inner part into a use case of its own"));
            return StatementKind::Invalid;
        }
        self.open(head, head.keyword);
        let kind = match head.keyword {
            "if" => self.conditional(head, flow),
            "vary" => self.vary(head, flow),
            "maybe" => StatementKind::Maybe(Box::new(self.branch(head, head.cursor, flow, &[]))),
            "either" => {
                let mut branches = vec![self.branch(head, head.cursor, flow, &["or"])];
                while let Some(or) = self.divider("or") {
                    branches.push(self.branch(&or, or.cursor, flow, &["or"]));
                }
                StatementKind::Either(branches)
            }
            _ => {
                self.recover(
                    head.cursor
                        .finish()
                        .map_err(|error| error.help("`repeat` stands alone; leave the loop with `break`")),
                );
                StatementKind::Repeat(self.block(flow, &[]))
            }
        };
        self.close();
        kind
    }

    fn vary(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        let mut cursor = head.cursor;
        let variation = self.recover(cursor.identifier("a variation").and_then(|name| cursor.finish().map(|()| name)));
        if let Some(stray) = self.block(flow, &["variant"]).first() {
            let error = Diagnostic::error(stray.span, "this statement belongs to no variant");
            self.errors.push(error.help("write `variant` and a variant's name before each part"));
        }
        let mut parts = Vec::new();
        while let Some(mut part) = self.divider("variant") {
            let name = self.recover(part.cursor.identifier("a variant")).unwrap_or_default();
            parts.push((name, self.branch(&part, part.cursor, flow, &["variant"])));
        }
        variation.map_or(StatementKind::Invalid, |variation| StatementKind::Vary { variation, parts })
    }

    fn divider(&mut self, keyword: &str) -> Option<Head<'t>> {
        let head = self.peek().filter(|head| head.keyword == keyword)?;
        self.take(&head);
        self.unnumbered(&head);
        Some(head)
    }

    fn conditional(&mut self, head: &Head, flow: &mut Flow) -> StatementKind {
        let mut arms = vec![(self.last_expression(head.cursor), self.block(flow, &["else"]))];
        while let Some(Head { mut cursor, .. }) = self.divider("else") {
            if !cursor.keyword("if") {
                self.recover(
                    cursor.finish().map_err(|error| error.help("write `else` alone, or `else if` and a condition")),
                );
                return StatementKind::If { arms, otherwise: self.block(flow, &[]) };
            }
            arms.push((self.last_expression(cursor), self.block(flow, &["else"])));
        }
        StatementKind::If { arms, otherwise: Block::new() }
    }

    /// `[weight] [when guard] [: title]`, and the block under it.
    fn branch(&mut self, head: &Head, mut cursor: Cursor, flow: &mut Flow, dividers: &[&str]) -> Branch {
        let mut branch = Branch { span: head.span, ..Branch::default() };
        let mut terms = match cursor.before_colon() {
            Some(terms) => {
                branch.title = Some(cursor.text()).filter(|title| !title.text.is_empty());
                terms
            }
            None => cursor,
        };
        let span = terms.span();
        let mut read = || -> Parsed<()> {
            if !terms.is_done() && !terms.at_keyword("when") {
                branch.weight = Some(expression(&mut terms)?);
            }
            if terms.keyword("when") {
                branch.guard = Some(expression(&mut terms)?);
            }
            terms.finish()
        };
        let parsed = read().map_err(|error| {
            error.note("note", "a branch is written `weight when guard: title`; each part is optional")
        });
        if self.recover(parsed).is_none() {
            (branch.weight, branch.guard) = (Some(invalid(span)), None);
        }
        branch.body = self.block(flow, dividers);
        branch
    }
}

/// Gives an `id`, `calls` or `within` line to the step that it follows.
fn attach(head: &Head, before: &mut Block) -> Parsed<()> {
    let passed =
        |statement: &&mut Statement| matches!(statement.kind, StatementKind::Set(_) | StatementKind::Covers(_));
    match before.iter_mut().rev().find(|statement| !passed(statement)).map(|statement| &mut statement.kind) {
        Some(StatementKind::Step(step)) => steps::detail(head.keyword, head.cursor, head.span, step),
        Some(StatementKind::Invalid) => Ok(()),
        _ => Err(Diagnostic::error(head.span, format!("`{}` follows no step", head.keyword))
            .help("put it on the line after its step")),
    }
}

fn anchor(name: &str) -> Option<Anchor> {
    let base = name.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_number = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit() || c == '*') && text.ends_with(|c: char| c.is_ascii_digit())
    };
    match base.split_once('-') {
        _ if base.len() == name.len() => None,
        _ if base == "*" => Some(Anchor::All),
        Some((from, to)) if is_number(from) && is_number(to) => Some(Anchor::Range(from.into(), to.into())),
        _ => is_number(base).then(|| Anchor::One(base.into())),
    }
}
