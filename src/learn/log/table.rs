//! Logs with one event a record: the rows of a table, or lines of JSON. Both find their fields by the same names.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

use super::builder::LogBuilder;
use super::clock::Stamp;
use super::{LogError, ReadOptions, for_each_line};
use crate::base::display::list;
use crate::base::input::Input;
use crate::base::sheet::{Header, SheetError};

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
    fn find(header: &Header, options: &ReadOptions) -> Result<Columns, LogError> {
        let find = |option: &'static str, stated: &Option<String>, usual: &[&str]| match stated {
            Some(name) => match header.column(&[name]) {
                Some(column) => Ok(Some(column)),
                None => Err(LogError::NoStatedColumn { name: name.clone(), option }),
            },
            None => Ok(header.column(usual)),
        };
        let need = |option, stated, usual| find(option, stated, usual)?.ok_or(LogError::NoUsualColumn { option });
        let mut time = find("time", &options.time, TIME)?;
        if options.time.is_none() && time.is_some() && time == header.column(&["date"]) {
            time = header.column(TIME_OF_DAY).or(time);
        }
        Ok(Columns {
            case: need("case", &options.case, CASE)?,
            activity: need("activity", &options.activity, ACTIVITY)?,
            time,
            date: header.column(&["date"]).filter(|&date| Some(date) != time),
            is_clock: time == header.column(TIME_OF_DAY) && options.time_unit.is_none(),
            lifecycle: header.column(LIFECYCLE),
            profile: find("profile-column", &options.profile, &[])?,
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
        builder: &mut LogBuilder,
        case: &str,
        activity: &str,
        cell: impl Fn(usize) -> Cow<'c, str>,
    ) -> Result<(), LogError> {
        let optional = |column: Option<usize>| column.map_or(Cow::Borrowed(""), &cell);
        if case.is_empty() || activity.is_empty() {
            builder.leave_out("record", "with no case or no activity");
        } else if builder.counts(&optional(self.lifecycle)) {
            let stamp = match self.time {
                Some(time) => builder.clock.read(&self.joined(&optional(self.date), &cell(time)))?,
                None if builder.options.idle.is_some() => {
                    return Err(LogError::IdleWithoutTimes);
                }
                None => Stamp::default(),
            };
            let case = builder.case(case);
            builder.set_profile(case, &optional(self.profile));
            builder.add(case, activity, stamp)?;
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

pub(super) fn has_header(input: Input, options: &ReadOptions) -> bool {
    // The first row is enough.
    let read = input.read_sheet(|header| Columns::find(header, options).ok(), |_, row| Err(row.error("")));
    !matches!(read, Err(SheetError::NoHeader))
}

/// Adds to a missing column's error the names that there are. The `noun` is what the format calls them.
fn among(noun: &'static str, header: &Header, cause: LogError) -> LogError {
    let shortened = |name: &String| format!("`{}`", name.chars().take(40).collect::<String>());
    LogError::Among { noun, names: list(header.names.iter().take(30).map(shortened), "and"), cause: cause.into() }
}

pub(super) fn read_sheet(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    let options = builder.options;
    // The first of the widest rows was probably meant as the header, so the error speaks of that one.
    let widest = Cell::new(1);
    let no_header = Cell::new(LogError::NoHeadings);
    let recognise = |header: &Header| match Columns::find(header, options) {
        Ok(columns) => Some(columns),
        Err(cause) => {
            if header.names.len() > widest.get() {
                widest.set(header.names.len());
                no_header.set(among("columns", header, cause));
            }
            None
        }
    };
    let mut is_described = false;
    let read = input.read_sheet(recognise, |columns, row| {
        if !is_described {
            builder.notes.insert(columns.describe(row.header));
            is_described = true;
        }
        let case = row.text(columns.case)?;
        let activity = row.text(columns.activity)?;
        // Files that were joined end to end repeat their header.
        if case == row.header.names[columns.case] && activity == row.header.names[columns.activity] {
            return Ok(());
        }
        columns.add(builder, case, activity, |column| row.remark(column)).map_err(|cause| row.error(cause.to_string()))
    });
    match read {
        Err(SheetError::NoHeader) => Err(no_header.into_inner()),
        other => Ok(other?),
    }
}

/// The fields of an object, those of nested ones under names such as `user.id`.
fn flatten(prefix: &str, value: Value, fields: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                let name = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
                flatten(&name, member, fields);
            }
        }
        Value::String(text) => fields.push((prefix.into(), text)),
        Value::Null => fields.push((prefix.into(), String::new())),
        other => fields.push((prefix.into(), other.to_string())),
    }
}

pub(super) fn read_jsonl(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    // The first event says which keys to read. Lines before it may be other messages of the same program.
    let mut found = None;
    let mut first_error = None;
    let mut fields = Vec::new();
    for_each_line(input, |_, line| {
        let Ok(record @ Value::Object(_)) = serde_json::from_slice(line) else { return Err(LogError::NotJsonObject) };
        fields.clear();
        flatten("", record, &mut fields);
        if found.is_none() {
            let header = Header::new(fields.iter().map(|(key, _)| key.clone()).collect());
            match Columns::find(&header, builder.options) {
                Ok(columns) => {
                    builder.notes.insert(columns.describe(&header));
                    found = Some((columns, header));
                }
                Err(cause) => {
                    first_error.get_or_insert_with(|| among("keys", &header, cause));
                }
            }
        }
        let Some((columns, header)) = &found else {
            builder.leave_out("record", "with no case or no activity");
            return Ok(());
        };
        let field = |column: usize| fields.iter().find(|(key, _)| *key == header.names[column]);
        let text = |column: usize| field(column).map_or("", |(_, text)| text.trim());
        columns.add(builder, text(columns.case), text(columns.activity), |column| text(column).into())
    })?;
    match first_error {
        Some(error) if found.is_none() => Err(error),
        _ => Ok(()),
    }
}
