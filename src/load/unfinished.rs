//! Executions that ended before their last step. k6's `fail()`, or an exception, leaves no other mark of a failure.

use std::collections::{BTreeMap, VecDeque};

use super::evidence::{Findings, Origin};
use super::plan::Load;
use crate::base::display::{count, counted};
use crate::base::ids::{TiVec, ti_vec};
use crate::chain::{EXIT, START};
use crate::machine::Mark;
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
        let unfinished = lacking_one_step(findings, &texts, last_logged);
        if unfinished.executions > 0 { unfinished } else { lacking_any_step(findings, &texts, &logged) }
    }
}

fn steps_by_text(findings: &Findings) -> Vec<SameText> {
    let load = findings.load;
    let mut texts = BTreeMap::<String, SameText>::new();
    for visits in load.timed_steps() {
        let text = texts.entry(load.machine.model.steps[visits.step].text.to_lowercase()).or_default();
        text.steps.push(visits.step);
        text.logged += findings.tally(visits.step).count;
        text.per_execution += visits.per_round / load.reached;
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
        if would_be_logged && missing > worst.executions && fewest_taken(findings.load, &text.steps) > 0 {
            let reason = format!(
                "every execution takes the step `{}`, which is logged {} in {}",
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
    let each = fewest_taken(findings.load, logged);
    let reason = format!(
        "every execution takes {} or more of the steps that are logged, and {} took {}",
        count(each),
        count(executions),
        count(taken)
    );
    Unfinished { executions: executions.saturating_mul(each).saturating_sub(taken).min(executions), reason }
}

/// The fewest of these steps that an execution can take: a shortest path, on which other arcs have no length.
fn fewest_taken(load: &Load, steps: &[StepId]) -> u64 {
    let chain = &load.chain;
    let mut is_counted: TiVec<StepId, bool> = ti_vec![false; load.machine.model.steps.len()];
    for &step in steps {
        is_counted[step] = true;
    }
    let mut seen = vec![false; chain.states()];
    let mut open = VecDeque::from([(START, 0)]);
    while let Some((state, taken)) = open.pop_front() {
        if state == EXIT {
            return taken;
        }
        if seen[state as usize] {
            continue;
        }
        seen[state as usize] = true;
        for arc in chain.from(state) {
            let is_timed = load.is_timed(state, arc);
            let step = chain.label(arc).map(|label| chain.labels[label].step);
            if is_timed && step.is_some_and(|step| is_counted[step]) {
                open.push_back((arc.target, taken + 1));
            } else if arc.target != EXIT || is_timed || chain.marks(arc).contains(&Mark::Execution) {
                // A round that quits in its set-up is no execution.
                open.push_front((arc.target, taken));
            }
        }
    }
    0
}
