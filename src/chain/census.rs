//! Tells early that a chain has more states than it may, by how seldom independent walks end in the same one.
//!
//! Of any independent sample from N states, let f₁ be the states that it holds once and f₂ those that it holds twice.
//! Then f₂ is expected to be at least f₁²/2N, however unevenly it is drawn (Chao). So where f₂ is far below what
//! the limit gives, N is above the limit. The walks need only spread well, and need not follow the weights.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use statrs::distribution::{DiscreteCDF, Poisson};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::diagnostic::Diagnostic;
use crate::base::ids::{TiVec, ti_vec};
use crate::base::job::Job;
use crate::machine::{Choose, Datum, Decide, Machine, NodeId, Offer, Op, Value, Walk};

/// The pairs that an even sample from as many states as the limit would be expected to have.
const PAIRS: f64 = 24.0;
/// Where the walks spread to within this factor of the limit, so many times more are sent.
const CLOSE: f64 = 8.0;
const MORE: usize = 4;
/// The chance, at each look, that a chain which fits is taken for one that does not.
const RISK: f64 = 1e-7;
/// The mean steps of a walk before the first look. They double from look to look.
const FIRST_STEPS: usize = 8;
/// How much wider the walks must have spread at each look, for another to be worth its time.
const GROWTH: f64 = 1.5;
/// The chance that a walk leaves a loop of the flow when it could. It is in loops that states multiply.
const LEAVING: f64 = 1.0 / 256.0;
/// A walk takes a branch that it tries with a chance of this and its own liking. After so many tries it takes any.
const LEAST_LIKING: f64 = 0.05;
const TRIES: usize = 8;
/// The walks that share a stream of random numbers, so that the threads have no part in the result.
const GROUP: usize = 512;

/// Whether the chain is shown to have more than `limit` states. `found` has some of them, packed.
pub(super) fn exceeds(machine: &Machine, found: &[u64], limit: usize, most_steps: usize, job: &Job) -> bool {
    let packing = machine.chain_packing();
    let width = packing.width();
    let nodes: FxHashSet<NodeId> = found.chunks_exact(width).map(|key| packing.node_of(key)).collect();
    // A census of states that have no room to be that many would be wasted.
    if nodes.into_iter().map(|node| packing.most_states(&machine.model, node)).sum::<f64>() <= limit as f64 {
        return false;
    }
    let census = Census { machine, found, limit, most_steps, job, loops: loops(machine) };
    let walks = (2.0 * PAIRS * limit as f64).sqrt() as usize;
    match census.take(walks) {
        // More walks tell a narrower margin, and are less misled by a few states that many end in.
        Outcome::AtLeast(states) if states * CLOSE > limit as f64 => census.take(MORE * walks) == Outcome::TooMany,
        outcome => outcome == Outcome::TooMany,
    }
}

#[derive(PartialEq)]
enum Outcome {
    TooMany,
    /// About how many the walks spread over at their widest.
    AtLeast(f64),
}

struct Census<'c> {
    machine: &'c Machine,
    found: &'c [u64],
    limit: usize,
    most_steps: usize,
    job: &'c Job,
    loops: TiVec<NodeId, Option<usize>>,
}

impl Census<'_> {
    fn take(&self, walks: usize) -> Outcome {
        let Census { machine, found, limit, most_steps, job, ref loops } = *self;
        let width = machine.chain_packing().width();
        let mut dice = ChaCha8Rng::seed_from_u64((found.len() + walks) as u64);
        let start = |_| &found[dice.random_range(0..found.len() / width) * width..][..width];
        let mut keys: Vec<u64> = (0..walks).flat_map(start).copied().collect();
        let (mut taken, mut spread) = (0, 0.0);
        while taken < most_steps && job.progress.advance(0).is_ok() {
            let steps = taken.max(FIRST_STEPS);
            let seed: u64 = dice.random();
            keys.par_chunks_mut(GROUP * width).enumerate().for_each(|(group, keys)| {
                let mut dice = ChaCha8Rng::seed_from_u64(seed.wrapping_add(group as u64));
                let mut walk = Walk::new(machine);
                for (key, number) in keys.chunks_exact_mut(width).zip(group * GROUP..) {
                    let steps = dice.random_range(0..2 * steps);
                    Wanderer { dice: &mut dice, number }.wander(&mut walk, key, steps, loops);
                }
            });
            taken += steps;
            let [once, twice] = repeats(&keys, width);
            let least = once * once / (2.0 * limit as f64);
            if Poisson::new(least).is_ok_and(|pairs| pairs.cdf(twice as u64) < RISK) {
                return Outcome::TooMany;
            }
            let before = std::mem::replace(&mut spread, once * once / (2.0 * twice + 2.0));
            if spread < before * if spread < limit as f64 { GROWTH } else { 1.0 } {
                return Outcome::AtLeast(spread.max(before));
            }
        }
        Outcome::AtLeast(spread)
    }
}

