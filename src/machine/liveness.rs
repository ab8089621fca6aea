//! What the shape of the program tells: which data can still matter, and where paths can merge.

use fixedbitset::FixedBitSet;

use super::{BoundProfile, Node, NodeId, Op, Terms, Weights};
use crate::base::ids::{TiSlice, TiVec, ti_vec};
use crate::model::{Expr, ExprKind, Model, Source, VariableId};

/// Points every node past the plain jumps that follow it. A circle of jumps is left for the run to report.
pub(super) fn skip_jumps(nodes: &mut TiSlice<NodeId, Node>) {
    let mut landing: TiVec<NodeId, Option<NodeId>> = ti_vec![None; nodes.len()];
    for first in nodes.keys() {
        let mut at = first;
        let mut path = Vec::new();
        while landing[at].is_none() {
            landing[at] = Some(at);
            path.push(at);
            if let Op::Jump(next) = nodes[at].op {
                at = next;
            }
        }
        let end = landing[at];
        for passed in path {
            landing[passed] = end;
        }
    }
    for next in nodes.iter_mut().flat_map(|node| node.op.successors_mut()) {
        *next = landing[*next].unwrap_or(*next);
    }
}

/// Finds the choices to which the only way leads from one branch of another, with no step between.
pub(super) fn find_nested_choices(nodes: &mut TiSlice<NodeId, Node>, start: NodeId) {
    /// How a node can be reached from the latest step or choice.
    #[derive(Clone, Copy, PartialEq)]
    enum Entry {
        None,
        Branch(NodeId, usize),
        Several,
    }
    let mut entries: TiVec<NodeId, Entry> = ti_vec![Entry::None; nodes.len()];
    let mut open = vec![(start, Entry::Several)];
    while let Some((id, entry)) = open.pop() {
        let before = entries[id];
        let joined = if before == Entry::None || before == entry { entry } else { Entry::Several };
        if joined == before {
            continue;
        }
        entries[id] = joined;
        let op = &nodes[id].op;
        open.extend(op.successors().into_iter().enumerate().map(|(branch, next)| match op {
            Op::Choose(_) => (next, Entry::Branch(id, branch)),
            Op::Step(_) => (next, Entry::Several),
            _ => (next, joined),
        }));
    }
    for (node, entry) in nodes.iter_mut().zip(entries) {
        if let Op::Choose(choose) = &mut node.op {
            choose.nested = matches!(entry, Entry::Branch(..));
        }
    }
}

/// For each node, the variables that some path from it reads before it sets them.
pub(super) fn live_variables(
    model: &Model,
    nodes: &TiSlice<NodeId, Node>,
    bound_profiles: &[BoundProfile],
) -> TiVec<NodeId, FixedBitSet> {
    let mut predecessors: TiVec<NodeId, Vec<NodeId>> = ti_vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter_enumerated() {
        for next in node.op.successors() {
            predecessors[next].push(id);
        }
    }
    // A set grows only as far as its highest variable, so a model with few live ones pays little.
    let mut live: TiVec<NodeId, FixedBitSet> = ti_vec![FixedBitSet::new(); nodes.len()];
    let mut open: std::collections::VecDeque<NodeId> = nodes.keys().collect();
    let mut queued: TiVec<NodeId, bool> = ti_vec![true; nodes.len()];
    while let Some(id) = open.pop_front() {
        queued[id] = false;
        let mut set = Live { model, variables: FixedBitSet::new() };
        for next in nodes[id].op.successors() {
            set.variables.union_with(&live[next]);
        }
        set.pass_back(&nodes[id].op, &bound_profiles[nodes[id].bound_profile as usize]);
        if !set.variables.is_subset(&live[id]) {
            live[id] = set.variables;
            for &earlier in &predecessors[id] {
                if !queued[earlier] {
                    queued[earlier] = true;
                    open.push_front(earlier);
                }
            }
        }
    }
    live
}

/// The variables that are live at one point.
struct Live<'m> {
    model: &'m Model,
    variables: FixedBitSet,
}

impl Live<'_> {
    fn read(&mut self, expr: &Expr) {
        for (variable, _) in expr.reads(self.model) {
            self.variables.grow_and_insert(variable.index());
        }
    }

    fn read_weights(&mut self, weights: &Weights) {
        for expr in weights.terms.iter().flat_map(Terms::expressions) {
            self.read(expr);
        }
    }

    fn write(&mut self, variable: VariableId) {
        if self.variables.contains(variable.index()) {
            self.variables.remove(variable.index());
        }
    }

    /// Changes what is live after a node to what is live before it.
    fn pass_back(&mut self, op: &Op, bound_profile: &BoundProfile) {
        match op {
            Op::Jump(_) | Op::Mark(..) | Op::RunOff | Op::End => {}
            Op::Reset { variable, .. } => self.write(*variable),
            Op::Set { set, .. } => {
                match &set.target.kind {
                    ExprKind::Variable(variable) => self.write(*variable),
                    ExprKind::Attribute(object, _) => self.read(object),
                    _ => {}
                }
                self.read(&set.value.expr);
            }
            Op::If { condition, .. } | Op::Require { condition, .. } => self.read(&condition.expr),
            Op::Resume { taken_at: slot, .. } | Op::Trace { slot, .. } | Op::Watch { variable: slot, .. } => {
                self.variables.grow_and_insert(slot.index())
            }
            Op::Choose(choose) => self.read_weights(&choose.weights),
            Op::Step(step) => {
                for placeholder in step.placeholders.iter().rev() {
                    if let Some(variable) = placeholder.source.drawn() {
                        self.write(variable);
                    }
                    for expr in placeholder.source.expressions() {
                        self.read(expr);
                    }
                    if let Source::Pool { pool, fixed: None, .. } = placeholder.source {
                        self.read_weights(&bound_profile.pools[pool].weights);
                    }
                }
            }
        }
        if matches!(op, Op::Step(_) | Op::End) {
            for invariant in &bound_profile.invariants {
                self.read(&invariant.expr);
            }
        }
    }
}
