//! The errors that only running a model finds.

use super::evaluate::Undefined;
use super::weights::WeightError;
use super::{BoundProfile, Choose, Data, Label, Machine, Mark, Node, NodeId, Op, UNSET, Weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, list, percent};
use crate::base::number::{self, Number};
use crate::model::{Domain, Expr, FlowId, Model, VariableId};

pub fn undefined(model: &Model, why: Undefined) -> Diagnostic {
    let name = |variable: VariableId| &model.variables[variable].name;
    match why {
        Undefined::Unset(variable, span) if name(variable) == "succeeded" => {
            Diagnostic::error(span, "`succeeded` is read before it has a value")
                .help("it has one only after a `do` or `try` of this flow")
        }
        Undefined::Unset(variable, span) | Undefined::Undrawn(variable, span) => {
            Diagnostic::error(span, format!("`{}` is read before it has a value", name(variable)))
                .help("draw or set it on every path to here, or declare it with an initial value")
        }
        Undefined::DivisionByZero(span) => Diagnostic::error(span, "division by zero")
            .help("make sure with an `if` or a guard that the divisor is not 0"),
        Undefined::Overflow(span) => Diagnostic::error(span, "this result needs more than 127 bits")
            .help("use smaller numbers, or fewer decimal places"),
        Undefined::NoObject(span) => {
            Diagnostic::error(span, "this link is `none`, which has no attributes").help("test it first with `!= none`")
        }
        Undefined::NotANumber(variable, span) => {
            Diagnostic::error(span, format!("`{}` can hold text or null here, which is no number", name(variable)))
                .help("use `value` only where the partition holds nothing but numbers")
        }
    }
}

/// A value that a variable cannot hold, and why not.
pub fn misfit(model: &Model, bound_profile: &BoundProfile, variable: VariableId, value: Number) -> String {
    let (domain, range) = (&model.variables[variable].domain, &bound_profile.ranges[variable]);
    let shown = model.show(domain.shape(), value);
    match domain {
        _ if !value.is_integer() => format!("{shown}, which is not a whole number"),
        Domain::Range(..) => format!("{shown}, outside {}..{}", range.start(), range.end()),
        Domain::Whole => format!("{shown}, which needs more than 63 bits"),
        _ => format!(
            "`{shown}`, which is not {}",
            list(model.members(domain).iter().map(|&symbol| format!("`{}`", model.symbols[symbol])), "or")
        ),
    }
}

pub fn never_taken(span: Span) -> Diagnostic {
    Diagnostic::error(span, "this extension was entered by `goto`, so `resume` has nowhere to go")
        .help("end it with a `goto` of its own")
}

pub fn run_off(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the flow runs past the end of this extension")
        .help("add `goto`, `resume`, `return`, `abandon` or `quit` after this")
}

pub fn circle(span: Span) -> Diagnostic {
    Diagnostic::error(span, "the flow can come back here with the same data and without a step")
        .help("put a step on every way round the loop, or leave the loop on the ways that have none")
}

pub fn endless(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("the flow runs through too many {what} here without a step"))
        .help("put a step in the loop")
}

pub fn nothing_to_draw(span: Span, name: &str, label: String) -> Diagnostic {
    Diagnostic::error(span, format!("there is nothing to draw for `{name}`"))
        .label(label)
        .help("guard the step, so that a use gets here only when there is")
}

impl Machine {
    /// `balance is 3 here`, for the data that an expression reads.
    pub(super) fn values_in(&self, expr: &Expr, data: &Data) -> String {
        let mut variables: Vec<VariableId> = Vec::new();
        for (variable, _) in expr.reads(&self.model) {
            if variables.len() < 4
                && data.values.get(variable).is_some_and(|&value| value != UNSET)
                && !variables.contains(&variable)
            {
                variables.push(variable);
            }
        }
        let values = variables.iter().map(|&variable| {
            format!("{} is {}", self.model.variables[variable].name, self.show(variable, data.values[variable]))
        });
        if variables.is_empty() { String::new() } else { format!("{} here", list(values, "and")) }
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
        let error = undefined(&self.model, why);
        let marked = expr.parts().find(|part| Some(part.span) == error.span()).unwrap_or(expr);
        error.label(self.values_in(marked, data))
    }

