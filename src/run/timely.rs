//! The branches whose timers the system has kept. Where look-alike steps differ in their timers, a late one rules some
//! out, and the test fails if it goes on as only those do.
//!
//! This is kept apart from the use itself, since usage has no clock: the actors' steps are drawn, and the system's
//! choices counted, as if nothing were late. Otherwise a slow system would steer the tests away from its own timers.

use super::judge::{Halt, judge_time};
use crate::base::diagnostic::Diagnostic;
use crate::machine::Label;
use crate::sample::{Given, HiddenDraw, Live, Way, is_alike, shown_values};
use crate::suite::{Step, Verdict};

pub(super) struct Timely<'m> {
    live: Live<'m>,
    /// What came late last.
    late: String,
}

/// What is wrong with the first of these ways whose timer has run out.
fn first_late(ways: &[Way], took: f64) -> Option<String> {
    ways.iter().find_map(|way| judge_time(&way.step, took).err()).map(|halt| halt.message)
}

impl<'m> Timely<'m> {
    /// Sets out from where `live` stands, if the step that it is about to take is late in any of its ways.
    pub(super) fn if_late(live: &Live<'m>, ways: &[Way], took: f64) -> Option<Self> {
        first_late(ways, took).map(|late| Timely { live: live.clone(), late })
    }

    /// Takes a step in the forms that fit what happened, and gives it with the timer that holds. There is none if only ruled-out branches have the step.
    ///
    /// If it is late or early in all its ways, it has the times that it comes nearest to, for the judge to fail.
    /// The system picks no profile, so where the use's `own` has the step, only its timers count.
    pub(super) fn take(
        &mut self,
        fitting: &[(Label, Step)],
        hidden_draws: &[HiddenDraw],
        took: f64,
        own: Option<u32>,
    ) -> Result<Option<Step<'m>>, Diagnostic> {
        let mut ways = Vec::new();
        for (place, (label, step)) in fitting.iter().enumerate() {
            if fitting[..place].iter().any(|earlier| earlier.0 == *label && is_alike(&earlier.1, step)) {
                continue;
            }
            let shown = shown_values(step);
            let given = Given { label: Some(label), shown: Some(&shown), hidden_draws, ..Given::default() };
            let all = self.live.ways(|kind| (kind == label.step).then_some(given))?;
            ways.extend(
                all.into_iter().filter(|way| way.label == *label && is_alike(&way.step, step)).map(Way::judged),
            );
        }
        let counts = |way: &Way| own.is_none_or(|own| way.bound_profile() == own);
        if !ways.iter().any(counts) {
            return Ok(None);
        }
        if let Some(late) = first_late(&ways, took) {
            self.late = late;
        }
        let miss = |way: &Way| {
            let (earliest, latest) = (way.step.not_before.unwrap_or(0.0), way.step.timer().unwrap_or(f64::INFINITY));
            (earliest - took).max(took - latest).max(0.0)
        };
        let least = ways.iter().filter(|way| counts(way)).map(miss).fold(f64::INFINITY, f64::min);
        ways.retain(|way| miss(way) == least && (least == 0.0 || counts(way)));
        Ok(Some(self.live.take(ways)?.1))
    }

    pub(super) fn may_end(&self) -> bool {
        self.live.log_end().is_finite()
    }

    pub(super) fn failure(&self) -> Halt {
        Halt::new(Verdict::Fail, format!("{} in the branch that the use then took", self.late))
    }
}
