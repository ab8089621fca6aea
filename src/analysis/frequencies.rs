//! How often a use passes each thing, whether that was solved or simulated. Tables, pictures and notes read only this.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Count, Counts, Figure, Usage};
use crate::machine::{Machine, Mark, Point};
use crate::model::BranchId;

#[derive(Clone, Debug)]
pub struct Frequencies {
    pub chain: ChainSize,
    pub estimated: Option<Estimated>,
    /// Of the length.
    pub mean: Figure,
    pub variance: Figure,
    /// What has no row is certain never to be passed. Edges are the exception: a simulation knows only those it saw.
    pub rows: BTreeMap<Count, Frequency>,
    /// Whether any occurrence was asked for.
    pub has_occurrence: bool,
    pub edges: Edges,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Frequency {
    pub visits: Figure,
    pub occurrence: Option<Figure>,
    /// Of its whole, if it has one.
    pub part: Figure,
}

/// Its sizes are 0 where the figures are estimated.
#[derive(Clone, Debug, Serialize)]
pub struct ChainSize {
    #[serde(skip_serializing_if = "is_zero")]
    pub states: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub arcs: usize,
    /// `elimination`, `iteration` or `simulation`.
    pub method: &'static str,
}

fn is_zero(size: &usize) -> bool {
    *size == 0
}

/// What estimates rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Estimated {
    /// How many were simulated.
    pub uses: u64,
    /// Whether one of them was so long that rarer and longer ones may put the mean outside its interval.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub heavy_tail: bool,
}

impl Estimated {
    /// What can be said of figures from several sources: the fewest uses, and any heavy tail.
    pub fn weakest(all: impl IntoIterator<Item = Option<Estimated>>) -> Option<Estimated> {
        let both = |a: Estimated, b: Estimated| Estimated {
            uses: a.uses.min(b.uses),
            heavy_tail: a.heavy_tail || b.heavy_tail,
        };
        all.into_iter().flatten().reduce(both)
    }
}

/// The edges of a traced machine, each with the branch that is taken along it.
#[derive(Clone, Debug, Default)]
pub struct Edges(pub FxHashMap<(Point, Point), Option<BranchId>>);

impl Edges {
    /// Takes the marks on one way to a step.
    pub fn note(&mut self, marks: &[Mark]) {
        let mut taken = None;
        for mark in marks {
            match *mark {
                Mark::Branch(branch) => taken = Some(branch),
                Mark::Edge(from, to) => _ = self.0.entry((from, to)).or_insert(taken.take()),
                _ => {}
            }
        }
    }
}

impl Frequencies {
    pub fn solved(machine: &Machine, usage: &Usage) -> Frequencies {
        let counts = Counts::new(&machine.model);
        // Sums are taken in one order, so that they round alike in every run.
        let marks: BTreeMap<Mark, Figure> = usage.counts().filter(|(mark, _)| !mark.is_time()).collect();
        let mut rows = BTreeMap::<Count, Frequency>::new();
        for (&mark, &visits) in &marks {
            rows.insert(
                Count::Mark(mark),
                Frequency { visits, occurrence: usage.occurrence(mark), ..Frequency::default() },
            );
            for sum in counts.sums(mark) {
                rows.entry(sum).or_default().visits += visits;
            }
        }
        for (step, [takes, costs]) in usage.times() {
            for (count, seconds) in
                counts.times(step).map(|count| (count, takes)).into_iter().chain([(Count::Cost, costs)])
            {
                rows.entry(count).or_default().visits += seconds;
            }
        }
        rows.entry(Count::Steps).or_default().visits = usage.mean;
        let part = |(&count, row): (&Count, &Frequency)| {
            let whole = counts.whole(count).and_then(|whole| rows.get(&whole));
            (
                count,
                Frequency {
                    part: whole.map_or_else(Figure::default, |whole| row.visits.part_of(whole.visits)),
                    ..*row
                },
            )
        };
        let mut edges = Edges::default();
        if machine.binding.traced {
            for path in &usage.chain.paths {
                edges.note(path);
            }
        }
        let method = if usage.iterative { "iteration" } else { "elimination" };
        Frequencies {
            chain: ChainSize { states: usage.chain.states() + 1, arcs: usage.chain.arcs().len(), method },
            estimated: None,
            mean: usage.mean,
            variance: usage.variance,
            has_occurrence: marks.keys().any(|&mark| usage.occurrence(mark).is_some()),
            rows: rows.iter().map(part).collect(),
            edges,
        }
    }

    pub fn is_iterative(&self) -> bool {
        self.chain.method == "iteration"
    }

    /// Whether a use passes a mark or, where the figures are estimated, whether it may.
    pub fn may_reach(&self, mark: Mark) -> bool {
        self.rows.contains_key(&Count::Mark(mark))
    }

    pub fn of(&self, count: Count) -> Frequency {
        let never = Frequency { occurrence: Some(Figure::default()), ..Frequency::default() };
        self.rows.get(&count).copied().unwrap_or(never)
    }

    pub fn of_mark(&self, mark: Mark) -> Frequency {
        self.of(Count::Mark(mark))
    }
}
