//! What a log says about a model, as tables and as JSON.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Cell, Table, Text};
use crate::base::display::{count, counted, list, number, percent, time_span};
use crate::base::number::{Number, to_f64};
use crate::learn::log::Log;
use crate::learn::{Deviation, Estimate, LearnedProfile, Matching, Mismatch, Owner, Quantity, Verdict};
use crate::model::StepId;
use crate::stats::Probability;
use crate::study::Study;

pub struct LearningReport {
    pub study: Study,
    pub log: Log,
    pub matching: Matching,
    pub learned: LearnedProfile,
    /// Of the intervals.
    pub confidence: Probability,
    /// The share of unexplained sessions that is no drift.
    pub max_unexplained: f64,
    /// Whether the log has been read by bindings.
    pub has_bindings: bool,
    /// Whether a request that no binding has is no drift.
    pub skips_unknown: bool,
}

fn sessions(deviations: &[Deviation]) -> u64 {
    deviations.iter().map(|deviation| deviation.sessions).sum()
}

/// A count that may be an expectation.
fn tally(count: f64) -> Cell {
    Cell::count(count.round() as u64)
}

/// At most three names, and how many more there are.
fn some(names: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut names: Vec<_> = names.into_iter().collect();
    if names.len() > 4 {
        let more = format!("{} more", count(names.len() as u64 - 3));
        names.splice(3.., [more]);
    }
    list(names, conjunction)
}

fn weight(estimate: &Estimate, value: &Number) -> Cell {
    let exact = estimate.show(value);
    let value = to_f64(value);
    Cell::with(value, if exact.len() <= 8 && !exact.contains('/') { exact } else { rough(estimate, value) })
}

/// A step without `takes` takes no time.
fn old(estimate: &Estimate) -> Cell {
    if estimate.unknown.is_new_time() {
        Cell::with(0.0, "none".into())
    } else {
        weight(estimate, &estimate.unknown.value)
    }
}

fn rough(estimate: &Estimate, value: f64) -> String {
    match estimate.unknown.unit_of(&estimate.value) {
        Some(_) => time_span(value),
        None if estimate.unknown.percent => percent(value),
        None => number(value),
    }
}

fn is_time(estimate: &Estimate) -> bool {
    estimate.unknown.quantity == Quantity::Duration
}

/// Rounded outward, with digits enough to show its width.
fn interval(estimate: &Estimate, (low, high): (f64, f64)) -> String {
    let (scale, sign) = match estimate.unknown.unit_of(&estimate.value) {
        Some((unit, seconds)) => (1.0 / to_f64(&seconds), unit),
        None if estimate.unknown.percent => (100.0, "%"),
        None => (1.0, ""),
    };
    let width = if high.is_finite() { high - low } else { low };
    // Times that never vary have an interval of no width.
    let width = if is_time(estimate) { width.max(low / 1e3) } else { width };
    let places = (1.0 - (width * scale).log10().floor()).clamp(0.0, 12.0) as usize;
    let unit = 10f64.powi(places as i32);
    let low = (low * scale * unit).floor() / unit;
    let high = (high * scale * unit - 1e-9).ceil() / unit;
    if high.is_finite() {
        format!("{low:.places$}–{high:.places$}{sign}")
    } else {
        format!("over {low:.places$}{sign}")
    }
}

fn name(estimate: &Estimate) -> Cell {
    format!("{}{}", estimate.unknown.name, if estimate.drifted { " *" } else { "" }).into()
}

fn row(estimate: &Estimate, counts: &[f64]) -> Vec<Cell> {
    let Estimate { unknown, value, .. } = estimate;
    let range = estimate.interval.map_or("scaled".into(), |range| interval(estimate, range));
    let mut cells = vec![unknown.place.as_str().into(), name(estimate)];
    cells.extend(counts.iter().copied().map(tally));
    cells.extend([old(estimate), weight(estimate, value), Cell::with(0.0, range)]);
    cells
}

