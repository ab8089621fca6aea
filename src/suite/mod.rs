//! A suite: a header, a stream of tests, and a trailer that shows it to be whole.
//!
//! It holds all that the emitters and `assess` need, and no source position. Nothing here knows the model.
//! These types are the stored format: a field may be added with a default, never renamed or removed.

mod attachment;
mod batch;
mod catalog;
mod choices;
mod chunks;
mod compact;
mod condition;
mod exchange;
mod family;
mod formula;
mod header;
mod jsonl;
mod matching;
mod meta;
mod outline;
mod results;
mod sheet;
mod test;
mod text;
mod trailer;
mod workload;

pub use attachment::{Attachment, Attachments};
pub use batch::Batch;
pub use catalog::*;
pub use choices::{Choice, Choices};
pub use compact::write_test;
pub use condition::{SampleCondition, SampleTarget, severe_step};
pub use exchange::{blamed, exchange, severity_of_answers, witnessed, worst_severity};
pub use family::*;
pub use formula::{Formula, FormulaError, Operation, Reference, show_value};
pub use header::*;
pub use jsonl::{Reader, SuiteError, write_line};
pub use matching::{Observed, Said, is_same, reported_names};
pub use meta::{Meta, Resumed, names_the_system};
pub use outline::Event;
pub use results::*;
pub use sheet::{
    ESTIMATE_COLUMNS, MATRIX_COLUMNS, SEVERITY_COLUMN, SHEET_COLUMNS, VERDICT_NEEDED, are_sheet_headings, sheet_columns,
};
pub use test::*;
pub use text::{Piece, pieces, placeholders};
pub use trailer::{Coverage, Tally, Trailer};
pub use workload::{TimeRestriction, Workload};

pub use crate::syntax::{GIVEN, SYSTEM, Severity};
