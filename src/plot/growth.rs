//! The lower bound on reliability as tests accumulate. A bound that is written out is rounded down.

use super::axis::{Axis, positive_range};
use super::frame::Frame;
use super::page::{Key, Page};
use super::palette::{BLUE, GREEN, RED, tint};
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::{counted, percent_down};

#[derive(Clone, Debug, Default)]
pub struct Growth {
    pub title: String,
    pub subtitle: String,
    /// Numbers of tests in rising order, each with the lower bound that they give.
    pub points: Vec<(u64, f64)>,
    /// The number of tests at each failure.
    pub failures: Vec<u64>,
    pub target: Option<f64>,
}

/// Draws the bound on a scale of nines, with the target and the failures.
pub fn growth(data: &Growth) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let is_probability = |p: &f64| (0.0..=1.0).contains(p);
    let points = || data.points.iter().copied().filter(|(_, bound)| is_probability(bound));
    let Some((tests, bound)) = points().next_back() else { return page.empty() };
    let target = data.target.filter(is_probability);

    let failures = counted(data.failures.len() as u64, "failure");
    let target_name = target.map(|target| format!("Target {}", percent_down(target, 6)));
    let mut keys = vec![(Key::Line(BLUE), "Lower bound")];
    if let Some(name) = &target_name {
        keys.push((Key::Dashed(GREEN), name));
    }
    if !data.failures.is_empty() {
        keys.push((Key::Dot(RED), &failures));
    }
    page.legend(keys);
    let reliabilities = points().map(|(_, bound)| bound).chain(target);
    let (least, most) = positive_range(reliabilities.map(|reliability| 1.0 - reliability)).unwrap_or((0.1, 1.0));
    let last = points().map(|(tests, _)| tests).chain(data.failures.iter().copied()).max().unwrap_or(tests);
    // The target is often a round number of nines, and would lie on the chart's edge.
    let y = (Axis::nines(least * 0.9, most), "Reliability shown (lower bound)");
    let mut frame = Frame::new(&mut page, (Axis::counts(0.0, last as f64), "Tests run"), y, 0.0);
    let area = frame.area;

    let mut marks: Vec<_> = data.failures.iter().map(|&n| frame.at((n as f64, 1.0)).0.round() as u32).collect();
    marks.sort_unstable();
    marks.dedup();
    for &x in &marks {
        page.canvas.rule((x.into(), area.top), (x.into(), area.bottom), tint(RED, 0.4));
    }
    for &x in &marks {
        page.canvas.dot((f64::from(x) + 0.5, area.bottom), 4.0, RED);
    }
    if let Some(target) = target {
        let (_, y) = frame.at((0.0, 1.0 - target));
        page.canvas.dashed((area.left, y), (area.right, y), GREEN, 1.5);
        frame.avoid((area.left, y), (area.right, y));
    }
    frame.curve(&mut page.canvas, frame.trace(points().map(|(n, bound)| (n as f64, 1.0 - bound))), BLUE);
    let end = frame.at((tests as f64, 1.0 - bound));
    frame.marker(&mut page.canvas, end, BLUE);
    let note = format!("{} after {}", percent_down(bound, 3), counted(tests, "test"));
    frame.note(&mut page.canvas, end, &note, LABEL.bold());
    page.finish()
}
