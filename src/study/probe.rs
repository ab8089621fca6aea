//! Seeded random uses of a machine, in search of errors and of all that can happen. They are no sample of the usage.
//!
//! One use in three follows the weights. Each of the others has random favourites among the branches, and so repeats
//! a few of them for long: swarm testing (Groce and others, 2012). That fills counters which the weights hardly move.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::base::display::count;
use crate::base::job::Job;
use crate::machine::{Choose, Decide, Label, Machine, Mark, Offer, Outline, Value, Walk};
use crate::model::{ChoiceKind, Model};

/// The steps after which a use is given up.
const PATIENCE: usize = 100_000;
/// The steps after which it is first asked whether a use can still end.
const LONG: usize = 2000;

/// What the random uses of one machine met.
#[derive(Default)]
pub(super) struct Probe {
    pub uses: u64,
    pub steps: u64,
    /// In steps.
    pub longest: u64,
    pub reached: FxHashSet<Mark>,
    /// For each place, the finding that the fewest steps led to, and how many those were.
    found: BTreeMap<Option<Span>, (usize, Diagnostic)>,
}

/// The work that all the random uses of one command may do. A lower limit on states asks for a quicker answer.
pub(super) fn effort(job: &Job) -> u64 {
    (job.max_states as u64).saturating_mul(20).clamp(20_000, 4_000_000)
}

impl Probe {
    /// Draws uses until the `effort` is spent. `visit` sees each before each of its steps.
    pub(super) fn new(
        machine: &Machine,
        effort: u64,
        job: &Job,
        mut visit: impl FnMut(&Walk),
    ) -> Result<Probe, Diagnostic> {
        let mut probe = Probe::default();
        let (mut spent, patience) = (0, PATIENCE.min(job.max_steps));
        job.progress.begin("trying random uses", Some(effort));
        while spent < effort {
            let mut trial = Trial::new(machine, probe.uses, patience);
            let goes_on = probe.follow(&mut trial, &mut visit);
            probe.uses += 1;
            probe.steps += trial.steps.len() as u64;
            probe.longest = probe.longest.max(trial.steps.len() as u64);
            spent += trial.swarm.work;
            job.progress.advance(trial.swarm.work as usize)?;
            if !goes_on {
                break;
            }
        }
        Ok(probe)
    }

    /// The errors, and a warning of a use that did not end.
    pub(super) fn diagnostics(self) -> impl Iterator<Item = Diagnostic> {
        self.found.into_values().map(|(_, found)| found)
    }

    /// Follows one use, and tells whether more are worth their time.
    fn follow(&mut self, trial: &mut Trial, visit: &mut impl FnMut(&Walk)) -> bool {
        loop {
            let stepped = trial.step(visit);
            trial.swarm.work += 1 + trial.walk.marks.len() as u64 / 8;
            self.reached.extend(trial.walk.marks.drain(..));
            match stepped {
                Ok(true) => {}
                Ok(false) => return true,
                Err(error) => {
                    self.note(trial, error);
                    return true;
                }
            }
            let (steps, patience) = (trial.steps.len(), trial.patience);
            if (steps == LONG || steps > patience) && trial.is_trapped() {
                let entered = trial.entering_its_trap();
                self.note(&entered, never_ends(entered.span()));
                return false;
            }
            if steps > patience {
                self.note(trial, unended(trial.span(), patience));
                return false;
            }
        }
    }

    fn note(&mut self, trial: &Trial, found: Diagnostic) {
        let Trial { walk, steps, .. } = trial;
        if self.found.get(&found.span()).is_none_or(|(fewest, _)| steps.len() < *fewest) {
            let found = walk.machine.locate(found, steps, walk.node, &walk.data);
            let found = found.context("found by", "a random use, so there may be a shorter way");
            self.found.insert(found.span(), (steps.len(), found));
        }
    }
}

fn never_ends(span: Span) -> Diagnostic {
    Diagnostic::error(span, "from here the use can never end")
        .label("no way on leads to the end")
        .help("give the loop a way out that the data allows: `break`, `goto`, `return` or `quit`")
}

fn unended(span: Span, steps: usize) -> Diagnostic {
    let message = format!("a random use had not ended after {} steps", count(steps as u64));
    Diagnostic::warning(Lint::Unended, span, message)
        .label("it was here, and may never end")
        .help("make sure that the data can come to allow a way out of this loop")
}

/// One use.
struct Trial<'m> {
    number: u64,
    /// The steps after which it is given up.
    patience: usize,
    walk: Walk<'m>,
    swarm: Swarm,
    steps: Vec<Label>,
}

impl<'m> Trial<'m> {
    fn new(machine: &'m Machine, number: u64, patience: usize) -> Self {
        Trial { number, patience, walk: Walk::new(machine), swarm: Swarm::new(number, patience), steps: Vec::new() }
    }

