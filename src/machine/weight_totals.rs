//! Warns of weights that look like probabilities, being all below 1, and yet do not total 1.

use num_traits::{CheckedAdd, One, Zero};

use super::BoundProfile;
use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::base::number::{self, Number};
use crate::model::{Branch, ChoiceKind, Expr, Model, StatementKind, begins_with};

pub(super) fn warnings(model: &Model, bound_profile: &BoundProfile) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for pool in model.pools.iter().filter(|pool| !pool.percentages) {
        let weights = pool.partitions.iter().map(|partition| partition.weight.as_ref());
        if let Some(total) = wrong_total(model, bound_profile, weights) {
            warnings.push(warning(pool.span, total));
        }
    }
    for statement in model.flows.iter().flat_map(|flow| flow.statements()) {
        let StatementKind::Choose { choice, branches } = &statement.kind else { continue };
        let choice = &model.choices[*choice];
        let is_guarded = branches.iter().any(|branch| is_guarded(model, branch));
        if choice.kind != ChoiceKind::Either || choice.percentages || is_guarded {
            continue;
        }
        if let Some(total) = wrong_total(model, bound_profile, branches.iter().map(|branch| branch.weight.as_ref())) {
            warnings.push(warning(statement.span, total));
        }
    }
    warnings
}

fn is_guarded(model: &Model, branch: &Branch) -> bool {
    branch.guard.is_some() || begins_with(&branch.body).is_some_and(|flow| !model.flows[flow].preconditions.is_empty())
}

/// The total, if every weight is a constant below 1 and the total is not 1.
fn wrong_total<'e>(
    model: &Model,
    bound_profile: &BoundProfile,
    weights: impl Iterator<Item = Option<&'e Expr>>,
) -> Option<Number> {
    let mut total = Number::zero();
    for weight in weights {
        let weight = bound_profile.bind(model, weight?).as_constant()?;
        if weight >= Number::one() {
            return None;
        }
        total = total.checked_add(&weight)?;
    }
    if total.is_one() { None } else { Some(total) }
}

fn warning(span: Span, total: Number) -> Diagnostic {
    Diagnostic::warning(Lint::WeightsTotal, span, format!("these weights total {}, not 1", number::show(&total)))
        .label("each is divided by that total")
        .help("correct them, or leave one out so that it takes the rest")
}
