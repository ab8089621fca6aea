//! What can follow a point of the program, whatever the data that still changes. It needs no states.
//!
//! It may hold more than any use does, and never less. So what it lacks is proven not to happen.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use num_traits::Zero;
use rustc_hash::FxBuildHasher;

use super::code::Code;
use super::evaluate::holds;
use super::{Choose, Data, Machine, Mark, NodeId, Op, Terms, UNSET};
use crate::model::{Expr, ExprKind, Operator, VariableId};

pub struct Outline<'m> {
    machine: &'m Machine,
    /// Only the variables that nothing changes from here on have a value.
    fixed: Data,
    pub nodes: IndexSet<NodeId, FxBuildHasher>,
}

impl<'m> Outline<'m> {
    /// Of a whole use.
    pub fn of(machine: &'m Machine) -> Outline<'m> {
        Outline::after(machine, machine.start(), &machine.blank())
    }

    /// Of what is left of a use that stands at this node with this data.
    pub fn after(machine: &'m Machine, node: NodeId, data: &Data) -> Outline<'m> {
        let mut outline = Outline { machine, fixed: data.clone(), nodes: IndexSet::default() };
        // A variable that turns out to change may open ways that were taken to be closed.
        loop {
            outline.nodes = IndexSet::from_iter([node]);
            let mut has_changed = false;
            let mut done = 0;
            while let Some(&node) = outline.nodes.get_index(done) {
                has_changed |= outline.forget_what_is_set(node);
                let ways = outline.ways(node);
                outline.nodes.extend(ways.into_iter().map(|(_, next)| next));
                done += 1;
            }
            if !has_changed {
                return outline;
            }
        }
    }

    pub fn can_end(&self) -> bool {
        self.nodes.iter().any(|&node| matches!(self.machine.node(node).op, Op::End))
    }

    /// All that may be passed.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.nodes.iter().flat_map(|&node| self.ways(node)).filter_map(|(mark, _)| mark)
    }

    /// The nodes that may come after one, each with the mark on the way.
    pub fn ways(&self, node: NodeId) -> Vec<(Option<Mark>, NodeId)> {
        match &self.machine.node(node).op {
            Op::Mark(mark, next) => vec![(Some(*mark), *next)],
            Op::Step(step) => vec![(Some(Mark::Step(step.kind)), step.next)],
            Op::Choose(choose) => {
                let open = choose.branches.iter().enumerate().filter(|(index, _)| self.is_open(choose, *index));
                open.map(|(_, &(mark, next))| (Some(mark), next)).collect()
            }
            Op::If { condition, then, otherwise } => match self.truth(&condition.expr) {
                Some(holds) => vec![(None, if holds { *then } else { *otherwise })],
                None => vec![(None, *then), (None, *otherwise)],
            },
            other => other.successors().into_iter().map(|next| (None, next)).collect(),
        }
    }

    fn is_open(&self, choose: &Choose, branch: usize) -> bool {
        if let Some(written) = choose.weights.constant() {
            return written[branch] > 0.0;
        }
        let Terms { guard, precondition, weight } = &choose.weights.terms[branch];
        let mut conditions = guard.iter().chain(precondition.iter().map(|(_, condition)| condition));
        let is_zero = |weight: &Code| weight.value(&self.machine.model, &self.fixed).is_ok_and(|value| value.is_zero());
        conditions.all(|condition| self.truth(&condition.expr) != Some(false)) && !weight.as_ref().is_some_and(is_zero)
    }

    /// Kleene's logic: one operand can decide, though the other is unknown.
    fn truth(&self, condition: &Expr) -> Option<bool> {
        match &condition.kind {
            ExprKind::Not(inner) => self.truth(inner).map(|holds| !holds),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), both) => {
                let deciding = *operator == Operator::Or;
                let truths = both.each_ref().map(|operand| self.truth(operand));
                if truths.contains(&Some(deciding)) { Some(deciding) } else { truths[0].and(truths[1]) }
            }
            _ => holds(&self.machine.model, condition, &self.fixed).ok(),
        }
    }

    /// Tells whether the node changes a variable that was taken to be fixed.
    fn forget_what_is_set(&mut self, node: NodeId) -> bool {
        let model = &*self.machine.model;
        let keeps = |variable: VariableId, value: Option<i64>| value == Some(self.fixed.values[variable]);
        let changed: Vec<VariableId> = match &self.machine.node(node).op {
            Op::Reset { variable, value, .. } if keeps(*variable, Some(*value)) => vec![],
            Op::Set { set, .. } => {
                let value = set.value.quick(&self.fixed);
                set.target.variables(model).iter().copied().filter(|&variable| !keeps(variable, value)).collect()
            }
            other => other.writes(model),
        };
        let mut has_changed = false;
        for variable in changed {
            has_changed |= std::mem::replace(&mut self.fixed.values[variable], UNSET) != UNSET;
        }
        has_changed
    }
}

/// What the profile of a node declares, for whoever reads the program and does not run it.
impl Machine {
    pub fn range_at(&self, node: NodeId, variable: VariableId) -> RangeInclusive<i64> {
        self.bound_profile(node).ranges[variable].clone()
    }

    pub fn invariants_at(&self, node: NodeId) -> impl Iterator<Item = &Expr> {
        self.bound_profile(node).invariants.iter().map(|invariant| &invariant.expr)
    }
}
