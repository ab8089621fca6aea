//! The times of events. A date such as 01/02/2024 is read only if the log or the user says which number is the day.

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::Offset;

use super::gather::Time;
use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// 31/12/2024
    DayFirst,
    /// 12/31/2024
    MonthFirst,
}

/// Each with the order that it assumes, where another is in use. A short year comes first, since `%Y` would take it.
const DATES: [(&str, Option<DateOrder>); 23] = [
    ("%d/%m/%y", Some(DateOrder::DayFirst)),
    ("%m/%d/%y", Some(DateOrder::MonthFirst)),
    ("%d-%m-%y", Some(DateOrder::DayFirst)),
    ("%m-%d-%y", Some(DateOrder::MonthFirst)),
    ("%d/%m/%Y", Some(DateOrder::DayFirst)),
    ("%m/%d/%Y", Some(DateOrder::MonthFirst)),
    ("%d-%m-%Y", Some(DateOrder::DayFirst)),
    ("%m-%d-%Y", Some(DateOrder::MonthFirst)),
    ("%d.%m.%y", None),
    ("%d.%m.%Y", None),
    ("%d-%b-%y", None),
    ("%d-%b-%Y", None),
    ("%d/%b/%Y", None),
    ("%d %b %Y", None),
    ("%d %B %Y", None),
    ("%b %d, %Y", None),
    ("%B %d, %Y", None),
    ("%a, %d %b %Y", None),
    ("%Y-%m-%d", None),
    ("%Y/%m/%d", None),
    ("%Y.%m.%d", None),
    ("%b %d %Y", None),
    ("%B %d %Y", None),
];
const TIMES: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H.%M.%S"];
const ZONES: [&str; 6] = ["", "Z", " UTC", " GMT", " %z", " %:z"];

pub struct Clock {
    /// Stated, or shown by a date that can be read only one way.
    order: Option<DateOrder>,
    /// The first date that was read with the day first, before the order was known.
    assumed: Option<String>,
    /// The user's is the only one. Otherwise the one that fitted last is in front.
    formats: Vec<(String, Option<DateOrder>)>,
    stated: bool,
}

impl Clock {
    pub fn new(order: Option<DateOrder>, format: Option<String>) -> Clock {
        let usual = DATES.iter().flat_map(|&(date, order)| {
            let times = TIMES.iter().flat_map(|time| ZONES.map(|zone| format!("{time}{zone}")));
            let times = times.flat_map(move |time| [" ", "T", ", ", ":"].map(|gap| format!("{date}{gap}{time}")));
            times.chain([date.to_string()]).map(move |format| (format, order))
        });
        let stated = format.is_some();
        let formats = format.map_or_else(|| usual.collect(), |format| vec![(format, None)]);
        Clock { order, assumed: None, formats, stated }
    }

    /// A time with no offset counts as UTC, which keeps the order of such times.
    pub fn read(&mut self, text: &str) -> Result<Time, String> {
        if let Some(time) = (!self.stated).then(|| number(text).or_else(|| iso(text))).flatten() {
            return Ok(time);
        }
        let allowed = |order: &Option<DateOrder>| order.zip(self.order).is_none_or(|(its, known)| its == known);
        let mut readings = self.formats.iter().enumerate().filter(|(_, (_, order))| allowed(order));
        let Some((index, mut time)) = readings.find_map(|(index, (format, _))| Some((index, parse(format, text)?)))
        else {
            return Err(match (text, self.order) {
                ("", _) => "this event has no time".into(),
                (_, None) => {
                    format!("`{text}` is no time that is known; describe it, as in --time-format '%Y%m%d %H%M'")
                }
                (_, Some(order)) => {
                    let first = if order == DateOrder::DayFirst { "day" } else { "month" };
                    format!(
                        "`{text}` is no time with the {first} first, as the others are; see --dates and --time-format"
                    )
                }
            });
        };
        self.formats[..=index].rotate_right(1);
        if let ((format, Some(order)), None) = (&self.formats[0], self.order) {
            let swapped = format!("{}{}{}{}", &format[3..5], &format[2..3], &format[..2], &format[5..]);
            match parse(&swapped, text) {
                None => self.order = Some(*order),
                Some(other) if other != time => {
                    self.assumed.get_or_insert_with(|| text.into());
                    time = if *order == DateOrder::DayFirst { time } else { other };
                }
                Some(_) => {}
            }
        }
        Ok(time)
    }

    /// Once all is read: the order to read it again with, if the one that was assumed has proved wrong.
    pub fn correction(&self) -> Result<Option<DateOrder>, Diagnostic> {
        match (&self.assumed, self.order) {
            (Some(text), None) => Err(Diagnostic::general(format!(
                "`{text}` may have the day or the month first, and no date in the log tells which"
            ))
            .help("add `--dates day-first` or `--dates month-first`")),
            (Some(_), Some(DateOrder::MonthFirst)) => Ok(self.order),
            _ => Ok(None),
        }
    }
}

pub fn parse(format: &str, text: &str) -> Option<Time> {
    let parts = strtime::parse(format, text).ok()?;
    if let Ok(instant) = parts.to_timestamp() {
        return Some(instant.as_microsecond());
    }
    // A year of two digits that `%Y` has taken is no year of a log.
    let civil = parts.to_datetime().ok().filter(|civil| civil.year() >= 1000)?;
    Some(Offset::UTC.to_timestamp(civil).ok()?.as_microsecond())
}

fn iso(text: &str) -> Option<Time> {
    let parts = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let civil = parts.date().to_datetime(parts.time().unwrap_or_default());
    parts.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok().map(Timestamp::as_microsecond)
}

/// A position in the case, or a Unix time, whose size tells its unit.
fn number(text: &str) -> Option<Time> {
    let value: f64 = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    let microseconds = match value.abs() {
        ..1e11 => 1e6,
        1e11..1e14 => 1e3,
        1e14..1e17 => 1.0,
        _ => 1e-3,
    };
    Some((value * microseconds).round() as Time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_the_same_instant() {
        for text in [
            "1711981800",
            "1711981800000",
            "2024-04-01T14:30:00Z",
            "2024-04-01 16:30:00.000+02:00",
            "2024-04-01 14:30",
            "2024-04-01 14:30:00 UTC",
            "2024/04/01 14:30:00",
            "01.04.2024 14:30",
            "4/1/2024 2:30 PM",
            "4/1/24 14:30",
            "01/Apr/2024:15:30:00 +0100",
            "Mon, 01 Apr 2024 14:30:00 GMT",
        ] {
            assert_eq!(Clock::new(Some(DateOrder::MonthFirst), None).read(text), Ok(1_711_981_800_000_000), "{text}");
        }
    }

    #[test]
    fn only_the_log_or_the_user_says_which_number_is_the_day() {
        let correction = |texts: &[&str]| {
            let mut clock = Clock::new(None, None);
            texts.iter().try_for_each(|text| clock.read(text).map(drop)).ok()?;
            clock.correction().ok()
        };
        assert_eq!(correction(&["01/02/2024"]), None);
        assert_eq!(correction(&["01/02/2024", "13/02/2024"]), Some(None));
        assert_eq!(correction(&["01/02/2024", "02/13/2024"]), Some(Some(DateOrder::MonthFirst)));
        assert_eq!(correction(&["13/02/2024", "02/13/2024"]), None);
    }
}
