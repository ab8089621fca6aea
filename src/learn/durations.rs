//! Fits what steps take to the gaps between a log's time stamps. A stamp tells when its step was over.
//!
//! Each gap is shared out among what may have filled it, in proportion to the time expected of each. The times are
//! right when every step's share is what it takes, as often as it was taken. These are the equations of the
//! quasi-likelihood Σ gap·ln μ − Σ takes, with μ a gap's mean, and they need no distribution. The wait before an
//! interrupt at a rate belongs to the stimulus that it came before. Standard errors are the sandwich's.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use petgraph::unionfind::UnionFind;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Thresholds;
use super::drift::FALSE_ALARM;
use super::estimate::{Estimate, NEVER, VAGUE, Verdict};
use super::formula::{Choices, Derivatives, Spent};
use super::gaps::{Gaps, Kind};
use super::search::invert;
use super::unknowns::{Quantity, Unknowns};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Memory;

const MAX_STEPS: usize = 200;
/// This part of a time is added to its information, so that times of which only the sum shows keep their proportions.
const RIDGE: f64 = 1e-7;
/// Only the sum shows where others multiply a time's variance by this.
const ENTANGLED: f64 = 1e4;
/// A time is not fitted if the waits in its gaps may move it by over this part.
const MIXED: f64 = 0.25;
/// The least standard error of a logarithm. Gaps are kept to seven digits.
const PRECISION: f64 = 1e-6;
/// No new `takes` is written for fewer seconds.
const SHORTEST: f64 = 5e-4;

/// What the gaps say of one unknown.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fitted {
    pub verdict: Verdict,
    /// It is the old one, unless the verdict accepts the likeliest.
    pub value: f64,
    likeliest: f64,
    /// Of its logarithm.
    pub error: f64,
    /// How often its steps were taken between two stamps.
    pub count: f64,
    /// Whether its steps take no time, by a clock that is fine enough to show it.
    is_refuted: bool,
}

/// A step or a wait in one kind of gap.
struct Term {
    spent: Spent,
    /// How often it is expected there.
    times: f64,
    /// Its whole time, and the part of that which is expected in its own gap.
    seconds: f64,
    derivatives: Derivatives,
    part: f64,
}

impl Term {
    /// The seconds by which it may mislead the fit of an unknown in the same gap.
    ///
    /// Interrupts cut a stimulus's time into pieces. Their sum is that time, however it is distributed. Each piece has
    /// the mean that is expected here only if it is exponential.
    fn doubt(&self, id: usize, unknowns: &Unknowns, held: &[usize]) -> f64 {
        let ids = || self.derivatives.iter().map(|(other, _)| other);
        let is_resumed = self.spent.uninterrupted().is_some()
            && unknowns.interrupting.contains(&id)
            && !ids().any(|other| unknowns.interrupting.contains(other));
        let part = match self.spent.is_wait() || is_resumed {
            _ if ids().any(|other| *other == id) => 0.0,
            _ if ids().any(|other| held.contains(other)) => 1.0,
            true => self.part,
            false => 1.0 - self.part,
        };
        self.times * self.seconds * part
    }
}

impl Tally {
    /// The part of the time by which its estimate may be biased.
    fn slack(&self) -> f64 {
        self.doubt / self.information.max(f64::MIN_POSITIVE)
    }
}

/// The steps of one time.
#[derive(Clone, Copy, Default)]
struct Tally {
    is_reached: bool,
    /// How many lie between two stamps, and how many of these in gaps that are of use.
    stamped: f64,
    count: f64,
    /// How far what else is in those gaps may move its score, and the slope of that score.
    doubt: f64,
    information: f64,
    /// The seconds of those gaps, and those that the steps take by the model.
    measured: f64,
    expected: f64,
}

/// The quasi-likelihood of a block, with its gradient and information in the logarithms of the unknowns.
struct Point {
    log: f64,
    gradient: DVector<f64>,
    information: DMatrix<f64>,
    /// What each unknown's steps take in all.
    seconds: DVector<f64>,
}

