//! Times that are plain numbers: Unix times, dates without separators, or positions. The whole log tells which.

use std::ops::Range;

use jiff::civil::DateTime;

use super::{DateOrder, Scale, Stamp, Time};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::learn::log::{LogError, ReadOptions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeUnit {
    Ns,
    Us,
    Ms,
    S,
    Min,
    H,
    /// As a spreadsheet counts dates
    Days,
    /// Only their order means anything
    Position,
}

const BILLION: i128 = 1_000_000_000;
/// The seconds that pass for a Unix time: from 1995 to 2100. They leave no number that two units could claim.
const UNIX: Range<i64> = 788_918_400..4_102_444_800;
const UNIX_UNITS: [TimeUnit; 4] = [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns];
/// The day on which a spreadsheet's calendar gets to 1970.
const SPREADSHEET_EPOCH: i128 = 25_569;

/// A date without separators. Hours, minutes, seconds and milliseconds may follow it.
struct Layout {
    order: DateOrder,
    has_century: bool,
    /// How many digits it may have in all.
    lengths: &'static [usize],
}

/// The layout that no other order of dates competes with.
const FULL_DATE: usize = 0;
const LAYOUTS: [Layout; 6] = [
    Layout { order: DateOrder::YearFirst, has_century: true, lengths: &[8, 10, 12, 14, 17] },
    Layout { order: DateOrder::YearFirst, has_century: false, lengths: &[6, 10, 12] },
    Layout { order: DateOrder::DayFirst, has_century: true, lengths: &[8, 12, 14] },
    Layout { order: DateOrder::MonthFirst, has_century: true, lengths: &[8, 12, 14] },
    Layout { order: DateOrder::DayFirst, has_century: false, lengths: &[6, 12] },
    Layout { order: DateOrder::MonthFirst, has_century: false, lengths: &[6, 12] },
];

/// A number to nine places. A float would round a time in nanoseconds.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    /// Rounded down.
    whole: i64,
    billionths: u32,
    /// The digits before the point, if the number is written with nothing else.
    digits: usize,
}

impl Decimal {
    pub(super) fn parse(text: &str) -> Option<Decimal> {
        let mut whole = 0u64;
        let mut digits = 0;
        let mut rest = text.as_bytes();
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            // No more digits fit into a time.
            if digits == 19 {
                return Decimal::from_float(text);
            }
            whole = whole * 10 + (digit - b'0') as u64;
            digits += 1;
            rest = after;
        }
        let places = match rest {
            _ if digits == 0 => return Decimal::from_float(text),
            [] => return Some(Decimal { whole: whole.try_into().ok()?, billionths: 0, digits }),
            [b'.', places @ ..] => places,
            // `1,234` may be a thousand.
            [b',', places @ ..] if digits > 3 || places.len() != 3 => places,
            [b'e' | b'E', ..] => return Decimal::from_float(text),
            _ => return None,
        };
        let mut billionths = 0;
        let mut worth = BILLION as u32;
        for digit in places {
            if !digit.is_ascii_digit() {
                return Decimal::from_float(text);
            }
            worth /= 10;
            billionths += u32::from(digit - b'0') * worth;
        }
        Some(Decimal { whole: whole.try_into().ok()?, billionths, digits })
    }

    /// One with a sign or an exponent.
    fn from_float(text: &str) -> Option<Decimal> {
        let value = text.parse().ok().filter(|value: &f64| value.abs() < 9e18)?;
        Some(Decimal { whole: value.floor() as i64, billionths: ((value - value.floor()) * 1e9) as u32, digits: 0 })
    }

    /// An index into [`UNIX_UNITS`].
    fn unix_unit(self) -> Option<usize> {
        let mut seconds = self.whole;
        let mut unit = 0;
        while seconds >= UNIX.end {
            seconds /= 1000;
            unit += 1;
        }
        (seconds >= UNIX.start && unit < UNIX_UNITS.len()).then_some(unit)
    }

    fn counted_in(self, unit: TimeUnit) -> Option<Stamp> {
        let nanoseconds = match unit {
            TimeUnit::Position => {
                let time = Time { microseconds: self.whole, rest: self.billionths };
                return Some(Stamp { time, scale: Scale::Position });
            }
            TimeUnit::Ns => 1,
            TimeUnit::Us => 1000,
            TimeUnit::Ms => 1_000_000,
            TimeUnit::S => BILLION,
            TimeUnit::Min => 60 * BILLION,
            TimeUnit::H => 3600 * BILLION,
            TimeUnit::Days => 86_400 * BILLION,
        };
        let (epoch, scale) =
            if unit == TimeUnit::Days { (SPREADSHEET_EPOCH, Scale::Local) } else { (0, Scale::Universal) };
        let mut since = (i128::from(self.whole) - epoch) * nanoseconds;
        if self.billionths > 0 {
            since += i128::from(self.billionths) * nanoseconds / BILLION;
        }
        // Past 100,000 years the unit is wrong, and an offset could overflow.
        let microseconds = i64::try_from(since.div_euclid(1000)).ok().filter(|found| found.unsigned_abs() < 1 << 62)?;
        let rest = (since - i128::from(microseconds) * 1000) as u32 * 1_000_000;
        Some(Stamp { time: Time { microseconds, rest }, scale })
    }
}

