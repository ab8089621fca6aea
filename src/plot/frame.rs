//! A chart with two axes, and notes that find a place clear of its curves and of each other.

use super::axis::Axis;
use super::canvas::{Align, Canvas, Point, Rect, between};
use super::page::{MARGIN, Page};
use super::palette::{Colour, GRID, LINE, MUTED, WHITE};
use super::text::{LABEL, Style};

const HEIGHT: f64 = 300.0;
const AXIS_TITLE: Style = LABEL.bold().coloured(MUTED);

pub(super) struct Frame {
    pub area: Rect,
    x: Axis,
    y: Axis,
    /// What a note must not cover.
    notes: Vec<Rect>,
    /// What a note had better not cover.
    ink: Vec<Rect>,
}

impl Frame {
    /// Takes the page's next room, with `headroom` left free above the chart, and draws the axes and the grid.
    pub(super) fn new(page: &mut Page, (x, x_title): (Axis, &str), (y, y_title): (Axis, &str), headroom: f64) -> Self {
        let top = page.canvas.text(&AXIS_TITLE.line(y_title), (MARGIN, page.y), Align::Left) + 14.0 + headroom;
        let ticks = y.ticks(HEIGHT, |label| label.height + 8.0);
        let left = MARGIN + ticks.iter().map(|(_, label)| label.width).fold(16.0, f64::max).ceil() + 8.0;
        let area = Rect { left, top, right: page.right() - 20.0, bottom: top + HEIGHT };
        for (part, label) in ticks {
            let y = area.bottom - part * HEIGHT;
            page.canvas.rule((area.left, y), (area.right, y), GRID);
            page.canvas.text_beside(&label, (area.left - 8.0, y), Align::Right);
        }
        bottom_axis(page, area, &x, x_title);
        Self { area, x, y, notes: Vec::new(), ink: Vec::new() }
    }

    pub(super) fn at(&self, (x, y): Point) -> Point {
        (self.area.left + self.x.part(x) * self.area.width(), self.area.bottom - self.y.part(y) * HEIGHT)
    }

    /// The pixels of a curve, without those too close to tell apart.
    pub(super) fn trace(&self, values: impl IntoIterator<Item = Point>) -> Vec<Point> {
        let mut points: Vec<_> = values.into_iter().map(|value| self.at(value)).collect();
        points.dedup_by(|next, kept| (next.0 - kept.0).hypot(next.1 - kept.1) < 0.5);
        points
    }

    pub(super) fn curve(&mut self, canvas: &mut Canvas, points: Vec<Point>, colour: Colour) {
        if let [only] = points[..] {
            canvas.dot(only, 3.0, colour);
        }
        for &[from, to] in points.array_windows() {
            self.avoid(from, to);
        }
        canvas.path(points, colour, 2.2);
    }

    /// Keeps notes off a line.
    pub(super) fn avoid(&mut self, from: Point, to: Point) {
        let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 8.0).ceil().max(1.0);
        let along = (0..=steps as u32).map(|step| between(from, to, f64::from(step) / steps));
        self.ink.extend(along.map(|point| Rect::around(point, 4.0, 4.0)));
    }

    pub(super) fn marker(&mut self, canvas: &mut Canvas, point: Point, colour: Colour) {
        canvas.dot(point, 5.5, WHITE);
        canvas.dot(point, 4.0, colour);
        self.ink.push(Rect::around(point, 9.0, 9.0));
    }

    /// Writes a short label right of a pixel, or as a note if something is there.
    pub(super) fn tag(&mut self, canvas: &mut Canvas, (x, y): Point, label: &str, style: Style) {
        let text = style.line(label);
        let place = Rect::new((x + 7.0, y - text.height / 2.0), text.width, text.height);
        if !self.area.contains(place) || self.notes.iter().chain(&self.ink).any(|other| other.overlaps(place)) {
            return self.note(canvas, (x, y), label, style);
        }
        canvas.text(&text, (place.left, place.top), Align::Left);
        self.notes.push(place);
    }

    /// Writes a note as near to a pixel as there is room, with a leader if that is far. A full chart goes without it.
    pub(super) fn note(&mut self, canvas: &mut Canvas, (x, y): Point, note: &str, style: Style) {
        let text = style.wrap(note, 280.0, 2);
        if text.lines.is_empty() {
            return;
        }
        let Some(place) = self.free_place((x, y), text.width + 6.0, text.height + 2.0) else { return };
        let nearest = (x.clamp(place.left, place.right), y.clamp(place.top, place.bottom));
        let distance = (nearest.0 - x).hypot(nearest.1 - y);
        if distance > 12.0 {
            canvas.path(vec![between((x, y), nearest, 6.0 / distance), nearest], LINE, 0.8);
            self.avoid((x, y), nearest);
        }
        canvas.polygon(place.rounded(3.0), WHITE);
        canvas.text_beside(&text, place.centre(), Align::Centre);
        self.notes.push(place.grown(1.0));
    }

    /// The nearest place around a pixel that covers no note, and if possible no line either.
    fn free_place(&self, (x, y): Point, width: f64, height: f64) -> Option<Rect> {
        const DIRECTIONS: [Point; 8] =
            [(1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 0.0), (-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)];
        let mut over_ink = None;
        for ring in 0..16 {
            let reach = 6.0 + 12.0 * f64::from(ring);
            for (dx, dy) in DIRECTIONS {
                let centre = (x + dx * (reach + width / 2.0), y + dy * (reach + height / 2.0));
                let place = Rect::around(centre, width, height);
                if !self.area.contains(place) || self.notes.iter().any(|note| note.overlaps(place)) {
                    continue;
                }
                if !self.ink.iter().any(|ink| ink.overlaps(place)) {
                    return Some(place);
                }
                over_ink.get_or_insert(place);
            }
        }
        over_ink
    }
}

/// Draws upright grid lines over an area, with their labels and the axis's title below it.
pub(super) fn bottom_axis(page: &mut Page, area: Rect, axis: &Axis, title: &str) {
    for (part, label) in axis.ticks(area.width(), |label| label.width + 20.0) {
        let x = area.left + part * area.width();
        page.canvas.rule((x, area.top), (x, area.bottom + 4.0), GRID);
        let inside = x.min(page.width - 4.0 - label.width / 2.0).max(4.0 + label.width / 2.0);
        page.canvas.text(&label, (inside, area.bottom + 8.0), Align::Centre);
    }
    page.canvas.rule((area.left, area.bottom), (area.right, area.bottom), LINE);
    let title = AXIS_TITLE.wrap(title, area.width(), 2);
    page.y = page.canvas.text(&title, (area.centre().0, area.bottom + 29.0), Align::Centre);
}
