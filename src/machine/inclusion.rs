//! The places that include a use case, and which of them can share one copy of it.
//!
//! A copy knows where it returns to. Places after which the same things happen can share one, and without that
//! the program would double with each level of use cases that include the next from two places.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Mark, Node, NodeId, Op, Point};
use crate::base::diagnostic::Span;
use crate::base::ids::{TiSlice, TiVec, ti_vec};
use crate::model::{FlowId, Leave, Model, StatementKind, StepAttributes, StepId, VariableId};

/// The events of a continuation that are compared. Two that have not met by then count as different.
const COMPARED: usize = 32;
/// The nodes that are followed in search of those, since jumps may form a circle.
const FOLLOWED: usize = 1000;

/// A use case at one place that includes it.
#[derive(Clone, Copy)]
pub(super) struct Inclusion {
    pub flow: FlowId,
    pub entry: NodeId,
    pub on_goal: NodeId,
    pub on_abandon: NodeId,
    /// The index of what is under way there.
    pub context: usize,
    pub span: Span,
}

/// What happens from a node on. Only what cannot fail is compared, since an error must point to its own line.
#[derive(PartialEq, Eq, Hash)]
enum Event {
    Mark(Mark),
    Reset(VariableId, i64),
    Step(StepId, StepAttributes),
    /// With where it goes if it is abandoned, unless that is where it goes anyway.
    Include(FlowId, Option<NodeId>),
    /// All that happens from this node on.
    From(NodeId),
}

pub(super) struct Inclusions<'m> {
    model: &'m Model,
    /// Whether a use case can end in another way than by meeting its goal.
    can_miss: TiVec<FlowId, bool>,
    /// Those of the flow that is being written out, in the order of their entries.
    pub latest: Vec<Inclusion>,
    /// Each group is to get one copy.
    pub pending: Vec<Vec<Inclusion>>,
    pub any_is_shared: bool,
}

impl<'m> Inclusions<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        Inclusions { model, can_miss: can_miss(model), latest: vec![], pending: vec![], any_is_shared: false }
    }

    /// Groups the latest, once their flow is written out. Its nodes are those from `first` on.
    pub(super) fn group(&mut self, nodes: &TiSlice<NodeId, Node>, first: NodeId) {
        let mut groups: IndexMap<_, Vec<Inclusion>, FxBuildHasher> = IndexMap::default();
        for inclusion in &self.latest {
            let events = |from: NodeId| self.events(nodes, first, from);
            let on_abandon = self.can_miss[inclusion.flow].then(|| events(inclusion.on_abandon));
            groups
                .entry((inclusion.flow, inclusion.context, events(inclusion.on_goal), on_abandon))
                .or_default()
                .push(*inclusion);
        }
        self.any_is_shared |= groups.len() < self.latest.len();
        self.pending.extend(groups.into_values());
        self.latest.clear();
    }

    fn events(&self, nodes: &TiSlice<NodeId, Node>, first: NodeId, mut at: NodeId) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..FOLLOWED {
            let inner = self.latest.binary_search_by_key(&at, |inner| inner.entry).map(|index| &self.latest[index]);
            let (event, next) = match (inner, &nodes[at].op) {
                _ if at < first || events.len() == COMPARED => break,
                (Ok(inner), _) if self.model.flows[inner.flow].preconditions.is_empty() => {
                    let is_apart = self.can_miss[inner.flow] && inner.on_abandon != inner.on_goal;
                    (Some(Event::Include(inner.flow, is_apart.then_some(inner.on_abandon))), inner.on_goal)
                }
                (_, Op::Jump(next)) => (None, *next),
                (_, Op::Mark(mark, next)) => (Some(Event::Mark(*mark)), *next),
                (_, Op::Reset { variable, value, next }) => (Some(Event::Reset(*variable, *value)), *next),
                (_, Op::Step(step)) if step.placeholders.is_empty() && self.model.invariants.is_empty() => {
                    (Some(Event::Step(step.kind, step.attributes)), step.next)
                }
                _ => break,
            };
            events.extend(event);
            at = next;
        }
        events.push(Event::From(at));
        events
    }

    /// In a traced program, the point that the including flow is sure to come to next, and the slot of that flow.
    pub(super) fn next_point(
        &self,
        nodes: &TiSlice<NodeId, Node>,
        inclusion: &Inclusion,
    ) -> Option<(VariableId, Point)> {
        let mut at = Some(inclusion.on_goal).filter(|_| !self.can_miss[inclusion.flow])?;
        for _ in 0..FOLLOWED {
            at = match nodes[at].op {
                Op::Trace { slot, point, .. } => return Some((slot, point)),
                Op::Jump(next)
                | Op::Mark(_, next)
                | Op::Reset { next, .. }
                | Op::Set { next, .. }
                | Op::Carry { next, .. }
                | Op::New { next, .. }
                | Op::Spend { next, .. }
                | Op::Delete { next, .. } => next,
                _ => return None,
            };
        }
        None
    }
}

/// Those that have an `abandon` or a `quit`, and all that include one or that one may interrupt.
fn can_miss(model: &Model) -> TiVec<FlowId, bool> {
    let mut callers: TiVec<FlowId, Vec<FlowId>> = ti_vec![vec![]; model.flows.len()];
    let mut open = Vec::new();
    for (id, flow) in model.flows.iter_enumerated() {
        for statement in flow.statements() {
            if let Some(included) = statement.included() {
                callers[included].push(id);
            } else if matches!(statement.kind, StatementKind::Leave(Leave::Abandon | Leave::Quit)) {
                open.push(id);
            }
        }
    }
    let mut can_miss: TiVec<FlowId, bool> = ti_vec![false; model.flows.len()];
    while let Some(flow) = open.pop() {
        if !std::mem::replace(&mut can_miss[flow], true) {
            open.extend(&callers[flow]);
        }
    }
    if model.interrupts.iter().any(|interrupt| can_miss[interrupt.flow]) {
        can_miss.raw.fill(true);
    }
    can_miss
}
