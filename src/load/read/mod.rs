//! Reads results: the records of our scripts, k6's CSV and JSON, and JMeter's JTL as CSV or XML.
//!
//! A file is known by what it holds, not by its name. One that is damaged, repeated or from another model is
//! refused. One that is cut off is read, and leaves a doubt that keeps every verdict from being `pass`.

mod jtl;
mod k6;
mod labels;
mod metrics;
mod records;
mod redirects;
mod threads;

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::evidence::Evidence;
use super::times::{Moment, NANOS_PER_MILLI};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::job::Job;
use crate::base::sheet::{self, Header, Row, SheetError};
use labels::{Labels, Openings};
use metrics::Metrics;
use threads::Threads;

/// A line holds one round with all its steps, so it can be long, but not without end.
const MAX_LINE: u64 = 1 << 28;

/// Why a file is refused.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error(
        "it is neither the records of a load script, k6's CSV or JSON, nor JMeter's JTL; \
        a JTL needs its headings, with `timeStamp`, `elapsed`, `label` and `success`"
    )]
    Unknown,
    #[error("{0}")]
    Content(String),
}

impl From<SheetError> for Refusal {
    fn from(error: SheetError) -> Self {
        if let SheetError::NoHeader = error { Refusal::Unknown } else { Refusal::Content(error.to_string()) }
    }
}

/// One file being read.
struct Reader<'a, 'p> {
    evidence: &'a mut Evidence<'p>,
    labels: &'a Labels,
    openings: &'a mut Openings,
    job: &'a Job,
    stamps_at_end: bool,
    threads: Threads,
    metrics: Metrics,
    lines: u64,
    is_cut_off: bool,
}

pub fn all(paths: &[PathBuf], stamps_at_end: bool, evidence: &mut Evidence, job: &Job) -> Result<(), Diagnostic> {
    let (labels, mut openings) = (Labels::new(evidence), Openings::default());
    job.progress.begin("reading records", None);
    for path in paths {
        let (threads, metrics) = (Threads::new(evidence), Metrics::new(evidence));
        let (labels, openings) = (&labels, &mut openings);
        let mut reader =
            Reader { evidence, labels, openings, job, stamps_at_end, threads, metrics, lines: 0, is_cut_off: false };
        let name = path.display();
        reader.read(path).map_err(|refusal| Diagnostic::general(format!("cannot judge `{name}`: {refusal}")))?;
        match reader.finish() {
            (_, true) => evidence.doubts.push(format!("`{name}` is cut off")),
            (0, _) => evidence.notes.push(format!("`{name}` holds no results")),
            _ => {}
        }
    }
    Ok(())
}

/// The columns of a table of results.
enum Columns {
    Jtl(jtl::Columns),
    K6(k6::Columns),
}

impl Reader<'_, '_> {
    fn read(&mut self, path: &Path) -> Result<(), Refusal> {
        let (mut input, mut top) = (files::open_text(path)?, Vec::new());
        input.by_ref().take(256).read_to_end(&mut top)?;
        match top.trim_ascii_start() {
            [] if top.len() < 256 => {}
            [b'{', ..] => self.json_lines(top.chain(input))?,
            [b'<', ..] => self.jtl_xml(top.chain(input))?,
            [0x1f, 0x8b, ..] => return Err(Refusal::Content("it is compressed; unpack it with gunzip".into())),
            _ => self.table(path)?,
        }
        self.threads.check(self.evidence).map_err(Refusal::Content)?;
        self.openings.close().map_err(Refusal::Content)
    }

    /// Gives the number of lines that were read, and whether the last was cut off.
    fn finish(mut self) -> (u64, bool) {
        self.threads.finish(self.evidence);
        self.finish_metrics();
        (self.lines, self.is_cut_off)
    }

    fn count_line(&mut self) -> Result<(), String> {
        self.lines += 1;
        self.job.progress.advance(1).map_err(|cancelled| cancelled.message().into())
    }

