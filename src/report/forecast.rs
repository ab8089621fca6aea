//! The traffic to expect of a workload, in words and tables.

use super::sentences::amount;
use super::{Cell, Table};
use crate::base::display::{counted, list, number, time_span};
use crate::load::{Forecast, Scale};
use crate::stats::Probability;

/// Such as `Search: 500 users for 1h, …`.
pub fn sentence(forecast: &Forecast) -> String {
    let times = [
        ("a start delay", forecast.start_delay),
        ("a ramp-up", forecast.ramp_up),
        ("a think time", forecast.think_time),
    ];
    let times = times.iter().filter(|(_, seconds)| *seconds > 0.0);
    let times = list(times.map(|(name, seconds)| format!("{name} of {}", time_span(*seconds))), "and");
    let with = if times.is_empty() { times } else { format!(", with {times}") };
    let expect = match forecast.executions.zip(forecast.executions_per_second) {
        Some((all, rate)) => {
            format!("Expect {} executions, {} a second at full load.", amount(all.map(f64::round)), amount(rate))
        }
        None => "With no think time its rates depend on the system alone; give --response-time.".into(),
    };
    format!(
        "{}: {} for {}{with}. {expect}",
        forecast.name,
        counted(forecast.users, "user"),
        time_span(forecast.duration)
    )
}

pub fn rates(forecast: &Forecast) -> Table {
    let rows = forecast.steps.iter().map(|step| {
        vec![
            format!("{}{}", step.use_case, if step.setup { " (set-up)" } else { "" }).into(),
            format!("{}: {}", step.actor, step.text).into(),
            Cell::number(step.per_execution),
            step.per_second.map_or_else(Cell::default, Cell::number),
        ]
    });
    Table::new(format!("Steps of {}", forecast.name), &["Use case", "Step", "Per execution", "Per second"], rows)
        .grouped()
}

pub fn needs(forecast: &Forecast, confidence: &Probability) -> Table {
    let rows = forecast.needs.iter().map(|need| vec![need.limit.to_string().into(), Cell::count(need.executions)]);
    let title = format!("What {} takes at {confidence} confidence, if none misses", forecast.name);
    Table::new(title, &["Limit", "Executions"], rows)
}

/// A sentence for each share that the workload cannot show.
pub fn too_small(forecast: &Forecast, confidence: &Probability) -> Vec<String> {
    let expected = number(forecast.executions.unwrap_or_default().estimate().round());
    let mut sentences = Vec::new();
    for need in forecast.out_of_reach() {
        sentences.push(format!(
            "{} is too small to pass: `{}` takes {} at {confidence} confidence, and it gives about {expected}; \
            lengthen its duration",
            forecast.name,
            need.limit,
            counted(need.executions, "execution"),
        ));
    }
    sentences
}

/// What is not known of a workload that has too many states.
pub fn unchecked(forecast: &Forecast) -> Option<String> {
    let rounds = counted(forecast.estimated.filter(|_| !forecast.checked)?.uses, "simulated round");
    Some(format!(
        "{} has too many states to check them all, and may have an error that {rounds} did not meet; \
        a user of a script who meets one stops, and the verdict is `error`",
        forecast.name
    ))
}

pub fn rehearsal(scale: &Scale) -> Option<String> {
    scale.is_rehearsal().then(|| format!("This is a rehearsal, with {}.", scale.describe()))
}