impl LearningReport {
    /// The reasons to say that usage has drifted.
    pub fn drift(&self) -> Vec<String> {
        let unexplained = sessions(&self.learned.unexplained) as f64 / self.log.len() as f64;
        let drifted = || self.learned.estimates.iter().filter(|estimate| estimate.drifted);
        let times = drifted().filter(|estimate| is_time(estimate)).count() as u64;
        let weights = drifted().count() as u64 - times;
        let choices = self.learned.drift.iter().map(|mismatch| &mismatch.choice).collect::<BTreeSet<_>>().len() as u64;
        let mut reasons = Vec::new();
        if weights > 0 {
            reasons.push(format!("the log contradicts {}", counted(weights, "weight")));
        } else if choices > 0 {
            reasons.push(format!("the log contradicts {}", counted(choices, "choice")));
        }
        if times > 0 {
            reasons.push(format!("the time stamps contradict {}", counted(times, "time")));
        }
        if unexplained > self.max_unexplained {
            let share = percent(unexplained);
            reasons.push(format!("the model cannot explain {share} of the sessions (--max-unexplained)"));
        }
        let with_unknown = self.log.traffic.uses_with_unknown as f64 / self.log.len() as f64;
        if with_unknown > self.max_unexplained && !self.skips_unknown {
            let share = percent(with_unknown);
            reasons.push(format!("{share} of the sessions have a request that no binding has (--skip-unknown)"));
        }
        reasons
    }

    fn explained(&self) -> u64 {
        self.log.len() as u64 - sessions(&self.learned.unexplained) - sessions(&self.learned.cut_off)
    }

    fn step(&self, step: Option<StepId>, otherwise: &str) -> String {
        step.map_or(otherwise.into(), |step| self.study.model.steps[step].text.clone())
    }

    fn notes(&self) -> Vec<String> {
        let model = &self.study.model;
        let Matching { hidden, seen, strays, .. } = &self.matching;
        let mut notes = self.log.notes.clone();
        notes.extend(self.matching.notes.iter().cloned());
        let mut unrecorded = Vec::new();
        for (id, actor) in model.actors.iter_enumerated() {
            let steps: Vec<StepId> = model.steps.keys().filter(|&step| model.steps[step].actor == id).collect();
            match steps.iter().filter(|&&step| hidden[step]).count() {
                0 => {}
                all if all == steps.len() => unrecorded.push(format!("the steps of {}", actor.name)),
                some => unrecorded.push(format!("{} of {}", counted(some as u64, "step"), actor.name)),
            }
        }
        if !unrecorded.is_empty() {
            let but = if self.has_bindings { " A status still tells which answer came." } else { "" };
            notes.push(format!("Taken as not recorded: {}.{but}", list(unrecorded, "and")));
        }
        let never_shown =
            |deviation: &&Deviation| deviation.expected.iter().all(|step| step.is_some_and(|step| !seen[step]));
        let stuck = self.learned.unexplained.iter().chain(&self.learned.cut_off).find(never_shown);
        if let Some(step) = stuck.and_then(|deviation| deviation.expected.first()) {
            let step = self.step(*step, "");
            notes.push(format!("The log never shows `{step}`. If it is not recorded, add --hide or --hide-unseen."));
        }
        if let Some((events, example)) = strays {
            let events = counted(*events, "event");
            notes
                .push(format!("In {events}, such as `{example}`, a value is in no partition; it is taken as unknown."));
        }
        let unknown_profiles = self.log.profiles.iter().filter(|name| model.profile(name).is_err());
        let unknown_profiles = some(unknown_profiles.map(|name| format!("`{name}`")), "or");
        if !unknown_profiles.is_empty() {
            notes.push(format!("The model has no profile {unknown_profiles}."));
        }
        for (param, why) in &self.learned.fixed {
            notes.push(format!("The param `{param}` is left as it is: {why}."));
        }
        notes.extend(self.notes_on_time());
        if !self.learned.converged {
            notes.push("The search for the likeliest weights did not settle, so they are approximate.".into());
        }
        notes
    }

    fn notes_on_time(&self) -> Vec<String> {
        let LearnedProfile { estimates, unfitted, unaccounted, resting, .. } = &self.learned;
        let quoted = |names: Vec<String>| some(names.into_iter().map(|name| format!("`{name}`")), "and");
        let mut notes = Vec::new();
        if !self.log.has_times() && estimates.iter().any(is_time) {
            notes.push("No time is measured, so what steps take is left as it is.".into());
        }
        if self.log.has_times() && !unfitted.is_empty() {
            let steps = quoted(unfitted.iter().map(|&step| self.step(Some(step), "")).collect());
            notes.push(format!("The `takes` of {steps} has no number to fit."));
        }
        if let Some((part, step)) = unaccounted.filter(|(part, _)| *part >= 0.01) {
            let (part, step) = (percent(part), self.step(Some(step), ""));
            notes.push(format!(
                "{part} of the log's time passes before steps with no `takes`, most of it before `{step}`."
            ));
        }
        if !resting.is_empty() {
            let names = quoted(resting.clone());
            notes.push(format!("The rate of {names} rests on times that are the model's, and are not measured."));
        }
        notes
    }

