//! The probability that the most likely scenarios cover.

use super::axis::Axis;
use super::frame::Frame;
use super::page::Page;
use super::palette::{BLUE, INK};
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::{counted, number, percent};

const LEVELS: [f64; 3] = [0.5, 0.9, 0.99];
/// With more scenarios, the steep start of the curve needs a log scale.
const MAX_LINEAR: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Mass {
    pub title: String,
    pub subtitle: String,
    /// `cumulative[k - 1]` is the probability that the k most likely scenarios cover.
    pub cumulative: Vec<f64>,
}

/// Draws the curve, and marks its end and where it reaches 50%, 90% and 99%.
pub fn mass(data: &Mass) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let points = || data.cumulative.iter().zip(1u32..).filter(|(p, _)| p.is_finite()).map(|(&p, k)| (f64::from(k), p));
    let Some(end) = points().last() else { return page.empty() };
    let is_logarithmic = data.cumulative.len() > MAX_LINEAR;
    let x = if is_logarithmic {
        (Axis::log(1.0, end.0, number), "Scenarios, most likely first (log scale)")
    } else {
        (Axis::counts(0.0, end.0), "Scenarios, most likely first")
    };
    let mut frame = Frame::new(&mut page, x, (Axis::linear(1.0, percent), "Share of uses covered"), 0.0);
    // A log scale has no place for the origin.
    let curve =
        if is_logarithmic { frame.trace(points()) } else { frame.trace([(0.0, 0.0)].into_iter().chain(points())) };
    frame.curve(&mut page.canvas, curve, BLUE);

    // A sum of floats may fall short of a level that it truly reaches.
    let reached = LEVELS.iter().filter_map(|level| points().find(|point| point.1 >= level - 1e-12));
    let mut marks: Vec<_> = reached.chain([end]).collect();
    marks.dedup();
    for &mark in &marks {
        frame.marker(&mut page.canvas, frame.at(mark), if mark == end { INK } else { BLUE });
    }
    for &mark in marks.iter().rev() {
        let note = format!("{}: {}", counted(mark.0 as u64, "scenario"), percent(mark.1));
        frame.note(&mut page.canvas, frame.at(mark), &note, if mark == end { LABEL.bold() } else { LABEL });
    }
    page.finish()
}
