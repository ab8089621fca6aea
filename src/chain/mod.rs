//! The usage chain: states of use, joined by arcs that carry at most one step and a probability.
//!
//! Invariants: the arcs of a state total one; every state can reach the exit; arcs without a step form no circle;
//! and states are numbered so that each component is contiguous and arcs lead only within it or to a later one.
//! Nothing here reads a file, draws a random number or knows a test format.

mod build;
mod census;
mod collector;
mod components;
mod faults;
mod memory;
mod own_choices;
mod part;
mod shortest;
mod silent;
mod sought;
mod states;
mod steering;
mod step_chain;
mod stepwise;
mod through;
mod veils;
mod warnings;
mod weighted;

use std::ops::Range;

use crate::base::ids::{TiVec, ids};
use crate::machine::{Data, Label, Machine, Mark, NodeId, Packing, Script};
use crate::model::VariableId;

pub use build::BuildError;
pub use memory::{Claim, Memory, address_space};
pub use own_choices::OwnChoices;
pub use silent::Closure;
pub use sought::{Landmark, Reach, Sought, Stage};
pub use steering::Wording;
#[cfg(test)]
pub use step_chain::StepArc;
pub use step_chain::{FAILURE, StepChain};
pub use stepwise::{NextStep, Stepwise};
pub use warnings::Findings;
pub use weighted::Weighted;

/// A state is a row of the solver's matrices, so it stays a plain index.
pub type StateId = u32;

ids! {
    LabelId;
}

/// Where every use begins. No arc leads here.
pub const START: StateId = 0;
/// The end of a use. It is the target of arcs, and has no row of its own.
pub const EXIT: StateId = StateId::MAX;

/// Its chain tells its probability, marks and label.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arc {
    pub target: StateId,
    /// Its index among the chain's kinds.
    kind: u32,
}

impl Arc {
    /// Equal for arcs of one chain that differ in nothing but their ends.
    #[inline]
    pub fn kind(&self) -> u32 {
        self.kind
    }
}

/// All of an arc but its target. Millions of arcs mostly have a few dozen kinds, so an arc takes eight bytes.
#[derive(Clone, Copy, Debug)]
struct ArcKind {
    probability: f64,
    /// Its index among the chain's moves.
    movement: u32,
    /// That move's path, which saves a lookup.
    path: u32,
}

/// What happens along an arc. Many arcs share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// Its index among the chain's paths.
    pub path: u32,
    /// There is none on a silent arc.
    pub label: Option<LabelId>,
    /// The bits of the entropy of the draws that the label leaves out.
    entropy: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Chain {
    offsets: Vec<u32>,
    arcs: Vec<Arc>,
    kinds: Vec<ArcKind>,
    pub moves: Vec<Move>,
    /// What arcs pass: branches, steps, states, requirements and use cases.
    pub paths: Vec<Box<[Mark]>>,
    pub labels: TiVec<LabelId, Label>,
    /// Each state, packed.
    keys: Vec<u64>,
    /// What packed them, and so alone can read them.
    packing: std::sync::Arc<Packing>,
    /// Where each component starts, and at last the number of states.
    bounds: Vec<StateId>,
    /// For each state, the most silent arcs in a row from it to other states. It is empty where all are 0.
    silence: Vec<u32>,
}

impl Chain {
    /// The states that have arcs, which is all but the exit.
    pub fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn arcs(&self) -> &[Arc] {
        &self.arcs
    }

    #[inline]
    pub fn from(&self, state: StateId) -> &[Arc] {
        &self.arcs[self.arc_range(state)]
    }

    #[inline]
    pub fn arc_range(&self, state: StateId) -> Range<usize> {
        self.offsets[state as usize] as usize..self.offsets[state as usize + 1] as usize
    }

    /// How many arcs leave these states.
    pub fn arcs_of(&self, states: Range<StateId>) -> usize {
        (self.offsets[states.end as usize] - self.offsets[states.start as usize]) as usize
    }

    /// The state that the arc with this index leaves.
    pub fn source(&self, arc: usize) -> StateId {
        self.offsets.partition_point(|&offset| offset as usize <= arc) as StateId - 1
    }

