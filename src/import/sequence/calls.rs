//! Which step `calls` an operation: the one that causes it, or else the next, whose actor has made the call.

use crate::base::diagnostic::Span;
use crate::import::Reading;
use crate::import::model_text::{Block, Statement, Step};

struct Call {
    operation: String,
    span: Span,
}

/// Puts the calls of a use case on its steps.
pub(super) fn attach(block: &mut Block, reading: &mut Reading) {
    for Call { operation, span } in attach_within(block, reading) {
        reading.lose(span, format!("the call of `{operation}` is left out: no step before it can be its cause"));
    }
}

/// The calls of a block without steps, in whichever branch.
pub(super) fn only(block: Block) -> Block {
    let mut calls = Vec::new();
    for statement in block {
        match statement {
            Statement::Call(..) => calls.push(statement),
            Statement::Nest(arms) => calls.extend(arms.into_iter().flat_map(|(_, body)| only(body))),
            _ => {}
        }
    }
    calls
}

/// Gives back the calls that no step of the block can take. A step inside a fragment takes none from outside it.
fn attach_within(block: &mut Block, reading: &mut Reading) -> Vec<Call> {
    // The calls that wait for the next step, and those that no step of this block can take.
    let mut waiting = Vec::<Call>::new();
    let mut loose = Vec::new();
    // The latest step of the block itself, and whether no other can have come since.
    let mut latest = None;
    let mut is_cause = false;
    for mut statement in std::mem::take(block) {
        match &mut statement {
            Statement::Call(operation, span) => {
                if is_cause && let Some(step) = step_at(block, latest) {
                    step.calls.insert(operation.clone());
                } else {
                    waiting.push(Call { operation: operation.clone(), span: *span });
                }
                continue;
            }
            Statement::Step(step) => {
                step.calls.extend(waiting.drain(..).map(|call| call.operation));
                latest = Some(block.len());
                is_cause = true;
            }
            Statement::Nest(arms) => {
                // Where each branch has a step, one of them comes next.
                let has_step = |body: &Block| body.iter().any(|statement| matches!(statement, Statement::Step(_)));
                if arms[0].0.starts_with("either") && arms.iter().all(|(_, body)| has_step(body)) {
                    for (_, body) in arms.iter_mut() {
                        body.splice(..0, waiting.iter().map(|call| Statement::Call(call.operation.clone(), call.span)));
                    }
                    waiting.clear();
                }
                for (_, body) in arms {
                    let stepless = attach_within(body, reading);
                    loose.extend(fall_back(step_at(block, latest), stepless, reading));
                }
                is_cause = false;
            }
            Statement::Line(text) if text.starts_with("do ") => is_cause = false,
            _ => {}
        }
        block.push(statement);
    }
    loose.extend(fall_back(step_at(block, latest), waiting, reading));
    loose
}

fn step_at(block: &mut Block, index: Option<usize>) -> Option<&mut Step> {
    match block.get_mut(index?) {
        Some(Statement::Step(step)) => Some(step),
        _ => None,
    }
}

/// Puts calls on a step that comes before a fragment, if there is one, and else gives them back.
fn fall_back(step: Option<&mut Step>, calls: Vec<Call>, reading: &mut Reading) -> Vec<Call> {
    let Some(step) = step else { return calls };
    for Call { operation, span } in calls {
        if !step.calls.contains(&operation) {
            reading.lose(
                span,
                format!("no step goes with this call of `{operation}`, so it is put on the earlier `{}`", step.text),
            );
            step.calls.insert(operation);
        }
    }
    Vec::new()
}
