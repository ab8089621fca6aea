//! Expected visits and the moments of a use's length, from which every other figure follows.

use std::collections::HashMap;
use std::ops::Range;

use super::figure::{ACCURACY, Figure, Sum};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, number};
use crate::base::job::Job;
use crate::chain::{Arc, Chain, Claim, START, StateId};
use crate::machine::Mark;
use crate::solve::{Policy, Solution, Solver};

/// What is asked of a mark's first passage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Occurrence,
    /// The steps of a use up to and including its first pass.
    Steps,
}

/// What was asked of a mark.
#[derive(Clone, Copy)]
pub(super) struct First {
    pub figure: Figure,
    /// Its steps, if they were found on the way.
    pub steps: Option<f64>,
}

/// A solved chain.
pub struct Usage<'c> {
    pub chain: &'c Chain,
    pub(super) solver: Solver<'c>,
    /// For each state, its expected visits in a use.
    pub visits: Vec<f64>,
    /// For each state, the steps to expect from there on.
    pub(super) remaining: Solution,
    pub mean: Figure,
    pub variance: Figure,
    pub iterative: bool,
    /// With r the residual, the error of `visits` is at most |r|·(I − Q)⁻¹. This is that, solved roughly, if at all.
    visit_errors: Vec<f64>,
    residual: Vec<f64>,
    /// What `visit_errors` may lack, in all. It may lie at any state.
    pub(super) unplaced_error: f64,
    /// A bound on the arcs that a use is expected to take from any state.
    most_arcs: f64,
    /// Likewise on the steps.
    pub(super) most_steps: f64,
    counts: HashMap<Mark, Figure>,
    pub(super) occurrences: HashMap<Mark, First>,
    _claim: Claim,
}

impl<'c> Usage<'c> {
    /// Solves a chain, with the probability of occurrence of each mark that is `wanted`.
    pub fn solve(chain: &'c Chain, wanted: impl Fn(Mark) -> bool, job: &'c Job) -> Result<Self, Diagnostic> {
        let mut usage = Self::with(Solver::new(chain, Policy::Fastest, job)?, &wanted)?;
        let figures = usage
            .counts
            .values()
            .chain(usage.occurrences.values().map(|first| &first.figure))
            .chain([&usage.mean, &usage.variance]);
        let worst = figures.map(|figure| figure.relative_error()).fold(0.0, f64::max);
        // Shares divide one figure by another, so each needs twice the accuracy.
        if worst > ACCURACY / 2.5 && usage.solver.could_be_exact() {
            drop(usage);
            usage = Self::with(Solver::new(chain, Policy::Exact, job)?, &wanted)?;
        }
        if usage.mean.known().is_some() { Ok(usage) } else { Err(usage.refusal()) }
    }

    /// Solves by the solver's methods, whatever accuracy they reach.
    pub fn with(solver: Solver<'c>, wanted: &impl Fn(Mark) -> bool) -> Result<Self, Diagnostic> {
        let chain = solver.chain;
        let job = solver.job;
        // The solver's claim on a solution ends when it hands that over.
        let mut claim = solver.memory.claim(chain.states() * size_of::<f64>())?;
        job.progress.begin("solving", Some(2 * chain.states() as u64));
        // Plain threads, since one may wait for the other's factors, which a pool's worker must not.
        let (visits, remaining) = std::thread::scope(|scope| {
            let remaining = || solver.rewards(0..chain.components(), &[], |arc| chain.length(arc));
            // Under a tight cap there may be no room for a thread. The solver then refuses, or does both in turn.
            let thread = std::thread::Builder::new().spawn_scoped(scope, remaining);
            let visits = solver.visits(from_start(chain), &[], 0.0);
            (visits, thread.map_or_else(|_| remaining(), crate::base::job::join))
        });
        let Solution { values: visits, residual } = visits?;
        let remaining = remaining?;
        let iterative = !residual.is_empty() || !remaining.residual.is_empty();
        claim.resize((2 * visits.len() + 3 * residual.len() + remaining.residual.len()) * size_of::<f64>())?;
        let mut usage = Usage {
            chain,
            solver,
            visits,
            remaining: Solution::default(),
            mean: Figure::default(),
            variance: Figure::default(),
            iterative,
            visit_errors: vec![],
            residual,
            unplaced_error: 0.0,
            most_arcs: 0.0,
            most_steps: largest(&remaining.values),
            counts: HashMap::new(),
            occurrences: HashMap::new(),
            _claim: claim,
        };

        // The expected steps t are off by at most ‖r‖∞ times the expected arcs, which are at most (1 + silence)(t + 1).
        let arcs_per_step = 1.0 + f64::from(chain.longest_silence());
        let drift = largest(&remaining.residual) * arcs_per_step;
        if iterative {
            usage.most_arcs = if drift < 0.5 {
                arcs_per_step * (largest(&remaining.values) + 1.0) / (1.0 - drift)
            } else {
                f64::INFINITY
            };
            usage.most_steps = usage.most_arcs;
            usage.unplaced_error = usage.residual.iter().sum::<f64>() * usage.most_arcs;
        }
        usage.tally(&remaining);
        if usage.counts.values().chain([&usage.variance]).any(|figure| figure.relative_error() > ACCURACY / 4.0) {
            (usage.visit_errors, usage.unplaced_error) = usage.placed_errors()?;
            usage.tally(&remaining);
        }
        usage.remaining = remaining;
        if usage.mean.known().is_some() {
            let mut marks: Vec<Mark> = usage.counts.keys().copied().filter(|mark| wanted(*mark)).collect();
            marks.sort_unstable();
            usage.occurrences = usage.first_passages(&marks, Asked::Occurrence)?;
        }
        Ok(usage)
    }

