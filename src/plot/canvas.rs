//! A list of shapes in pixels, which plotters writes as SVG once the picture's size is known.

use plotters::prelude::{Color, DrawingBackend, FontStyle, IntoFont, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::{Colour, WHITE};
use super::text::Text;
use super::{Picture, PlotError};

pub(super) type Point = (f64, f64);

const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// Plotters takes whole coordinates, so curves are smooth only if its unit is a fraction of a pixel.
const UNITS_PER_PIXEL: f64 = 10.0;
/// Plotters divides every font size by this.
const FONT_SCALE: f64 = 1.24;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub(super) fn new((left, top): Point, width: f64, height: f64) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub(super) fn around((x, y): Point, width: f64, height: f64) -> Self {
        Self::new((x - width / 2.0, y - height / 2.0), width, height)
    }

    pub(super) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(super) fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub(super) fn centre(self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    pub(super) fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.left <= other.left && other.right <= self.right && self.top <= other.top && other.bottom <= self.bottom
    }

    /// The outline with its corners rounded.
    pub(super) fn rounded(self, radius: f64) -> Vec<Point> {
        let Self { left, top, right, bottom } = self.grown(-radius);
        let mut outline = Vec::new();
        for (quarter, (x, y)) in (0..).zip([(right, bottom), (left, bottom), (left, top), (right, top)]) {
            // Six steps of 15 degrees make a corner.
            for step in 0..=6 {
                let (sin, cos) = (f64::from(quarter * 6 + step) * 15.0).to_radians().sin_cos();
                outline.push((x + radius * cos, y + radius * sin));
            }
        }
        outline
    }
}

/// Which part of a text lies at the given x.
#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

enum Shape {
    Fill { points: Vec<Point>, colour: Colour },
    Stroke { points: Vec<Point>, colour: Colour, width: f64 },
    Dot { centre: Point, radius: f64, colour: Colour },
    Text { text: Text, top: Point, align: Align },
}

/// Later shapes cover earlier ones.
#[derive(Default)]
pub(super) struct Canvas {
    shapes: Vec<Shape>,
}

impl Canvas {
    pub(super) fn polygon(&mut self, points: Vec<Point>, colour: Colour) {
        self.shapes.push(Shape::Fill { points, colour });
    }

    pub(super) fn rect(&mut self, Rect { left, top, right, bottom }: Rect, colour: Colour) {
        self.polygon(vec![(left, top), (right, top), (right, bottom), (left, bottom)], colour);
    }

    pub(super) fn outlined(&mut self, mut outline: Vec<Point>, fill: Colour, border: Colour, width: f64) {
        self.polygon(outline.clone(), fill);
        // Going round past the start closes the last corner.
        outline.extend_from_within(..2);
        self.path(outline, border, width);
    }

    pub(super) fn path(&mut self, points: Vec<Point>, colour: Colour, width: f64) {
        self.shapes.push(Shape::Stroke { points, colour, width });
    }

    /// A thin upright or level line, moved to the middle of a pixel so that it stays sharp.
    pub(super) fn rule(&mut self, from: Point, to: Point, colour: Colour) {
        self.path([from, to].map(|(x, y)| (x.floor() + 0.5, y.floor() + 0.5)).to_vec(), colour, 1.0);
    }

    pub(super) fn dashed(&mut self, from: Point, to: Point, colour: Colour, width: f64) {
        let dashes = ((to.0 - from.0).hypot(to.1 - from.1) / 8.0).ceil();
        for dash in 0..dashes as u32 {
            let ends = [0.0, 0.6].map(|part| between(from, to, (f64::from(dash) + part) / dashes));
            self.path(ends.to_vec(), colour, width);
        }
    }

    /// An interval along one axis, with a cap that reaches so far to each side at both ends.
    pub(super) fn whisker(&mut self, from: Point, to: Point, cap: f64) {
        let (dx, dy) = if from.1 == to.1 { (0.0, cap) } else { (cap, 0.0) };
        self.path(vec![from, to], super::palette::INK, 1.0);
        for (x, y) in [from, to] {
            self.path(vec![(x - dx, y - dy), (x + dx, y + dy)], super::palette::INK, 1.0);
        }
    }

    pub(super) fn dot(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.shapes.push(Shape::Dot { centre, radius, colour });
    }

