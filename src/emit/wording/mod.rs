//! The phrases that the formats share, so that a test reads the same in each.

mod circumstances;
mod letters;
mod quoting;
mod steps;
mod values;

use std::borrow::Cow;
use std::f64::consts::LN_10;
use std::fmt::Write;

use super::variants::audience;
use crate::base::display::{self, is_disruptive};
use crate::suite::{DefaultAction, DefaultRule, Header, Strategy, Test};

pub(super) use circumstances::push_circumstances;
pub use circumstances::{Time, advice, push_lane};
pub use steps::{Wording, push_waiting};

/// How the tests were chosen: `Random tests, seed 7, profile Stress`.
pub(super) fn provenance(header: &Header) -> String {
    let strategy = match header.strategy {
        Strategy::Random | Strategy::Conditional => "Random tests",
        Strategy::MostLikely => "The most likely scenarios",
        Strategy::MostLikelyFlows => "The most likely flows",
        Strategy::Cover => "Tests that cover the model",
        Strategy::CoverSteps => "Tests that cover the steps",
        Strategy::CoverBranches => "Tests that cover the branches",
        Strategy::CoverRequirements => "Tests that cover the requirements",
        Strategy::CoverPairs => "Tests that cover the pairs of partitions and use cases",
        Strategy::CoverArcs => "Tests that cover the arcs",
        Strategy::Stratified => "The most likely scenarios, then random tests from the rest",
        Strategy::Family if header.family.is_some() => "Tests for the whole product line",
        Strategy::Family => "Family tests, resolved",
        Strategy::Replay => "The test of a bug report",
    };
    let mut parts = vec![strategy.to_string()];
    if let Some(line) = &header.family {
        parts.push(line.selection.clone());
    }
    if let Some(through) = &header.through {
        parts.push(format!("through {}", through.name));
    }
    parts.extend(header.condition.as_ref().map(|condition| condition.describe()));
    parts.push(format!("seed {}", header.seed));
    if let Some(product) = &header.model.product {
        parts.push(format!("product {product}"));
    }
    if let Some(profile) = &header.model.profile {
        parts.push(format!("profile {profile}"));
    }
    for (param, value) in &header.model.settings {
        parts.push(format!("{param} = {value}"));
    }
    if let Some(shard) = header.shard {
        parts.push(format!("shard {} of {}", shard.index, shard.of));
    }
    parts.join(", ")
}

/// `probability 15.6%, profile Tourist, covers ATM-2`.
pub(super) fn facts(test: &Test) -> String {
    written(|out| push_facts(out, test))
}

pub(super) fn push_facts(out: &mut String, test: &Test) {
    let probability = probability(test);
    match &test.family {
        Some(family) => {
            _ = write!(out, "{}, probability {probability} as drawn from [{}]", audience(family), family.drawn_from)
        }
        None => out.extend(["probability ", &probability]),
    }
    if let Some(id) = &test.resolves {
        out.extend([", from ", id]);
    }
    if let Some(profile) = &test.profile {
        out.extend([", profile ", profile]);
    }
    if let Some(time) = Time::of_test(test) {
        out.push_str(", ");
        time.push_to(out);
    }
    if let Some((last, others)) = test.requirements.split_last() {
        out.push_str(", covers ");
        push_joined(out, others);
        out.extend([if others.is_empty() { "" } else { " and " }, last]);
    }
}

/// Appends names with commas between.
pub(super) fn push_joined(out: &mut String, names: impl IntoIterator<Item = impl AsRef<str>>) {
    for (index, name) in names.into_iter().enumerate() {
        out.extend([if index == 0 { "" } else { ", " }, name.as_ref()]);
    }
}

/// The text that `push` appends. Formats that write millions of steps append them to a buffer of their own.
pub(super) fn written(push: impl FnOnce(&mut String)) -> String {
    let mut text = String::new();
    push(&mut text);
    text
}

fn probability(test: &Test) -> String {
    match test.probability {
        p if p >= 1e-6 => display::percent(p),
        p if p >= f64::MIN_POSITIVE => display::number(p),
        // A long use is too unlikely for a float, but not impossible.
        _ if test.log_probability == 0.0 => "not known".into(),
        _ => format!("about 1e{:.0}", test.log_probability / LN_10),
    }
}

/// What a tester must know of every test of a suite.
pub(super) fn rules(header: &Header) -> impl Iterator<Item = String> {
    let catalog = &header.catalog;
    catalog.defaults.iter().map(default_rule).chain(advice(catalog.step_fields.iter().copied()).map(String::from))
}

pub(super) fn default_rule(rule: &DefaultRule) -> String {
    match rule.action {
        DefaultAction::Ignore => format!("Carry on if the system, unasked, {}.", rule.text),
        DefaultAction::Inconclusive => format!("A test is inconclusive if the system, unasked, {}.", rule.text),
    }
}

/// The text with each disruptive character spelled out, as `\n` or `\u{1b}`.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text) { text.into() } else { display::spell_out(text, is_disruptive) }
}

/// It never stops early, so that many bytes are tested at once.
pub(super) fn is_printable_ascii(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}
