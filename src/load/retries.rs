//! Steps with `eventually`, whose response time is that of all their tries together.

use super::evidence::{Findings, Origin, Unit};
use super::limits::Check;
use crate::base::display::counted;
use crate::model::{Model, Statement, StepId, TimeLimit};
use crate::suite::Verdict;

/// Keeps a limit from passing on the samples of another tool, if each may be only one try.
pub(super) fn doubt_single_tries(check: &mut Check, findings: &Findings, limit: &TimeLimit, unit: Unit) {
    if check.verdict != Verdict::Pass || unit != Unit::Sample || findings.origin == Some(Origin::Script) {
        return;
    }
    let load = findings.load;
    let mut timed = load.timed_steps().map(|visits| visits.step);
    let is_limited = |step: &StepId| limit.steps.is_empty() || limit.steps.contains(step);
    if let Some(step) = timed.find(|step| is_limited(step) && may_be_asked_again(&load.machine.model, *step)) {
        let whole = if findings.origin == Some(Origin::Jmeter) { "a transaction" } else { "a group" };
        check.verdict = Verdict::Inconclusive;
        check.doubt = Some(format!(
            "is not shown by single requests, since `{}` has `eventually` and each may be one try; \
            give the label to {whole} around all the tries and their pauses",
            load.machine.model.steps[step].text
        ));
    }
}

fn may_be_asked_again(model: &Model, kind: StepId) -> bool {
    let mut steps = model.statements().filter_map(Statement::step);
    steps.any(|step| step.kind == kind && step.attributes.eventually.is_some())
}

/// For each step that a script asked for again. The model's rates hold none of those requests.
pub(super) fn remarks(findings: &Findings) -> Vec<String> {
    let load = findings.load;
    let remark = |step: StepId| {
        let text = &load.machine.model.steps[step].text;
        let again = counted(*findings.asked_again.get(&step)?, "time");
        let taken = counted(findings.tally(step).count, "step");
        Some(format!("`{text}` was asked for again {again} in {taken}; its times hold every try and every pause"))
    };
    load.timed_steps().filter_map(|visits| remark(visits.step)).collect()
}
