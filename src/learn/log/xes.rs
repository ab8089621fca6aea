//! XES (IEEE 1849), streamed. A trace is a session, in its own order. Only an event's own attributes count, not
//! nested ones.

use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::LogError;
use super::clock::{Scale, Stamp, Time};
use super::gather::Gatherer;
use crate::base::files;
use crate::base::xml::explain;

const NAME: &str = "concept:name";
const TIME: &str = "time:timestamp";

/// The attributes of an event that matter, as far as they have been read.
#[derive(Default)]
struct Fields {
    activity: String,
    time: String,
    lifecycle: String,
}

#[derive(Default)]
struct Trace {
    name: Option<String>,
    profile: String,
    events: Vec<Fields>,
}

pub fn read(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    let mut reader = Reader::from_reader(files::open_text(path)?);
    reader.config_mut().expand_empty_elements = true;
    traces(&mut reader, gatherer)
        .map_err(|cause| LogError::Other(format!("near byte {}: {cause}", reader.buffer_position())))
}

fn traces(reader: &mut Reader<impl std::io::BufRead>, gatherer: &mut Gatherer) -> Result<(), String> {
    let reading = gatherer.reading;
    let (mut buffer, mut depth, mut number) = (Vec::new(), 0, 0);
    let (mut trace, mut in_event) = (None::<Trace>, false);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(explain)? {
            Event::Start(element) => {
                depth += 1;
                match (depth, element.local_name().as_ref(), &mut trace) {
                    (1, "log", _) => {}
                    (1, ..) => return Err("it is XML, but no XES `log`".into()),
                    (2, "trace", _) => trace = Some(Trace::default()),
                    (3, "event", Some(trace)) => {
                        trace.events.push(Fields::default());
                        in_event = true;
                    }
                    (3, _, Some(trace)) => match attribute(&element)? {
                        (key, value) if key == NAME => trace.name = Some(value),
                        (key, value) if Some(&key) == reading.profile.as_ref() => trace.profile = value,
                        _ => {}
                    },
                    (4, _, Some(Trace { events, .. })) if in_event => {
                        let ((key, value), last) = (attribute(&element)?, events.len() - 1);
                        if key == reading.activity.as_deref().unwrap_or(NAME) {
                            events[last].activity = value;
                        } else if key == reading.time.as_deref().unwrap_or(TIME) {
                            events[last].time = value;
                        } else if key == "lifecycle:transition" {
                            events[last].lifecycle = value;
                        }
                    }
                    _ => {}
                }
            }
            Event::End(_) => {
                depth -= 1;
                in_event &= depth >= 3;
                if let Some(trace) = trace.take_if(|_| depth == 1) {
                    number += 1;
                    add(trace, number, gatherer)?;
                }
            }
            Event::Eof if depth > 0 => return Err("the file is cut off".into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The `key` and the `value` of an element.
fn attribute(element: &BytesStart) -> Result<(String, String), String> {
    let get = |name: &str| -> Result<String, quick_xml::Error> {
        let Some(found) = element.try_get_attribute(name)? else { return Ok(String::new()) };
        Ok(found.normalized_value(XmlVersion::Implicit1_0)?.trim().into())
    };
    get("key").and_then(|key| Ok((key, get("value")?))).map_err(explain)
}

fn add(trace: Trace, number: u64, gatherer: &mut Gatherer) -> Result<(), String> {
    let case = gatherer.new_case(&trace.name.unwrap_or_else(|| format!("trace {number}")));
    gatherer.set_profile(case, &trace.profile);
    let mut events = Vec::new();
    // An event with no time stays behind the one before it.
    let mut latest = None;
    for event in trace.events {
        if !event.time.is_empty() {
            latest = Some(gatherer.clock.read(&event.time)?);
        }
        if event.activity.is_empty() {
            gatherer.leave_out("event", "with no activity (--activity names its key)");
        } else if gatherer.counts(&event.lifecycle) {
            events.push((event.activity, latest));
        }
    }
    let first = events.iter().find_map(|(_, stamp)| *stamp).unwrap_or_default();
    let mut stamps: Vec<_> = events.iter().map(|(_, stamp)| stamp.unwrap_or(first)).collect();
    if gatherer.reading.time.is_none() {
        keep_order(&mut stamps, gatherer);
    }
    for ((activity, _), stamp) in events.iter().zip(stamps) {
        gatherer.add(case, activity, stamp)?;
    }
    Ok(())
}

/// Gives a trace times that keep its pauses and never run backwards, so that sorting leaves it as it is.
fn keep_order(stamps: &mut [Stamp], gatherer: &mut Gatherer) {
    if stamps.windows(2).any(|pair| pair[1].scale == pair[0].scale && pair[1].time < pair[0].time) {
        let note = format!("Some traces' times run backwards. They keep their own order; --time {TIME} sorts them.");
        gatherer.notes.insert(note);
    }
    let (mut elapsed, mut before) = (0i64, i64::MAX);
    for stamp in stamps {
        let now = stamp.time.microseconds;
        elapsed = elapsed.saturating_add(now.saturating_sub(before).max(0));
        before = now;
        // Only a pause needs its two ends on one scale.
        let scale = if gatherer.reading.idle.is_some() { stamp.scale } else { Scale::Untimed };
        *stamp = Stamp { time: Time { microseconds: elapsed, rest: 0 }, scale };
    }
}