/// The mean of one kind of gap and the time that its steps take, with their derivatives.
#[derive(Default)]
struct Expected {
    mean: f64,
    of_mean: Derivatives,
    takes: f64,
    of_takes: Derivatives,
}

/// Unknowns that meet in gaps, and those kinds of gap.
#[derive(Default)]
struct Block {
    unknowns: Vec<usize>,
    kinds: Vec<usize>,
}

struct Fitting<'f> {
    choices: &'f Choices,
    gaps: &'f Gaps<'f>,
    /// Of the outcomes, and of the factors.
    chances: [Vec<f64>; 2],
    /// For each unknown that is fitted, its block and its place there.
    places: Vec<Option<(usize, usize)>>,
}

/// By the index of each unknown that is a step's time. The weights among the `values` stay as they are.
pub(super) fn fit(
    choices: &Choices,
    gaps: &Gaps,
    unknowns: &Unknowns,
    values: &[f64],
    thresholds: &Thresholds,
    job: &Job,
) -> Result<BTreeMap<usize, Fitted>, Diagnostic> {
    let chances = [choices.chances(values), choices.factor_chances(values)];
    let mut fitting = Fitting { choices, gaps, chances, places: vec![None; values.len()] };
    let mut all = fitting.census(unknowns, values, thresholds);
    let blocks = fitting.blocks(&all, values);
    let cells: usize = blocks.iter().map(|block| block.unknowns.len().pow(2)).sum();
    Memory::new("estimating these times together", job).check(8 * cells * size_of::<f64>())?;
    let mut values = values.to_vec();
    for block in &blocks {
        fitting.climb(block, &mut values, job)?;
    }
    let held = all.iter().filter(|(_, fitted)| fitted.verdict == Verdict::MixedWithWait).map(|(&id, _)| id);
    let tallies = fitting.tallies(unknowns, &values, &Vec::from_iter(held));
    for (block, spreads) in blocks.iter().zip(fitting.spreads(&blocks, &values)) {
        let point = fitting.at(block, &values);
        let alone = inverse(&point.information, 1e-6);
        // What only a sum tells moves in proportion, and has the error of that sum.
        let [of_each, of_sum] = [&alone, &inverse(&point.steadied(), 0.0)].map(|inverse| variances(inverse, &spreads));
        for (place, id) in block.unknowns.iter().enumerate() {
            let Some(fitted) = all.get_mut(id) else { continue };
            fitted.likeliest = values[*id];
            let is_entangled = alone[(place, place)] * point.information[(place, place)] > ENTANGLED;
            let variance = if is_entangled { of_sum[place] } else { of_each[place] };
            fitted.error = (variance * fitted.count / (fitted.count - 1.0).max(0.5)).sqrt().max(PRECISION);
            // Two standard errors then hold the bias too.
            fitted.error += tallies[*id].slack() / 2.0;
            let least = if unknowns.all[*id].is_new_time() { SHORTEST } else { fitted.value * 1e-8 };
            fitted.verdict = match is_entangled {
                _ if !is_enough(fitted.count, thresholds) => Verdict::TooLittleData,
                _ if values[*id] < least || fitted.error > VAGUE => Verdict::NotIdentified,
                true => Verdict::Scaled,
                false => Verdict::Learned,
            };
            if matches!(fitted.verdict, Verdict::Learned | Verdict::Scaled) {
                fitted.value = values[*id];
            }
        }
    }
    Ok(all)
}

/// One gap has no spread.
fn is_enough(count: f64, thresholds: &Thresholds) -> bool {
    count >= thresholds.min_visits.max(2.0) - 1e-6
}

/// With this part added to the diagonal. Times differ by many powers of ten, so each is first brought to one scale.
fn inverse(information: &DMatrix<f64>, ridge: f64) -> DMatrix<f64> {
    // Beside so large a diagonal, what `invert` adds to it is nothing.
    const DIAGONAL: f64 = 1e6;
    let scales = information.diagonal().map(|entry| (DIAGONAL / entry.max(1e-100)).sqrt());
    let scales = &scales * scales.transpose();
    let ridge = DMatrix::identity(scales.nrows(), scales.ncols()) * (DIAGONAL * ridge);
    invert(&(information.component_mul(&scales) + ridge)).component_mul(&scales)
}