/// How many states are among these once, and how many twice.
fn repeats(keys: &[u64], width: usize) -> [f64; 2] {
    let mut sorted: Vec<&[u64]> = keys.chunks_exact(width).collect();
    sorted.par_sort_unstable();
    [1, 2].map(|times| sorted.chunk_by(|a, b| a == b).filter(|same| same.len() == times).count() as f64)
}

/// For each node, the loop of the program that it lies in.
fn loops(machine: &Machine) -> TiVec<NodeId, Option<usize>> {
    let nodes = machine.chain_packing().nodes();
    let edges = |from: NodeId| machine.node(from).op.successors().into_iter().map(move |to| (from.raw(), to.raw()));
    let graph = DiGraph::<(), ()>::from_edges((0..nodes).map(NodeId::new).flat_map(edges));
    let mut loops: TiVec<NodeId, Option<usize>> = ti_vec![None; nodes];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate().filter(|(_, members)| members.len() > 1) {
        for member in members {
            loops[NodeId::new(member.index())] = Some(number);
        }
    }
    loops
}

/// One walk. It has likes of its own among the branches, so that counters which only rise do not rise alike in all.
struct Wanderer<'d> {
    dice: &'d mut ChaCha8Rng,
    number: usize,
}

impl Decide for Wanderer<'_> {
    fn branch(&mut self, walk: &Walk, _: &Choose, chances: &[f64]) -> usize {
        for _ in 0..TRIES {
            let branch = self.dice.random_range(0..chances.len());
            let liking = xxh3_64_with_seed(
                &(branch as u64).to_le_bytes(),
                (self.number as u64) << 32 | u64::from(walk.node.raw()),
            );
            let liking = LEAST_LIKING + (liking as f64 / u64::MAX as f64).powi(2);
            if chances[branch] > 0.0 && self.dice.random::<f64>() < liking {
                return branch;
            }
        }
        (0..chances.len()).filter(|&branch| chances[branch] > 0.0).choose(self.dice).unwrap_or(0)
    }

    fn value(&mut self, _: &Walk, _: usize, offer: &Offer) -> Value {
        offer.get(self.dice.random_range(0..offer.count() as u64)).0
    }
}

impl Wanderer<'_> {
    /// Moves a state on. A step that fails, ends the use or leaves a loop is taken back.
    fn wander(&mut self, walk: &mut Walk, key: &mut [u64], steps: usize, loops: &TiVec<NodeId, Option<usize>>) {
        let packing = walk.machine.chain_packing();
        let mut next = Vec::new();
        walk.node = packing.unpack(key, &mut walk.data);
        for _ in 0..steps {
            let from = loops[walk.node];
            walk.marks.clear();
            if self.step(walk) == Ok(true)
                && (from.is_none() || loops[walk.node] == from || self.dice.random_bool(LEAVING))
            {
                next.clear();
                packing.pack(walk.node, &walk.data, &mut next);
                key.copy_from_slice(&next);
            } else {
                walk.node = packing.unpack(key, &mut walk.data);
            }
        }
    }

    /// Whether it comes to a state of the chain.
    fn step(&mut self, walk: &mut Walk) -> Result<bool, Diagnostic> {
        let Some(step) = walk.next_step(self)? else { return Ok(false) };
        // What is only shown leaves no trace in the state.
        for (index, placeholder) in step.placeholders.iter().enumerate().filter(|(_, one)| one.source.drawn().is_some())
        {
            let value = self.value(walk, index, &walk.machine.offer(walk.node, placeholder, &walk.data)?);
            walk.data.draw(placeholder, &value);
        }
        for placeholder in &step.placeholders {
            walk.machine.capture(placeholder, &mut walk.data, || Datum::Unknown);
        }
        walk.leave(step);
        walk.settle()?;
        Ok(!matches!(walk.machine.node(walk.node).op, Op::End))
    }
}
