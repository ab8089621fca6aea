//! How long it takes, in uses and in steps, until something first occurs.

use serde::Serialize;

use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::START;
use crate::machine::Mark;
use crate::solve::Passage;

/// The wait for something, over use after use. Each includes the use or step in which it comes.
#[derive(Clone, Debug, Serialize)]
pub struct FirstOccurrence {
    pub uses_until_first: Figure,
    pub steps_until_first: Figure,
}

impl FirstOccurrence {
    /// Uses are independent, so the wait is the steps of one use up to any first occurrence, over the chance of one.
    pub(super) fn new(occurrence: Figure, steps_before: Figure) -> FirstOccurrence {
        FirstOccurrence {
            uses_until_first: Figure::exact(1.0).over(occurrence),
            steps_until_first: steps_before.over(occurrence),
        }
    }
}

/// For each mark, the steps of a use up to and including its first pass.
pub(super) fn steps_before(usage: &Usage, marks: &[Mark]) -> Result<Vec<Figure>, Diagnostic> {
    let chain = usage.chain;
    let solver = &usage.solver;
    let cost =
        || marks.len() as f64 * (0..chain.components()).map(|component| solver.cost(component, true)).sum::<f64>();
    if let Some(passages) = usage.passages(marks, cost) {
        return Ok(passages.iter().map(|passage| Figure::exact(passage.steps)).collect());
    }
    solver.job.progress.begin("finding the waits for first occurrences", Some((marks.len() * chain.states()) as u64));
    solver.each(marks, |&mark| {
        let before =
            solver.rewards(0..chain.components(), &[mark], |arc| Passage::steps_along(chain.marks(arc), mark))?;
        Ok(Figure::within(before.values[START as usize], usage.error_of(&before)))
    })
}
