//! Explores the machine breadth first. One core expands a batch of states while the other numbers the targets
//! of the batch before, so the chain is the same on any number of cores.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::faults::{self, Faults};
use super::states::States;
use super::{Arc, Chain, EXIT, Findings, LabelId, Memory, Move, START, StateId};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::machine::{Choose, Expander, Label, Machine, Mark, Successor, Visit};

/// The arcs that a chain may have for each state that it may have.
const ARCS_PER_STATE: usize = 10;
/// The states to explore after the first error, in search of others.
const AFTER_FAULT: usize = 200_000;
const BATCH_STATES: usize = 4096;
const BATCH_ARCS: usize = 1 << 15;

/// Why there is no chain.
#[derive(Clone, Debug)]
pub enum BuildError {
    Errors(Vec<Diagnostic>),
    /// No error was found in as much as the limit allowed.
    TooLarge(Diagnostic),
}

impl From<BuildError> for Vec<Diagnostic> {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Errors(errors) => errors,
            BuildError::TooLarge(refusal) => vec![refusal],
        }
    }
}

/// The arcs of a run of states, whose targets have no numbers yet.
#[derive(Default)]
struct Batch {
    arcs: Vec<Arc>,
    /// Where each state's arcs end.
    ends: Vec<u32>,
    /// The packed target of each arc that does not lead to the exit.
    targets: Vec<u64>,
}

struct Collector<'m> {
    machine: &'m Machine,
    state: StateId,
    batch: Batch,
    paths: IndexSet<Box<[Mark]>, FxBuildHasher>,
    labels: IndexSet<Label, FxBuildHasher>,
    moves: IndexSet<Move, FxBuildHasher>,
    /// For each path, its latest move. A step without values has no other.
    latest: Vec<u32>,
    faults: Faults,
    findings: Findings,
}

impl Visit for Collector<'_> {
    #[inline]
    fn successor(&mut self, successor: Successor) {
        let path = self
            .paths
            .get_index_of(successor.marks)
            .unwrap_or_else(|| self.paths.insert_full(successor.marks.into()).0);
        if path == self.latest.len() || successor.label.is_some_and(|label| !label.values.is_empty()) {
            let label = successor.label.map(|label| {
                self.labels.get_index_of(label).unwrap_or_else(|| self.labels.insert_full(label.clone()).0)
            });
            self.latest.resize(self.paths.len(), 0);
            self.latest[path] =
                self.moves.insert_full(Move { path: path as u32, label: label.map(LabelId::new) }).0 as u32;
        }
        if let Some((node, data)) = successor.target {
            self.machine.pack(node, data, &mut self.batch.targets);
        }
        let target = if successor.target.is_some() { START } else { EXIT };
        self.batch.arcs.push(Arc { target, movement: self.latest[path], probability: successor.probability });
    }

    fn fault(&mut self, error: Diagnostic, marks: &[Mark], label: Option<&Label>) {
        self.faults.add(self.state, error, marks, label);
    }

    #[inline]
    fn choice(&mut self, choose: &Choose, chances: &[f64]) {
        self.findings.weigh(choose, chances);
    }
}

impl Collector<'_> {
    fn expand(&mut self, expander: &mut Expander, keys: &[u64]) {
        for key in keys.chunks_exact(self.machine.width()) {
            if self.batch.arcs.len() > BATCH_ARCS || expander.refusal.is_some() {
                return;
            }
            expander.expand(key, self);
            self.batch.ends.push(self.batch.arcs.len() as u32);
            self.state += 1;
        }
    }
}

