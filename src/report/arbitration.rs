//! The arbiters' findings, in words and tables.

use super::{Cell, Table, Text, forecast};
use crate::base::display::{count, counted, list, percent_down, time_span};
use crate::load::{Arbitration, Criterion, PartialVerdict};
use crate::stats::Probability;
use crate::suite::Verdict;

pub fn text(arbitration: &Arbitration) -> Text {
    let mut text = Text::default();
    for workload in &arbitration.workloads {
        text.say(format!("{}: {}. {}", workload.name, workload.verdict.name(), load_sentence(workload)));
        for reason in &workload.reasons {
            text.say(format!("Why: {reason}."));
        }
        for note in &workload.notes {
            text.say(format!("Note: {note}."));
        }
        text.table(checks(workload, &arbitration.confidence));
        text.table(failures(workload));
        text.verbatim("");
    }
    for note in &arbitration.notes {
        text.say(format!("Note: {note}.\n"));
    }
    text.say(format!("Verdict: {}. {}", arbitration.verdict.name(), verdict_sentence(arbitration)));
    text
}

pub fn verdict_sentence(arbitration: &Arbitration) -> String {
    let mut clauses = Vec::new();
    for (verdict, of_one, of_several) in [
        (Verdict::Error, "could not be played", "could not be played"),
        (Verdict::Fail, "fails", "fail"),
        (Verdict::Inconclusive, "is inconclusive", "are inconclusive"),
        (Verdict::Pass, "passes", "pass"),
    ] {
        let workloads = arbitration.workloads.iter().filter(|workload| workload.verdict == verdict);
        let names: Vec<_> = workloads.map(|workload| &workload.name).collect();
        if !names.is_empty() {
            let verb = if names.len() > 1 { of_several } else { of_one };
            clauses.push(format!("{} {verb}", list(names, "and")));
        }
    }
    let mut sentences = clauses.join("; ") + ".";
    if let Some(rehearsal) = forecast::rehearsal(&arbitration.scale) {
        sentences += &format!(" {rehearsal} It shows nothing about the full load.");
    }
    sentences
}

/// What load there was.
pub fn load_sentence(workload: &PartialVerdict) -> String {
    format!(
        "{} by {} of {} in {} of {}, at {} of the planned load.",
        counted(workload.executions, "execution"),
        count(workload.users),
        counted(workload.planned_users, "user"),
        time_span(workload.duration),
        time_span(workload.planned_duration),
        percent_down(workload.offered, 1)
    )
}

/// To the four digits that [`time_span`] writes.
fn rounded_up(seconds: f64) -> f64 {
    let unit = match seconds {
        ..=0.0 => return 0.0,
        ..120.0 => 1.0,
        ..7200.0 => 60.0,
        _ => 3600.0,
    };
    let step = unit * 10f64.powi((seconds / unit).log10().floor() as i32 - 3);
    (seconds / step - 1e-9).ceil() * step
}

pub fn checks(workload: &PartialVerdict, confidence: &Probability) -> Table {
    let rows = workload.checks.iter().map(|check| {
        let is_time = check.limit.criterion == Criterion::Average;
        let observed = check.observed.map(|x| Cell::with(x, if is_time { time_span(x) } else { percent_down(x, 3) }));
        let margin = check.margin.map(|margin| {
            let size = if is_time { time_span(margin.abs()) } else { count(margin.abs() as u64) };
            let side = match (margin >= 0.0, is_time) {
                (true, _) => "to spare",
                (false, true) => "outside",
                (false, false) => "short",
            };
            Cell::with(margin, format!("{size} {side}"))
        });
        let observed = observed.unwrap_or_else(|| Cell::with(-1.0, "none".into()));
        let bound = check.bound.map(|x| {
            if is_time {
                Cell::with(x, format!("≤ {}", time_span(rounded_up(x))))
            } else {
                Cell::with(x, format!("≥ {}", percent_down(x, 3)))
            }
        });
        vec![
            check.limit.to_string().into(),
            observed,
            bound.unwrap_or_default(),
            Cell::count(check.count),
            margin.unwrap_or_default(),
            check.verdict.name().into(),
        ]
    });
    let verdict = if workload.is_provisional { "So far" } else { "Verdict" };
    let names = ["Limit", "Observed", "Shown", "Of", "Margin", verdict];
    let title = format!("Limits of {}, at {confidence} confidence", workload.name);
    Table::new(title, &names, rows.filter(|_| workload.executions > 0))
}

pub fn failures(workload: &PartialVerdict) -> Table {
    let rows = workload.failures.iter().map(|(message, times)| vec![message.into(), Cell::count(*times)]);
    Table::new(format!("What did not pass in {}", workload.name), &["Message", "Times"], rows)
}

pub fn mix(workload: &PartialVerdict) -> Table {
    let is_logged = workload.steps.iter().any(|step| step.count > 0);
    let rows = workload.steps.iter().filter(|_| is_logged).map(|step| {
        vec![
            format!("{}: {}", step.actor, step.text).into(),
            Cell::count(step.count),
            step.per_execution.map_or_else(Cell::default, Cell::number),
            Cell::number(step.expected),
            step.average.map_or_else(Cell::default, |seconds| Cell::with(seconds, time_span(seconds))),
            if step.failed > 0 { Cell::count(step.failed) } else { Cell::default() },
        ]
    });
    let names = ["Step", "Taken", "Per execution", "In the model", "Average time", "Failed"];
    let note = "A failure ends an execution, and the system makes its own choices, so either can move the mix.";
    Table::new(format!("Steps of {}", workload.name), &names, rows).note(note)
}
