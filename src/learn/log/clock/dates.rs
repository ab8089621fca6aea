//! Dates in the common national forms, in which the day, the month or a short year may come first.

use jiff::fmt::strtime;
use smallvec::SmallVec;

use super::{Stamp, parse};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::learn::log::LogError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[allow(clippy::enum_variant_names)]
pub enum DateOrder {
    /// 31/12/24
    DayFirst,
    /// 12/31/24
    MonthFirst,
    /// 24/12/31
    YearFirst,
}

impl DateOrder {
    pub const ALL: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

    pub fn first(self) -> &'static str {
        match self {
            DateOrder::DayFirst => "day",
            DateOrder::MonthFirst => "month",
            DateOrder::YearFirst => "year",
        }
    }
}

/// The patterns of each form, in the order of [`DateOrder::ALL`]. An empty one is not in use.
const ORDERED: [[&str; 3]; 6] = [
    ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"],
    ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
    ["%d.%m.%y", "", "%y.%m.%d"],
    ["%d-%b-%y", "%d-%b-%y", "%y-%b-%d"],
    ["%d/%m/%Y", "%m/%d/%Y", ""],
    ["%d-%m-%Y", "%m-%d-%Y", ""],
];
/// Forms with one reading.
const PLAIN: [&str; 13] = [
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%a, %d %b %Y",
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%b %d %Y",
    "%B %d %Y",
];
const TIMES: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", DOTTED_TIME];
const DOTTED_TIME: &str = "%H.%M.%S%.f";
const ZONES: [&str; 6] = ["", "Z", " UTC", " GMT", " %z", " %:z"];

enum Form {
    Plain(String),
    /// Its pattern for each order that it is written in.
    Ordered(Vec<(DateOrder, String)>),
}

/// The first date that two orders read differently. The `earlier` one was used.
struct Ambiguity {
    earlier: DateOrder,
    later: DateOrder,
    text: String,
}

/// What each order that can read a date makes of it.
type Readings = SmallVec<[(DateOrder, Stamp); 3]>;

pub(super) struct Dates {
    /// The one that fitted last is in front.
    forms: Vec<Form>,
    /// The orders that fit every date so far. The first of them is the one in use.
    possible: Vec<DateOrder>,
    ambiguities: Vec<Ambiguity>,
    /// The first date, as long as each could be a time of day, such as `10.11.59`.
    time_of_day: Option<String>,
    /// Whether a date has been read, or the user has said that these are dates.
    begun: bool,
}

impl Dates {
    pub(super) fn new(stated: Option<DateOrder>) -> Dates {
        let mut ordered = ORDERED;
        let mut plain = PLAIN;
        // No country writes dots with the month first, so that takes the user's word.
        if stated == Some(DateOrder::MonthFirst) {
            ordered[2][1] = "%m.%d.%y";
            plain[0] = "%m.%d.%Y";
        }
        let mut endings = vec![String::new()];
        for time in TIMES {
            for zone in ZONES {
                endings.extend([" ", "T", ", ", ":"].map(|gap| format!("{gap}{time}{zone}")));
            }
        }
        let mut forms = Vec::new();
        for ending in &endings {
            for dates in ordered {
                let in_use = DateOrder::ALL.into_iter().zip(dates).filter(|(_, date)| !date.is_empty());
                forms.push(Form::Ordered(in_use.map(|(order, date)| (order, format!("{date}{ending}"))).collect()));
            }
            forms.extend(plain.map(|date| Form::Plain(format!("{date}{ending}"))));
        }
        let possible = stated.map_or(DateOrder::ALL.to_vec(), |stated| vec![stated]);
        Dates { forms, possible, ambiguities: vec![], time_of_day: None, begun: stated.is_some() }
    }

    pub(super) fn read(&mut self, text: &str) -> Result<Stamp, LogError> {
        if !self.begun || self.time_of_day.is_some() {
            let first = self.time_of_day.take().unwrap_or_else(|| text.into());
            self.time_of_day = strtime::parse(DOTTED_TIME, text).is_ok().then_some(first);
            self.begun = true;
        }
        for index in 0..self.forms.len() {
            let found = match &self.forms[index] {
                Form::Plain(pattern) => parse(pattern, text),
                Form::Ordered(patterns) => self.narrow(text, &self.readings(patterns, text)),
            };
            if let Some(stamp) = found {
                self.forms[..=index].rotate_right(1);
                return Ok(stamp);
            }
        }
        Err(self.explain(text))
    }

    fn readings(&self, patterns: &[(DateOrder, String)], text: &str) -> Readings {
        let mut readings = Readings::new();
        for (order, pattern) in patterns {
            // `%y` would take a single digit, which no year has.
            let begins_well = *order != DateOrder::YearFirst || text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
            if begins_well
                && self.possible.contains(order)
                && let Some(stamp) = parse(pattern, text)
            {
                readings.push((*order, stamp));
            }
        }
        readings
    }

    /// Keeps the orders that can read this date, if any can, and gives the first reading.
    fn narrow(&mut self, text: &str, readings: &Readings) -> Option<Stamp> {
        let &(_, first) = readings.first()?;
        self.possible.clear();
        for (index, &(earlier, stamp)) in readings.iter().enumerate() {
            self.possible.push(earlier);
            for &(later, other) in &readings[index + 1..] {
                if stamp != other && self.ambiguity(earlier, later).is_none() {
                    self.ambiguities.push(Ambiguity { earlier, later, text: text.into() });
                }
            }
        }
        Some(first)
    }

    fn ambiguity(&self, earlier: DateOrder, later: DateOrder) -> Option<&Ambiguity> {
        self.ambiguities.iter().find(|known| known.earlier == earlier && known.later == later)
    }

    fn orders(&self) -> impl Iterator<Item = DateOrder> {
        self.possible.iter().copied()
    }

    /// Why a text that no form fits is refused.
    fn explain(&self, text: &str) -> LogError {
        if let Some(pattern) = TIMES.into_iter().find(|pattern| strtime::parse(pattern, text).is_ok()) {
            return LogError::NoDate { text: text.into(), pattern };
        }
        let fits = |(_, pattern): &(DateOrder, String)| parse(pattern, text).is_some();
        if self.forms.iter().any(|form| matches!(form, Form::Ordered(patterns) if patterns.iter().any(fits))) {
            let first = list(self.orders().map(DateOrder::first), "or");
            return LogError::OtherDateOrder { text: text.into(), first };
        }
        LogError::UnknownTime(text.into())
    }

    /// Whether a date was read in an order that a later one has ruled out.
    pub(super) fn settle(&mut self) -> Result<bool, Diagnostic> {
        if let Some(text) = &self.time_of_day {
            let error = Diagnostic::general(format!("`{text}` may be a date or a time of day"));
            return Err(error.help(format!(
                "for dates, add `--dates day-first` or `--dates year-first`; for times of one day, `--time-format '{DOTTED_TIME}'`"
            )));
        }
        for one in self.orders() {
            if let Some(Ambiguity { text, .. }) = self.orders().find_map(|other| self.ambiguity(one, other)) {
                let firsts = list(self.orders().map(|order| format!("the {}", order.first())), "or");
                let options = list(self.orders().map(|order| format!("`--dates {}-first`", order.first())), "or");
                let error = format!("`{text}` may have {firsts} first, and no date in the log tells which");
                return Err(Diagnostic::general(error).help(format!("add {options}")));
            }
        }
        let ambiguities = std::mem::take(&mut self.ambiguities);
        Ok(ambiguities.iter().any(|ambiguity| self.possible.contains(&ambiguity.later)))
    }
}