    /// A bound on the error of each state's visits, which may be empty, and one on what those lack in all.
    pub(super) fn placed_errors(&self) -> Result<(Vec<f64>, f64), Diagnostic> {
        // Without a residual the visits are exact, as where nothing flows into what was iterated on.
        if self.residual.is_empty() || !self.visit_errors.is_empty() || !self.most_arcs.is_finite() {
            return Ok((self.visit_errors.clone(), self.unplaced_error));
        }
        let errors = self.solver.visits(self.residual.clone(), &[], 1e-9)?;
        Ok((errors.values, errors.residual.iter().sum::<f64>() * self.most_arcs))
    }

    /// The expected number of times that a use passes a mark.
    pub fn count(&self, mark: Mark) -> Figure {
        self.counts.get(&mark).copied().unwrap_or_default()
    }

    /// The probability that a use passes a mark at all, if it was wanted. An unreached mark's is 0.
    pub fn occurrence(&self, mark: Mark) -> Option<Figure> {
        if self.reaches(mark) { self.occurrences.get(&mark).map(|first| first.figure) } else { Some(Figure::default()) }
    }

    pub fn reaches(&self, mark: Mark) -> bool {
        self.counts.contains_key(&mark)
    }

    /// Each mark that a use can pass, with its expected count, in no order.
    pub fn counts(&self) -> impl Iterator<Item = (Mark, Figure)> {
        self.counts.iter().map(|(mark, count)| (*mark, *count))
    }

    /// The expected total over a use of what each arc from these states yields, which is not negative.
    pub(super) fn expected(&self, states: Range<StateId>, yields: impl Fn(StateId, &Arc) -> f64) -> Figure {
        let chain = self.chain;
        self.expected_of(states, |state| {
            chain.from(state).iter().map(|arc| chain.probability(arc) * yields(state, arc)).sum()
        })
    }

    /// Likewise, of what each visit to one of these states yields.
    pub(super) fn expected_of(&self, states: Range<StateId>, yields: impl Fn(StateId) -> f64) -> Figure {
        let mut sum = Sum::default();
        let mut error = 0.0;
        let mut most = 0.0f64;
        for state in states {
            let per_visit = yields(state);
            sum.add(self.visits[state as usize] * per_visit);
            error += self.visit_errors.get(state as usize).map_or(0.0, |error| error * per_visit);
            most = most.max(per_visit);
        }
        Figure::within(sum.total, if self.iterative { error + self.unplaced_error * most } else { 0.0 })
    }

    /// How far any of these expected rewards may be off.
    pub(super) fn error_of(&self, rewards: &Solution) -> f64 {
        if rewards.residual.is_empty() { 0.0 } else { largest(&rewards.residual) * self.most_arcs }
    }

