//! Logs of any format, read into sessions of activities.
//!
//! An event takes 16 bytes while it is read, or 20 with a time finer than a microsecond, and 4 afterwards, or 8
//! with its gap. Nothing here knows the flow of a model.

mod access;
mod assets;
mod builder;
mod clients;
mod clock;
mod error;
mod lines;
mod names;
mod rename;
mod requests;
mod routes;
mod table;
mod uses;
mod xes;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::path::PathBuf;
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::input::Input;
use crate::base::job::Progress;
use crate::base::{files, sheet};
use builder::LogBuilder;
use names::Names;

pub use clock::{DateOrder, TimeUnit};
pub use error::LogError;
pub use rename::{Renaming, gaps};
pub use routes::Routes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// CSV or a workbook, with one event a row
    #[value(name = "csv", aliases = ["xlsx", "tsv"])]
    Table,
    /// One JSON event a line, or a suite of usecast
    Jsonl,
    /// IEEE 1849 XES
    Xes,
    /// One session a line, its activities separated by white space
    Sequences,
    /// A web server's log in the common or combined format
    Access,
}

/// How to read logs. By default everything is found unasked.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub format: Option<Format>,
    /// In an access log, the number of a field.
    pub case: Option<String>,
    pub activity: Option<String>,
    pub time: Option<String>,
    /// The column that names each session's profile.
    pub profile: Option<String>,
    pub dates: Option<DateOrder>,
    pub time_format: Option<String>,
    /// What times count that are plain numbers.
    pub time_unit: Option<TimeUnit>,
    /// Of the times that have none.
    pub utc_offset: Option<jiff::tz::Offset>,
    /// In seconds. A longer pause ends a session.
    pub idle: Option<f64>,
    /// Keeps assets, robots, and events other than an activity's completion.
    pub keep_all: bool,
    /// Keeps the time between events. Otherwise times only order the events, and cut sessions.
    pub keeps_gaps: bool,
    pub renaming: Renaming,
    /// What the requests of an access log are.
    pub routes: Option<Arc<Routes>>,
}

/// What an event says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Activity {
    pub name: String,
    /// Only a suite tells it.
    pub actor: Option<String>,
    /// Likewise: each placeholder's partition or value.
    pub values: Vec<Option<String>>,
    /// Only a log that is read by routes has it.
    pub exchange: Option<Box<Exchange>>,
}

/// A request and its response, as far as a log shows them. A step goes by its place in the catalog.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Exchange {
    /// The steps that have this request, each with the values in it.
    pub steps: Vec<(u32, Vec<Option<String>>)>,
    pub status: Option<u16>,
    /// Whether a test may have sent it to log in.
    pub may_be_login: bool,
}

/// What routes tell of a log as a whole.
#[derive(Debug, Default)]
pub struct Traffic {
    /// Whether tests sent the requests, so that it also has those which no user sends.
    pub is_of_tests: bool,
    /// The requests that no binding has, each with its count. They are no events.
    pub unknown: Vec<(String, u64)>,
    /// How many uses have such a request among their steps.
    pub uses_with_unknown: u64,
    /// The steps whose requests cannot be given to a use.
    pub unplaced: BTreeSet<u32>,
    has_named_uses: bool,
}

#[derive(Debug, Default)]
pub struct Log {
    pub activities: Vec<Activity>,
    pub profiles: Vec<String>,
    /// What was left out or assumed, as sentences.
    pub notes: Vec<String>,
    pub traffic: Traffic,
    events: Vec<u32>,
    /// For each event, unless none has one.
    gaps: Vec<f32>,
    sessions: Vec<SessionEnd>,
    cases: Names,
    /// For each case up to the last that has one.
    profile_of: Vec<Option<u16>>,
}

#[derive(Clone, Copy, Debug)]
struct SessionEnd {
    /// Where its events end in [`Log::events`], and the next session's begin.
    end: u32,
    case: u32,
}

#[derive(Clone, Copy)]
pub struct Session<'l> {
    /// Indices into [`Log::activities`]. There is at least one.
    pub events: &'l [u32],
    /// The seconds since the event before, or no number where that is not known. It is empty in a log without times.
    pub gaps: &'l [f32],
    pub profile: Option<usize>,
    case: u32,
}

impl Log {
    /// Reads several files as one log, in which a case may go on from file to file.
    pub fn read(paths: &[PathBuf], options: &ReadOptions, progress: &Progress) -> Result<Log, Diagnostic> {
        let inputs: Vec<_> = paths.iter().map(|path| Input::file(path)).collect();
        Log::read_inputs(&inputs, options, progress)
    }

    /// As [`Log::read`], from files or from bytes in memory.
    pub fn read_inputs(inputs: &[Input], options: &ReadOptions, progress: &Progress) -> Result<Log, Diagnostic> {
        let unreadable = |input: &Input, cause: LogError| files::unreadable(input.path, cause);
        let mut builder = LogBuilder::new(options, progress);
        loop {
            progress.begin("Reading events", None);
            for input in inputs {
                read_file(*input, &mut builder).map_err(|cause| unreadable(input, cause))?;
            }
            if !builder.must_read_again()? {
                break;
            }
            if let Some(pipe) = inputs.iter().find(|input| input.is_pipe()) {
                return Err(unreadable(pipe, LogError::Pipe));
            }
        }
        builder.add_requests().map_err(|cause| match cause {
            LogError::Cancelled(cancelled) => cancelled,
            other => Diagnostic::general(format!("cannot read the log: {other}")),
        })?;
        let log = builder.finish();
        if log.is_empty() {
            let mut error = Diagnostic::general("the log has no events");
            for note in &log.notes {
                error = error.note("note", note);
            }
            if let Some((request, _)) = log.traffic.unknown.iter().max_by_key(|(_, count)| *count) {
                error = error.help(format!("the bindings must have its requests, such as `{request}`"));
            }
            return Err(error);
        }
        Ok(log)
    }

