//! How a node and an edge's label look, and how much room they take.

use super::{Edge, Node, NodeKind};
use crate::base::display::{number, number_within, percent, percent_within};
use crate::plot::axis::positive_range;
use crate::plot::canvas::{Align, Canvas, Point, Rect};
use crate::plot::palette::{BLUE, Colour, INK, LINE, MUTED, WHITE, tint};
use crate::plot::text::{LABEL, SMALL, Style, Text};

/// Text that is wider than this takes two lines.
const SNUG: f64 = 112.0;
const MAX_TEXT: f64 = 190.0;
const PADDING: f64 = 8.0;
const START: f64 = 14.0;
const JUNCTION: f64 = 20.0;
/// Small print that can be read on the darkest shade.
const PRINT: Style = Style { size: 9.0, bold: false, colour: Colour(0x2F, 0x3B, 0x4C) };

/// Shades on a log scale, all pale enough for dark text.
pub(super) struct Shading {
    least: f64,
    most: f64,
    /// Whether some visits are rarer than `least`.
    cut: bool,
}

impl Shading {
    /// Spans one to four decades: one very rare node must not make all the others look alike.
    pub(super) fn new(visits: impl Iterator<Item = f64>) -> Self {
        let (rarest, most) = positive_range(visits).unwrap_or((1.0, 1.0));
        let least = rarest.max(most * 1e-4).min(most * 0.1);
        Self { least, most, cut: rarest < least }
    }

    /// The label of the palest shade, and the visits of the darkest.
    pub(super) fn range(&self) -> (String, f64) {
        (format!("{}{}", if self.cut { "≤ " } else { "" }, number(self.least)), self.most)
    }

    pub(super) fn shade(part: f64) -> Colour {
        tint(Colour(0x0B, 0x84, 0xD0), 0.04 + 0.44 * part * part.sqrt())
    }

    fn fill(&self, visits: f64) -> Colour {
        let part = (visits / self.least).ln() / (self.most / self.least).ln();
        if visits > 0.0 && !part.is_nan() { Self::shade(part.clamp(0.0, 1.0)) } else { WHITE }
    }
}

/// A step has its actor and its visits above its text. Any other node has its visits beside its name.
pub(super) struct NodeBox<'a> {
    node: &'a Node,
    actor: Text,
    text: Text,
    visits: Text,
}

impl<'a> NodeBox<'a> {
    pub(super) fn new(node: &'a Node) -> Self {
        let (actor, text) = match (node.kind, node.label.split_once(": ")) {
            (NodeKind::Stimulus | NodeKind::Observation, Some(both)) => both,
            _ => ("", &*node.label),
        };
        let style = if matches!(node.kind, NodeKind::State | NodeKind::Call | NodeKind::Fork | NodeKind::Join) {
            LABEL.bold()
        } else {
            LABEL
        };
        let visits = PRINT.line(&match node.interval {
            _ if node.kind == NodeKind::Join => String::new(),
            _ if node.visits.is_nan() => "?".to_string(),
            Some(interval) => format!("{}×", number_within(node.visits, interval)),
            None => format!("{}×", number(node.visits)),
        });
        Self { node, actor: PRINT.bold().wrap(actor, SNUG, 1), text: style.compact(text, SNUG, MAX_TEXT), visits }
    }

    fn is_step(&self) -> bool {
        matches!(self.node.kind, NodeKind::Stimulus | NodeKind::Observation)
    }

    pub(super) fn is_start(&self) -> bool {
        self.node.kind == NodeKind::Start
    }

    fn is_junction(&self) -> bool {
        self.node.kind == NodeKind::State && self.text.lines.is_empty()
    }

    pub(super) fn size(&self) -> Point {
        let Self { actor, text, visits, .. } = self;
        match self.node.kind {
            NodeKind::Start => (START, START),
            _ if self.is_junction() => (JUNCTION, JUNCTION),
            _ if self.is_step() => {
                let width = text.width.max(actor.width + 10.0 + visits.width);
                (width + 2.0 * PADDING, visits.height + text.height + 9.0)
            }
            _ => (text.width + 7.0 + visits.width + 3.0 * PADDING, text.height.max(visits.height) + 12.0),
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Rect, shading: &Shading) {
        let Rect { left, top, right, bottom } = area;
        let (centre, middle) = area.centre();
        let fill = shading.fill(self.node.visits);
        let border = if self.node.visits > 0.0 { tint(BLUE, 0.75) } else { LINE };
        match self.node.kind {
            NodeKind::Start => return canvas.dot(area.centre(), START / 2.0, INK),
            NodeKind::Stimulus => canvas.outlined(area.rounded(1.0), fill, MUTED, 1.0),
            NodeKind::Observation => canvas.outlined(area.rounded(8.0), fill, border, 1.0),
            NodeKind::End => canvas.outlined(area.rounded(12.0), fill, INK, 1.8),
            NodeKind::State if self.is_junction() => {
                let corners = vec![(left, middle), (centre, top), (right, middle), (centre, bottom)];
                return canvas.outlined(corners, fill, INK, 1.2);
            }
            NodeKind::State => {
                let near = left + PADDING;
                let far = right - PADDING;
                let corners =
                    vec![(left, middle), (near, top), (far, top), (right, middle), (far, bottom), (near, bottom)];
                canvas.outlined(corners, fill, INK, 1.2);
            }
            NodeKind::Fork | NodeKind::Join => {
                canvas.rect(area, fill);
                for y in [top + 1.0, bottom - 1.0] {
                    canvas.path(vec![(left, y), (right, y)], INK, 2.6);
                }
            }
            NodeKind::Call => {
                canvas.outlined(area.rounded(1.0), fill, INK, 1.0);
                for x in [left + 5.0, right - 5.0] {
                    canvas.path(vec![(x, top), (x, bottom)], INK, 1.0);
                }
            }
        }
        if self.is_step() {
            canvas.text(&self.actor, (left + PADDING, top + 4.0), Align::Left);
            let below = canvas.text(&self.visits, (right - PADDING, top + 4.0), Align::Right);
            canvas.text(&self.text, (left + PADDING, below), Align::Left);
        } else {
            canvas.text_beside(&self.text, (left + 1.5 * PADDING, middle), Align::Left);
            canvas.text_beside(&self.visits, (right - 1.5 * PADDING, middle + 0.5), Align::Right);
        }
    }
}

/// An edge's probability, above its branch's title.
pub(super) struct EdgeLabel {
    probability: Text,
    title: Text,
}

impl EdgeLabel {
    pub(super) fn new(edge: &Edge) -> Self {
        let probability = match edge.probability {
            p if (p - 1.0).abs() <= 1e-12 && edge.interval.is_none_or(|[low, _]| low > 0.99) => String::new(),
            p if p.is_nan() => "?".to_string(),
            p => edge.interval.map_or_else(|| percent(p), |interval| percent_within(p, interval)),
        };
        let title = SMALL.compact(&edge.label, SNUG, MAX_TEXT - 30.0);
        Self { probability: SMALL.bold().coloured(INK).line(&probability), title }
    }

    pub(super) fn size(&self) -> Point {
        match self.probability.height + self.title.height {
            0.0 => (0.0, 0.0),
            height => (self.probability.width.max(self.title.width), height + 2.0),
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let below = canvas.text(&self.probability, (area.centre().0, area.top + 1.0), Align::Centre);
        canvas.text(&self.title, (area.centre().0, below), Align::Centre);
    }
}
