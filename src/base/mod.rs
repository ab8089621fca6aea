//! What every stage needs. Nothing here knows of models.

pub mod diagnostic;
pub mod display;
pub mod files;
pub mod fingerprint;
pub mod ids;
pub mod input;
pub mod job;
pub mod names;
pub mod number;
pub mod relay;
pub mod sheet;
#[cfg(feature = "spreadsheets")]
pub mod workbook;
pub mod xml;
