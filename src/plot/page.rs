//! What every picture shares, from top to bottom: a heading, a legend, the drawing and its footnotes.

use super::canvas::{Align, Canvas, Point, Rect};
use super::palette::{Colour, MUTED};
use super::text::{BODY, LABEL, TITLE, Text};
use super::{Picture, PlotError};

pub(super) const WIDTH: f64 = 860.0;
pub(super) const MARGIN: f64 = 24.0;

/// How the legend shows a series.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Area(Colour),
    Line(Colour),
    Dashed(Colour),
    Dot(Colour),
}

pub(super) struct Page {
    pub canvas: Canvas,
    pub width: f64,
    /// The top of the room that is still free.
    pub y: f64,
    title: Text,
}

impl Page {
    pub(super) fn new(title: &str, subtitle: &str) -> Self {
        Self::with_width(title, subtitle, WIDTH)
    }

    pub(super) fn with_width(title: &str, subtitle: &str, width: f64) -> Self {
        let mut canvas = Canvas::default();
        let title = TITLE.wrap(title, WIDTH - 2.0 * MARGIN, 2);
        let subtitle = BODY.coloured(MUTED).wrap(subtitle, WIDTH - 2.0 * MARGIN, 2);
        let y = canvas.text(&title, (MARGIN, 20.0), Align::Left);
        let y = canvas.text(&subtitle, (MARGIN, y + 3.0), Align::Left);
        Self { canvas, width, y: y + 14.0, title }
    }

    pub(super) fn right(&self) -> f64 {
        self.width - MARGIN
    }

    pub(super) fn legend<'a>(&mut self, entries: impl IntoIterator<Item = (Key, &'a str)>) {
        let mut x = MARGIN;
        let mut row_height = 0.0;
        for (key, name) in entries {
            let name = LABEL.wrap(name, 360.0, 2);
            if x + 24.0 + name.width > self.right() {
                self.y += row_height;
                x = MARGIN;
                row_height = 0.0;
            }
            key.draw(&mut self.canvas, (x + 9.0, self.y + 7.0));
            self.canvas.text(&name, (x + 24.0, self.y), Align::Left);
            x += name.width + 44.0;
            row_height = f64::max(row_height, name.height.max(14.0) + 6.0);
        }
        self.y += row_height + 6.0;
    }

    pub(super) fn footnote(&mut self, note: &str) {
        let note = LABEL.coloured(MUTED).wrap(note, WIDTH - 2.0 * MARGIN, 3);
        self.y = self.canvas.text(&note, (MARGIN, self.y + 8.0), Align::Left);
    }

    /// Ends a picture that has no data, and says so.
    pub(super) fn empty(mut self) -> Result<Picture, PlotError> {
        self.footnote("There is nothing to draw.");
        self.finish()
    }

    pub(super) fn finish(self) -> Result<Picture, PlotError> {
        self.canvas.finish(&self.title, self.width, self.y + 18.0)
    }
}

impl Key {
    fn draw(self, canvas: &mut Canvas, (x, y): Point) {
        match self {
            Self::Area(colour) => canvas.polygon(Rect::around((x, y), 18.0, 11.0).rounded(2.0), colour),
            Self::Line(colour) => canvas.path(vec![(x - 9.0, y), (x + 9.0, y)], colour, 2.5),
            Self::Dashed(colour) => canvas.dashed((x - 9.0, y), (x + 11.0, y), colour, 1.5),
            Self::Dot(colour) => canvas.dot((x, y), 4.0, colour),
        }
    }
}
