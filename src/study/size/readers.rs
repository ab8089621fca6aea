//! Who reads and who writes each variable, and so why the states must hold it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::diagnostic::Span;
use crate::base::ids::{TiVec, ti_vec};
use crate::machine::{Machine, NodeId, Op, Outline, StepOp, Weights};
use crate::model::{Expr, ExprKind, Model, Source, Tally, VariableId};

/// What an expression is to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Of an `if`.
    Condition,
    Guard,
    Weight,
    Precondition,
    Postcondition,
    /// Of a range that is drawn from, or on the objects that are.
    Bound,
    Invariant,
    /// What a step takes or costs.
    Time,
    /// It goes on where it stopped. Its variable is none that the user wrote.
    Lane,
    Interrupt,
    /// It decides nothing, but could be an error for some value.
    PossibleError,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Condition => "condition",
            Role::Guard => "guard",
            Role::Weight => "weight",
            Role::Precondition => "precondition",
            Role::Postcondition => "postcondition",
            Role::Bound => "bound",
            Role::Invariant => "invariant",
            Role::Time => "time",
            Role::Lane => "lane",
            Role::Interrupt => "interrupt",
            Role::PossibleError => "possible error",
        }
    }
}

/// A place that keeps a variable in the states.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keeper {
    pub role: Role,
    /// The variable that is read there in its place, and is computed from it.
    pub through: Option<VariableId>,
}

#[derive(Clone, Default)]
pub(super) struct Uses<'m> {
    /// The expressions that read it and decide something, each as every profile binds it.
    pub deciding: Vec<(Role, &'m Expr)>,
    /// The places that show it.
    pub shown: BTreeSet<Span>,
    /// The variables that are computed from it, and where.
    pub feeds: BTreeSet<(VariableId, Span)>,
    /// What it is set to.
    pub sets: Vec<&'m Expr>,
    pub draws: Vec<(&'m Source, Span)>,
}

/// What tells apart the nodes of one place. An inclusion sets each of its inputs there.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Line {
    If,
    Require,
    Set(Option<VariableId>),
    Step,
    Spend,
}

pub(super) struct Readers<'m> {
    model: &'m Model,
    tally: &'m Tally<'m>,
    /// Of the variables of a collection, only those that stand for the others have any.
    pub of: TiVec<VariableId, Uses<'m>>,
}