    /// Takes the next step, unless the use ends first.
    fn step(&mut self, visit: &mut impl FnMut(&Walk)) -> Result<bool, Diagnostic> {
        self.swarm.before_step(self.steps.len());
        let Some(step) = self.walk.next_step(&mut self.swarm)? else { return Ok(false) };
        visit(&self.walk);
        self.swarm.work += step.placeholders.len() as u64 / 2;
        self.steps.push(self.walk.take_step(step, &mut self.swarm, |_, _, _| Ok(()))?);
        Ok(true)
    }

    fn is_trapped(&self) -> bool {
        let mut walk = self.walk.clone();
        walk.settle().is_ok() && !Outline::after(walk.machine, walk.node, &walk.data).can_end()
    }

    /// The same use, after the fewest steps that trap it.
    fn entering_its_trap(&self) -> Trial<'m> {
        let after = |steps: usize| {
            let mut again = Trial::new(self.walk.machine, self.number, self.patience);
            while again.steps.len() < steps && again.step(&mut |_| {}) == Ok(true) {}
            again
        };
        let counts: Vec<usize> = (0..self.steps.len()).collect();
        let mut entering = after(counts.partition_point(|&steps| !after(steps).is_trapped()));
        entering.walk.settle().ok();
        entering
    }

    /// Where it stands. An unended use is named by its loop's first line, which no seed moves.
    fn span(&self) -> Span {
        let machine = self.walk.machine;
        let mut lines = self.steps.iter().rev().take(LONG).map(|label| machine.model.steps[label.step].span);
        match lines.next() {
            Some(last) if !self.is_trapped() => lines.fold(last, Span::min),
            _ => machine.node(self.walk.node).span,
        }
    }
}

/// Takes the decisions of one use.
struct Swarm {
    dice: ChaCha8Rng,
    /// What picks the favourite branches. Without it, the weights hold.
    salt: Option<u64>,
    /// The steps after which the favourites keep changing, so that the use finds its end if it has one.
    horizon: usize,
    is_past_horizon: bool,
    work: u64,
}

impl Swarm {
    fn new(number: u64, patience: usize) -> Swarm {
        let mut dice = ChaCha8Rng::seed_from_u64(number);
        let salt = (!number.is_multiple_of(3)).then(|| dice.next_u64());
        // Each doubling is half as likely, so short and long uses get the same time.
        let horizon: usize = 64 << dice.next_u32().trailing_zeros().min(8);
        // A use must have time to find its end before it is given up.
        let horizon = horizon.min(patience / 4);
        Swarm { dice, salt, horizon, is_past_horizon: false, work: 4 }
    }

    fn before_step(&mut self, steps: usize) {
        self.is_past_horizon = steps >= self.horizon;
        if self.is_past_horizon && steps.is_multiple_of(32) {
            self.salt = Some(self.dice.next_u64());
        }
    }

    /// An index, in proportion to `weights`. At least one is above 0.
    fn pick(&mut self, weights: impl Iterator<Item = f64> + Clone) -> usize {
        let mut left = self.dice.random::<f64>() * weights.clone().sum::<f64>();
        let mut picked = 0;
        for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
            picked = index;
            left -= weight;
            if left < 0.0 {
                break;
            }
        }
        picked
    }
}

/// A weight from 1 to 4,096 that stays the same for one salt and one option.
fn favour(salt: u64, option: impl std::hash::Hash) -> f64 {
    let mixed = (FxBuildHasher.hash_one(option) ^ salt).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    f64::from(1u32 << (4 * (mixed >> 62)))
}

fn is_among_interrupts(model: &Model, choose: &Choose) -> bool {
    let Some(&(Mark::Branch(branch), _)) = choose.branches.first() else { return false };
    matches!(model.choices[model.branches[branch].choice].kind, ChoiceKind::Interrupts | ChoiceKind::Rates)
}

impl Decide for Swarm {
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        self.work += 1 + chances.len() as u64 / 8;
        // Favourite interrupts would interrupt each other faster than they end.
        let salt = self.salt.filter(|_| !(self.is_past_horizon && is_among_interrupts(&walk.machine.model, choose)));
        let Some(salt) = salt else { return self.pick(chances.iter().copied()) };
        let branches = choose.branches.iter().zip(chances);
        self.pick(branches.map(|((mark, _), &chance)| if chance > 0.0 { favour(salt, mark) } else { 0.0 }))
    }

    fn value(&mut self, _: &Walk, _: usize, offer: &Offer) -> Value {
        match (offer, self.salt) {
            (Offer::Shown(value), _) => value.clone(),
            // Errors gather at the ends of a range.
            (Offer::Range(low, high), Some(_)) if self.dice.random() => {
                Value::Whole(if self.dice.random() { *low } else { *high })
            }
            (Offer::Range(low, high), _) => Value::Whole(self.dice.random_range(*low..=*high)),
            (Offer::Among(_, options), salt) => {
                let weight = |&(option, chance): &(i64, f64)| salt.map_or(chance, |salt| favour(salt, option));
                offer.get(self.pick(options.iter().map(weight)) as u64).0
            }
        }
    }
}
