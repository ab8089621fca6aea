//! What load there was: how many users were at work at once, and for how long.

use super::evidence::{Executions, Findings, Origin};
use super::plan::Scale;
use super::times::{Moment, Timeline};
use crate::figures::{count, counted, percent_down, time_span};

/// The part of its users and of its duration that a workload's records must show.
pub const ENOUGH: f64 = 0.9;

/// A time in which some users were at work. A share of a whole run's users need not be a whole number.
#[derive(Clone, Copy, Debug)]
pub struct Stay {
    pub from: Moment,
    pub to: Moment,
    pub users: f64,
}

impl Stay {
    /// From readings of the number of users, each of which holds until the next.
    pub fn from_readings(readings: &Timeline) -> impl Iterator<Item = Stay> {
        let next = readings.slices().skip(1).map(|slice| Some(slice.first)).chain([None]);
        let stay = |(slice, next): (&super::Slice, Option<Moment>)| Stay {
            from: slice.first,
            to: next.unwrap_or(slice.last),
            users: slice.most,
        };
        readings.slices().zip(next).map(stay)
    }
}

/// The number of users from each moment at which it changes.
#[derive(Clone, Debug, Default)]
pub struct Presence(pub Vec<(Moment, f64)>);

impl Presence {
    pub fn new(stays: impl IntoIterator<Item = Stay>) -> Presence {
        let ends = |stay: Stay| [(stay.from, stay.users), (stay.to.max(stay.from.saturating_add(1)), -stay.users)];
        let mut changes: Vec<_> = stays.into_iter().flat_map(ends).collect();
        changes.sort_by_key(|change| change.0);
        let levels = changes.chunk_by(|a, b| a.0 == b.0).scan(0.0, |level, same| {
            *level += same.iter().map(|change| change.1).sum::<f64>();
            // Shares of users leave the noise of floats.
            Some((same[0].0, f64::max(0.0, (*level * 1e6).round() / 1e6)))
        });
        Presence(levels.collect())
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

/// The load that the records show.
pub struct Shown {
    pub presence: Presence,
    pub duration: f64,
    user_time: f64,
}

impl Shown {
    pub fn new(found: &Findings, executions: &Executions, scale: &Scale) -> Shown {
        let planned = found.load.users(scale) as f64;
        if found.origin == Some(Origin::Script) {
            let presence =
                Presence::new(found.users.values().map(|user| Stay { from: user.from, to: user.to, users: 1.0 }));
            return Shown { duration: presence.duration(), user_time: presence.user_time(planned), presence };
        }
        // A thread is still there while it thinks after its last sample.
        let (think_time, (first, last)) =
            (found.load.think_time(scale), executions.timeline.extent().unwrap_or_default());
        let within = |stays: &[Stay], after: f64| {
            let stays = stays.iter().map(|stay| Stay { to: stay.to.saturating_add((after * 1000.0) as i64), ..*stay });
            let stays = stays.filter(|stay| stay.to >= first && stay.from <= last);
            Presence::new(stays.map(|stay| Stay { from: stay.from.max(first), to: stay.to.min(last), ..stay }))
        };
        let [threads, readings] = [within(&found.threads, think_time), within(&found.readings, 0.0)];
        let weight = |presence: &Presence| (presence.user_time(planned), presence.peak());
        let presence = if weight(&threads) > weight(&readings) { threads } else { readings };
        // k6 may give its times to the second only.
        let pause = ((1.0 - ENOUGH) * scale.seconds(&found.load.workload.duration)).max(3.0 * think_time).max(1.0);
        let duration = busy_time(&executions.timeline, pause);
        let user_time = presence.user_time(planned) * duration / f64::max(0.001, (last - first) as f64 / 1000.0);
        Shown { presence, duration, user_time }
    }

    /// Why this is not the workload's load, if it is not.
    pub fn shortfall(&self, found: &Findings, executions: u64, scale: &Scale) -> Option<String> {
        let load = found.load;
        if executions == 0 && found.origin == Some(Origin::Script) {
            return Some("no round came to its execution".into());
        } else if executions == 0 {
            return Some(format!("the results hold no execution: nothing in them is labelled `{}`", load.name));
        }
        let (users, peak) = (load.users(scale), self.presence.peak());
        let [duration, ramp_up] = [load.workload.duration, load.workload.ramp_up].map(|full| scale.seconds(&full));
        let is_short = |shown: f64, planned: f64| shown < ENOUGH * planned * (1.0 - 1e-12);
        let (shown, planned) = (time_span(self.duration), time_span(duration));
        if is_short(peak as f64, users as f64) || is_short(self.duration, duration) {
            let (peak, users) = (counted(peak, "user"), count(users));
            return Some(format!(
                "the load was {peak} for {shown}, and a verdict takes 90% of {users} and of {planned}"
            ));
        }
        // The least that the rule above means to allow: 90% of the users, kept up for 90% of the duration.
        is_short(self.user_time, users as f64 * (ENOUGH * duration - ramp_up / 2.0)).then(|| {
            let part = percent_down(self.user_time / (users as f64 * (duration - ramp_up / 2.0)), 2);
            format!(
                "the load reached {}, but not for long: they worked {part} of the planned time",
                counted(peak, "user")
            )
        })
    }
}