    #[cold]
    pub(super) fn out_of_range(&self, node: NodeId, variable: VariableId, value: Number, span: Span) -> Diagnostic {
        let (name, range) = (&self.model.variables[variable].name, &self.bound_profile(node).ranges[variable]);
        let error = Diagnostic::error(
            span,
            format!("`{name}` would become {}", misfit(&self.model, self.bound_profile(node), variable, value)),
        );
        error.help(match &self.model.variables[variable].domain {
            _ if !value.is_integer() => "data holds whole numbers: divide with `div`, or count in smaller units".into(),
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
        let (name, values) = (&self.model.flows[flow].name, self.values_in(condition, data));
        if let Some(error) = self.unprepared(self.node(node).span, flow).filter(|_| before) {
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
    pub(super) fn unweighable(
        &self,
        why: WeightError,
        span: Span,
        weights: &Weights,
        choose: Option<&Choose>,
        data: &Data,
    ) -> Diagnostic {
        let codes = || {
            weights.terms.iter().flat_map(|terms| {
                terms.guard.iter().chain(&terms.weight).chain(terms.precondition.iter().map(|(_, code)| code))
            })
        };
        let around = |span: Option<Span>| {
            codes().map(|code| &code.expr).find(|expr| expr.parts().any(|part| Some(part.span) == span))
        };
        let line = |index: usize| match choose?.branches[index].0 {
            Mark::Branch(branch) => Some(self.model.branches[branch].span),
            _ => None,
        };
        match why {
            WeightError::Undefined(why) => {
                let error = undefined(&self.model, why);
                around(error.span()).map_or(error, |expr| self.undefined(why, expr, data))
            }
            WeightError::Negative(span, weight) => {
                Diagnostic::error(span, format!("this weight is negative: {}", number::show(&weight)))
                    .label(around(Some(span)).map_or(String::new(), |expr| self.values_in(expr, data)))
                    .help("guard the branch, or write `max(0, …)`")
            }
            WeightError::Excess(total) => {
                let error =
                    Diagnostic::error(span, format!("the weights here total {}, more than 100%", percent(total)));
                let weighed = weights
                    .terms
                    .iter()
                    .filter(|terms| terms.allow(&self.model, data) == Ok(true))
                    .filter_map(|terms| terms.weight.as_ref());
                let elsewhere =
                    weighed.filter(|weight| !span.range().contains(&(weight.expr.span.start as usize))).take(6);
                let error = elsewhere
                    .fold(error, |error, weight| error.related(weight.expr.span, self.values_in(&weight.expr, data)));
                error
                    .label("so nothing is left for what has no weight")
                    .help("write a percentage with its sign, as in `5%`, or give every branch a weight")
            }
            WeightError::NoneEnabled if choose.is_none() => {
                Diagnostic::error(span, "there is nothing to draw: every partition of this pool has the weight 0")
                    .help("leave one partition without a weight")
            }
            WeightError::NoneEnabled => {
                let mut error = Diagnostic::error(span, "no branch of this choice is enabled");
                for (index, terms) in weights.terms.iter().enumerate().take(6) {
                    let reason = match (&terms.guard, &terms.precondition) {
                        (Some(guard), _) if guard.holds(&self.model, data) == Ok(false) => {
                            ("its guard is false".into(), Some(&guard.expr))
                        }
                        (_, Some((flow, condition))) if condition.holds(&self.model, data) == Ok(false) => (
                            format!("the precondition of `{}` is false", self.model.flows[*flow].name),
                            Some(&condition.expr),
                        ),
                        _ => ("its weight is 0".into(), terms.weight.as_ref().map(|weight| &weight.expr)),
                    };
                    let values = reason.1.map(|expr| self.values_in(expr, data)).filter(|values| !values.is_empty());
                    let label = values.map_or(reason.0.clone(), |values| format!("{}: {values}", reason.0));
                    error = match line(index) {
                        Some(line) if line != span => error.related(line, label),
                        _ => error.label(label),
                    };
                }
                error.help("add a branch that is always enabled, such as a bare `or`")
            }
        }
    }

    /// Adds to an error the steps that lead to it, and the data there.
    pub fn locate(&self, error: Diagnostic, steps: &[Label], node: NodeId, data: &Data) -> Diagnostic {
        let mut lines: Vec<String> = Vec::new();
        for run in steps.chunk_by(|a, b| a == b) {
            let times = if run.len() > 1 { format!(" ({} times)", count(run.len() as u64)) } else { String::new() };
            lines.push(run[0].show(&self.model) + &times);
        }
        if lines.len() > 16 {
            let hidden: usize = steps.chunk_by(|a, b| a == b).skip(5).take(lines.len() - 15).map(<[Label]>::len).sum();
            lines.splice(5..lines.len() - 10, [format!("… {} more steps …", count(hidden as u64))]);
        }
        let error = error.context("after", if lines.is_empty() { "no step at all".into() } else { lines.join("\n") });
        let here = self
            .model
            .flows
            .iter()
            .rposition(|flow| flow.span.file == self.node(node).span.file && flow.span <= self.node(node).span)
            .map(FlowId::new);
        let in_sight = self.model.variables.iter_enumerated().filter(|(id, variable)| {
            data.values[*id] != UNSET
                && !matches!(variable.domain, Domain::Site(_))
                && (variable.flow.is_none() || variable.flow == here)
        });
        let mut values: Vec<String> = in_sight
            .map(|(id, variable)| format!("{} = {}", variable.name, self.show(id, data.values[id])))
            .take(25)
            .collect();
        if values.len() > 24 {
            values[24] = "…".into();
        }
        let error = if values.is_empty() { error } else { error.context("data", values.join(", ")) };
        self.bound_profile(node)
            .profile
            .iter()
            .fold(error, |error, &profile| error.context("profile", &self.model.profiles[profile].name))
    }
}
