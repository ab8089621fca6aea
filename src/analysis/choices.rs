//! Each choice's written weights beside the probabilities that its branches come to have.

use serde::Serialize;

use super::{Count, Figure, Frequencies};
use crate::base::diagnostic::Sources;
use crate::machine::Mark;
use crate::model::{BranchId, ChoiceId, Model};

#[derive(Clone, Debug, Serialize)]
pub struct ChoiceRow {
    pub use_case: String,
    pub name: String,
    pub line: usize,
    /// How often a use comes to it.
    #[serde(flatten, serialize_with = "super::keyed::visits")]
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
    #[serde(flatten, serialize_with = "super::keyed::effective")]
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
pub fn choices(model: &Model, sources: &Sources, usage: &Frequencies) -> Vec<ChoiceRow> {
    let mut reached: Vec<_> = model.choices.keys().filter(|&id| usage.rows.contains_key(&Count::Choice(id))).collect();
    reached.sort_by_key(|&id| model.choices[id].span);
    reached.into_iter().map(|id| choice_row(model, sources, usage, id)).collect()
}

fn choice_row(model: &Model, sources: &Sources, usage: &Frequencies, id: ChoiceId) -> ChoiceRow {
    let choice = &model.choices[id];
    let visits = usage.of(Count::Choice(id)).visits;
    let branch_row = |id: BranchId| {
        let branch = &model.branches[id];
        BranchRow {
            name: branch.name.clone(),
            weight: branch.weight.as_ref().map(|(text, _)| text.clone()),
            guard: branch.guard.clone(),
            effective: usage.of_mark(Mark::Branch(id)).part,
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
