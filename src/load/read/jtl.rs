//! JMeter's results. A sample whose label is a workload's name is an execution, as a transaction controller gives one.
//!
//! A sample's time stamp is its start, as JMeter is shipped. A CSV file does not nest its samples: a transaction comes
//! after its parts, or before them if it is their parent, and only its response message tells it from them.

use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::Reader;
use super::values::{date, moment, nanos, number, optional_cell};
use crate::base::sheet::{Header, Row, SheetError};
use crate::base::xml::explain;
use crate::load::ReadError;
use crate::load::evidence::{Origin, Unit};
use crate::load::times::{Interval, Moment, NANOS_PER_MILLI, Slice};
use crate::suite::Verdict;

/// The characters of a failure's message that are kept.
const MAX_MESSAGE: usize = 300;

/// Where each field of a [`Sample`] stands in a table.
pub(super) struct Columns {
    stamp: usize,
    elapsed: usize,
    label: usize,
    success: usize,
    thread: Option<usize>,
    host: Option<usize>,
    threads_in_group: Option<usize>,
    threads_in_run: Option<usize>,
    sample_count: Option<usize>,
    assertion_message: Option<usize>,
    response_message: Option<usize>,
}

impl Columns {
    pub(super) fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            stamp: column("timeStamp")?,
            elapsed: column("elapsed")?,
            label: column("label")?,
            success: column("success")?,
            thread: column("threadName"),
            host: column("Hostname"),
            threads_in_group: column("grpThreads"),
            threads_in_run: column("allThreads"),
            sample_count: column("SampleCount"),
            assertion_message: column("failureMessage"),
            response_message: column("responseMessage"),
        })
    }
}

/// The fields of a [`Sample`] as an XML element gives them.
#[derive(Default)]
struct Attributes<'a> {
    stamp: Cow<'a, str>,
    elapsed: Cow<'a, str>,
    label: Cow<'a, str>,
    success: Cow<'a, str>,
    thread: Cow<'a, str>,
    host: Cow<'a, str>,
    threads_in_group: Cow<'a, str>,
    threads_in_run: Cow<'a, str>,
    sample_count: Cow<'a, str>,
    response_message: Cow<'a, str>,
}

impl<'a> Attributes<'a> {
    fn of(element: &'a BytesStart) -> Result<Self, ReadError> {
        let mut fields = Attributes::default();
        for attribute in element.attributes() {
            let attribute = attribute.map_err(|error| ReadError::MalformedAttribute(error.to_string()))?;
            let field = match attribute.key.0 {
                "ts" => &mut fields.stamp,
                "t" => &mut fields.elapsed,
                "lb" => &mut fields.label,
                "s" => &mut fields.success,
                "tn" => &mut fields.thread,
                "hn" => &mut fields.host,
                "ng" => &mut fields.threads_in_group,
                "na" => &mut fields.threads_in_run,
                "sc" => &mut fields.sample_count,
                "rm" => &mut fields.response_message,
                _ => continue,
            };
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            *field = value.map_err(|error| ReadError::MalformedAttribute(error.to_string()))?;
        }
        Ok(fields)
    }

    fn sample(&self) -> Result<Sample<'_>, ReadError> {
        let elapsed = self.elapsed.trim();
        Ok(Sample {
            stamp: self.stamp.trim(),
            elapsed: elapsed.parse().map_err(|_| ReadError::BadElapsed(elapsed.into()))?,
            label: self.label.trim(),
            success: self.success.trim(),
            thread: self.thread.trim(),
            host: self.host.trim(),
            threads_in_group: self.threads_in_group.trim(),
            threads_in_run: self.threads_in_run.trim(),
            sample_count: self.sample_count.trim(),
            assertion_message: "",
            response_message: self.response_message.trim(),
        })
    }
}

/// As text, since a cell and an attribute are read alike. What a file leaves out is empty.
struct Sample<'a> {
    stamp: &'a str,
    /// In milliseconds.
    elapsed: f64,
    label: &'a str,
    success: &'a str,
    thread: &'a str,
    host: &'a str,
    threads_in_group: &'a str,
    threads_in_run: &'a str,
    /// How many samples it sums up.
    sample_count: &'a str,
    assertion_message: &'a str,
    response_message: &'a str,
}

/// What a transaction's response message says of its parts.
struct Transaction {
    samples: u64,
    failing: u64,
}

impl Sample<'_> {
    fn moment(&self) -> Result<Moment, ReadError> {
        match self.stamp.parse() {
            Ok(milliseconds) => moment(milliseconds),
            Err(_) => date(self.stamp),
        }
    }

    /// A stamp that is a date may be to the second only.
    fn has_milliseconds(&self) -> bool {
        !self.stamp.contains(':') || self.stamp.contains(['.', ','])
    }

    fn has_failed(&self) -> Result<bool, ReadError> {
        if self.success.eq_ignore_ascii_case("true") {
            Ok(false)
        } else if self.success.eq_ignore_ascii_case("false") {
            Ok(true)
        } else {
            Err(ReadError::BadSuccess(self.success.into()))
        }
    }

    fn transaction(&self) -> Option<Transaction> {
        let counts = self.response_message.strip_prefix("Number of samples in transaction : ")?;
        let (samples, failing) = counts.split_once(", number of failing samples : ")?;
        Some(Transaction { samples: samples.parse().ok()?, failing: failing.parse().ok()? })
    }

    /// JMeter names a thread for its group, and adds two numbers as one last word.
    fn thread_group(&self) -> &str {
        self.thread.rsplit_once(' ').map_or("", |(group, _)| group)
    }

    fn message(&self) -> &str {
        if self.assertion_message.is_empty() { self.response_message } else { self.assertion_message }
    }
}

