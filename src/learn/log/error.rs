//! Why a log cannot be read. Each message follows "cannot read `FILE`: ".

use std::io;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::sheet::SheetError;
use crate::base::{files, xml};
use crate::suite::SuiteError;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    // The file as a whole, and places in it.
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error("line {0}: {1}")]
    AtLine(u64, Box<LogError>),
    #[error("near byte {0}: {1}")]
    AtByte(u64, Box<LogError>),
    #[error("a log is read more than once, so it must be a file, not a pipe")]
    Pipe,
    #[error("a log may hold {} events at most", count(u32::MAX.into()))]
    TooManyEvents,
    #[error("{}", .0.message())]
    Cancelled(Diagnostic),

    // Its syntax.
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    #[error("it is no JSON object; JSON Lines has one whole event on each line")]
    NotJsonObject,
    #[error("{}", xml::explain(.0.clone()))]
    Xml(#[from] quick_xml::Error),
    #[error("it is XML, but no XES `log`")]
    NotXes,
    #[error("the file is cut off")]
    CutOff,

    // Its columns and fields.
    #[error("it has no row of headings; for one session a line, add `--format sequences`")]
    NoHeadings,
    #[error("there is no `{name}` (--{option})")]
    NoStatedColumn { name: String, option: &'static str },
    #[error("nothing is known to hold the {option}; name it with --{option}")]
    NoUsualColumn { option: &'static str },
    #[error("among the {noun} {names}, {cause}")]
    Among { noun: &'static str, names: String, cause: Box<LogError> },
    #[error("an access log has no `{0}`; give --case a field's number, from 1")]
    NoFieldNumber(String),
    #[error("there is no field {field} (--case), since the line has {fields}")]
    NoField { field: usize, fields: usize },

    // Its times.
    #[error("this event has no time")]
    NoTime,
    #[error("--idle needs times, and none were found; name their column with --time")]
    IdleWithoutTimes,
    #[error("`{0}` is no time that is known; describe it, as in --time-format '%Y%m%d %H%M'")]
    UnknownTime(String),
    #[error("`{text}` is no time of the form `{format}` (--time-format)")]
    NotStatedTime { text: String, format: String },
    #[error(
        "`{text}` has no date, so midnight may lie between any two times; name the column of dates `date`, \
         or if each case keeps to one day, add --time-format '{pattern}'"
    )]
    NoDate { text: String, pattern: &'static str },
    #[error("`{0}` has no year, so it cannot be put in order; add the year to the log")]
    NoYear(String),
    #[error("`{text}` is no time with the {first} first, as the others are; see --dates and --time-format")]
    OtherDateOrder { text: String, first: String },
    #[error("`{0}` is a time as a spreadsheet rounds it; save that column with all its digits")]
    RoundedTime(String),
    #[error("`{0}` is too large for --time-unit")]
    TimeTooLarge(String),
    #[error("the case `{case}` has {clash}")]
    MixedScales { case: String, clash: &'static str },
}
