//! The number of tests of a plan that only the model can settle: one in hours, or one for a conditional sample.

use crate::base::diagnostic::Diagnostic;
use crate::base::display::{percent, percent_down, time_span};
use crate::stats::{self, FieldTime, PlanError, sequential};
use crate::suite::{Plan, SampleCondition, SampleTarget, severe_step};

/// Gives a plan the reliability that its mean time between failures takes, and the tests that it must then have.
pub(super) fn size(
    plan: &mut Plan,
    time: Option<FieldTime>,
    condition: Option<&SampleCondition>,
) -> Result<(), Diagnostic> {
    let too_many = |error: PlanError| Diagnostic::general(error.to_string());
    if let Some((mtbf, time)) = plan.mtbf.zip(time) {
        super::require_hours(condition)?;
        let reliability = time.reliability_for(mtbf).ok_or_else(|| too_many(PlanError::TooManyTests))?;
        plan.reliability = Some(reliability.decimal());
    } else if condition.is_none() {
        return Ok(());
    }
    let Some((mut reliability, confidence)) = plan.target() else { return Ok(()) };
    if let Some(condition) = condition {
        let target = match plan.mtbf {
            Some(mtbf) => format!("{} between failures", time_span(mtbf)),
            None => format!("a reliability of {reliability}"),
        };
        reliability = match condition.sample_target(&reliability) {
            SampleTarget::Reliability(in_sample) => in_sample,
            SampleTarget::Met => return Err(met(condition, &target)),
            SampleTarget::Missed => return Err(missed(condition, &target, plan.mtbf.and(time))),
        };
    }
    let needed = if plan.sequential { sequential::tests_needed } else { stats::tests_needed };
    plan.tests = needed(&reliability, &confidence, plan.failures).map_err(too_many)?;
    Ok(())
}

fn met(condition: &SampleCondition, target: &str) -> Diagnostic {
    let step = condition.severity.map_or("such a step", severe_step);
    let part = percent(condition.drawn + condition.lost);
    Diagnostic::general(format!("only {part} of uses have {step}, so {target} holds even if all of them fail"))
        .note("note", "such a claim needs no test, and says nothing of the system")
        .help("choose a higher target; or make a claim about those uses alone, with --through")
}

fn missed(condition: &SampleCondition, target: &str, time: Option<FieldTime>) -> Diagnostic {
    let best = match time {
        Some(time) => format!("about {}", time_span(time.least_mtbf(condition.lost))),
        None => percent_down(1.0 - condition.lost, 3),
    };
    let part = percent(condition.lost);
    Diagnostic::general(format!("{part} of uses meet a known fault and count as failing, which alone misses {target}"))
        .help(format!("fix the fault, name a narrower place for it, or choose a target below {best}"))
}