/// The sandwich's, by the spread that makes each the largest.
fn variances(inverse: &DMatrix<f64>, spreads: &[DMatrix<f64>; 2]) -> DVector<f64> {
    let [of_gaps, of_sessions] = spreads.each_ref().map(|spread| (inverse * spread * inverse).diagonal());
    of_gaps.sup(&of_sessions).map(|variance| variance.max(0.0))
}

impl Point {
    fn steadied(&self) -> DMatrix<f64> {
        &self.information + DMatrix::from_diagonal(&(&self.seconds * RIDGE))
    }
}

impl Fitted {
    /// Adds an error to its own: the `other` fit has one weight off by its standard error.
    pub(super) fn allow_for(&mut self, other: &Fitted) {
        if matches!(self.verdict, Verdict::Learned | Verdict::Scaled) {
            self.error = self.error.hypot((other.likeliest / self.likeliest).ln());
            if self.error > VAGUE {
                self.verdict = Verdict::NotIdentified;
            }
        }
    }

    /// Fills in the estimate of its unknown, one of so many `unknowns`.
    pub(super) fn conclude(&self, estimate: &mut Estimate, unknowns: usize, thresholds: &Thresholds) {
        (estimate.verdict, estimate.taken, estimate.visits) = (self.verdict, self.count, self.count);
        estimate.drifted = self.is_refuted;
        if !estimate.changes() {
            return;
        }
        // Times are skewed, so a mean of few has heavier tails than Student's own count would give it.
        let student = StudentsT::new(0.0, 1.0, (self.count / 4.0).clamp(1.0, 1e4));
        let reach = |tail: f64| student.as_ref().map_or(f64::INFINITY, |t| -t.inverse_cdf(tail / 2.0)) * self.error;
        let widening = reach(1.0 - thresholds.confidence).exp();
        estimate.interval = (self.verdict == Verdict::Learned).then(|| (self.value / widening, self.value * widening));
        let old = estimate.unknown.inner(&estimate.unknown.value);
        estimate.drifted = !estimate.unknown.is_new_time()
            && (self.value - old).abs() > thresholds.tolerance * old
            && (self.value / old).ln().abs() > reach(FALSE_ALARM / unknowns as f64);
        estimate.value = estimate.unknown.rounded(self.value, self.value * (widening - 1.0 / widening));
    }
}

