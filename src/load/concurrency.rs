//! How many users were at work at once, and for how long.

use super::evidence::{Findings, Origin};
use super::plan::Scale;
use super::think::ThinkTimes;
use super::times::{ActiveSpan, Interval, Moment, Timeline};
use crate::base::display::{counted, percent_down, time_span};

/// The part of its duration and of its load that a workload's results must show.
pub(super) const ENOUGH: f64 = 0.9;

#[derive(Clone, Debug, Default)]
pub(super) struct Concurrency {
    /// The number of users from each moment at which it changes.
    pub levels: Vec<(Moment, f64)>,
}

impl Concurrency {
    pub(super) fn new(spans: impl IntoIterator<Item = ActiveSpan>) -> Concurrency {
        let mut changes = Vec::new();
        for span in spans {
            changes.push((span.from, span.users));
            changes.push((span.to.max(span.from.saturating_add(1)), -span.users));
        }
        changes.sort_by_key(|&(moment, _)| moment);
        let mut levels = Vec::new();
        let mut users = 0.0;
        for at_once in changes.chunk_by(|(a, _), (b, _)| a == b) {
            let (moment, _) = at_once[0];
            users += at_once.iter().map(|(_, change)| change).sum::<f64>();
            // Shares of users leave the noise of floats.
            levels.push((moment, f64::max(0.0, (users * 1e6).round() / 1e6)));
        }
        Concurrency { levels }
    }

    /// Of spans that are widened by `margin` seconds at each end, and then cut to `extent`.
    fn within(extent: Interval, spans: &[ActiveSpan], margin: f64) -> Concurrency {
        let margin = (margin * 1000.0) as i64;
        let spans = spans.iter().map(|span| ActiveSpan {
            from: span.from.saturating_sub(margin).max(extent.from),
            to: span.to.saturating_add(margin).min(extent.to),
            users: span.users,
        });
        Concurrency::new(spans.filter(|span| span.from <= span.to))
    }

    pub(super) fn peak(&self) -> u64 {
        self.levels.iter().map(|&(_, users)| users as u64).max().unwrap_or(0)
    }

    /// The time of all users together, in seconds, with no more than `most` counted at once.
    pub(super) fn user_time(&self, most: f64) -> f64 {
        self.integral(|users| users.min(most))
    }

    /// The seconds in which there was any user.
    pub(super) fn duration(&self) -> f64 {
        self.integral(|users| f64::from(users > 0.0))
    }

    fn integral(&self, height: impl Fn(f64) -> f64) -> f64 {
        let mut sum = 0.0;
        for &[(from, users), (to, _)] in self.levels.array_windows() {
            sum += (to - from) as f64 * height(users);
        }
        sum / 1000.0
    }
}

/// The seconds from the first execution to the last, less each pause that is longer than `pause` seconds.
fn busy_time(executions: &Timeline, pause: f64) -> f64 {
    let Some(extent) = executions.extent() else { return 0.0 };
    let mut busy = extent.to - extent.from;
    let mut latest_end = extent.from;
    for slice in executions.slices() {
        let gap = slice.first - latest_end;
        if gap as f64 > pause * 1000.0 {
            busy -= gap;
        }
        latest_end = latest_end.max(slice.last);
    }
    busy as f64 / 1000.0
}

/// The users that the results show. Times are in seconds.
#[derive(Default)]
pub(super) struct ObservedLoad {
    pub concurrency: Concurrency,
    pub duration: f64,
    /// The part of the duration of which the users are known.
    watched: f64,
}

