//! How long it takes, in uses and in steps, until something first occurs.

use serde::Serialize;

use super::usage::Asked;
use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::machine::Mark;

/// The wait for something, over use after use. Each includes the use or step in which it comes.
#[derive(Clone, Debug, Serialize)]
pub struct FirstOccurrence {
    #[serde(flatten, serialize_with = "super::keyed::uses_until_first")]
    pub uses_until_first: Figure,
    #[serde(flatten, serialize_with = "super::keyed::steps_until_first")]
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
    let known = |mark: &Mark| usage.occurrences.get(mark)?.steps;
    let open: Vec<Mark> = marks.iter().copied().filter(|mark| known(mark).is_none()).collect();
    let found = usage.first_passages(&open, Asked::Steps)?;
    Ok(marks.iter().map(|mark| known(mark).map_or_else(|| found[mark].figure, Figure::exact)).collect())
}
