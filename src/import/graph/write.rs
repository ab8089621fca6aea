//! A graph as a flow: a `state` for each node, and an `either` of its arcs.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::ending::{Ending, STOP};
use super::variables::Variables;
use super::{Arc, Graph, Visit, weights};
use crate::import::model_text::{Block, ModelText, Statement, Step, either, line, nest, terms};
use crate::import::names::{self, Names};
use crate::import::values::template;
use crate::syntax::{GIVEN, SYSTEM};

pub struct Writer<'w> {
    pub graph: &'w Graph,
    pub variables: &'w Variables,
    pub ending: &'w Ending,
    pub outline: &'w mut ModelText,
    /// `quit`, or `return` in a use case.
    pub leave: &'static str,
}

/// A name for each node's state. Where two nodes have one name, their models tell them apart, or else numbers do.
pub fn state_names(graph: &Graph) -> Vec<String> {
    let (mut taken, mut owners) = (Names::default(), FxHashMap::<_, IndexSet<_>>::default());
    for node in &graph.nodes {
        owners.entry(&node.name).or_default().insert(&node.owner);
    }
    let name = |node: &super::Node| {
        let owner = node.owner.as_ref().filter(|_| owners[&node.name].len() > 1);
        let name = owner.map_or(node.name.clone(), |owner| format!("{} in {owner}", node.name));
        taken.fresh(names::name(&name, "State"), ' ')
    };
    graph.nodes.iter().map(name).collect()
}

impl Writer<'_> {
    pub fn flow(&mut self) -> Block {
        let Writer { graph, ending, .. } = *self;
        let (states, first) = (state_names(graph), graph.entry.target);
        let mut order: Vec<_> = (0..graph.nodes.len()).collect();
        order.sort_by_key(|&node| (node != first, graph.nodes[node].is_end()));
        // A first node with a step shows it once more at the end, so it must know its second visit from its first.
        let flag = (ending.at.contains(&first) && graph.nodes[first].visit.step.is_some())
            .then(|| self.outline.identifiers.identifier("flag", "under_way"));
        let mut block: Block = flag.iter().map(|flag| line(format!("local {flag}: bool = false"))).collect();
        block.extend(self.visit(&graph.entry.visit));
        let onward = |arc: &Arc| {
            if arc.target == first && flag.is_none() && ending.at.contains(&first) {
                line("quit")
            } else {
                line(format!("goto {}", states[arc.target]))
            }
        };
        for (place, &index) in order.iter().enumerate() {
            let node = &graph.nodes[index];
            block.push(Statement::State(states[index].clone()));
            block.extend(self.visit(&node.visit));
            if node.is_end() || index != first && ending.at.contains(&index) {
                block.extend((place + 1 < order.len()).then(|| line(self.leave)));
                continue;
            }
            if let Some(flag) = flag.as_ref().filter(|_| index == first) {
                block.extend([nest(format!("if {flag}"), vec![line("quit")]), line(format!("set {flag} = true"))]);
            }
            if ending.by_chance && (index != first || graph.has_step_before_choice()) {
                block.push(nest(format!("maybe {STOP}"), vec![line("quit")]));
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
        let (graph, ending) = (self.graph, self.ending);
        let branch = |(arc, weight): (&Arc, Option<String>)| {
            let guard = arc.guard.as_ref().map(|guard| self.variables.condition(guard));
            let mut body = self.visit(&arc.visit);
            body.extend(arc.extra.iter().cloned());
            // No use is empty, so at a first node without a step the chance to stop comes on the way back.
            if ending.by_chance && arc.target == graph.entry.target && !graph.has_step_before_choice() {
                body.push(nest(format!("maybe {STOP}"), vec![line("quit")]));
            }
            body.push(onward(arc));
            (terms(arc.param.as_deref().or(weight.as_deref()), guard.as_deref(), ""), body)
        };
        arcs.iter().zip(weights).map(branch).collect()
    }

    fn visit(&mut self, visit: &Visit) -> Block {
        let mut block = Block::new();
        if let Some((speaker, text)) = &visit.step {
            let addressee = speaker.strip_prefix(SYSTEM).and_then(|rest| rest.strip_prefix(" to "));
            let by_system = addressee.is_some() || speaker.eq_ignore_ascii_case(SYSTEM);
            let actor = match speaker {
                _ if by_system => SYSTEM.into(),
                given if given == GIVEN => GIVEN.into(),
                actor => self.outline.actor(actor),
            };
            let to = addressee.map(|actor| self.outline.actor(actor));
            let text = self.outline.step_text(&template(text), by_system, &mut IndexSet::new());
            block.push(Statement::Step(Step { actor, to, text, ..Step::default() }));
        }
        block.extend(self.outline.covers(&visit.covers));
        block.extend(self.variables.statements(&visit.actions));
        block
    }
}

impl Graph {
    /// Whether a use has taken a step when it first leaves its first node.
    pub fn has_step_before_choice(&self) -> bool {
        self.entry.visit.step.is_some() || self.nodes[self.entry.target].visit.step.is_some()
    }
}

/// A single branch that is always taken needs no `either`.
fn choice(mut branches: Vec<(String, Block)>) -> Block {
    match &mut branches[..] {
        [] => vec![],
        [(terms, body)] if terms.is_empty() => std::mem::take(body),
        _ => vec![either(branches)],
    }
}
