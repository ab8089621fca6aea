//! The first passages of a few marks side by side, each in a lane of one vector.
//!
//! Whichever mark is cut, the chain has the same pattern, so the lanes share all the work but the arithmetic.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;
use wide::f64x4;

use super::rows::{Matrix, Rows};
use super::{Method, Passage, Side, Solver};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Arc, Chain, Claim, START, StateId};
use crate::machine::Mark;

pub(super) const LANES: usize = 4;
pub(super) type Lanes = f64x4;

/// What an arc with some path does to each mark's probability.
struct Effect {
    /// 1 where the path has the mark.
    found: Lanes,
    goes_on: Lanes,
    steps: Lanes,
}

/// The chain with another mark cut in each lane.
pub(super) struct Cuts<'c> {
    chain: &'c Chain,
    effects: Vec<Effect>,
    /// With room for a vector over the states.
    _claim: Claim,
}

/// What has been counted of the passages.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    found: Lanes,
    steps: Lanes,
}

impl Tally {
    pub(super) fn add(&mut self, other: Tally) {
        self.found += other.found;
        self.steps += other.steps;
    }

    pub(super) fn passages(self) -> [Passage; LANES] {
        from_fn(|lane| Passage { probability: self.found.to_array()[lane], steps: self.steps.to_array()[lane] })
    }
}

impl<'c> Cuts<'c> {
    /// With it comes one use, at the start.
    pub(super) fn new(solver: &Solver<'c>, marks: &[Mark]) -> Result<(Self, Vec<Lanes>), Diagnostic> {
        let chain = solver.chain;
        let bytes = chain.states() * size_of::<Lanes>() + chain.paths.len() * size_of::<Effect>();
        let claim = solver.memory.claim(bytes)?;
        let marks: [Mark; LANES] = from_fn(|lane| marks[lane % marks.len()]);
        let effect = |path: &[Mark]| Effect {
            found: marks.map(|mark| f64::from(path.contains(&mark))).into(),
            goes_on: marks.map(|mark| f64::from(!path.contains(&mark))).into(),
            steps: marks.map(|mark| Passage::steps_along(path, mark)).into(),
        };
        let mut mass = vec![Lanes::ZERO; chain.states()];
        mass[START as usize] = Lanes::ONE;
        Ok((Cuts { chain, effects: chain.paths.iter().map(|path| effect(path)).collect(), _claim: claim }, mass))
    }

    /// Counts what an arc takes of the `visits` to its state, and gives what goes on to its target.
    #[inline(always)]
    pub(super) fn cross(&self, arc: &Arc, visits: Lanes, tally: &mut Tally) -> Lanes {
        let effect = &self.effects[self.chain.path_of(arc)];
        let flow = visits * self.chain.probability(arc);
        tally.found += flow * effect.found;
        tally.steps += flow * effect.steps;
        flow * effect.goes_on
    }
}

/// One component with those cuts.
struct Component<'a> {
    cuts: &'a Cuts<'a>,
    states: Range<StateId>,
}

impl Matrix for Component<'_> {
    type Value = Lanes;

    fn len(&self) -> usize {
        self.states.len()
    }

    #[inline(always)]
    fn read(&self, row: usize, mut entry: impl FnMut(usize, Lanes)) -> Lanes {
        let state = self.states.start + row as StateId;
        let mut exit = Tally::default();
        for arc in self.cuts.chain.from(state) {
            let goes_on = self.cuts.cross(arc, Lanes::ONE, &mut exit);
            if arc.target >= self.states.end {
                exit.found += goes_on;
            } else if arc.target != state {
                entry((arc.target - self.states.start) as usize, goes_on);
            }
        }
        exit.found
    }
}

impl Solver<'_> {
    /// Whether every component is narrow enough to be eliminated row by row.
    pub fn is_narrow(&self) -> bool {
        let is_narrow = |component: usize| {
            self.chain.component(component).len() == 1 || matches!(self.method(component), Some(Method::Rows(_)))
        };
        (0..self.chain.components()).all(is_narrow)
    }

    /// Each mark's first passage in a narrow chain. There is none where that finds no memory.
    pub fn side_by_side(&self, marks: &[Mark]) -> Vec<Option<Passage>> {
        let work = marks.len().div_ceil(LANES) * self.chain.states();
        self.job.progress.begin("finding first occurrences", Some(work as u64));
        in_lanes(marks, |group| self.eliminate_group(group).ok())
    }

    fn eliminate_group(&self, marks: &[Mark]) -> Result<[Passage; LANES], Diagnostic> {
        let chain = self.chain;
        let (cuts, mut visits) = Cuts::new(self, marks)?;
        let mut rows = Rows::new(&self.memory);
        let mut all = Tally::default();
        for component in 0..chain.components() {
            let states = chain.component(component);
            self.advance(component)?;
            let own = &mut visits[states.start as usize..states.end as usize];
            if own.iter().all(|inflow| inflow.to_array() == [0.0; LANES]) {
                continue;
            }
            rows.factor(&Component { cuts: &cuts, states: states.clone() }, None)?;
            rows.solve(Side::Visits, own);
            let mut tally = Tally::default();
            for state in states.clone() {
                for arc in chain.from(state) {
                    let goes_on = cuts.cross(arc, visits[state as usize], &mut tally);
                    if let Some(later) = visits.get_mut(arc.target as usize).filter(|_| arc.target >= states.end) {
                        *later += goes_on;
                    }
                }
            }
            all.add(tally);
        }
        Ok(all.passages())
    }
}

/// Solves for each group of marks, on all cores, and gives each mark's result.
pub(super) fn in_lanes<T: Copy + Send>(
    marks: &[Mark],
    solve: impl Fn(&[Mark]) -> Option<[T; LANES]> + Sync,
) -> Vec<Option<T>> {
    let group = |group: &[Mark]| {
        let found = solve(group);
        (0..group.len()).map(move |lane| found.map(|found| found[lane]))
    };
    marks.par_chunks(LANES).flat_map_iter(group).collect()
}
