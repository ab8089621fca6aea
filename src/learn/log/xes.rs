//! XES (IEEE 1849), streamed. A trace is a session, in its own order. Only an event's own attributes count, not
//! nested ones.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::LogError;
use super::builder::LogBuilder;
use super::clock::{Scale, Stamp, Time};
use crate::base::input::Input;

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

pub(super) fn read(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    let mut reader = Reader::from_reader(input.open_text()?);
    reader.config_mut().expand_empty_elements = true;
    traces(&mut reader, builder).map_err(|cause| LogError::AtByte(reader.buffer_position(), cause.into()))
}

fn traces(reader: &mut Reader<impl std::io::BufRead>, builder: &mut LogBuilder) -> Result<(), LogError> {
    let options = builder.options;
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut number = 0;
    let mut trace = None::<Trace>;
    let mut in_event = false;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => {
                depth += 1;
                match (depth, element.local_name().as_ref(), &mut trace) {
                    (1, "log", _) => {}
                    (1, ..) => return Err(LogError::NotXes),
                    (2, "trace", _) => trace = Some(Trace::default()),
                    (3, "event", Some(trace)) => {
                        trace.events.push(Fields::default());
                        in_event = true;
                    }
                    (3, _, Some(trace)) => match attribute(&element)? {
                        (key, value) if key == NAME => trace.name = Some(value),
                        (key, value) if Some(&key) == options.profile.as_ref() => trace.profile = value,
                        _ => {}
                    },
                    (4, _, Some(trace)) if in_event => {
                        let Some(event) = trace.events.last_mut() else { continue };
                        let (key, value) = attribute(&element)?;
                        if key == options.activity.as_deref().unwrap_or(NAME) {
                            event.activity = value;
                        } else if key == options.time.as_deref().unwrap_or(TIME) {
                            event.time = value;
                        } else if key == "lifecycle:transition" {
                            event.lifecycle = value;
                        }
                    }
                    _ => {}
                }
            }
            Event::End(_) => {
                depth -= 1;
                in_event &= depth >= 3;
                if depth == 1
                    && let Some(trace) = trace.take()
                {
                    number += 1;
                    add(trace, number, builder)?;
                }
            }
            Event::Eof if depth > 0 => return Err(LogError::CutOff),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// The `key` and the `value` of an element.
fn attribute(element: &BytesStart) -> Result<(String, String), LogError> {
    let get = |name: &str| -> Result<String, quick_xml::Error> {
        let Some(found) = element.try_get_attribute(name)? else { return Ok(String::new()) };
        Ok(found.normalized_value(XmlVersion::Implicit1_0)?.trim().into())
    };
    Ok((get("key")?, get("value")?))
}

fn add(trace: Trace, number: u64, builder: &mut LogBuilder) -> Result<(), LogError> {
    let case = builder.new_case(&trace.name.unwrap_or_else(|| format!("trace {number}")));
    builder.set_profile(case, &trace.profile);
    let mut events = Vec::new();
    // An event with no time stays behind the one before it.
    let mut latest = None;
    let is_timed = trace.events.iter().all(|event| !event.time.is_empty());
    for event in trace.events {
        if !event.time.is_empty() {
            latest = Some(builder.clock.read(&event.time)?);
        }
        if event.activity.is_empty() {
            builder.leave_out("event", "with no activity (--activity names its key)");
        } else if builder.counts(&event.lifecycle) {
            events.push((event.activity, latest));
        }
    }
    let first = events.iter().find_map(|(_, stamp)| *stamp).unwrap_or_default();
    let mut stamps: Vec<_> = events.iter().map(|(_, stamp)| stamp.unwrap_or(first)).collect();
    if builder.options.time.is_none() {
        keep_order(&mut stamps, is_timed, builder);
    }
    for ((activity, _), stamp) in events.iter().zip(stamps) {
        builder.add(case, activity, stamp)?;
    }
    Ok(())
}

/// Gives a trace times that keep its pauses and never run backwards, so that sorting leaves it as it is.
fn keep_order(stamps: &mut [Stamp], is_timed: bool, builder: &mut LogBuilder) {
    let is_measured = builder.options.keeps_gaps
        && is_timed
        && stamps.windows(2).all(|pair| pair[1].scale == pair[0].scale && pair[1].time >= pair[0].time);
    if stamps.windows(2).any(|pair| pair[1].scale == pair[0].scale && pair[1].time < pair[0].time) {
        let note = format!("Some traces' times run backwards. They keep their own order; --time {TIME} sorts them.");
        builder.notes.insert(note);
    }
    let mut elapsed = 0i64;
    let mut before = i64::MAX;
    for stamp in stamps {
        let now = stamp.time.microseconds;
        elapsed = elapsed.saturating_add(now.saturating_sub(before).max(0));
        before = now;
        // Only a pause or a gap needs its two ends on one scale.
        let scale = if is_measured || builder.options.idle.is_some() { stamp.scale } else { Scale::Untimed };
        *stamp = Stamp { time: Time { microseconds: elapsed, rest: 0 }, scale };
    }
}
