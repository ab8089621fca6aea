//! A step's lane, interrupt, time and severity, and what a reader must know of them.

use std::fmt::Write;

use crate::base::display::push_whole;
use crate::suite::{Step, StepField, Test};

/// Appends ` (lane 2)` to an actor's name, if it acts in a lane.
pub fn push_lane(out: &mut String, lane: Option<u8>) {
    if let Some(lane) = lane {
        out.push_str(" (lane ");
        push_whole(out, lane.into(), 0, ' ');
        out.push(')');
    }
}

/// `2h 30min`, to the millisecond: a tester may have to set a clock by it.
fn push_duration(out: &mut String, seconds: f64) {
    if !(0.001..1e12).contains(&seconds) {
        return out.extend([&seconds.to_string(), "s"]);
    }
    const DAY: u64 = 86_400_000;
    let mut rest = (seconds * 1000.0).round() as u64;
    let mut separator = "";
    // `36h` reads better than `1d 12h`.
    let units = [(DAY, "d"), (3_600_000, "h"), (60_000, "min")];
    for &(size, unit) in &units[usize::from(rest < 2 * DAY)..] {
        if rest >= size {
            _ = write!(out, "{separator}{}{unit}", rest / size);
            rest %= size;
            separator = " ";
        }
    }
    if rest > 0 {
        _ = write!(out, "{separator}{}s", rest as f64 / 1000.0);
    }
}

/// The seconds of a step or of a whole test.
#[derive(Clone, Copy)]
pub struct Time {
    pub takes: f64,
    pub costs: f64,
}

impl Time {
    pub fn of_step(step: &Step) -> Option<Self> {
        Some(Self { takes: step.takes.unwrap_or(0.0), costs: step.cost()? })
    }

    /// A family test has none, since no product takes the steps of all its operands.
    pub fn of_test(test: &Test) -> Option<Self> {
        let add = |sum: Self, step: Self| Self { takes: sum.takes + step.takes, costs: sum.costs + step.costs };
        test.steps.iter().filter_map(Self::of_step).reduce(add).filter(|_| test.family.is_none())
    }

    /// Appends `stands for 2h and needs 1s to run`. The second part is left out where it says nothing new.
    pub fn push_to(self, out: &mut String) {
        let has_own_cost = self.costs != self.takes;
        if self.takes != 0.0 || !has_own_cost {
            out.push_str("stands for ");
            push_duration(out, self.takes);
            out.push_str(if has_own_cost { " and " } else { "" });
        }
        if has_own_cost {
            out.push_str("needs ");
            push_duration(out, self.costs);
            out.push_str(" to run");
        }
    }

    pub fn in_words(self) -> String {
        super::written(|out| self.push_to(out))
    }
}

/// Appends a step's interrupt, time and severity: the first after `opening`, the others after a semicolon.
///
/// Tells whether there were any.
pub(crate) fn push_circumstances(out: &mut String, step: &Step, opening: &str) -> bool {
    let start = out.len();
    let lead = |out: &mut String| out.push_str(if out.len() == start { opening } else { "; " });
    if let Some(interrupt) = &step.interrupt {
        lead(out);
        out.extend(["interrupt ", interrupt]);
    }
    if let Some(time) = Time::of_step(step) {
        lead(out);
        time.push_to(out);
    }
    if let Some(severity) = step.severity {
        lead(out);
        out.extend(["severity ", severity.name()]);
    }
    out.len() > start
}

/// What a tester must know to follow steps with these fields.
pub fn advice(fields: impl IntoIterator<Item = StepField>) -> impl Iterator<Item = &'static str> {
    fields.into_iter().filter_map(|field| match field {
        StepField::Lane => Some(
            "Each lane has a client of its own. Take the steps one at a time, in their order: the answers depend on it.",
        ),
        StepField::Time => {
            Some("You need not wait for the time that a step stands for. If the system has a clock, move it on by that much.")
        }
        StepField::Interrupt | StepField::Severity => None,
    })
}
