//! The phrases that the formats share, so that a test reads the same in each.

use std::borrow::Cow;
use std::f64::consts::LN_10;

use crate::base::display::{self, is_disruptive};
use crate::suite::{DefaultAction, DefaultRule, Header, Step, Strategy, Test};

/// How the tests were chosen: `Random tests, seed 7, profile Stress`.
pub(super) fn provenance(header: &Header) -> String {
    let strategy = match header.strategy {
        Strategy::Random => "Random tests",
        Strategy::MostLikely => "The most likely scenarios",
        Strategy::MostLikelyFlows => "The most likely flows",
        Strategy::Cover => "Tests that cover the model",
        Strategy::CoverArcs => "Tests that cover every arc",
        Strategy::Stratified => "The most likely scenarios, then random tests from the rest",
        Strategy::Family if header.family.is_some() => "Tests for the whole product line",
        Strategy::Family => "Family tests, resolved",
    };
    let mut parts = vec![strategy.to_string()];
    parts.extend(header.family.iter().map(|line| line.selection.clone()));
    parts.extend(header.through.iter().map(|through| format!("through {}", through.name)));
    parts.push(format!("seed {}", header.seed));
    parts.extend(header.model.product.iter().map(|product| format!("product {product}")));
    parts.extend(header.model.profile.iter().map(|profile| format!("profile {profile}")));
    parts.extend(header.model.settings.iter().map(|(param, value)| format!("{param} = {value}")));
    parts.extend(header.shard.map(|shard| format!("shard {} of {}", shard.index, shard.of)));
    parts.join(", ")
}

/// `probability 15.6%, profile Tourist, covers ATM-2`.
pub(super) fn facts(test: &Test) -> String {
    let mut parts = vec![format!("probability {}", probability(test))];
    if let Some(family) = &test.family {
        parts = vec![super::variants::audience(family), format!("{} as drawn from [{}]", parts[0], family.drawn_from)];
    }
    parts.extend(test.resolves.iter().map(|id| format!("from {id}")));
    parts.extend(test.profile.iter().map(|profile| format!("profile {profile}")));
    if !test.requirements.is_empty() {
        parts.push(format!("covers {}", display::list(&test.requirements, "and")));
    }
    parts.join(", ")
}

fn probability(test: &Test) -> String {
    match test.probability {
        p if p >= 1e-6 => display::percent(p),
        p if p >= f64::MIN_POSITIVE => display::number(p),
        // A long use is too unlikely for a float, but not impossible.
        _ => format!("about 1e{:.0}", test.log_probability / LN_10),
    }
}

/// `Customer`, or `System to Bank`.
pub(super) fn speaker(step: &Step) -> String {
    step.to.as_ref().map_or_else(|| step.actor.to_string(), |to| format!("{} to {to}", step.actor))
}

/// The sentence, with its timer.
pub(super) fn timed(step: &Step) -> String {
    step.within.map_or_else(|| step.sentence(), |seconds| format!("{} (within {seconds}s)", step.sentence()))
}

/// The step as a model writes it, with its values: `System to Bank: requests 100`.
pub(super) fn line(step: &Step) -> String {
    format!("{}: {}", speaker(step), timed(step))
}

/// What else the system may rightly do at a step or at the end, if anything.
pub(super) fn inconclusive_if(alternatives: &[Step], optional: bool) -> Option<String> {
    let said = alternatives.iter().map(Step::sentence).chain(optional.then(|| "says nothing".into()));
    (optional || !alternatives.is_empty()).then(|| format!("inconclusive if the system {}", display::list(said, "or")))
}

pub(super) fn default_rule(rule: &DefaultRule) -> String {
    match rule.action {
        DefaultAction::Ignore => format!("Carry on if the system, unasked, {}.", rule.text),
        DefaultAction::Inconclusive => format!("A test is inconclusive if the system, unasked, {}.", rule.text),
    }
}

/// The text with each disruptive character spelled out, as `\n` or `\u{1b}`.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    display::spell_out(text, is_disruptive)
}

/// A step as a manual tester reads it, with what else the system may rightly do.
pub fn instruction(step: &Step) -> String {
    let otherwise = inconclusive_if(&step.alternatives, step.optional).map(|otherwise| format!(" ({otherwise})"));
    line(step) + &otherwise.unwrap_or_default()
}
