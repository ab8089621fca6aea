//! k6's output, as JSON or CSV. It carries our scripts' records, or else the metrics of someone's own script.

use std::borrow::Cow;

use serde::Deserialize;

use super::metrics::Tags;
use super::{Reader, damaged, date, moment, number};
use crate::base::sheet::{Header, Row, SheetError};
use crate::load::times::Moment;

const RECORDS: &str = "usecast_records";
const USED: [&str; 7] = [
    "http_req_duration",
    "http_req_failed",
    "checks",
    "group_duration",
    "iteration_duration",
    "dropped_iterations",
    "vus",
];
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

pub struct Columns {
    needed: [usize; 3],
    optional: [Option<usize>; 8],
}

impl Columns {
    pub fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            needed: [column("metric_name")?, column("timestamp")?, column("metric_value")?],
            optional: ["name", "group", "scenario", "check", "expected_response", "error_code", "status", "metadata"]
                .map(column),
        })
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
        let [name, group, scenario, check, expected_response, error_code, status, metadata] =
            columns.optional.map(|column| column.map(|column| row.remark(column)).unwrap_or_default());
        let (metric, tags) =
            (row.text(metric)?, Tags { name, group, scenario, check, expected_response, error_code, status });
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
}

fn is_used(metric: &str, tags: &Tags) -> bool {
    // `setup()` and `teardown()` run outside every scenario, and are no part of the load.
    let is_outside = tags.scenario.is_empty() && matches!(tags.group.split("::").nth(1), Some("setup" | "teardown"));
    USED.contains(&metric) && !tags.scenario.starts_with(OURS) && !is_outside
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