impl Layout {
    fn read(&self, number: Decimal) -> Option<Stamp> {
        // A spreadsheet drops the zero of `01022024`.
        let digits = if number.digits == 7 { 8 } else { number.digits };
        if !self.lengths.contains(&digits) || number.billionths > 0 && digits != 14 {
            return None;
        }
        let mut rest = number.whole;
        let mut nanosecond = number.billionths as i32;
        if digits == 17 {
            nanosecond = (rest % 1000) as i32 * 1_000_000;
            rest /= 1000;
        }
        // The parts of the time that are left out are zero.
        rest *= 10i64.pow((self.digits() + 6).saturating_sub(digits) as u32);
        let date = rest / 1_000_000;
        let time = rest % 1_000_000;
        let years = if self.has_century { 10_000 } else { 100 };
        let (year, month, day) = match self.order {
            DateOrder::YearFirst => (date / 10_000, date / 100 % 100, date % 100),
            DateOrder::DayFirst => (date % years, date / years % 100, date / years / 100),
            DateOrder::MonthFirst => (date % years, date / years / 100, date / years % 100),
        };
        // As for `%y`, a short year lies between 1969 and 2068.
        let year = if self.has_century { year } else { (year + 31) % 100 + 1969 };
        if !(1969..2100).contains(&year) {
            return None;
        }
        let hour = (time / 10_000) as i8;
        let minute = (time / 100 % 100) as i8;
        let second = (time % 100) as i8;
        Stamp::at(DateTime::new(year as i16, month as i8, day as i8, hour, minute, second, nanosecond).ok()?, None)
    }

    /// Those of the date alone.
    fn digits(&self) -> usize {
        if self.has_century { 8 } else { 6 }
    }

    /// The pattern for `--time-format` that reads so many digits.
    fn pattern(&self, digits: usize) -> String {
        let date = match self.order {
            DateOrder::DayFirst => "%d%m%y",
            DateOrder::MonthFirst => "%m%d%y",
            DateOrder::YearFirst => "%y%m%d",
        };
        let date = if self.has_century { date.replace('y', "Y") } else { date.into() };
        date + &"%H%M%S"[..digits.saturating_sub(self.digits()).min(6)]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    /// Each number's size tells its unit.
    Unix,
    Unit(TimeUnit),
    /// An index into [`LAYOUTS`].
    Date(usize),
}

pub(super) struct Numbers {
    /// The user's, or the one that the first number suggests.
    notation: Option<Notation>,
    is_settled: bool,
    /// Whether pauses are measured. Otherwise readings that keep the numbers' order are all as good.
    has_pauses: bool,
    has_order: bool,
    /// The first number, and its digits.
    first: Option<(String, usize)>,
    /// The layouts that fit every number so far.
    layouts: Vec<usize>,
    all_unix: bool,
    /// The first number in each unit of Unix time, and the first of the form `20240131101500`.
    sizes: [Option<String>; UNIX_UNITS.len() + 1],
}

impl Numbers {
    pub(super) fn new(options: &ReadOptions) -> Numbers {
        let allowed = |layout: &Layout| options.dates.is_none_or(|order| order == layout.order);
        Numbers {
            notation: options.time_unit.map(Notation::Unit),
            is_settled: options.time_unit.is_some(),
            has_pauses: options.idle.is_some(),
            has_order: options.dates.is_some(),
            first: None,
            layouts: (0..LAYOUTS.len()).filter(|&layout| layout == FULL_DATE || allowed(&LAYOUTS[layout])).collect(),
            all_unix: true,
            sizes: Default::default(),
        }
    }