impl<'m> Readers<'m> {
    pub(super) fn new(machine: &'m Machine, tally: &'m Tally<'m>) -> Readers<'m> {
        let model = &*machine.model;
        let mut readers = Readers { model, tally, of: ti_vec![Uses::default(); model.variables.len()] };
        // The copies of an included use case read alike.
        let mut done = BTreeSet::new();
        for &id in &Outline::of(machine).nodes {
            let node = machine.node(id);
            let mut is_new = |span: Span, kind: Line| done.insert((node.bound_profile, span, kind));
            match &node.op {
                Op::If { condition, .. } if is_new(condition.expr.span, Line::If) => {
                    let is_guard = model.interrupts.iter().any(|it| it.span.contains(condition.expr.span));
                    readers.decides(if is_guard { Role::Guard } else { Role::Condition }, &condition.expr);
                }
                Op::Require { condition, before, .. } if is_new(condition.expr.span, Line::Require) => {
                    readers.decides(if *before { Role::Precondition } else { Role::Postcondition }, &condition.expr);
                }
                Op::Choose(choose) => readers.weigh(&choose.weights),
                Op::Set { set, .. }
                    if is_new(node.span, Line::Set(set.target.variables(model).first().map(|&it| tally.first(it)))) =>
                {
                    readers.set(&set.target, &set.value.expr, node.span)
                }
                Op::Carry { set, .. } => {
                    for expr in set.target.object().into_iter().chain([&set.value.expr]) {
                        readers.shows(expr, node.span);
                    }
                }
                // There may be no room for it.
                Op::New { class, .. } => _ = readers.of[model.existence(*class)[0]].shown.insert(node.span),
                Op::Delete { class, object, .. } => {
                    for source in readers.read_by(object) {
                        readers.of[source].feeds.insert((model.existence(*class)[0], node.span));
                    }
                }
                Op::Step(step) if is_new(node.span, Line::Step) => readers.step(machine, id, step),
                Op::Spend { times, .. } if is_new(node.span, Line::Spend) => {
                    times.iter().for_each(|time| readers.decides(Role::Time, &time.expr));
                }
                Op::End => machine.invariants_at(id).for_each(|invariant| readers.decides(Role::Invariant, invariant)),
                _ => {}
            }
        }
        readers
    }

    /// Whether an expression is this variable, or one that it stands for.
    pub(super) fn is(&self, expr: &Expr, variable: VariableId) -> bool {
        expr.variables(self.model).iter().any(|&it| self.tally.first(it) == variable)
    }

    fn read_by(&self, expr: &Expr) -> BTreeSet<VariableId> {
        expr.reads(self.model).map(|(variable, _)| self.tally.first(variable)).collect()
    }

    fn shows(&mut self, expr: &Expr, span: Span) {
        for variable in self.read_by(expr) {
            self.of[variable].shown.insert(span);
        }
    }

    fn decides(&mut self, role: Role, expr: &'m Expr) {
        for variable in self.read_by(expr) {
            self.of[variable].deciding.push((role, expr));
        }
    }

    fn weigh(&mut self, weights: &'m Weights) {
        for terms in &weights.terms {
            let precondition = terms.precondition.as_ref().map(|(_, condition)| condition);
            let roles = [Role::Guard, Role::Weight, Role::Precondition];
            for (role, code) in roles.into_iter().zip([terms.guard.as_ref(), terms.weight.as_ref(), precondition]) {
                if let Some(code) = code {
                    self.decides(role, &code.expr);
                }
            }
        }
    }

    fn set(&mut self, target: &Expr, value: &'m Expr, span: Span) {
        let mut sources = self.read_by(value);
        if let ExprKind::Attribute(object, _) = &target.kind {
            sources.extend(self.read_by(object));
        }
        for variable in BTreeSet::from_iter(target.variables(self.model).iter().map(|&it| self.tally.first(it))) {
            self.of[variable].sets.push(value);
            for &source in &sources {
                self.of[source].feeds.insert((variable, span));
            }
        }
    }

    fn step(&mut self, machine: &'m Machine, node: NodeId, step: &'m StepOp) {
        for placeholder in &step.placeholders {
            let source = &placeholder.source;
            let drawn = source.drawn();
            for expr in source.expressions() {
                if drawn.is_some() {
                    self.decides(Role::Bound, expr);
                } else {
                    self.shows(expr, placeholder.span);
                }
            }
            if let Some(variable) = drawn {
                self.of[self.tally.first(variable)].draws.push((source, placeholder.span));
            }
            if let Source::Pool { pool, fixed: None, .. } = source {
                self.weigh(&machine.bound_profile(node).pools[*pool].weights);
            }
        }
    }

    /// The places whose decision a variable can reach, by itself or through those that are computed from it.
    pub(super) fn deciders(&self, variable: VariableId) -> BTreeMap<Span, Keeper> {
        let mut keepers = BTreeMap::new();
        let mut seen = BTreeSet::from([variable]);
        let mut open = std::collections::VecDeque::from([variable]);
        while let Some(reached) = open.pop_front() {
            for &(role, expr) in &self.of[reached].deciding {
                keepers.entry(expr.span).or_insert(Keeper { role, through: (reached != variable).then_some(reached) });
            }
            open.extend(self.of[reached].feeds.iter().map(|(fed, _)| *fed).filter(|fed| seen.insert(*fed)));
        }
        keepers
    }

    /// Why a variable that the states hold is held. If it decides nothing, a line that reads it could fail.
    pub(super) fn keepers(&self, variable: VariableId) -> BTreeMap<Span, Keeper> {
        let deciders = self.deciders(variable);
        if !deciders.is_empty() {
            return deciders;
        }
        let Uses { feeds, shown, .. } = &self.of[variable];
        let places = if feeds.is_empty() { shown.clone() } else { feeds.iter().map(|(_, span)| *span).collect() };
        places.into_iter().map(|span| (span, Keeper { role: Role::PossibleError, through: None })).collect()
    }
}
