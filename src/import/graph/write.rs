//! A graph as a flow: a `state` for each node, and an `either` of its arcs.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::variables::Variables;
use super::{Arc, Graph, RawStep, Visit, weights};
use crate::import::model_text::{Block, ModelText, Statement, Step, either, line, nest, terms};
use crate::import::names::{self, Names};
use crate::import::values::template;
use crate::syntax::{GIVEN, SYSTEM};

/// The param that holds the chance to stop.
pub(super) const STOP: &str = "stop";

/// Where a use ends. It also does at any node that nothing leaves.
#[derive(Default)]
pub(super) struct Ending {
    /// At the first node, it ends on coming back.
    pub at: BTreeSet<usize>,
    pub by_chance: bool,
}

pub(super) struct Writer<'w> {
    pub graph: &'w Graph,
    pub variables: &'w Variables,
    pub ending: &'w Ending,
    pub output: &'w mut ModelText,
    /// `quit`, or `return` in a use case.
    pub leave: &'static str,
}

/// A name for each node's state. Where two nodes have one name, their models tell them apart, or else numbers do.
pub(super) fn state_names(graph: &Graph) -> Vec<String> {
    let mut owners = FxHashMap::<_, IndexSet<_>>::default();
    for node in &graph.nodes {
        owners.entry(&node.name).or_default().insert(&node.owner);
    }
    let mut taken = Names::default();
    let mut states = Vec::new();
    for node in &graph.nodes {
        let name = match &node.owner {
            Some(owner) if owners[&node.name].len() > 1 => format!("{} in {owner}", node.name),
            _ => node.name.clone(),
        };
        states.push(taken.fresh(&names::name(&name, "State"), " "));
    }
    states
}

impl Writer<'_> {
    pub(super) fn flow(&mut self) -> Block {
        let Writer { graph, ending, .. } = *self;
        let states = state_names(graph);
        let first = graph.entry.target;
        let ends_at_first = ending.at.contains(&first);
        let mut block = Block::new();
        // A first node with a step shows it once more at the end, so it must know its second visit from its first.
        let mut flag = None;
        if ends_at_first && !graph.nodes[first].visit.is_silent() {
            let name = self.output.identifiers.identifier("flag", "under_way");
            block.push(line(format!("local {name}: bool = false")));
            flag = Some(name);
        }
        block.extend(self.visit(&graph.entry.visit));
        let onward = |arc: &Arc| {
            if arc.target == first && ends_at_first && flag.is_none() {
                line("quit")
            } else {
                line(format!("goto {}", states[arc.target]))
            }
        };
        let mut order: Vec<_> = (0..graph.nodes.len()).collect();
        order.sort_by_key(|&node| (node != first, graph.nodes[node].is_end()));
        for (place, &index) in order.iter().enumerate() {
            let node = &graph.nodes[index];
            block.push(Statement::State(states[index].clone()));
            block.extend(self.visit(&node.visit));
            if node.is_end() || (index != first && ending.at.contains(&index)) {
                // The last state ends with its flow.
                if place + 1 < order.len() {
                    block.push(line(self.leave));
                }
                continue;
            }
            if index == first
                && let Some(flag) = &flag
            {
                block.extend([nest(format!("if {flag}"), vec![line("quit")]), line(format!("set {flag} = true"))]);
            }
            if ending.by_chance && (index != first || graph.has_step_before_choice()) {
                block.push(maybe_stop());
            }
            let mut jumps = self.branches(&node.jumps, &onward);
            if !jumps.is_empty() && !node.arcs.is_empty() {
                let guard = self.variables.any_enabled(&node.arcs);
                jumps.push((terms(None, guard.as_deref(), "stay in this model"), vec![]));
            }
            block.extend(choice(jumps));
            block.extend(self.variables.on_staying(node));
            block.extend(choice(self.branches(&node.arcs, &onward)));
        }
        block
    }

    fn branches(&mut self, arcs: &[Arc], onward: &impl Fn(&Arc) -> Statement) -> Vec<(String, Block)> {
        let weights = weights::show(&arcs.iter().map(|arc| arc.weight).collect::<Vec<_>>());
        let Writer { graph, ending, .. } = *self;
        let mut branches = Vec::new();
        for (arc, weight) in arcs.iter().zip(weights) {
            let guard = arc.guard.as_ref().map(|guard| self.variables.condition(guard));
            let mut body = self.visit(&arc.visit);
            body.extend(arc.extra.iter().cloned());
            // No use is empty, so at a first node without a step the chance to stop comes on the way back.
            if ending.by_chance && arc.target == graph.entry.target && !graph.has_step_before_choice() {
                body.push(maybe_stop());
            }
            body.push(onward(arc));
            branches.push((terms(arc.param.as_deref().or(weight.as_deref()), guard.as_deref(), ""), body));
        }
        branches
    }

    fn visit(&mut self, visit: &Visit) -> Block {
        let mut block = Block::new();
        if let Some(RawStep { actor: speaker, text }) = &visit.step {
            let addressee = speaker.strip_prefix(SYSTEM).and_then(|rest| rest.strip_prefix(" to "));
            let by_system = addressee.is_some() || speaker.eq_ignore_ascii_case(SYSTEM);
            let actor = match speaker {
                _ if by_system => SYSTEM.into(),
                given if given == GIVEN => GIVEN.into(),
                actor => self.output.actor(actor),
            };
            let to = addressee.map(|actor| self.output.actor(actor));
            let text = self.output.step_text(&template(text), by_system, &mut IndexSet::new());
            block.push(Statement::Step(Step { actor, to, text, ..Step::default() }));
        }
        block.extend(self.output.covers(&visit.covers));
        block.extend(self.variables.statements(&visit.actions));
        block
    }
}

fn maybe_stop() -> Statement {
    nest(format!("maybe {STOP}"), vec![line("quit")])
}

/// A single branch that is always taken needs no `either`.
fn choice(mut branches: Vec<(String, Block)>) -> Block {
    match &mut branches[..] {
        [] => vec![],
        [(terms, body)] if terms.is_empty() => std::mem::take(body),
        _ => vec![either(branches)],
    }
}
