//! Chooses how to find the first passages of many marks: whether a use passes each at all, and after how many steps.
//!
//! Each way takes the marks that the ways before it have left.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::occurrence::Extents;
use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::START;
use crate::machine::Mark;
use crate::solve::{Accuracy, Passage, Solver};

/// The relative error of a figure that counts as exact, and of one that is given with its bound.
const EXACT: f64 = 1e-13;
const BOUNDED: f64 = 1e-10;
/// The common part of a chain is made for marks that a use passes at least this often.
const COMMON: f64 = 1e-12;
/// With fewer marks than this, halving them is no quicker than a solve for each.
const MANY: usize = 16;
/// What a mark costs beside others, against a solve of its own.
const LANE: f64 = 0.3;
/// What a solve must cost for each arc, for spreading to have a chance against it.
const WIDE: f64 = 10.0;

/// What is asked of each mark.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Occurrence,
    /// The steps of a use up to and including its first pass.
    Steps,
}

impl Asked {
    fn of(self, passage: Passage) -> f64 {
        if self == Asked::Occurrence { passage.probability.min(1.0) } else { passage.steps }
    }
}

type Found = HashMap<Mark, Figure>;

impl Usage<'_> {
    /// The figure of each of these marks, all of which a use can pass.
    pub(super) fn first_passages(&self, marks: &[Mark], asked: Asked) -> Result<Found, Diagnostic> {
        if marks.is_empty() {
            return Ok(Found::new());
        }
        let groups = self.together(marks, asked);
        let mut open: Vec<Mark> = groups.iter().map(|group| group[0]).collect();
        let mut found = self.in_common_part(&open, asked)?;
        open.retain(|mark| !found.contains_key(mark));
        found.extend(self.in_whole_chain(open, asked)?);
        let figures = groups.iter().flat_map(|group| group.iter().map(|&mark| (mark, found[&group[0]])));
        Ok(figures.collect())
    }

    /// Groups the marks that lie on the same arcs, and if that matters, on the same side of their steps.
    fn together(&self, marks: &[Mark], asked: Asked) -> Vec<Vec<Mark>> {
        let mut places: IndexMap<Mark, Vec<(usize, bool)>> = marks.iter().map(|&mark| (mark, vec![])).collect();
        for (index, path) in self.chain.paths.iter().enumerate() {
            let mut is_after_step = false;
            for mark in path {
                is_after_step |= asked == Asked::Steps && matches!(mark, Mark::Step(_));
                if let Some(places) = places.get_mut(mark)
                    && places.last().is_none_or(|(last, _)| *last != index)
                {
                    places.push((index, is_after_step));
                }
            }
        }
        let mut groups: IndexMap<_, Vec<Mark>> = IndexMap::new();
        for (mark, places) in places {
            groups.entry(places).or_default().push(mark);
        }
        groups.into_values().collect()
    }

    fn accuracy(&self, asked: Asked) -> Accuracy {
        let most_steps = if asked == Asked::Steps { self.most_steps } else { 0.0 };
        Accuracy { relative: if self.iterative { BOUNDED } else { EXACT }, most_steps }
    }

    /// The figures for which the common part of the chain is enough.
    fn in_common_part(&self, marks: &[Mark], asked: Asked) -> Result<Found, Diagnostic> {
        let count = |mark: &Mark| self.count(*mark).estimate();
        let marks: Vec<Mark> = marks.iter().copied().filter(|mark| count(mark) >= COMMON).collect();
        let accuracy = self.accuracy(asked);
        // A mark is seldom passed a hundred times where it is passed at all.
        let probability = marks.iter().map(count).fold(1.0, f64::min) / 100.0;
        let lost = accuracy.slack(Passage { probability, steps: 0.0 });
        let Some(common) = self.common(lost).filter(|_| !marks.is_empty()) else { return Ok(Found::new()) };
        let Solver { policy, job, memory, .. } = &self.solver;
        let usage = Usage::with(Solver::within(&common.chain, *policy, job, memory.clone())?, &|_| false)?;
        let mut found = if usage.iterative { Found::new() } else { usage.in_whole_chain(marks, asked)? };
        found.retain(|_, figure| asked == Asked::Steps || common.lost <= EXACT * figure.estimate());
        Ok(found)
    }

    fn in_whole_chain(&self, mut open: Vec<Mark>, asked: Asked) -> Result<Found, Diagnostic> {
        let mut found = Found::new();
        if open.is_empty() {
            return Ok(found);
        }
        let chain = self.chain;
        let solver = &self.solver;
        let extents = Extents::new(self);
        let cost_of_all: f64 = (0..chain.components()).map(|component| solver.cost(component, true)).sum();
        let alone = |mark: &Mark| if asked == Asked::Steps { cost_of_all } else { extents.cost(*mark) };
        let in_lane = if solver.is_narrow() { LANE * cost_of_all } else { f64::INFINITY };
        let cost = |mark: &Mark| alone(mark).min(in_lane);
        // What is too wide to eliminate is too wide to reduce.
        if open.len() >= MANY
            && !self.iterative
            && let Some(passages) = solver.passages(&open, open.iter().map(cost).sum::<f64>() / 2.0)
        {
            return Ok(open
                .into_iter()
                .zip(passages.into_iter().map(|passage| Figure::exact(asked.of(passage))))
                .collect());
        }

        // Marks that are about as common stop at about the same components.
        open.sort_by(|a, b| self.count(*b).estimate().total_cmp(&self.count(*a).estimate()));
        let narrow: Vec<Mark> = open.iter().copied().filter(|mark| in_lane < alone(mark)).collect();
        for (&mark, passage) in narrow.iter().zip(solver.side_by_side(&narrow)) {
            found.extend(passage.map(|passage| (mark, Figure::exact(asked.of(passage)))));
        }
        open.retain(|mark| !found.contains_key(mark));

        let wide: Vec<Mark> =
            open.iter().copied().filter(|mark| cost(mark) > WIDE * chain.arcs().len() as f64).collect();
        let accuracy = self.accuracy(asked);
        for (&mark, spread) in wide.iter().zip(solver.spread(&wide, accuracy, wide.iter().map(cost).sum())) {
            if let Some((passage, left)) = spread {
                let error = if self.iterative { left * accuracy.most_steps.max(1.0) } else { 0.0 };
                found.insert(mark, Figure::within(asked.of(passage), error));
            }
        }
        open.retain(|mark| !found.contains_key(mark));

        solver.job.progress.begin("finding first occurrences, one by one", None);
        let figures = solver.each(&open, |&mark| match asked {
            Asked::Occurrence => extents.occurrence(&[mark]),
            Asked::Steps => {
                let steps = |arc: &_| Passage::steps_along(chain.marks(arc), mark);
                let before = solver.rewards(0..chain.components(), &[mark], steps)?;
                Ok(Figure::within(before.values[START as usize], self.error_of(&before)))
            }
        })?;
        found.extend(open.into_iter().zip(figures));
        Ok(found)
    }
}
