//! JMeter's results. A sample whose label is a workload's name is an execution, as a transaction controller gives one.
//!
//! A sample's time stamp is its start, as JMeter is shipped. A CSV file does not nest its samples: a transaction comes
//! after its parts, or before them if it is their parent, and only its response message tells it from them.

use std::borrow::Cow;
use std::io::BufRead;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::{Reader, Refusal, date, moment, nanos, number};
use crate::base::sheet::{Header, Row, SheetError};
use crate::base::xml::explain;
use crate::load::evidence::{Origin, Unit};
use crate::load::times::{Moment, NANOS_PER_MILLI, Slice};
use crate::suite::Verdict;

/// A transaction's response message is these two, each with a number after it.
const TRANSACTION: [&str; 2] = ["Number of samples in transaction : ", ", number of failing samples : "];

pub struct Columns {
    needed: [usize; 4],
    /// The thread's name and host, the threads of its group and of the run, the samples that a row sums up, and two
    /// messages.
    optional: [Option<usize>; 7],
}

impl Columns {
    pub fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            needed: [column("timeStamp")?, column("elapsed")?, column("label")?, column("success")?],
            optional: [
                "threadName",
                "Hostname",
                "grpThreads",
                "allThreads",
                "SampleCount",
                "failureMessage",
                "responseMessage",
            ]
            .map(column),
        })
    }
}

/// As text, since a cell and an attribute are read alike. What a file leaves out is empty.
struct Sample<'a> {
    stamp: &'a str,
    elapsed: f64,
    label: &'a str,
    success: &'a str,
    thread: &'a str,
    host: &'a str,
    in_group: &'a str,
    in_run: &'a str,
    summed: &'a str,
    assertion: &'a str,
    response: &'a str,
}

impl Sample<'_> {
    /// If it is a transaction, how many samples it has, and how many of them failed.
    fn parts(&self) -> Option<(u64, u64)> {
        let (samples, failing) = self.response.strip_prefix(TRANSACTION[0])?.split_once(TRANSACTION[1])?;
        Some((samples.parse().ok()?, failing.parse().ok()?))
    }
}

impl Reader<'_, '_> {
    pub(super) fn jtl_row(&mut self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let [stamp, elapsed, label, success] = columns.needed;
        let [thread, host, in_group, in_run, summed, assertion, response] =
            columns.optional.map(|column| column.map(|column| row.remark(column)).unwrap_or_default());
        let sample = Sample {
            stamp: row.text(stamp)?,
            elapsed: number(row, elapsed)?,
            label: row.text(label)?,
            success: row.text(success)?,
            thread: &thread,
            host: &host,
            in_group: &in_group,
            in_run: &in_run,
            summed: &summed,
            assertion: &assertion,
            response: &response,
        };
        self.sample(&sample).map_err(|cause| row.error(cause))
    }

