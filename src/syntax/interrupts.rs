//! The fields of a use case that starts by itself.

use super::blocks::Head;
use super::cursor::{Cursor, Parsed};
use super::expressions::{expression, invalid};
use super::{Branch, ExprKind, Flow, Interrupt};
use crate::base::diagnostic::{Diagnostic, Span};

pub(super) fn interrupts(head: &Head, flow: &mut Flow) -> Parsed<()> {
    if let Some(earlier) = &flow.interrupts {
        return Err(second(head, earlier.branch.span).help("join the guards with `or`, or write another use case"));
    }
    let cursor = head.after_colon();
    let branch = Branch { span: head.span, ..Branch::default() };
    let interrupt = flow.interrupts.insert(Interrupt { branch, every: None, terms: cursor.span() });
    read_terms(cursor, interrupt).map_err(|error| {
        interrupt.branch.weight = Some(invalid(cursor.span()));
        error
            .note("note", "an interrupt comes `when guard`, by a chance such as `1%`, or at a rate such as `every 40h`")
    })
}

/// `when guard`, `weight [when guard]` or `every time [when guard]`.
fn read_terms(mut cursor: Cursor, interrupt: &mut Interrupt) -> Parsed<()> {
    let start = cursor.span();
    if cursor.is_done() {
        return Err(cursor.expected("how it comes"));
    }
    let is_rate = cursor.keyword("every");
    if is_rate || !cursor.at_keyword("when") {
        let text = cursor.rest();
        let weight = interrupt.branch.weight.insert(expression(&mut cursor)?);
        let text = &text[..weight.span.range().len()];
        if !is_rate && matches!(weight.kind, ExprKind::Number { .. }) && text.ends_with(char::is_alphabetic) {
            return Err(Diagnostic::error(weight.span, "a time is no chance").help(format!("write `every {text}`")));
        }
        interrupt.every = is_rate.then(|| cursor.since(start));
    }
    if cursor.keyword("when") {
        interrupt.branch.guard = Some(expression(&mut cursor)?);
    }
    cursor.finish()
}

pub(super) fn priority(head: &Head, flow: &mut Flow) -> Parsed<()> {
    if let Some((_, earlier)) = flow.priority {
        return Err(second(head, earlier).help("keep one of the two lines"));
    }
    let cursor = head.after_colon();
    let priority = cursor.rest().parse().map_err(|_| {
        Diagnostic::error(head.span, "a priority is a whole number")
            .help("write it like `priority: 2`; the higher number interrupts the lower")
    })?;
    flow.priority = Some((priority, head.span));
    Ok(())
}

pub(super) fn during(head: &Head, flow: &mut Flow) -> Parsed<()> {
    flow.during.push(head.after_colon().name("a use case's name")?);
    Ok(())
}

fn second(head: &Head, first: Span) -> Diagnostic {
    Diagnostic::error(head.span, format!("this use case has a second `{}:`", head.kind.name()))
        .related(first, "the first is here")
}
