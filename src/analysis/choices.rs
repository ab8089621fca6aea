//! Each choice's written weights beside the probabilities that its branches come to have.

use serde::Serialize;

use super::{Figure, Usage};
use crate::base::diagnostic::Sources;
use crate::machine::Mark;
use crate::model::{BranchId, Model};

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
pub fn choices(model: &Model, sources: &Sources, usage: &Usage) -> Vec<ChoiceRow> {
    let mut reached: Vec<_> = model
        .choices
        .iter()
        .filter(|choice| choice.branches.clone().any(|id| usage.reaches(Mark::Branch(id))))
        .collect();
    reached.sort_by_key(|choice| choice.span);
    let row = |choice: &crate::model::Choice| {
        let count = |id: BranchId| usage.count(Mark::Branch(id));
        let visits: Figure = choice.branches.clone().map(count).sum();
        let branch = |id: BranchId| {
            let info = &model.branches[id];
            let weight = info.weight.as_ref().map(|(text, _)| text.clone());
            BranchRow {
                name: info.name.clone(),
                weight,
                guard: info.guard.clone(),
                effective: count(id).part_of(visits),
            }
        };
        let (use_case, name) = (model.flows[choice.flow].name.clone(), choice.name.clone());
        ChoiceRow {
            use_case,
            name,
            line: sources.line(choice.span),
            visits,
            branches: choice.branches.clone().map(branch).collect(),
        }
    };
    reached.into_iter().map(row).collect()
}