    /// An arrowhead that points along the unit vector `(dx, dy)`.
    pub(super) fn arrowhead(&mut self, (x, y): Point, (dx, dy): Point, length: f64, colour: Colour) {
        let corner = |side: f64| (x - length * (dx + side * dy), y - length * (dy - side * dx));
        self.polygon(vec![(x, y), corner(0.55), corner(-0.55)], colour);
    }

    /// Draws text downwards from `top`, and gives the y below it.
    pub(super) fn text(&mut self, text: &Text, (x, top): Point, align: Align) -> f64 {
        self.shapes.push(Shape::Text { text: text.clone(), top: (x, top), align });
        top + text.height
    }

    /// Draws text with its middle at the height of `y`.
    pub(super) fn text_beside(&mut self, text: &Text, (x, y): Point, align: Align) {
        self.text(text, (x, y - text.height / 2.0), align);
    }

    /// Draws text on white, so that no line runs through it.
    pub(super) fn text_on_white(&mut self, text: &Text, (x, top): Point, align: Align) -> f64 {
        let left = match align {
            Align::Left => x,
            Align::Centre => x - text.width / 2.0,
            Align::Right => x - text.width,
        };
        self.rect(Rect::new((left - 2.0, top), text.width + 4.0, text.height), WHITE);
        self.text(text, (x, top), align)
    }

    pub(super) fn finish(self, title: &Text, width: f64, height: f64) -> Result<Picture, PlotError> {
        let width = width.ceil();
        let height = height.ceil();
        let size = units((width, height));
        let mut drawn = String::new();
        let mut backend = SVGBackend::with_string(&mut drawn, (size.0 as u32, size.1 as u32));
        backend.draw_rect((0, 0), size, &WHITE, true).map_err(PlotError::drawing)?;
        for shape in &self.shapes {
            shape.draw(&mut backend)?;
        }
        backend.present().map_err(PlotError::drawing)?;
        drop(backend);
        // Plotters' own first line would make one unit a pixel.
        let body = drawn.split_once('\n').map_or("", |(_, body)| body);
        let name = quick_xml::escape::escape(title.lines.join(" "));
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {} {}\" \
             role=\"img\" aria-label=\"{name}\" stroke-linejoin=\"round\">\n{body}",
            size.0, size.1
        );
        Ok(Picture::new(svg, width as u32, height as u32))
    }
}

impl Shape {
    fn draw(&self, backend: &mut SVGBackend) -> Result<(), PlotError> {
        let length = |pixels: f64| (pixels * UNITS_PER_PIXEL).round() as u32;
        let drawn = match self {
            Self::Fill { points, colour } => backend.fill_polygon(points.iter().copied().map(units), colour),
            Self::Stroke { points, colour, width } => {
                backend.draw_path(points.iter().copied().map(units), &colour.stroke_width(length(*width)))
            }
            Self::Dot { centre, radius, colour } => backend.draw_circle(units(*centre), length(*radius), colour, true),
            Self::Text { text, top, align } => return draw_text(backend, text, *top, *align),
        };
        drawn.map_err(PlotError::drawing)
    }
}

fn draw_text(backend: &mut SVGBackend, text: &Text, (x, top): Point, align: Align) -> Result<(), PlotError> {
    let style = text.style;
    let weight = if style.bold { FontStyle::Bold } else { FontStyle::Normal };
    let anchor = match align {
        Align::Left => HPos::Left,
        Align::Centre => HPos::Center,
        Align::Right => HPos::Right,
    };
    let font = (FONT_FAMILY, style.size * UNITS_PER_PIXEL * FONT_SCALE, weight).into_font();
    let font = font.color(&style.colour).pos(Pos::new(anchor, VPos::Top));
    for (row, line) in text.lines.iter().enumerate() {
        // Plotters puts the baseline 0.76 em down; it belongs 0.35 em below the middle of the line.
        let y = top + (row as f64 + 0.5) * style.line_height() - 0.41 * style.size;
        backend.draw_text(line, &font, units((x, y))).map_err(PlotError::drawing)?;
    }
    Ok(())
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS_PER_PIXEL).round() as i32, (y * UNITS_PER_PIXEL).round() as i32)
}

/// The point that lies `part` of the way.
pub(super) fn between(from: Point, to: Point, part: f64) -> Point {
    (from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part)
}
