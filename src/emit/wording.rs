//! The phrases that the formats share, so that a test reads the same in each.

use std::borrow::Cow;
use std::f64::consts::LN_10;

use super::variants::audience;
use crate::base::display::{self, is_disruptive};
use crate::suite::{DefaultAction, DefaultRule, Header, Step, Strategy, Test};

/// How the tests were chosen: `Random tests, seed 7, profile Stress`.
pub(super) fn provenance(header: &Header) -> String {
    let strategy = match header.strategy {
        Strategy::Random => "Random tests",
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
    };
    let mut parts = vec![strategy.to_string()];
    if let Some(line) = &header.family {
        parts.push(line.selection.clone());
    }
    if let Some(through) = &header.through {
        parts.push(format!("through {}", through.name));
    }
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
    let probability = probability(test);
    let mut parts = match &test.family {
        Some(family) => {
            vec![audience(family), format!("probability {probability} as drawn from [{}]", family.drawn_from)]
        }
        None => vec![format!("probability {probability}")],
    };
    if let Some(id) = &test.resolves {
        parts.push(format!("from {id}"));
    }
    if let Some(profile) = &test.profile {
        parts.push(format!("profile {profile}"));
    }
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
    match &step.to {
        Some(to) => format!("{} to {to}", step.actor),
        None => step.actor.to_string(),
    }
}

/// The sentence, with its timer.
pub(super) fn timed(step: &Step) -> String {
    match step.within {
        Some(seconds) => format!("{} (within {seconds}s)", step.sentence()),
        None => step.sentence(),
    }
}

/// The step as a model writes it, with its values: `System to Bank: requests 100`.
pub(super) fn line(step: &Step) -> String {
    format!("{}: {}", speaker(step), timed(step))
}

/// What else the system may rightly do at a step or at the end, if anything.
pub(super) fn inconclusive_if(alternatives: &[Step], optional: bool) -> Option<String> {
    let mut said: Vec<_> = alternatives.iter().map(Step::sentence).collect();
    if optional {
        said.push("says nothing".into());
    }
    if said.is_empty() {
        return None;
    }
    Some(format!("inconclusive if the system {}", display::list(said, "or")))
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
    match inconclusive_if(&step.alternatives, step.optional) {
        Some(otherwise) => format!("{} ({otherwise})", line(step)),
        None => line(step),
    }
}