    pub(super) fn jtl_xml(&mut self, input: impl BufRead) -> Result<(), Refusal> {
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(input), Vec::new());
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
                Ok(Event::Eof) => return Err(Refusal::Unknown),
                Ok(_) => continue,
                Err(_) if !open.is_empty() && xml.get_mut().fill_buf()?.is_empty() => break,
                Err(error) => {
                    return Err(Refusal::Content(format!("byte {}: {}", xml.error_position(), explain(error))));
                }
            };
            is_results |= element.name().0 == "testResults";
            let label = match element.name().0 {
                _ if !is_results => return Err(Refusal::Unknown),
                "sample" | "httpSample" => Some(self.xml_sample(&element, &open)),
                _ => None,
            };
            let label =
                label.transpose().map_err(|cause| Refusal::Content(format!("sample {}: {cause}", self.lines)))?;
            open.extend(has_children.then_some(label));
        }
        self.is_cut_off = !open.is_empty();
        Ok(())
    }

    /// Gives its label.
    fn xml_sample(&mut self, element: &BytesStart, open: &[Option<String>]) -> Result<String, String> {
        const NAMES: [&str; 10] = ["ts", "t", "lb", "s", "tn", "hn", "ng", "na", "sc", "rm"];
        self.count_line()?;
        let mut values: [Cow<str>; 10] = Default::default();
        for attribute in element.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            if let Some(index) = NAMES.iter().position(|name| *name == attribute.key.0) {
                values[index] =
                    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
            }
        }
        let [stamp, elapsed, label, success, thread, host, in_group, in_run, summed, response] =
            values.each_ref().map(|value| value.trim());
        // A redirect repeats the label of the sample that it is part of.
        if !open.iter().flatten().any(|outer| outer == label) {
            let elapsed = elapsed.parse().map_err(|_| format!("its time `t` is `{elapsed}`, which is not a number"))?;
            let assertion = "";
            self.sample(&Sample {
                stamp,
                elapsed,
                label,
                success,
                thread,
                host,
                in_group,
                in_run,
                summed,
                assertion,
                response,
            })?;
        }
        Ok(label.into())
    }

    fn sample(&mut self, sample: &Sample) -> Result<(), String> {
        let (mut at, time) =
            (sample.stamp.parse().map_or_else(|_| date(sample.stamp), moment)?, nanos(sample.elapsed)?);
        if self.stamps_at_end {
            at -= (time / NANOS_PER_MILLI) as i64;
        }
        let failed = match sample.success {
            success if success.eq_ignore_ascii_case("true") => false,
            success if success.eq_ignore_ascii_case("false") => true,
            other => return Err(format!("its success is `{other}`, and must be `true` or `false`")),
        };
        self.openings.add(at, (time, sample.label, sample.thread))?;
        let meaning = self.labels.meaning(sample.label);
        if meaning.is_nothing() {
            self.evidence.strangers.add(sample.label);
            self.evidence.failed_strangers += u64::from(failed);
            return Ok(());
        } else if sample.summed.parse::<u64>().is_ok_and(|samples| samples > 1) {
            return Err(
                "it sums up several samples, so their times are lost; turn JMeter's statistical mode off".into()
            );
        }
        let (unit, failed) = match sample.parts() {
            // It sent nothing, as when the condition around its samples is false.
            Some((0, _)) if !failed => return Ok(()),
            // One that is left for the next loop has the success of its last sample alone.
            Some((_, failing)) => (Unit::Group, failed || failing > 0),
            None => (Unit::Sample, failed),
        };
        if meaning.workload.is_none() || !meaning.setups.is_empty() {
            // JMeter names a thread for its group, and adds two numbers.
            let runner = self.labels.meaning(sample.thread.rsplit_once(' ').map_or("", |(group, _)| group)).workload;
            if meaning.count_setup(self.evidence, runner, unit, time, failed) {
                return Ok(());
            } else if meaning.workload.is_none() {
                meaning.count_step(self.evidence, runner, unit, time, failed);
            }
        }
        let Some(index) = meaning.workload else { return Ok(()) };
        let found = &mut self.evidence.workloads[index];
        found.claim(Origin::Jmeter)?;
        found.execution(unit, at, time, if failed { Verdict::Fail } else { Verdict::Pass });
        let message = if sample.assertion.is_empty() { sample.response } else { sample.assertion };
        if failed && !message.is_empty() {
            found.messages.add(&message.chars().take(300).collect::<String>());
        }
        self.see_thread(index, sample, unit, at, time)
    }

    fn see_thread(&mut self, index: usize, sample: &Sample, unit: Unit, at: Moment, time: u64) -> Result<(), String> {
        let group = &mut self.threads.0[index];
        let reading = |users: &str| users.parse::<u32>().ok().map(|users| Slice::one(at, time, users.into(), false));
        if let Some(reading) = reading(sample.in_group) {
            group.read(reading);
        } else if let Some(reading) = reading(sample.in_run).filter(|_| sample.thread.is_empty()) {
            self.metrics.users.add(reading);
        }
        let mut name = Cow::Borrowed(sample.thread);
        if !sample.host.is_empty() && !name.is_empty() {
            name = format!("{} {name}", sample.host).into();
        }
        let is_exact = !sample.stamp.contains(':') || sample.stamp.contains(['.', ',']);
        group.see(&name, unit, (at, Slice::one(at, time, 0.0, false).last), is_exact)
    }
}
