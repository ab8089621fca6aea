//! What a log says about a model, as tables and as JSON.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{ReplayOptions, shortened};
use crate::base::display::{count, counted, list, number, percent};
use crate::base::number::{Number, to_f64};
use crate::cli::{Console, Failure};
use crate::learn::log::Log;
use crate::learn::{Deviation, Estimate, LearnedProfile, Matching, Mismatch, Owner, Verdict};
use crate::model::{ActorId, StepId};
use crate::report::{Cell, Table};
use crate::study::Study;

pub struct Report<'r> {
    pub study: &'r Study,
    pub log: &'r Log,
    pub matching: &'r Matching,
    pub learned: &'r LearnedProfile,
    pub options: &'r ReplayOptions,
}

fn sessions(departures: &[Deviation]) -> u64 {
    departures.iter().map(|departure| departure.sessions).sum()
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
    let (exact, value) = (estimate.show(value), to_f64(value));
    Cell::with(value, if exact.len() <= 8 && !exact.contains('/') { exact } else { rough(estimate, value) })
}

fn rough(estimate: &Estimate, value: f64) -> String {
    if estimate.unknown.percent { percent(value) } else { number(value) }
}

/// Rounded outward, with digits enough to show its width.
fn interval(estimate: &Estimate, (low, high): (f64, f64)) -> String {
    let (scale, sign) = if estimate.unknown.percent { (100.0, "%") } else { (1.0, "") };
    let places = (1.0 - ((high - low) * scale).log10().floor()).clamp(0.0, 12.0) as usize;
    let unit = 10f64.powi(places as i32);
    let (low, high) = ((low * scale * unit).floor() / unit, (high * scale * unit - 1e-9).ceil() / unit);
    format!("{low:.places$}–{high:.places$}{sign}")
}

