//! Traceability: one graph from requirements through design and test cases to executable tests and their verdicts.
//!
//! A link is stored once and read from either end, so what is derived from a part always refers back to it.
//! The matrix, the walks, the sheets, the page and RDML are all views of that graph.

mod design;
mod evidence;
mod graph;
pub mod impact;
mod matrix;
pub mod rdml;
pub mod sheets;
mod steps;
mod tracer;
#[cfg(feature = "spreadsheets")]
pub mod workbook;

pub use design::Design;
pub use graph::{Failure, Kind, Part, PartId, Trace, Way};
pub use matrix::{GapKind, Matrix, RequirementRow};
pub use steps::match_steps;
pub use tracer::Tracer;
