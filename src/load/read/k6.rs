//! k6's output, as JSON or CSV. It carries our scripts' records, or else the metrics of someone's own script.

use std::borrow::Cow;

use serde::Deserialize;

use super::Reader;
use super::metrics::{Metric, Tags};
use super::values::{date, moment, number, optional_cell};
use crate::base::sheet::{Header, Row, SheetError};
use crate::load::ReadError;
use crate::load::times::Moment;

/// The metric whose metadata carries our records.
const RECORDS: &str = "usecast_records";
/// What the scenarios of our scripts begin with.
const OUR_SCENARIOS: &str = "usecast_";

#[derive(Deserialize)]
pub(super) struct Line<'a> {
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

pub(super) struct Columns {
    metric: usize,
    stamp: usize,
    value: usize,
    name: Option<usize>,
    group: Option<usize>,
    scenario: Option<usize>,
    check: Option<usize>,
    expected_response: Option<usize>,
    error_code: Option<usize>,
    status: Option<usize>,
    metadata: Option<usize>,
}

impl Columns {
    pub(super) fn of(header: &Header) -> Option<Columns> {
        let column = |name| header.column(&[name]);
        Some(Columns {
            metric: column("metric_name")?,
            stamp: column("timestamp")?,
            value: column("metric_value")?,
            name: column("name"),
            group: column("group"),
            scenario: column("scenario"),
            check: column("check"),
            expected_response: column("expected_response"),
            error_code: column("error_code"),
            status: column("status"),
            metadata: column("metadata"),
        })
    }

    fn tags<'r>(&self, row: &'r Row) -> Tags<'r> {
        Tags {
            name: optional_cell(row, self.name),
            group: optional_cell(row, self.group),
            scenario: optional_cell(row, self.scenario),
            check: optional_cell(row, self.check),
            expected_response: optional_cell(row, self.expected_response),
            error_code: optional_cell(row, self.error_code),
            status: optional_cell(row, self.status),
        }
    }
}

impl Reader<'_, '_> {
    pub(super) fn k6_json(&mut self, Line { kind, metric, data }: Line) -> Result<(), ReadError> {
        if kind != "Point" {
            return Ok(());
        }
        if metric == RECORDS {
            return self.carried_record(&data.metadata.and_then(|metadata| metadata.usecast).unwrap_or_default());
        }
        let tags = data.tags.unwrap_or_default();
        let Some(metric) = judged_metric(&metric, &tags) else { return Ok(()) };
        let end = date(&data.time)?;
        let Some(value) = data.value else { return Err(ReadError::MissingValue) };
        self.point(metric, end, value, &tags)
    }

    pub(super) fn k6_row(&mut self, columns: &Columns, row: &Row) -> Result<(), SheetError> {
        let in_row = |cause: ReadError| row.error(cause.to_string());
        let metric = row.text(columns.metric)?;
        if metric == RECORDS {
            let metadata = optional_cell(row, columns.metadata);
            let record = metadata.split_once("usecast=").map_or("", |(_, record)| record);
            return self.carried_record(record).map_err(in_row);
        }
        let tags = columns.tags(row);
        let Some(metric) = judged_metric(metric, &tags) else { return Ok(()) };
        let value = number(row, columns.value)?;
        let end = time_stamp(row.text(columns.stamp)?).map_err(in_row)?;
        self.point(metric, end, value, &tags).map_err(in_row)
    }

    /// One of our records, which other metadata may follow.
    fn carried_record(&mut self, text: &str) -> Result<(), ReadError> {
        match serde_json::Deserializer::from_str(text).into_iter().next() {
            Some(Ok(record)) => self.record(record),
            Some(Err(error)) if error.is_eof() => {
                self.is_cut_off = true;
                Ok(())
            }
            Some(Err(error)) => Err(ReadError::malformed_json(&error)),
            None => Err(ReadError::MissingMetadata { metric: RECORDS }),
        }
    }
}

/// The metric of a point, if the point is evidence. Our own scripts are judged by their records alone.
fn judged_metric(name: &str, tags: &Tags) -> Option<Metric> {
    // `setup()` and `teardown()` run outside every scenario, and are no part of the load.
    let is_outside = tags.scenario.is_empty() && matches!(tags.group.split("::").nth(1), Some("setup" | "teardown"));
    if is_outside || tags.scenario.starts_with(OUR_SCENARIOS) {
        return None;
    }
    Metric::named(name)
}

/// In whichever of its forms the CSV output was asked to write. The size of a number tells its unit.
fn time_stamp(text: &str) -> Result<Moment, ReadError> {
    match text.parse::<i64>() {
        Ok(seconds @ ..100_000_000_000) => moment(seconds.saturating_mul(1000)),
        Ok(milliseconds @ ..100_000_000_000_000) => moment(milliseconds),
        Ok(microseconds @ ..100_000_000_000_000_000) => moment(microseconds / 1000),
        Ok(nanoseconds) => moment(nanoseconds / 1_000_000),
        Err(_) => date(text),
    }
}
