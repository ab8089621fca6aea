//! The wording of the errors that only running a model finds, each with the data that causes it.

use std::collections::BTreeSet;

use super::evaluate::Undefined;
use super::weights::WeightError;
use super::{Choose, Data, Label, Machine, Mark, Node, NodeId, Op, Terms, UNSET, Weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, list, percent};
use crate::base::number::{self, Number};
use crate::model::{Domain, Expr, FlowId, Model, VariableId};

const SHOWN_BRANCHES: usize = 6;
const SHOWN_VARIABLES: usize = 24;
const MANY_PRIORITIES: usize = 10;

pub(super) fn resume_without_site(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this extension was entered by `goto`, so `resume` has nowhere to go")
        .help("end it with a `goto` of its own")
}

pub(super) fn run_off(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the flow runs past the end of this extension")
        .help("add `goto`, `resume`, `return`, `abandon` or `quit` after this")
}

pub fn circle(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the flow can come back here with the same data and without a step")
        .help("put a step on every way round the loop, or leave the loop on the ways that have none")
}

pub(super) fn endless(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("the flow runs through too many {what} here without a step"))
        .help("put a step in the loop")
}

/// Where more states fit the steps so far than can be followed.
pub(super) fn too_many_ways(model: &Model, span: Span) -> Diagnostic {
    let priorities: BTreeSet<i64> = model.interrupts.iter().map(|interrupt| interrupt.priority).collect();
    if priorities.len() < MANY_PRIORITIES {
        return endless(span, "choices");
    }
    Diagnostic::error(span, "the interrupts can nest in too many ways before this step")
        .note("note", format!("they have {} priorities, and each doubles those ways", priorities.len()))
        .help("give one priority to the interrupts that need not interrupt one another")
}

pub(super) fn nothing_to_draw(span: Span, name: &str, label: String) -> Diagnostic {
    Diagnostic::error(span, format!("there is nothing to draw for `{name}`"))
        .label(label)
        .help("guard the step, so that a use gets here only when there is")
}

impl Machine {
    /// `balance is 3 here`, for the data that an expression reads.
    pub(super) fn values_in(&self, expr: &Expr, data: &Data) -> String {
        let mut variables: Vec<VariableId> = Vec::new();
        for variable in expr.parts().flat_map(|part| self.read_by(part, data)) {
            if variables.len() < 4
                && data.values.get(variable).is_some_and(|&value| value != UNSET)
                && !variables.contains(&variable)
                && self.is_worth_showing(variable, data)
            {
                variables.push(variable);
            }
        }
        let values = variables.iter().map(|&variable| {
            format!("{} is {}", self.model.variables[variable].name, self.show(variable, data.values[variable]))
        });
        if variables.is_empty() { String::new() } else { format!("{} here", list(values, "and")) }
    }

    /// The variable that a part of an expression reads now. For whether an object exists, it is their count.
    fn read_by(&self, part: &Expr, data: &Data) -> Option<VariableId> {
        part.variables(&self.model).first()?;
        let variable = self.source_of(part, data)?;
        let mut collections = self.model.collections().map(|(_, collection)| collection);
        Some(collections.find(|collection| collection.exists.contains(&variable)).map_or(variable, |it| it.count))
    }

    /// A carried one has no value to show, and nor has anything of an object that does not exist.
    fn is_worth_showing(&self, variable: VariableId, data: &Data) -> bool {
        !self.model.variables[variable].domain.is_carried()
            && self.model.existence_of(variable).is_none_or(|exists| exists != variable && data.values[exists] == 1)
    }

    /// A variable's value as the model would write it.
    pub fn show(&self, variable: VariableId, value: i64) -> String {
        if value == UNSET {
            "no value".into()
        } else {
            self.model.show(self.model.variables[variable].domain.shape(), i128::from(value).into())
        }
    }

    #[cold]
    pub(super) fn undefined(&self, why: Undefined, expr: &Expr, data: &Data) -> Diagnostic {
        let error = why.diagnostic(&self.model);
        let marked = expr.parts().find(|part| Some(part.span) == error.span()).unwrap_or(expr);
        error.label(self.values_in(marked, data))
    }

