//! Shares as horizontal bars, with a bar for each series in a row.

use super::axis::{Axis, positive_range};
use super::canvas::{Align, Rect};
use super::frame::bottom_axis;
use super::page::{Key, Page};
use super::rows::rows;
use super::text::LABEL;
use super::{Picture, PlotError, palette};
use crate::base::display::{counted, list, percent};

const MAX_ROWS: usize = 40;
/// Past this many decades the small bars would vanish on a linear scale.
const LINEAR_DECADES: f64 = 2.5;
/// A share further below the greatest would squeeze all the others together.
const LOG_SPAN: f64 = 1e-14;

#[derive(Clone, Debug, Default)]
pub struct Shares {
    pub title: String,
    pub subtitle: String,
    pub axis: String,
    /// The names of the profiles. One alone has no legend.
    pub series: Vec<String>,
    pub rows: Vec<ShareRow>,
}

#[derive(Clone, Debug, Default)]
pub struct ShareRow {
    pub label: String,
    /// Muted text below the label. It may be empty.
    pub detail: String,
    /// A share from 0 to 1 for each series.
    pub values: Vec<f64>,
}

/// Draws the first 40 rows in their order, and says what the rest add up to.
pub fn shares(data: &Shares) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let (shown, rest) = data.rows.split_at(data.rows.len().min(MAX_ROWS));
    let Some(series) = shown.iter().map(|row| row.values.len()).max() else { return page.empty() };
    if data.series.len() > 1 {
        page.legend(data.series.iter().enumerate().map(|(i, name)| (Key::Area(palette::series(i)), name.as_str())));
    }
    let values = || shown.iter().flat_map(|row| row.values.iter().copied());
    let (min, max) = positive_range(values()).unwrap_or((1.0, 1.0));
    let (axis, axis_title) = if (max / min).log10() > LINEAR_DECADES {
        // The axis starts well below the least share, which would otherwise have no bar.
        (Axis::log(min.max(max * LOG_SPAN) / 1.5, max, percent), format!("{} (log scale)", data.axis))
    } else {
        (Axis::linear(max, percent), data.axis.clone())
    };

    let pitch = if series > 1 { 14.0 } else { 18.0 };
    let bars = pitch * series as f64;
    let (mut area, middles) = rows(&mut page, shown.iter().map(|row| (&*row.label, &*row.detail)), bars);
    let label = |value: f64| LABEL.line(&if value.is_finite() { percent(value) } else { "unknown".to_string() });
    area.right -= values().map(|value| label(value).width).fold(0.0, f64::max) + 6.0;
    bottom_axis(&mut page, area, &axis, &axis_title);
    for (row, middle) in shown.iter().zip(middles) {
        for (i, &value) in row.values.iter().enumerate() {
            let y = middle - bars / 2.0 + pitch * (i as f64 + 0.5);
            let length = if value > 0.0 { (axis.part(value) * area.width()).max(1.0) } else { 0.0 };
            page.canvas.text_on_white(&label(value), (area.left + length + 6.0, y - 7.0), Align::Left);
            page.canvas.rect(Rect::new((area.left, y - pitch / 2.0 + 1.0), length, pitch - 2.0), palette::series(i));
        }
    }
    if !rest.is_empty() {
        page.footnote(&left_out(rest, &data.series, series));
    }
    page.finish()
}

/// What the rows that are not drawn add up to, in each of so many series.
fn left_out(rows: &[ShareRow], names: &[String], series: usize) -> String {
    let mut totals = Vec::new();
    for i in 0..series {
        let total = percent(rows.iter().filter_map(|row| row.values.get(i)).sum());
        totals.push(match names.get(i) {
            Some(name) if series > 1 => format!("{total} ({name})"),
            _ => total,
        });
    }
    format!("Not drawn: {}, with a total of {}.", counted(rows.len() as u64, "more row"), list(totals, "and"))
}
