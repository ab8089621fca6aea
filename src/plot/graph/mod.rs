//! The flow graph: a panel for each flow, drawn in layers from top to bottom.
//!
//! The stages are Sugiyama's: `ranks` breaks cycles and gives each node its row, `columns` threads the edges through
//! the rows, `order` removes crossings, `place` finds each column's x, and `layout` turns that into boxes and curves.
//! No box overlaps another, no edge runs through a box, and the main scenario runs straight down.

mod boxes;
mod columns;
mod layout;
mod order;
mod panel;
mod place;
mod ranks;
#[cfg(test)]
mod tests;

use super::axis::positive_range;
use super::canvas::{Align, Canvas, Rect};
use super::page::{Key, MARGIN, Page, WIDTH};
use super::palette::LINE;
use super::text::{LABEL, SMALL};
use super::{Picture, PlotError};
use crate::base::display::number;
use boxes::Shading;
use panel::{BACK, Panel};

const MAX_NODES: usize = 600;
const MAX_EDGES: usize = 3000;
const PANEL_GAP: f64 = 12.0;

#[derive(Clone, Debug, Default)]
pub struct FlowGraph {
    pub title: String,
    pub flows: Vec<Flow>,
    /// What stands below it, if anything.
    pub notes: Vec<String>,
}

/// The session, or one use case.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub name: String,
    /// How it comes, if it starts by itself.
    pub interrupts: Option<String>,
    /// The start, and then the others in source order, so that the main scenario comes first.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// A step's label starts with its actor and a colon.
    pub label: String,
    /// The expected number in a use.
    pub visits: f64,
    /// Where that is an estimate.
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Start,
    Stimulus,
    Observation,
    /// Without a label it is a small diamond: a choice that several steps lead to.
    State,
    Call,
    /// Where lanes part. Each edge from it is taken.
    Fork,
    /// Where they meet. It has the visits of a lane, and does not show them.
    Join,
    End,
}

#[derive(Clone, Debug, Default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// The part of the visits to `from` that go this way.
    pub probability: f64,
    /// Where that is an estimate.
    pub interval: Option<[f64; 2]>,
    /// The branch's title. It may be empty.
    pub label: String,
}

impl Flow {
    /// How often an edge is taken in a use.
    fn traffic(&self, edge: &Edge) -> f64 {
        (self.nodes[edge.from].visits * edge.probability).max(0.0)
    }
}

/// Draws up to 600 nodes and 3,000 edges, counted over all flows, and refuses more.
pub fn flow_graph(graph: &FlowGraph) -> Result<Picture, PlotError> {
    check(&graph.flows)?;
    let is_estimated = graph.flows.iter().flat_map(|flow| &flow.edges).any(|edge| edge.interval.is_some());
    let unless = if is_estimated { "all simulated uses took it and it is over 99%" } else { "that is 100%" };
    let subtitle =
        &format!("Each box gives its expected visits in one use. An edge gives its probability unless {unless}.");
    let panels: Vec<_> = graph.flows.iter().map(Panel::new).collect();
    let width = panels.iter().map(|panel| panel.width + 2.0 * MARGIN).fold(WIDTH, f64::max);
    let mut page = Page::with_width(&graph.title, subtitle, width);
    if panels.is_empty() {
        return page.empty();
    }
    let shading = Shading::new(graph.flows.iter().flat_map(|flow| &flow.nodes).map(|node| node.visits));
    let traffic = graph.flows.iter().flat_map(|flow| flow.edges.iter().map(|edge| flow.traffic(edge)));
    let busiest = positive_range(traffic).map_or(1.0, |(_, max)| max);
    legend(&mut page, &shading);

    // Panels keep their order, fill each row and are stretched to its width.
    let room = width - 2.0 * MARGIN;
    let taken = |row: &[Panel]| row.iter().map(|panel| panel.width + PANEL_GAP).sum::<f64>() - PANEL_GAP;
    let mut rest = panels.as_slice();
    while !rest.is_empty() {
        let fitting = (2..=rest.len()).take_while(|&count| taken(&rest[..count]) <= room).last().unwrap_or(1);
        let (row, later) = rest.split_at(fitting);
        rest = later;
        let stretch = (room - taken(row)) / row.len() as f64;
        let height = row.iter().map(|panel| panel.height).fold(0.0, f64::max).ceil();
        let mut x = MARGIN;
        for panel in row {
            panel.draw(&mut page.canvas, Rect::new((x, page.y), panel.width + stretch, height), &shading, busiest);
            x += panel.width + stretch + PANEL_GAP;
        }
        page.y += height + PANEL_GAP;
    }
    for note in &graph.notes {
        page.footnote(note);
    }
    page.finish()
}

/// Draws one flow at its own size, with no title or legend.
pub fn flow_panel(flow: &Flow) -> Result<Picture, PlotError> {
    check(std::slice::from_ref(flow))?;
    let panel = Panel::new(flow);
    let mut canvas = Canvas::default();
    let busiest = positive_range(flow.edges.iter().map(|edge| flow.traffic(edge))).map_or(1.0, |(_, max)| max);
    let shading = Shading::new(flow.nodes.iter().map(|node| node.visits));
    panel.draw(&mut canvas, Rect::new((1.0, 1.0), panel.width, panel.height), &shading, busiest);
    canvas.finish(&LABEL.line(&flow.name), panel.width + 2.0, panel.height + 2.0)
}

/// Refuses flows that are too large to draw, or that have an edge to nowhere.
fn check(flows: &[Flow]) -> Result<(), PlotError> {
    let nodes = flows.iter().map(|flow| flow.nodes.len()).sum();
    if nodes > MAX_NODES {
        return Err(PlotError::GraphTooLarge { what: "nodes", found: nodes, limit: MAX_NODES });
    }
    let edges = flows.iter().map(|flow| flow.edges.len()).sum();
    if edges > MAX_EDGES {
        return Err(PlotError::GraphTooLarge { what: "edges", found: edges, limit: MAX_EDGES });
    }
    for flow in flows {
        if let Some(node) = flow.edges.iter().map(|edge| edge.from.max(edge.to)).find(|&n| n >= flow.nodes.len()) {
            return Err(PlotError::NoSuchNode { flow: flow.name.clone(), node });
        }
    }
    Ok(())
}

fn legend(page: &mut Page, shading: &Shading) {
    const SWATCHES: u32 = 24;
    const SWATCH: f64 = 5.0;
    let y = page.y + 7.0;
    let (least, most) = shading.range();
    let name = LABEL.line("Visits (log scale)");
    let least = SMALL.line(&least);
    let most = SMALL.line(&number(most));
    let right = WIDTH - MARGIN - most.width - 5.0;
    let left = right - f64::from(SWATCHES) * SWATCH;
    page.canvas.text_beside(&name, (left - least.width - 15.0, y), Align::Right);
    page.canvas.text_beside(&least, (left - 5.0, y), Align::Right);
    page.canvas.text_beside(&most, (right + 5.0, y), Align::Left);
    for swatch in (0..SWATCHES).map(f64::from) {
        // Each swatch reaches the right end, so that no seam shows between two.
        let area = Rect { left: left + swatch * SWATCH, top: y - 5.5, right, bottom: y + 5.5 };
        page.canvas.rect(area, Shading::shade(swatch / f64::from(SWATCHES - 1)));
    }
    page.legend([(Key::Line(LINE), "Onward (wider is busier)"), (Key::Line(BACK), "Back to an earlier step")]);
}
