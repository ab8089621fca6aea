//! Executions that ended before their last step. k6's `fail()`, or an exception, leaves no other mark of a failure.

use std::collections::{BTreeMap, VecDeque};

use super::evidence::{Findings, Origin};
use super::plan::Load;
use crate::base::display::{count, counted};
use crate::chain::{EXIT, START};
use crate::machine::Mark;
use crate::model::StepId;
use crate::suite::SYSTEM;

/// Up to so many executions lack a step that they must take.
#[derive(Default)]
pub struct CutShort {
    pub executions: u64,
    pub sign: String,
}

/// The steps with one text, which a label does not tell apart.
#[derive(Default)]
struct Namesakes {
    steps: Vec<StepId>,
    logged: u64,
    per_execution: f64,
}

/// Holds the steps that another tool logged against those that the model requires. A script need not log any.
pub fn cut_short(found: &Findings) -> CutShort {
    let (load, executions) = (found.load, found.executions().1.times.count);
    let model = &*load.machine.model;
    let mut texts = BTreeMap::<String, Namesakes>::new();
    for visits in load.timed_steps() {
        let namesakes = texts.entry(model.steps[visits.step].text.to_lowercase()).or_default();
        namesakes.steps.push(visits.step);
        namesakes.logged += found.tally(visits.step).count;
        namesakes.per_execution += visits.per_round / load.reached;
    }
    let logged: Vec<_> = texts.values().filter(|text| text.logged > 0).flat_map(|text| text.steps.clone()).collect();
    let mut worst = CutShort::default();
    if found.origin == Some(Origin::Script) || logged.is_empty() {
        return worst;
    }
    // Where every request has a step's label, a step without any was not left unlabelled, but never reached.
    let is_all_labelled = found.origin == Some(Origin::K6) && found.unlabelled == 0;
    let last_logged = logged.iter().copied().max().unwrap_or_default();
    for text in texts.values().filter(|text| text.logged < executions && text.per_execution > 1.0 - 1e-6) {
        let (first, missing) = (text.steps[0], executions - text.logged);
        let is_request = model.actors[model.steps[first].actor].name != SYSTEM;
        let is_due = text.logged > 0 || (is_all_labelled && is_request && first > last_logged);
        if is_due && missing > worst.executions && fewest(load, &text.steps) > 0 {
            let (step, times, all) = (&model.steps[first].text, counted(text.logged, "time"), count(executions));
            let sign = format!("every execution takes the step `{step}`, which is logged {times} in {all}");
            worst = CutShort { executions: missing, sign };
        }
    }
    // Alternatives may each be optional, though one of them is due.
    let (taken, each) = (texts.values().map(|text| text.logged).sum::<u64>(), fewest(load, &logged));
    let missing = executions.saturating_mul(each).saturating_sub(taken).min(executions);
    if missing > 0 && worst.executions == 0 {
        let (each, taken, all) = (count(each), count(taken), count(executions));
        let sign = format!("every execution takes {each} or more of the steps that are logged, and {all} took {taken}");
        worst = CutShort { executions: missing, sign };
    }
    worst
}

/// The fewest of these steps that an execution can take: a shortest path, on which other arcs have no length.
fn fewest(load: &Load, steps: &[StepId]) -> u64 {
    let chain = &load.chain;
    let mut counts = vec![false; load.machine.model.steps.len()];
    for &step in steps {
        counts[step] = true;
    }
    let (mut seen, mut open) = (vec![false; chain.states()], VecDeque::from([(START, 0)]));
    while let Some((state, taken)) = open.pop_front() {
        if state == EXIT {
            return taken;
        } else if std::mem::replace(&mut seen[state as usize], true) {
            continue;
        }
        for arc in chain.from(state) {
            let is_timed = load.is_timed(state, arc);
            let step = chain.label(arc).map(|label| chain.labels[label].step);
            if is_timed && step.is_some_and(|step| counts[step]) {
                open.push_back((arc.target, taken + 1));
            } else if arc.target != EXIT || is_timed || chain.marks(arc).contains(&Mark::Execution) {
                // A round that quits in its set-up is no execution.
                open.push_front((arc.target, taken));
            }
        }
    }
    0
}
