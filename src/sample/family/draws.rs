//! Gives steps concrete values that do not depend on the operands taken.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::captures::CaptureName;
use super::replay::ValuesOf;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{BoundPartition, Datum, Label, Value, Walk};
use crate::model::{Literal, Model, Source};
use crate::sample::UniqueNames;
use crate::sample::arguments::{Values, concrete_argument};
use crate::sample::random::{Dice, Purpose};
use crate::suite::{Argument, Reference};

/// The operands of a family test share unique values, so these are told apart by a hash and not by a count.
const UNIQUE_VALUES: u64 = 10_000_000_000;

/// The concrete values of one sequence of steps: a test's own, or an operand's.
///
/// A value follows from the sequence's key, its partition and how often the sequence has drawn that partition.
/// The operands of a fragment share their key, so each draws the value that the steps after them repeat.
#[derive(Clone)]
pub(super) struct Draws {
    key: u64,
    /// The fragments that the sequence has passed.
    fragments: u64,
    /// For each kind of draw, the number of its latest one, from 0.
    drawn: HashMap<u64, u64>,
    names: UniqueNames,
}

/// A step's arguments, and what went into them.
#[derive(Default)]
pub(super) struct Taken<'m> {
    pub args: Vec<Argument<'m>>,
    /// In the order in which they were drawn.
    pub values: Vec<Literal>,
    /// The place of each capture among the arguments, and its name.
    pub captures: Vec<(usize, CaptureName)>,
    /// What the step takes, and what it costs.
    pub times: (Option<f64>, Option<f64>),
}

/// What references are to call the capture that has this place and this name.
pub(super) type Naming<'n> = &'n dyn Fn(usize, CaptureName) -> Reference;

fn mix(key: u64, with: u64) -> u64 {
    xxh3_64_with_seed(&with.to_le_bytes(), key)
}

impl Draws {
    /// `tag` is that of the family suite.
    pub(super) fn of_test(seed: u64, number: u64, tag: &str) -> Draws {
        Draws { key: mix(seed, number), fragments: 0, drawn: HashMap::new(), names: UniqueNames::new(number, "f", tag) }
    }

    /// Those of each operand of the next fragment.
    pub(super) fn fragment(&mut self) -> Draws {
        self.fragments += 1;
        Draws { key: mix(!self.key, self.fragments), fragments: 0, drawn: HashMap::new(), names: self.names.clone() }
    }

    /// The key of the next draw of this kind.
    fn next(&mut self, kind: u64) -> u64 {
        mix(mix(self.key, kind), *self.drawn.entry(kind).and_modify(|count| *count += 1).or_default())
    }

    /// Takes the step that the walk stands at, with the label's values if it can show them.
    pub(super) fn take<'m>(
        &mut self,
        walk: &mut Walk,
        label: &Label,
        model: &'m Model,
        naming: Naming,
    ) -> Result<Option<Taken<'m>>, Diagnostic> {
        let Some(step) = walk.step().filter(|step| step.is(label)) else { return Ok(None) };
        let mut taken = Taken::default();
        let mut given = ValuesOf { label, possible: true };
        let shown = walk.take_step(step, &mut given, |walk, placeholder, value| {
            let place = taken.args.len();
            let partition = if let Value::Partition { pool, symbol } = *value {
                mix(pool.raw().into(), symbol.raw().into())
            } else {
                0
            };
            let key = self.next(mix(partition, placeholder.source.drawn().is_some().into()));
            let (mut dice, mut names) = (Dice::new(key, 0, Purpose::Values), self.names.clone());
            names.count = key % UNIQUE_VALUES;
            let mut draw = |partition: &BoundPartition| {
                let value = dice.concrete(partition, &mut names);
                taken.values.push(value.clone());
                value
            };
            let (machine, node, mut values) = (walk.machine, walk.node, Values::Given(&mut draw));
            let argument = concrete_argument(walk, (0, place), value, &mut |it| values.of(node, machine, it))?;
            if let Source::Into(target) = &placeholder.source {
                let variable = walk.machine.source_of(target, &walk.data).map_or(u64::MAX, |id| id.raw().into());
                let name = self.next(!variable) as CaptureName;
                let Reference { step, arg } = naming(place, name);
                walk.machine.capture(placeholder, &mut walk.data, || Datum::Said { step, arg: arg.into() });
                taken.captures.push((place, name));
            }
            taken.args.push(renamed(argument, &model.steps[label.step].parameters[place].0));
            Ok(())
        })?;
        if !given.possible || shown != *label {
            return Ok(None);
        }
        if let Some(time) = &step.time {
            taken.times = walk.machine.spent(time, &walk.data)?;
        }
        Ok(Some(taken))
    }
}

/// The walk's model may live less long than the one that has this name.
fn renamed<'m>(argument: Argument, name: &'m str) -> Argument<'m> {
    let Argument { name: _, partition, value, wildcard, formula, accepts, into, carried } = argument;
    let [partition, into] = [partition, into].map(|text| text.map(|text| text.into_owned().into()));
    Argument { name: name.into(), partition, value, wildcard, formula, accepts, into, carried }
}
