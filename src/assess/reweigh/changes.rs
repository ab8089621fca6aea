//! What the params that differ between two bound profiles reach, as far as the model's text tells.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::shift::Shift;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiVec;
use crate::machine::BoundProfile;
use crate::model::{Domain, Expr, ExprKind, Model, PoolId, Shape, Source, Statement, StatementKind, VariableId};

pub(super) struct Changes {
    /// Whether two uses that take the same branches and draw the same values are sure to be the same use.
    pub are_weights_only: bool,
    /// Otherwise, the placeholders and times whose values may differ though no state shows it.
    pub doubtful: FxHashSet<Span>,
    /// For each partition of each pool.
    pub shifts: TiVec<PoolId, Vec<Option<Shift>>>,
}

impl Changes {
    pub(super) fn new(model: &Model, old: &BoundProfile, new: &BoundProfile) -> Result<Changes, Diagnostic> {
        let differs = |expr: &Expr| expr.params().any(|param| old.params[param] != new.params[param]);
        let initial_values = model.variables.iter().filter_map(|variable| variable.initial.as_ref());
        let defaults = model.flows.iter().flat_map(|flow| &flow.inputs).filter_map(|input| input.default.as_ref());
        let are_weights_only = !model.statements().flat_map(effects).chain(initial_values).chain(defaults).any(differs);

        let written = written_between_steps(model);
        let is_unseen = |variable: VariableId| {
            let domain = &model.variables[variable].domain;
            written.contains(variable.index()) && (domain.is_carried() || matches!(domain, Domain::Pool(_)))
        };
        let is_doubtful = |expr: &&Expr| differs(expr) || expr.reads(model).any(|(variable, _)| is_unseen(variable));
        let steps = || model.statements().filter_map(Statement::step);
        let times = steps().flat_map(|step| &step.takes).filter(is_doubtful).map(|time| time.span);
        let doubtful = (steps().flat_map(|step| &step.placeholders))
            .filter(|one| hides_value(&one.source) && one.source.expressions().iter().any(is_doubtful))
            .map(|one| one.span)
            .chain(times);

        let mut shifts = TiVec::new();
        for (old, new) in old.pools.iter().zip(&new.pools) {
            let both = old.partitions.iter().zip(&new.partitions);
            shifts.push(both.map(|(old, new)| Shift::between(old, new)).collect());
        }
        let changes = Changes { are_weights_only, doubtful: doubtful.collect(), shifts };
        changes.refuse_unseen_draws(model)?;
        Ok(changes)
    }

    /// A variable or a placeholder that is given a partition draws its concrete value whenever that is first shown.
    fn refuse_unseen_draws(&self, model: &Model) -> Result<(), Diagnostic> {
        let mut given: Vec<(VariableId, &Expr)> = Vec::new();
        given.extend(model.variables.iter_enumerated().filter_map(|(id, it)| Some((id, it.initial.as_ref()?))));
        let inputs = model.flows.iter().flat_map(|flow| &flow.inputs);
        given.extend(inputs.filter_map(|input| Some((input.variable, input.default.as_ref()?))));
        for statement in model.statements() {
            if let StatementKind::Set { target, value } = &statement.kind {
                given.extend(target.variables(model).first().map(|&variable| (variable, value)));
            } else if let StatementKind::Call { arguments, .. } = &statement.kind {
                given.extend(arguments.iter().map(|(input, value)| (*input, value)));
            }
        }
        let variables = given.into_iter().map(|(variable, value)| (model.variables[variable].domain.shape(), value));
        let placeholders = model.statements().filter_map(Statement::step).flat_map(|step| &step.placeholders);
        let shown = placeholders.filter_map(|placeholder| match &placeholder.source {
            Source::Computed(value, shape) => Some((*shape, value)),
            _ => None,
        });
        for (shape, value) in variables.chain(shown) {
            let Shape::Partition(pool) = shape else { continue };
            let is_copy = matches!(value.kind, ExprKind::Variable(_) | ExprKind::Attribute(..))
                && value.variables(model).iter().all(|&source| model.variables[source].domain.shape() == shape);
            if !is_copy && self.shifts[pool].iter().any(Option::is_some) {
                let name = &model.pools[pool].name;
                let message = format!("the new params change the values of `{name}`, and no step draws this one");
                return Err(Diagnostic::error(value.span, message)
                    .label("its concrete value is drawn wherever it is first needed")
                    .help(super::TEST_AGAIN));
            }
        }
        Ok(())
    }
}

/// Whether a test has more for this placeholder than its label shows, other than a value that it draws.
pub(super) fn hides_value(source: &Source) -> bool {
    source.is_carried_or_loose() || matches!(source, Source::Concrete(..) | Source::Computed(_, Shape::Partition(_)))
}

/// The expressions of a statement that say what happens, and not how likely it is.
fn effects(statement: &Statement) -> Vec<&Expr> {
    let placeholders = statement.step().into_iter().flat_map(|step| &step.placeholders);
    let draws = placeholders.map(|one| &one.source).filter(|source| source.drawn().is_some());
    // An adapter is told what a step takes, so that is part of the use. What it costs is not.
    let costs = statement.step().and_then(|step| step.costs.as_ref());
    let harmless: Vec<&Expr> = draws.flat_map(Source::expressions).chain(costs).collect();
    let mut all = statement.expressions();
    all.retain(|expr| !harmless.iter().any(|other| std::ptr::eq(*expr, *other)));
    all
}

/// The variables that get a value in another way than from a step.
fn written_between_steps(model: &Model) -> FixedBitSet {
    let assigned = model.statements().filter(|it| it.step().is_none()).flat_map(|it| it.writes(model));
    let initialized = model.variables.keys().filter(|&id| model.variables[id].initial.is_some() || model.is_input(id));
    assigned.chain(initialized).map(VariableId::index).collect()
}