    pub fn sessions(&self) -> impl Iterator<Item = Session<'_>> {
        let mut start = 0;
        self.sessions.iter().map(move |&SessionEnd { end, case }| {
            let events = &self.events[start..end as usize];
            let gaps = self.gaps.get(start..end as usize).unwrap_or_default();
            start = end as usize;
            let profile = self.profile_of.get(case as usize).copied().flatten().map(usize::from);
            Session { events, gaps, profile, case }
        })
    }

    /// How many sessions it has.
    pub fn len(&self) -> usize {
        self.sessions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    /// Whether it measures the time between any two events.
    pub fn has_times(&self) -> bool {
        !self.gaps.is_empty()
    }

    pub fn events(&self) -> usize {
        self.events.len()
    }

    /// What a reader can find the session by in the log.
    pub fn name(&self, session: Session) -> &str {
        self.cases.get(session.case)
    }

    /// How often each activity occurs.
    pub fn frequencies(&self) -> Vec<u64> {
        let mut counts = vec![0; self.activities.len()];
        for &activity in &self.events {
            counts[activity as usize] += 1;
        }
        counts
    }
}

fn read_file(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    builder.begin_file();
    let format = match builder.options.format {
        Some(stated) => stated,
        None => format_of(input, builder.options)?,
    };
    match format {
        Format::Table => table::read_sheet(input, builder),
        Format::Jsonl if first_lines(input)?.first().is_some_and(|line| line.contains(crate::suite::FORMAT)) => {
            lines::read_suite(input, builder)
        }
        Format::Jsonl => table::read_jsonl(input, builder),
        Format::Xes => xes::read(input, builder),
        Format::Sequences => lines::read_sequences(input, builder),
        Format::Access => access::read(input, builder),
    }
}

/// Logs are named anything, such as `access.log.2`, so the first lines decide.
fn format_of(input: Input, options: &ReadOptions) -> Result<Format, LogError> {
    if sheet::is_workbook(input.path) {
        return Ok(Format::Table);
    }
    if input.is_pipe() {
        return Err(LogError::Pipe);
    }
    let lines = first_lines(input)?;
    // A log that has just been rotated is empty, which is no fault.
    let Some(first) = lines.first() else { return Ok(Format::Sequences) };
    // Syslog's own prefix is a number in angle brackets.
    let is_xml = first.strip_prefix('<').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    Ok(match first {
        _ if input.path.extension().is_some_and(|extension| extension == "jsonl") => Format::Jsonl,
        line if line.starts_with('{') || line.starts_with("[{") || line == "[" => Format::Jsonl,
        _ if is_xml => Format::Xes,
        // A server may write other messages before its first request.
        _ if lines.iter().any(|line| access::is_request(line)) && !table::has_header(input, options) => Format::Access,
        _ => Format::Table,
    })
}

/// The lines at the top of a file that are not blank. The last may be cut off.
fn first_lines(input: Input) -> io::Result<Vec<String>> {
    let top = input.beginning(1 << 14)?;
    Ok(top.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect())
}

/// A text without the codes that colour it in a terminal.
fn uncoloured(text: &str) -> Cow<'_, str> {
    if text.contains('\u{1b}') { anstream::adapter::strip_str(text).to_string().into() } else { text.into() }
}

/// Shows `each` every line that is not blank, trimmed, with its number.
fn for_each_line(input: Input, mut each: impl FnMut(u64, &[u8]) -> Result<(), LogError>) -> Result<(), LogError> {
    let mut lines = input.open_text()?;
    let mut chunk = Vec::new();
    let mut number = 0;
    while lines.read_until(b'\n', &mut chunk)? > 0 {
        // A carriage return alone ends a line too.
        let text = chunk.strip_suffix(b"\n").unwrap_or(&chunk);
        for line in text.strip_suffix(b"\r").unwrap_or(text).split(|&byte| byte == b'\r').map(<[u8]>::trim_ascii) {
            number += 1;
            if !line.is_empty() {
                each(number, line).map_err(|cause| LogError::AtLine(number, cause.into()))?;
            }
        }
        chunk.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_read_from_memory() {
        for (format, text) in [
            (Format::Table, "case,activity\n1,/pay"),
            (Format::Jsonl, r#"{"case": 1, "activity": "/pay"}"#),
            (Format::Xes, r#"<log><trace><event><string key="concept:name" value="/pay"/></event></trace></log>"#),
            (Format::Sequences, "/pay"),
            (Format::Access, r#"192.0.2.1 - - [01/Apr/2024:15:30:00 +0100] "GET /pay HTTP/1.1" 200 1"#),
        ] {
            let options = ReadOptions { format: Some(format), ..ReadOptions::default() };
            let log = Log::read_inputs(&[Input::in_memory("log", text.as_bytes())], &options, &Progress::default());
            assert!(log.unwrap().activities[0].name.ends_with("/pay"), "{format:?}");
        }
    }
}
