//! Figures put before people: sentences, tables, pictures and pages.
//!
//! A table is defined once, for the terminal and the page alike. A page needs no network, and model text stays text.

pub mod arbitration;
pub mod budget;
mod certificate;
mod circumstances;
pub mod claim;
pub mod comparison;
pub mod failure;
mod family;
mod flow;
pub mod forecast;
pub mod impact;
mod learning;
mod load_page;
mod page;
pub mod pictures;
pub mod reweighed;
mod scenario;
pub mod sentences;
pub mod series;
pub mod size;
pub mod statement;
mod table;
pub mod tables;
mod text;
pub mod trace;
pub mod trace_page;
mod usage;
pub mod variability;

pub use certificate::{Recipe, certificate};
pub use family::FamilyReport;
pub use flow::graph as flow_graph;
pub use learning::LearningReport;
pub use load_page::load_page;
pub use page::Page;
pub use table::{Cell, Table};
pub use text::{Block, Message, Text};
pub use usage::{Target, UsageReport};

use crate::base::diagnostic::Diagnostic;
use crate::plot::PlotError;

impl From<PlotError> for Diagnostic {
    fn from(error: PlotError) -> Self {
        Diagnostic::general(error.to_string())
    }
}