impl Report<'_> {
    /// The reasons to say that usage has drifted.
    pub fn drift(&self) -> Vec<String> {
        let unexplained = sessions(&self.learned.unexplained) as f64 / self.log.len() as f64;
        let weights = self.learned.estimates.iter().filter(|estimate| estimate.drifted).count() as u64;
        let choices = self.learned.drift.iter().map(|mismatch| &mismatch.choice).collect::<BTreeSet<_>>().len() as u64;
        let reasons = [
            (weights > 0, format!("the log contradicts {}", counted(weights, "weight"))),
            (weights == 0 && choices > 0, format!("the log contradicts {}", counted(choices, "choice"))),
            (
                unexplained > self.options.max_unexplained,
                format!("the model cannot explain {} of the sessions (--max-unexplained)", percent(unexplained)),
            ),
        ];
        reasons.into_iter().filter_map(|(holds, reason)| holds.then_some(reason)).collect()
    }

    fn step(&self, step: Option<StepId>, otherwise: &str) -> String {
        step.map_or(otherwise.into(), |step| self.study.model.steps[step].text.clone())
    }

    fn notes(&self) -> Vec<String> {
        let (model, Matching { hidden, seen, strays, .. }) = (&self.study.model, self.matching);
        let mut notes = self.log.notes.clone();
        let steps_of = |actor: ActorId| model.steps.keys().filter(move |&step| model.steps[step].actor == actor);
        let mut unrecorded = Vec::new();
        for (id, actor) in model.actors.iter_enumerated() {
            match steps_of(id).filter(|&step| hidden[step]).count() {
                0 => {}
                all if all == steps_of(id).count() => unrecorded.push(format!("the steps of {}", actor.name)),
                some => unrecorded.push(format!("{} of {}", counted(some as u64, "step"), actor.name)),
            }
        }
        if !unrecorded.is_empty() {
            notes.push(format!("Taken as not recorded: {}.", list(unrecorded, "and")));
        }
        let never_shown =
            |departure: &&Deviation| departure.expected.iter().all(|step| step.is_some_and(|step| !seen[step]));
        let stuck = self.learned.unexplained.iter().chain(&self.learned.cut_off).find(never_shown);
        if let Some(step) = stuck.and_then(|departure| departure.expected.first()) {
            let step = self.step(*step, "");
            notes.push(format!("The log never shows `{step}`. If it is not recorded, add --hide or --hide-unseen."));
        }
        if let Some((events, example)) = strays {
            let events = counted(*events, "event");
            notes
                .push(format!("In {events}, such as `{example}`, a value is in no partition; it is taken as unknown."));
        }
        let strangers = self.log.profiles.iter().filter(|name| model.profile(name).is_err());
        let strangers = some(strangers.map(|name| format!("`{name}`")), "or");
        notes.extend((!strangers.is_empty()).then(|| format!("The model has no profile {strangers}.")));
        notes.extend(
            self.learned.fixed.iter().map(|(param, why)| format!("The param `{param}` is left as it is: {why}.")),
        );
        if !self.learned.converged {
            notes.push("The search for the likeliest weights did not settle, so they are approximate.".into());
        }
        notes
    }

    pub fn print(&self, checking: bool, console: &Console) -> Result<(), Failure> {
        let LearnedProfile { unexplained, cut_off, drift, misfit, .. } = self.learned;
        let all = self.log.len() as u64;
        console.say(format!(
            "{} with {}: {} explained, {} cut off, {} unexplained.",
            counted(all, "session"),
            counted(self.log.events() as u64, "event"),
            count(all - sessions(unexplained) - sessions(cut_off)),
            count(sessions(cut_off)),
            count(sessions(unexplained)),
        ))?;
        self.notes().iter().try_for_each(|note| console.say(note))?;
        console.table(&shortened(self.learned(), 100))?;
        console.table(&shortened(self.left(), 30))?;
        let mismatches = if checking {
            mismatches("Branches that have drifted", drift)
        } else {
            mismatches("Branches that the new weights still miss", misfit)
                .note("Each shares a weight or the rest with others, or its weight was left as it is.")
        };
        console.table(&shortened(mismatches, 20))?;
        let leaving = self.departures("Where sessions leave the model", unexplained);
        console.table(&shortened(leaving.note("Their events up to there are counted."), 15))?;
        console.table(&shortened(self.departures("Where sessions are cut off", cut_off), 5))?;
        let unknown = self.matching.unknown.iter().map(|(name, events, like)| {
            vec![name.into(), Cell::count(*events), like.as_deref().unwrap_or_default().into()]
        });
        let unknown = Table::new("Events that match no step", &["Event", "Count", "Similar step"], unknown);
        console.table(&shortened(unknown.note("Add steps for them, or see --map, --ignore and --skip-unknown."), 15))
    }

    fn learned(&self) -> Table {
        let rows = self.learned.estimates.iter().filter(|estimate| estimate.changes()).map(|estimate| {
            let Estimate { unknown, taken, visits, value, .. } = estimate;
            let range = estimate.interval.map_or("scaled".into(), |range| interval(estimate, range));
            let (old, new) = (weight(estimate, &unknown.value), weight(estimate, value));
            let name = format!("{}{}", unknown.name, if estimate.drifted { " *" } else { "" });
            vec![
                unknown.place.as_str().into(),
                name.into(),
                tally(*taken),
                tally(*visits),
                old,
                new,
                Cell::with(0.0, range),
            ]
        });
        let any = |test: fn(&Estimate) -> bool| self.learned.estimates.iter().any(test);
        let notes = [
            (any(|estimate| estimate.drifted), "* The old weight is too far off to be put down to chance."),
            (self.learned.inferred, "Where the log does not show a choice, its counts are expected values."),
            (
                any(|estimate| estimate.verdict == Verdict::Scaled),
                "A scaled weight is not identified; it only makes room for the others.",
            ),
        ];
        let notes: Vec<_> = notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
        let range = format!("{} range", self.options.confidence);
        Table::new("Weights", &["Where", "Weight", "Taken", "Of", "Old", "New", &range], rows)
            .grouped()
            .note(notes.join("\n"))
    }

    fn left(&self) -> Table {
        let rows = self.learned.estimates.iter().filter(|estimate| !estimate.changes()).map(|estimate| {
            let why = match estimate.verdict {
                Verdict::NotReached => "no data",
                Verdict::TooLittleData => "too little data",
                Verdict::TooRare => "too rare for this log",
                _ => "the log cannot tell it",
            };
            let (unknown, old) = (&estimate.unknown, weight(estimate, &estimate.unknown.value));
            vec![unknown.place.as_str().into(), unknown.name.as_str().into(), tally(estimate.visits), old, why.into()]
        });
        Table::new("Left as they are", &["Where", "Weight", "Visits", "Old", "Why"], rows).grouped()
    }

    fn departures(&self, title: &str, departures: &[Deviation]) -> Table {
        let rows = departures.iter().map(|departure| {
            vec![
                Cell::count(departure.sessions),
                self.step(departure.after, "the start").into(),
                departure.found.as_deref().unwrap_or_default().into(),
                some(departure.expected.iter().map(|&step| self.step(step, "the end")), "or").into(),
                departure.example.0.as_str().into(),
            ]
        });
        Table::new(title, &["Sessions", "After", "The log has", "The model has", "Example"], rows)
    }

    pub fn json(&self, written: &[PathBuf]) -> Value {
        let (model, sources, learned) = (&self.study.model, self.study.sources(), self.learned);
        let weight = |estimate: &Estimate| {
            let unknown = &estimate.unknown;
            let kind = match unknown.owner {
                Owner::Weight | Owner::Missing(_) => "weight",
                Owner::Param(..) => "param",
                Owner::Share => "share",
            };
            json!({
                "where": unknown.place, "name": unknown.name, "kind": kind,
                "file": sources.name(unknown.span.file), "line": sources.line(unknown.span),
                "status": estimate.verdict, "taken": estimate.taken, "visits": estimate.visits,
                "old": to_f64(&unknown.value), "new": to_f64(&estimate.value),
                "interval": estimate.interval, "drifted": estimate.drifted,
            })
        };
        let name = |step: &Option<StepId>| step.map(|step| model.step_name(step));
        let departure = |departure: &Deviation| {
            json!({
                "sessions": departure.sessions, "after": name(&departure.after), "found": departure.found,
                "line": departure.after.map(|step| sources.line(model.steps[step].span)),
                "expected": departure.expected.iter().filter_map(name).collect::<Vec<_>>(),
                "may_end": departure.expected.contains(&None),
                "example": {"case": departure.example.0, "events_explained": departure.example.1},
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
            "explained": self.log.len() as u64 - sessions(&learned.unexplained) - sessions(&learned.cut_off),
            "confidence": self.options.confidence.value(), "notes": self.notes(),
            "weights": learned.estimates.iter().map(weight).collect::<Vec<_>>(),
            "unexplained": learned.unexplained.iter().map(departure).collect::<Vec<_>>(),
            "cut_off": learned.cut_off.iter().map(departure).collect::<Vec<_>>(),
            "unknown_events": unknown.collect::<Vec<_>>(),
            "hidden_steps": hidden.map(|step| model.step_name(step)).collect::<Vec<_>>(),
            "drifted": !self.drift().is_empty(), "drift": learned.drift, "misfit": learned.misfit,
            "written": written.iter().map(|path| path.display().to_string()).collect::<Vec<_>>(),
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
