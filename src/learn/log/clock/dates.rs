//! Dates in the common national forms, in which the day, the month or a short year may come first.

use jiff::fmt::strtime;

use super::{Stamp, parse};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;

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
        ["day", "month", "year"][self as usize]
    }
}

/// The patterns of each form with the day, the month and the year first. An empty one is not in use.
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
    Ordered([Option<String>; 3]),
}

pub struct Dates {
    /// The one that fitted last is in front.
    forms: Vec<Form>,
    /// The orders that fit every date so far. The first of them is the one in use.
    possible: [bool; 3],
    /// For each two orders, the first date that they read differently.
    doubts: [[Option<String>; 3]; 3],
    /// The first date, as long as each could be a time of day, such as `10.11.59`.
    time_of_day: Option<String>,
    /// Whether a date has been read, or the user has said that these are dates.
    begun: bool,
}

impl Dates {
    pub fn new(stated: Option<DateOrder>) -> Dates {
        let (mut ordered, mut plain) = (ORDERED, PLAIN);
        // No country writes dots with the month first, so that takes the user's word.
        if stated == Some(DateOrder::MonthFirst) {
            (ordered[2][1], plain[0]) = ("%m.%d.%y", "%m.%d.%Y");
        }
        let mut endings = vec![String::new()];
        for time in TIMES {
            for zone in ZONES {
                endings.extend([" ", "T", ", ", ":"].map(|gap| format!("{gap}{time}{zone}")));
            }
        }
        let mut forms = Vec::new();
        for ending in &endings {
            let whole = |date: &str| (!date.is_empty()).then(|| format!("{date}{ending}"));
            forms.extend(ordered.map(|dates| Form::Ordered(dates.map(whole))));
            forms.extend(plain.map(|date| Form::Plain(format!("{date}{ending}"))));
        }
        let possible = DateOrder::ALL.map(|order| stated.is_none_or(|stated| stated == order));
        Dates { forms, possible, doubts: Default::default(), time_of_day: None, begun: stated.is_some() }
    }

    pub fn read(&mut self, text: &str) -> Result<Stamp, String> {
        if !self.begun || self.time_of_day.is_some() {
            let first = self.time_of_day.take().unwrap_or_else(|| text.into());
            self.time_of_day = strtime::parse(DOTTED_TIME, text).is_ok().then_some(first);
            self.begun = true;
        }
        for index in 0..self.forms.len() {
            let found = match &self.forms[index] {
                Form::Plain(pattern) => parse(pattern, text),
                Form::Ordered(patterns) => self.narrow(text, self.readings(patterns, text)),
            };
            if let Some(stamp) = found {
                self.forms[..=index].rotate_right(1);
                return Ok(stamp);
            }
        }
        Err(self.objection(text))
    }

    fn readings(&self, patterns: &[Option<String>; 3], text: &str) -> [Option<Stamp>; 3] {
        DateOrder::ALL.map(|order| {
            // `%y` would take a single digit, which no year has.
            let begins_well = order != DateOrder::YearFirst || text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
            parse(patterns[order as usize].as_ref().filter(|_| self.possible[order as usize] && begins_well)?, text)
        })
    }

    /// Keeps the orders that can read this date, if any can, and gives the first reading.
    fn narrow(&mut self, text: &str, readings: [Option<Stamp>; 3]) -> Option<Stamp> {
        let first = readings.into_iter().flatten().next()?;
        self.possible = readings.map(|reading| reading.is_some());
        for (one, other) in [(0, 1), (0, 2), (1, 2)] {
            if self.possible[one] && self.possible[other] && readings[one] != readings[other] {
                self.doubts[one][other].get_or_insert_with(|| text.into());
            }
        }
        Some(first)
    }

    fn orders(&self) -> impl Iterator<Item = DateOrder> {
        DateOrder::ALL.into_iter().filter(|&order| self.possible[order as usize])
    }

    fn objection(&self, text: &str) -> String {
        if let Some(pattern) = TIMES.iter().find(|pattern| strtime::parse(pattern, text).is_ok()) {
            return format!(
                "`{text}` has no date, so midnight may lie between any two times; name the column of dates `date`, \
                 or if each case keeps to one day, add --time-format '{pattern}'"
            );
        }
        let fits = |pattern: &String| parse(pattern, text).is_some();
        let in_another_order =
            |form: &Form| matches!(form, Form::Ordered(patterns) if patterns.iter().flatten().any(fits));
        if self.forms.iter().any(in_another_order) {
            let first = list(self.orders().map(DateOrder::first), "or");
            return format!(
                "`{text}` is no time with the {first} first, as the others are; see --dates and --time-format"
            );
        }
        format!("`{text}` is no time that is known; describe it, as in --time-format '%Y%m%d %H%M'")
    }

    /// Whether a date was read in an order that a later one has ruled out.
    pub fn settle(&mut self) -> Result<bool, Diagnostic> {
        if let Some(text) = &self.time_of_day {
            let error = Diagnostic::general(format!("`{text}` may be a date or a time of day"));
            return Err(error.help(format!(
                "for dates, add `--dates day-first` or `--dates year-first`; for times of one day, `--time-format '{DOTTED_TIME}'`"
            )));
        }
        let doubts = std::mem::take(&mut self.doubts);
        for one in self.orders() {
            if let Some(text) = self.orders().find_map(|other| doubts[one as usize][other as usize].as_ref()) {
                let firsts = list(self.orders().map(|order| format!("the {}", order.first())), "or");
                let options = list(self.orders().map(|order| format!("`--dates {}-first`", order.first())), "or");
                let error = format!("`{text}` may have {firsts} first, and no date in the log tells which");
                return Err(Diagnostic::general(error).help(format!("add {options}")));
            }
        }
        Ok(self.orders().any(|order| doubts.iter().any(|earlier| earlier[order as usize].is_some())))
    }
}
