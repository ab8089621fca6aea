//! Upper bounds on sums over all the paths of a graph of paired uses.
//!
//! Such a sum is the least solution of x = F(x), where F is monotone. In a loop it may be infinite, and a linear
//! solver then still gives numbers. So the solver only proposes: x is a bound if it is finite and not negative, and
//! F(x) ≤ x holds at every fork, with room for rounding. Whatever fails that check counts as infinite.

use std::ops::Range;

use super::shift::Shift;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Weighted;
use crate::solve::{Policy, Solver};

pub(super) type ForkId = u32;

/// The end of a new use that has its pair.
pub(super) const PAIRED: ForkId = 0;
/// Where a new use turns out to have none.
pub(super) const UNPAIRED: ForkId = 1;

/// Entries and values are raised to these, so that no product of the two can underflow.
const LEAST_ENTRY: f64 = 1e-100;
const LEAST_VALUE: f64 = 1e-200;
/// The relative rounding of F at one fork is below this.
const ROUNDING: f64 = 1e-10;
/// The parts by which entries are raised and the amounts that are added, so that the solution passes with room.
/// The second is for a component that was iterated on.
const ROOM: [(f64, f64); 2] = [(1e-9, LEAST_VALUE), (1e-6, 1e-12)];
/// A system may stay in a loop whose entries total exactly one, where no room can be had. So F(x) may then pass x by
/// this part at each fork, and the result is raised by what that comes to over fifty million forks.
const TOLERANCE: f64 = 2e-11;
const TOLERATED: f64 = 1.002;
/// How often the system's choices are made worse, and the sweeps that carry the news each time.
const ROUNDS: usize = 100;
const SWEEPS: usize = 8;
/// The edges that the search for the greatest ratio may follow.
const MAX_WORK: usize = 200_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub target: ForkId,
    /// Under the new weights.
    chance: f64,
    /// ln(q/p).
    ln_ratio: f64,
    /// The index of the shift of a concrete value that is drawn on the way.
    pub shift: Option<u32>,
}

impl Edge {
    pub(super) fn new(target: ForkId, new: f64, old: f64) -> Edge {
        // Equal chances may have been rounded differently, and in a loop that would look like growth without end.
        let ln_ratio = Some((new / old).ln()).filter(|ln| ln.abs() > 1e-14).unwrap_or(0.0);
        Edge { target, chance: new, ln_ratio, shift: None }
    }

    /// One with the same chance under both weights.
    pub(super) fn even(target: ForkId, chance: f64) -> Edge {
        Edge { target, chance, ln_ratio: 0.0, shift: None }
    }
}

#[derive(Clone, Debug, Default)]
struct Fork {
    edges: Range<u32>,
    /// Whether the system picks the edge, by weights that nobody knows. Its first edge then ends the use.
    is_systems: bool,
}

#[derive(Debug)]
pub(super) struct Graph {
    forks: Vec<Fork>,
    edges: Vec<Edge>,
    pub shifts: Vec<Shift>,
    pub start: ForkId,
}

impl Graph {
    /// That of two profiles that draw alike.
    pub(super) fn new() -> Graph {
        Graph { forks: vec![Fork::default(); 2], edges: vec![], shifts: vec![], start: PAIRED }
    }

