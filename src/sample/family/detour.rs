//! Searches for another variant's way through a fork, to the very state that the test goes on from.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::replay::{chances, state};
use super::tree::Move;
use super::union::{Fork, Union};
use crate::machine::{Label, Mark, Offer, StepOp, Value, Walk};
use crate::model::Product;

/// The paths that one search may open. Past them the variant gets no operand here.
const BUDGET: usize = 20_000;
/// The numbers of a range that are tried, beside its last and the one that is wanted in the end.
const NUMBERS: u64 = 16;

/// The likeliest moves by which `product` takes `way` from the fork's hidden step and gets to where `goal` stands.
pub fn find(union: &Union, fork: &Fork, way: Mark, product: &Product, start: &Walk, goal: &Walk) -> Option<Vec<Move>> {
    let (wanted, mut seen) = (state(goal), HashSet::new());
    let (mut paths, mut queue) =
        (vec![Some((start.clone(), Vec::<Move>::new(), 0.0))], BinaryHeap::from([Reverse((0, 0))]));
    while let Some(Reverse((_, index))) = queue.pop().filter(|_| paths.len() < BUDGET) {
        let (mut walk, mut moves, cost): (Walk, _, f64) = paths[index].take()?;
        let Ok(choice) = walk.settle() else { continue };
        let other_way =
            |mark: Mark| moves.len() == 1 && mark != way && fork.ways.iter().any(|(known, _)| *known == mark);
        if walk.marks.iter().any(|&mark| other_way(mark) || !union.allows(product, mark)) {
            continue;
        }
        if let Some(latest) = moves.last_mut() {
            latest.marks.append(&mut walk.marks);
            match state(&walk) {
                now if now == wanted => return Some(moves),
                now if !seen.insert(now.clone()) => continue,
                _ => {}
            }
        }
        let onward: Vec<(Walk, Option<Label>, f64)> = match (choice, walk.step()) {
            (Some(choose), _) => {
                let take = |(branch, chance): (&(Mark, _), f64)| {
                    let mut taken = walk.clone();
                    taken.take_branch(*branch);
                    (taken, None, chance)
                };
                choose
                    .branches
                    .iter()
                    .zip(chances(&walk, choose))
                    .filter(|(_, chance)| *chance > 0.0)
                    .map(take)
                    .collect()
            }
            (None, Some(step)) if moves.is_empty() || fork.inside[step.kind.index()] => ways_to_take(walk, step, goal),
            _ => vec![],
        };
        for (walk, label, chance) in onward {
            let (mut moves, cost) = (moves.clone(), cost - libm::log(chance).min(0.0));
            moves.extend(label.map(|label| Move { label: Some(label), marks: vec![] }));
            // Floats that are not negative are in the order of their bits.
            queue.push(Reverse((cost.abs().to_bits(), paths.len())));
            paths.push(Some((walk, moves, cost)));
        }
    }
    None
}

/// The walk after the step, for each choice of its values.
fn ways_to_take<'m>(walk: Walk<'m>, step: &StepOp, goal: &Walk) -> Vec<(Walk<'m>, Option<Label>, f64)> {
    let mut ways = vec![(walk, Label { step: step.kind, ..Label::default() }, 1.0)];
    for placeholder in &step.placeholders {
        for (walk, label, chance) in std::mem::take(&mut ways) {
            let Ok(offer) = walk.machine.offer(walk.node, placeholder, &walk.data) else { continue };
            let values: Vec<Value> = match (&offer, placeholder.source.drawn()) {
                (Offer::Range(_, high), Some(variable)) if offer.count() > NUMBERS.into() => {
                    let special = [*high, goal.data.values[variable]].map(Value::Whole);
                    (0..NUMBERS).map(|index| offer.get(index).0).chain(special).collect()
                }
                _ => (0..offer.count() as u64).map(|index| offer.get(index).0).collect(),
            };
            for value in values.into_iter().filter(|value| offer.chance(value) > 0.0) {
                let (mut walk, mut label, chance) = (walk.clone(), label.clone(), chance * offer.chance(&value));
                walk.data.draw(placeholder, &value);
                label.values.push(value);
                ways.push((walk, label, chance));
            }
        }
        ways.sort_by(|a, b| b.2.total_cmp(&a.2));
        ways.truncate(BUDGET / 20);
    }
    let leave = |(mut walk, label, chance): (Walk<'m>, Label, f64)| {
        walk.node = step.next;
        (walk, Some(label), chance)
    };
    ways.into_iter().map(leave).collect()
}
