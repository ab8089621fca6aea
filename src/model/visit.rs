//! What a statement holds: its blocks and expressions, and the variables that it reads and writes.
//!
//! Every match here is exhaustive, so a new kind of statement does not compile until it is placed. Code that only walks
//! a model uses these, and then needs no change.
#![warn(clippy::wildcard_enum_match_arm)]

use super::{
    Block, Branch, Expr, Flow, FlowId, Model, RequirementId, Shape, Site, Source, Statement, StatementKind, Step,
    VariableId,
};
use crate::base::diagnostic::Span;

impl Statement {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StatementKind::If { arms, otherwise } => arms.iter().map(|(_, block)| block).chain([otherwise]).collect(),
            StatementKind::Choose { branches, .. } => branches.iter().map(|branch| &branch.body).collect(),
            StatementKind::Repeat(body) | StatementKind::Parallel { lanes: body, .. } => vec![body],
            StatementKind::Step(_)
            | StatementKind::Set { .. }
            | StatementKind::Call { .. }
            | StatementKind::New { .. }
            | StatementKind::Delete { .. }
            | StatementKind::State(_)
            | StatementKind::Goto(_)
            | StatementKind::Covers(_)
            | StatementKind::Leave(_) => vec![],
        }
    }

    /// Its own expressions, in the order of the file. Those of its blocks, and its weights and guards, are not among them.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StatementKind::Step(step) => {
                step.placeholders.iter().flat_map(|one| one.source.expressions()).chain(step.times()).collect()
            }
            StatementKind::Set { target, value } => vec![target, value],
            StatementKind::If { arms, .. } => arms.iter().map(|(condition, _)| condition).collect(),
            StatementKind::Call { arguments, .. } => arguments.iter().map(|(_, value)| value).collect(),
            StatementKind::New { target: only, .. } | StatementKind::Delete { object: only, .. } => vec![only],
            StatementKind::Choose { .. }
            | StatementKind::Repeat(_)
            | StatementKind::Parallel { .. }
            | StatementKind::State(_)
            | StatementKind::Goto(_)
            | StatementKind::Covers(_)
            | StatementKind::Leave(_) => vec![],
        }
    }

    /// The variables that it may read, its weights and guards included, each with the place that reads it.
    ///
    /// What its blocks, its extensions and an included use case read is not among them.
    pub fn reads(&self, model: &Model) -> Vec<(VariableId, Span)> {
        let mut operands = self.expressions();
        // A target is not read, but the object whose attribute it is must be.
        if let StatementKind::Set { target, value } = &self.kind {
            operands = target.object().into_iter().chain([value]).collect();
        } else if let StatementKind::New { target, .. } = &self.kind {
            operands = Vec::from_iter(target.object());
        } else if let StatementKind::Choose { branches, .. } = &self.kind {
            operands.extend(branches.iter().flat_map(Branch::expressions));
        }
        operands.iter().flat_map(|operand| operand.reads(model)).collect()
    }

    /// The variables that it may set or draw. An attribute stands for that of every object.
    ///
    /// The flow's own `succeeded`, which an inclusion sets, is not among them.
    pub fn writes(&self, model: &Model) -> Vec<VariableId> {
        match &self.kind {
            StatementKind::Step(step) => step.placeholders.iter().flat_map(|one| one.source.writes(model)).collect(),
            StatementKind::Set { target, .. } => target.variables(model).to_vec(),
            StatementKind::Call { arguments, .. } => arguments.iter().map(|(input, _)| *input).collect(),
            StatementKind::New { class, target } => {
                target.variables(model).iter().copied().chain(model.changed_by_new(*class)).collect()
            }
            StatementKind::Delete { class, .. } => model.changed_by_delete(*class).collect(),
            StatementKind::If { .. }
            | StatementKind::Choose { .. }
            | StatementKind::Repeat(_)
            | StatementKind::Parallel { .. }
            | StatementKind::State(_)
            | StatementKind::Goto(_)
            | StatementKind::Covers(_)
            | StatementKind::Leave(_) => vec![],
        }
    }

    /// The places where its extensions are considered: instead of it, and then after it.
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        [&self.instead, &self.after].into_iter().flatten()
    }

    pub fn step(&self) -> Option<&Step> {
        if let StatementKind::Step(step) = &self.kind { Some(step) } else { None }
    }

    /// The use case that it includes.
    pub fn included(&self) -> Option<FlowId> {
        if let StatementKind::Call { flow, .. } = self.kind { Some(flow) } else { None }
    }

    /// The requirements that it covers.
    pub fn covered(&self) -> &[RequirementId] {
        if let StatementKind::Covers(requirements) = &self.kind { requirements } else { &[] }
    }

    /// Whether it only marks a point of the flow, and does nothing there.
    pub fn is_annotation(&self) -> bool {
        match self.kind {
            StatementKind::Covers(_) | StatementKind::State(_) => true,
            StatementKind::Step(_)
            | StatementKind::Set { .. }
            | StatementKind::If { .. }
            | StatementKind::Choose { .. }
            | StatementKind::Repeat(_)
            | StatementKind::Parallel { .. }
            | StatementKind::Call { .. }
            | StatementKind::New { .. }
            | StatementKind::Delete { .. }
            | StatementKind::Goto(_)
            | StatementKind::Leave(_) => false,
        }
    }
}