    /// For a check it shows how the log differs from the old weights, and otherwise from the new ones.
    pub fn text(&self, is_check: bool) -> Text {
        let LearnedProfile { unexplained, cut_off, drift, misfit, .. } = &self.learned;
        let mut text = Text::default();
        text.say(format!(
            "{} with {}: {} explained, {} cut off, {} unexplained.",
            counted(self.log.len() as u64, "session"),
            counted(self.log.events() as u64, "event"),
            count(self.explained()),
            count(sessions(cut_off)),
            count(sessions(unexplained)),
        ));
        for note in self.notes() {
            text.say(note);
        }
        text.table(self.changed_weights().shortened(100));
        text.table(self.changed_times().shortened(100));
        text.table(self.kept(false).shortened(30));
        if self.log.has_times() {
            text.table(self.kept(true).shortened(30));
        }
        let mismatches = if is_check {
            mismatches("Branches that have drifted", drift)
        } else {
            mismatches("Branches that the new weights still miss", misfit)
                .note("Each shares a weight or the rest with others, or its weight was left as it is.")
        };
        text.table(mismatches.shortened(20));
        let leaving = self.deviations("Where sessions leave the model", unexplained);
        text.table(leaving.note("Their events up to there are counted.").shortened(15));
        text.table(self.deviations("Where sessions are cut off", cut_off).shortened(5));
        text.table(self.unknown().shortened(15));
        text
    }

    fn unknown(&self) -> Table {
        let rows = self.matching.unknown.iter().map(|(name, events, like)| {
            vec![name.into(), Cell::count(*events), like.as_deref().unwrap_or_default().into()]
        });
        if self.has_bindings {
            Table::new("Requests that no binding has", &["Request", "Count", "Similar step"], rows)
                .note("They are passed over. Add steps for those that are usage, and --ignore the others.")
        } else {
            Table::new("Events that match no step", &["Event", "Count", "Similar step"], rows)
                .note("Add steps for them, or see --map, --ignore and --skip-unknown.")
        }
    }

    /// Those of what steps take, or all others.
    fn changed(&self, of_times: bool) -> Vec<&Estimate> {
        self.learned.estimates.iter().filter(|estimate| estimate.changes() && is_time(estimate) == of_times).collect()
    }

    fn changed_times(&self) -> Table {
        let estimates = self.changed(true);
        let mut notes = vec!["A step takes the time from the stamp before it to its own."];
        if estimates.iter().any(|estimate| estimate.drifted) {
            notes.push("* The old time is too far off to be put down to chance.");
        }
        if estimates.iter().any(|estimate| estimate.verdict == Verdict::Scaled) {
            notes.push("Scaled times share their gaps, so only their sum is measured.");
        }
        let range = format!("{} range", self.confidence);
        let rows = estimates.into_iter().map(|estimate| row(estimate, &[estimate.visits]));
        Table::new("Times", &["Where", "Takes", "Gaps", "Old", "New", &range], rows).grouped().note(notes.join("\n"))
    }

    fn changed_weights(&self) -> Table {
        let estimates = self.changed(false);
        let rows = estimates.iter().map(|estimate| row(estimate, &[estimate.taken, estimate.visits]));
        let mut notes = Vec::new();
        if estimates.iter().any(|estimate| estimate.drifted) {
            notes.push("* The old weight is too far off to be put down to chance.");
        }
        if self.learned.inferred {
            notes.push("Where the log does not show a choice, its counts are expected values.");
        }
        if estimates.iter().any(|estimate| estimate.verdict == Verdict::Scaled) {
            notes.push("A scaled weight is not identified; it only makes room for the others.");
        }
        let range = format!("{} range", self.confidence);
        Table::new("Weights", &["Where", "Weight", "Taken", "Of", "Old", "New", &range], rows)
            .grouped()
            .note(notes.join("\n"))
    }

