//! How many users were at work at once, and for how long.

use super::evidence::{Findings, Origin};
use super::plan::Scale;
use super::think::Thinking;
use super::times::{ActiveSpan, Moment, Timeline};
use crate::base::display::{counted, percent_down, time_span};

/// The part of its duration and of its load that a workload's results must show.
pub const ENOUGH: f64 = 0.9;

/// The number of users from each moment at which it changes.
#[derive(Clone, Debug, Default)]
pub struct Concurrency(pub Vec<(Moment, f64)>);

impl Concurrency {
    pub fn new(stays: impl IntoIterator<Item = ActiveSpan>) -> Concurrency {
        let ends =
            |stay: ActiveSpan| [(stay.from, stay.users), (stay.to.max(stay.from.saturating_add(1)), -stay.users)];
        let mut changes: Vec<_> = stays.into_iter().flat_map(ends).collect();
        changes.sort_by_key(|change| change.0);
        let levels = changes.chunk_by(|a, b| a.0 == b.0).scan(0.0, |level, same| {
            *level += same.iter().map(|change| change.1).sum::<f64>();
            // Shares of users leave the noise of floats.
            Some((same[0].0, f64::max(0.0, (*level * 1e6).round() / 1e6)))
        });
        Concurrency(levels.collect())
    }

    pub fn peak(&self) -> u64 {
        self.0.iter().map(|change| change.1 as u64).max().unwrap_or(0)
    }

    /// The time of all users together, in seconds, with no more than `most` counted at once.
    pub fn user_time(&self, most: f64) -> f64 {
        self.integral(|users| users.min(most))
    }

    /// The seconds in which there was any user.
    pub fn duration(&self) -> f64 {
        self.integral(|users| f64::from(users > 0.0))
    }

    fn integral(&self, height: impl Fn(f64) -> f64) -> f64 {
        self.0.windows(2).fold(0.0, |sum, pair| sum + (pair[1].0 - pair[0].0) as f64 * height(pair[0].1)) / 1000.0
    }
}

/// The seconds from the first execution to the last, less each pause that is longer than `pause` seconds.
fn busy_time(executions: &Timeline, pause: f64) -> f64 {
    let Some((first, last)) = executions.extent() else { return 0.0 };
    let gaps =
        executions.slices().scan(first, |end, slice| Some(slice.first - std::mem::replace(end, slice.last.max(*end))));
    (last - first - gaps.filter(|gap| *gap as f64 > pause * 1000.0).sum::<i64>()) as f64 / 1000.0
}

/// The users that the results show. Times are in seconds.
pub struct Shown {
    pub presence: Concurrency,
    pub duration: f64,
    /// The part of the duration of which the users are known.
    watched: f64,
}

impl Shown {
    pub fn new(found: &Findings, scale: &Scale, thinking: &Thinking) -> Shown {
        if found.origin == Some(Origin::Script) {
            let presence = Concurrency::new(found.users.values().map(|user| ActiveSpan {
                from: user.from,
                to: user.to,
                users: 1.0,
            }));
            return Shown { duration: presence.duration(), watched: presence.duration(), presence };
        }
        let Some((first, last)) = found.executions().1.timeline.extent() else {
            return Shown { presence: Concurrency::default(), duration: 0.0, watched: 0.0 };
        };
        let within = |stays: &[ActiveSpan], margin: f64| {
            let margin = (margin * 1000.0) as i64;
            let stays = stays.iter().map(|stay| ActiveSpan {
                from: stay.from.saturating_sub(margin).max(first),
                to: stay.to.saturating_add(margin).min(last),
                users: stay.users,
            });
            Concurrency::new(stays.filter(|stay| stay.from <= stay.to))
        };
        // A thread is there while it thinks before its first sample, or after its last.
        let think_time = thinking.most(1);
        let [threads, readings] = [within(&found.threads, think_time), within(&found.readings, 0.0)];
        let users = found.load.users(scale) as f64;
        let weight = |presence: &Concurrency| (presence.peak().min(users as u64), presence.user_time(users));
        let presence = if weight(&threads) > weight(&readings) { threads } else { readings };
        // k6 may give its times to the second only.
        let planned = scale.seconds(&found.load.workload.duration);
        let pause = ((1.0 - ENOUGH) * planned).max(3.0 * think_time).max(1.0);
        let busy = busy_time(&found.executions().1.timeline, pause);
        Shown { presence, duration: busy.max(planned.min(busy + think_time)), watched: (last - first) as f64 / 1000.0 }
    }

    /// Why these are not the workload's users, if they are not.
    pub fn shortfall(&self, found: &Findings, scale: &Scale) -> Option<String> {
        let (load, executions) = (found.load, found.executions().1.times.count);
        if executions == 0 && found.origin == Some(Origin::Script) {
            return Some("no round came to its execution".into());
        } else if executions == 0 {
            return Some(format!("the results hold no execution: nothing in them is labelled `{}`", load.name));
        }
        let (users, peak) = (load.users(scale) as f64, self.presence.peak());
        let [duration, ramp_up] = [load.workload.duration, load.workload.ramp_up].map(|full| scale.seconds(&full));
        // A ramp-up that lasts to the end may leave no sign of its last users.
        let due = (users * (ENOUGH * duration / ramp_up).min(1.0)).floor() as u64;
        let is_short = |shown: f64, needed: f64| shown < needed * (1.0 - 1e-12);
        if peak < due || is_short(self.duration, ENOUGH * duration) {
            let (peak, shown, planned) = (counted(peak, "user"), time_span(self.duration), time_span(duration));
            return Some(format!(
                "the load was {peak} for {shown}, and a verdict takes {} for 90% of {planned}",
                counted(due, "user")
            ));
        }
        let (user_time, watched) = (self.presence.user_time(users), self.watched.min(duration));
        if is_short(user_time, users * (ENOUGH * watched - ramp_up / 2.0)) {
            let part = percent_down(user_time / (users * (watched - ramp_up / 2.0)), 2);
            let peak = counted(peak, "user");
            return Some(format!("the load reached {peak}, but not for long: they worked {part} of the planned time"));
        }
        None
    }
}

/// Why the workloads did not run together as their start delays say, if they did not.
pub fn apart(workloads: &[Findings], scale: &Scale) -> Option<String> {
    let (mut beginnings, mut tolerance) = (Vec::new(), 0.0);
    for found in workloads {
        let Some((first, _)) = found.executions().1.timeline.extent() else { continue };
        let (load, workload) = (found.load, &found.load.workload);
        let first = found.users.values().map(|user| user.from).min().unwrap_or(first);
        beginnings.push((first as f64 / 1000.0 - scale.seconds(&workload.start_delay), &load.name));
        // Another tool's first user may come one step into the ramp-up, and think before its first execution.
        let lead = scale.seconds(&workload.ramp_up) / load.users(scale) as f64 + Thinking::new(load, scale).most(1);
        tolerance = f64::max(tolerance, (1.0 - ENOUGH) * scale.seconds(&workload.duration) + lead + 1.0);
    }
    beginnings.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ((earliest, early), (latest, late)) = (beginnings.first()?, beginnings.last()?);
    if latest - earliest <= tolerance {
        return None;
    }
    let lag = time_span(latest - earliest);
    Some(format!("the workloads did not run together: `{late}` began {lag} too late for `{early}`"))
}
