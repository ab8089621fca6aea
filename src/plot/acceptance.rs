//! The accept-and-continue chart of a sequential plan, with a campaign's way through it.

use super::axis::Axis;
use super::canvas::Point;
use super::frame::Frame;
use super::page::{Key, Page};
use super::palette::{Colour, GREEN, INK, ORANGE, RED, tint};
use super::text::LABEL;
use super::{Picture, PlotError};
use crate::base::display::{count, counted};

/// More rows than this leave no room to label each threshold.
const MAX_LABELLED: usize = 14;
const DARK_GREEN: Colour = Colour(0x00, 0x6B, 0x4E);

#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    pub title: String,
    pub subtitle: String,
    /// `accept_at[k]` is the number of tests after which k failures are accepted.
    pub accept_at: Vec<u64>,
    /// The tests run so far. With none, only the plan is drawn.
    pub tests: u64,
    /// The number of tests at each failure.
    pub failures: Vec<u64>,
}

/// Shades the two regions. Above the last count of failures in `accept_at`, nothing is shaded.
pub fn acceptance(data: &Acceptance) -> Result<Picture, PlotError> {
    let mut page = Page::new(&data.title, &data.subtitle);
    let mut failures: Vec<_> = data.failures.iter().copied().filter(|&n| data.tests > 0 && n <= data.tests).collect();
    failures.sort_unstable();
    let last = data.accept_at.iter().copied().fold(data.tests, u64::max) as f64;
    if data.accept_at.is_empty() && data.tests == 0 {
        return page.empty();
    }
    let accept = tint(GREEN, 0.2);
    let go_on = tint(ORANGE, 0.14);
    let mut keys = vec![(Key::Area(go_on), "Continue testing"), (Key::Area(accept), "Accept")];
    if data.tests > 0 {
        keys.push((Key::Line(INK), "This campaign"));
    }
    page.legend(keys);
    let rows = data.accept_at.len().max(failures.len() + 1);
    let x = (Axis::counts(0.0, last * 1.15), "Tests run");
    let mut frame = Frame::new(&mut page, x, (Axis::counts(-0.5, rows as f64 - 0.5), "Failures"), 0.0);

    let thresholds = || data.accept_at.iter().enumerate().map(|(k, &n)| (n as f64, k as f64));
    let boundary = frame.trace(thresholds().flat_map(|(n, k)| [(n, k - 0.5), (n, k + 0.5)]));
    if let Some(&(_, top)) = boundary.last() {
        for (edge, colour) in [(frame.area.left, go_on), (frame.area.right, accept)] {
            page.canvas.polygon([&boundary[..], &[(edge, top), (edge, frame.area.bottom)]].concat(), colour);
        }
        frame.curve(&mut page.canvas, boundary, GREEN);
    }
    if data.tests > 0 {
        campaign(&mut page, &mut frame, data.tests, &failures);
    }
    if rows <= MAX_LABELLED {
        for threshold in thresholds() {
            frame.tag(&mut page.canvas, frame.at(threshold), &count(threshold.0 as u64), LABEL.coloured(DARK_GREEN));
        }
    }
    page.finish()
}

fn campaign(page: &mut Page, frame: &mut Frame, tests: u64, failures: &[u64]) {
    let rises = failures.iter().enumerate().map(|(k, &n)| (n as f64, k as f64 + 1.0));
    let end: Point = (tests as f64, failures.len() as f64);
    let stairs = rises.clone().flat_map(|(n, k)| [(n, k - 1.0), (n, k)]);
    frame.curve(&mut page.canvas, frame.trace([(0.0, 0.0)].into_iter().chain(stairs).chain([end])), INK);
    for point in frame.trace(rises) {
        page.canvas.dot(point, 3.5, RED);
    }
    frame.marker(&mut page.canvas, frame.at(end), INK);
    let note = format!("{}, {}", counted(tests, "test"), counted(failures.len() as u64, "failure"));
    frame.note(&mut page.canvas, frame.at(end), &note, LABEL.bold());
}
