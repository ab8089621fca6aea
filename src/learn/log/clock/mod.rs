//! The times of events. One that could be read two ways is read only if the rest of the log, or the user, tells which.
//!
//! The clock goes by the first reading that still fits. If a later time rules that out, the log is read again.

mod dates;
mod numbers;

use jiff::civil::DateTime;
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::{LogError, ReadOptions};
use crate::base::diagnostic::Diagnostic;
use dates::Dates;
use numbers::{Decimal, Numbers};

pub use dates::DateOrder;
pub use numbers::TimeUnit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time {
    pub microseconds: i64,
    /// Billionths of a microsecond.
    pub rest: u32,
}

impl Time {
    pub(super) fn seconds_since(self, earlier: Time) -> f64 {
        let microseconds = self.microseconds.saturating_sub(earlier.microseconds) as f64;
        (microseconds + (f64::from(self.rest) - f64::from(earlier.rest)) / 1e9) / 1e6
    }
}

/// What a time counts from. Times of different scales cannot be put in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scale {
    #[default]
    Untimed,
    Position,
    /// A clock whose offset from UTC is not known.
    Local,
    Universal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    pub time: Time,
    pub scale: Scale,
}

impl Stamp {
    /// A year of two digits that `%Y` has taken is no year of a log.
    fn at(civil: DateTime, offset: Option<Offset>) -> Option<Stamp> {
        let since = civil.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
        let seconds = since.as_secs() - i64::from(offset.map_or(0, Offset::seconds));
        let nanoseconds = i64::from(since.subsec_nanos());
        let time = Time {
            microseconds: seconds * 1_000_000 + nanoseconds.div_euclid(1000),
            rest: nanoseconds.rem_euclid(1000) as u32 * 1_000_000,
        };
        let scale = if offset.is_some() { Scale::Universal } else { Scale::Local };
        (civil.year() >= 1000).then_some(Stamp { time, scale })
    }
}

impl Scale {
    /// Why one case cannot have times of both scales, and what to do.
    pub(super) fn clash(self, other: Scale) -> &'static str {
        match self.min(other) {
            Scale::Untimed => "times in one file and none in another; give each file a column of times",
            Scale::Position => "dates and plain numbers for times; say what the numbers count, as in --time-unit s",
            _ => "times with and without a zone; say where the clock stood, as in --utc-offset +01:00",
        }
    }
}

pub(super) struct Clock {
    /// The user's, which is then the only one.
    format: Option<String>,
    offset: Option<Offset>,
    dates: Dates,
    numbers: Numbers,
}

impl Clock {
    pub(super) fn new(options: &ReadOptions) -> Clock {
        Clock {
            format: options.time_format.clone(),
            offset: options.utc_offset,
            dates: Dates::new(options.dates),
            numbers: Numbers::new(options),
        }
    }

    pub(super) fn read(&mut self, text: &str) -> Result<Stamp, LogError> {
        let mut stamp = match &self.format {
            _ if text.is_empty() => return Err(LogError::NoTime),
            Some(format) => stated(format, text)?,
            None if let Some(number) = Decimal::parse(text) => self.numbers.read(text, number)?,
            None if let Some(stamp) = iso(text) => stamp,
            None => self.dates.read(text)?,
        };
        if let (Scale::Local, Some(offset)) = (stamp.scale, self.offset) {
            stamp.time.microseconds -= i64::from(offset.seconds()) * 1_000_000;
            stamp.scale = Scale::Universal;
        }
        Ok(stamp)
    }

    /// Once all is read: whether to read it again with this clock, since what it assumed has proved wrong.
    pub(super) fn settle(&mut self) -> Result<bool, Diagnostic> {
        Ok(self.dates.settle()? | self.numbers.settle()?)
    }
}

/// Reads a time by a strftime pattern.
pub(super) fn parse(format: &str, text: &str) -> Option<Stamp> {
    let parts = strtime::parse(format, text).ok()?;
    if let Some(instant) = parts.timestamp() {
        return Stamp::at(Offset::UTC.to_datetime(instant), Some(Offset::UTC));
    }
    let in_utc = format.ends_with('Z') || format.ends_with("UTC") || format.ends_with("GMT");
    Stamp::at(parts.to_datetime().ok()?, parts.offset().or(in_utc.then_some(Offset::UTC)))
}

