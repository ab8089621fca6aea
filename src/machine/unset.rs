//! Which variables may have no value at each node, told from the program alone. It may name more, and never fewer.
//!
//! Only objects that exist are ever read. So an attribute of a collection counts as set once every new object has
//! been given it, through the variable that it was made as.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::liveness::read_by;
use super::{Machine, Node, NodeId, Op, UNSET};
use crate::base::ids::{TiSlice, TiVec, ti_vec};
use crate::model::{AttributeId, Expr, ExprKind, Model, Source, VariableId};

#[derive(Clone, Default)]
struct Unset {
    variables: FixedBitSet,
    /// The attributes that a new object may lack, each with the variable that leads to it, if one surely does.
    attributes: BTreeSet<(AttributeId, Option<VariableId>)>,
}

/// For each node, the variables that some path to it leaves without a value. Each is reset before its first use.
pub(super) fn unset_variables(model: &Model, nodes: &TiSlice<NodeId, Node>) -> TiVec<NodeId, FixedBitSet> {
    let mut unset: TiVec<NodeId, Unset> = ti_vec![Unset::default(); nodes.len()];
    let unsets = |id: &NodeId| matches!(nodes[*id].op, Op::Reset { value: UNSET, .. } | Op::New { .. });
    // Lowering goes backwards, so taking the highest node first mostly follows the flow.
    let mut open: BTreeSet<NodeId> = nodes.keys().filter(unsets).collect();
    while let Some(id) = open.pop_last() {
        let mut after = unset[id].clone();
        after.pass(model, &nodes[id].op);
        for next in nodes[id].op.successors() {
            let known = &mut unset[next];
            if !after.variables.is_subset(&known.variables) || !after.attributes.is_subset(&known.attributes) {
                known.variables.union_with(&after.variables);
                known.attributes.extend(&after.attributes);
                open.insert(next);
            }
        }
    }
    let of_collections: FixedBitSet =
        model.collections().flat_map(|(class, _)| model.rows_of(class)).flatten().map(|id| id.index()).collect();
    let variables = |Unset { mut variables, attributes }| {
        variables.difference_with(&of_collections);
        variables.extend(attributes.iter().flat_map(|(id, _)| &model.attributes[*id].variables).map(|id| id.index()));
        variables
    };
    unset.into_iter().map(variables).collect()
}

fn named(expr: &Expr) -> Option<VariableId> {
    if let ExprKind::Variable(variable) = expr.kind { Some(variable) } else { None }
}

impl Unset {
    fn pass(&mut self, model: &Model, op: &Op) {
        match op {
            Op::Reset { variable, value, .. } => {
                self.write(*variable);
                self.variables.extend((*value == UNSET).then_some(variable.index()));
            }
            // None of them is read before it is set again.
            Op::Forget { variables, .. } => {
                for &variable in variables {
                    self.write(variable);
                }
            }
            Op::Set { set, .. } | Op::Carry { set, .. } => self.assign(&set.target),
            Op::New { class, target, .. } => {
                self.assign(target);
                let own = model.attributes.iter_enumerated().filter(|(_, attribute)| attribute.class == *class);
                let lacking = own.filter(|(_, attribute)| model.variables[attribute.variables[0]].initial.is_none());
                self.attributes.extend(lacking.map(|(id, _)| (id, named(target))));
            }
            Op::Step(step) => {
                for source in step.placeholders.iter().map(|placeholder| &placeholder.source) {
                    if let Source::Into(target) = source {
                        self.assign(target);
                    } else if let Some(variable) = source.drawn() {
                        self.write(variable);
                    }
                }
            }
            _ => {}
        }
    }

    fn assign(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Variable(variable) => self.write(*variable),
            ExprKind::Attribute(object, attribute) if let Some(link) = named(object) => {
                self.attributes.remove(&(*attribute, Some(link)));
            }
            _ => {}
        }
    }

    fn write(&mut self, variable: VariableId) {
        if self.variables.contains(variable.index()) {
            self.variables.remove(variable.index());
        }
        if !self.attributes.is_empty() {
            let lost = |&(attribute, link): &(_, Option<VariableId>)| (attribute, link.filter(|&it| it != variable));
            self.attributes = self.attributes.iter().map(lost).collect();
        }
    }
}

impl Machine {
    /// Whether its shape leaves open that a carried variable is read before it has a value.
    pub fn may_read_unset_carried(&self) -> bool {
        let model = &*self.model;
        if !model.variables.iter().any(|variable| variable.domain.is_carried()) {
            return false;
        }
        let whole = self.whole();
        let is_carried = |slot: usize| model.variables.raw.get(slot).is_some_and(|it| it.domain.is_carried());
        unset_variables(model, &whole.nodes).iter_enumerated().any(|(id, unset)| {
            read_by(model, &whole.node(id).op, whole.bound_profile(id)).intersection(unset).any(is_carried)
        })
    }
}