impl Reader<'_, '_> {
    pub(super) fn jtl_row(&mut self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let sample = Sample {
            stamp: row.text(columns.stamp)?,
            elapsed: number(row, columns.elapsed)?,
            label: row.text(columns.label)?,
            success: row.text(columns.success)?,
            thread: &optional_cell(row, columns.thread),
            host: &optional_cell(row, columns.host),
            threads_in_group: &optional_cell(row, columns.threads_in_group),
            threads_in_run: &optional_cell(row, columns.threads_in_run),
            sample_count: &optional_cell(row, columns.sample_count),
            assertion_message: &optional_cell(row, columns.assertion_message),
            response_message: &optional_cell(row, columns.response_message),
        };
        self.sample(&sample).map_err(|cause| row.error(cause.to_string()))
    }

    pub(super) fn jtl_xml(&mut self, input: impl BufRead) -> Result<(), ReadError> {
        let mut xml = quick_xml::Reader::from_reader(input);
        let mut buffer = Vec::new();
        // The label of each element that is open, if it is a sample.
        let mut open: Vec<Option<String>> = Vec::new();
        let mut is_results = false;
        loop {
            buffer.clear();
            let (element, has_children) = match xml.read_event_into(&mut buffer) {
                Ok(Event::Start(element)) => (element, true),
                Ok(Event::Empty(element)) => (element, false),
                Ok(Event::End(_)) => {
                    open.pop();
                    continue;
                }
                Ok(Event::Eof) if is_results => break,
                Ok(Event::Eof) => return Err(ReadError::UnknownFormat),
                Ok(_) => continue,
                // The file ends in the middle of a tag.
                Err(_) if !open.is_empty() && xml.get_mut().fill_buf()?.is_empty() => break,
                Err(error) => {
                    let cause = explain(error).to_string();
                    return Err(ReadError::MalformedXml { byte: xml.error_position(), cause });
                }
            };
            is_results |= element.name().0 == "testResults";
            if !is_results {
                return Err(ReadError::UnknownFormat);
            }
            let mut label = None;
            if matches!(element.name().0, "sample" | "httpSample") {
                let outcome = self.xml_sample(&element, &open);
                label = Some(outcome.map_err(|cause| ReadError::AtSample(self.lines, cause.into()))?);
            }
            if has_children {
                open.push(label);
            }
        }
        self.is_cut_off = !open.is_empty();
        Ok(())
    }

    /// Reads a sample within the `open` elements, and gives its label.
    fn xml_sample(&mut self, element: &BytesStart, open: &[Option<String>]) -> Result<String, ReadError> {
        self.count_line()?;
        let attributes = Attributes::of(element)?;
        let label = attributes.label.trim();
        // A redirect repeats the label of the sample that it is part of.
        let is_redirect = open.iter().flatten().any(|outer| outer == label);
        if !is_redirect {
            self.sample(&attributes.sample()?)?;
        }
        Ok(label.into())
    }

    fn sample(&mut self, sample: &Sample) -> Result<(), ReadError> {
        let mut start = sample.moment()?;
        let time = nanos(sample.elapsed)?;
        if self.stamps_at_end {
            start -= (time / NANOS_PER_MILLI) as i64;
        }
        let mut failed = sample.has_failed()?;
        self.repeats.add(start, (time, sample.label, sample.thread))?;

        let meaning = self.labels.meaning(sample.label);
        if meaning.is_nothing() {
            self.evidence.unknown_labels.add(sample.label);
            self.evidence.failed_unknown += u64::from(failed);
            return Ok(());
        }
        if sample.sample_count.parse::<u64>().is_ok_and(|samples| samples > 1) {
            return Err(ReadError::SummedSamples);
        }
        let mut unit = Unit::Sample;
        if let Some(transaction) = sample.transaction() {
            if transaction.samples == 0 && !failed {
                // It sent nothing, as when the condition around its samples is false.
                return Ok(());
            }
            unit = Unit::Group;
            // One that is left for the next loop has the success of its last sample alone.
            failed |= transaction.failing > 0;
        }
        if meaning.workload.is_none() || !meaning.setups.is_empty() {
            let owner = self.labels.meaning(sample.thread_group()).workload;
            if meaning.count_setup(self.evidence, owner, unit, time, failed) {
                return Ok(());
            }
            if meaning.workload.is_none() {
                meaning.count_step(self.evidence, owner, unit, time, failed);
            }
        }

        let Some(workload) = meaning.workload else { return Ok(()) };
        let findings = &mut self.evidence.workloads[workload];
        findings.set_origin(Origin::Jmeter)?;
        findings.add_execution(unit, start, time, if failed { Verdict::Fail } else { Verdict::Pass });
        if failed && !sample.message().is_empty() {
            findings.messages.add(&sample.message().chars().take(MAX_MESSAGE).collect::<String>());
        }
        self.count_users(workload, sample, unit, start, time)
    }

    /// Notes what an execution shows of its workload's users: how many there were, and that its thread was at work.
    fn count_users(
        &mut self,
        workload: usize,
        sample: &Sample,
        unit: Unit,
        start: Moment,
        time: u64,
    ) -> Result<(), ReadError> {
        let group = self.threads.group(workload);
        if let Ok(users) = sample.threads_in_group.parse::<u32>() {
            group.readings.add(Slice::one(start, time, users.into(), false));
        } else if sample.thread.is_empty()
            && let Ok(users) = sample.threads_in_run.parse::<u32>()
        {
            self.metrics.users.add(Slice::one(start, time, users.into(), false));
        }
        let mut name = Cow::Borrowed(sample.thread);
        if !sample.host.is_empty() && !name.is_empty() {
            name = format!("{} {name}", sample.host).into();
        }
        group.add_execution(&name, unit, Interval::starting(start, time), sample.has_milliseconds())
    }
}
