//! The tests that a claim takes, against the reliability that it claims.

use super::axis::{Axis, positive_range};
use super::canvas::Point;
use super::frame::Frame;
use super::page::{Key, Page};
use super::palette::{self, INK, LINE};
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::number;

#[derive(Clone, Debug, Default)]
pub struct Effort {
    pub title: String,
    pub subtitle: String,
    /// A name and its points, each a probability of failure and a number of tests.
    pub curves: Vec<(String, Vec<(f64, f64)>)>,
    /// The user's own plan: a point and its label.
    pub mark: Option<(f64, f64, String)>,
}

/// Draws a curve for each confidence. A point that a log scale cannot hold is left out.
pub fn effort(data: &Effort) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let drawable = |&(failure, tests): &Point| failure > 0.0 && failure <= 1.0 && tests > 0.0 && tests.is_finite();
    let mark = data.mark.as_ref().map(|(x, y, label)| ((*x, *y), label)).filter(|(point, _)| drawable(point));
    let mut points: Vec<Point> = data.curves.iter().flat_map(|(_, points)| points).copied().filter(drawable).collect();
    if let Some((point, _)) = mark {
        points.push(point);
    }
    let Some((least, most)) = positive_range(points.iter().map(|&(failure, _)| failure)) else { return page.empty() };
    let Some((fewest, most_tests)) = positive_range(points.iter().map(|&(_, tests)| tests)) else {
        return page.empty();
    };

    page.legend(data.curves.iter().enumerate().map(|(i, (name, _))| (Key::Line(palette::series(i)), name.as_str())));
    let x = (Axis::nines(least, most), "Reliability to be shown");
    let y = (Axis::log(fewest, most_tests, number), "Tests needed (log scale)");
    let mut frame = Frame::new(&mut page, x, y, 0.0);
    for (i, (_, points)) in data.curves.iter().enumerate() {
        frame.curve(&mut page.canvas, frame.trace(points.iter().copied().filter(drawable)), palette::series(i));
    }
    if let Some((plan, label)) = mark {
        let point = frame.at(plan);
        for foot in [(frame.area.left, point.1), (point.0, frame.area.bottom)] {
            page.canvas.dashed(point, foot, LINE, 1.0);
            frame.avoid(point, foot);
        }
        frame.marker(&mut page.canvas, point, INK);
        frame.note(&mut page.canvas, point, label, LABEL.bold());
    }
    page.finish()
}