    #[inline]
    pub fn probability(&self, arc: &Arc) -> f64 {
        self.kinds[arc.kind as usize].probability
    }

    /// The index of an arc's move among the [`Self::moves`].
    #[inline]
    pub fn move_of(&self, arc: &Arc) -> usize {
        self.kinds[arc.kind as usize].movement as usize
    }

    /// The entropy, in nats, of the draws that an arc of a sliced chain leaves out.
    pub fn entropy_left_out(&self, arc: &Arc) -> f64 {
        f64::from_bits(self.moves[self.move_of(arc)].entropy)
    }

    /// Adds an arc of a kind of its own to the latest state.
    fn push(&mut self, target: StateId, movement: u32, probability: f64) {
        self.arcs.push(Arc { target, kind: self.kinds.len() as u32 });
        self.kinds.push(ArcKind { probability, movement, path: self.moves[movement as usize].path });
    }

    /// The index of an arc's marks among the [`Self::paths`].
    #[inline]
    pub fn path_of(&self, arc: &Arc) -> usize {
        self.kinds[arc.kind as usize].path as usize
    }

    #[inline]
    pub fn marks(&self, arc: &Arc) -> &[Mark] {
        &self.paths[self.path_of(arc)]
    }

    #[inline]
    pub fn label(&self, arc: &Arc) -> Option<LabelId> {
        self.moves[self.move_of(arc)].label
    }

    /// Whether a use that has drawn this bound profile can take an arc from where it stands.
    pub fn allows(&self, arc: &Arc, bound_profile: u32) -> bool {
        self.marks(arc).iter().all(|mark| !matches!(mark, Mark::Profile(other) if *other != bound_profile))
    }

    /// 1 for an arc with a step, else 0.
    #[inline]
    pub fn length(&self, arc: &Arc) -> f64 {
        f64::from(self.label(arc).is_some())
    }

    pub fn key(&self, state: StateId) -> &[u64] {
        let width = self.packing.width();
        &self.keys[state as usize * width..][..width]
    }

    /// The choice or step that a state stands at.
    pub fn node_of(&self, state: StateId) -> NodeId {
        self.packing.node_of(self.key(state))
    }

    /// The variables that a state keeps, with their values.
    pub fn live(&self, state: StateId) -> impl Iterator<Item = (VariableId, i64)> {
        self.packing.live(self.key(state))
    }

    /// Whether a state keeps of this variable only that it has a value.
    pub fn stands_in(&self, state: StateId, variable: VariableId) -> bool {
        self.packing.stands_in(self.key(state), variable)
    }

    /// Puts those values into `data`, and gives the state's node.
    pub fn unpack(&self, state: StateId, data: &mut Data) -> NodeId {
        self.packing.unpack(self.key(state), data)
    }

    pub fn components(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub fn component(&self, index: usize) -> Range<StateId> {
        self.bounds[index]..self.bounds[index + 1]
    }

    /// The index of a state's component. The exit's is one past the last.
    pub fn component_of(&self, state: StateId) -> usize {
        self.bounds.partition_point(|&start| start <= state) - 1
    }

    /// The decisions of a use that takes the arcs with these indices.
    pub fn script(&self, machine: &Machine, arcs: impl IntoIterator<Item = usize>) -> Script {
        self.script_and(machine, arcs, &[], None)
    }

    /// Likewise, and then on by these marks and this step, which lead to no state.
    fn script_and(
        &self,
        machine: &Machine,
        arcs: impl IntoIterator<Item = usize>,
        marks: &[Mark],
        label: Option<Label>,
    ) -> Script {
        let mut script = Script::default();
        let mut ends = Vec::new();
        for arc in arcs {
            self.extend_script(&mut script, arc);
            ends.push(script.marks.len());
        }
        script.marks.extend(marks);
        script.labels.extend(label);
        script.renumbered(machine, &self.packing, &ends)
    }

    /// Adds an arc's decisions, as they are taken from its own state.
    pub fn extend_script(&self, script: &mut Script, arc: usize) {
        let arc = &self.arcs[arc];
        script.marks.extend(self.marks(arc));
        script.labels.extend(self.label(arc).map(|label| self.labels[label].clone()));
    }
}
