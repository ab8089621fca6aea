//! One flow, laid out under its heading.

use super::Flow;
use super::boxes::{EdgeLabel, NodeBox, Shading};
use super::columns::Course;
use super::layout::{ARROW, Layout};
use crate::plot::canvas::{Align, Canvas, Point, Rect};
use crate::plot::palette::{BORDER, Colour, LINE, WHITE, tint};
use crate::plot::text::{BODY, LABEL, Text};

/// The colour of the edges that go back.
pub(super) const BACK: Colour = Colour(0xDB, 0x9A, 0x2E);
const INTERRUPT: Colour = Colour(0x9B, 0x3D, 0x7A);
const PADDING: f64 = 14.0;

pub(super) struct Panel<'a> {
    flow: &'a Flow,
    heading: Text,
    /// How it comes, if it is an interrupt.
    rule: Text,
    nodes: Vec<NodeBox<'a>>,
    labels: Vec<EdgeLabel>,
    pub layout: Layout,
    pub width: f64,
    pub height: f64,
}

impl<'a> Panel<'a> {
    pub(super) fn new(flow: &'a Flow) -> Self {
        let nodes: Vec<_> = flow.nodes.iter().map(NodeBox::new).collect();
        let labels: Vec<_> = flow.edges.iter().map(EdgeLabel::new).collect();
        let node_sizes: Vec<_> = nodes.iter().map(NodeBox::size).collect();
        let label_sizes: Vec<_> = labels.iter().map(EdgeLabel::size).collect();
        let layout = Layout::new(flow, &node_sizes, &label_sizes);
        let heading = BODY.bold().wrap(&flow.name, layout.width.max(230.0), 2);
        let rule = LABEL.coloured(INTERRUPT).wrap(flow.interrupts.as_deref().unwrap_or(""), layout.width.max(200.0), 6);
        let width = (layout.width.max(heading.width).max(rule.width) + 2.0 * PADDING).ceil();
        let height = heading.height + rule.height + layout.height + 2.0 * PADDING;
        Self { flow, heading, rule, nodes, labels, layout, width, height }
    }

    /// Draws the panel in an area that is at least as large. An edge with the `busiest` traffic is the widest.
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Rect, shading: &Shading, busiest: f64) {
        match self.flow.interrupts {
            Some(_) => canvas.outlined(area.rounded(7.0), tint(INTERRUPT, 0.04), tint(INTERRUPT, 0.6), 1.5),
            None => canvas.outlined(area.rounded(7.0), WHITE, BORDER, 1.0),
        }
        let below = canvas.text(&self.heading, (area.left + PADDING, area.top + 10.0), Align::Left);
        let top = canvas.text(&self.rule, (area.left + PADDING, below), Align::Left) + 4.0;
        let left = area.centre().0 - self.layout.width / 2.0;
        let moved = |(x, y): Point| (left + x, top + y);
        let moved_box = |area: Rect| Rect::new(moved((area.left, area.top)), area.width(), area.height());

        // The ways back go underneath, since they merge into the onward edges.
        for back in [true, false] {
            for curve in self.layout.curves.iter().filter(|curve| (curve.course != Course::Down) == back) {
                let points: Vec<_> = curve.points.iter().copied().map(moved).collect();
                let width = 0.9 + 2.6 * (curve.traffic / busiest).min(1.0).sqrt();
                if curve.course == Course::Up && points[0].1 - points[1].1 > 30.0 {
                    // No edge joins beside a layer's top.
                    canvas.arrowhead((points[1].0, points[1].1 + 6.0), (0.0, -1.0), 6.0 + width, BACK);
                }
                canvas.path(points, if back { BACK } else { LINE }, width);
            }
        }
        let mut entered = vec![false; self.nodes.len()];
        for edge in &self.flow.edges {
            entered[edge.to] = true;
        }
        for ((node, &place), entered) in self.nodes.iter().zip(&self.layout.nodes).zip(entered) {
            let place = moved_box(place);
            if self.flow.interrupts.is_some() && node.is_start() {
                bolt(canvas, place.centre());
            } else {
                node.draw(canvas, place, shading);
            }
            if entered {
                canvas.arrowhead((place.centre().0, place.top), (0.0, 1.0), ARROW + 1.0, LINE);
            }
        }
        for (label, place) in self.labels.iter().zip(&self.layout.labels) {
            if let Some(place) = *place {
                label.draw(canvas, moved_box(place));
            }
        }
    }
}

/// Where an interrupt starts.
fn bolt(canvas: &mut Canvas, (x, y): Point) {
    let corners = [(4.0, -9.0), (-6.0, 2.0), (-1.0, 2.0), (-3.0, 10.0), (7.0, -2.0), (1.5, -2.0)];
    canvas.polygon(corners.map(|(right, down)| (x + right, y + down)).to_vec(), INTERRUPT);
}
