//! Executions that ended before their last step. k6's `fail()`, or an exception, leaves no other mark of a failure.

use std::collections::BTreeMap;

use super::evidence::{Findings, Origin};
use super::plan::Load;
use crate::base::display::{count, counted};
use crate::model::StepId;
use crate::suite::SYSTEM;

/// Up to so many executions lack a step that they must take.
#[derive(Default)]
pub(super) struct Unfinished {
    pub executions: u64,
    /// What shows it.
    pub reason: String,
}

/// The steps with one text, which a label does not tell apart.
#[derive(Default)]
struct SameText {
    steps: Vec<StepId>,
    logged: u64,
    per_execution: f64,
}

impl Unfinished {
    /// Holds the steps that another tool logged against those that the model requires. A script need not log any.
    pub(super) fn find(findings: &Findings) -> Unfinished {
        if findings.origin == Some(Origin::Script) {
            return Unfinished::default();
        }
        let texts = steps_by_text(findings);
        let logged: Vec<_> = texts.iter().filter(|text| text.logged > 0).flat_map(|text| text.steps.clone()).collect();
        let Some(&last_logged) = logged.iter().max() else { return Unfinished::default() };
        let one = lacking_one_step(findings, &texts, last_logged);
        let any = lacking_any_step(findings, &texts, &logged);
        // A few that lack one step must not hide many that lack others.
        if any.executions > one.executions { any } else { one }
    }
}

/// Without a chain, a step that no simulated execution did without is taken to be due. That can only withhold a pass.
fn every_execution(load: &Load) -> &'static str {
    if load.is_checked() { "every execution" } else { "every simulated execution" }
}

fn steps_by_text(findings: &Findings) -> Vec<SameText> {
    let load = findings.load;
    let mut texts = BTreeMap::<String, SameText>::new();
    for visits in load.timed_steps() {
        let text = texts.entry(load.machine.model.steps[visits.step].text.to_lowercase()).or_default();
        text.steps.push(visits.step);
        text.logged += findings.tally(visits.step).count;
        text.per_execution += visits.per_execution.bounds()[1];
    }
    texts.into_values().collect()
}

/// Of the steps that every execution takes, the one that most of them lack.
fn lacking_one_step(findings: &Findings, texts: &[SameText], last_logged: StepId) -> Unfinished {
    let model = &*findings.load.machine.model;
    let executions = findings.executions().times.count;
    // Where every request has a step's label, a step without any was not left unlabelled, but never reached.
    let is_all_labelled = findings.origin == Some(Origin::K6) && findings.unlabelled_requests == 0;
    let mut worst = Unfinished::default();
    for text in texts.iter().filter(|text| text.logged < executions && text.per_execution > 1.0 - 1e-6) {
        let first = text.steps[0];
        let step = &model.steps[first];
        let is_request = model.actors[step.actor].name != SYSTEM;
        let would_be_logged = text.logged > 0 || (is_all_labelled && is_request && first > last_logged);
        let missing = executions - text.logged;
        if would_be_logged && missing > worst.executions && findings.load.fewest_taken(&text.steps) > 0 {
            let reason = format!(
                "{} takes the step `{}`, which is logged {} in {}",
                every_execution(findings.load),
                step.text,
                counted(text.logged, "time"),
                count(executions)
            );
            worst = Unfinished { executions: missing, reason };
        }
    }
    worst
}

/// Alternatives may each be optional, though one of them is due. So the `logged` steps are also counted together.
fn lacking_any_step(findings: &Findings, texts: &[SameText], logged: &[StepId]) -> Unfinished {
    let executions = findings.executions().times.count;
    let taken: u64 = texts.iter().map(|text| text.logged).sum();
    let each = findings.load.fewest_taken(logged);
    let reason = format!(
        "{} takes {} or more of the steps that are logged, and {} took {}",
        every_execution(findings.load),
        count(each),
        count(executions),
        count(taken)
    );
    Unfinished { executions: executions.saturating_mul(each).saturating_sub(taken).min(executions), reason }
}
