//! Chooses how to find the first passages of many marks: whether a use passes each at all, and after how many steps.
//!
//! Each way takes the marks that the ways before it have left.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::occurrence::Extents;
use super::usage::{Asked, First};
use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::START;
use crate::machine::Mark;
use crate::solve::{Accuracy, Passage, Solver};

/// The relative error of a figure that counts as exact, and of one that is given with its bound.
const EXACT: f64 = 1e-13;
const BOUNDED: f64 = 1e-10;
/// Likewise of the steps that come as a by-product of an occurrence.
const BY_PRODUCT: f64 = 1e-11;
/// The common part of a chain is made for marks that a use passes at least this often.
const COMMON: f64 = 1e-12;
/// With fewer marks than this, halving them is no quicker than a solve for each.
const MANY: usize = 16;
/// With no more than this, halving is no quicker than solving for them side by side.
const FEW: usize = 100;
/// What a mark costs beside others, against a solve of its own.
const LANE: f64 = 0.3;
/// What a solve must cost for each arc, for spreading to have a chance against it.
const WIDE: f64 = 10.0;

type Found = HashMap<Mark, First>;

impl Usage<'_> {
    /// The figure of each of these marks, all of which a use can pass.
    pub(super) fn first_passages(&self, marks: &[Mark], asked: Asked) -> Result<Found, Diagnostic> {
        if marks.is_empty() {
            return Ok(Found::new());
        }
        let groups = self.together(marks);
        let mut open: Vec<Mark> = groups.iter().map(|group| group[0]).collect();
        // Marks that are about as common stop at about the same states, so they share a solve best.
        open.sort_by(|a, b| self.count(*b).estimate().total_cmp(&self.count(*a).estimate()));
        let mut found = self.in_common_part(&open, asked)?;
        open.retain(|mark| !found.contains_key(mark));
        found.extend(self.in_whole_chain(open, asked)?);
        let figures = groups.iter().flat_map(|group| group.iter().map(|&mark| (mark, found[&group[0]])));
        Ok(figures.collect())
    }

    /// Groups the marks that lie on the same arcs, and on the same side of their steps.
    fn together(&self, marks: &[Mark]) -> Vec<Vec<Mark>> {
        let mut places: IndexMap<Mark, Vec<(usize, bool)>> = marks.iter().map(|&mark| (mark, vec![])).collect();
        for (index, path) in self.chain.paths.iter().enumerate() {
            let mut is_after_step = false;
            for mark in path {
                is_after_step |= matches!(mark, Mark::Step(_));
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

    /// From a passage that leaves out so much probability.
    fn first(&self, asked: Asked, passage: Passage, left: f64) -> First {
        let value = if asked == Asked::Occurrence { passage.probability.min(1.0) } else { passage.steps };
        let error = if self.iterative { left * self.accuracy(asked).most_steps.max(1.0) } else { 0.0 };
        let steps = Some(passage.steps).filter(|&steps| !self.iterative && self.are_exact(steps, left));
        First { figure: Figure::within(value, error), steps }
    }

    fn are_exact(&self, steps: f64, left: f64) -> bool {
        left <= Accuracy { relative: BY_PRODUCT, most_steps: self.most_steps }
            .slack(Passage { probability: 1.0, steps })
    }

    /// The figures for which the common part of the chain is enough.
    fn in_common_part(&self, marks: &[Mark], asked: Asked) -> Result<Found, Diagnostic> {
        let count = |mark: &Mark| self.count(*mark).estimate();
        let marks: Vec<Mark> = marks.iter().copied().filter(|mark| count(mark) >= COMMON).collect();
        if marks.is_empty() {
            return Ok(Found::new());
        }
        let accuracy = self.accuracy(asked);
        // A mark is seldom passed a hundred times where it is passed at all.
        let probability = marks.iter().map(count).fold(1.0, f64::min) / 100.0;
        let lost = accuracy.slack(Passage { probability, steps: 0.0 });
        let Some(common) = self.common(lost) else { return Ok(Found::new()) };
        let Solver { policy, job, memory, .. } = &self.solver;
        let solver = Solver::within(&common.chain, *policy, job, memory.clone())?;
        // A few marks in a narrow chain need nothing else of it.
        let mut found = if self.solver.is_narrow() && marks.len() <= FEW {
            self.side_by_side(&solver, &marks, asked)
        } else {
            let usage = Usage::with(solver, &|_| false)?;
            if usage.iterative { Found::new() } else { usage.in_whole_chain(marks, asked)? }
        };
        found.retain(|_, first| asked == Asked::Steps || common.lost <= EXACT * first.figure.estimate());
        for first in found.values_mut() {
            first.steps = first.steps.filter(|&steps| self.are_exact(steps, common.lost));
        }
        Ok(found)
    }

    fn side_by_side(&self, solver: &Solver, marks: &[Mark], asked: Asked) -> Found {
        let passages = marks.iter().zip(solver.side_by_side(marks));
        passages.filter_map(|(&mark, passage)| Some((mark, self.first(asked, passage?, 0.0)))).collect()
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
                .zip(passages.into_iter().map(|passage| self.first(asked, passage, 0.0)))
                .collect());
        }

        let narrow: Vec<Mark> = open.iter().copied().filter(|mark| in_lane < alone(mark)).collect();
        found.extend(self.side_by_side(solver, &narrow, asked));
        open.retain(|mark| !found.contains_key(mark));

        let wide: Vec<Mark> =
            open.iter().copied().filter(|mark| cost(mark) > WIDE * chain.arcs().len() as f64).collect();
        let accuracy = self.accuracy(asked);
        for (&mark, spread) in wide.iter().zip(solver.spread(&wide, accuracy, wide.iter().map(cost).sum())) {
            found.extend(spread.map(|(passage, left)| (mark, self.first(asked, passage, left))));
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
        found.extend(open.into_iter().zip(figures.into_iter().map(|figure| First { figure, steps: None })));
        Ok(found)
    }
}