    /// Works out the counts and the moments of the length. `remaining` has the steps to expect from each state.
    fn tally(&mut self, remaining: &Solution) {
        let ((counts, mean), moment) = rayon::join(|| self.count_marks(), || self.second_moment(remaining));
        self.counts = counts;
        self.mean = mean;
        let drift = self.error_of(remaining);
        let error = if self.iterative { moment.error + 2.0 * mean.value * (drift + mean.error) } else { 0.0 };
        self.variance = Figure::within((moment.value - mean.value * mean.value).max(0.0), error);
        // A variance far below the squared mean is lost in that subtraction. It is then summed directly, from how much
        // each arc changes the length to expect.
        if !self.iterative && self.variance.value < 1e-3 * mean.value * mean.value {
            let after = |state: StateId| remaining.values.get(state as usize).copied().unwrap_or(0.0);
            let spread = |state, arc: &Arc| (self.chain.length(arc) + after(arc.target) - after(state)).powi(2);
            let variance = self.expected(0..self.chain.states() as StateId, spread);
            // What is left of a constant length is rounding alone.
            self.variance =
                if variance.value < 1e-26 * mean.value.powi(3) && variance.value < 1e-14 * mean.value.powi(2) {
                    Figure::default()
                } else {
                    variance
                };
        }
    }

    /// E[L²] = Σ visits·p·step·(1 + 2·t(next)), with t the steps to expect from a state.
    fn second_moment(&self, remaining: &Solution) -> Figure {
        let after = |state: StateId| remaining.values.get(state as usize).copied().unwrap_or(0.0);
        self.expected(0..self.chain.states() as StateId, |_, arc| {
            self.chain.length(arc) * (1.0 + 2.0 * after(arc.target))
        })
    }

    /// How often a use is expected to take each path. Its error lacks what is unplaced.
    pub(super) fn flows(&self) -> impl Iterator<Item = Figure> {
        let chain = self.chain;
        let mut flows = vec![(Sum::default(), 0.0); chain.paths.len()];
        for (state, visits) in self.visits.iter().enumerate() {
            let visit_error = self.visit_errors.get(state).copied().unwrap_or(0.0);
            for arc in chain.from(state as StateId) {
                let (flow, error) = &mut flows[chain.path_of(arc)];
                flow.add(visits * chain.probability(arc));
                *error += visit_error * chain.probability(arc);
            }
        }
        flows.into_iter().map(|(flow, error)| Figure::within(flow.total, error))
    }

    /// Each mark's expected count, and the mean length.
    fn count_marks(&self) -> (HashMap<Mark, Figure>, Figure) {
        // With each count goes the most that one arc adds to it.
        let mut counts: HashMap<Mark, (Figure, usize)> = HashMap::new();
        let mut mean = Figure::within(0.0, self.unplaced_error);
        for (path, flow) in self.chain.paths.iter().zip(self.flows()) {
            let mut marks = path.to_vec();
            marks.sort_unstable();
            for same in marks.chunk_by(|a, b| a == b) {
                let (count, most) = counts.entry(same[0]).or_default();
                let flow = Figure::within(flow.value * same.len() as f64, flow.error * same.len() as f64);
                *count += flow;
                *most = same.len().max(*most);
                if matches!(same[0], Mark::Step(_)) {
                    mean += flow;
                }
            }
        }
        let bounded = |(mark, (count, most)): (Mark, (Figure, usize))| {
            (mark, Figure { error: count.error + self.unplaced_error * most as f64, ..count })
        };
        (counts.into_iter().map(bounded).collect(), mean)
    }

    fn refusal(&self) -> Diagnostic {
        if !self.iterative {
            let error = Diagnostic::general(
                "a use of this model is expected to take more than 1e308 steps, which no figure can hold",
            );
            return error.help("look for a loop whose way out needs many unlikely things in a row");
        }
        let largest_component =
            (0..self.chain.components()).map(|component| self.chain.component(component).len()).max().unwrap_or(0);
        let bound = self.mean.relative_error();
        let reached =
            if bound < 1.0 { format!("only to within {} of itself", number(bound)) } else { "not at all".into() };
        let mut refusal = Diagnostic::general(format!("the figures of this model cannot be computed to the promised accuracy of {ACCURACY:e}"))
            .note("note", format!("{} states all lead to one another, too densely to be solved exactly, and a use stays among them so long that iterating bounds its mean length {reached}", count(largest_component as u64)));
        if let Some(shortage) = self.solver.shortage() {
            refusal = refusal.note("note", format!("by elimination, {}", shortage.message()));
        }
        refusal.help("narrow the ranges of the variables that go both up and down, or make the end of a use likelier")
    }
}

/// One use entering the chain.
pub(super) fn from_start(chain: &Chain) -> Vec<f64> {
    let mut inflow = vec![0.0; chain.states()];
    inflow[START as usize] = 1.0;
    inflow
}

/// What is not a number counts as infinite, so that it cannot pass for a small error.
fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, &value| if value.is_nan() { f64::INFINITY } else { most.max(value) })
}
