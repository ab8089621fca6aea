//! `learn` with no model: writes a first one, and says what is in it.

use std::path::PathBuf;

use serde::Serialize;

use super::Request;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, list, number};
use crate::base::files;
use crate::commands::{Error, Host};
use crate::learn::FirstModel;
use crate::overwrite::Successor;
use crate::report::{Cell, Table, Text};
use crate::study::Study;

#[derive(Serialize)]
pub struct FirstModelAnswer {
    pub sessions: u64,
    pub events: u64,
    pub mean_length: f64,
    pub notes: Vec<String>,
    pub order: usize,
    pub states: usize,
    pub transitions: usize,
    /// There is none where the sessions are too few.
    pub held_out: Option<HeldOut>,
    pub activities: Vec<Activity>,
    pub written: Vec<String>,
}

/// How well each order predicts sessions that it has not seen.
#[derive(Serialize)]
pub struct HeldOut {
    pub orders: Vec<Order>,
    pub best_order: usize,
}

#[derive(Serialize)]
pub struct Order {
    pub order: usize,
    pub bits_per_event: f64,
}

#[derive(Serialize)]
pub struct Activity {
    pub name: String,
    pub count: u64,
    pub per_session: f64,
}

pub(super) fn learn(request: &Request, logs: &[PathBuf], host: &dyn Host) -> Result<FirstModelAnswer, Error> {
    let log = request.read(logs, &request.logs.reading(request.takes)?, &host.progress())?;
    let name = request.output.as_ref().unwrap_or(&logs[0]).file_stem().unwrap_or_default().to_string_lossy();
    let order = request.order.map_or(1, usize::from);
    let first = FirstModel::new(&log, &name, order)?;
    let mut written = Vec::new();
    if let Some(output) = &request.output {
        Study::parse(&first.source)?;
        request.overwrite.check(output, Successor::Text(&first.source)).map_err(|kept| {
            Diagnostic::from(kept).help("to learn the weights of that model, name it before the logs too")
        })?;
        files::write(output, &first.source).map_err(Error::unwritable(output))?;
        written.push(output.display().to_string());
    }
    let per_session = |count: u64| count as f64 / log.len() as f64;
    let held_out = first.comparison.map(|comparison| HeldOut {
        orders: (1..).zip(comparison.bits).map(|(order, bits_per_event)| Order { order, bits_per_event }).collect(),
        best_order: comparison.best,
    });
    let activities = first.activities.into_iter();
    Ok(FirstModelAnswer {
        sessions: log.len() as u64,
        events: log.events() as u64,
        mean_length: per_session(log.events() as u64),
        notes: log.notes.clone(),
        order,
        states: first.states,
        transitions: first.transitions,
        held_out,
        activities: activities.map(|(name, count)| Activity { name, count, per_session: per_session(count) }).collect(),
        written,
    })
}

impl FirstModelAnswer {
    pub(super) fn text(&self) -> Text {
        let mut text = Text::default();
        text.say(format!(
            "{} with {}, {} on average.",
            counted(self.sessions, "session"),
            counted(self.events, "event"),
            number(self.mean_length)
        ));
        for note in &self.notes {
            text.say(note);
        }
        let row = |activity: &Activity| {
            vec![Cell::from(&activity.name), Cell::count(activity.count), Cell::number(activity.per_session)]
        };
        let table = Table::new("Activities", &["Activity", "Events", "Per session"], self.activities.iter().map(row));
        text.table(table.shortened(15));
        match &self.held_out {
            Some(held_out) => text.say_apart(held_out.advice()),
            None => text.say_apart("There are too few sessions to compare orders."),
        }
        let order = self.order;
        let size =
            format!("{} and {}", counted(self.states as u64, "state"), counted(self.transitions as u64, "transition"));
        match self.written.first() {
            Some(output) => text.say(format!("Wrote {output}: order {order}, with {size}.")),
            None => text.say(format!("Nothing was written; -o MODEL writes a model of order {order}, with {size}.")),
        }
        text
    }
}

impl HeldOut {
    fn advice(&self) -> String {
        let first_is_least = self.orders.iter().all(|other| other.bits_per_event >= self.orders[0].bits_per_event);
        let verdict = match self.best_order {
            1 if !first_is_least => "Order 1 predicts held-out sessions about as well as a higher one".into(),
            best => format!("Order {best} predicts held-out sessions better"),
        };
        let each = self.orders.iter().map(|one| format!("{:.3} at order {}", one.bits_per_event, one.order));
        format!("{verdict}: the bits of surprise per event are {}.", list(each, "and"))
    }
}