    fn kept(&self, of_times: bool) -> Table {
        let is_listed = |estimate: &&Estimate| {
            let is_right = estimate.unknown.is_new_time() && estimate.verdict == Verdict::Instant;
            !estimate.changes() && is_time(estimate) == of_times && !is_right
        };
        let rows = self.learned.estimates.iter().filter(is_listed).map(|estimate| {
            let why = match estimate.verdict {
                Verdict::NotReached => "no data",
                Verdict::TooLittleData => "too little data",
                Verdict::TooRare => "too rare for this log",
                Verdict::NotTimed => "no stamp on one side",
                Verdict::MixedWithWait => "mixed with a wait",
                Verdict::Instant => "no time passes",
                _ => "the log cannot tell it",
            };
            let unknown = &estimate.unknown;
            vec![unknown.place.as_str().into(), name(estimate), tally(estimate.visits), old(estimate), why.into()]
        });
        if of_times {
            Table::new("Times left as they are", &["Where", "Takes", "Gaps", "Old", "Why"], rows).grouped()
        } else {
            Table::new("Left as they are", &["Where", "Weight", "Visits", "Old", "Why"], rows).grouped()
        }
    }

    fn deviations(&self, title: &str, deviations: &[Deviation]) -> Table {
        let rows = deviations.iter().map(|deviation| {
            vec![
                Cell::count(deviation.sessions),
                self.step(deviation.after, "the start").into(),
                deviation.found.as_deref().unwrap_or_default().into(),
                some(deviation.expected.iter().map(|&step| self.step(step, "the end")), "or").into(),
                deviation.example.0.as_str().into(),
            ]
        });
        Table::new(title, &["Sessions", "After", "The log has", "The model has", "Example"], rows)
    }

    pub fn document(&self) -> Value {
        let model = &self.study.model;
        let sources = self.study.sources();
        let learned = &self.learned;
        let weight = |estimate: &Estimate| {
            let unknown = &estimate.unknown;
            let kind = match unknown.owner {
                Owner::Weight | Owner::Missing(_) => "weight",
                Owner::Param(..) => "param",
                Owner::Share => "share",
            };
            let quantity = match unknown.quantity {
                Quantity::Weight => "weight",
                Quantity::Period => "every",
                Quantity::Duration => "takes",
            };
            let old = if unknown.is_new_time() { 0.0 } else { to_f64(&unknown.value) };
            let new = if estimate.changes() { to_f64(&estimate.value) } else { old };
            json!({
                "quantity": quantity, "where": unknown.place, "name": unknown.name, "kind": kind,
                "file": sources.name(unknown.span.file), "line": sources.line(unknown.span),
                "status": estimate.verdict, "taken": estimate.taken, "visits": estimate.visits,
                "old": old, "new": new,
                "interval": estimate.interval, "drifted": estimate.drifted,
            })
        };
        let name = |step: &Option<StepId>| step.map(|step| model.step_name(step));
        let deviation = |deviation: &Deviation| {
            json!({
                "sessions": deviation.sessions, "after": name(&deviation.after), "found": deviation.found,
                "line": deviation.after.map(|step| sources.line(model.steps[step].span)),
                "expected": deviation.expected.iter().filter_map(name).collect::<Vec<_>>(),
                "may_end": deviation.expected.contains(&None),
                "example": {"case": deviation.example.0, "events_explained": deviation.example.1},
            })
        };
        let unknown = self
            .matching
            .unknown
            .iter()
            .map(|(name, count, like)| json!({"name": name, "count": count, "similar": like}));
        let hidden = model.steps.keys().filter(|&step| self.matching.hidden[step]);
        json!({
            "sessions": self.log.len(), "events": self.log.events(),
            "explained": self.explained(),
            "confidence": self.confidence.value(), "notes": self.notes(),
            "weights": learned.estimates.iter().filter(|it| !is_time(it)).map(weight).collect::<Vec<_>>(),
            "times": learned.estimates.iter().filter(|it| is_time(it)).map(weight).collect::<Vec<_>>(),
            "unexplained": learned.unexplained.iter().map(deviation).collect::<Vec<_>>(),
            "cut_off": learned.cut_off.iter().map(deviation).collect::<Vec<_>>(),
            "unknown_events": unknown.collect::<Vec<_>>(),
            "hidden_steps": hidden.map(|step| model.step_name(step)).collect::<Vec<_>>(),
            "drifted": !self.drift().is_empty(), "drift": learned.drift, "misfit": learned.misfit,
        })
    }
}

fn mismatches(title: &str, mismatches: &[Mismatch]) -> Table {
    let rows = mismatches.iter().map(|Mismatch { choice, branch, visits, taken, expected }| {
        vec![
            choice.into(),
            branch.into(),
            tally(*visits),
            Cell::percent(taken / visits),
            Cell::percent(expected / visits),
        ]
    });
    Table::new(title, &["Where", "Branch", "Visits", "Log", "Model"], rows).grouped()
}
