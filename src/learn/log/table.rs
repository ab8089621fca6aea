//! Logs with one event a record: the rows of a table, or lines of JSON. Both find their fields by the same names.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::Path;

use serde_json::Value;

use super::clock::Stamp;
use super::gather::Gatherer;
use super::{LogError, Reading, for_each_line};
use crate::base::display::list;
use crate::base::sheet::{self, Header, SheetError};

#[rustfmt::skip]
const CASE: &[&str] = &[
    "case:concept:name", "case id", "case", "case name", "case key", "session id", "session", "trace id", "trace",
    "visit id", "visit", "sid", "process instance", "instance id", "correlation id", "conversation id", "ticket id",
    "order id", "user id", "user", "visitor id", "client id", "customer id", "distinct id",
];
#[rustfmt::skip]
const ACTIVITY: &[&str] = &[
    "concept:name", "activity", "activity name", "event name", "event", "event type", "action", "step", "task",
    "operation", "page", "screen", "path", "url", "name", "type",
];
#[rustfmt::skip]
const TIME: &[&str] = &[
    "time:timestamp", "timestamp", "date time", "event time", "event timestamp", "complete timestamp", "time", "ts",
    "start timestamp", "start time", "end time", "end timestamp", "created at", "occurred at", "started at", "date",
    "when", "at", "sequence", "seq", "position",
];
const TIME_OF_DAY: &[&str] = &["time", "time of day", "hour", "clock"];
const LIFECYCLE: &[&str] = &["lifecycle:transition", "lifecycle"];

struct Columns {
    case: usize,
    activity: usize,
    time: Option<usize>,
    /// Where `time` holds only the time of day.
    date: Option<usize>,
    /// Whether `time` is named so, and is therefore no position.
    is_clock: bool,
    lifecycle: Option<usize>,
    profile: Option<usize>,
}

impl Columns {
    /// Fails with the option whose column is missing.
    fn find(header: &Header, reading: &Reading) -> Result<Columns, String> {
        let find = |option: &str, stated: &Option<String>, usual: &[&str]| match stated {
            Some(name) => header.column(&[name]).map(Some).ok_or(format!("there is no `{name}` (--{option})")),
            None => Ok(header.column(usual)),
        };
        let need = |option: &str, stated, usual| {
            find(option, stated, usual)?
                .ok_or(format!("nothing is known to hold the {option}; name it with --{option}"))
        };
        let mut time = find("time", &reading.time, TIME)?;
        if reading.time.is_none() && time.is_some() && time == header.column(&["date"]) {
            time = header.column(TIME_OF_DAY).or(time);
        }
        Ok(Columns {
            case: need("case", &reading.case, CASE)?,
            activity: need("activity", &reading.activity, ACTIVITY)?,
            time,
            date: header.column(&["date"]).filter(|&date| Some(date) != time),
            is_clock: time == header.column(TIME_OF_DAY) && reading.time_unit.is_none(),
            lifecycle: header.column(LIFECYCLE),
            profile: find("profile-column", &reading.profile, &[])?,
        })
    }

    /// A guess that the user cannot see could be wrong unnoticed.
    fn describe(&self, header: &Header) -> String {
        let [case, activity] = [self.case, self.activity].map(|column| &header.names[column]);
        let time = self.time.map_or("the order of the file, since no time was found (--time)".into(), |time| {
            format!("the order of `{}`", header.names[time])
        });
        format!("A session is the `{activity}` events of one `{case}`, in {time}.")
    }

    /// `cell` gives the other fields of the record.
    fn add<'c>(
        &self,
        gatherer: &mut Gatherer,
        [case, activity]: [&str; 2],
        cell: impl Fn(usize) -> Cow<'c, str>,
    ) -> Result<(), String> {
        let optional = |column: Option<usize>| column.map_or(Cow::Borrowed(""), &cell);
        if case.is_empty() || activity.is_empty() {
            gatherer.leave_out("record", "with no case or no activity");
        } else if gatherer.counts(&optional(self.lifecycle)) {
            let stamp = match self.time {
                Some(time) => gatherer.clock.read(&self.joined(&optional(self.date), &cell(time)))?,
                None if gatherer.reading.idle.is_some() => {
                    return Err("--idle needs times, and none were found; name their column with --time".into());
                }
                None => Stamp::default(),
            };
            let case = gatherer.case(case);
            gatherer.set_profile(case, &optional(self.profile));
            gatherer.add(case, activity, stamp)?;
        }
        Ok(())
    }

    /// The time, behind the date if it is only a time of day.
    fn joined<'t>(&self, date: &str, time: &'t str) -> Cow<'t, str> {
        // A workbook gives a time of day the date on which its calendar begins.
        let time = time.strip_prefix("1899-12-31T").or(time.strip_prefix("1904-01-01T")).unwrap_or(time);
        if date.is_empty() {
            return time.into();
        }
        let digits = time.bytes().take_while(u8::is_ascii_digit).count();
        let is_time_of_day = match time.as_bytes().get(digits) {
            Some(b':') => digits <= 2,
            // `10.11.59` and `101159` are times of day, and `31.01.2024 10:11` is none.
            Some(b'.' | b',') | None => self.is_clock && (1..=6).contains(&digits) && !time.contains(' '),
            _ => false,
        };
        if is_time_of_day { format!("{} {time}", date.trim_end_matches("T00:00:00.000")).into() } else { time.into() }
    }
}

