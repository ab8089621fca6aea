//! Whether the users started their rounds at the planned rate.
//!
//! A user is always in a set-up, in an execution or thinking. So the rounds in the results, with their think times,
//! must account for the time of all the planned users. What they leave over is time in which no load was offered.

use super::concurrency::{ENOUGH, Shown};
use super::evidence::{Findings, Origin, Unit};
use super::plan::Scale;
use super::stalls::Stalls;
use super::think::Thinking;
use crate::base::display::{counted, percent_down, time_span};

/// The seconds that a set-up may take, unless the user says otherwise.
pub const SETUP_TIME: f64 = 1.0;
/// Other tools cut each time down to whole milliseconds.
const ROUNDING: f64 = 0.001;

/// Times are in seconds, of all users together.
pub struct Pace {
    planned: f64,
    /// What the rounds account for, stalls included, if the think times that are not known were of their mean.
    accounted: f64,
    /// How much more those think times can have taken by chance.
    chance: f64,
    stalled: f64,
    hung: f64,
    cycle: f64,
    is_hasty: bool,
    origin: Option<Origin>,
}

impl Pace {
    /// `setup_time` is what the user says a set-up takes.
    pub fn new(
        found: &Findings,
        scale: &Scale,
        shown: &Shown,
        thinking: &Thinking,
        stalls: &Stalls,
        setup_time: Option<f64>,
    ) -> Pace {
        let (load, (unit, executions), setups) = (found.load, found.executions(), &found.setups().times);
        let [duration, ramp_up] = [load.workload.duration, load.workload.ramp_up].map(|full| scale.seconds(&full));
        // A longer run must keep the pace throughout.
        let planned = load.users(scale) as f64 * (duration.max(executions.timeline.span_of_starts()) - ramp_up / 2.0);

        let (mut executing, mut stalled) = (executions.times.seconds(), stalls.in_executions());
        if unit == Unit::Iteration {
            // An iteration includes its think time.
            executing = executing.min(found.requesting);
            stalled = stalled.min(executing);
        }
        let hung = stalls.in_setups();
        let (rounds, unknown, around) = if found.origin == Some(Origin::Script) {
            (found.rounds, found.unknown_thinks, found.between + setups.seconds())
        } else {
            let rounds = executions.times.count;
            let setting_up = match setup_time {
                Some(given) if setups.count == 0 => rounds as f64 * given,
                _ => (setups.seconds() - hung).min(rounds as f64 * setup_time.unwrap_or(SETUP_TIME)) + hung,
            };
            (rounds, rounds, setting_up + rounds as f64 * ROUNDING)
        };
        let thought = unknown as f64 * thinking.mean();

        let users = shown.presence.peak().max(load.users(scale)) as f64;
        let least_thought = thinking.least(rounds) - users * thinking.overshoot();
        Pace {
            planned,
            accounted: executing + around + thought,
            chance: (thinking.most(unknown) - thought).max(0.0),
            stalled,
            hung,
            cycle: stalls.cycle,
            is_hasty: ENOUGH * least_thought > planned.max(shown.presence.user_time(f64::INFINITY)),
            origin: found.origin,
        }
    }

    /// The share of the planned time in which the users kept their pace.
    pub fn offered(&self) -> f64 {
        ((self.accounted.min(self.planned) - self.stalled - self.hung) / self.planned).max(0.0)
    }

    /// How many executions the rest of the time would have held.
    pub fn unstarted(&self) -> u64 {
        ((1.0 - self.offered()) * self.planned / self.cycle).round() as u64
    }

    /// Why the engine did not offer the load, if it did not. Then its results show nothing either way.
    pub fn shortfall(&self) -> Option<String> {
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
    pub fn objection(&self) -> Option<String> {
        if self.is_hasty {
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
