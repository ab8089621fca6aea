//! Leaving a flow at a stimulus, for an interrupt or another lane, and coming back to it.
//!
//! To write out what runs meanwhile for each such place would grow exponentially with lanes and priorities. So a
//! variable holds the place instead. The program's shape then lets every place lead to every other, and states would
//! keep the locals that any of them needs. Each place therefore forgets those that it does not need itself.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use super::code::Code;
use super::liveness::live_variables;
use super::{BoundProfile, Node, NodeId, Op};
use crate::base::ids::TiSlice;
use crate::model::{Expr, FlowId, Model, Strand, VariableId};

/// What is under way where some statements are written out.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub strand: Strand,
    /// From 1, or 0 outside a `parallel`.
    pub lane: u8,
    pub turns: Option<Turns>,
    /// That of the innermost interrupt.
    pub priority: Option<i64>,
    /// The interrupts of which a `during:` use case is running, and those that are running themselves.
    pub in_scope: FixedBitSet,
    pub running: FixedBitSet,
    /// The innermost context outside any interrupt. All that interrupts it shares one copy of each interrupt.
    pub base: usize,
}

/// How a lane waits for its turns.
#[derive(Clone, Copy)]
pub(super) struct Turns {
    pub comeback: usize,
    /// Draws the next lane.
    pub draw: NodeId,
    pub end: NodeId,
}

/// A node that goes on at the place whose index a variable holds.
struct Comeback {
    node: NodeId,
    position: VariableId,
    places: Vec<NodeId>,
}

struct Suspension {
    node: NodeId,
    /// Where its flow may go on.
    back: [NodeId; 2],
    next: NodeId,
}

/// One copy of an interrupt, with the comebacks after its goal and after it is abandoned.
#[derive(Clone, Copy)]
pub(super) struct Handler {
    pub entry: NodeId,
    pub comebacks: [usize; 2],
}

pub(super) struct Suspensions {
    contexts: Vec<Context>,
    /// The index of the present context.
    pub current: usize,
    /// By the interrupt, and what of its context bears on it.
    pub handlers: HashMap<(usize, usize, FixedBitSet, FixedBitSet), Handler>,
    comebacks: Vec<Comeback>,
    all: Vec<Suspension>,
}

impl Default for Suspensions {
    fn default() -> Self {
        let contexts = vec![Context::default()];
        Suspensions { contexts, current: 0, handlers: HashMap::new(), comebacks: vec![], all: vec![] }
    }
}

impl Suspensions {
    pub(super) fn context(&self) -> &Context {
        &self.contexts[self.current]
    }

    /// Makes this context the present one, and gives the index of the one that was.
    pub(super) fn switch(&mut self, context: Context) -> usize {
        self.contexts.push(context);
        std::mem::replace(&mut self.current, self.contexts.len() - 1)
    }

    /// Goes into a copy of a use case that is included in the context with this index.
    pub(super) fn enter(&mut self, model: &Model, outer: usize, flow: FlowId) {
        self.current = outer;
        if model.interrupts.is_empty() {
            return;
        }
        let mut context = self.context().clone();
        for (index, interrupt) in model.interrupts.iter().enumerate() {
            context.in_scope.extend(interrupt.during.contains(&flow).then_some(index));
            context.running.extend((interrupt.flow == flow).then_some(index));
        }
        if context.priority.is_none() {
            context.base = self.contexts.len();
        }
        self.switch(context);
    }

    /// Gives the index of a comeback with no places yet.
    pub(super) fn comeback(&mut self, node: NodeId, position: VariableId) -> usize {
        self.comebacks.push(Comeback { node, position, places: vec![] });
        self.comebacks.len() - 1
    }

    /// Adds a place to a comeback, and gives the value that its position must have for it.
    pub(super) fn place(&mut self, comeback: usize, place: NodeId) -> i64 {
        let places = &mut self.comebacks[comeback].places;
        places.push(place);
        places.len() as i64 - 1
    }

    /// `node` leaves a flow for `next`, and the flow goes on at one of the nodes `back`.
    pub(super) fn suspend(&mut self, node: NodeId, back: [NodeId; 2], next: NodeId) {
        self.all.push(Suspension { node, back, next });
    }

    /// Gives their work to the nodes that leave and come back, once all places are known.
    pub(super) fn connect(self, model: &Model, nodes: &mut TiSlice<NodeId, Node>, bound_profiles: &[BoundProfile]) {
        for Comeback { node, position, places } in self.comebacks {
            nodes[node].op = Op::Resume { taken_at: position, sites: places.into() };
        }
        if self.all.is_empty() {
            return;
        }
        // No other strand touches a flow's locals, so what it needs of them shows where it goes straight on.
        for &Suspension { node, back: [then, otherwise], .. } in &self.all {
            let condition = Box::new(Code::new(Expr::constant(1, nodes[node].span)));
            nodes[node].op = Op::If { condition, then, otherwise };
        }
        let needed = live_variables(model, nodes, bound_profiles);
        for suspension in &self.all {
            nodes[suspension.node].op = Op::Jump(suspension.next);
        }
        let kept = live_variables(model, nodes, bound_profiles);
        let is_local = |slot: &VariableId| model.variables.get(*slot).is_none_or(|variable| variable.flow.is_some());
        for &Suspension { node, next, .. } in &self.all {
            let variables: Box<[_]> =
                kept[node].difference(&needed[node]).map(VariableId::new).filter(is_local).collect();
            if !variables.is_empty() {
                nodes[node].op = Op::Forget { variables, next };
            }
        }
    }
}
