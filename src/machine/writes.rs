//! What the ways from a state to its successors may do to one variable, told from the program alone.

use rustc_hash::FxHashSet;

use super::{Machine, NodeId, Op};
use crate::model::VariableId;

#[derive(Default)]
pub struct Writes {
    /// Whether one may set it before its step, and at all.
    pub before_step: bool,
    pub at_all: bool,
    /// The nodes at which they may end.
    pub targets: Vec<NodeId>,
}

impl Machine {
    pub fn writes(&self, from: NodeId, variable: VariableId) -> Writes {
        let mut writes = Writes::default();
        let mut seen = FxHashSet::default();
        // With each node goes whether a step was taken on the way to it.
        let mut open = vec![(from, false)];
        let mut is_first = true;
        while let Some((node, is_past_step)) = open.pop() {
            let op = &self.node(node).op;
            if !std::mem::take(&mut is_first)
                && (matches!(op, Op::Choose(_)) || (is_past_step && matches!(op, Op::Step(_))))
            {
                writes.targets.push(node);
                // A nested choice is mostly passed, but ends a way that has passed very many.
                if is_past_step || !matches!(op, Op::Choose(choose) if choose.nested) {
                    continue;
                }
            }
            let is_past_step = is_past_step || matches!(op, Op::Step(_));
            let is_set = op.writes(&self.model).contains(&variable);
            writes.at_all |= is_set;
            writes.before_step |= is_set && !is_past_step;
            open.extend(op.successors().into_iter().map(|next| (next, is_past_step)).filter(|way| seen.insert(*way)));
        }
        writes
    }
}