/// A pattern without a date is the user's word that each case keeps to one day.
fn stated(format: &str, text: &str) -> Result<Stamp, LogError> {
    let on_one_day = || parse(&format!("%F {format}"), &format!("2000-01-01 {text}"));
    let stamp = match strtime::parse(format, text) {
        Ok(parts) if parts.hour().is_some() && parts.day().is_none() && parts.day_of_year().is_none() => on_one_day(),
        Ok(parts) if parts.day().is_some() && parts.year().is_none() => {
            return Err(LogError::NoYear(text.into()));
        }
        _ => parse(format, text),
    };
    stamp.ok_or_else(|| LogError::NotStatedTime { text: text.into(), format: format.into() })
}

fn iso(text: &str) -> Option<Stamp> {
    let parts = Pieces::parse(text).ok()?;
    let offset = parts.to_numeric_offset();
    // `T10-15` would be ten o'clock with an offset, and a zone's name alone tells no offset.
    let has_dashed_time = text.as_bytes().get(13) == Some(&b'-') && text.as_bytes()[4] == b'-';
    if has_dashed_time || (offset.is_none() && parts.time_zone_annotation().is_some()) {
        return None;
    }
    Stamp::at(parts.date().to_datetime(parts.time().unwrap_or_default()), offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_the_same_instant() {
        for text in [
            "1711981800",
            "1711981800000",
            "1711981800000000",
            "1711981800000000000",
            "1.7119818e9",
            "1711981800,0",
            "20240401143000",
            "20240401143000000",
            "20240401T143000Z",
            "2024-04-01T14:30:00Z",
            "2024-04-01 16:30:00.000+02:00",
            "2024-04-01 14:30",
            "2024-04-01 14:30:00 UTC",
            "2024/04/01 14:30:00",
            "01.04.2024 14:30",
            "01/Apr/2024:15:30:00 +0100",
            "Mon, 01 Apr 2024 14:30:00 GMT",
        ] {
            let time = Clock::new(&ReadOptions::default()).read(text).map(|stamp| stamp.time);
            assert_eq!(time.ok(), Some(Time { microseconds: 1_711_981_800_000_000, rest: 0 }), "{text}");
        }
    }

    #[test]
    fn a_stated_order_or_unit_gives_that_instant() {
        let order = |order| ReadOptions { dates: Some(order), ..ReadOptions::default() };
        let unit = |unit| ReadOptions { time_unit: Some(unit), ..ReadOptions::default() };
        // 2024-04-01T12:00Z is day 19,814.5 of Unix, and a spreadsheet counts 25,569 days more.
        for (text, options) in [
            ("4/1/2024 12:00 PM", order(DateOrder::MonthFirst)),
            ("4/1/24 12:00", order(DateOrder::MonthFirst)),
            ("04.01.2024 12:00", order(DateOrder::MonthFirst)),
            ("01.04.24 12.00.00", order(DateOrder::DayFirst)),
            ("01-Apr-24 12:00", order(DateOrder::DayFirst)),
            ("010420241200", order(DateOrder::DayFirst)),
            ("24-04-01 12:00", order(DateOrder::YearFirst)),
            ("240401120000", order(DateOrder::YearFirst)),
            ("45383.5", unit(TimeUnit::Days)),
            ("475548", unit(TimeUnit::H)),
            ("2024-04-01 07:00", ReadOptions { utc_offset: Some(Offset::constant(-5)), ..ReadOptions::default() }),
            ("1711972800", ReadOptions { time_format: Some("%s".into()), ..ReadOptions::default() }),
        ] {
            let time = Clock::new(&options).read(text).map(|stamp| stamp.time.microseconds);
            assert_eq!(time.ok(), Some(1_711_972_800_000_000), "{text}");
        }
    }
}