    pub(super) fn size(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn has_own_choices(&self) -> bool {
        self.forks.iter().any(|fork| fork.is_systems)
    }

    /// A fork that [`Self::lead`] gives its edge later.
    pub(super) fn reserve(&mut self) -> ForkId {
        self.forks.push(Fork::default());
        self.forks.len() as ForkId - 1
    }

    pub(super) fn lead(&mut self, reserved: ForkId, target: ForkId) {
        self.forks[reserved as usize].edges = self.store([Edge::even(target, 1.0)]);
    }

    /// A fork whose edges are taken by their chances.
    pub(super) fn by_chance(&mut self, edges: Vec<Edge>) -> ForkId {
        if let [Edge { target, chance: 1.0, ln_ratio: 0.0, shift: None }] = edges[..] {
            return target;
        }
        let fork = self.reserve();
        self.forks[fork as usize].edges = self.store(edges);
        fork
    }

    /// A fork at which the system picks one of these, or fails.
    pub(super) fn by_system(&mut self, targets: Vec<ForkId>) -> ForkId {
        let edges = self.store([PAIRED].into_iter().chain(targets).map(|target| Edge::even(target, 1.0)));
        self.forks.push(Fork { edges, is_systems: true });
        self.forks.len() as ForkId - 1
    }

    fn store(&mut self, edges: impl IntoIterator<Item = Edge>) -> Range<u32> {
        let first = self.edges.len() as u32;
        self.edges.extend(edges);
        first..self.edges.len() as u32
    }

    fn edges_of(&self, fork: usize) -> Range<usize> {
        let edges = &self.forks[fork].edges;
        edges.start as usize..edges.end as usize
    }

    /// At least the chance that a new use has no pair.
    pub(super) fn unpaired(&self, job: &Job) -> Result<f64, Diagnostic> {
        if self.start != UNPAIRED && self.edges.iter().all(|edge| edge.target != UNPAIRED) {
            return Ok(0.0);
        }
        Ok(self.sum(UNPAIRED, |edge| edge.chance, job)?.min(1.0))
    }

    /// At least (Σ q^a·p^(1 − a))^(1/a) over the paired uses, or for an infinite `a` their greatest q/p.
    pub(super) fn norm(&self, a: f64, job: &Job) -> Result<f64, Diagnostic> {
        if self.edges.is_empty() {
            return Ok(if self.start == PAIRED { 1.0 } else { 0.0 });
        }
        if a.is_infinite() {
            return Ok(self.ln_greatest_ratio().exp());
        }
        let moments: Vec<f64> = self.shifts.iter().map(|shift| shift.ln_moment(a)).collect();
        let entry = |edge: &Edge| {
            let ln_moment = (a - 1.0) * edge.ln_ratio + edge.shift.map_or(0.0, |shift| moments[shift as usize]);
            edge.chance * ln_moment.exp()
        };
        Ok(self.sum(PAIRED, entry, job)?.powf(1.0 / a))
    }

    fn sum(&self, end: ForkId, entry: impl Fn(&Edge) -> f64, job: &Job) -> Result<f64, Diagnostic> {
        // Paths that cannot come to that end add nothing, however fast their entries grow.
        let leads_there = self.forks_before(end);
        let entry = |edge: &Edge| if leads_there[edge.target as usize] { entry(edge).max(LEAST_ENTRY) } else { 0.0 };
        let entries: Vec<f64> = self.edges.iter().map(entry).collect();
        if entries.iter().any(|entry| !entry.is_finite()) {
            return Ok(f64::INFINITY);
        }
        Sum { graph: self, entries, end, job }.bound()
    }

    /// For each fork, whether a path leads from it to `end`.
    fn forks_before(&self, end: ForkId) -> Vec<bool> {
        let edges = |fork: usize| self.edges[self.edges_of(fork)].iter().map(move |edge| (edge.target, fork as ForkId));
        let mut backward: Vec<(ForkId, ForkId)> = (0..self.forks.len()).flat_map(edges).collect();
        backward.sort_unstable();
        let mut found = vec![false; self.forks.len()];
        let mut open = vec![end];
        while let Some(fork) = open.pop() {
            if !std::mem::replace(&mut found[fork as usize], true) {
                let into = &backward[backward.partition_point(|(target, _)| *target < fork)..];
                open.extend(into.iter().take_while(|(target, _)| *target == fork).map(|(_, source)| *source));
            }
        }
        found
    }

    /// The longest path, by Bellman and Ford. It is infinite unless a whole sweep finds nothing longer.
    fn ln_greatest_ratio(&self) -> f64 {
        let shifts: Vec<f64> = self.shifts.iter().map(|shift| shift.ln_greatest_ratio()).collect();
        let mut longest = vec![f64::NEG_INFINITY; self.forks.len()];
        longest[PAIRED as usize] = 0.0;
        for _ in 0..self.forks.len().min(MAX_WORK / self.edges.len()) {
            let mut is_settled = true;
            for fork in (0..self.forks.len()).rev() {
                for edge in &self.edges[self.edges_of(fork)] {
                    let shift = edge.shift.map_or(0.0, |shift| shifts[shift as usize]);
                    // An infinite shift on a path that never ends paired gives no number, and so is passed over.
                    let length = longest[edge.target as usize] + edge.ln_ratio + shift;
                    if length > longest[fork] {
                        longest[fork] = length;
                        is_settled = false;
                    }
                }
            }
            if is_settled {
                return longest[self.start as usize];
            }
            // Such a ratio proves nothing, and a loop that grows mostly gets here long before the sweeps run out.
            if longest[self.start as usize] > 50.0 {
                break;
            }
        }
        f64::INFINITY
    }
}

/// The sum, over the paths that come to `end`, of the product of their entries. The system makes it as large as it can.
struct Sum<'a> {
    graph: &'a Graph,
    /// One for each edge.
    entries: Vec<f64>,
    end: ForkId,
    job: &'a Job,
}

