//! Logs of any format, read into sessions of activities.
//!
//! An event takes 16 bytes while it is read, or 20 with a time finer than a microsecond, and 4 afterwards.
//! Nothing here knows a model.

mod access;
mod clock;
mod gather;
mod lines;
mod names;
mod rename;
mod table;
mod xes;

use std::borrow::Cow;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::job::Progress;
use crate::base::sheet::{self, SheetError};
use gather::Gatherer;
use names::Names;

pub use clock::{DateOrder, TimeUnit};
pub use rename::{Renaming, gaps};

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
pub struct Reading {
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
    pub renaming: Renaming,
}

/// What an event says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Activity {
    pub name: String,
    /// Only a suite tells it.
    pub actor: Option<String>,
    /// Likewise: each placeholder's partition or value.
    pub values: Vec<Option<String>>,
}

#[derive(Debug, Default)]
pub struct Log {
    pub activities: Vec<Activity>,
    pub profiles: Vec<String>,
    /// What was left out or assumed, as sentences.
    pub notes: Vec<String>,
    events: Vec<u32>,
    /// For each session, where its events end, and its case.
    sessions: Vec<(u32, u32)>,
    cases: Names,
    /// For each case up to the last that has one.
    profile_of: Vec<Option<u16>>,
}

#[derive(Clone, Copy)]
pub struct Session<'l> {
    /// Indices into [`Log::activities`]. There is at least one.
    pub events: &'l [u32],
    pub profile: Option<usize>,
    case: u32,
}

#[derive(Debug, thiserror::Error)]
enum LogError {
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error("line {0}: {1}")]
    Line(u64, String),
    #[error("{0}")]
    Other(String),
}

impl Log {
    /// Reads several files as one log, in which a case may go on from file to file.
    pub fn read(paths: &[PathBuf], reading: &Reading, progress: &Progress) -> Result<Log, Diagnostic> {
        let mut gatherer = Gatherer::new(reading, progress);
        loop {
            progress.begin("Reading events", None);
            for path in paths {
                read_file(path, &mut gatherer)
                    .map_err(|cause| Diagnostic::general(format!("cannot read `{}`: {cause}", path.display())))?;
            }
            if !gatherer.must_read_again()? {
                break;
            }
            if let Some(path) = paths.iter().find(|path| is_pipe(path)) {
                return Err(Diagnostic::general(format!("cannot read `{}`: {PIPE}", path.display())));
            }
        }
        let log = gatherer.finish();
        if log.is_empty() {
            let error = Diagnostic::general("the log has no events");
            return Err(log.notes.iter().fold(error, |error, note| error.note("note", note)));
        }
        Ok(log)
    }

    pub fn sessions(&self) -> impl Iterator<Item = Session<'_>> {
        self.sessions.iter().scan(0, |start, &(end, case)| {
            let events = &self.events[std::mem::replace(start, end as usize)..end as usize];
            Some(Session {
                events,
                case,
                profile: self.profile_of.get(case as usize).copied().flatten().map(usize::from),
            })
        })
    }

    /// How many sessions it has.
    pub fn len(&self) -> usize {
        self.sessions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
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
        self.events.iter().for_each(|&activity| counts[activity as usize] += 1);
        counts
    }
}

fn read_file(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    gatherer.begin_file();
    match gatherer.reading.format.map_or_else(|| format_of(path, gatherer.reading), Ok)? {
        Format::Table => table::read_sheet(path, gatherer),
        Format::Jsonl if first_lines(path)?.first().is_some_and(|line| line.contains(crate::suite::FORMAT)) => {
            lines::read_suite(path, gatherer)
        }
        Format::Jsonl => table::read_jsonl(path, gatherer),
        Format::Xes => xes::read(path, gatherer),
        Format::Sequences => lines::read_sequences(path, gatherer),
        Format::Access => access::read(path, gatherer),
    }
}

const PIPE: &str = "a log is read more than once, so it must be a file, not a pipe";

fn is_pipe(path: &Path) -> bool {
    std::fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Logs are named anything, such as `access.log.2`, so the first lines decide.
fn format_of(path: &Path, reading: &Reading) -> Result<Format, LogError> {
    if sheet::is_workbook(path) {
        return Ok(Format::Table);
    }
    if is_pipe(path) {
        return Err(LogError::Other(PIPE.into()));
    }
    let lines = first_lines(path)?;
    // A log that has just been rotated is empty, which is no fault.
    let Some(first) = lines.first() else { return Ok(Format::Sequences) };
    // Syslog's own prefix is a number in angle brackets.
    let is_xml = first.strip_prefix('<').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    Ok(match first {
        _ if path.extension().is_some_and(|extension| extension == "jsonl") => Format::Jsonl,
        line if line.starts_with('{') || line.starts_with("[{") || line == "[" => Format::Jsonl,
        _ if is_xml => Format::Xes,
        // A server may write other messages before its first request.
        _ if lines.iter().any(|line| access::is_request(line)) && !table::has_header(path, reading) => Format::Access,
        _ => Format::Table,
    })
}

/// The lines at the top of a file that are not blank. The last may be cut off.
fn first_lines(path: &Path) -> io::Result<Vec<String>> {
    let mut top = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(files::open_text(path)?, 1 << 14), &mut top)?;
    let top = String::from_utf8_lossy(&top);
    Ok(top.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect())
}

/// A text without the codes that colour it in a terminal.
fn uncoloured(text: &str) -> Cow<'_, str> {
    if text.contains('\u{1b}') { anstream::adapter::strip_str(text).to_string().into() } else { text.into() }
}

/// Shows `each` every line that is not blank, trimmed, with its number.
fn for_each_line(path: &Path, mut each: impl FnMut(u64, &[u8]) -> Result<(), String>) -> Result<(), LogError> {
    let (mut input, mut chunk, mut number) = (files::open_text(path)?, Vec::new(), 0);
    while input.read_until(b'\n', &mut chunk)? > 0 {
        // A carriage return alone ends a line too.
        let text = chunk.strip_suffix(b"\n").unwrap_or(&chunk);
        for line in text.strip_suffix(b"\r").unwrap_or(text).split(|&byte| byte == b'\r').map(<[u8]>::trim_ascii) {
            number += 1;
            if !line.is_empty() {
                each(number, line).map_err(|cause| LogError::Line(number, cause))?;
            }
        }
        chunk.clear();
    }
    Ok(())
}
