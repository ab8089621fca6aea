//! Keeps the inputs that an inclusion gives in step with those that its use case takes.

use super::types::Types;
use crate::base::diagnostic::Span;
use crate::syntax::{Assignment, Declaration, Document, Flow, Name, Patch, StatementKind, name_key};

pub(super) fn flows(document: &Document) -> impl Iterator<Item = &Flow> {
    document.declarations().filter_map(|it| if let Declaration::Flow(flow) = it { Some(&**flow) } else { None })
}

pub(super) fn use_case<'d>(document: &'d Document, name: &str) -> Option<&'d Flow> {
    let key = name_key(name);
    flows(document).find(|flow| flow.name.as_ref().is_some_and(|own| name_key(&own.text) == key))
}

/// Each `do` and `try` of a flow, by the name of its use case and the inputs that it gives.
pub(super) fn inclusions(flow: &Flow) -> impl Iterator<Item = (&Name, &[Assignment])> {
    flow.statements().filter_map(|statement| match &statement.kind {
        StatementKind::Do(name, given) | StatementKind::Try(name, given) => Some((name, &given[..])),
        _ => None,
    })
}

/// What an inclusion of `included` is to give: of `given` what that takes, and a value for each input that needs one.
pub(super) fn to_give(document: &Document, included: &Flow, given: &[Assignment], types: &Types) -> String {
    let is_taken = |one: &&Assignment| included.inputs.iter().any(|input| input.name.text == one.name.text);
    let kept = given.iter().filter(is_taken).map(|one| document.sources.slice(whole(one)).to_string());
    let needed = included.inputs.iter().filter(|input| input.initial.is_none());
    let missing = needed.filter(|input| given.iter().all(|one| one.name.text != input.name.text));
    let added = missing.map(|input| format!("{} = {}", input.name.text, types.value_for(input, document)));
    kept.chain(added).collect::<Vec<_>>().join(", ")
}

/// The inputs for the inclusion that names a use case at `span`, once it names another. There are none to settle if
/// that does not exist.
pub(super) fn for_other_use_case(document: &Document, span: Span, other: &str) -> Option<String> {
    let included = use_case(document, other)?;
    flows(document).find_map(|flow| {
        let (_, given) = inclusions(flow).find(|(name, _)| name.span == span)?;
        Some(to_give(document, included, given, &Types::new(document, Some(flow))))
    })
}

/// The patches by which no inclusion of a use case gives it this input any more.
pub(super) fn no_longer_given(document: &Document, use_case: &str, input: &str) -> Vec<Patch> {
    let key = name_key(use_case);
    let own = flows(document).flat_map(inclusions).filter(|(name, _)| name_key(&name.text) == key);
    let without = |(name, given): (&Name, &[Assignment])| {
        let place = given.iter().position(|one| one.name.text == input)?;
        let gone = whole(&given[place]);
        let span = match (place.checked_sub(1), given.get(place + 1)) {
            (Some(before), _) => Span { start: given[before].value.span.end, ..gone },
            (None, Some(next)) => Span { end: next.name.span.start, ..gone },
            (None, None) => Span { start: name.span.end, ..gone },
        };
        Some((span, String::new()))
    };
    own.filter_map(without).collect()
}

fn whole(given: &Assignment) -> Span {
    given.name.span.to(given.value.span)
}