    #[cold]
    pub(super) fn out_of_range(&self, node: NodeId, variable: VariableId, value: Number, span: Span) -> Diagnostic {
        let name = &self.model.variables[variable].name;
        let range = &self.bound_profile(node).ranges[variable];
        let error = Diagnostic::error(
            span,
            format!("`{name}` would become {}", self.bound_profile(node).misfit(&self.model, variable, value)),
        );
        error.help(match &self.model.variables[variable].domain {
            _ if !value.is_integer() => "data holds whole numbers: divide with `div`, or count in smaller units".into(),
            _ if self.model.is_input(variable) => {
                "guard the branch so that the value fits, or widen the input's type".into()
            }
            Domain::Range(..) if *value.numer() < (*range.start()).into() => {
                format!("guard the branch, as in `when {name} > {}`, or widen the range", range.start())
            }
            Domain::Range(..) => format!("guard the branch, as in `when {name} < {}`, or widen the range", range.end()),
            _ => "guard the branch, or change the type".into(),
        })
    }

    #[cold]
    pub(super) fn broken_condition(
        &self,
        node: NodeId,
        condition: &Expr,
        flow: FlowId,
        before: bool,
        data: &Data,
    ) -> Diagnostic {
        let name = &self.model.flows[flow].name;
        let values = self.values_in(condition, data);
        if before && let Some(error) = self.workload_precondition(self.node(node).span, flow) {
            error.related(condition.span, values)
        } else if before {
            let error =
                Diagnostic::error(self.node(node).span, format!("`{name}` is run while its precondition is false"))
                    .related(condition.span, values);
            error.help(format!(
                "a branch that begins with `do {name}` is taken only when the precondition holds; or test it with `if`"
            ))
        } else {
            let error =
                Diagnostic::error(condition.span, format!("`{name}` meets its goal while its postcondition is false"))
                    .label(values);
            error.help("set the data on that path, or leave it with `abandon`")
        }
    }

    #[cold]
    pub(super) fn broken_invariant(&self, node: NodeId, invariant: &Expr, data: &Data) -> Diagnostic {
        let error = Diagnostic::error(invariant.span, "this invariant is false").label(self.values_in(invariant, data));
        let error = match self.node(node) {
            Node { op: Op::Step(_), span, .. } => error.related(*span, "before this step"),
            _ => error.note("when", "at the end of the use"),
        };
        error.help("guard the `set` that breaks it, or change the data together, with no step between")
    }

    /// `choose` is the choice whose weights these are. A pool has none.
    #[cold]
    pub(super) fn weight_error(
        &self,
        why: WeightError,
        span: Span,
        weights: &Weights,
        choose: Option<&Choose>,
        data: &Data,
    ) -> Diagnostic {
        let expression_around = |span: Option<Span>| {
            let mut expressions = weights.terms.iter().flat_map(Terms::expressions);
            expressions.find(|expr| expr.parts().any(|part| Some(part.span) == span))
        };
        match (why, choose) {
            (WeightError::Undefined(why), _) => {
                let error = why.diagnostic(&self.model);
                match expression_around(error.span()) {
                    Some(expr) => self.undefined(why, expr, data),
                    None => error,
                }
            }
            (WeightError::Negative(span, weight), _) => {
                let values = expression_around(Some(span)).map(|expr| self.values_in(expr, data));
                Diagnostic::error(span, format!("this weight is negative: {}", number::show(&weight)))
                    .label(values.unwrap_or_default())
                    .help("guard the branch, or write `max(0, …)`")
            }
            (WeightError::Excess(total), _) => self.excess_weight(total, span, weights, data),
            (WeightError::NoneEnabled, Some(choose)) => self.none_enabled(span, choose, data),
            (WeightError::NoneEnabled, None) => {
                Diagnostic::error(span, "there is nothing to draw: every partition of this pool has the weight 0")
                    .help("leave one partition without a weight")
            }
        }
    }