pub fn has_header(path: &Path, reading: &Reading) -> bool {
    // The first row is enough.
    let read = sheet::read(path, |header| Columns::find(header, reading).ok(), |_, row| Err(row.error("")));
    !matches!(read, Err(SheetError::NoHeader))
}

fn among(header: &Header) -> String {
    list(header.names.iter().take(30).map(|name| format!("`{}`", name.chars().take(40).collect::<String>())), "and")
}

pub fn read_sheet(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    let reading = gatherer.reading;
    // The first of the widest rows was probably meant as the header.
    let closest = RefCell::new((1, None));
    let recognise = |header: &Header| {
        let missing = |why: String| {
            if header.names.len() > closest.borrow().0 {
                closest.replace((header.names.len(), Some(format!("among the columns {}, {why}", among(header)))));
            }
        };
        Columns::find(header, reading).map_err(missing).ok()
    };
    let mut described = false;
    let read = sheet::read(path, recognise, |columns, row| {
        if !std::mem::replace(&mut described, true) {
            gatherer.notes.insert(columns.describe(row.header));
        }
        let (case, activity) = (row.text(columns.case)?, row.text(columns.activity)?);
        // Files that were joined end to end repeat their header.
        if case == row.header.names[columns.case] && activity == row.header.names[columns.activity] {
            return Ok(());
        }
        columns.add(gatherer, [case, activity], |column| row.remark(column)).map_err(|cause| row.error(cause))
    });
    match read {
        Err(SheetError::NoHeader) => Err(LogError::Other(
            closest
                .into_inner()
                .1
                .unwrap_or("it has no row of headings; for one session a line, add `--format sequences`".into()),
        )),
        other => Ok(other?),
    }
}

/// The fields of an object, those of nested ones under names such as `user.id`.
fn flatten(prefix: &str, value: Value, fields: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) => members.into_iter().for_each(|(key, member)| {
            flatten(&if prefix.is_empty() { key } else { format!("{prefix}.{key}") }, member, fields)
        }),
        Value::String(text) => fields.push((prefix.into(), text)),
        Value::Null => fields.push((prefix.into(), String::new())),
        other => fields.push((prefix.into(), other.to_string())),
    }
}

pub fn read_jsonl(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    // The first event says which keys to read. Lines before it may be other messages of the same program.
    let (mut found, mut objection, mut fields) = (None, None, Vec::new());
    for_each_line(path, |_, line| {
        let record = serde_json::from_slice(line).ok().filter(Value::is_object);
        fields.clear();
        flatten("", record.ok_or("it is no JSON object; JSON Lines has one whole event on each line")?, &mut fields);
        if found.is_none() {
            let header = Header::new(fields.iter().map(|(key, _)| key.clone()).collect());
            match Columns::find(&header, gatherer.reading) {
                Ok(columns) => {
                    gatherer.notes.insert(columns.describe(&header));
                    found = Some((columns, header));
                }
                Err(why) => drop(objection.get_or_insert_with(|| format!("among the keys {}, {why}", among(&header)))),
            }
        }
        let Some((columns, header)) = &found else {
            gatherer.leave_out("record", "with no case or no activity");
            return Ok(());
        };
        let field = |column: usize| fields.iter().find(|(key, _)| *key == header.names[column]);
        let text = |column: usize| field(column).map_or("", |(_, text)| text.trim());
        columns.add(gatherer, [columns.case, columns.activity].map(text), |column| text(column).into())
    })?;
    objection.filter(|_| found.is_none()).map_or(Ok(()), |why| Err(LogError::Other(why)))
}
