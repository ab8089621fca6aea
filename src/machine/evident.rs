//! Tells from the program alone that the steps of a use show its whole path, and that the system never has a choice.
//!
//! A scenario's probability is then the product of the chances along that path, and needs no forward pass.

use fixedbitset::FixedBitSet;

use super::liveness::flow_back;
use super::{Machine, Op};
use crate::model::{SYSTEM_ACTOR, StepId};

impl Machine {
    pub fn is_evident(&self) -> bool {
        let steps = &self.model.steps;
        // For each node, the steps that may come first from it. The end of the use is one more.
        let firsts = flow_back(&self.nodes, |id, firsts| {
            let first = match &self.node(id).op {
                Op::Step(step) => step.kind.index(),
                Op::End => steps.len(),
                _ => return,
            };
            firsts.clear();
            firsts.grow_and_insert(first);
        });
        let is_answer = |step: usize| steps.get(StepId::new(step)).is_some_and(|step| step.actor == SYSTEM_ACTOR);
        self.nodes.iter().all(|node| match &node.op {
            Op::Step(step) => {
                !is_answer(step.kind.index()) || step.placeholders.iter().all(|it| it.source.drawn().is_none())
            }
            Op::Choose(choose) => {
                let mut all = FixedBitSet::new();
                let are_apart = choose.branches.iter().all(|&(_, next)| {
                    let is_apart = all.is_disjoint(&firsts[next]);
                    all.union_with(&firsts[next]);
                    is_apart
                });
                are_apart && !all.ones().any(is_answer)
            }
            _ => true,
        })
    }
}
