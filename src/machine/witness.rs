//! Which steps show a requirement: the exchange in which its `covers` stands.
//!
//! The witness is the System step just before it, or else the next step, as in a suite. A System step comes with the
//! stimulus that it answers, and a stimulus with the system's answers, within one use case. Guards are not evaluated.
//! The next step is that of its own flow, whatever interrupt or other lane comes before it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::lanes::UNSTARTED;
use super::{Machine, Mark, NodeId, Op};
use crate::model::{RequirementId, SYSTEM_ACTOR, Severity, StepId};

pub(super) type Awaited = BTreeMap<RequirementId, BTreeSet<StepId>>;

impl Machine {
    /// Each requirement with each step that shows it, and the worst severity of the lines on which it does.
    pub fn witnesses(&self) -> BTreeMap<(RequirementId, StepId), Option<Severity>> {
        let graph = FlowGraph::new(self);
        let mut pairs = BTreeMap::new();
        for (node, requirement) in graph.covers() {
            for line in graph.witnesses_of(node).into_iter().flat_map(|witness| graph.exchange(witness)) {
                if let Op::Step(step) = &self.node(line).op {
                    let worst = pairs.entry((requirement, step.kind)).or_default();
                    *worst = step.attributes.severity.max(*worst);
                }
            }
        }
        pairs
    }

    /// The steps that a `covers` of this requirement stands before, where an interrupt or another lane may come between.
    pub fn awaited_witnesses(&self, requirement: RequirementId) -> Option<&BTreeSet<StepId>> {
        if self.model.interrupts.is_empty() && self.model.lanes.is_empty() {
            return None;
        }
        let find = || {
            let graph = FlowGraph::new(self);
            let mut awaited = Awaited::new();
            for (node, requirement) in graph.covers() {
                for step in
                    graph.nearest(&graph.after, node, Until::Step).into_iter().filter_map(|next| graph.step(next))
                {
                    awaited.entry(requirement).or_default().insert(step);
                }
            }
            awaited
        };
        self.awaited_witnesses.get_or_init(find).get(&requirement)
    }
}

#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    /// Whether it takes a branch that is written, or passes any other mark but a requirement's.
    is_marked: bool,
    /// Whether an interrupt starts on it.
    interrupts: bool,
}

impl Edge {
    fn plain(to: NodeId) -> Edge {
        Edge { to, is_marked: false, interrupts: false }
    }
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
    /// These pass over interrupts, and over the turns of other lanes.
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
            let mut edges = edges_from(machine, node);
            for edge in &edges {
                graph.before.entry(edge.to).or_default().push(Edge { to: node, ..*edge });
                open.push(edge.to);
            }
            edges.retain(|edge| !edge.interrupts);
            if let Some(to) = next_turn(machine, node) {
                edges = vec![Edge::plain(to)];
            }
            graph.after.insert(node, edges);
        }
        graph
    }

    /// The nodes that cover a requirement.
    fn covers(&self) -> impl Iterator<Item = (NodeId, RequirementId)> {
        self.after.keys().filter_map(|&node| match self.machine.node(node).op {
            Op::Mark(Mark::Requirement(requirement), _) => Some((node, requirement)),
            _ => None,
        })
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
            // A node that only starts an interrupt has no edge, and is no end.
            if onward.is_empty() && !matches!(self.machine.node(node).op, Op::Mark(Mark::Branch(_), _)) {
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
    let model = &*machine.model;
    let is_written = |mark: Mark| !matches!(mark, Mark::Branch(id) if model.branches[id].implicit);
    let interrupts = |mark: Mark| model.interrupts.iter().any(|interrupt| mark == Mark::Branch(interrupt.id));
    match &machine.node(node).op {
        Op::Choose(choose) => {
            let edge =
                |&(mark, to): &(Mark, NodeId)| Edge { to, is_marked: is_written(mark), interrupts: interrupts(mark) };
            choose.branches.iter().map(edge).collect()
        }
        &Op::Mark(mark, to) => {
            let is_marked = !matches!(mark, Mark::Requirement(_) | Mark::Severity(_) | Mark::Takes(_) | Mark::Costs(_));
            vec![Edge { to, is_marked, interrupts: interrupts(mark) }]
        }
        op => op.successors().into_iter().map(Edge::plain).collect(),
    }
}

/// For a node that ends a lane's turn, the one at which its next turn begins.
fn next_turn(machine: &Machine, node: NodeId) -> Option<NodeId> {
    let &Op::Reset { variable, value, next } = &machine.node(node).op else { return None };
    if value <= UNSTARTED || !machine.model.lanes.contains(&variable) {
        return None;
    }
    // The draw of the next lane follows at once, so the nearest comeback for this lane is its own.
    let mut open = VecDeque::from([next]);
    let mut seen = BTreeSet::new();
    while let Some(node) = open.pop_front() {
        match &machine.node(node).op {
            Op::Resume { taken_at, sites } if *taken_at == variable => return sites.get(value as usize).copied(),
            Op::Resume { .. } | Op::Step(_) => {}
            op => open.extend(op.successors().into_iter().filter(|&to| seen.insert(to))),
        }
    }
    None
}