impl Branch {
    /// Its weight and its guard.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        [&self.weight, &self.guard].into_iter().flatten()
    }
}

impl Source {
    /// Those that it reads. Of a place that it captures into, that is only the object.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Range { low, high, .. } | Self::Between(low, high) => vec![low, high],
            Self::Near { value, tolerance, .. } => vec![value, tolerance],
            Self::Into(target) => Vec::from_iter(target.object()),
            Self::Objects { candidates, .. } => candidates.iter().map(|(_, condition)| condition).collect(),
            Self::Computed(expr, _) | Self::Concrete(expr, _) => vec![expr],
            Self::Pool { .. } | Self::Any | Self::AnyOrNone => vec![],
        }
    }

    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let all = match self {
            Self::Range { low, high, .. } | Self::Between(low, high) => vec![low, high],
            Self::Near { value, tolerance, .. } => vec![value, tolerance],
            Self::Into(target) => vec![target],
            Self::Objects { candidates, .. } => candidates.iter_mut().map(|(_, condition)| condition).collect(),
            Self::Computed(expr, _) | Self::Concrete(expr, _) => vec![expr],
            Self::Pool { .. } | Self::Any | Self::AnyOrNone => vec![],
        };
        all.into_iter()
    }

    /// The variable that it draws a value for.
    pub fn drawn(&self) -> Option<VariableId> {
        match self {
            Self::Pool { variable, .. } | Self::Range { variable, .. } | Self::Objects { variable, .. } => {
                Some(*variable)
            }
            Self::Computed(..)
            | Self::Concrete(..)
            | Self::Near { .. }
            | Self::Between(..)
            | Self::Into(_)
            | Self::Any
            | Self::AnyOrNone => None,
        }
    }

    pub fn drawn_mut(&mut self) -> Option<&mut VariableId> {
        if let Self::Pool { variable, .. } | Self::Range { variable, .. } | Self::Objects { variable, .. } = self {
            Some(variable)
        } else {
            None
        }
    }

    /// The variables that it may draw or capture into.
    pub fn writes<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = VariableId> + 'a {
        let captured = if let Self::Into(target) = self { target.variables(model) } else { &[] };
        self.drawn().into_iter().chain(captured.iter().copied())
    }

    /// Whether it has to do with carried values, or accepts some numbers and not others.
    pub fn is_carried_or_loose(&self) -> bool {
        matches!(self, Self::Concrete(_, Shape::Carried) | Self::Near { .. } | Self::Between(..) | Self::Into(_))
    }
}

/// Every statement of a block, nested ones too, in the order of the file.
pub fn statements(block: &[Statement]) -> impl Iterator<Item = &Statement> {
    let mut open: Vec<&Statement> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let statement = open.pop()?;
        open.extend(statement.blocks().into_iter().rev().flat_map(|block| block.iter().rev()));
        Some(statement)
    })
}

/// The use case that a block begins with, annotations aside.
pub fn begins_with(block: &[Statement]) -> Option<FlowId> {
    block.iter().find(|statement| !statement.is_annotation())?.included()
}

/// Its preconditions as its caller can ask them: with the values that are given in the place of its inputs.
pub fn opening_conditions(model: &Model, block: &[Statement]) -> Vec<Expr> {
    let first = block.iter().find(|statement| !statement.is_annotation()).map(|statement| &statement.kind);
    let Some(StatementKind::Call { flow, arguments, .. }) = first else { return vec![] };
    let mut conditions = model.flows[*flow].preconditions.clone();
    for condition in &mut conditions {
        condition.substitute(arguments);
    }
    conditions
}

impl Flow {
    /// Each input that has a default, with that.
    pub fn defaults(&self) -> Vec<(VariableId, Expr)> {
        self.inputs.iter().filter_map(|input| Some((input.variable, input.default.clone()?))).collect()
    }

    /// Every statement, in the order of their indices.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        statements(&self.body).chain(self.extensions.iter().flat_map(|extension| statements(&extension.branch.body)))
    }
}

impl Model {
    /// Every statement of every flow.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.flows.iter().flat_map(Flow::statements)
    }
}