    fn excess_weight(&self, total: f64, span: Span, weights: &Weights, data: &Data) -> Diagnostic {
        let mut error = Diagnostic::error(span, format!("the weights here total {}, more than 100%", percent(total)));
        let written_elsewhere = weights
            .terms
            .iter()
            .filter(|terms| terms.allow(&self.model, data) == Ok(true))
            .filter_map(|terms| terms.weight.as_ref())
            .filter(|weight| !span.range().contains(&(weight.expr.span.start as usize)));
        for weight in written_elsewhere.take(SHOWN_BRANCHES) {
            error = error.related(weight.expr.span, self.values_in(&weight.expr, data));
        }
        error
            .label("so nothing is left for what has no weight")
            .help("write a percentage with its sign, as in `5%`, or give every branch a weight")
    }

    fn none_enabled(&self, span: Span, choose: &Choose, data: &Data) -> Diagnostic {
        let mut error = Diagnostic::error(span, "no branch of this choice is enabled");
        for (terms, (mark, _)) in choose.weights.terms.iter().zip(&choose.branches).take(SHOWN_BRANCHES) {
            let reason = self.why_disabled(terms, data);
            error = match *mark {
                Mark::Branch(id) if self.model.branches[id].span != span => {
                    error.related(self.model.branches[id].span, reason)
                }
                _ => error.label(reason),
            };
        }
        error.help("add a branch that is always enabled, such as a bare `or`")
    }

    fn why_disabled(&self, terms: &Terms, data: &Data) -> String {
        let (reason, cause) = if let Some(guard) = &terms.guard
            && guard.holds(&self.model, data) == Ok(false)
        {
            ("its guard is false".into(), Some(guard))
        } else if let Some((flow, condition)) = &terms.precondition
            && condition.holds(&self.model, data) == Ok(false)
        {
            (format!("the precondition of `{}` is false", self.model.flows[*flow].name), Some(condition))
        } else {
            ("its weight is 0".into(), terms.weight.as_ref())
        };
        let values = cause.map(|code| self.values_in(&code.expr, data)).unwrap_or_default();
        if values.is_empty() { reason } else { format!("{reason}: {values}") }
    }

    /// Adds to an error the steps that lead to it, and the data there.
    pub fn locate(&self, error: Diagnostic, steps: &[Label], node: NodeId, data: &Data) -> Diagnostic {
        let mut error = error.context("after", self.show_steps(steps));
        let values = self.data_in_scope(node, data);
        if !values.is_empty() {
            error = error.context("data", values.join(", "));
        }
        if let Some(profile) = self.bound_profile(node).profile {
            error = error.context("profile", &self.model.profiles[profile].name);
        }
        error
    }

    /// A line for each run of equal steps. Of many lines, the first five and the last ten are kept.
    fn show_steps(&self, steps: &[Label]) -> String {
        if steps.is_empty() {
            return "no step at all".into();
        }
        let runs: Vec<&[Label]> = steps.chunk_by(|a, b| a == b).collect();
        let mut lines = Vec::new();
        for run in &runs {
            let times = if run.len() > 1 { format!(" ({} times)", count(run.len() as u64)) } else { String::new() };
            lines.push(run[0].show(&self.model) + &times);
        }
        if lines.len() > 16 {
            let middle = 5..lines.len() - 10;
            let hidden: usize = runs[middle.clone()].iter().map(|run| run.len()).sum();
            lines.splice(middle, [format!("… {} more steps …", count(hidden as u64))]);
        }
        lines.join("\n")
    }

    /// `name = value` for the global variables and those of the node's flow, where they have a value.
    fn data_in_scope(&self, node: NodeId, data: &Data) -> Vec<String> {
        let span = self.node(node).span;
        let flow = self.model.flows.rposition(|flow| flow.span.file == span.file && flow.span <= span);
        let data = &*self.as_written(node, data);
        let mut values = Vec::new();
        for (id, variable) in self.model.variables.iter_enumerated() {
            let is_in_scope =
                variable.flow.is_none() || flow.is_some_and(|flow| self.model.flows[flow].locals.contains(&id));
            if !is_in_scope || data.values[id] == UNSET || matches!(variable.domain, Domain::Site(_)) {
                continue;
            }
            if !self.is_worth_showing(id, data) {
                continue;
            }
            if values.len() == SHOWN_VARIABLES {
                values.push("…".into());
                break;
            }
            values.push(format!("{} = {}", variable.name, self.show(id, data.values[id])));
        }
        values
    }
}
