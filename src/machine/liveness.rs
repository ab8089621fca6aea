//! What the shape of the program tells: which data can still matter, and where paths can merge.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{Assignment, BoundProfile, Node, NodeId, Op, Terms, Weights};
use crate::base::ids::{TiSlice, TiVec, ti_vec};
use crate::model::{ClassId, Expr, ExprKind, Model, Source, VariableId};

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
    flow_back(nodes, |id, variables| {
        Read { model, variables }.pass_back(&nodes[id].op, &bound_profiles[nodes[id].bound_profile as usize]);
    })
}

/// The variables that one node reads before it sets them.
pub(super) fn read_by(model: &Model, op: &Op, bound_profile: &BoundProfile) -> FixedBitSet {
    let mut variables = FixedBitSet::new();
    Read { model, variables: &mut variables }.pass_back(op, bound_profile);
    variables
}

/// The least sets in which each node's is what `pass_back` makes of all that its successors have.
pub(super) fn flow_back(
    nodes: &TiSlice<NodeId, Node>,
    pass_back: impl Fn(NodeId, &mut FixedBitSet),
) -> TiVec<NodeId, FixedBitSet> {
    let mut predecessors: TiVec<NodeId, Vec<NodeId>> = ti_vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter_enumerated() {
        for next in node.op.successors() {
            predecessors[next].push(id);
        }
    }
    // A set grows only as far as its highest variable, so a model with few live ones pays little.
    let mut sets: TiVec<NodeId, FixedBitSet> = ti_vec![FixedBitSet::new(); nodes.len()];
    let mut open: std::collections::VecDeque<NodeId> = nodes.keys().collect();
    let mut queued: TiVec<NodeId, bool> = ti_vec![true; nodes.len()];
    while let Some(id) = open.pop_front() {
        queued[id] = false;
        let mut set = FixedBitSet::new();
        for next in nodes[id].op.successors() {
            set.union_with(&sets[next]);
        }
        pass_back(id, &mut set);
        if !set.is_subset(&sets[id]) {
            sets[id].union_with(&set);
            for &earlier in &predecessors[id] {
                if !std::mem::replace(&mut queued[earlier], true) {
                    // A choice waits for its other branches, or a wide one would spread its set once for each.
                    if matches!(nodes[earlier].op, Op::Choose(_)) {
                        open.push_back(earlier);
                    } else {
                        open.push_front(earlier);
                    }
                }
            }
        }
    }
    sets
}

/// The variables that are read later, for whatever purpose.
struct Read<'a> {
    model: &'a Model,
    variables: &'a mut FixedBitSet,
}

impl Live for Read<'_> {
    fn model(&self) -> &Model {
        self.model
    }

    fn keep(&mut self, variable: VariableId) {
        self.variables.grow_and_insert(variable.index());
    }

    fn write(&mut self, variable: VariableId) {
        if self.variables.contains(variable.index()) {
            self.variables.remove(variable.index());
        }
    }
}

/// The variables that are live at one point. Each `pass_back` changes those after something to those before it.
pub(super) trait Live {
    fn model(&self) -> &Model;

    fn keep(&mut self, variable: VariableId);

    fn write(&mut self, variable: VariableId);

    fn read(&mut self, expr: &Expr) {
        let reads: SmallVec<[VariableId; 8]> = expr.reads(self.model()).map(|(variable, _)| variable).collect();
        for variable in reads {
            self.keep(variable);
        }
    }

    fn read_weights(&mut self, weights: &Weights) {
        for expr in weights.terms.iter().flat_map(Terms::expressions) {
            self.read(expr);
        }
    }

    fn read_invariants(&mut self, bound_profile: &BoundProfile) {
        for invariant in &bound_profile.invariants {
            self.read(&invariant.expr);
        }
    }

    fn pass_back(&mut self, op: &Op, bound_profile: &BoundProfile) {
        match op {
            Op::Jump(_) | Op::Mark(..) | Op::RunOff => {}
            Op::Reset { variable, .. } => self.write(*variable),
            Op::Set { set, .. } | Op::Carry { set, .. } => self.pass_back_assignment(set),
            Op::New { class, target, .. } => {
                self.pass_back_target(target);
                self.pass_back_count(*class);
            }
            Op::Delete { class, object, .. } => {
                self.pass_back_count(*class);
                self.read(object);
            }
            Op::If { condition, .. } | Op::Require { condition, .. } => self.read(&condition.expr),
            Op::Resume { taken_at: slot, .. } | Op::Trace { slot, .. } | Op::Watch { variable: slot, .. } => {
                self.keep(*slot);
            }
            Op::Spend { times, .. } => {
                for time in &**times {
                    self.read(&time.expr);
                }
            }
            Op::Forget { variables, .. } => {
                for &variable in variables {
                    self.write(variable);
                }
            }
            Op::Choose(choose) => self.read_weights(&choose.weights),
            Op::Step(step) => {
                for placeholder in step.placeholders.iter().rev() {
                    self.pass_back_source(&placeholder.source, bound_profile);
                }
                self.read_invariants(bound_profile);
            }
            Op::End => self.read_invariants(bound_profile),
        }
    }

    /// A collection's objects are counted anew.
    fn pass_back_count(&mut self, class: ClassId) {
        let Some(collection) = self.model().classes[class].collection.clone() else { return };
        self.write(collection.count);
        for exists in collection.exists {
            self.keep(exists);
        }
    }

    fn pass_back_assignment(&mut self, set: &Assignment) {
        self.pass_back_target(&set.target);
        self.read(&set.value.expr);
    }

    /// Which attribute is set is not known, so none is sure to lose its value.
    fn pass_back_target(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Variable(variable) => self.write(*variable),
            ExprKind::Attribute(object, _) => self.read(object),
            _ => {}
        }
    }

    fn pass_back_source(&mut self, source: &Source, bound_profile: &BoundProfile) {
        if let Some(variable) = source.drawn() {
            self.write(variable);
        } else if let Source::Into(target) = source {
            self.pass_back_target(target);
        }
        for expr in source.expressions() {
            self.read(expr);
        }
        if let Source::Pool { pool, fixed: None, .. } = source {
            self.read_weights(&bound_profile.pools[*pool].weights);
        }
    }
}
