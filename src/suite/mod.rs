//! A suite: a header, a stream of tests, and a trailer that shows it to be whole.
//!
//! It holds all that the emitters and `assess` need, and no source position. Nothing here knows the model.
//! These types are the stored format: a field may be added with a default, never renamed or removed.

mod choices;
mod family;
mod header;
mod jsonl;
mod results;
mod sheet;
mod test;
mod workload;

pub use choices::{Choice, Choices};
pub use family::*;
pub use header::*;
pub use jsonl::{Reader, SuiteError, write_line};
pub use results::*;
pub use sheet::{MATRIX_COLUMNS, SHEET_COLUMNS, VERDICT_NEEDED};
pub use test::*;
pub use workload::{TimeRestriction, Workload};

pub use crate::syntax::{GIVEN, SYSTEM};
