//! Counts the system's own choices, so that they can be held against the model's weights.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::{Label, Offer, Value};
use crate::model::Model;
use crate::sample::{Live, Way};
use crate::suite::Choice;

/// What stands for the system's silence among its options.
const SILENCE: &str = "(nothing)";
/// The equal parts in which a draw with many values is counted. Its two ends, where guards tend to lie, count alone.
const PARTS: u128 = 8;

/// A visit to each choice that the system has made by saying what was `heard`, or nothing.
pub fn visited(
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
    let Some(ways @ [first, ..]) = heard else { return choices };
    let unlisted = expected.iter().any(|way| way.is_pattern && way.label.step == first.label.step);
    // Where the states that fit offer different values, no one of them says what to expect.
    if unlisted && ways.len() == live.standing_at(first.label.step) && ways.iter().all(|way| way.offers == first.offers)
    {
        let drawn = first.offers.iter().zip(&first.label.values).zip(&model.steps[first.label.step].parameters);
        for ((offer, value), (name, _)) in drawn.filter(|((offer, _), _)| offer.count() > 1) {
            let step = model.step_name(first.label.step);
            let name = |values: String| step.replacen(&format!("{{{name}}}"), &format!("{{{name} = {values}}}"), 1);
            choices.push(among_values(model, offer, value, name));
        }
    }
    choices
}

/// Options go by their step, and by their values only where those are what is chosen.
fn among_steps(model: &Model, expected: &[Way], silence: Option<f64>, heard: Option<&[Way]>) -> Choice {
    let name = |label: &Label| {
        let alike: Vec<&Way> = expected.iter().filter(|way| way.label.step == label.step).collect();
        if alike.len() == 1 || alike.iter().any(|way| way.is_pattern) {
            model.step_name(label.step)
        } else {
            label.show(model)
        }
    };
    let mut options = BTreeMap::from_iter(silence.map(|chance| (SILENCE.to_string(), chance)));
    for way in expected {
        *options.entry(name(&way.label)).or_default() += way.log.exp();
    }
    let taken = heard.map_or(SILENCE.into(), |ways| name(&ways[0].label));
    Choice {
        observed: options.keys().map(|option| u64::from(*option == taken)).collect(),
        expected: options.values().copied().collect(),
        options: options.into_keys().collect(),
    }
}

fn among_values(model: &Model, offer: &Offer, value: &Value, name: impl Fn(String) -> String) -> Choice {
    let (count, mut choice) = (offer.count(), Choice::default());
    let mut add = |values: String, chance: f64, is_taken: bool| {
        choice.options.push(name(values));
        choice.expected.push(chance);
        choice.observed.push(is_taken.into());
    };
    if let (Offer::Range(low, _), Value::Whole(value)) = (offer, value) {
        let cuts: BTreeSet<u128> = (0..=PARTS).map(|part| count * part / PARTS).chain([1, count - 1]).collect();
        for (start, end) in cuts.iter().zip(cuts.iter().skip(1)) {
            let [first, last] = [*start, end - 1].map(|index| low.wrapping_add_unsigned(index as u64));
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
