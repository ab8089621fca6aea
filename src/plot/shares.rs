//! Shares as horizontal bars, with a bar for each series in a row.

use super::axis::{Axis, positive_range};
use super::canvas::{Align, Rect};
use super::frame::bottom_axis;
use super::page::{Key, Page};
use super::rows::rows;
use super::text::{LABEL, Text};
use super::{Picture, PlotError, palette};
use crate::base::display::{counted, list, percent, percent_within};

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
    /// The interval of each that is an estimate. It may be empty.
    pub intervals: Vec<Option<[f64; 2]>>,
}

impl ShareRow {
    fn interval(&self, series: usize) -> Option<[f64; 2]> {
        self.intervals.get(series).copied().flatten()
    }

    fn label(&self, series: usize) -> Text {
        LABEL.line(&match (self.values[series], self.interval(series)) {
            (value, Some(interval)) => percent_within(value, interval),
            (value, None) if value.is_finite() => percent(value),
            _ => "unknown".into(),
        })
    }
}

/// Draws the first 40 rows in their order, and says what the rest add up to.
pub fn shares(data: &Shares) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let (shown, rest) = data.rows.split_at(data.rows.len().min(MAX_ROWS));
    let Some(series) = shown.iter().map(|row| row.values.len()).max() else { return page.empty() };
    if data.series.len() > 1 {
        page.legend(data.series.iter().enumerate().map(|(i, name)| (Key::Area(palette::series(i)), name.as_str())));
    }
    let values = shown.iter().flat_map(|row| row.values.iter().copied());
    let upper_ends = shown.iter().flat_map(|row| row.intervals.iter().flatten().map(|[_, high]| *high));
    let (min, max) = positive_range(values.chain(upper_ends)).unwrap_or((1.0, 1.0));
    let (axis, axis_title) = if (max / min).log10() > LINEAR_DECADES {
        // The axis starts well below the least share, which would otherwise have no bar.
        (Axis::log(min.max(max * LOG_SPAN) / 1.5, max, percent), format!("{} (log scale)", data.axis))
    } else {
        (Axis::linear(max, percent), data.axis.clone())
    };

    let pitch = if series > 1 { 14.0 } else { 18.0 };
    let bars = pitch * series as f64;
    let (mut area, middles) = rows(&mut page, shown.iter().map(|row| (&*row.label, &*row.detail)), bars);
    let labels = shown.iter().flat_map(|row| (0..row.values.len()).map(|i| row.label(i)));
    area.right -= labels.map(|label| label.width).fold(0.0, f64::max) + 6.0;
    bottom_axis(&mut page, area, &axis, &axis_title);
    for (row, middle) in shown.iter().zip(middles) {
        for (i, &value) in row.values.iter().enumerate() {
            let y = middle - bars / 2.0 + pitch * (i as f64 + 0.5);
            let length = |value: f64| if value > 0.0 { (axis.part(value) * area.width()).max(1.0) } else { 0.0 };
            let end = area.left + length(row.interval(i).map_or(value, |[_, high]| high));
            page.canvas.text_on_white(&row.label(i), (end + 6.0, y - 7.0), Align::Left);
            let bar = Rect::new((area.left, y - pitch / 2.0 + 1.0), length(value), pitch - 2.0);
            page.canvas.rect(bar, palette::series(i));
            if let Some([low, _]) = row.interval(i) {
                page.canvas.whisker((area.left + length(low), y), (end, y), 3.5);
            }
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
        let total = rows.iter().filter_map(|row| row.values.get(i)).sum();
        let end = |side: usize| -> f64 {
            rows.iter().filter_map(|row| row.interval(i).map(|ends| ends[side]).or(row.values.get(i).copied())).sum()
        };
        let is_estimate = rows.iter().any(|row| row.interval(i).is_some());
        let total = if is_estimate { percent_within(total, [end(0), end(1)]) } else { percent(total) };
        totals.push(match names.get(i) {
            Some(name) if series > 1 => format!("{total} ({name})"),
            _ => total,
        });
    }
    format!("Not drawn: {}, with a total of {}.", counted(rows.len() as u64, "more row"), list(totals, "and"))
}
