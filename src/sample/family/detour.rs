//! Searches for another variant's way through a fork, to the very state that the test goes on from.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::replay::{chances, state};
use super::tree::Move;
use super::union::{Fork, Union};
use crate::machine::{Choose, Label, Mark, Offer, StepOp, Value, Walk};
use crate::model::Product;

/// The paths that one search may open. Past them the variant gets no operand here.
const BUDGET: usize = 20_000;
/// The numbers of a range that are tried, beside its last and the one that is wanted in the end.
const NUMBERS: usize = 16;

/// A path that the search has yet to go on from.
struct Path<'m> {
    walk: Walk<'m>,
    moves: Vec<Move>,
    /// Minus the logarithm of its probability.
    cost: f64,
}

/// A walk after one more choice or step.
#[derive(Clone)]
struct Taken<'m> {
    walk: Walk<'m>,
    /// A choice has none.
    label: Option<Label>,
    chance: f64,
}

/// The likeliest moves by which `product` takes `way` from the fork's hidden step and gets to where `goal` stands.
pub(super) fn find(
    union: &Union,
    fork: &Fork,
    way: Mark,
    product: &Product,
    start: &Walk,
    goal: &Walk,
) -> Option<Vec<Move>> {
    let (wanted, lane) = (state(goal), start.step()?.attributes.lane);
    let mut seen = HashSet::new();
    // Concrete and carried values are compared once the moves are played.
    let mut start = start.clone();
    start.data.concrete.clear();
    // Dijkstra's search. The queue holds each path's cost, and its index among these.
    let mut paths = vec![Some(Path { walk: start, moves: vec![], cost: 0.0 })];
    let mut queue = BinaryHeap::from([Reverse((0, 0))]);
    while paths.len() < BUDGET {
        let Reverse((_, index)) = queue.pop()?;
        let Path { mut walk, mut moves, cost } = paths[index].take()?;
        let Ok(choice) = walk.settle() else { continue };
        let is_other_way =
            |mark: Mark| moves.len() == 1 && mark != way && fork.ways.iter().any(|(known, _)| *known == mark);
        if walk.marks.iter().any(|&mark| is_other_way(mark) || !union.allows(product, mark)) {
            continue;
        }
        if let Some(latest) = moves.last_mut() {
            latest.marks.append(&mut walk.marks);
            let now = state(&walk);
            if now == wanted {
                return Some(moves);
            }
            if !seen.insert(now) {
                continue;
            }
        }
        let onward = match (choice, walk.step()) {
            (Some(choose), _) => take_each_branch(&walk, choose),
            (None, Some(step)) if moves.is_empty() || fork.holds(lane, &step.label()) => take_step(walk, step, goal),
            _ => vec![],
        };
        for Taken { walk, label, chance } in onward {
            let mut moves = moves.clone();
            if label.is_some() {
                moves.push(Move { label, marks: vec![] });
            }
            let cost = cost - libm::log(chance).min(0.0);
            // Floats that are not negative are in the order of their bits.
            queue.push(Reverse((cost.abs().to_bits(), paths.len())));
            paths.push(Some(Path { walk, moves, cost }));
        }
    }
    None
}

fn take_each_branch<'m>(walk: &Walk<'m>, choose: &Choose) -> Vec<Taken<'m>> {
    let mut all = Vec::new();
    for (&branch, chance) in choose.branches.iter().zip(chances(walk, choose)) {
        if chance > 0.0 {
            let mut walk = walk.clone();
            walk.take_branch(branch);
            all.push(Taken { walk, label: None, chance });
        }
    }
    all
}

/// The walk after the step, for each of the likeliest choices of its values.
fn take_step<'m>(walk: Walk<'m>, step: &StepOp, goal: &Walk) -> Vec<Taken<'m>> {
    let mut all = vec![Taken { walk, label: Some(step.label()), chance: 1.0 }];
    for placeholder in &step.placeholders {
        for before in std::mem::take(&mut all) {
            let Ok(offer) = before.walk.machine.offer(before.walk.node, placeholder, &before.walk.data) else {
                continue;
            };
            let values: Vec<Value> = match (&offer, placeholder.source.drawn()) {
                (Offer::Range(_, high), Some(variable)) if offer.count() > NUMBERS as u128 => {
                    let special = [*high, goal.data.values[variable]].map(Value::Whole);
                    offer.values().take(NUMBERS).chain(special).collect()
                }
                _ => offer.values().collect(),
            };
            for value in values.into_iter().filter(|value| offer.chance(value) > 0.0) {
                let mut taken = before.clone();
                taken.chance *= offer.chance(&value);
                taken.walk.data.draw(placeholder, &value);
                if let Some(label) = &mut taken.label {
                    label.values.push(value);
                }
                all.push(taken);
            }
        }
        all.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        all.truncate(BUDGET / 20);
    }
    for taken in &mut all {
        taken.walk.node = step.next;
    }
    all
}
