//! Finds a step again in another version of its model.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::StepId;
use crate::suite::StepKind;

/// `Use case/Actor: text`.
pub(super) fn wording(step: &StepKind) -> String {
    format!("{}/{}: {}", step.use_case, step.actor, step.text)
}

/// For each old step, the new one with its `id`, or else with its use case, actor and text.
pub fn match_steps(old: &[StepKind], new: &[StepKind]) -> Vec<Option<StepId>> {
    let mut by_id = BTreeMap::new();
    let mut by_wording = BTreeMap::new();
    for (place, step) in new.iter().enumerate() {
        if let Some(id) = &step.id {
            by_id.insert(id, StepId::new(place));
        }
        by_wording.insert(wording(step), StepId::new(place));
    }
    let with_same_id = |step: &StepKind| by_id.get(step.id.as_ref()?).copied();
    let taken: BTreeSet<StepId> = old.iter().filter_map(with_same_id).collect();
    let with_same_wording = |step: &StepKind| by_wording.get(&wording(step)).copied().filter(|id| !taken.contains(id));
    old.iter().map(|step| with_same_id(step).or_else(|| with_same_wording(step))).collect()
}
