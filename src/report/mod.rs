//! Figures put before people: tables, pictures and the HTML report.
//!
//! A table is defined once, for the terminal and the page alike. A page needs no network, and model text stays text.

mod answers;
mod certificate;
pub mod claim;
mod family;
mod flow;
pub mod load;
mod page;
pub mod pictures;
mod table;
pub mod tables;
pub mod trace;
mod usage;
pub mod variability;

pub use answers::{claim_sentence, entropy_sentence, pass_sentence};
pub use certificate::{Recipe, certificate};
pub use family::FamilyReport;
pub use flow::graph as flow_graph;
pub use page::Page;
pub use table::{Cell, Table};
pub use usage::{Target, UsageReport};

use crate::base::diagnostic::Diagnostic;
use crate::plot::PlotError;

impl From<PlotError> for Diagnostic {
    fn from(error: PlotError) -> Self {
        Diagnostic::general(error.to_string())
    }
}
