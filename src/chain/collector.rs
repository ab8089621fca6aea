//! Turns successors into arcs, and interns what they carry.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::faults::Faults;
use super::{Arc, ArcKind, EXIT, Findings, LabelId, Move, START, StateId};
use crate::base::diagnostic::Diagnostic;
use crate::machine::{Choose, Expander, Label, Mark, Packing, Successor, Visit};

const BATCH_ARCS: usize = 1 << 15;
/// The kinds that are remembered. Where the data gives each arc a probability of its own, more would not help.
const KNOWN_KINDS: usize = 1 << 18;

/// The arcs of a run of states, whose targets have no numbers yet.
#[derive(Default)]
pub(super) struct Batch {
    pub arcs: Vec<Arc>,
    /// Where each state's arcs end.
    pub ends: Vec<u32>,
    /// The packed target of each arc that does not lead to the exit.
    pub targets: Vec<u64>,
}

/// It has cache lines of its own, as [`super::states::States`] has.
#[repr(align(128))]
pub(super) struct Collector<'m> {
    packing: &'m Packing,
    /// The state that is being expanded, or is next.
    pub state: StateId,
    pub batch: Batch,
    pub paths: IndexSet<Box<[Mark]>, FxBuildHasher>,
    pub labels: IndexSet<Label, FxBuildHasher>,
    pub moves: IndexSet<Move, FxBuildHasher>,
    pub kinds: Vec<ArcKind>,
    /// By their move and the bits of their probability.
    known_kinds: FxHashMap<(u32, u64), u32>,
    /// The states of one node mostly have the same kinds of arc, and checking a guess is quicker than hashing.
    /// This has the latest kind to come first at each node, and then the latest to come after each kind.
    guesses: Vec<u32>,
    nodes: usize,
    /// The place of the guess at the next arc.
    guess: usize,
    /// Whether it has met a step in a lane.
    has_lanes: bool,
    /// How many all its steps have shown.
    pub values: usize,
    pub faults: Faults,
    pub findings: Findings,
}

impl Visit for Collector<'_> {
    #[inline]
    fn successor(&mut self, successor: Successor) {
        let mut kind = self.guesses[self.guess];
        if !self.is_of_kind(&successor, kind) {
            kind = self.intern(&successor);
            self.guesses[self.guess] = kind;
        }
        self.values += successor.label.map_or(0, |label| label.values.len());
        self.guess = self.nodes + kind as usize;
        if let Some(node) = successor.target {
            self.packing.pack(node, successor.data, &mut self.batch.targets);
        }
        // Any target but the exit is replaced once it has its number.
        self.batch.arcs.push(Arc { target: if successor.target.is_some() { START } else { EXIT }, kind });
    }

    fn fault(&mut self, error: Diagnostic, marks: &[Mark], label: Option<&Label>) {
        self.faults.add(self.state, error, marks, label);
    }

    #[inline]
    fn choice(&mut self, choose: &Choose, chances: &[f64]) {
        self.findings.note_choice(choose, chances);
    }
}

impl<'m> Collector<'m> {
    pub(super) fn new(packing: &'m Packing) -> Self {
        Collector {
            packing,
            state: START,
            batch: Batch::default(),
            paths: IndexSet::default(),
            labels: IndexSet::default(),
            moves: IndexSet::default(),
            kinds: Vec::new(),
            known_kinds: FxHashMap::default(),
            guesses: vec![0; packing.nodes()],
            nodes: packing.nodes(),
            guess: 0,
            has_lanes: false,
            values: 0,
            faults: Faults::default(),
            findings: Findings::default(),
        }
    }

    /// Expands these states in order, until the batch is full.
    pub(super) fn expand(&mut self, expander: &mut Expander, keys: &[u64]) {
        for key in keys.chunks_exact(self.packing.width()) {
            if self.batch.arcs.len() > BATCH_ARCS || expander.refusal.is_some() {
                return;
            }
            self.guess = self.packing.node_of(key).index();
            expander.expand(key, self);
            self.batch.ends.push(self.batch.arcs.len() as u32);
            self.state += 1;
        }
    }

    /// About what its tables hold.
    pub(super) fn bytes(&self) -> usize {
        let kinds = 2 * self.kinds.len() * (size_of::<ArcKind>() + size_of::<u32>());
        (self.labels.len() + self.paths.len()) * 200 + self.moves.len() * 80 + kinds
    }

    #[inline]
    fn is_of_kind(&self, successor: &Successor, kind: u32) -> bool {
        let Some(kind) = self.kinds.get(kind as usize) else { return false };
        if kind.probability != successor.probability || *self.paths[kind.path as usize] != *successor.marks {
            return false;
        }
        // The marks tell the step, and a step without values or lanes has no other move.
        successor.label.filter(|label| self.has_lanes || label.lane > 0 || !label.values.is_empty()).is_none_or(
            |label| {
                let known = self.moves[kind.movement as usize];
                known.entropy == successor.entropy.to_bits()
                    && known.label.is_some_and(|id| self.labels[id.index()] == *label)
            },
        )
    }

    fn intern(&mut self, &Successor { probability, marks, label, entropy, .. }: &Successor) -> u32 {
        let path = self.paths.get_index_of(marks).unwrap_or_else(|| self.paths.insert_full(marks.into()).0) as u32;
        let label = label.map(|label| {
            self.has_lanes |= label.lane > 0;
            LabelId::new(self.labels.get_index_of(label).unwrap_or_else(|| self.labels.insert_full(label.clone()).0))
        });
        let movement = self.moves.insert_full(Move { path, label, entropy: entropy.to_bits() }).0 as u32;
        if self.known_kinds.len() >= KNOWN_KINDS.max(2 * self.moves.len()) {
            self.known_kinds.clear();
        }
        *self.known_kinds.entry((movement, probability.to_bits())).or_insert_with(|| {
            self.kinds.push(ArcKind { probability, movement, path });
            self.guesses.push(self.kinds.len() as u32);
            self.kinds.len() as u32 - 1
        })
    }
}