    pub(super) fn read(&mut self, text: &str, number: Decimal) -> Result<Stamp, LogError> {
        if number.digits == 0 && number.whole >= UNIX.start && text.len() <= "1.70670E+12".len() && text.contains("E+")
        {
            return Err(LogError::RoundedTime(text.into()));
        }
        let unix = number.unix_unit();
        let notation = match self.notation {
            Some(notation) => notation,
            None => {
                self.first = Some((text.into(), number.digits));
                self.observe(text, number, unix, None);
                let by_size = if unix.is_some() { Notation::Unix } else { Notation::Unit(TimeUnit::Position) };
                *self.notation.insert(self.best_notation().unwrap_or(by_size))
            }
        };
        let (stamp, scale) = match notation {
            Notation::Unix => (unix.and_then(|unit| number.counted_in(UNIX_UNITS[unit])), Scale::Universal),
            Notation::Date(layout) => (LAYOUTS[layout].read(number), Scale::Local),
            Notation::Unit(unit) => match number.counted_in(unit) {
                Some(stamp) => (Some(stamp), stamp.scale),
                None => return Err(LogError::TimeTooLarge(text.into())),
            },
        };
        if !self.is_settled {
            self.observe(text, number, unix, stamp.map(|_| notation));
        }
        // A number that does not fit has ruled the notation out, so what it is read as does not matter.
        Ok(stamp.unwrap_or(Stamp { time: Time::default(), scale }))
    }

    /// `fitting` is a notation that the number is known to fit.
    fn observe(&mut self, text: &str, number: Decimal, unix: Option<usize>, fitting: Option<Notation>) {
        self.all_unix &= unix.is_some();
        if !self.layouts.is_empty() {
            self.layouts
                .retain(|&layout| fitting == Some(Notation::Date(layout)) || LAYOUTS[layout].read(number).is_some());
        }
        let size = unix.unwrap_or(UNIX_UNITS.len());
        if self.sizes[size].is_none()
            && (unix.is_some() || number.digits == 14 && LAYOUTS[FULL_DATE].read(number).is_some())
        {
            self.sizes[size] = Some(text.into());
        }
    }

    /// The notation of the numbers so far.
    fn best_notation(&self) -> Result<Notation, Diagnostic> {
        let (first, digits) = self.first.clone().unwrap_or_default();
        let layouts = &self.layouts;
        let same_order =
            !self.has_pauses && layouts.iter().all(|&layout| LAYOUTS[layout].order == DateOrder::YearFirst);
        // Six digits fit some date too easily for that to show anything.
        let may_be_counted = self.all_unix || digits == 6 && !self.has_order;
        match layouts[..] {
            _ if self.all_unix && (layouts.is_empty() || same_order) => Ok(Notation::Unix),
            [] => self.positions(&first),
            [layout] if !may_be_counted => Ok(Notation::Date(layout)),
            _ if same_order => {
                Ok(if may_be_counted { Notation::Unit(TimeUnit::Position) } else { Notation::Date(layouts[0]) })
            }
            _ => {
                let pattern = |&layout: &usize| format!("`--time-format {}`", LAYOUTS[layout].pattern(digits));
                let mut options: Vec<_> = layouts.iter().map(pattern).collect();
                if self.all_unix {
                    options.push("`--time-unit s` for a Unix time".into());
                } else if may_be_counted {
                    options.push("`--time-unit` for a number that counts".into());
                }
                let error = format!("`{first}` can be read in more than one way, and no time in the log tells which");
                Err(Diagnostic::general(error).help(format!("add {}", list(options, "or"))))
            }
        }
    }

    fn positions(&self, first: &str) -> Result<Notation, Diagnostic> {
        let help = "add `--time-unit` with ns, us, ms, s, min or h, or with days for a spreadsheet's dates";
        match &self.sizes.iter().flatten().collect::<Vec<_>>()[..] {
            [one, other, ..] => {
                let error = Diagnostic::general(format!("`{one}` and `{other}` may count in one unit or in two"));
                Err(error.help(format!("if in one, {help}; else write all times in one form")))
            }
            _ if self.has_pauses => {
                let error = format!("--idle needs the unit of the times, and numbers such as `{first}` do not tell it");
                Err(Diagnostic::general(error).help(help))
            }
            _ => Ok(Notation::Unit(TimeUnit::Position)),
        }
    }

    /// Whether the numbers were read in a notation that a later one has ruled out.
    pub(super) fn settle(&mut self) -> Result<bool, Diagnostic> {
        if self.is_settled || self.first.is_none() {
            return Ok(false);
        }
        let best = self.best_notation()?;
        self.is_settled = true;
        Ok(self.notation.replace(best) != Some(best))
    }
}
