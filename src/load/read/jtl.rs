//! JMeter's results. A sample whose label is a workload's name is an execution, as a transaction controller gives one.
//!
//! A sample's time stamp is taken to be its start, which is JMeter's setting as it is shipped.

use std::io::BufRead;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::{Reader, Refusal, date, moment, nanos, number};
use crate::load::evidence::{Evidence, Origin, Unit};
use crate::load::presence::Stay;
use crate::load::times::{Moment, Slice, Timeline};
use crate::sheet::{Header, Row, SheetError};
use crate::suite::Verdict;

/// More names than this are no threads' names.
const MAX_THREADS: usize = 2_000_000;

pub struct Columns {
    needed: [usize; 4],
    /// The thread's name, the threads of its group and of the run, the samples that a row sums up, and two messages.
    optional: [Option<usize>; 6],
}

impl Columns {
    pub fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            needed: [column("timeStamp")?, column("elapsed")?, column("label")?, column("success")?],
            optional: ["threadName", "grpThreads", "allThreads", "SampleCount", "failureMessage", "responseMessage"]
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
    in_group: &'a str,
    in_run: &'a str,
    summed: &'a str,
    message: &'a str,
}

/// For each workload, what one file shows of its users. Two machines may give their threads the same names.
pub struct Threads(Vec<(FxHashMap<String, Stay>, Timeline)>);

impl Threads {
    pub fn new(evidence: &Evidence) -> Threads {
        Threads(vec![Default::default(); evidence.workloads.len()])
    }
}

impl Reader<'_, '_> {
    pub(super) fn jtl_row(&mut self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let [stamp, elapsed, label, success] = columns.needed;
        let [thread, in_group, in_run, summed, assertion, response] =
            columns.optional.map(|column| column.map(|column| row.remark(column)).unwrap_or_default());
        let sample = Sample {
            stamp: row.text(stamp)?,
            elapsed: number(row, elapsed)?,
            label: row.text(label)?,
            success: row.text(success)?,
            thread: &thread,
            in_group: &in_group,
            in_run: &in_run,
            summed: &summed,
            message: if assertion.is_empty() { &response } else { &assertion },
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
                Err(error) => return Err(Refusal::Content(format!("byte {}: {error}", xml.error_position()))),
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
        const NAMES: [&str; 9] = ["ts", "t", "lb", "s", "tn", "ng", "na", "sc", "rm"];
        self.count_line()?;
        let mut values: [std::borrow::Cow<str>; 9] = Default::default();
        for attribute in element.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            if let Some(index) = NAMES.iter().position(|name| *name == attribute.key.0) {
                values[index] =
                    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
            }
        }
        let [stamp, elapsed, label, success, thread, in_group, in_run, summed, message] =
            values.each_ref().map(|value| value.trim());
        // A redirect repeats the label of the sample that it is part of.
        if !open.iter().flatten().any(|outer| outer == label) {
            let elapsed = elapsed.parse().map_err(|_| format!("its time `t` is `{elapsed}`, which is not a number"))?;
            self.sample(&Sample { stamp, elapsed, label, success, thread, in_group, in_run, summed, message })?;
        }
        Ok(label.into())
    }

    fn sample(&mut self, sample: &Sample) -> Result<(), String> {
        let (at, time) = (sample.stamp.parse().map_or_else(|_| date(sample.stamp), moment)?, nanos(sample.elapsed)?);
        let failed = match sample.success {
            success if success.eq_ignore_ascii_case("true") => false,
            success if success.eq_ignore_ascii_case("false") => true,
            other => return Err(format!("its success is `{other}`, and must be `true` or `false`")),
        };
        self.openings.add(at, (time, sample.label, sample.thread))?;
        let meaning = self.labels.meaning(sample.label);
        if meaning.is_nothing() {
            self.evidence.strangers.add(sample.label);
            return Ok(());
        } else if sample.summed.parse::<u64>().is_ok_and(|samples| samples > 1) {
            return Err(
                "it sums up several samples, so their times are lost; turn JMeter's statistical mode off".into()
            );
        }
        let Some(index) = meaning.workload else {
            // JMeter names a thread for its group, and adds two numbers.
            let group = sample.thread.rsplit_once(' ').map_or("", |(group, _)| group);
            meaning.count_step(self.evidence, self.labels.meaning(group).workload, time, failed);
            return Ok(());
        };
        let found = &mut self.evidence.workloads[index];
        found.claim(Origin::Jmeter)?;
        found.execution(Unit::Sample, at, time, if failed { Verdict::Fail } else { Verdict::Pass });
        if failed && !sample.message.is_empty() {
            found.messages.add(&sample.message.chars().take(300).collect::<String>());
        }
        self.see_thread(index, sample, at, time)
    }

    fn see_thread(&mut self, index: usize, sample: &Sample, at: Moment, time: u64) -> Result<(), String> {
        let (threads, readings) = &mut self.threads.0[index];
        let reading = |users: &str| users.parse::<u32>().ok().map(|users| Slice::one(at, time, users.into(), false));
        let (from, to) = (at, Slice::one(at, time, 0.0, false).last);
        if let Some(reading) = reading(sample.in_group) {
            readings.add(reading);
        } else if let Some(reading) = reading(sample.in_run).filter(|_| sample.thread.is_empty()) {
            self.metrics.users.add(reading);
        }
        if let Some(stay) = threads.get_mut(sample.thread) {
            (stay.from, stay.to) = (stay.from.min(from), stay.to.max(to));
        } else if threads.len() == MAX_THREADS {
            return Err("the file has over two million names of threads".into());
        } else if !sample.thread.is_empty() {
            threads.insert(sample.thread.into(), Stay { from, to, users: 1.0 });
        }
        Ok(())
    }

    pub(super) fn finish_threads(&mut self) {
        for (found, (threads, readings)) in self.evidence.workloads.iter_mut().zip(&self.threads.0) {
            found.threads.extend(threads.values());
            found.readings.extend(Stay::from_readings(readings));
        }
    }
}
