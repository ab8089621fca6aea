//! What can differ between two uses that have the same labels.

use super::Machine;
use crate::base::ids::{TiVec, ti_vec};
use crate::model::{Expr, SYSTEM_ACTOR, Source, Statement, StepId};

impl Machine {
    /// Whether two steps with one label in its chain can send or accept different things.
    pub fn has_veils(&self) -> bool {
        self.is_sliced() || self.steps_with(is_veiled).contains(&true)
    }

    /// For each step, whether any of its lines has such a placeholder.
    pub fn steps_with(&self, is_wanted: impl Fn(&Source) -> bool) -> TiVec<StepId, bool> {
        let mut found: TiVec<StepId, bool> = ti_vec![false; self.model.steps.len()];
        for step in self.model.statements().filter_map(Statement::step) {
            found[step.kind] |= step.placeholders.iter().any(|placeholder| is_wanted(&placeholder.source));
        }
        found
    }

    /// Whether two uses that take the same branches and draws may hold other data, or get other answers, by their profiles.
    pub fn profiles_differ_in_data(&self) -> bool {
        let model = &*self.model;
        let mut exprs: Vec<&Expr> = model.variables.iter().flat_map(|variable| &variable.initial).collect();
        for statement in model.statements() {
            let Some(step) = statement.step() else {
                exprs.extend(statement.expressions());
                continue;
            };
            let is_answer = model.steps[step.kind].actor == SYSTEM_ACTOR;
            // What an actor draws from leaves no trace but the value, which its step shows.
            for source in step.placeholders.iter().map(|one| &one.source).filter(|it| is_answer || it.drawn().is_none())
            {
                exprs.extend(source.expressions());
                if let Source::Pool { pool, fixed: None, .. } = source {
                    exprs.extend(model.pools[*pool].partitions.iter().flat_map(|partition| &partition.weight));
                }
            }
        }
        exprs.into_iter().any(|expr| self.profiles_differ_in(expr))
    }

    /// Whether it reads a param that the profiles give several values.
    pub fn profiles_differ_in(&self, expr: &Expr) -> bool {
        let first = &self.bound_profiles[0];
        expr.params().any(|param| self.bound_profiles.iter().any(|other| other.params[param] != first.params[param]))
    }
}

/// Whether a placeholder sends or accepts something that its label does not tell. A capture accepts anything.
pub fn is_veiled(source: &Source) -> bool {
    source.is_carried_or_loose() && !matches!(source, Source::Into(_))
}
