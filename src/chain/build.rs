//! Explores the machine breadth first. One core expands a batch of states while the other numbers the targets
//! of the batch before, so the chain is the same on any number of cores.

use super::collector::{Batch, Collector};
use super::states::States;
use super::{Arc, Chain, Claim, EXIT, Findings, Memory, census, faults};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::machine::{Expander, Machine, NodeId};

/// The arcs that a chain may have for each state that it may have.
const ARCS_PER_STATE: usize = 10;
/// The states to explore after the first error, in search of others.
const AFTER_FAULT: usize = 200_000;
const BATCH_STATES: usize = 4096;
/// The work, in arcs, after which a census first looks whether the chain can fit. It looks again at eight times that.
const FIRST_CENSUS: usize = 1 << 19;
/// The arcs explored for each step that a walk of the census may take, which keeps its cost in proportion.
const ARCS_PER_CENSUS_STEP: usize = 1 << 11;

/// The part of the limit that a chain may take which tells a collection's objects apart, and the least that it may.
const ORDERED_PART: usize = 1000;
const ORDERED_STATES: usize = 20_000;

/// Why there is no chain.
#[derive(Clone, Debug)]
pub enum BuildError {
    Errors(Vec<Diagnostic>),
    /// No error was found in as much as the limit allowed.
    TooLarge(Box<Explored>),
}

/// How far the exploration of a chain that does not fit came.
#[derive(Clone, Debug)]
pub struct Explored {
    pub refusal: Diagnostic,
    /// The states whose every way on was followed, breadth first.
    pub states: usize,
    pub findings: Findings,
}

impl From<BuildError> for Vec<Diagnostic> {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Errors(errors) => errors,
            BuildError::TooLarge(explored) => vec![explored.refusal],
        }
    }
}

impl Chain {
    /// The limits under which a chain with all data is tried, by work that can do without it.
    ///
    /// The orders of a collection's objects multiply its states. It is then mostly either small or hopeless, and to
    /// prove it hopeless would take longer than that work.
    pub fn worth_trying(machine: &Machine, job: &Job) -> Job {
        let (model, packing) = (&machine.model, machine.packing());
        let room = || (0..packing.nodes()).map(|node| packing.most_states(model, NodeId::new(node))).sum::<f64>();
        if machine.is_sliced() || model.collections().next().is_none() || room() <= job.max_states as f64 {
            return job.clone();
        }
        Job { max_states: (job.max_states / ORDERED_PART).max(ORDERED_STATES).min(job.max_states), ..job.clone() }
    }

    /// The chain of a machine, and what its exploration noticed.
    pub fn build(machine: &Machine, job: &Job) -> Result<(Chain, Findings), BuildError> {
        let packing = machine.chain_packing();
        let mut chain = Chain { offsets: vec![0], packing: packing.clone(), ..Chain::default() };
        let mut collector = Collector::new(packing);
        let mut states = States::new(packing.width());
        // The chain's own limit is in states, so only the system's memory counts here.
        let mut claim = Memory::of("the chain of this model", usize::MAX).nothing();
        // On a thread of the pool, half of each round runs in place, and no thread has to be woken for it.
        let refusal = rayon::scope(|_| chain.explore(machine, &mut collector, &mut states, &mut claim, job));

        let explored = chain.states();
        chain.offsets.resize(states.len() + 1, chain.arcs.len() as u32);
        chain.keys = states.into_keys();
        chain.kinds = collector.kinds;
        chain.moves = collector.moves.into_iter().collect();
        chain.paths = collector.paths.into_iter().collect();
        chain.labels = collector.labels.into_iter().collect();
        collector.findings.note_reached(&chain);
        // An error of the model tells more than that it is too large.
        if let Some(refusal) = refusal
            && collector.faults.first().is_none()
        {
            let explored = Explored { refusal, states: explored, findings: collector.findings };
            return Err(BuildError::TooLarge(Box::new(explored)));
        }
        job.progress.begin("ordering states", None);
        let components = chain.find_components();
        let errors = collector.faults.report(&chain, machine, &components, explored);
        if !errors.is_empty() {
            return Err(BuildError::Errors(errors));
        }
        Ok((chain.renumbered(&components), collector.findings))
    }

