//! Each choice's written weights beside the probabilities that its branches come to have.

use serde::Serialize;

use super::{Figure, Usage};
use crate::base::diagnostic::Sources;
use crate::machine::Mark;
use crate::model::{BranchId, Choice, Model};

#[derive(Clone, Debug, Serialize)]
pub struct ChoiceRow {
    pub use_case: String,
    pub name: String,
    pub line: usize,
    /// How often a use comes to it.
    pub visits: Figure,
    pub branches: Vec<BranchRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BranchRow {
    pub name: String,
    /// As they are written.
    pub weight: Option<String>,
    pub guard: Option<String>,
    /// The part of all visits to the choice that take it.
    pub effective: Figure,
}

impl BranchRow {
    /// Its weight and guard as one phrase.
    pub fn written(&self) -> String {
        match (&self.weight, &self.guard) {
            (Some(weight), Some(guard)) => format!("{weight} when {guard}"),
            (Some(weight), None) => weight.clone(),
            (None, Some(guard)) => format!("when {guard}"),
            (None, None) => "the rest".into(),
        }
    }
}

/// The choices that a use can come to, in the order of the file.
pub(super) fn choices(model: &Model, sources: &Sources, usage: &Usage) -> Vec<ChoiceRow> {
    let mut reached: Vec<_> = model
        .choices
        .iter()
        .filter(|choice| choice.branches.clone().any(|id| usage.reaches(Mark::Branch(id))))
        .collect();
    reached.sort_by_key(|choice| choice.span);
    reached.into_iter().map(|choice| choice_row(model, sources, usage, choice)).collect()
}

fn choice_row(model: &Model, sources: &Sources, usage: &Usage, choice: &Choice) -> ChoiceRow {
    let count = |id: BranchId| usage.count(Mark::Branch(id));
    let visits: Figure = choice.branches.clone().map(count).sum();
    let branch_row = |id: BranchId| {
        let branch = &model.branches[id];
        BranchRow {
            name: branch.name.clone(),
            weight: branch.weight.as_ref().map(|(text, _)| text.clone()),
            guard: branch.guard.clone(),
            effective: count(id).part_of(visits),
        }
    };
    ChoiceRow {
        use_case: model.flows[choice.flow].name.clone(),
        name: choice.name.clone(),
        line: sources.line(choice.span),
        visits,
        branches: choice.branches.clone().map(branch_row).collect(),
    }
}
