//! `usecast learn` with no model: writes a first one, and says what is in it.

use std::path::PathBuf;

use serde_json::json;

use super::{Args, shortened};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, number};
use crate::base::files;
use crate::cli::{Console, Failure, Outcome, Status};
use crate::learn::log::Log;
use crate::learn::{Comparison, FirstModel};
use crate::overwrite::Successor;
use crate::report::{Cell, Table};
use crate::study::Study;

pub fn run(args: &Args, logs: &[PathBuf], console: &Console) -> Outcome {
    let log = Log::read(logs, &args.logs.reading()?, &console.progress)?;
    let name = args.output.as_ref().unwrap_or(&logs[0]).file_stem().unwrap_or_default().to_string_lossy();
    let order = args.order.map_or(1, usize::from);
    let first = FirstModel::new(&log, &name, order)?;
    if let Some(output) = &args.output {
        Study::parse(&first.source)?;
        args.overwrite.check(output, Successor::Text(&first.source)).map_err(|kept| {
            Diagnostic::from(kept).help("to learn the weights of that model, name it before the logs too")
        })?;
        files::write(output, &first.source).map_err(Failure::file("write", output))?;
    }
    let (sessions, events) = (log.len() as u64, log.events() as u64);
    let per_session = |count: u64| count as f64 / sessions as f64;
    if args.json {
        let activity =
            |(name, count): &(String, u64)| json!({"name": name, "count": count, "per_session": per_session(*count)});
        let held_out = first.comparison.as_ref().map(|comparison| {
            let orders =
                (1..).zip(&comparison.bits).map(|(order, bits)| json!({"order": order, "bits_per_event": bits}));
            json!({"orders": orders.collect::<Vec<_>>(), "best_order": comparison.best})
        });
        console.json(&json!({
            "sessions": sessions, "events": events, "mean_length": per_session(events), "notes": log.notes,
            "order": order, "states": first.states, "transitions": first.transitions, "held_out": held_out,
            "activities": first.activities.iter().map(activity).collect::<Vec<_>>(),
            "written": args.output.iter().map(|path| path.display().to_string()).collect::<Vec<_>>(),
        }))?;
        return Ok(Status::Done);
    }
    let mean = number(per_session(events));
    console.say(format!("{} with {}, {mean} on average.", counted(sessions, "session"), counted(events, "event")))?;
    log.notes.iter().try_for_each(|note| console.say(note))?;
    let row = |(name, count): &(String, u64)| vec![name.into(), Cell::count(*count), Cell::number(per_session(*count))];
    let table = Table::new("Activities", &["Activity", "Events", "Per session"], first.activities.iter().map(row));
    console.table(&shortened(table, 15))?;
    console.say(format!(
        "\n{}",
        first.comparison.as_ref().map_or("There are too few sessions to compare orders.".into(), advice)
    ))?;
    let size =
        format!("{} and {}", counted(first.states as u64, "state"), counted(first.transitions as u64, "transition"));
    console.say(match &args.output {
        Some(output) => format!("Wrote {}: order {order}, with {size}.", output.display()),
        None => format!("Nothing was written; -o MODEL writes a model of order {}, with {size}.", count(order as u64)),
    })?;
    Ok(Status::Done)
}

fn advice(Comparison { bits, best }: &Comparison) -> String {
    let each = (1..).zip(bits).map(|(order, bits)| format!("{bits:.3} at order {order}"));
    let verdict = match best {
        1 if bits.iter().all(|&other| other >= bits[0]) => "Order 1 predicts held-out sessions better".into(),
        1 => "Order 1 predicts held-out sessions about as well as a higher one".into(),
        _ => format!("Order {best} predicts held-out sessions better"),
    };
    format!("{verdict}: the bits of surprise per event are {}.", crate::base::display::list(each, "and"))
}
