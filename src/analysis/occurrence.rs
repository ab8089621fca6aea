//! The probability that a use passes a mark at all.
//!
//! A use that passes it does so for a last time. So the probability is Σ visits·p·g(next) over the marked arcs,
//! where g is the chance of never passing it again. That needs no subtraction, and g differs from 1 only in the
//! components from the marked arcs' first target to their last source, which for most marks are few or none.

use std::collections::HashMap;
use std::ops::Range;

use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Arc, EXIT, Reach, Sought, Stage, StateId};
use crate::machine::Mark;
use crate::solve::is_cut;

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

/// Where each mark lies in a solved chain.
pub(super) struct Extents<'u> {
    usage: &'u Usage<'u>,
    of_marks: HashMap<Mark, Extent>,
    /// For each component, the cost of solving those before it: as they are, and with arcs cut.
    costs_before: Vec<[f64; 2]>,
}

impl<'u> Extents<'u> {
    pub(super) fn new(usage: &'u Usage<'u>) -> Self {
        let mut costs_before = vec![[0.0; 2]];
        for component in 0..usage.chain.components() {
            let [whole, cut] = costs_before[component];
            costs_before.push([whole + usage.solver.cost(component, false), cut + usage.solver.cost(component, true)]);
        }
        Extents { usage, of_marks: usage.extents(), costs_before }
    }

    /// Of finding a mark's occurrence by a solve of its own.
    pub(super) fn cost(&self, mark: Mark) -> f64 {
        let Some(&extent) = self.of_marks.get(&mark).filter(|extent| extent.sources.first != EXIT) else { return 0.0 };
        let components = self.usage.recurring(extent);
        let is_cut = usize::from(!self.usage.renews(extent));
        let solving =
            self.costs_before[components.end][is_cut] - self.costs_before[components.start.min(components.end)][is_cut];
        f64::from(extent.sources.last.saturating_sub(extent.sources.first)) + solving
    }

    /// The probability that a use passes any of these marks.
    pub(super) fn occurrence(&self, marks: &[Mark]) -> Result<Figure, Diagnostic> {
        match marks.iter().filter_map(|mark| self.of_marks.get(mark).copied()).reduce(Extent::join) {
            Some(extent) if extent.sources.first != EXIT => self.usage.occurrence_within(marks, extent),
            _ => Ok(Figure::default()),
        }
    }
}

impl Usage<'_> {
    /// The components in which a pass of these arcs can be followed by another.
    fn recurring(&self, Extent { sources, targets }: Extent) -> Range<usize> {
        self.chain.component_of(targets.first)..self.chain.component_of(sources.last) + 1
    }

    /// Whether all of these arcs lead to one state, in a component whose factors are at hand.
    fn renews(&self, Extent { targets, .. }: Extent) -> bool {
        targets.first == targets.last
            && targets.first != EXIT
            && self.solver.has_factors(self.chain.component_of(targets.first))
    }

    /// The probability that a use passes any of these marks.
    pub fn occurrence_of_any(&self, marks: &[Mark]) -> Result<Figure, Diagnostic> {
        Extents::new(self).occurrence(marks)
    }

    /// The chance of being sought, from each stage and state. It fails if that cannot be bounded.
    ///
    /// A stage is solved up to the first arc that leaves it, where the chance of a later one takes over. Nothing is
    /// subtracted. Where a landmark has partitions, the chain must be the one that [`Sought::marked`] gives.
    pub fn reach(&self, sought: Sought) -> Result<Reach, Diagnostic> {
        let chain = self.chain;
        let mut reach = Reach::unsolved(chain, sought);
        for stage in (0..reach.sought.stages() as Stage).rev() {
            if reach.sought.is_settled(stage) || reach.sought.is_barred(stage) {
                continue;
            }
            let chances = self.solver.rewards(0..chain.components(), &reach.sought.marks_ahead(stage), |arc| {
                let next = reach.after(stage, chain, arc);
                if next != stage || arc.target == EXIT { reach.chance(next, arc.target) } else { 0.0 }
            })?;
            reach.error += self.error_of(&chances);
            reach.by_stage[usize::from(stage)] = chances.values;
        }
        match Figure::within(reach.mass(), reach.error).known() {
            Some(_) => Ok(reach),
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