impl Sum<'_> {
    fn bound(&self) -> Result<f64, Diagnostic> {
        let graph = self.graph;
        let start = graph.start as usize;
        let mut picks: Vec<usize> = (0..graph.forks.len()).map(|fork| graph.edges_of(fork).start).collect();
        if !graph.has_own_choices() {
            for (part, amount) in ROOM {
                let Some(values) = self.propose(&picks, part, amount)? else { break };
                if self.is_bound(&values, 1.0 - ROUNDING) {
                    return Ok(values[start]);
                }
            }
            return Ok(f64::INFINITY);
        }
        // Howard's policy iteration, from a system that always fails at once.
        for _ in 0..ROUNDS {
            let Some(mut values) = self.propose(&picks, 0.0, 0.0)? else { break };
            if self.is_bound(&values, 1.0 + TOLERANCE) {
                return Ok(values[start] * TOLERATED);
            }
            if !self.worsen(&mut picks, &mut values) {
                break;
            }
        }
        Ok(f64::INFINITY)
    }

    fn term(&self, edge: usize, values: &[f64]) -> f64 {
        self.entries[edge] * values[self.graph.edges[edge].target as usize]
    }

    /// F at one fork.
    fn at(&self, fork: usize, values: &[f64]) -> f64 {
        let terms = self.graph.edges_of(fork).map(|edge| self.term(edge, values));
        if self.graph.forks[fork].is_systems {
            terms.fold(0.0, f64::max)
        } else {
            terms.sum::<f64>() + f64::from(fork == self.end as usize)
        }
    }

    /// The check on which every figure rests.
    fn is_bound(&self, values: &[f64], allowed: f64) -> bool {
        values.iter().enumerate().all(|(fork, value)| self.at(fork, values) <= value * allowed)
    }

    /// Solves for a system that makes these `picks`. There is nothing if any value is negative or not finite.
    fn propose(&self, picks: &[usize], part: f64, amount: f64) -> Result<Option<Vec<f64>>, Diagnostic> {
        let graph = self.graph;
        let system = Weighted::new(graph.forks.len(), |fork| {
            let edges = if graph.forks[fork].is_systems { picks[fork]..picks[fork] + 1 } else { graph.edges_of(fork) };
            edges
                .filter(|&edge| self.entries[edge] > 0.0)
                .map(|edge| (graph.edges[edge].target, self.entries[edge] * (1.0 + part)))
        });
        let chain = &system.chain;
        let constant = |fork: usize| amount + if fork == self.end as usize { 1.0 + part } else { 0.0 };
        let solver = Solver::new(chain, Policy::Fastest, self.job)?;
        let solved = solver.rewards(0..chain.components(), &[], |arc| system.row_of(arc).map_or(0.0, constant));
        // An iteration that does not converge is an error, but only one that was cancelled is to stop the work.
        self.job.progress.advance(0)?;
        let Ok(solved) = solved else { return Ok(None) };
        let mut values = vec![f64::NAN; graph.forks.len()];
        for (state, value) in (0..).zip(solved.values) {
            if let Some(fork) = chain.from(state).last().and_then(|arc| system.row_of(arc)) {
                values[fork] = value;
            }
        }
        let is_possible = values.iter().all(|value| (0.0..f64::INFINITY).contains(value));
        Ok(is_possible.then(|| values.into_iter().map(|value| value.max(LEAST_VALUE)).collect()))
    }

    /// Lets the system pick what is clearly worse for the claim, and says whether it found any.
    fn worsen(&self, picks: &mut [usize], values: &mut [f64]) -> bool {
        let mut has_changed = false;
        for fork in (0..SWEEPS).flat_map(|_| (0..self.graph.forks.len()).rev()) {
            if self.graph.forks[fork].is_systems {
                for edge in self.graph.edges_of(fork) {
                    if self.term(edge, values) > self.term(picks[fork], values) * (1.0 + TOLERANCE / 2.0) {
                        picks[fork] = edge;
                        has_changed = true;
                    }
                }
                values[fork] = self.term(picks[fork], values);
            } else {
                values[fork] = self.at(fork, values);
            }
        }
        has_changed
    }
}