    /// Adds the arcs of every state. Where a limit or the user stops that early, it gives the refusal.
    fn explore(
        &mut self,
        machine: &Machine,
        collector: &mut Collector,
        states: &mut States,
        claim: &mut Claim,
        job: &Job,
    ) -> Option<Diagnostic> {
        let packing = machine.chain_packing();
        let width = packing.width();
        let max_states = job.max_states.min(u32::MAX as usize / 2 / ARCS_PER_STATE);
        let max_arcs = max_states.max(1000) * ARCS_PER_STATE;
        let max_moves = max_states.max(1000) * 2;
        let mut expander = Expander::new(machine, packing, max_states);
        let mut frontier = Vec::new();
        // The batch before, whose targets are numbered while the next one is expanded.
        let mut waiting = Batch::default();
        packing.pack(machine.start(), &machine.blank(), &mut frontier);
        states.number(&frontier);

        job.progress.begin("exploring states", None);
        let mut refusal = None;
        let mut next_census = FIRST_CENSUS;
        while (collector.state as usize) < states.len() || !waiting.ends.is_empty() {
            let first = collector.state as usize;
            let is_past_fault = collector.faults.first().is_some_and(|state| first > state as usize + AFTER_FAULT);
            let is_stopping = refusal.is_some() || is_past_fault;
            if is_stopping && waiting.ends.is_empty() {
                break;
            }
            // Taking half of all that is open keeps this batch and the next of a size, so that they overlap.
            let queued = if is_stopping { 0 } else { states.len() - first };
            let count = (queued + waiting.ends.len()).div_ceil(2).min(queued).min(BATCH_STATES);
            frontier.clear();
            frontier.extend_from_slice(&states.keys[first * width..][..count * width]);
            let is_worth_both_cores = count.min(waiting.ends.len()) >= 32;
            let mut expand = || collector.expand(&mut expander, &frontier);
            let mut append = || self.append(&mut waiting, states);
            if is_worth_both_cores {
                rayon::join(expand, append);
            } else {
                expand();
                append();
            }
            std::mem::swap(&mut waiting, &mut collector.batch);
            if refusal.is_some() {
                continue;
            }
            let mut is_too_large = states.len() > max_states;
            if !is_too_large && self.arcs.len() + collector.values / 4 > next_census && 2 * states.len() < max_states {
                let latest = &states.keys[states.len() / 2 * width..];
                is_too_large = census::exceeds(machine, latest, max_states, next_census / ARCS_PER_CENSUS_STEP, job);
                next_census *= 8;
            }
            refusal = if expander.refusal.is_some() {
                expander.refusal.clone()
            } else if let Err(cancelled) = job.progress.advance(waiting.ends.len()) {
                Some(cancelled)
            } else if is_too_large || self.arcs.len() > max_arcs || collector.moves.len() > max_moves {
                Some(faults::too_large(&machine.model, packing, &states.keys, is_too_large, max_states))
            } else {
                claim.resize(self.peak_bytes(states, collector)).err()
            };
        }
        refusal
    }

    /// About the most that building will hold if exploring ends now, or before its tables have doubled once more.
    fn peak_bytes(&self, states: &States, collector: &Collector) -> usize {
        let arcs = (self.arcs.capacity() + self.arcs.len()) * size_of::<Arc>();
        let keys = (states.keys.capacity() + states.keys.len()) * size_of::<u64>();
        arcs + keys + collector.bytes() + states.len() * 24
    }

    /// Numbers the targets of a batch, and moves its arcs to the chain.
    fn append(&mut self, batch: &mut Batch, states: &mut States) {
        let ids = states.number(&batch.targets);
        for (arc, &id) in batch.arcs.iter_mut().filter(|arc| arc.target != EXIT).zip(ids) {
            arc.target = id;
        }
        let base = self.arcs.len() as u32;
        self.offsets.extend(batch.ends.drain(..).map(|end| base + end));
        self.arcs.append(&mut batch.arcs);
        batch.targets.clear();
    }
}
