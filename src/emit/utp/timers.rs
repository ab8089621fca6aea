//! The timers of a test component: one for each way in which a step can be timed.

use crate::suite::{Header, PLAIN_VERSION, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timer {
    /// `within`: an answer after it has run out is late.
    Deadline,
    /// `within a..b`: an answer while it runs is early.
    Earliest,
    /// `eventually`: a wrong answer while it runs is asked for again.
    Patience,
}

impl Timer {
    const ALL: [Timer; 3] = [Timer::Deadline, Timer::Earliest, Timer::Patience];

    /// Those that a test of this suite may start.
    pub(super) fn of_suite(header: &Header) -> &'static [Timer] {
        if header.version == PLAIN_VERSION { &[Timer::Deadline] } else { &Timer::ALL }
    }

    /// Those that run while the step is awaited, each with its seconds.
    pub(super) fn of_step(step: &Step) -> impl Iterator<Item = (Timer, f64)> + use<> {
        let times = [step.within, step.not_before, step.eventually];
        Timer::ALL.into_iter().zip(times).filter_map(|(timer, seconds)| Some((timer, seconds?)))
    }

    /// That of the component's attribute.
    pub(super) fn name(self) -> &'static str {
        match self {
            Timer::Deadline => "timer",
            Timer::Earliest => "earliest",
            Timer::Patience => "patience",
        }
    }

    /// The identifier and the name of the event that it has run out.
    pub(super) fn event(self) -> (&'static str, &'static str) {
        match self {
            Timer::Deadline => ("timeout", "time-out"),
            Timer::Earliest => ("earliest", "no longer early"),
            Timer::Patience => ("patience", "out of patience"),
        }
    }
}
