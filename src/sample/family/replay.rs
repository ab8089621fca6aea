//! Follows known moves on a machine.

use super::tree::Move;
use super::union::Union;
use crate::machine::{Chances, Choose, Decide, Label, Mark, Offer, Terms, UNSET, Value, Walk};
use crate::model::{Product, VariableId};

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
        let hidden = step.label();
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

/// Whether two walks have the same future, concrete and carried values included.
pub(super) fn meet(one: &Walk, other: &Walk) -> bool {
    let key = state(one);
    let packing = one.machine.packing();
    let mut live = packing.live(&key).map(|(slot, _)| slot).chain(packing.carried(one.node).iter().copied());
    // A carried variable with its initial value has a value and no datum.
    let is_set = |walk: &Walk, slot: VariableId| walk.data.values.get(slot).map(|&value| value != UNSET);
    key == state(other)
        && live.all(|slot| {
            one.data.concrete[slot] == other.data.concrete[slot] && is_set(one, slot) == is_set(other, slot)
        })
}