impl Chain {
    /// The chain of a machine, and what its exploration noticed.
    pub fn build(machine: &Machine, job: &Job) -> Result<(Chain, Findings), BuildError> {
        let width = machine.width();
        let max_states = job.max_states.min(u32::MAX as usize / 2 / ARCS_PER_STATE);
        let max_arcs = max_states.max(1000) * ARCS_PER_STATE;
        let mut expander = Expander::new(machine, max_states);
        let (batch, paths, labels, moves, latest, faults, findings) = Default::default();
        let mut collector = Collector { machine, state: START, batch, paths, labels, moves, latest, faults, findings };
        let (mut chain, mut states) = (Chain { offsets: vec![0], ..Chain::default() }, States::new(width));
        let (mut frontier, mut ids, mut waiting) = (Vec::new(), Vec::new(), Batch::default());
        machine.pack(machine.start(), &machine.blank(), &mut frontier);
        states.number(&frontier, &mut ids);

        // The chain's own limit is in states, so only the system's memory counts here.
        let mut claim = Memory::of("the chain of this model", usize::MAX).nothing();
        job.progress.begin("exploring states", None);
        let mut refusal = None;
        while (collector.state as usize) < states.len() || !waiting.ends.is_empty() {
            let first = collector.state as usize;
            let enough =
                refusal.is_some() || collector.faults.first().is_some_and(|state| first > state as usize + AFTER_FAULT);
            if enough && waiting.ends.is_empty() {
                break;
            }
            frontier.clear();
            // Taking half of a short queue leaves the next batch something to overlap with.
            let queued = if enough { 0 } else { states.len() - first };
            let count = if waiting.ends.is_empty() { queued.div_ceil(2) } else { queued }.min(BATCH_STATES);
            frontier.extend_from_slice(&states.keys[first * width..][..count * width]);
            let parallel = count.min(waiting.ends.len()) >= 64;
            let mut expand = || collector.expand(&mut expander, &frontier);
            let mut append = || chain.append(&mut waiting, &mut states, &mut ids);
            let ((), ()) = if parallel { rayon::join(expand, append) } else { (expand(), append()) };
            std::mem::swap(&mut waiting, &mut collector.batch);
            refusal =
                refusal.or_else(|| expander.refusal.clone()).or_else(|| job.progress.advance(waiting.ends.len()).err());
            if refusal.is_none()
                && (states.len() > max_states
                    || chain.arcs.len() > max_arcs
                    || collector.moves.len() > max_states.max(1000) * 2)
            {
                refusal = Some(faults::too_large(machine, &states.keys, states.len() > max_states, max_states));
            }
            refusal = refusal.or_else(|| claim.resize(chain.peak_bytes(&states, &collector)).err());
        }

        let explored = chain.states();
        chain.offsets.resize(states.len() + 1, chain.arcs.len() as u32);
        chain.keys = { states }.keys;
        chain.moves = collector.moves.into_iter().collect();
        chain.paths = collector.paths.into_iter().collect();
        chain.labels = collector.labels.into_iter().collect();
        if let Some(refusal) = refusal.filter(|_| collector.faults.first().is_none()) {
            return Err(BuildError::TooLarge(refusal));
        }
        job.progress.begin("ordering states", None);
        let components = chain.find_components();
        let errors = collector.faults.report(&chain, machine, &components, explored);
        if !errors.is_empty() {
            return Err(BuildError::Errors(errors));
        }
        collector.findings.reach(&chain);
        Ok((chain.renumbered(&components), collector.findings))
    }

    /// About the most that building will hold if exploring ends now, or before its tables have doubled once more.
    fn peak_bytes(&self, states: &States, collector: &Collector) -> usize {
        let arcs = (self.arcs.capacity() + self.arcs.len()) * size_of::<Arc>();
        let keys = (states.keys.capacity() + states.keys.len()) * size_of::<u64>();
        let tables = (collector.labels.len() + collector.paths.len()) * 200 + collector.moves.len() * 60;
        arcs + keys + tables + states.len() * 36
    }

    fn append(&mut self, batch: &mut Batch, states: &mut States, ids: &mut Vec<StateId>) {
        ids.clear();
        states.number(&batch.targets, ids);
        for (arc, &id) in batch.arcs.iter_mut().filter(|arc| arc.target != EXIT).zip(&*ids) {
            arc.target = id;
        }
        let base = self.arcs.len() as u32;
        self.offsets.extend(batch.ends.drain(..).map(|end| base + end));
        self.arcs.append(&mut batch.arcs);
        batch.targets.clear();
    }
}
