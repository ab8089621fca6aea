//! Which steps of a test show a requirement, and so which requirements a failure puts in doubt.
//!
//! A step that `covers` a requirement is its witness. It shows it together with the rest of its exchange.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::{Severity, Step, Test};

/// The requirements that these steps bear witness to, each once.
pub fn witnessed<'s>(steps: impl Iterator<Item = &'s Step<'s>>) -> Vec<String> {
    let ids: BTreeSet<&str> = steps.flat_map(|step| &step.covers).map(|id| &**id).collect();
    ids.into_iter().map(String::from).collect()
}

/// The places of the steps that show what the one at `witness` bears witness to: a System step with the stimulus that it
/// answers, or a stimulus with the system's answers, within one use case.
pub fn exchange(steps: &[Step], witness: usize) -> RangeInclusive<usize> {
    let own = &steps[witness];
    let is_counterpart = |step: &Step| step.use_case == own.use_case && step.is_observation() != own.is_observation();
    if own.is_observation() {
        let has_stimulus = steps[..witness].last().is_some_and(is_counterpart);
        let first = if has_stimulus { witness - 1 } else { witness };
        first..=witness
    } else {
        let answers = steps[witness + 1..].iter().take_while(|step| is_counterpart(step)).count();
        witness..=witness + answers
    }
}

/// The worst severity of these steps, and of those that the system may take instead.
pub fn worst_severity<'s>(steps: impl IntoIterator<Item = &'s Step<'s>>) -> Option<Severity> {
    steps.into_iter().flat_map(|step| step.alternatives.iter().chain([step])).filter_map(|step| step.severity).max()
}

/// That of a stimulus that fails: the worst of the answers that then never come. `place` is the stimulus's.
pub fn severity_of_answers(test: &Test, place: usize) -> Option<Severity> {
    let after = test.steps.get(place + 1..).unwrap_or_default();
    let (answers, rest) = after.split_at(after.iter().take_while(|step| step.is_observation()).count());
    let optional = rest.first().map_or(&test.alternatives, |next| &next.alternatives);
    worst_severity(answers.iter().chain(optional))
}

/// The requirements that a failure at this place puts in doubt. What is said unasked is laid to the step before it.
pub fn blamed(steps: &[Step], place: usize) -> Vec<String> {
    let witnesses = steps.iter().enumerate().filter(|(_, step)| !step.covers.is_empty());
    witnessed(witnesses.filter(|(witness, _)| exchange(steps, *witness).contains(&place)).map(|(_, step)| step))
}
