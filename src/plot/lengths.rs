//! The distribution of a use's length, up to a stated horizon.

use super::axis::{Axis, positive_range, round_step};
use super::canvas::{Align, Rect};
use super::frame::Frame;
use super::page::Page;
use super::palette::{BLUE, MUTED, RED, tint};
use super::text::{LABEL, Style, Text};
use super::{Picture, PlotError};
use crate::base::display::{count, count_within, counted, list, number, number_within, percent, percent_within};

const MAX_BARS: f64 = 150.0;
/// The height of a row of flags.
const LANE: f64 = 17.0;
/// The chart is never narrower, so flags that are apart at this width are apart on it.
const LEAST_WIDTH: f64 = 680.0;

#[derive(Clone, Debug, Default)]
pub struct Lengths {
    pub title: String,
    /// `probabilities[n]` is the chance that a use has exactly n steps. The last n is the horizon.
    pub probabilities: Vec<f64>,
    /// The chance of a use longer than the horizon.
    pub beyond: f64,
    pub mean: f64,
    /// Levels, each with its length.
    pub quantiles: Vec<(f64, u64)>,
    pub estimate: Option<LengthsEstimate>,
}

/// The intervals of a distribution that is estimated.
#[derive(Clone, Debug, Default)]
pub struct LengthsEstimate {
    /// What the estimate rests on.
    pub note: String,
    /// One for each of [`Lengths::bars`].
    pub bars: Vec<[f64; 2]>,
    pub beyond: [f64; 2],
    pub mean: [f64; 2],
    pub quantiles: Vec<[f64; 2]>,
}

impl Lengths {
    /// The lengths that one bar stands for.
    fn bin(&self) -> f64 {
        round_step(self.probabilities.len() as f64 / MAX_BARS).max(1.0)
    }

    /// The probability of each bar.
    pub fn bars(&self) -> Vec<f64> {
        self.probabilities.chunks(self.bin() as usize).map(|run| run.iter().sum()).collect()
    }
}

/// A length that is worth naming: the mean or a quantile.
struct Landmark {
    steps: f64,
    label: String,
    style: Style,
}

/// A length that is marked by a line with a label at its top.
struct Flag {
    steps: f64,
    label: Text,
    lane: f64,
}

/// Draws a bar for each length, or for each run of lengths where they are many.
pub fn lengths(data: &Lengths) -> Result<Picture, PlotError> {
    let Some(horizon) = data.probabilities.len().checked_sub(1) else { return Page::new(&data.title, "").empty() };
    let longer = if let Some(LengthsEstimate { note, beyond, .. }) = &data.estimate {
        format!("A use is longer with probability {}. {note}", percent_within(data.beyond, *beyond))
    } else if data.beyond == 0.0 {
        "No use is longer.".to_string()
    } else {
        format!("A use is longer with probability {}.", percent(data.beyond))
    };
    let mut page = Page::new(&data.title, &format!("Up to a horizon of {}. {longer}", counted(horizon as u64, "step")));
    let (bin, bars) = (data.bin(), data.bars());
    let intervals = data.estimate.as_ref().map_or(&[][..], |estimate| &estimate.bars);
    let end = horizon as f64 + 0.5;

    let (within, past): (Vec<_>, Vec<_>) = landmarks(data).into_iter().partition(|mark| mark.steps <= horizon as f64);
    let flags = flags(within, end);

    let y_title =
        if bin > 1.0 { format!("Share of uses, in bins of {} steps", number(bin)) } else { "Share of uses".into() };
    let tops = bars.iter().copied().chain(intervals.iter().map(|[_, high]| *high));
    let y = Axis::linear(positive_range(tops).map_or(1.0, |(_, max)| max), percent);
    let headroom = flags.iter().map(|flag| flag.lane * LANE).fold(0.0, f64::max);
    let frame = Frame::new(&mut page, (Axis::counts(-0.5, end), "Steps in a use"), (y, &y_title), headroom);
    for (i, &share) in bars.iter().enumerate().filter(|(_, share)| **share > 0.0) {
        let (left, top) = frame.at((i as f64 * bin - 0.5, share));
        let (right, bottom) = frame.at(((i + 1) as f64 * bin - 0.5, 0.0));
        let gap = (right - left) * 0.08;
        page.canvas.rect(Rect { left: left + gap, top, right: right - gap, bottom }, tint(BLUE, 0.85));
        if let Some(ends) = intervals.get(i) {
            let [low, high] = ends.map(|end| ((left + right) / 2.0, frame.at((0.0, end)).1));
            page.canvas.whisker(low, high, ((right - left) * 0.25).min(4.0));
        }
    }
    let top = |flag: &Flag| (frame.at((flag.steps, 0.0)).0, frame.area.top - flag.lane * LANE - 2.0);
    for flag in &flags {
        let colour = if flag.label.style.bold { RED } else { MUTED };
        page.canvas.dashed(top(flag), (top(flag).0, frame.area.bottom), colour, 1.2);
    }
    for flag in &flags {
        let (x, y) = top(flag);
        if is_flipped(flag.steps, flag.label.width, end) {
            page.canvas.text_on_white(&flag.label, (x - 5.0, y), Align::Right);
        } else {
            page.canvas.text_on_white(&flag.label, (x + 5.0, y), Align::Left);
        }
    }
    if !past.is_empty() {
        page.footnote(&format!("Past the horizon: {}.", list(past.into_iter().map(|mark| mark.label), "and")));
    }
    page.finish()
}

fn landmarks(data: &Lengths) -> Vec<Landmark> {
    let mut marks = Vec::new();
    if data.mean >= 0.0 {
        let mean = data.estimate.as_ref().map_or_else(|| number(data.mean), |ends| number_within(data.mean, ends.mean));
        let label = format!("mean {mean}");
        marks.push(Landmark { steps: data.mean, label, style: LABEL.bold().coloured(RED) });
    }
    for (index, &(level, steps)) in data.quantiles.iter().enumerate() {
        let interval = data.estimate.as_ref().and_then(|estimate| estimate.quantiles.get(index));
        let within = interval.map_or_else(|| count(steps), |&interval| count_within(interval));
        let label = format!("{} within {within}", percent(level));
        marks.push(Landmark { steps: steps as f64, label, style: LABEL });
    }
    marks
}

/// Whether a label must go left of its line to stay on the page.
fn is_flipped(steps: f64, width: f64, end: f64) -> bool {
    (end - steps) / (end + 0.5) * LEAST_WIDTH + 30.0 < width
}

/// Raises each flag above those that its label would run into.
fn flags(mut marks: Vec<Landmark>, end: f64) -> Vec<Flag> {
    let span = |steps: f64, width: f64| {
        let x = steps / (end + 0.5) * LEAST_WIDTH;
        if is_flipped(steps, width, end) { (x - width - 12.0, x) } else { (x, x + width + 12.0) }
    };
    marks.sort_by(|a, b| b.steps.total_cmp(&a.steps));
    let mut flags: Vec<Flag> = Vec::new();
    for Landmark { steps, label, style } in marks {
        let label = style.line(&label);
        let (left, right) = span(steps, label.width);
        let in_the_way = flags.iter().filter(|other| {
            let (other_left, other_right) = span(other.steps, other.label.width);
            left <= other_right && other_left <= right
        });
        let lane = in_the_way.map(|other| other.lane).fold(0.0, f64::max) + 1.0;
        flags.push(Flag { steps, label, lane });
    }
    flags
}
