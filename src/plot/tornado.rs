//! How far a figure moves when each weight or param is 10% lower or higher.

use super::axis::{Axis, positive_range};
use super::canvas::{Align, Rect};
use super::frame::bottom_axis;
use super::page::{Key, Page};
use super::palette::{BLUE, LINE, ORANGE};
use super::rows::rows;
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::{counted, percent};

const MAX_ROWS: usize = 20;
const BAR: f64 = 14.0;

#[derive(Clone, Debug, Default)]
pub struct Tornado {
    pub title: String,
    pub subtitle: String,
    pub axis: String,
    pub rows: Vec<TornadoRow>,
}

#[derive(Clone, Debug, Default)]
pub struct TornadoRow {
    pub label: String,
    pub detail: String,
    /// The figure's relative change when this input is 10% lower: 0.03 is +3%.
    pub lower: f64,
    /// The same when it is 10% higher.
    pub higher: f64,
}

/// Draws the first 20 rows in their order, and says how many more there are.
pub fn tornado(data: &Tornado) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let (shown, rest) = data.rows.split_at(data.rows.len().min(MAX_ROWS));
    if shown.is_empty() {
        return page.empty();
    }
    page.legend([(Key::Area(ORANGE), "10% lower"), (Key::Area(BLUE), "10% higher")]);
    let changes = || shown.iter().flat_map(|row| [row.lower, row.higher]);
    let axis = Axis::symmetric(positive_range(changes().map(f64::abs)).map_or(0.1, |(_, max)| max), signed);
    // Two changes to the same side cannot share a line.
    let stacked = |row: &TornadoRow| (row.lower < 0.0) == (row.higher < 0.0);
    let bars = if shown.iter().any(stacked) { 2.0 * BAR } else { BAR };
    let (mut area, middles) = rows(&mut page, shown.iter().map(|row| (&*row.label, &*row.detail)), bars);
    let room = changes().map(|change| LABEL.line(&signed(change)).width).fold(0.0, f64::max) + 6.0;
    area.left += room;
    area.right -= room;
    bottom_axis(&mut page, area, &axis, &data.axis);
    let zero = area.centre().0;
    for (row, middle) in shown.iter().zip(middles) {
        for (change, colour, side) in [(row.lower, ORANGE, -0.5), (row.higher, BLUE, 0.5)] {
            let top = middle - BAR / 2.0 + if stacked(row) { side * BAR } else { 0.0 };
            let end = if change.is_nan() { zero } else { area.left + axis.part(change) * area.width() };
            let (x, align) = if change < 0.0 { (end - 6.0, Align::Right) } else { (end + 6.0, Align::Left) };
            page.canvas.text_on_white(&LABEL.line(&signed(change)), (x, top), align);
            page.canvas.rect(Rect::new((zero.min(end), top), (end - zero).abs(), BAR), colour);
        }
    }
    page.canvas.rule((zero, area.top), (zero, area.bottom), LINE);
    if !rest.is_empty() {
        page.footnote(&format!("Not drawn: {}.", counted(rest.len() as u64, "more row")));
    }
    page.finish()
}

fn signed(change: f64) -> String {
    match change {
        _ if !change.is_finite() => "unknown".to_string(),
        0.0 => percent(0.0),
        _ => format!("{}{}", if change < 0.0 { '−' } else { '+' }, percent(change.abs())),
    }
}
