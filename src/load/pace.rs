//! Whether the users started their rounds at the planned rate.
//!
//! A user is always in a set-up, in an execution or thinking. So the rounds in the results, with their think times,
//! must account for the time of all the planned users. What they leave over is time in which no load was offered.

use super::concurrency::{ENOUGH, ObservedLoad};
use super::evidence::{Findings, Origin, Unit};
use super::plan::Scale;
use super::stalls::Stalls;
use super::think::ThinkTimes;
use crate::base::display::{counted, percent_down, time_span};

/// The seconds that a set-up may take, unless the user says otherwise.
pub(super) const SETUP_TIME: f64 = 1.0;
/// Other tools cut each time down to whole milliseconds.
const ROUNDING: f64 = 0.001;

/// Times are in seconds, of all users together.
pub(super) struct Pace {
    planned: f64,
    /// What the rounds account for, stalls included, if the think times that are not known were of their mean.
    accounted: f64,
    /// How much more those think times can have taken by chance.
    chance: f64,
    /// In executions.
    stalled: f64,
    /// In set-ups.
    hung: f64,
    /// From the start of one round of a user to the next.
    cycle: f64,
    /// Whether there are more rounds than the think times leave room for.
    is_too_fast: bool,
    origin: Option<Origin>,
}

/// What the results say of the rounds, beside their executions.
struct Rounds {
    count: u64,
    unknown_think_times: u64,
    /// The seconds that are known to have gone to set-ups and pauses.
    outside_executions: f64,
}

impl Rounds {
    fn new(findings: &Findings, hung: f64, setup_time: Option<f64>) -> Rounds {
        let setups = &findings.setups().times;
        if findings.origin == Some(Origin::Script) {
            return Rounds {
                count: findings.rounds,
                unknown_think_times: findings.unknown_think_times,
                outside_executions: findings.pause_seconds + setups.seconds(),
            };
        }
        // Another tool logs no think time, and need not log its set-ups.
        let count = findings.executions().times.count;
        let setting_up = match setup_time {
            Some(given) if setups.count == 0 => count as f64 * given,
            _ => (setups.seconds() - hung).min(count as f64 * setup_time.unwrap_or(SETUP_TIME)) + hung,
        };
        Rounds { count, unknown_think_times: count, outside_executions: setting_up + count as f64 * ROUNDING }
    }
}

impl Pace {
    /// `setup_time` is what the user says a set-up takes.
    pub(super) fn new(
        findings: &Findings,
        scale: &Scale,
        observed: &ObservedLoad,
        think_times: &ThinkTimes,
        stalls: &Stalls,
        setup_time: Option<f64>,
    ) -> Pace {
        let load = findings.load;
        let executions = findings.executions();
        let duration = scale.seconds(&load.workload.duration);
        let ramp_up = scale.seconds(&load.workload.ramp_up);
        // A longer run must keep the pace throughout.
        let planned = load.users(scale) as f64 * (duration.max(executions.timeline.span_of_starts()) - ramp_up / 2.0);

        let mut executing = executions.times.seconds();
        let mut stalled = stalls.in_executions();
        if findings.execution_unit() == Unit::Iteration {
            // An iteration includes its think time.
            executing = executing.min(findings.request_seconds);
            stalled = stalled.min(executing);
        }
        let hung = stalls.in_setups();
        let rounds = Rounds::new(findings, hung, setup_time);
        let thought = rounds.unknown_think_times as f64 * think_times.mean();

        let users = observed.concurrency.peak().max(load.users(scale)) as f64;
        let least_thought = think_times.least(rounds.count) - users * think_times.overshoot();
        Pace {
            planned,
            accounted: executing + rounds.outside_executions + thought,
            chance: (think_times.most(rounds.unknown_think_times) - thought).max(0.0),
            stalled,
            hung,
            cycle: stalls.cycle,
            is_too_fast: ENOUGH * least_thought > planned.max(observed.concurrency.user_time(f64::INFINITY)),
            origin: findings.origin,
        }
    }

    /// The share of the planned time in which the users kept their pace.
    pub(super) fn offered(&self) -> f64 {
        ((self.accounted.min(self.planned) - self.stalled - self.hung) / self.planned).max(0.0)
    }

    /// How many executions the rest of the time would have held.
    pub(super) fn unstarted(&self) -> u64 {
        ((1.0 - self.offered()) * self.planned / self.cycle).round() as u64
    }

    /// Why the engine did not offer the load, if it did not. Then its results show nothing either way.
    pub(super) fn shortfall(&self) -> Option<String> {
        if !self.is_short(0.0) {
            return None;
        }
        let cause = if self.origin == Some(Origin::Script) {
            "The engine was short of processor time, or `listen` waited for longer than the users think"
        } else {
            "The users paused for longer than the think time, or did what has no label; if that is their set-up, \
            label it or give --setup-time"
        };
        Some(format!("{}: about {} never started. {cause}", self.loss(), counted(self.unstarted(), "execution")))
    }

    /// Why the run cannot pass, though it can fail.
    pub(super) fn objection(&self) -> Option<String> {
        if self.is_too_fast {
            let cause = match self.origin {
                Some(Origin::K6) => "; `fail()` and exceptions skip a `sleep`, and leave no other mark",
                _ => "",
            };
            Some(format!("there are more executions than the users can start if they think as planned{cause}"))
        } else if !self.is_short(self.stalled + self.hung) {
            None
        } else if self.hung > self.stalled {
            let hung = time_span(self.hung);
            Some(format!("{}: set-ups hung for {hung} in all, beyond the --setup-time of each", self.loss()))
        } else {
            Some(format!("{}: the system stalled its users for over {} in all", self.loss(), time_span(self.stalled)))
        }
    }

    fn is_short(&self, lost: f64) -> bool {
        // Rounds beyond the plan do not make up for a stall.
        (self.accounted + self.chance).min(self.planned) - lost < ENOUGH * self.planned * (1.0 - 1e-12)
    }

    fn loss(&self) -> String {
        format!("only {} of the planned load was offered, and a pass takes 90%", percent_down(self.offered(), 1))
    }
}
