//! Which System steps may come right after a step, whatever the data. One response must tell those apart.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::machine::{Machine, NodeId, Op};
use crate::model::SYSTEM_ACTOR;

#[derive(Clone, Debug, Default)]
pub(super) struct Next {
    /// By their places in the catalog.
    pub answers: BTreeSet<u32>,
    /// Whether the system may say nothing instead.
    pub silence: bool,
}

/// For each step that the program has.
pub(super) fn succession(machine: &Machine) -> BTreeMap<u32, Next> {
    let mut all = BTreeMap::<u32, Next>::new();
    let mut open = stops_after(machine, machine.start());
    let mut seen = FxHashSet::from_iter(open.iter().copied());
    while let Some(node) = open.pop() {
        let Op::Step(step) = &machine.node(node).op else { continue };
        let next = all.entry(step.kind.raw()).or_default();
        for stop in stops_after(machine, step.next) {
            match &machine.node(stop).op {
                Op::Step(answer) if machine.model.steps[answer.kind].actor == SYSTEM_ACTOR => {
                    // Another lane's answer is to another request.
                    next.answers.extend((answer.attributes.lane == step.attributes.lane).then_some(answer.kind.raw()));
                }
                _ => next.silence = true,
            }
            open.extend(seen.insert(stop).then_some(stop));
        }
    }
    all
}

/// The steps and ends that can be reached from a node without a step.
fn stops_after(machine: &Machine, from: NodeId) -> Vec<NodeId> {
    let (mut open, mut seen, mut stops) = (vec![from], FxHashSet::from_iter([from]), Vec::new());
    while let Some(node) = open.pop() {
        match &machine.node(node).op {
            Op::Step(_) | Op::End => stops.push(node),
            op => open.extend(op.successors().into_iter().filter(|&next| seen.insert(next))),
        }
    }
    stops
}
