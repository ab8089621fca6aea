//! The numbers and times in results. Each is held to a range in which the arbiters' arithmetic cannot overflow.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::base::number::to_f64;
use crate::base::sheet::{Row, SheetError};
use crate::load::ReadError;
use crate::load::times::{Moment, NANOS_PER_MILLI};

/// About a year, in milliseconds.
const MAX_RESPONSE_TIME: f64 = 3.2e10;
/// Some two thousand years after 1970.
const END_OF_MOMENTS: Moment = 1 << 46;

/// A response time in milliseconds, as nanoseconds.
pub(super) fn nanos(milliseconds: f64) -> Result<u64, ReadError> {
    if !(0.0..=MAX_RESPONSE_TIME).contains(&milliseconds) {
        return Err(ReadError::BadResponseTime(milliseconds));
    }
    Ok((milliseconds * NANOS_PER_MILLI as f64).round() as u64)
}

pub(super) fn moment(milliseconds: i64) -> Result<Moment, ReadError> {
    if !(0..END_OF_MOMENTS).contains(&milliseconds) {
        return Err(ReadError::BadMoment(milliseconds));
    }
    Ok(milliseconds)
}

/// A date with its time, year first. Other orders are ambiguous. One without a zone is taken to be in UTC.
pub(super) fn date(text: &str) -> Result<Moment, ReadError> {
    let in_utc = |_| format!("{}Z", text.replace('/', "-")).parse();
    match text.parse::<Timestamp>().or_else(in_utc) {
        Ok(time) => moment(time.as_millisecond()),
        Err(_) => Err(ReadError::BadDate(text.into())),
    }
}

/// A number that a tool wrote. Only one that a spreadsheet has saved again needs the slower reading.
pub(super) fn number(row: &Row, column: usize) -> Result<f64, SheetError> {
    if let Ok(number) = row.text(column)?.parse::<f64>()
        && number.is_finite()
    {
        return Ok(number);
    }
    match row.number(column)? {
        Some(number) => Ok(to_f64(&number)),
        None => Err(row.error(format!("`{}` is empty", row.header.names[column]))),
    }
}

/// The cell of a column that a table need not have. Without the column it is empty.
#[inline]
pub(super) fn optional_cell<'r>(row: &'r Row, column: Option<usize>) -> Cow<'r, str> {
    match column {
        Some(column) => row.remark(column),
        None => Cow::Borrowed(""),
    }
}
