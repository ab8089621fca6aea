//! A step's line, with its placeholders, and the lines that may follow it.

use std::collections::BTreeSet;

use num_traits::Zero;

use super::blocks::Parser;
use super::cursor::{Cursor, Parsed};
use super::expressions::{expression, whole_expression};
use super::text::{is_blank, name_key, tidy_name, tidy_text};
use super::{Expr, ExprKind, GIVEN, Name, Placeholder, PlaceholderKind, SYSTEM, Step};
use crate::base::diagnostic::{Diagnostic, Span};

/// Whether the text before the line's first colon is an actor's name.
pub fn is_step(mut line: Cursor, actors: &BTreeSet<String>) -> bool {
    let Some(head) = line.before_colon() else { return false };
    let name = name_key(head.rest());
    actors.contains(&name) || [SYSTEM, GIVEN].iter().any(|built_in| name.eq_ignore_ascii_case(built_in))
}

impl Parser<'_> {
    /// Reads what follows the colon of a step whose actor is `head`.
    pub(super) fn step(&mut self, mut head: Cursor, mut cursor: Cursor) -> Step {
        let mut step = Step { actor: Name { text: tidy_name(head.rest()), span: head.span() }, ..Step::default() };
        let start = head.span();
        let declared = self.actors.contains(&name_key(head.rest()));
        if !declared && head.keyword(SYSTEM) && head.keyword("to") && !head.is_done() {
            step.actor = Name { text: SYSTEM.into(), span: Span { end: start.start + SYSTEM.len() as u32, ..start } };
            step.to = Some(Name { text: tidy_name(head.rest()), span: head.span() });
        }
        if cursor.is_done() {
            self.errors
                .push(cursor.expected("the step's text").help("say what is done, as in `Customer: inserts the card`"));
        }
        let whole = cursor.span();
        let text = cursor.take(cursor.rest().len());
        let text = &self.text[text.range()];
        let part = |start: usize, end: usize| Span {
            start: whole.start + start as u32,
            end: whole.start + end as u32,
            ..whole
        };
        let mut at = 0;
        while let Some(brace) = text[at..].find(['{', '}']).map(|found| at + found) {
            step.text += &tidy_text(&text[at..brace]);
            let rest = &text[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                step.text += &rest[..2];
                at = brace + 2;
            } else if let Some(close) = rest.find('}').filter(|&close| close > 0) {
                at = brace + close + 1;
                let placeholder = self.placeholder(Cursor::new(self.text, part(brace + 1, at - 1)), part(brace, at));
                step.text += &format!("{{{}}}", placeholder.name.text);
                step.placeholders.push(placeholder);
            } else {
                let error = Diagnostic::error(part(brace, brace + 1), format!("this `{}` has no partner", &rest[..1]));
                self.errors
                    .push(error.help("a placeholder is written `{name}`; for a brace in the text, write it twice"));
                at = text.len();
            }
        }
        step.text += &tidy_text(&text[at..]);
        step
    }

    fn placeholder(&mut self, mut cursor: Cursor, span: Span) -> Placeholder {
        let mut name = Name { text: String::new(), span };
        let kind = cursor.identifier("a name").and_then(|read| {
            name = read;
            placeholder_kind(&mut cursor, &name)
        });
        let forms =
            "a placeholder is `{x}`, `{x = expression}`, `{x from Pool}` or `{x from 1..9}`; `{{` is a plain brace";
        let kind = self.recover(kind.map_err(|error| error.note("note", forms))).unwrap_or(PlaceholderKind::Invalid);
        Placeholder { name, span, kind }
    }
}

fn placeholder_kind(cursor: &mut Cursor, name: &Name) -> Parsed<PlaceholderKind> {
    if cursor.is_done() {
        let kind = if name.text.eq_ignore_ascii_case("succeeded") {
            ExprKind::Succeeded
        } else {
            ExprKind::Name(name.text.clone())
        };
        return Ok(PlaceholderKind::Computed(Expr { span: name.span, kind }));
    }
    if cursor.sign("=") {
        return match cursor.rest() {
            "?" => Ok(PlaceholderKind::Any),
            "*" => Ok(PlaceholderKind::AnyOrNone),
            _ => whole_expression(cursor).map(PlaceholderKind::Computed),
        };
    }
    if !cursor.keyword("from") {
        return Err(cursor.expected("`from`, `=` or `}`"));
    }
    if cursor.rest().contains("..") {
        let low = expression(cursor)?;
        cursor.expect_sign("..")?;
        return Ok(PlaceholderKind::FromRange(low, whole_expression(cursor)?));
    }
    let source = cursor.identifier("a pool, a class or a range")?;
    let partition = cursor.sign(".").then(|| cursor.identifier("a partition")).transpose()?;
    let condition = cursor.keyword("where").then(|| expression(cursor)).transpose()?;
    if cursor.is_done() {
        Ok(PlaceholderKind::From { source, partition, condition })
    } else {
        Err(cursor.expected("`}`"))
    }
}

/// Reads what follows `id`, `calls` or `within` into the step that the line belongs to.
pub fn detail(keyword: &str, mut cursor: Cursor, line: Span, step: &mut Step) -> Parsed<()> {
    let twice =
        || Diagnostic::error(line, format!("this step has `{keyword}` twice")).help("keep one of the two lines");
    match keyword {
        "id" if step.id.is_some() => return Err(twice()),
        "id" => step.id = Some(cursor.name("the step's id")?),
        "within" if step.within.is_some() => return Err(twice()),
        "within" => match cursor.duration()? {
            seconds if seconds.is_zero() => {
                return Err(Diagnostic::error(line, "no system answers in no time").help("give a time above zero"));
            }
            seconds => step.within = Some((seconds, line)),
        },
        _ => step.calls.extend(cursor.list(operation)?),
    }
    cursor.finish()
}

fn operation(cursor: &mut Cursor) -> Parsed<Name> {
    let name = cursor.token("`Class.operation`")?;
    match name.text.rsplit_once('.') {
        Some((class, operation)) if !class.is_empty() && !operation.is_empty() => Ok(name),
        _ => {
            Err(Diagnostic::error(name.span, format!("`{}` names no operation", name.text))
                .help("write `Class.operation`"))
        }
    }
}

/// Takes a statement's number, such as `3.` or `*a1.`, off the start of its line.
pub fn number(cursor: &mut Cursor) -> Option<Name> {
    let rest = cursor.rest();
    let length = rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '*' || c == '-'))?;
    let after = rest[length..].strip_prefix('.')?;
    let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || c == '*')
        && rest[..length].ends_with(|c: char| c.is_ascii_digit())
        && after.chars().next().is_none_or(|c| is_blank(c) || c.is_alphabetic());
    is_number.then(|| {
        let name = Name { text: rest[..length].to_ascii_lowercase(), span: cursor.take(length) };
        cursor.take(1);
        name
    })
}
