//! Counts the system's own choices, so that they can be held against the model's weights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64;

use crate::machine::{Label, Offer, Value};
use crate::model::Model;
use crate::sample::{Live, Way};
use crate::suite::Choice;

/// What stands for the system's silence among its options.
const SILENCE: &str = "(nothing)";
/// The equal parts in which a draw with many values is counted. Its two ends, where guards tend to lie, count alone.
const PARTS: u128 = 8;

/// A visit to each choice that the system has made by saying what was `heard`, or nothing.
pub(super) fn visited(
    model: &Model,
    live: &Live,
    expected: &[Way],
    silence: Option<f64>,
    heard: Option<&[Way]>,
) -> Vec<Choice> {
    let mut choices = Vec::new();
    if expected.len() + usize::from(silence.is_some()) > 1 {
        choices.push(among_steps(model, expected, silence, heard));
    }
    if let Some(ways @ [first, ..]) = heard {
        // The values of a step that is expected as a pattern are too many to be options among the steps.
        let is_pattern = expected.iter().any(|way| way.is_pattern && way.label.step == first.label.step);
        // Where the states that fit offer different values, no one of them says what to expect.
        if is_pattern
            && ways.len() == live.standing_at(first.label.step)
            && ways.iter().all(|way| way.offers == first.offers)
        {
            add_value_choices(model, first, &mut choices);
        }
    }
    choices
}

/// One for each value of a step that could have been another.
fn add_value_choices(model: &Model, way: &Way, choices: &mut Vec<Choice>) {
    let step = way.label.step;
    let drawn = way.offers.iter().zip(&way.label.values).zip(&model.steps[step].parameters);
    for ((offer, value), (name, _)) in drawn {
        if offer.count() <= 1 {
            continue;
        }
        let step_name = model.step_name(step);
        let named = |values: String| step_name.replacen(&format!("{{{name}}}"), &format!("{{{name} = {values}}}"), 1);
        let mut choice = among_values(model, offer, value, named);
        // The parts of a range are alike whatever its ends. Other values go by their names.
        let parts =
            if let Offer::Range(..) = offer { choice.options.len().to_string() } else { choice.options.concat() };
        choice.key = format!("{} {name} {:x}", step.index(), xxh3_64(parts.as_bytes()));
        choices.push(choice);
    }
}

/// Options go by their step and their rank, since their values change with the data. Visits are counted together only
/// where the odds are alike, or one that favours the first option would make up for one that favours the second.
fn among_steps(model: &Model, expected: &[Way], silence: Option<f64>, heard: Option<&[Way]>) -> Choice {
    // A step that has a pattern is one option, and so is one that has a single way.
    let option = |way: &Way| {
        let alike = || expected.iter().filter(|other| other.label.step == way.label.step);
        if alike().count() == 1 || alike().any(|other| other.is_pattern) {
            return (Label { values: Default::default(), ..way.label }, None);
        }
        // One label may stand for several forms, which accept other ranges or carried values.
        let forms = || expected.iter().enumerate().filter(|(_, other)| other.label == way.label);
        let is_own = |(_, other): &(usize, &Way)| loose_arguments(other).eq(loose_arguments(way));
        let form = forms().find(is_own).or(forms().next()).map(|(place, _)| place);
        (way.label.clone(), form.filter(|_| !forms().all(|other| is_own(&other))))
    };
    // Silence is the option with no label.
    let mut chances = BTreeMap::new();
    if let Some(chance) = silence {
        chances.insert(None, chance);
    }
    for way in expected {
        *chances.entry(Some(option(way))).or_default() += way.log.exp();
    }
    let mut ranked: Vec<(_, f64)> = chances.into_iter().collect();
    // Rounding must not order options that are equally likely.
    ranked.sort_by_key(|(_, chance)| Reverse((chance.ln() * 1e6).round() as i64));
    let taken = heard.map(|ways| option(&ways[0]));
    let others: f64 = ranked[1..].iter().map(|(_, chance)| chance).sum();
    // The odds on the likeliest option, to the nearest power of four.
    let odds = ((ranked[0].1 / others).log2() / 2.0).round() as i32;
    let mut choice = Choice { key: format!("{odds}:"), ..Choice::default() };
    for (label, chance) in ranked {
        choice.key += &label.as_ref().map_or(" -".into(), |(label, _)| format!(" {}", label.step.index()));
        choice.options.push(
            label
                .as_ref()
                .map_or(SILENCE.into(), |(label, form)| option_name(model, label, form.map(|form| &expected[form]))),
        );
        choice.expected.push(chance);
        choice.observed.push(u64::from(label == taken));
    }
    choice
}

/// Each argument that a label does not tell, as a sentence shows it.
fn loose_arguments<'w>(way: &'w Way) -> impl Iterator<Item = (&'w str, String)> {
    let loose = way.step.args.iter().filter(|arg| arg.carried || arg.accepts.is_some());
    loose.map(|arg| (&*arg.name, arg.to_string()))
}

fn option_name(model: &Model, label: &Label, form: Option<&Way>) -> String {
    let mut name = label.show(model);
    for (placeholder, accepted) in form.into_iter().flat_map(loose_arguments) {
        name = name.replacen(&format!("{{{placeholder} = ?}}"), &format!("{{{placeholder} = {accepted}}}"), 1);
    }
    name
}

fn among_values(model: &Model, offer: &Offer, value: &Value, name: impl Fn(String) -> String) -> Choice {
    let count = offer.count();
    let mut choice = Choice::default();
    let mut add = |values: String, chance: f64, is_taken: bool| {
        choice.options.push(name(values));
        choice.expected.push(chance);
        choice.observed.push(is_taken.into());
    };
    if let (Offer::Range(low, _), Value::Whole(value)) = (offer, value) {
        let cuts: BTreeSet<u128> = (0..=PARTS).map(|part| count * part / PARTS).chain([1, count - 1]).collect();
        for (start, end) in cuts.iter().zip(cuts.iter().skip(1)) {
            let first = low.wrapping_add_unsigned(*start as u64);
            let last = low.wrapping_add_unsigned((end - 1) as u64);
            let values = if first == last { first.to_string() } else { format!("{first}..{last}") };
            add(values, (end - start) as f64 / count as f64, (first..=last).contains(value));
        }
    } else {
        for (offered, chance) in (0..count as u64).map(|index| offer.get(index)) {
            add(offered.show(model), chance, offered == *value);
        }
    }
    choice
}
