//! Walks random uses of a machine on all cores, until there are enough.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::tally::{Sums, Tally};
use crate::analysis::{Count, Counts, Edges};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::machine::{Choose, Data, Decide, Machine, Offer, Script, Value, Walk};
use crate::model::VariableId;
use crate::sample::{Dice, Purpose};

/// The uses that are simulated unasked.
const MOST: u64 = 10_000_000;
/// A round is halved until it is in so many pieces, whatever the number of threads, so its sums round alike on any.
const PIECES: u64 = 32;
/// A long use looks this often whether it is still wanted.
const STEPS_BETWEEN_LOOKS: u64 = 1 << 14;

/// How many uses to simulate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    Uses(u64),
    /// At least so many, and until the mean length's standard error is this part of it, but within so many marks.
    Until {
        uses: u64,
        error: f64,
        marks: u64,
    },
}

impl Effort {
    /// The uses that any estimate needs.
    pub const FEWEST: u64 = 100;
    /// The mean length to ±0.5%, in seconds.
    pub const FULL: Effort = Effort::Until { uses: 100_000, error: 0.0025, marks: 60_000_000 };
    /// To ±2%, for figures that follow typing or only go into a picture.
    pub const ROUGH: Effort = Effort::Until { uses: 20_000, error: 0.01, marks: 4_000_000 };

    /// The number of uses after the next round, if there is to be one: 100, 200, 500, 1,000 and so on.
    fn next(self, tally: &Tally) -> Option<u64> {
        let done: u64 = tally.lengths.values().sum();
        let (uses, error, marks) = match self {
            Effort::Uses(uses) => return (done < uses).then_some(uses),
            _ if done == 0 => return Some(Effort::FEWEST),
            Effort::Until { uses, error, marks } => (uses, error, marks),
        };
        let next = if done / 10u64.pow(done.ilog10()) == 2 { done / 2 * 5 } else { done * 2 };
        let (mean, variance) = mean_and_variance(&tally.lengths);
        let is_enough = done >= uses && (variance / done as f64).sqrt() <= error * mean;
        (!is_enough && next <= MOST && tally.marks / done * next <= marks).then_some(next)
    }
}

pub(super) fn mean_and_variance(lengths: &BTreeMap<u64, u64>) -> (f64, f64) {
    let mean_of = |value: &dyn Fn(f64) -> f64| {
        let sum: f64 = lengths.iter().map(|(&length, &uses)| value(length as f64) * uses as f64).sum();
        sum / lengths.values().sum::<u64>() as f64
    };
    let mean = mean_of(&|length| length);
    (mean, mean_of(&|length| (length - mean).powi(2)))
}

/// What a number of random uses did.
pub struct Simulation {
    pub uses: u64,
    /// The number of uses of each length.
    pub lengths: BTreeMap<u64, u64>,
    pub(super) sums: BTreeMap<Count, Sums>,
    pub(super) values: HashMap<VariableId, usize>,
    pub(super) edges: Edges,
}

impl Simulation {
    /// It fails with the error of the first use that meets one.
    pub fn new(machine: &Machine, effort: Effort, seed: u64, job: &Job) -> Result<Simulation, Diagnostic> {
        Simulation::run(machine, None, effort, seed, job)
    }

    /// Also counts the values of the data, and the information in the decisions. So it slices nothing away.
    pub fn with_data(machine: &Machine, effort: Effort, seed: u64, job: &Job) -> Result<Simulation, Diagnostic> {
        Simulation::run(machine.whole(), Some(data_of(machine).collect()), effort, seed, job)
    }

    fn run(
        machine: &Machine,
        data: Option<Vec<VariableId>>,
        effort: Effort,
        seed: u64,
        job: &Job,
    ) -> Result<Simulation, Diagnostic> {
        let counts = Counts::new(&machine.model);
        let simulator = Simulator { machine, counts: &counts, data, seed, job, first_failed: u64::MAX.into() };
        job.progress.begin("simulating uses", if let Effort::Uses(uses) = effort { Some(uses) } else { None });
        let mut tally = Tally::new(&counts);
        let mut uses = 0;
        while let Some(next) = effort.next(&tally) {
            tally.merge(simulator.round(uses + 1..next + 1, PIECES)?);
            uses = next;
        }
        let sums = tally.sums().collect();
        Ok(Simulation { uses, lengths: tally.lengths, sums, values: tally.values, edges: tally.edges })
    }
}

/// The variables that last through a use.
pub(super) fn data_of(machine: &Machine) -> impl Iterator<Item = VariableId> {
    machine.model.steady_variables()
}

struct Simulator<'s> {
    machine: &'s Machine,
    counts: &'s Counts<'s>,
    /// The variables whose values are counted, if the data is.
    data: Option<Vec<VariableId>>,
    seed: u64,
    job: &'s Job,
    /// The uses after it are not needed.
    first_failed: AtomicU64,
}

