//! The impact of a change, in words and tables.

use std::collections::BTreeSet;

use super::sentences::{amount, estimates};
use super::trace::add_parts;
use super::{Cell, Table, Text};
use crate::analysis::Figure;
use crate::base::display::{count, first_of, list};
use crate::trace::impact::{Change, Effect, SavedTests, Shift};
use crate::trace::{PartId, Trace};

/// The steps whose shares are shown.
const SHOWN: usize = 8;

pub fn add_requirement(
    text: &mut Text,
    trace: &Trace,
    requirement: PartId,
    steps: &[PartId],
    design: &[PartId],
    tests: &[PartId],
) {
    text.verbatim("A change to");
    add_parts(text, trace, &[requirement]);
    text.verbatim(if steps.is_empty() { "touches no step." } else { "touches" });
    add_parts(text, trace, &[steps, design, tests].concat());
    if !trace.has_tests {
        text.say_apart("Give a suite too, to see the tests to rerun.");
    } else if tests.is_empty() {
        text.say_apart("No saved test reaches it.");
    }
    text.say_apart(
        "If it changes in meaning, its steps and their tests must be reviewed. \
        A change to those steps needs a new sample for a claim. Rerunning its tests is not enough.",
    );
}

pub fn add_changes(text: &mut Text, changes: &[Change], requirements: &BTreeSet<String>, design: &BTreeSet<String>) {
    if changes.is_empty() {
        text.verbatim("Nothing has changed in meaning.");
        return;
    }
    for group in changes.chunk_by(|a, b| a.element == b.element) {
        let effect = match group.iter().map(|change| change.effect).max() {
            Some(Effect::Links) | None => "no use depends on it",
            Some(Effect::Wording) => "wording",
            Some(Effect::Behaviour) => "behaviour",
        };
        text.say(format!("{} ({effect})", group[0].element));
        for change in group {
            for line in &change.removed {
                text.item(format!("- {line}"));
            }
            for line in &change.added {
                text.item(format!("+ {line}"));
            }
        }
    }
    text.verbatim("");
    for (title, names) in [("Requirements", requirements), ("Design elements", design)] {
        let names = if names.is_empty() { "none".into() } else { list(names, "and") };
        text.say(format!("{title} touched: {names}."));
    }
}

/// Whether two figures differ by more than rounding, or than chance if they are estimates.
fn has_moved(figures: [Option<Figure>; 2]) -> bool {
    match figures.map(|figure| figure.filter(|figure| !figure.is_withheld()).map(Figure::bounds)) {
        [Some([low, high]), Some([least, most])] => (low - most).max(least - high) > 1e-9 * high.max(most),
        [old, new] => old != new,
    }
}

pub fn add_shift(text: &mut Text, shift: &Shift) {
    let mut steps = Vec::new();
    for step in shift.steps.steps.iter().filter(|step| has_moved(step.shares.map(Some))) {
        let name = format!("{}/{}: {}", step.use_case, step.actor, step.text);
        steps.push(vec![name.into(), Cell::percent(step.shares[0]), Cell::percent(step.shares[1])]);
    }
    let length = |mean: Figure| if mean.is_withheld() { "an unknown number of".into() } else { amount(mean) };
    let [old, new] = shift.steps.mean_lengths.map(length);
    let mut sentences = format!("A use had {old} steps and has {new}.");
    if let Some(times) = shift.mean_times.filter(|times| !times.iter().any(|time| time.is_withheld())) {
        let [old, new] = times.map(|seconds| Cell::time(seconds).text);
        sentences += &format!(" It took {old} in the field and takes {new}.");
    }
    let distance = shift.steps.distance;
    if !distance.is_withheld() && (!steps.is_empty() || distance.interval().is_some()) {
        sentences += &format!(" The mix of steps has moved by {} (total variation).", Cell::percent(distance).text);
    }
    if let Some(estimated) = shift.steps.estimated {
        sentences += &format!(" {} A move is listed only where the two intervals are apart.", estimates(estimated));
    }
    text.say_apart(sentences);

    let mut note = String::new();
    if steps.len() > SHOWN {
        note = format!("The {SHOWN} that moved most, of {}.", count(steps.len() as u64));
    }
    text.table(Table::new("Share of all steps", &["Step", "Old", "New"], steps.into_iter().take(SHOWN)).note(note));

    let requirements = shift.requirements.iter().filter(|(_, chances)| has_moved(**chances));
    let rows = requirements.map(|(id, [old, new])| vec![id.into(), Cell::percent(*old), Cell::percent(*new)]);
    text.table(Table::new("Chance that a use covers a requirement", &["Requirement", "Old", "New"], rows));
}

pub fn add_tests(text: &mut Text, tests: &SavedTests) {
    let mut sentence = format!(
        "Saved tests: {} impossible, {} changed, {} untouched",
        count(tests.impossible.len() as u64),
        count(tests.changed.len() as u64),
        count(tests.untouched.len() as u64)
    );
    if tests.reweighted > 0 {
        sentence += &format!(" ({} of those with another probability)", count(tests.reweighted));
    }
    text.say_apart(sentence + ".");
    for (cause, ids) in &tests.causes {
        text.item(format!("{} {cause} ({})", count(ids.len() as u64), first_of(ids, 2)));
    }
}
