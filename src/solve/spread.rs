//! First passages found by letting the probability of a use spread over the chain, for several marks at a time.
//!
//! What crosses an arc with the mark is counted and taken out. What is still on its way bounds the error, and nothing
//! is subtracted. Its cost grows with the length of a use, and not with the fill that makes a wide chain dear to
//! eliminate once for each mark.

use std::array::from_fn;

use super::lanes::{Cuts, LANES, Lanes, Tally, in_lanes};
use super::{Passage, Solver};
use crate::machine::Mark;

/// Following an arc, and looking at a state, in the unit of [`Solver::cost`].
const ARC_COST: f64 = 0.25;
const STATE_COST: f64 = 0.1;
/// The part of what is on its way that may wait for a later sweep, at states that hold little.
const WAITING: f64 = 0.25;
/// The sweeps between two forecasts of the work that is left.
const FORECAST: usize = 16;

/// When a passage is known well enough.
#[derive(Clone, Copy)]
pub struct Accuracy {
    /// The relative error allowed.
    pub relative: f64,
    /// A bound on the steps to expect from any state. It is 0 if the steps are not wanted.
    pub most_steps: f64,
}

impl Accuracy {
    /// The probability that may be unaccounted for.
    pub fn slack(self, passage: Passage) -> f64 {
        // A wait of no steps at all is known once so little is left.
        self.relative * passage.probability.min(passage.steps.max(1e-3) / self.most_steps)
    }
}

impl Solver<'_> {
    /// Each mark's first passage, and the probability that was still on its way. There is none for a mark whose
    /// passage takes more than its part of `cost`.
    pub fn spread(&self, marks: &[Mark], accuracy: Accuracy, cost: f64) -> Vec<Option<(Passage, f64)>> {
        self.job.progress.begin("following uses to first occurrences", Some(marks.len() as u64));
        in_lanes(marks, |group| self.spread_group(group, accuracy, cost * group.len() as f64 / marks.len() as f64))
    }

    fn spread_group(&self, marks: &[Mark], accuracy: Accuracy, cost: f64) -> Option<[(Passage, f64); LANES]> {
        let (cuts, mut mass) = Cuts::new(self, marks).ok()?;
        let mut tally = Tally::default();
        let mut left = [1.0; LANES];
        let mut spent = 0.0;
        let mut forecast = (f64::INFINITY, 0.0);
        for sweep in 1.. {
            let passages = tally.passages();
            let excess: [f64; LANES] =
                from_fn(|lane| left[lane] / accuracy.slack(passages[lane]).max(f64::MIN_POSITIVE));
            let worst = excess.into_iter().fold(0.0, f64::max).ln();
            if worst <= 0.0 {
                break;
            }
            if sweep % FORECAST == 0 {
                let (worst_before, spent_before) = std::mem::replace(&mut forecast, (worst, spent));
                if spent + (spent - spent_before) * worst / (worst_before - worst).max(0.0) > cost {
                    return None;
                }
            }
            let least = |lane: usize| WAITING * left[lane] / mass.len() as f64;
            let least = from_fn(|lane| if excess[lane] > 1.0 { least(lane) } else { f64::INFINITY });
            spent += self.sweep(&cuts, least, &mut mass, &mut tally);
            left = mass.iter().fold(Lanes::ZERO, |sum, mass| sum + *mass).to_array();
            if spent > cost || self.job.progress.advance(0).is_err() {
                return None;
            }
        }
        self.job.progress.advance(LANES).ok()?;
        Some(from_fn(|lane| (tally.passages()[lane], left[lane])))
    }

    /// Passes on the probability of each state that has more than the `least` in some lane, and gives the cost.
    fn sweep(&self, cuts: &Cuts, least: [f64; LANES], mass: &mut [Lanes], all: &mut Tally) -> f64 {
        let chain = self.chain;
        let mut tally = Tally::default();
        let mut arcs = 0;
        for component in 0..chain.components() {
            // Backwards, a component's states come in the order in which a use first reaches them.
            for state in chain.component(component).rev() {
                let here = mass[state as usize];
                if !(0..LANES).fold(false, |any, lane| any | (here.to_array()[lane] > least[lane])) {
                    continue;
                }
                mass[state as usize] = Lanes::ZERO;
                arcs += chain.from(state).len();
                for arc in chain.from(state) {
                    let goes_on = cuts.cross(arc, here, &mut tally);
                    if let Some(next) = mass.get_mut(arc.target as usize) {
                        *next += goes_on;
                    }
                }
            }
        }
        all.add(tally);
        ARC_COST * arcs as f64 + STATE_COST * mass.len() as f64
    }
}