impl Fitting<'_> {
    fn term(&self, spent: Spent, times: f64, values: &[f64]) -> Term {
        let [outcomes, factors] = &self.chances;
        let (seconds, derivatives) = self.choices.seconds(spent, factors, values);
        let part = spent.uninterrupted().map_or(1.0, |outcome| outcomes[outcome as usize]);
        Term { spent, times, seconds, derivatives, part }
    }

    fn expected(&self, kind: &Kind, values: &[f64]) -> Expected {
        let mut expected = Expected::default();
        for &(spent, times) in &kind.filling {
            let Term { seconds, derivatives, part, .. } = self.term(spent, times, values);
            let fitted = || derivatives.iter().filter(|(id, _)| self.places[*id].is_some());
            expected.mean += times * part * seconds;
            expected.of_mean.extend(fitted().map(|&(id, slope)| (id, times * part * slope)));
            if !spent.is_wait() {
                expected.takes += times * seconds;
                expected.of_takes.extend(fitted().map(|&(id, slope)| (id, times * slope)));
            }
        }
        expected
    }

    /// What the gaps hold of each unknown. `held` are those that stay as they are, though they have time in gaps.
    fn tallies(&self, unknowns: &Unknowns, values: &[f64], held: &[usize]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); unknowns.all.len()];
        for kind in &self.gaps.kinds {
            let terms: Vec<_> = kind.filling.iter().map(|&(spent, times)| self.term(spent, times, values)).collect();
            let mean: f64 = terms.iter().map(|term| term.times * term.part * term.seconds).sum();
            for Term { times, derivatives, part, .. } in terms.iter().filter(|term| !term.spent.is_wait()) {
                for &(id, slope) in derivatives.iter().filter(|(_, slope)| *slope != 0.0) {
                    let (tally, count) = (&mut tallies[id], kind.count * times);
                    tally.is_reached = true;
                    tally.stamped += count;
                    if kind.is_usable() && mean > 0.0 {
                        let doubt: f64 = terms.iter().map(|other| other.doubt(id, unknowns, held)).sum();
                        let pull = count * part * slope.abs() / mean;
                        tally.count += count;
                        tally.doubt += pull * doubt;
                        tally.information += pull * times * part * slope.abs();
                        tally.measured += kind.seconds;
                        tally.expected += count * slope;
                    }
                }
            }
        }
        tallies
    }

    /// Says which times cannot be fitted. The others get the verdict `Learned` for now.
    fn census(&self, unknowns: &Unknowns, values: &[f64], thresholds: &Thresholds) -> BTreeMap<usize, Fitted> {
        let (tallies, shortest) = (self.tallies(unknowns, values, &[]), self.gaps.shortest());
        let judge = |id: usize| {
            let Tally { is_reached, stamped, count, measured, expected, .. } = tallies[id];
            let verdict = match count {
                _ if !is_reached => Verdict::NotReached,
                _ if stamped < NEVER => Verdict::NotTimed,
                count if count < NEVER => Verdict::NotIdentified,
                _ if tallies[id].slack() > MIXED => Verdict::MixedWithWait,
                count if measured == 0.0 && is_enough(count, thresholds) => Verdict::Instant,
                _ => Verdict::Learned,
            };
            // A coarse clock shows short times as none, but not twenty ticks' worth of them.
            let is_refuted = verdict == Verdict::Instant && expected > 20.0 * shortest;
            (id, Fitted { verdict, value: values[id], likeliest: values[id], error: 0.0, count, is_refuted })
        };
        (0..tallies.len()).filter(|&id| unknowns.all[id].quantity == Quantity::Duration).map(judge).collect()
    }

    fn blocks(&mut self, all: &BTreeMap<usize, Fitted>, values: &[f64]) -> Vec<Block> {
        let free = || all.iter().filter(|(_, fitted)| fitted.verdict == Verdict::Learned).map(|(&id, _)| id);
        for id in free() {
            self.places[id] = Some((0, 0));
        }
        let mut joined = UnionFind::new(values.len());
        let mut members = Vec::new();
        for (index, kind) in self.gaps.kinds.iter().enumerate().filter(|(_, kind)| kind.is_usable()) {
            let Expected { of_mean, mean, .. } = self.expected(kind, values);
            let Some(&(first, _)) = of_mean.first().filter(|_| mean > 0.0) else { continue };
            for (id, _) in of_mean {
                joined.union(first, id);
            }
            members.push((first, index));
        }
        let mut blocks = BTreeMap::<usize, Block>::new();
        for id in free() {
            blocks.entry(joined.find(id)).or_default().unknowns.push(id);
        }
        for (first, kind) in members {
            blocks.entry(joined.find(first)).or_default().kinds.push(kind);
        }
        for (index, block) in blocks.values().enumerate() {
            for (place, &id) in block.unknowns.iter().enumerate() {
                self.places[id] = Some((index, place));
            }
        }
        blocks.into_values().collect()
    }

    fn place(&self, id: usize) -> usize {
        self.places[id].map_or(0, |(_, place)| place)
    }

    fn at(&self, block: &Block, values: &[f64]) -> Point {
        let size = block.unknowns.len();
        let (mut log, mut gradient, mut information) = (0.0, DVector::zeros(size), DMatrix::zeros(size, size));
        let mut seconds = DVector::zeros(size);
        for kind in block.kinds.iter().map(|&kind| &self.gaps.kinds[kind]) {
            let Expected { mean, of_mean, takes, of_takes } = self.expected(kind, values);
            log += kind.seconds * mean.ln() - kind.count * takes;
            for &(row, by_row) in &of_mean {
                gradient[self.place(row)] += kind.seconds * by_row / mean;
                for &(column, by_column) in &of_mean {
                    information[(self.place(row), self.place(column))] +=
                        kind.seconds * by_row * by_column / mean.powi(2);
                }
            }
            for (id, slope) in of_takes {
                gradient[self.place(id)] -= kind.count * slope;
                seconds[self.place(id)] += kind.count * slope.abs();
            }
        }
        Point { log, gradient, information, seconds }
    }

    /// Fisher's scoring, with steps that are halved until they gain.
    fn climb(&self, block: &Block, values: &mut [f64], job: &Job) -> Result<(), Diagnostic> {
        let least: Vec<f64> = block.unknowns.iter().map(|&id| values[id] * 1e-9).collect();
        for _ in 0..MAX_STEPS {
            job.progress.advance(1)?;
            let here = self.at(block, values);
            let (gradient, information) = (&here.gradient, here.steadied());
            let from: Vec<f64> = block.unknowns.iter().map(|&id| values[id]).collect();
            let newton = inverse(&information, 0.0) * gradient;
            // A time on its way to zero would keep the others' steps short. Where that spoils the step, EM's is safe.
            let scaled = gradient.component_div(&information.diagonal().add_scalar(f64::MIN_POSITIVE));
            let steps = [newton, scaled].map(|step| step.map(|change| change.clamp(-1.0, 1.0)));
            let mut tries = steps.iter().flat_map(|step| (0..12).map(move |halvings| step / 2f64.powi(halvings)));
            let taken = tries.find(|step| {
                for (place, &id) in block.unknowns.iter().enumerate() {
                    values[id] = (from[place] * step[place].exp()).max(least[place]);
                }
                self.at(block, values).log > here.log
            });
            if taken.is_none() {
                block.unknowns.iter().zip(from).for_each(|(&id, value)| values[id] = value);
            }
            if taken.is_none_or(|step| step.amax() < 1e-9) {
                break;
            }
        }
        Ok(())
    }

    /// For each block, the sum of the squares of the scores: of each gap, and of each session.
    ///
    /// The first is too small where some users are slower than others, and the second where sessions are few.
    fn spreads(&self, blocks: &[Block], values: &[f64]) -> Vec<[DMatrix<f64>; 2]> {
        let zeros = |block: &Block| [(); 2].map(|()| DMatrix::zeros(block.unknowns.len(), block.unknowns.len()));
        let mut spreads: Vec<_> = blocks.iter().map(zeros).collect();
        let mut add = |which: usize, score: &mut Vec<((usize, usize), f64)>| {
            score.sort_by_key(|(place, _)| *place);
            score.dedup_by(|later, earlier| (later.0 == earlier.0).then(|| earlier.1 += later.1).is_some());
            for of_block in score.chunk_by(|one, other| one.0.0 == other.0.0) {
                for &((block, row), by_row) in of_block {
                    for &((_, column), by_column) in of_block {
                        spreads[block][which][(row, column)] += by_row * by_column;
                    }
                }
            }
        };
        let usable = |kind: &Kind| Some(self.expected(kind, values)).filter(|it| kind.is_usable() && it.mean > 0.0);
        let expected: Vec<Option<Expected>> = self.gaps.kinds.iter().map(usable).collect();
        let (mut of_gap, mut of_session) = (Vec::new(), Vec::new());
        for session in self.gaps.sessions() {
            for (kind, seconds) in session {
                let Some(Expected { mean, of_mean, of_takes, .. }) = &expected[kind] else { continue };
                let slopes = of_mean.iter().map(|&(id, slope)| (id, seconds * slope / mean));
                let slopes = slopes.chain(of_takes.iter().map(|&(id, slope)| (id, -slope)));
                of_gap.extend(slopes.filter_map(|(id, slope)| Some((self.places[id]?, slope))));
                add(0, &mut of_gap);
                of_session.append(&mut of_gap);
            }
            add(1, &mut of_session);
            of_session.clear();
        }
        spreads
    }
}
