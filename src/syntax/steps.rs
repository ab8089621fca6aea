//! A step's line, with its placeholders, and the lines that may follow it.

use num_traits::Zero;

use super::blocks::{Head, Parser};
use super::cursor::{Cursor, Parsed};
use super::expressions::{expression, whole_expression};
use super::text::{find_unquoted, name_key, tidy_name, tidy_text};
use super::{Expr, ExprKind, Name, Placeholder, PlaceholderKind, SYSTEM, Severity, Step};
use crate::base::diagnostic::{Diagnostic, Span};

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
            } else if let Some(close) = find_unquoted(rest, '}').or(rest.find('}')).filter(|&close| close > 0) {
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
        let forms = "a placeholder is `{x}`, `{x = expression}`, `{x from Pool}` or `{x from 1..9}`, and in a System step \
            also `{x into variable}`, `{x in 1..9}` or `{x = 5 ± 1}`; `{{` is a plain brace";
        let kind = self.recover(kind.map_err(|error| error.note("note", forms))).unwrap_or(PlaceholderKind::Invalid);
        Placeholder { name, span, kind }
    }
}

fn placeholder_kind(cursor: &mut Cursor, name: &Name) -> Parsed<PlaceholderKind> {
    let at_tolerance = |cursor: &mut Cursor| cursor.sign("±") || cursor.sign("+/-");
    if cursor.is_done() || at_tolerance(&mut cursor.clone()) || cursor.rest().starts_with('=') {
        let value = if cursor.sign("=") {
            match cursor.rest() {
                "?" => return Ok(PlaceholderKind::Any),
                "*" => return Ok(PlaceholderKind::AnyOrNone),
                _ => expression(cursor)?,
            }
        } else if name.text.eq_ignore_ascii_case("succeeded") {
            Expr { span: name.span, kind: ExprKind::Succeeded }
        } else {
            Expr { span: name.span, kind: ExprKind::Name(name.text.clone()) }
        };
        if at_tolerance(cursor) {
            return Ok(PlaceholderKind::Near(value, whole_expression(cursor)?));
        }
        return cursor.finish().map(|()| PlaceholderKind::Computed(value));
    }
    if cursor.keyword("into") {
        return whole_expression(cursor).map(PlaceholderKind::Into);
    }
    if cursor.keyword("in") {
        let low = expression(cursor)?;
        cursor.expect_sign("..")?;
        return Ok(PlaceholderKind::Between(low, whole_expression(cursor)?));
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
    let partition = if cursor.sign(".") { Some(cursor.identifier("a partition")?) } else { None };
    let condition = if cursor.keyword("where") { Some(expression(cursor)?) } else { None };
    if cursor.is_done() {
        Ok(PlaceholderKind::From { source, partition, condition })
    } else {
        Err(cursor.expected("`}`"))
    }
}

pub(super) fn id(head: &Head, step: &mut Step) -> Parsed<()> {
    if step.id.is_some() {
        return Err(repeated(head));
    }
    step.id = Some(head.name("the step's id")?);
    Ok(())
}

pub(super) fn within(head: &Head, step: &mut Step) -> Parsed<()> {
    if step.within.is_some() {
        return Err(repeated(head));
    }
    let mut cursor = head.cursor;
    let mut seconds = cursor.duration()?;
    if cursor.sign("..") {
        let least = std::mem::replace(&mut seconds, cursor.duration()?);
        if least >= seconds {
            return Err(
                Diagnostic::error(head.span, "no answer comes in this time").help("write the shorter time first")
            );
        }
        step.not_before = Some(least).filter(|least| !least.is_zero());
    }
    if seconds.is_zero() {
        return Err(Diagnostic::error(head.span, "no system answers in no time").help("give a time above zero"));
    }
    step.within = Some((seconds, head.span));
    cursor.finish()
}

pub(super) fn eventually(head: &Head, step: &mut Step) -> Parsed<()> {
    if step.eventually.is_some() {
        return Err(repeated(head));
    }
    let mut cursor = head.cursor;
    let seconds = cursor.duration()?;
    if seconds.is_zero() {
        return Err(Diagnostic::error(head.span, "this leaves no time to ask again").help("give a time above zero"));
    }
    step.eventually = Some((seconds, head.span));
    cursor.finish()
}

/// `takes` or `costs`.
pub(super) fn time(head: &Head, time: &mut Option<Expr>) -> Parsed<()> {
    if time.is_some() {
        return Err(repeated(head));
    }
    let note = "a time is written like `40s`, `2h + 30min` or `hours * 1h`; the units are ms, s, min, h and d";
    *time = Some(whole_expression(&mut { head.cursor }).map_err(|error| error.note("note", note))?);
    Ok(())
}

pub(super) fn severity(head: &Head, step: &mut Step) -> Parsed<()> {
    if step.severity.is_some() {
        return Err(repeated(head));
    }
    let mut cursor = head.cursor;
    let severity = Severity::ALL.into_iter().find(|severity| cursor.keyword(severity.name()));
    step.severity = Some((severity.ok_or_else(|| cursor.expected("`minor`, `major` or `critical`"))?, head.span));
    cursor.finish()
}

pub(super) fn calls(head: &Head, step: &mut Step) -> Parsed<()> {
    let mut cursor = head.cursor;
    step.calls.extend(cursor.list(operation)?);
    cursor.finish()
}

fn repeated(head: &Head) -> Diagnostic {
    Diagnostic::error(head.span, format!("this step has `{}` twice", head.kind.name()))
        .help("keep one of the two lines")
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
