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
mod repeats;
mod threads;
mod values;

use std::io::{BufRead, Read};

use super::ReadError;
use super::evidence::Evidence;
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Input;
use crate::base::job::Job;
use crate::base::sheet::{Header, Row};
use labels::Labels;
use metrics::Metrics;
use repeats::RepeatDetector;
use threads::Threads;

/// A line holds one round with all its steps, so it can be long, but not without end.
const MAX_LINE: u64 = 1 << 28;
/// The bytes at the start of a file that its format is told by.
const SNIFFED: usize = 256;

/// Adds what each source shows to the evidence.
pub(super) fn all(
    sources: &[Input],
    stamps_at_end: bool,
    evidence: &mut Evidence,
    job: &Job,
) -> Result<(), Diagnostic> {
    let labels = Labels::new(evidence);
    let mut repeats = RepeatDetector::default();
    job.progress.begin("reading records", None);
    for &source in sources {
        let mut reader = Reader {
            threads: Threads::new(evidence),
            metrics: Metrics::new(evidence),
            evidence,
            labels: &labels,
            repeats: &mut repeats,
            job,
            stamps_at_end,
            lines: 0,
            is_cut_off: false,
        };
        let name = source.path.display().to_string();
        reader.read(source).map_err(|error| Diagnostic::general(format!("cannot judge `{name}`: {error}")))?;
        if reader.is_cut_off {
            evidence.doubts.push(format!("`{name}` is cut off"));
        } else if reader.lines == 0 {
            evidence.notes.push(format!("`{name}` holds no results"));
        }
    }
    Ok(())
}

/// One file being read.
struct Reader<'a, 'p> {
    evidence: &'a mut Evidence<'p>,
    labels: &'a Labels,
    repeats: &'a mut RepeatDetector,
    job: &'a Job,
    stamps_at_end: bool,
    threads: Threads,
    metrics: Metrics,
    /// The records, rows or samples so far.
    lines: u64,
    is_cut_off: bool,
}

impl Reader<'_, '_> {
    fn read(&mut self, source: Input) -> Result<(), ReadError> {
        let mut input = source.open_text()?;
        let mut top = Vec::new();
        input.by_ref().take(SNIFFED as u64).read_to_end(&mut top)?;
        match top.trim_ascii_start() {
            [] if top.len() < SNIFFED => {}
            [b'{', ..] => self.json_lines(top.chain(input))?,
            [b'<', ..] => self.jtl_xml(top.chain(input))?,
            [0x1f, 0x8b, ..] => return Err(ReadError::Compressed),
            _ => self.table(source)?,
        }
        self.threads.check(self.evidence)?;
        self.repeats.end_file()?;
        self.threads.finish(self.evidence);
        self.metrics.finish(self.evidence);
        Ok(())
    }

    fn count_line(&mut self) -> Result<(), ReadError> {
        self.lines += 1;
        self.job.progress.advance(1).map_err(ReadError::Cancelled)
    }

    /// Each line is one of our records, or a line of k6's.
    fn json_lines(&mut self, mut input: impl BufRead) -> Result<(), ReadError> {
        let mut line = Vec::new();
        for number in 1u64.. {
            line.clear();
            if input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            let outcome = match serde_json::from_slice(&line) {
                Ok(record) => self.record(record),
                Err(as_record) => match serde_json::from_slice(&line) {
                    Ok(point) => self.k6_json(point),
                    Err(_) if as_record.is_eof() && input.fill_buf()?.is_empty() && self.lines > 0 => {
                        self.is_cut_off = true;
                        break;
                    }
                    Err(_) if looks_like_record(&line) => Err(ReadError::malformed_json(&as_record)),
                    Err(_) if self.lines == 0 => return Err(ReadError::UnknownFormat),
                    Err(as_k6) => Err(ReadError::malformed_json(&as_k6)),
                },
            };
            outcome.and_then(|()| self.count_line()).map_err(|cause| ReadError::AtLine(number, cause.into()))?;
        }
        Ok(())
    }

    fn table(&mut self, source: Input) -> Result<(), ReadError> {
        // A short row is an error, unless it proves to be the last.
        let mut short_row = None;
        source.read_sheet(Columns::of, |columns, row| {
            if let Some(error) = short_row.take() {
                return Err(ReadError::Table(error));
            }
            if is_short(row) {
                let headings = row.header.names.len();
                short_row = Some(row.error(format!("it has {} cells under {headings} headings", row.width())));
            } else if !repeats_header(row) {
                match columns {
                    Columns::Jtl(columns) => self.jtl_row(columns, row)?,
                    Columns::K6(columns) => self.k6_row(columns, row)?,
                }
                self.count_line()?;
            }
            Ok(())
        })?;
        self.is_cut_off |= short_row.is_some();
        Ok(())
    }
}

/// The columns of a table of results.
enum Columns {
    Jtl(jtl::Columns),
    K6(k6::Columns),
}

impl Columns {
    fn of(header: &Header) -> Option<Columns> {
        match jtl::Columns::of(header) {
            Some(columns) => Some(Columns::Jtl(columns)),
            None => k6::Columns::of(header).map(Columns::K6),
        }
    }
}

fn looks_like_record(line: &[u8]) -> bool {
    const KEY: &[u8] = b"\"usecast\"";
    line.windows(KEY.len()).any(|word| word == KEY)
}

/// Whether a row ends before the last column that has a heading.
fn is_short(row: &Row) -> bool {
    let last_column = row.header.names.iter().rposition(|name| !name.is_empty());
    row.width() <= last_column.unwrap_or(0)
}

/// Files that were joined have their headings again in the middle.
fn repeats_header(row: &Row) -> bool {
    let mut headings = row.header.names.iter().enumerate();
    headings.all(|(column, name)| row.remark(column).trim_start_matches('\u{feff}') == name)
}

#[cfg(test)]
mod tests {
    use crate::base::input::Input;
    use crate::base::job::Job;
    use crate::load::{Plan, Terms, arbitrate};
    use crate::machine::Binding;
    use crate::study::Study;

    #[test]
    fn every_format_is_read_from_memory() {
        let model = "model Desk\nactor User\nuse case Ask\nUser: asks\nend\nworkload Ask\nusers 1\nduration 1s\nend\n";
        let job = Job::default();
        let plan = Plan::new(Default::default(), &Study::parse(model).unwrap(), &Binding::default(), &job).unwrap();
        let terms = Terms { scale: None, confidence: "0.95".parse().unwrap(), setup_time: None, stamps_at_end: false };
        for results in [
            r#"{"usecast":"execution","workload":"Ask","user":0,"round":0,"at":1000,"ms":20,"verdict":"pass"}"#,
            "metric_name,timestamp,metric_value,group\ngroup_duration,1,20,::Ask\n",
            r#"{"type":"Point","metric":"group_duration",
                "data":{"time":"2026-01-31T12:00:00Z","value":20,"tags":{"group":"::Ask"}}}"#
                .replace('\n', "")
                .as_str(),
            "timeStamp,elapsed,label,success\n1000,20,Ask,true\n",
            r#"<testResults><sample ts="1000" t="20" lb="Ask" s="true"/></testResults>"#,
        ] {
            let arbitration =
                arbitrate(&plan, &[Input::in_memory("results", results.as_bytes())], &terms, &job).unwrap();
            assert_eq!(arbitration.workloads[0].average, Some(0.02), "{results}");
        }
    }
}
