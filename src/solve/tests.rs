//! Every method against exact fractions, and against the others.

use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Policy;
use crate::analysis::Usage;
use crate::chain::{Chain, Outline, OutlineArc};
use crate::job::Job;
use crate::machine::Mark;

const STEPS: usize = 4;

/// For each state, its arcs: the step, the target unless it is the exit, and a whole weight.
type Weights = Vec<Vec<(u32, Option<u32>, u64)>>;

/// A line of states with random jumps, some of them `rarity` times less likely than others.
fn random(dice: &mut ChaCha8Rng, states: u32, jumps: usize, rarity: u64) -> Weights {
    let row = |state: u32| {
        let onward = (state + 1 < states).then_some(state + 1);
        let targets: Vec<_> =
            (0..dice.random_range(0..=jumps)).map(|_| Some(dice.random_range(1..states))).chain([onward]).collect();
        let arc = |target| {
            (
                dice.random_range(0..STEPS as u32),
                target,
                dice.random_range(1..10) * if dice.random_bool(0.5) { rarity } else { 1 },
            )
        };
        targets.into_iter().map(arc).collect()
    };
    (0..states).map(row).collect()
}

fn chain(weights: &Weights) -> Chain {
    let row = |row: &Vec<(u32, Option<u32>, u64)>| {
        let total: u64 = row.iter().map(|arc| arc.2).sum();
        row.iter().map(|&(step, target, weight)| OutlineArc(Some(step), target, weight as f64 / total as f64)).collect()
    };
    Outline(weights.iter().map(row).collect()).chain(&[0.0; STEPS])
}

/// The start's expected reward by Gauss-Jordan elimination in fractions. A `stop` step ends the use.
fn exact(weights: &Weights, reward: impl Fn(u32) -> bool, stop: Option<u32>) -> f64 {
    let size = weights.len();
    let mut rows = vec![vec![BigRational::zero(); size + 1]; size];
    for (state, arcs) in weights.iter().enumerate() {
        rows[state][state] = BigRational::one();
        for &(step, target, weight) in arcs {
            let probability = BigRational::new(weight.into(), arcs.iter().map(|arc| arc.2).sum::<u64>().into());
            if reward(step) {
                rows[state][size] += &probability;
            }
            if let Some(target) = target.filter(|_| stop != Some(step)) {
                rows[state][target as usize] -= probability;
            }
        }
    }
    while let Some(pivot) = rows.pop_if(|pivot| !pivot[1..size].iter().all(Zero::is_zero) && pivot[0].is_zero()) {
        let column = rows.len();
        for row in &mut rows {
            let factor = &row[column] / &pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(entry, by)| *entry -= &factor * by);
        }
    }
    (&rows[0][size] / &rows[0][0]).to_f64().unwrap()
}

#[test]
fn each_method_agrees_with_fractions() {
    let (mut dice, job) = (ChaCha8Rng::seed_from_u64(1), Job::default());
    for case in 0..24 {
        let rarity = if case % 2 == 0 { 1 } else { 1_000_000_000 };
        let weights = random(&mut dice, 3 + case / 2, 3, rarity);
        let chain = chain(&weights);
        let expected: Vec<_> = (0..STEPS as u32)
            .map(|step| [None, Some(step)].map(|stop| exact(&weights, |taken| taken == step, stop)))
            .collect();
        for policy in [Policy::Fastest, Policy::Frontal, Policy::Iterative] {
            let usage = Usage::with(&chain, policy, &|_| true, &job).unwrap();
            for (step, expected) in expected.iter().enumerate() {
                let mark = Mark::Step(step as u32);
                for (figure, expected) in [Some(usage.count(mark)), usage.occurrence(mark)].into_iter().zip(expected) {
                    // Iterating may give up on a stiff chain, but what it gives must be within its bound.
                    match figure.filter(|figure| figure.known().is_some()) {
                        Some(figure) => assert!(
                            (figure.estimate() - expected).abs() <= expected * (1e-13 + figure.relative_error()),
                            "case {case}, {policy:?}: {figure:?}, not {expected}"
                        ),
                        None => assert!(policy == Policy::Iterative && rarity > 1, "case {case}, {policy:?}"),
                    }
                }
            }
        }
    }
}

#[test]
fn the_methods_agree_where_fronts_are_large() {
    let (mut dice, job) = (ChaCha8Rng::seed_from_u64(2), Job::default());
    let mut weights = random(&mut dice, 700, 5, 1);
    weights.iter_mut().step_by(20).for_each(|row| row.push((0, None, 1)));
    let chain = chain(&weights);
    let [frontal, iterative] =
        [Policy::Frontal, Policy::Iterative].map(|policy| Usage::with(&chain, policy, &|_| true, &job).unwrap());
    assert!(iterative.iterative && !frontal.iterative);
    let figures = |usage: &Usage| {
        let steps =
            (0..STEPS as u32).map(Mark::Step).flat_map(|mark| [usage.count(mark), usage.occurrence(mark).unwrap()]);
        steps.chain([usage.mean, usage.variance]).collect::<Vec<_>>()
    };
    for (exact, bounded) in figures(&frontal).into_iter().zip(figures(&iterative)) {
        let (exact, near) = (exact.known().unwrap(), bounded.known().unwrap());
        assert!((near / exact - 1.0).abs() <= 1e-13 + bounded.relative_error(), "{bounded:?}, not {exact}");
    }
}
