//! Sheets for manual testers: a row for each step, with an empty verdict that `assess` reads back.

pub(super) mod csv;
pub(super) mod xlsx;

use super::wording;
use crate::suite::{Header, SHEET_COLUMNS as COLUMNS, Step, Test, VERDICT_NEEDED};

const STEP: usize = 1;
const VERDICT: usize = 7;

type Row = [String; COLUMNS.len()];

/// What a tester must know at the start of every test.
fn preamble(header: &Header) -> String {
    let rules = header.catalog.defaults.iter().map(wording::default_rule);
    std::iter::once("Reset the system.".into()).chain(rules).collect::<Vec<_>>().join("\n")
}

/// The rows of a test. One without steps still has a row, for its verdict.
fn rows(test: &Test, preamble: &str) -> impl Iterator<Item = Row> {
    let last = test.steps.len().max(1);
    (1..=last).map(move |number| {
        let step = test.steps.get(number - 1);
        let cell = |fill: fn(&Step) -> Option<String>| step.and_then(fill);
        let set_up = [(number == 1).then(|| preamble.into()), cell(|step| step.is_setup().then(|| step.sentence()))];
        let action = cell(|step| (!step.is_setup() && !step.is_observation()).then(|| wording::line(step)));
        let closing = wording::inconclusive_if(&test.alternatives, false).filter(|_| number == last);
        let expected = [
            cell(|step| step.is_observation().then(|| wording::line(step))),
            cell(|step| wording::inconclusive_if(&step.alternatives, step.optional).map(|text| format!("({text})"))),
            closing.map(|text| format!("(then {text})")),
        ];
        [
            test.id.clone(),
            number.to_string(),
            lines(set_up),
            action.unwrap_or_default(),
            step.map(data).unwrap_or_default(),
            lines(expected),
            requirements(test, step, number == last),
            String::new(),
            if number == last { VERDICT_NEEDED.into() } else { String::new() },
        ]
    })
}

fn lines(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn data(step: &Step) -> String {
    lines(step.args.iter().map(|argument| {
        let partition = argument.partition.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        Some(format!("{} = {argument}{partition}", argument.name))
    }))
}

/// The step's requirements. The last row also takes those of the test that no step bears witness to.
fn requirements(test: &Test, step: Option<&Step>, is_last: bool) -> String {
    let own = step.iter().flat_map(|step| &step.covers);
    let rest = test.requirements.iter().filter(|id| is_last && !test.steps.iter().any(|step| step.covers.contains(id)));
    own.chain(rest).map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
}
