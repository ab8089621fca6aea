//! Pictures of plain data, as SVG and PNG.
//!
//! Layout depends on the embedded font alone, so a picture is the same on every machine. No label is clipped or
//! covers another, any text stays text, and a picture has no ids or styles, so several can share a page.
//! Nothing here knows the model or computes a figure.

mod acceptance;
mod axis;
mod canvas;
mod curves;
mod effort;
mod frame;
mod graph;
mod growth;
mod lengths;
mod mass;
mod page;
mod palette;
mod picture;
#[cfg(feature = "png")]
mod png;
mod rows;
mod sequence;
mod shares;
#[cfg(test)]
mod tests;
mod text;
mod tornado;
mod variability;

pub use acceptance::{Acceptance, acceptance};
pub use curves::{Curves, Goal, curves};
pub use effort::{Effort, effort};
pub use graph::{Edge, Flow, FlowGraph, Node, NodeKind, flow_graph, flow_panel};
pub use growth::{Growth, growth};
pub use lengths::{Lengths, LengthsEstimate, lengths};
pub use mass::{Mass, mass};
pub use picture::Picture;
pub use sequence::sequence;
pub use shares::{ShareRow, Shares, shares};
pub use tornado::{Tornado, TornadoRow, tornado};
pub use variability::{RowKind, Variability, VariabilityRow, VariabilityRule, variability};

use crate::base::display::count;

/// Why there is no picture.
#[derive(Debug, thiserror::Error)]
pub enum PlotError {
    #[error("the flow graph has {} {what}, and at most {} can be drawn", count(*.found as u64), count(*.limit as u64))]
    GraphTooLarge { what: &'static str, found: usize, limit: usize },
    #[error("an edge of `{flow}` ends at node {node}, which does not exist")]
    NoSuchNode { flow: String, node: usize },
    #[error("the picture would be {width} by {height} pixels, which is too large for a PNG; write it as SVG")]
    PngTooLarge { width: u32, height: u32 },
    #[error("cannot draw the picture: {0}")]
    Drawing(String),
}

impl PlotError {
    fn drawing(cause: impl ToString) -> Self {
        Self::Drawing(cause.to_string())
    }
}
