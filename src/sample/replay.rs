//! The sliced machine as a source of paths, and their replay on the full one.

use super::random::Dice;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain};
use crate::machine::{Choose, Decide, Machine, Mark, Offer, Script, Value, Walk};

/// Follows a script, and finds a value for each placeholder that the script left out.
pub(super) struct Replay {
    script: Script,
    /// These draw such a value. Without them, it is the likeliest.
    dice: Option<Dice>,
    /// How many of the walk's marks have been searched for steps, and how many steps were among them.
    marks: usize,
    steps: usize,
}

impl Replay {
    pub(super) fn new(script: Script) -> Replay {
        Replay { script, dice: None, marks: 0, steps: 0 }
    }

    pub(super) fn drawing(script: Script, dice: Dice) -> Replay {
        Replay { dice: Some(dice), ..Replay::new(script) }
    }
}

impl Decide for Replay {
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        self.script.branch(walk, choose, chances)
    }

    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value {
        self.steps += walk.marks[self.marks..].iter().filter(|mark| matches!(mark, Mark::Step(_))).count();
        self.marks = walk.marks.len();
        let scripted = self.script.labels.get(self.steps).and_then(|label| label.values.get(index));
        match (scripted, offer) {
            (Some(value), _) if offer.chance(value) > 0.0 => value.clone(),
            _ if let Some(dice) = &mut self.dice => dice.draw(offer),
            (_, Offer::Among(_, options)) => {
                let likeliest = (0..options.len()).rev().max_by(|&a, &b| options[a].1.total_cmp(&options[b].1));
                offer.get(likeliest.unwrap_or(0) as u64).0
            }
            _ => offer.get(0).0,
        }
    }
}

/// The machine without the data that is only stored and shown.
pub(super) fn sliced(machine: &Machine) -> Result<Machine, Diagnostic> {
    Machine::new(machine.model.clone(), machine.binding.for_figures()).map_err(first)
}

pub fn chain_if_it_fits(machine: &Machine, job: &Job) -> Result<Option<Chain>, Diagnostic> {
    match Chain::build(machine, job) {
        Ok((chain, _)) => Ok(Some(chain)),
        // A job that is cancelled ends so too.
        Err(BuildError::TooLarge(_)) => job.progress.advance(0).map(|()| None),
        Err(error) => Err(first(error.into())),
    }
}

fn first(mut errors: Vec<Diagnostic>) -> Diagnostic {
    errors.swap_remove(0)
}