    fn json_lines(&mut self, mut input: impl BufRead) -> Result<(), Refusal> {
        let mut line = Vec::new();
        for number in 1u64.. {
            line.clear();
            if input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? == 0 {
                break;
            } else if line.trim_ascii().is_empty() {
                continue;
            }
            let read = match serde_json::from_slice(&line) {
                Ok(record) => self.record(record),
                Err(ours) => match serde_json::from_slice(&line) {
                    Ok(point) => self.k6_json(point),
                    Err(_) if ours.is_eof() && input.fill_buf()?.is_empty() && self.lines > 0 => {
                        self.is_cut_off = true;
                        break;
                    }
                    Err(_) if line.windows(9).any(|word| word == b"\"usecast\"") => Err(damaged(&ours)),
                    Err(_) if self.lines == 0 => return Err(Refusal::Unknown),
                    Err(theirs) => Err(damaged(&theirs)),
                },
            };
            read.and_then(|()| self.count_line())
                .map_err(|cause| Refusal::Content(format!("line {number}: {cause}")))?;
        }
        Ok(())
    }

    fn table(&mut self, path: &Path) -> Result<(), Refusal> {
        let recognise =
            |header: &Header| jtl::Columns::of(header).map(Columns::Jtl).or(k6::Columns::of(header).map(Columns::K6));
        // A short row is an error, unless it proves to be the last.
        let mut short = None;
        sheet::read(path, recognise, |columns, row: &Row| -> Result<(), Refusal> {
            if let Some(error) = short.take() {
                return Err(Refusal::from(error));
            }
            let (names, needed) = (&row.header.names, row.header.names.iter().rposition(|name| !name.is_empty()));
            if row.width() <= needed.unwrap_or(0) {
                short = Some(row.error(format!("it has {} cells under {} headings", row.width(), names.len())));
            } else if names
                .iter()
                .zip(0..)
                .any(|(name, column)| row.remark(column).trim_start_matches('\u{feff}') != name)
            {
                match columns {
                    Columns::Jtl(columns) => self.jtl_row(columns, row)?,
                    Columns::K6(columns) => self.k6_row(columns, row)?,
                }
                self.count_line().map_err(Refusal::Content)?;
            }
            Ok(())
        })?;
        self.is_cut_off |= short.is_some();
        Ok(())
    }
}

fn damaged(error: &serde_json::Error) -> String {
    let cause = error.to_string();
    format!("the record is damaged: {}", cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause))
}

/// A response time in milliseconds, as nanoseconds.
fn nanos(milliseconds: f64) -> Result<u64, String> {
    // A year.
    if !(0.0..=3.2e10).contains(&milliseconds) {
        return Err(format!("{milliseconds} ms is no response time"));
    }
    Ok((milliseconds * NANOS_PER_MILLI as f64).round() as u64)
}

/// A number that a tool wrote. Only one that a spreadsheet has saved again needs the slower reading.
fn number(row: &Row, column: usize) -> Result<f64, SheetError> {
    let text = row.text(column)?;
    if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
        return Ok(number);
    }
    let missing = || row.error(format!("`{}` is empty", row.header.names[column]));
    Ok(crate::base::number::to_f64(&row.number(column)?.ok_or_else(missing)?))
}

/// Keeps the arithmetic on moments far from overflow.
fn moment(milliseconds: i64) -> Result<Moment, String> {
    Some(milliseconds)
        .filter(|at| (0..1 << 46).contains(at))
        .ok_or_else(|| format!("{milliseconds} is no time of a run"))
}

/// A date with its time, year first. Other orders are ambiguous.
fn date(text: &str) -> Result<Moment, String> {
    let local = || format!("{}Z", text.replace('/', "-")).parse();
    let time = text.parse::<Timestamp>().or_else(|_| local());
    let advice = "write milliseconds since 1970, or as in 2026-01-31 12:00:00.000";
    moment(time.map_err(|_| format!("`{text}` is no time; {advice}"))?.as_millisecond())
}