impl ObservedLoad {
    pub(super) fn new(findings: &Findings, scale: &Scale, think_times: &ThinkTimes) -> ObservedLoad {
        if findings.origin == Some(Origin::Script) {
            let spans = findings.users.values().map(|user| ActiveSpan { from: user.from, to: user.to, users: 1.0 });
            let concurrency = Concurrency::new(spans);
            let duration = concurrency.duration();
            return ObservedLoad { concurrency, duration, watched: duration };
        }
        let timeline = &findings.executions().timeline;
        let Some(extent) = timeline.extent() else { return ObservedLoad::default() };
        // A thread is there while it thinks before its first sample, or after its last.
        let think_time = think_times.most(1);
        let by_threads = Concurrency::within(extent, &findings.threads, think_time);
        let by_readings = Concurrency::within(extent, &findings.readings, 0.0);
        // Either may miss users, so the one that shows more of the planned ones is taken.
        let users = findings.load.users(scale) as f64;
        let shown = |concurrency: &Concurrency| (concurrency.peak().min(users as u64), concurrency.user_time(users));
        let concurrency = if shown(&by_threads) > shown(&by_readings) { by_threads } else { by_readings };

        let planned = scale.seconds(&findings.load.workload.duration);
        // k6 may give its times to the second only, so a shorter gap is no pause.
        let pause = ((1.0 - ENOUGH) * planned).max(3.0 * think_time).max(1.0);
        let busy = busy_time(timeline, pause);
        ObservedLoad {
            concurrency,
            duration: busy.max(planned.min(busy + think_time)),
            watched: (extent.to - extent.from) as f64 / 1000.0,
        }
    }

    /// Why these are not the workload's users, if they are not.
    pub(super) fn shortfall(&self, findings: &Findings, scale: &Scale) -> Option<String> {
        let load = findings.load;
        if findings.executions().times.count == 0 {
            if findings.origin == Some(Origin::Script) {
                return Some("no round came to its execution".into());
            }
            return Some(format!("the results hold no execution: nothing in them is labelled `{}`", load.name));
        }
        let users = load.users(scale) as f64;
        let peak = self.concurrency.peak();
        let duration = scale.seconds(&load.workload.duration);
        let ramp_up = scale.seconds(&load.workload.ramp_up);
        // A ramp-up that lasts to the end may leave no sign of its last users.
        let due = (users * (ENOUGH * duration / ramp_up).min(1.0)).floor() as u64;
        let is_short = |shown: f64, needed: f64| shown < needed * (1.0 - 1e-12);
        if peak < due || is_short(self.duration, ENOUGH * duration) {
            return Some(format!(
                "the load was {} for {}, and a verdict takes {} for 90% of {}",
                counted(peak, "user"),
                time_span(self.duration),
                counted(due, "user"),
                time_span(duration)
            ));
        }
        let user_time = self.concurrency.user_time(users);
        let watched = self.watched.min(duration);
        if is_short(user_time, users * (ENOUGH * watched - ramp_up / 2.0)) {
            let part = percent_down(user_time / (users * (watched - ramp_up / 2.0)), 2);
            let peak = counted(peak, "user");
            return Some(format!("the load reached {peak}, but not for long: they worked {part} of the planned time"));
        }
        None
    }
}

/// Why the workloads did not run together as their start delays say, if they did not.
pub(super) fn not_run_together(workloads: &[Findings], scale: &Scale) -> Option<String> {
    // When the run began, going by each workload's first user and its start delay.
    let mut beginnings = Vec::new();
    let mut tolerance = 0.0;
    for findings in workloads {
        let Some(extent) = findings.executions().timeline.extent() else { continue };
        let load = findings.load;
        let workload = &load.workload;
        let first = findings.users.values().map(|user| user.from).min().unwrap_or(extent.from);
        beginnings.push((first as f64 / 1000.0 - scale.seconds(&workload.start_delay), &load.name));
        // Another tool's first user may come one step into the ramp-up, and think before its first execution.
        let lead = scale.seconds(&workload.ramp_up) / load.users(scale) as f64 + ThinkTimes::new(load, scale).most(1);
        tolerance = f64::max(tolerance, (1.0 - ENOUGH) * scale.seconds(&workload.duration) + lead + 1.0);
    }
    beginnings.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let (earliest, early) = beginnings.first()?;
    let (latest, late) = beginnings.last()?;
    if latest - earliest <= tolerance {
        return None;
    }
    let lag = time_span(latest - earliest);
    Some(format!("the workloads did not run together: `{late}` began {lag} too late for `{early}`"))
}
