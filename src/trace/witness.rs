//! Which steps show a requirement: the exchange in which its `covers` stands.
//!
//! The witness is the System step just before it, or else the next step, as in a suite. A System step comes with the
//! stimulus that it answers, and a stimulus with the system's answers, within one use case. Guards are not evaluated.

use std::collections::{BTreeMap, BTreeSet};

use crate::machine::{Machine, Mark, NodeId, Op};
use crate::model::{RequirementId, SYSTEM_ACTOR, StepId};

/// Each requirement with each step that shows it.
pub(super) fn witnesses(machine: &Machine) -> BTreeSet<(RequirementId, StepId)> {
    let graph = FlowGraph::new(machine);
    let mut pairs = BTreeSet::new();
    for &node in graph.after.keys() {
        let Op::Mark(Mark::Requirement(requirement), _) = machine.node(node).op else { continue };
        for witness in graph.witnesses_of(node) {
            for step in graph.exchange(witness).into_iter().filter_map(|node| graph.step(node)) {
                pairs.insert((requirement, step));
            }
        }
    }
    pairs
}

#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    /// Whether it takes a branch that is written, or passes any other mark but a requirement's.
    is_marked: bool,
}

type Edges = BTreeMap<NodeId, Vec<Edge>>;

/// Where a search stops, besides at an end of the use.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    Step,
    StepOrMark,
}

/// The nodes that a use could come to, with their edges in both directions.
struct FlowGraph<'m> {
    machine: &'m Machine,
    after: Edges,
    before: Edges,
}

impl<'m> FlowGraph<'m> {
    fn new(machine: &'m Machine) -> Self {
        let mut graph = FlowGraph { machine, after: Edges::new(), before: Edges::new() };
        let mut open = vec![machine.start()];
        while let Some(node) = open.pop() {
            if graph.after.contains_key(&node) {
                continue;
            }
            let edges = edges_from(machine, node);
            for edge in &edges {
                graph.before.entry(edge.to).or_default().push(Edge { to: node, is_marked: edge.is_marked });
                open.push(edge.to);
            }
            graph.after.insert(node, edges);
        }
        graph
    }

    fn step(&self, node: NodeId) -> Option<StepId> {
        if let Op::Step(step) = &self.machine.node(node).op { Some(step.kind) } else { None }
    }

    fn is_observation(&self, node: NodeId) -> bool {
        self.step(node).is_some_and(|step| self.machine.model.steps[step].actor == SYSTEM_ACTOR)
    }

    /// The nodes that bear witness to a `covers`, on any way through it. Some may be ends of the use, and no steps.
    fn witnesses_of(&self, covers: NodeId) -> BTreeSet<NodeId> {
        let (mut found, others): (BTreeSet<_>, BTreeSet<_>) = self
            .nearest(&self.before, covers, Until::StepOrMark)
            .into_iter()
            .partition(|&node| self.is_observation(node));
        // On some way no System step comes just before it.
        if !others.is_empty() {
            let next = self.nearest(&self.after, covers, Until::Step);
            // Where the use ends with no further step, its last one is the witness.
            if next.iter().any(|&node| self.step(node).is_none()) {
                found.extend(self.nearest(&self.before, covers, Until::Step));
            }
            found.extend(next);
        }
        found
    }

    /// A step with the stimuli that it answers, or with the system's answers to it.
    fn exchange(&self, witness: NodeId) -> BTreeSet<NodeId> {
        let flow_of = |node: NodeId| self.step(node).map(|step| self.machine.model.steps[step].flow);
        let Some(flow) = flow_of(witness) else { return BTreeSet::new() };
        let beside = |edges: &Edges, node: NodeId| {
            self.nearest(edges, node, Until::Step).into_iter().filter(|&node| flow_of(node) == Some(flow))
        };
        let mut exchange = BTreeSet::from([witness]);
        if self.is_observation(witness) {
            exchange.extend(beside(&self.before, witness).filter(|&node| !self.is_observation(node)));
            return exchange;
        }
        let mut open = vec![witness];
        while let Some(node) = open.pop() {
            for next in beside(&self.after, node) {
                if self.is_observation(next) && exchange.insert(next) {
                    open.push(next);
                }
            }
        }
        exchange
    }

    /// The nodes at which a search along these edges stops.
    fn nearest(&self, edges: &Edges, from: NodeId, until: Until) -> BTreeSet<NodeId> {
        let mut stops = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut open = vec![from];
        while let Some(node) = open.pop() {
            let onward = edges.get(&node).map_or(&[][..], Vec::as_slice);
            if onward.is_empty() {
                stops.insert(node);
            }
            for edge in onward {
                if self.step(edge.to).is_some() || (until == Until::StepOrMark && edge.is_marked) {
                    stops.insert(edge.to);
                } else if seen.insert(edge.to) {
                    open.push(edge.to);
                }
            }
        }
        stops
    }
}

fn edges_from(machine: &Machine, node: NodeId) -> Vec<Edge> {
    let is_written = |mark: Mark| !matches!(mark, Mark::Branch(id) if machine.model.branches[id].implicit);
    match &machine.node(node).op {
        Op::Choose(choose) => {
            choose.branches.iter().map(|&(mark, to)| Edge { to, is_marked: is_written(mark) }).collect()
        }
        Op::Mark(mark, to) => vec![Edge {
            to: *to,
            is_marked: !matches!(mark, Mark::Requirement(_) | Mark::Severity(_) | Mark::Takes(_) | Mark::Costs(_)),
        }],
        op => op.successors().into_iter().map(|to| Edge { to, is_marked: false }).collect(),
    }
}
