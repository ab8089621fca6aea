//! Curves on two linear axes, with limits as dashed lines and as marked points.

use super::axis::Axis;
use super::canvas::Point;
use super::frame::Frame;
use super::page::{Key, Page};
use super::palette::{GREEN, MUTED, RED, series};
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::{number, percent};

#[derive(Clone, Debug, Default)]
pub struct Curves {
    pub title: String,
    pub subtitle: String,
    pub x_axis: String,
    pub y_axis: String,
    /// Whether the upright axis is a share from 0 to 1.
    pub shares: bool,
    /// Each with its name. No value is below 0.
    pub curves: Vec<(String, Vec<Point>)>,
    /// A level line, with its name.
    pub level: Option<(String, f64)>,
    /// Places on the level axis where something failed.
    pub failures: Vec<f64>,
    pub goals: Vec<Goal>,
}

/// A point that a curve should pass above.
#[derive(Clone, Debug)]
pub struct Goal {
    pub label: String,
    pub at: Point,
    pub met: bool,
}

/// Draws the curves. A level far above them would flatten them, so it is only named.
pub fn curves(data: &Curves) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let points = || data.curves.iter().flat_map(|(_, points)| points).copied();
    if points().next().is_none() {
        return page.empty();
    }
    let all = || points().chain(data.goals.iter().map(|goal| goal.at));
    let right = greatest(all().map(|(x, _)| x));
    let top = greatest(all().map(|(_, y)| y));
    let level = data.level.as_ref().filter(|(_, level)| *level <= 5.0 * top);

    let mut keys = Vec::new();
    for (index, (name, _)) in data.curves.iter().enumerate() {
        keys.push((Key::Line(series(index)), name.as_str()));
    }
    if let Some((name, _)) = level {
        keys.push((Key::Dashed(MUTED), name));
    }
    if !data.failures.is_empty() {
        keys.push((Key::Dot(RED), "Some did not pass"));
    }
    page.legend(keys);

    let y = if data.shares {
        Axis::linear(1.0, percent)
    } else {
        Axis::linear(1.05 * level.map_or(top, |(_, level)| top.max(*level)), number)
    };
    let mut frame = Frame::new(&mut page, (Axis::linear(1.02 * right, number), &data.x_axis), (y, &data.y_axis), 0.0);
    let area = frame.area;
    if let Some((_, level)) = level {
        let (_, y) = frame.at((0.0, *level));
        page.canvas.dashed((area.left, y), (area.right, y), MUTED, 1.5);
    }
    for (index, (_, points)) in data.curves.iter().enumerate().rev() {
        frame.curve(&mut page.canvas, frame.trace(points.iter().copied()), series(index));
    }
    for &x in &data.failures {
        page.canvas.dot((frame.at((x, 0.0)).0, area.bottom), 3.0, RED);
    }
    let colour = |goal: &Goal| if goal.met { GREEN } else { RED };
    // The markers come first, so that every note keeps clear of them all.
    for goal in &data.goals {
        frame.marker(&mut page.canvas, frame.at(goal.at), colour(goal));
    }
    for goal in &data.goals {
        frame.note(&mut page.canvas, frame.at(goal.at), &goal.label, LABEL.bold().coloured(colour(goal)));
    }
    if level.is_none()
        && let Some((name, _)) = &data.level
    {
        page.footnote(&format!("Far above the chart: {name}."));
    }
    page.finish()
}

/// Of the finite values, and 0.
fn greatest(values: impl Iterator<Item = f64>) -> f64 {
    values.filter(|value| value.is_finite()).fold(0.0, f64::max)
}
