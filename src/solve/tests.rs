//! Every method against exact fractions, against a dense inverse, and against the others.

use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::block::Block;
use super::rows::Rows;
use super::{Accuracy, Passage, Policy, Solver, is_cut};
use crate::analysis::Usage;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, EXIT, Memory, StepArc, StepChain};
use crate::machine::Mark;
use crate::model::{RequirementId, StepId};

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
        row.iter().map(|&(step, target, weight)| StepArc(Some(step), target, weight as f64 / total as f64)).collect()
    };
    let steps = weights.iter().flatten().map(|arc| arc.0 as usize + 1).fold(STEPS, usize::max);
    StepChain(weights.iter().map(row).collect()).chain(&vec![0.0; steps])
}

fn usage<'c>(chain: &'c Chain, policy: Policy, job: &'c Job) -> Usage<'c> {
    Usage::with(Solver::new(chain, policy, job).unwrap(), &|_| true).unwrap()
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
            for (entry, by) in row.iter_mut().zip(&pivot) {
                *entry -= &factor * by;
            }
        }
    }
    (&rows[0][size] / &rows[0][0]).to_f64().unwrap()
}

#[test]
fn each_method_agrees_with_fractions() {
    let mut dice = ChaCha8Rng::seed_from_u64(1);
    let job = Job::default();
    for case in 0..24 {
        let rarity = if case % 2 == 0 { 1 } else { 1_000_000_000 };
        let weights = random(&mut dice, 3 + case / 2, 3, rarity);
        let chain = chain(&weights);
        let expected: Vec<_> = (0..STEPS as u32)
            .map(|step| [None, Some(step)].map(|stop| exact(&weights, |taken| taken == step, stop)))
            .collect();
        for policy in [Policy::Fastest, Policy::Frontal, Policy::Iterative] {
            let usage = usage(&chain, policy, &job);
            for (step, expected) in expected.iter().enumerate() {
                let mark = Mark::Step(StepId::new(step));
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
    let mut dice = ChaCha8Rng::seed_from_u64(2);
    let job = Job::default();
    let mut weights = random(&mut dice, 700, 5, 1);
    for row in weights.iter_mut().step_by(20) {
        row.push((0, None, 1));
    }
    let chain = chain(&weights);
    let [frontal, iterative] = [Policy::Frontal, Policy::Iterative].map(|policy| usage(&chain, policy, &job));
    assert!(iterative.iterative && !frontal.iterative);
    let figures = |usage: &Usage| {
        let steps = (0..STEPS)
            .map(StepId::new)
            .map(Mark::Step)
            .flat_map(|mark| [usage.count(mark), usage.occurrence(mark).unwrap()]);
        steps.chain([usage.mean, usage.variance]).collect::<Vec<_>>()
    };
    for (exact, bounded) in figures(&frontal).into_iter().zip(figures(&iterative)) {
        let exact = exact.known().unwrap();
        let near = bounded.known().unwrap();
        assert!((near / exact - 1.0).abs() <= 1e-13 + bounded.relative_error(), "{bounded:?}, not {exact}");
    }
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Most states lead to most others.
    Dense,
    /// A loop of stretches that can be skipped, with a step of its own on each arc.
    Looping,
    /// Loops one after another, which share their steps.
    Serial,
    /// A step of its own leads to each state, as in a model that was learned.
    Site,
    /// Clusters with one way in 1e12 to another, and one in 1e15 to the exit.
    NearlySingular,
    /// A loop in which going on has one chance in 1e9, so that far states are reached with less than 1e-200.
    Steep,
}

const SHAPES: [Shape; 6] =
    [Shape::Dense, Shape::Looping, Shape::Serial, Shape::Site, Shape::NearlySingular, Shape::Steep];

/// Some arcs also get a requirement before their step or after it, and some get it twice.
fn shaped(shape: Shape, dice: &mut ChaCha8Rng) -> Chain {
    let states: u32 = if matches!(shape, Shape::Steep) { 26 } else { dice.random_range(24..48) };
    let mut weights: Weights = Vec::new();
    for state in 0..states {
        let onward = (state + 1 < states).then_some(state + 1);
        let any = 1..states;
        let mut row = vec![(state + 1, onward, dice.random_range(1..10))];
        match shape {
            Shape::Dense => {
                for target in any {
                    if dice.random_bool(0.7) {
                        row.push((dice.random_range(0..8), Some(target), dice.random_range(1..1000)));
                    }
                }
            }
            Shape::Looping => {
                let skip = state + dice.random_range(2..4);
                row.push((states + state + 1, Some(if skip < states { skip } else { 1 }), dice.random_range(1..10)));
            }
            Shape::Serial => {
                row[0].0 = state % 20;
                row.push((dice.random_range(0..20), Some(dice.random_range((state / 8 * 8).max(1)..=state.max(1))), 5));
            }
            Shape::Site => {
                for _ in 0..dice.random_range(1..6) {
                    let target = dice.random_range(any.clone());
                    row.push((target, Some(target), dice.random_range(1..100)));
                }
            }
            Shape::NearlySingular => {
                for _ in 0..4 {
                    let target = dice.random_range(any.clone());
                    row.push((target, Some(target), if target / 8 == state / 8 { 10u64.pow(15) } else { 1000 }));
                }
                row.push((0, Some((state / 8 * 8).max(1)), 10u64.pow(15)));
            }
            Shape::Steep => row.extend([(0, Some(1), 5_000_000_000), (0, None, 5_000_000_000)]),
        }
        weights.push(row);
    }
    let mut chain = chain(&weights);
    for path in &mut chain.paths {
        let mut marks = path.to_vec();
        while dice.random_bool(0.3) {
            marks.insert(
                dice.random_range(0..=marks.len()),
                Mark::Requirement(RequirementId::from_raw(dice.random_range(0..4))),
            );
        }
        *path = marks.into();
    }
    chain
}

/// (I − Q)⁻¹ without the arcs that are cut, by Gauss-Jordan elimination with each pivot as a sum.
fn dense_inverse(chain: &Chain, cut: &[Mark]) -> Vec<Vec<f64>> {
    // A row is Q's, then the exit, then the identity's.
    let size = chain.states();
    let mut rows = vec![vec![0.0; 2 * size + 1]; size];
    for (state, row) in rows.iter_mut().enumerate() {
        row[size + 1 + state] = 1.0;
        for arc in chain.from(state as u32) {
            let leaves = arc.target == EXIT || chain.marks(arc).iter().any(|mark| cut.contains(mark));
            row[if leaves { size } else { arc.target as usize }] += chain.probability(arc);
        }
    }
    for pivot in 0..size {
        rows[pivot][pivot] = 0.0;
        let total: f64 = rows[pivot][..=size].iter().sum();
        rows[pivot] = rows[pivot].iter().map(|value| value / total).collect();
        let source = rows[pivot].clone();
        for row in rows.iter_mut().filter(|row| row[pivot] > 0.0) {
            let factor = std::mem::take(&mut row[pivot]);
            for (value, added) in row.iter_mut().zip(&source) {
                *value += factor * added;
            }
        }
    }
    rows.into_iter().map(|row| row[size + 1..].to_vec()).collect()
}

/// What to expect from a state, given its row of the inverse.
fn expected(chain: &Chain, visits: &[f64], reward: impl Fn(&Arc) -> f64) -> f64 {
    let per_visit = |state: u32| chain.from(state).iter().map(|arc| chain.probability(arc) * reward(arc)).sum::<f64>();
    (0..).zip(visits).map(|(state, visits)| visits * per_visit(state)).sum()
}

fn marks_of(chain: &Chain) -> Vec<Mark> {
    let marks: std::collections::BTreeSet<Mark> =
        chain.arcs().iter().flat_map(|arc| chain.marks(arc)).copied().collect();
    marks.into_iter().collect()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, slack: f64, what: &str) {
    assert!((found - expected).abs() <= 1e-12 * expected + slack, "{what}: {found:e} is not {expected:e}");
}

#[test]
fn each_method_agrees_with_a_dense_inverse_both_ways_whatever_is_cut() {
    let mut dice = ChaCha8Rng::seed_from_u64(3);
    let job = Job::default();
    let mut iterated = 0;
    for shape in SHAPES.repeat(3) {
        let chain = shaped(shape, &mut dice);
        let marks = marks_of(&chain);
        for count in [0, 1, 3] {
            let cut: Vec<Mark> = (0..count).map(|_| marks[dice.random_range(0..marks.len())]).collect();
            let inverse = dense_inverse(&chain, &cut);
            let inflow: Vec<f64> = (0..chain.states()).map(|state| f64::from(state % 7 == 0)).collect();
            let reward = |arc: &Arc| f64::from(chain.move_of(arc).is_multiple_of(5));
            for policy in [Policy::Fastest, Policy::Frontal, Policy::Iterative] {
                let solver = Solver::new(&chain, policy, &job).unwrap();
                let what = format!("{shape:?}, {policy:?}, {cut:?}");
                let visits = solver.visits(inflow.clone(), &cut, 0.0).unwrap();
                let rewards = solver.rewards(0..chain.components(), &cut, reward).unwrap();
                // The error is the residual times the inverse, and elimination leaves no residual.
                assert!(policy == Policy::Iterative || (visits.residual.is_empty() && rewards.residual.is_empty()));
                iterated += usize::from(!visits.residual.is_empty() && visits.residual.iter().all(|r| *r < 1e-9));
                for state in 0..chain.states() {
                    let entering = |from: &[f64]| from.iter().zip(&inverse).map(|(from, row)| from * row[state]).sum();
                    assert_near(visits.values[state], entering(&inflow), entering(&visits.residual), &what);
                    let slack = inverse[state].iter().zip(&rewards.residual).map(|(visits, r)| visits * r).sum();
                    assert_near(rewards.values[state], expected(&chain, &inverse[state], reward), slack, &what);
                }
            }
        }
    }
    assert!(iterated >= 40, "iterating converged in only {iterated} cases");
}

#[test]
fn each_way_to_an_occurrence_agrees_with_a_dense_inverse() {
    let mut dice = ChaCha8Rng::seed_from_u64(4);
    let job = Job::default();
    let mut least = 1.0f64;
    let mut spreads = 0;
    for shape in SHAPES.repeat(2) {
        let chain = shaped(shape, &mut dice);
        let marks = marks_of(&chain);
        let usages = [Policy::Fastest, Policy::Frontal, Policy::Iterative].map(|policy| usage(&chain, policy, &job));
        let passages = Solver::new(&chain, Policy::Fastest, &job).unwrap().passages(&marks, f64::INFINITY).unwrap();
        let solver = Solver::new(&chain, Policy::Fastest, &job).unwrap();
        let side_by_side = solver.side_by_side(&marks);
        let spread = solver.spread(&marks, Accuracy { relative: 1e-13, most_steps: 1e4 }, 2e6);
        for (index, (&mark, passage)) in marks.iter().zip(passages).enumerate() {
            let visits = &dense_inverse(&chain, &[mark])[0];
            let what = format!("{shape:?}, {mark:?}");
            let occurrence = expected(&chain, visits, |arc| f64::from(is_cut(&chain, arc, &[mark])));
            least = least.min(occurrence);
            let steps = expected(&chain, visits, |arc| Passage::steps_along(chain.marks(arc), mark));
            spreads += usize::from(spread[index].is_some());
            for passage in
                [passage, side_by_side[index].unwrap()].into_iter().chain(spread[index].map(|(found, _)| found))
            {
                assert_near(passage.probability, occurrence, 0.0, &what);
                assert_near(passage.steps, steps, 0.0, &what);
            }
            for usage in &usages[..2] {
                assert_near(usage.occurrence(mark).unwrap().known().unwrap(), occurrence, 0.0, &what);
                assert_near(usage.occurrence_of_any(&[mark]).unwrap().known().unwrap(), occurrence, 0.0, &what);
                let sought = crate::chain::Sought::new([crate::chain::Landmark::of(vec![mark])], None);
                assert_near(usage.reach(sought).unwrap().mass(), occurrence, 0.0, &what);
            }
            if let Some(figure) = usages[2].occurrence(mark).filter(|figure| figure.known().is_some()) {
                assert_near(figure.estimate(), occurrence, occurrence * figure.relative_error(), &what);
            }
        }
    }
    assert!(least > 0.0 && least < 1e-200, "{least:e}");
    assert!(spreads >= 100, "spreading found only {spreads}");
}

/// A loop of steps that can each be skipped. The exit has half of the chance at its end.
fn optional_steps(steps: u32, taken: u64, skipped: u64) -> Chain {
    let mut weights = vec![vec![(0, Some(1), 1)]];
    for step in 1..=steps {
        let state = 2 * step - 1;
        weights.push(vec![(step, Some(state + 1), taken), (0, Some(state + 2), skipped)]);
        weights.push(vec![(0, Some(state + 2), 1)]);
    }
    weights.push(vec![(0, Some(1), 1), (0, None, 1)]);
    chain(&weights)
}

#[test]
fn a_cut_makes_no_component_dearer() {
    let chain = optional_steps(40, 1, 1);
    let memory = Memory::of("this", 1 << 20);
    let mut block = Block::new(&memory);
    let mut rows = Rows::new(&memory);
    let mut work = |cut: &[Mark]| rows.factor(block.load(&chain, chain.component(1), cut).unwrap(), None).unwrap();
    let whole = work(&[]);
    for step in 0..=40 {
        assert_eq!(work(&[Mark::Step(StepId::from_raw(step))]), whole, "step {step}");
    }
}

#[test]
fn halving_takes_little_more_than_in_proportion() {
    // Taken with p in each round, a step occurs with p + (1 − p)·x/2 = x.
    let job = Job::default();
    let p = 1e-12 / (1.0 + 1e-12);
    for steps in [64, 1024] {
        let chain = optional_steps(steps, 1, 10u64.pow(12));
        let marks: Vec<Mark> = (1..=steps).map(StepId::from_raw).map(Mark::Step).collect();
        let solver = Solver::new(&chain, Policy::Fastest, &job).unwrap();
        let allowed = 40.0 * chain.arcs().len() as f64 * f64::from(steps.ilog2());
        for passage in solver.passages(&marks, allowed).unwrap() {
            assert_near(passage.probability, 2.0 * p / (1.0 + p), 0.0, "a step");
        }
        assert!(solver.passages(&marks, allowed / 7.0).is_none());
    }
}

#[test]
fn with_too_little_memory_each_method_refuses_or_gives_way_to_another() {
    let mut dice = ChaCha8Rng::seed_from_u64(5);
    let job = Job::default();
    let mut weights = random(&mut dice, 400, 6, 1);
    for row in weights.iter_mut().step_by(20) {
        row.push((0, None, 1));
    }
    for (chain, policy, iterates) in [
        (optional_steps(200, 1, 1), Policy::Fastest, false),
        (chain(&weights), Policy::Frontal, true),
        (chain(&weights), Policy::Iterative, true),
    ] {
        let mean = usage(&chain, Policy::Exact, &job).mean.estimate();
        let mut refused = 0;
        let mut iterated = 0;
        for power in 12..=24 {
            let memory = Memory::of("solving", 1 << power);
            match Solver::within(&chain, policy, &job, memory.clone()).and_then(|solver| Usage::with(solver, &|_| true))
            {
                Ok(usage) => {
                    assert_near(usage.mean.known().unwrap(), mean, mean * usage.mean.relative_error(), "the mean");
                    iterated += usize::from(usage.iterative);
                }
                Err(refusal) => {
                    assert!(power < 22 && refusal.message().contains("of memory that it may have"), "{refusal}");
                    refused += 1;
                }
            }
            assert!(memory.claim(1 << power).is_ok(), "a claim was not given back");
        }
        assert!(refused >= 3 && (iterated > 0 || !iterates), "{policy:?}: {refused} refused, {iterated} iterated");
    }
}
