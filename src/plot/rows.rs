//! The labelled rows of a horizontal bar chart.

use super::canvas::{Align, Rect};
use super::page::{MARGIN, Page};
use super::text::{BODY, SMALL};

const MAX_LABEL_WIDTH: f64 = 340.0;

/// Draws each row's label and detail, and gives the area right of them with the y of each row's middle.
pub(super) fn rows<'a>(
    page: &mut Page,
    labels: impl Iterator<Item = (&'a str, &'a str)>,
    bars: f64,
) -> (Rect, Vec<f64>) {
    let wrap = |(label, detail)| (BODY.wrap(label, MAX_LABEL_WIDTH, 2), SMALL.wrap(detail, MAX_LABEL_WIDTH, 1));
    let labels: Vec<_> = labels.map(wrap).collect();
    let right = MARGIN + labels.iter().map(|(label, detail)| label.width.max(detail.width)).fold(0.0, f64::max).ceil();
    let mut area = Rect { left: right + 12.0, top: page.y, right: page.right(), bottom: page.y };
    let mut middles = Vec::new();
    for (label, detail) in &labels {
        let text = label.height + detail.height;
        let height = f64::max(text + 7.0, bars + 10.0);
        let below = page.canvas.text(label, (right, area.bottom + (height - text) / 2.0), Align::Right);
        page.canvas.text(detail, (right, below), Align::Right);
        middles.push((area.bottom + height / 2.0).round());
        area.bottom += height;
    }
    area.bottom += 2.0;
    (area, middles)
}
