//! k6's output, as JSON or CSV. It carries our scripts' records, or else the metrics of someone's own script.
//!
//! There an execution is a group, a request or a scenario's iteration with a workload's name. k6 does not say which
//! of them a failed request or check was in. So the failed executions are at least the failures of any one label
//! and at most those of all, and only the latter can pass.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{Reader, damaged, date, moment, nanos, number};
use crate::load::evidence::{Census, Evidence, Origin, Unit};
use crate::load::presence::Stay;
use crate::load::times::{Moment, NANOS_PER_MILLI, Slice, Timeline};
use crate::sheet::{Header, Row, SheetError};
use crate::suite::Verdict;

const RECORDS: &str = "usecast_records";
const USED: [&str; 6] =
    ["http_req_duration", "http_req_failed", "checks", "group_duration", "iteration_duration", "vus"];
/// What the scenarios of our scripts begin with.
const OURS: &str = "usecast_";

#[derive(Deserialize)]
pub struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    metric: Cow<'a, str>,
    #[serde(borrow)]
    data: Point<'a>,
}

#[derive(Deserialize)]
struct Point<'a> {
    #[serde(borrow, default)]
    time: Cow<'a, str>,
    value: Option<f64>,
    #[serde(borrow)]
    tags: Option<Tags<'a>>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    usecast: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tags<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    scenario: Cow<'a, str>,
    #[serde(borrow)]
    check: Cow<'a, str>,
    #[serde(borrow)]
    expected_response: Cow<'a, str>,
    #[serde(borrow)]
    error_code: Cow<'a, str>,
}

pub struct Columns {
    needed: [usize; 3],
    optional: [Option<usize>; 7],
}

impl Columns {
    pub fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            needed: [column("metric_name")?, column("timestamp")?, column("metric_value")?],
            optional: ["name", "group", "scenario", "check", "expected_response", "error_code", "metadata"].map(column),
        })
    }
}

/// Failures by their labels.
#[derive(Clone, Default)]
struct Failures {
    /// k6 tells of a failed request twice: by a tag of its duration, and by a metric of its own.
    tagged: Census,
    counted: Census,
    checks: Census,
}

impl Failures {
    fn total(&self) -> u64 {
        self.tagged.total.max(self.counted.total) + self.checks.total
    }
}

/// What one file shows that is tied to no execution.
pub struct Metrics {
    /// Readings of the users of the whole run.
    pub users: Timeline,
    /// For each workload, its failures and the scenarios that ran it.
    workloads: Vec<(Failures, BTreeSet<String>)>,
    /// Each scenario, with its failed checks that name no workload.
    scenarios: BTreeMap<String, u64>,
}

impl Metrics {
    pub fn new(evidence: &Evidence) -> Metrics {
        let workloads = vec![Default::default(); evidence.workloads.len()];
        Metrics { users: Timeline::default(), workloads, scenarios: BTreeMap::new() }
    }
}

impl Reader<'_, '_> {
    pub(super) fn k6_json(&mut self, Line { kind, metric, data }: Line) -> Result<(), String> {
        let tags = data.tags.unwrap_or_default();
        if kind == "Point" && metric == RECORDS {
            self.carried(&data.metadata.and_then(|metadata| metadata.usecast).unwrap_or_default())
        } else if kind == "Point" && is_used(&metric, &tags) {
            self.point(&metric, date(&data.time)?, data.value.ok_or("the point has no `value`")?, &tags)
        } else {
            Ok(())
        }
    }

    pub(super) fn k6_row(&mut self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let [metric, stamp, value] = columns.needed;
        let [name, group, scenario, check, expected_response, error_code, metadata] =
            columns.optional.map(|column| column.map(|column| row.remark(column)).unwrap_or_default());
        let (metric, tags) = (row.text(metric)?, Tags { name, group, scenario, check, expected_response, error_code });
        let read = if metric == RECORDS {
            self.carried(metadata.split_once("usecast=").map_or("", |(_, record)| record))
        } else if is_used(metric, &tags) {
            let value = number(row, value)?;
            time_stamp(row.text(stamp)?).and_then(|at| self.point(metric, at, value, &tags))
        } else {
            Ok(())
        };
        read.map_err(|cause| row.error(cause))
    }

    /// One of our records, which other metadata may follow.
    fn carried(&mut self, text: &str) -> Result<(), String> {
        match serde_json::Deserializer::from_str(text).into_iter().next() {
            Some(Err(error)) if error.is_eof() => {
                self.is_cut_off = true;
                Ok(())
            }
            Some(record) => self.record(record.map_err(|error| damaged(&error))?),
            None => Err(format!("`{RECORDS}` has lost its metadata, which holds the record")),
        }
    }