impl<'s> Simulator<'s> {
    fn round(&self, numbers: Range<u64>, pieces: u64) -> Result<Tally<'s>, Diagnostic> {
        let size = numbers.end - numbers.start;
        if pieces > 1 && size > 1 {
            let middle = numbers.start + size / 2;
            let (first, second) = rayon::join(
                || self.round(numbers.start..middle, pieces / 2),
                || self.round(middle..numbers.end, pieces / 2),
            );
            let mut tally = first?;
            tally.merge(second?);
            return Ok(tally);
        }
        let mut tally = Tally::new(self.counts);
        let fresh = Walk::new(self.machine);
        let mut walk = fresh.clone();
        for number in numbers.take_while(|&number| number < self.first_failed.load(Relaxed)) {
            walk.node = fresh.node;
            walk.data.values.raw.copy_from_slice(&fresh.data.values.raw);
            if let Err(error) = self.follow(number, &mut walk, &mut tally) {
                self.first_failed.fetch_min(number, Relaxed);
                return Err(error);
            }
            // To count each use would have the threads fight over the counter.
            if number % 64 == 0 {
                self.job.progress.advance(64)?;
            }
        }
        self.job.progress.advance(0)?;
        Ok(tally)
    }

    fn follow(&self, number: u64, walk: &mut Walk<'s>, tally: &mut Tally) -> Result<(), Diagnostic> {
        let dice = Dice::new(self.seed, number, Purpose::Path);
        let mut dice = Informed { dice, bits: self.data.as_ref().map(|_| 0.0) };
        let data = self.data.as_deref().unwrap_or_default();
        let mut held = Held::default();
        loop {
            let next = walk.next_step(&mut dice).map_err(|error| self.locate(number, error))?;
            if let Some(step) = next {
                if tally.steps == self.job.max_steps as u64 {
                    return Err(self.too_long(walk));
                }
                held.note(data, &walk.data, tally);
                walk.take_step(step, &mut dice, |_, _, _| Ok(())).map_err(|error| self.locate(number, error))?;
            }
            tally.pass(&walk.marks);
            if self.machine.binding.traced {
                tally.edges.note(&walk.marks);
            }
            walk.marks.clear();
            if next.is_none() {
                break;
            }
            if tally.steps.is_multiple_of(STEPS_BETWEEN_LOOKS) {
                self.job.progress.advance(0)?;
            }
        }
        held.end(data, tally);
        tally.add(Count::Bits, dice.bits.unwrap_or(0.0));
        tally.end_use();
        Ok(())
    }

    /// Walks a use again, for the steps that lead to its error.
    #[cold]
    fn locate(&self, number: u64, error: Diagnostic) -> Diagnostic {
        let mut dice = Dice::new(self.seed, number, Purpose::Path);
        let mut walk = Walk::new(self.machine);
        let mut script = Script::default();
        while let Ok(Some(step)) = walk.next_step(&mut dice)
            && let Ok(label) = walk.take_step(step, &mut dice, |_, _, _| Ok(()))
        {
            script.labels.push(label);
        }
        script.marks = walk.marks;
        let found = format!("simulated use {}, so there may be a shorter way", count(number));
        script.locate(self.machine, error).context("found by", found)
    }

    fn too_long(&self, walk: &Walk) -> Diagnostic {
        let limit = count(self.job.max_steps as u64);
        let message = format!("a simulated use has more than {limit} steps (--max-steps), and may never end");
        Diagnostic::error(self.machine.node(walk.node).span, message)
            .label("it had come here")
            .note("note", "to cut it short or leave it out would bias every figure")
            .help("give the loop a way out that the data allows, make the end of a use likelier, or raise the limit")
    }
}

/// Dice that may add up the information in their decisions.
struct Informed {
    dice: Dice,
    bits: Option<f64>,
}

impl Decide for Informed {
    #[inline]
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        let taken = self.dice.branch(walk, choose, chances);
        if let Some(bits) = &mut self.bits {
            *bits -= libm::log2(chances[taken]);
        }
        taken
    }

    #[inline]
    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value {
        let value = self.dice.value(walk, index, offer);
        if let Some(bits) = &mut self.bits {
            *bits -= libm::log2(offer.chance(&value));
        }
        value
    }
}

/// For each variable its value, and the steps that came before it had that. Few change from one step to the next.
#[derive(Default)]
struct Held(Vec<(i64, u64)>);

impl Held {
    #[inline]
    fn note(&mut self, variables: &[VariableId], data: &Data, tally: &mut Tally) {
        self.0.resize(variables.len(), (0, 0));
        for (&variable, (value, since)) in variables.iter().zip(&mut self.0) {
            if data.values[variable] != *value {
                tally.add(Count::Value(variable, *value), (tally.steps - *since) as f64);
                (*value, *since) = (data.values[variable], tally.steps);
            }
        }
    }

    fn end(self, variables: &[VariableId], tally: &mut Tally) {
        for (&variable, (value, since)) in variables.iter().zip(self.0) {
            tally.add(Count::Value(variable, value), (tally.steps - since) as f64);
        }
    }
}
