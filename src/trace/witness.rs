//! Which steps show a requirement: the exchange in which its `covers` stands.
//!
//! The witness is the System step just before it, or else the next step, as in a suite. A System step comes with the
//! stimulus that it answers, and a stimulus with the system's answers, within one use case. Guards are not evaluated.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::{Machine, Mark, NodeId, Op};
use crate::model::{RequirementId, SYSTEM_ACTOR, StepId};

/// Each node's neighbours, and whether the way there takes a branch that is written.
type Neighbours = BTreeMap<NodeId, Vec<(NodeId, bool)>>;

pub fn witnesses(machine: &Machine) -> BTreeSet<(RequirementId, StepId)> {
    let (after, before) = neighbours(machine);
    let kind = |node: NodeId| if let Op::Step(step) = &machine.node(node).op { Some(step.kind) } else { None };
    let step = |node: NodeId| kind(node).map(|kind| &machine.model.steps[kind]);
    let observes = |node: &NodeId| step(*node).is_some_and(|step| step.actor == SYSTEM_ACTOR);
    let mut pairs = BTreeSet::new();
    for &covers in after.keys() {
        let Op::Mark(Mark::Requirement(requirement), _) = machine.node(covers).op else { continue };
        let (mut found, other): (Vec<_>, Vec<_>) =
            nearest(machine, &before, covers, true).into_iter().partition(observes);
        if !other.is_empty() {
            let next = nearest(machine, &after, covers, false);
            if next.iter().any(|&node| kind(node).is_none()) {
                found.extend(nearest(machine, &before, covers, false));
            }
            found.extend(next);
        }
        for witness in found {
            let Some(flow) = step(witness).map(|step| step.flow) else { continue };
            let near = |side: &Neighbours, node: NodeId| {
                let beside = nearest(machine, side, node, false).into_iter();
                beside.filter(|&node| step(node).is_some_and(|step| step.flow == flow))
            };
            let mut exchange = BTreeSet::from([witness]);
            if observes(&witness) {
                exchange.extend(near(&before, witness).filter(|node| !observes(node)));
            } else {
                let mut open = vec![witness];
                while let Some(node) = open.pop() {
                    open.extend(near(&after, node).filter(|node| observes(node) && exchange.insert(*node)));
                }
            }
            pairs.extend(exchange.into_iter().filter_map(kind).map(|step| (requirement, step)));
        }
    }
    pairs
}

/// Forward and back, for every node that a use could come to.
fn neighbours(machine: &Machine) -> (Neighbours, Neighbours) {
    let (mut after, mut before, mut open) = (Neighbours::new(), Neighbours::new(), vec![machine.start()]);
    let written = |mark: Mark| !matches!(mark, Mark::Branch(id) if machine.model.branches[id].implicit);
    while let Some(node) = open.pop() {
        if after.contains_key(&node) {
            continue;
        }
        let next: Vec<(NodeId, bool)> = match &machine.node(node).op {
            Op::Choose(choose) => choose.branches.iter().map(|&(mark, next)| (next, written(mark))).collect(),
            Op::Mark(mark, next) => vec![(*next, !matches!(mark, Mark::Requirement(_)))],
            op => op.successors().into_iter().map(|next| (next, false)).collect(),
        };
        for &(target, marked) in &next {
            before.entry(target).or_default().push((node, marked));
            open.push(target);
        }
        after.insert(node, next);
    }
    (after, before)
}

/// Where a search from a node stops: at steps, at an end of the use and, if `plain`, at any mark.
fn nearest(machine: &Machine, side: &Neighbours, from: NodeId, plain: bool) -> BTreeSet<NodeId> {
    let (mut stops, mut seen, mut open) = (BTreeSet::new(), BTreeSet::new(), vec![from]);
    while let Some(node) = open.pop() {
        let next = side.get(&node).map_or(&[][..], Vec::as_slice);
        stops.extend(next.is_empty().then_some(node));
        for &(next, marked) in next {
            if (plain && marked) || matches!(machine.node(next).op, Op::Step(_)) {
                stops.insert(next);
            } else if seen.insert(next) {
                open.push(next);
            }
        }
    }
    stops
}