    /// k6 stamps a point with its end.
    fn point(&mut self, metric: &str, end: Moment, value: f64, tags: &Tags) -> Result<(), String> {
        if metric == "vus" {
            // k6 reads it once a second.
            self.metrics.users.add(Slice::one(end - 1000, 1000 * NANOS_PER_MILLI, value.max(0.0), false));
            return Ok(());
        }
        let labels = self.labels;
        let (name, group) = (labels.meaning(&tags.name), labels.meaning(tags.group.rsplit("::").next().unwrap_or("")));
        let scenario = labels.meaning(&tags.scenario);
        let around =
            || tags.group.rsplit("::").filter_map(|group| labels.meaning(group).workload).chain(scenario.workload);
        let concerned: BTreeSet<_> =
            around().chain(name.workload).chain(labels.meaning(&tags.check).workload).collect();
        let failed = match metric {
            "checks" => value == 0.0,
            "http_req_failed" => value != 0.0,
            _ if tags.expected_response.is_empty() => !tags.error_code.is_empty(),
            _ => !tags.expected_response.eq_ignore_ascii_case("true"),
        };
        for &index in concerned.iter().filter(|_| failed) {
            let (failures, messages) =
                (&mut self.metrics.workloads[index].0, &mut self.evidence.workloads[index].messages);
            match metric {
                "http_req_failed" => failures.counted.add(&tags.name),
                "checks" => {
                    failures.checks.add(&tags.check);
                    messages.add(&format!("the check `{}` failed", tags.check));
                }
                _ => {
                    failures.tagged.add(&tags.name);
                    messages.add(&format!("the request `{}` failed", tags.name));
                }
            }
        }
        let (unit, meaning) = match metric {
            "group_duration" => (Unit::Group, group),
            "iteration_duration" => (Unit::Iteration, scenario),
            "http_req_duration" => (Unit::Sample, name),
            "checks" if failed && concerned.is_empty() => {
                *self.metrics.scenarios.entry(tags.scenario.to_string()).or_default() += 1;
                return Ok(());
            }
            _ => return Ok(()),
        };
        let time = nanos(value)?;
        // To the second, so that the CSV and the JSON of one run are seen to be the same.
        self.openings.add(end / 1000 * 1000, (time, &tags.name))?;
        if unit == Unit::Iteration && !self.metrics.scenarios.contains_key(&*tags.scenario) {
            self.metrics.scenarios.insert(tags.scenario.to_string(), 0);
        }
        if let Some(index) = meaning.workload {
            let (found, scenarios) = (&mut self.evidence.workloads[index], &mut self.metrics.workloads[index].1);
            found.claim(Origin::K6)?;
            found.execution(unit, end - (time / NANOS_PER_MILLI) as i64, time, Verdict::Pass);
            if !scenarios.contains(&*tags.scenario) {
                scenarios.insert(tags.scenario.to_string());
            }
        } else if unit == Unit::Group || (unit == Unit::Sample && group.steps.is_empty()) {
            meaning.count_step(self.evidence, around().next(), time, failed);
            if unit == Unit::Sample && meaning.is_nothing() && concerned.is_empty() {
                self.evidence.strangers.add(&tags.name);
            }
        }
        Ok(())
    }

    pub(super) fn finish_metrics(&mut self) {
        let Metrics { users, workloads, scenarios } = &self.metrics;
        let is_idle =
            |scenario: &&String| !scenario.is_empty() && workloads.iter().all(|(_, ran)| !ran.contains(*scenario));
        let extent = |found: &crate::load::evidence::Findings| {
            let is_counted = found.origin.is_some_and(|origin| origin != Origin::Script);
            let planned = found.load.users(&crate::load::Scale::FULL) as f64;
            found.executions().1.timeline.extent().filter(|_| is_counted).map(|(from, to)| Stay {
                from,
                to,
                users: planned,
            })
        };
        let extents: Vec<_> = self.evidence.workloads.iter().map(extent).collect();
        for ((found, (failures, ran)), extent) in self.evidence.workloads.iter_mut().zip(workloads).zip(&extents) {
            let least = [&failures.tagged, &failures.counted, &failures.checks].map(Census::commonest);
            found.loose_failures.0 += least.into_iter().max().unwrap_or(0);
            found.loose_failures.1 += failures.total() + ran.iter().filter_map(|name| scenarios.get(name)).sum::<u64>();
            let Some(extent) = extent else { continue };
            // The users of a run are shared among the workloads that are at work, as the model would share them.
            for stay in Stay::from_readings(users) {
                let at_work = extents.iter().flatten().filter(|other| other.from <= stay.to && stay.from <= other.to);
                let planned = at_work.map(|other| other.users).sum::<f64>().max(extent.users);
                found.readings.push(Stay { users: stay.users * extent.users / planned, ..stay });
                if planned > extent.users {
                    found
                        .note("the results count the users of the whole run, and this is the workload's planned share");
                }
            }
            if let Some(other) = scenarios.keys().find(is_idle).filter(|_| !ran.is_empty()) {
                let doubt = format!("k6 counts the users of its scenario `{other}` too, which runs no workload");
                found.doubts.extend((!found.doubts.contains(&doubt)).then_some(doubt));
            }
        }
    }
}

fn is_used(metric: &str, tags: &Tags) -> bool {
    USED.contains(&metric) && !tags.scenario.starts_with(OURS)
}

/// In whichever of its forms the CSV output was asked to write.
fn time_stamp(text: &str) -> Result<Moment, String> {
    match text.parse::<i64>() {
        Ok(seconds @ ..100_000_000_000) => moment(seconds.saturating_mul(1000)),
        Ok(milliseconds @ ..100_000_000_000_000) => moment(milliseconds),
        Ok(microseconds @ ..100_000_000_000_000_000) => moment(microseconds / 1000),
        Ok(nanoseconds) => moment(nanoseconds / 1_000_000),
        Err(_) => date(text),
    }
}
