//! Follows known moves on a machine, and gives steps concrete values that do not depend on the operands taken.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::tree::Move;
use super::union::Union;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{Chances, Choose, Decide, Label, Mark, Offer, Terms, Value, Walk};
use crate::model::{Model, Product};
use crate::sample::arguments::{Values, concrete_argument};
use crate::sample::random::{Dice, Purpose};
use crate::suite::Argument;

/// The concrete values of one sequence of steps: a test's own, or an operand's.
///
/// A value follows from the sequence's key, its partition and how often the sequence has drawn that partition.
/// The operands of a fragment share their key, so each draws the value that the steps after them repeat.
pub(super) struct Draws {
    key: u64,
    /// The fragments that the sequence has passed.
    fragments: u64,
    /// For each kind of draw, the number of its latest one, from 0.
    drawn: HashMap<u64, u64>,
}

fn mix(key: u64, with: u64) -> u64 {
    xxh3_64_with_seed(&with.to_le_bytes(), key)
}

impl Draws {
    pub(super) fn of_test(seed: u64, number: u64) -> Draws {
        Draws::new(mix(seed, number))
    }

    pub(super) fn new(key: u64) -> Draws {
        Draws { key, fragments: 0, drawn: HashMap::new() }
    }

    /// The key of the operands of the next fragment.
    pub(super) fn fragment(&mut self) -> u64 {
        self.fragments += 1;
        mix(!self.key, self.fragments)
    }

    /// Takes the step that the walk stands at, with the label's values if it can show them.
    pub(super) fn take<'m>(
        &mut self,
        walk: &mut Walk,
        label: &Label,
        model: &'m Model,
    ) -> Result<Option<Vec<Argument<'m>>>, Diagnostic> {
        let Some(step) = walk.step().filter(|step| step.kind == label.step) else { return Ok(None) };
        let mut args = Vec::new();
        let mut given = ValuesOf { label, possible: true };
        let shown = walk.take_step(step, &mut given, |walk, placeholder, value| {
            let partition = if let Value::Partition { pool, symbol } = *value {
                mix(pool.raw().into(), symbol.raw().into())
            } else {
                0
            };
            let kind = mix(partition, placeholder.source.drawn().is_some().into());
            let count = self.drawn.entry(kind).and_modify(|count| *count += 1).or_default();
            let mut values =
                Values::Random(Dice::new(mix(mix(self.key, kind), *count), 0, Purpose::Values), Default::default());
            // TODO(strategies): carried values, ranges and unique names.
            let Argument { partition, value, wildcard, .. } =
                concrete_argument(walk, (0, args.len()), value, &mut values)?;
            let name = model.steps[label.step].parameters[args.len()].0.as_str().into();
            args.push(Argument {
                name,
                partition: partition.map(|name| name.into_owned().into()),
                value,
                wildcard,
                ..Argument::default()
            });
            Ok(())
        })?;
        Ok(if given.possible && shown == *label { Some(args) } else { None })
    }
}

/// Decides the values of one step as a label has them.
pub(super) struct ValuesOf<'l> {
    pub label: &'l Label,
    pub possible: bool,
}

impl Decide for ValuesOf<'_> {
    fn branch(&mut self, _: &Walk, _: &Choose, _: &[f64]) -> usize {
        0
    }

    fn value(&mut self, _: &Walk, index: usize, offer: &Offer) -> Value {
        let value = &self.label.values[index];
        self.possible &= offer.chance(value) > 0.0;
        if self.possible { value.clone() } else { offer.get(0).0 }
    }
}

/// The chances of a choice of the union machine.
///
/// It weighs branches together that no product has together, and may fail where none does. Then each that is
/// enabled by itself counts as certain.
pub(super) fn chances(walk: &Walk, choose: &Choose) -> Chances {
    let machine = walk.machine;
    let mut chances = Chances::new();
    if machine.chances(walk.node, choose, &walk.data, &mut chances).is_ok() {
        return chances;
    }
    let enabled = |terms: &Terms| {
        let weight = terms.weight.as_ref().map(|weight| weight.value(&machine.model, &walk.data));
        terms.allow(&machine.model, &walk.data) == Ok(true)
            && weight.is_none_or(|found| found.is_ok_and(|weight| weight > 0.into()))
    };
    choose.weights.terms.iter().map(|terms| f64::from(u8::from(enabled(terms)))).collect()
}

/// Runs on to the next step by exactly these marks, if it can.
pub(super) fn pass(walk: &mut Walk, marks: &[Mark]) -> Option<()> {
    walk.marks.clear();
    while let Some(choose) = walk.settle().ok()? {
        let wanted = marks.get(walk.marks.len())?;
        let index = choose.branches.iter().position(|(mark, _)| mark == wanted)?;
        if chances(walk, choose)[index] <= 0.0 {
            return None;
        }
        walk.take_branch(choose.branches[index]);
    }
    let passed = std::mem::take(&mut walk.marks);
    if passed == marks { Some(()) } else { None }
}

/// A use of one product's machine, as moves of the union machine on which `walk` starts.
pub(super) fn translate(
    union: &Union,
    mut walk: Walk,
    product: &Product,
    marks: &[Mark],
    labels: &[Label],
) -> Option<Vec<Move>> {
    let mut marks = marks.iter().filter(|mark| !matches!(mark, Mark::Step(_)));
    let mut labels = labels.iter();
    let mut moves = Vec::new();
    let mut label = None;
    loop {
        let mut matched = 0;
        loop {
            let choice = walk.settle().ok()?;
            for mark in walk.marks[matched..].iter().filter(|mark| !union.hides(**mark)) {
                if marks.next() != Some(mark) {
                    return None;
                }
            }
            matched = walk.marks.len();
            let Some(choose) = choice else { break };
            let next = marks.clone().next();
            let fits = |mark: Mark| if union.hides(mark) { union.allows(product, mark) } else { Some(&mark) == next };
            walk.take_branch(*choose.branches.iter().find(|(mark, _)| fits(*mark))?);
        }
        moves.push(Move { label, marks: std::mem::take(&mut walk.marks) });
        let Some(step) = walk.step() else { return Some(moves) };
        let hidden = Label { step: step.kind, ..Label::default() };
        let next = if union.hides(Mark::Step(step.kind)) { &hidden } else { labels.next()? };
        if next.step != step.kind {
            return None;
        }
        let mut given = ValuesOf { label: next, possible: true };
        label = Some(walk.take_step(step, &mut given, |_, _, _| Ok(())).ok()?);
        walk.marks.clear();
    }
}

/// The point that a walk stands at, and the data that can still matter there.
pub(super) fn state(walk: &Walk) -> Vec<u64> {
    let mut key = Vec::new();
    walk.pack(&mut key);
    key
}

/// Whether two walks have the same future, concrete values included.
pub(super) fn meet(one: &Walk, other: &Walk) -> bool {
    let key = state(one);
    key == state(other)
        && one.machine.packing().live(&key).all(|(slot, _)| one.data.concrete[slot] == other.data.concrete[slot])
}
