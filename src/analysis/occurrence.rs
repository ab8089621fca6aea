//! The probability that a use passes a mark at all.
//!
//! A use that passes it does so for a last time. So the probability is Σ visits·p·g(next) over the marked arcs,
//! where g is the chance of never passing it again. That needs no subtraction, and g differs from 1 only in the
//! components from the marked arcs' first target to their last source, which for most marks are few or none.
//! Where many marks would each take a large solve, they are found together instead, by their first passages.

use std::collections::HashMap;
use std::ops::Range;

use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Arc, EXIT, StateId};
use crate::machine::Mark;
use crate::solve::{Passage, is_cut};

/// With fewer marks than this, a solve for each is as quick as any other way.
const MANY: usize = 16;

/// The least and the greatest of some states.
#[derive(Clone, Copy)]
struct Bounds {
    first: StateId,
    last: StateId,
}

impl Bounds {
    const EMPTY: Bounds = Bounds { first: EXIT, last: 0 };

    fn of(state: StateId) -> Bounds {
        Bounds { first: state, last: state }
    }

    fn join(self, other: Bounds) -> Bounds {
        Bounds { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

/// Where some arcs lie in the chain.
#[derive(Clone, Copy)]
struct Extent {
    sources: Bounds,
    targets: Bounds,
}

impl Extent {
    const EMPTY: Extent = Extent { sources: Bounds::EMPTY, targets: Bounds::EMPTY };

    fn join(self, other: Extent) -> Extent {
        Extent { sources: self.sources.join(other.sources), targets: self.targets.join(other.targets) }
    }
}

impl Usage<'_> {
    pub(super) fn find_occurrences(&self, wanted: &impl Fn(Mark) -> bool) -> Result<HashMap<Mark, Figure>, Diagnostic> {
        if !self.counts().any(|(mark, _)| wanted(mark)) {
            return Ok(HashMap::new());
        }
        let mut extents: Vec<(Mark, Extent)> = self.extents().into_iter().filter(|(mark, _)| wanted(*mark)).collect();
        extents.sort_unstable_by_key(|(mark, _)| *mark);
        let marks: Vec<Mark> = extents.iter().map(|(mark, _)| *mark).collect();
        if let Some(passages) = self.passages(&marks, || self.cost_of_each(&extents)) {
            return Ok(marks
                .into_iter()
                .zip(passages.iter().map(|passage| Figure::exact(passage.probability)))
                .collect());
        }
        let work =
            extents.iter().map(|(_, extent)| u64::from(extent.sources.last.saturating_sub(extent.targets.first))).sum();
        self.solver.job.progress.begin("finding probabilities of occurrence", Some(work));
        let found = self.solver.each(&extents, |&(mark, extent)| self.occurrence_within(&[mark], extent))?;
        Ok(marks.into_iter().zip(found).collect())
    }

    /// The first passages of these marks, if those take under half of what a solve for each would `cost`.
    pub(super) fn passages(&self, marks: &[Mark], cost: impl Fn() -> f64) -> Option<Vec<Passage>> {
        // What is too wide to eliminate is too wide to reduce.
        if marks.len() < MANY || self.iterative { None } else { self.solver.passages(marks, cost() / 2.0) }
    }

    fn cost_of_each(&self, extents: &[(Mark, Extent)]) -> f64 {
        // For each component, the cost of those before it: as they are, and with arcs cut.
        let mut before_whole = vec![0.0];
        let mut before_cut = vec![0.0];
        for component in 0..self.chain.components() {
            before_whole.push(before_whole[component] + self.solver.cost(component, false));
            before_cut.push(before_cut[component] + self.solver.cost(component, true));
        }
        let mut cost = 0.0;
        for &(_, extent) in extents {
            let components = self.recurring(extent);
            cost += f64::from(extent.sources.last.saturating_sub(extent.sources.first));
            if !components.is_empty() {
                let before = if self.renews(extent) { &before_whole } else { &before_cut };
                cost += before[components.end] - before[components.start];
            }
        }
        cost
    }

    /// The components in which a pass of these arcs can be followed by another.
    fn recurring(&self, Extent { sources, targets }: Extent) -> Range<usize> {
        self.chain.component_of(targets.first)..self.chain.component_of(sources.last) + 1
    }

    /// Whether all of these arcs lead to one state, in a component whose factors are at hand.
    fn renews(&self, Extent { targets, .. }: Extent) -> bool {
        targets.first == targets.last && self.solver.has_factors(self.chain.component_of(targets.first))
    }

    /// The probability that a use passes any of these marks.
    pub fn occurrence_of_any(&self, marks: &[Mark]) -> Result<Figure, Diagnostic> {
        let extents = self.extents();
        let extent = marks.iter().filter_map(|mark| extents.get(mark).copied()).reduce(Extent::join);
        match extent {
            Some(extent) => self.occurrence_within(marks, extent),
            None => Ok(Figure::default()),
        }
    }

    /// For each state, the probability of still passing any of these marks. It fails if that cannot be bounded.
    pub fn reach(&self, marks: &[Mark]) -> Result<Vec<f64>, Diagnostic> {
        let reach =
            self.solver.rewards(0..self.chain.components(), marks, |arc| f64::from(is_cut(self.chain, arc, marks)))?;
        match Figure::within(reach.values[0], self.error_of(&reach)).known() {
            Some(_) => Ok(reach.values),
            None => Err(Diagnostic::general("this is too rare for a model of this size, which is solved by iterating")
                .help("narrow the ranges of the data")),
        }
    }

    fn extents(&self) -> HashMap<Mark, Extent> {
        let chain = self.chain;
        let mut by_path = vec![Extent::EMPTY; chain.paths.len()];
        for state in 0..chain.states() as StateId {
            for arc in chain.from(state) {
                let extent = &mut by_path[chain.path_of(arc)];
                *extent = extent.join(Extent { sources: Bounds::of(state), targets: Bounds::of(arc.target) });
            }
        }
        let mut by_mark = HashMap::new();
        for (path, extent) in chain.paths.iter().zip(by_path) {
            for &mark in path {
                let known = by_mark.entry(mark).or_insert(Extent::EMPTY);
                *known = known.join(extent);
            }
        }
        by_mark
    }

    fn occurrence_within(&self, marks: &[Mark], extent: Extent) -> Result<Figure, Diagnostic> {
        let chain = self.chain;
        let Extent { sources, targets } = extent;
        let marked = |arc: &Arc| is_cut(chain, arc, marks);
        let passes = |never_again: &dyn Fn(StateId) -> f64| {
            self.expected(
                sources.first..sources.last + 1,
                |_, arc| if marked(arc) { never_again(arc.target) } else { 0.0 },
            )
        };
        let components = self.recurring(extent);
        if components.is_empty() {
            return Ok(passes(&|_| 1.0).at_most(1.0));
        }
        let first = chain.component(components.start).start;
        let end = chain.component(components.end - 1).end;
        // Each pass then starts afresh, so the passes to come tell the chance of none.
        if self.renews(extent) {
            let again = self.solver.rewards(components, &[], |arc| f64::from(marked(arc)))?;
            let per_use = Figure::within(1.0 + again.values[(targets.first - first) as usize], self.error_of(&again));
            return Ok(passes(&|_| 1.0).over(per_use).at_most(1.0));
        }
        let never = self.solver.rewards(components, marks, |arc| f64::from(arc.target >= end && !marked(arc)))?;
        let mut occurrence = passes(&|target| never.values.get((target - first) as usize).copied().unwrap_or(1.0));
        if !never.residual.is_empty() {
            let all = passes(&|_| 1.0);
            occurrence.error += (all.value + all.error) * self.error_of(&never);
        }
        Ok(occurrence.at_most(1.0))
    }
}
