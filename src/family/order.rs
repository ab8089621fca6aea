//! An order of the variants in which the decision diagram stays small.
//!
//! At any variant the diagram is as wide as the constraints that span it have states. In the order of the file,
//! a hundred rules from one variation to another would all be open at once.

use std::cmp::Reverse;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::base::ids::{TiVec, ti_vec};
use crate::model::{Family, Rule, VariantId};

/// A variation with more variants may be torn apart.
const WHOLE: usize = 8;
/// About how many constraints and blocks the annealing looks at, in all.
const EFFORT: usize = 12_000_000;

/// The variants of each cardinality and each rule.
fn constraints(family: &Family) -> Vec<Vec<VariantId>> {
    let bounded = family.variations.iter().filter(|one| one.least > 0 || one.most < one.variants.len());
    let sides = |rule: &Rule| family.variants_of(rule.left).chain(family.variants_of(rule.right));
    let mut constraints: Vec<Vec<VariantId>> = bounded.map(|one| one.variants.clone().collect()).collect();
    constraints.extend(family.rules.iter().map(|rule| sides(rule).collect()));
    constraints
}

/// Takes next the variant that leaves fewest constraints open, and among those the nearest to what was taken.
pub(super) fn greedy(family: &Family) -> Vec<VariantId> {
    let constraints = constraints(family);
    let mut touching: TiVec<VariantId, Vec<usize>> = ti_vec![Vec::new(); family.variants.len()];
    for (constraint, variants) in constraints.iter().enumerate() {
        for &variant in variants {
            touching[variant].push(constraint);
        }
    }
    // For each constraint, how many of its variants are yet to be taken.
    let mut left: Vec<usize> = constraints.iter().map(Vec::len).collect();
    let mut waiting: Vec<VariantId> = family.variants.keys().collect();
    let mut order = Vec::new();
    loop {
        let cost = |variant: VariantId| {
            let mut growth = 0;
            let mut open = 0;
            let mut nearest = usize::MAX;
            for &constraint in &touching[variant] {
                let fresh = left[constraint] == constraints[constraint].len();
                growth += i32::from(fresh) - i32::from(left[constraint] == 1);
                if !fresh {
                    open += 1;
                    nearest = nearest.min(left[constraint]);
                }
            }
            (open == 0, growth, Reverse(open), nearest)
        };
        let Some(best) = (0..waiting.len()).min_by_key(|&place| cost(waiting[place])) else { return order };
        let variant = waiting.remove(best);
        for &constraint in &touching[variant] {
            left[constraint] -= 1;
        }
        order.push(variant);
    }
}

/// Improves an order by simulated annealing, which moves small variations whole. It is for densely tied lines.
pub(super) fn annealed(family: &Family, start: &[VariantId]) -> Vec<VariantId> {
    // A block is known by its first variant.
    let mut block: TiVec<VariantId, VariantId> = family.variants.keys().collect();
    for variation in family.variations.iter().filter(|variation| variation.variants.len() <= WHOLE) {
        block[variation.variants.range()].fill(variation.variants.start);
    }
    let blocks = |variants: &[VariantId]| -> Vec<VariantId> {
        variants.iter().map(|&id| block[id]).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    };
    let ties: Vec<_> = constraints(family).iter().map(|one| blocks(one)).filter(|tied| tied.len() > 1).collect();
    // A rule is idle in many products, so it is reckoned to less than double the width.
    let widths: Vec<f64> = (0..=ties.len()).map(|open| libm::pow(1.5, open.min(1500) as f64)).collect();
    let cost = |order: &[VariantId]| log_size(order, &ties, &widths, start.len());
    let mut order = blocks(start);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut current_cost = cost(&order);
    let rounds = EFFORT / (order.len() + 2 * ties.len() + 50);
    for round in 0..rounds {
        let from = random.random_range(0..order.len() as u32) as usize;
        let to = random.random_range(0..order.len() as u32) as usize;
        let mut tried = order.clone();
        let moved = tried.remove(from);
        tried.insert(to, moved);
        let tried_cost = cost(&tried);
        let temperature = 0.15 * (1.0 - round as f64 / rounds as f64).powi(2);
        if tried_cost - current_cost <= -temperature * libm::log(random.random()) {
            order = tried;
            current_cost = tried_cost;
        }
    }
    let mut variants = start.to_vec();
    variants.sort_by_cached_key(|&id| order.iter().position(|&known| known == block[id]));
    variants
}

/// The logarithm of the diagram's estimated size. `widths` has its width for each number of ties that are open.
fn log_size(order: &[VariantId], ties: &[Vec<VariantId>], widths: &[f64], variants: usize) -> f64 {
    let mut places: TiVec<VariantId, usize> = ti_vec![0; variants];
    for (place, &id) in order.iter().enumerate() {
        places[id] = place;
    }
    // At each place, how many more ties open than close.
    let mut changes = vec![0isize; order.len()];
    for tied in ties {
        let mut first = usize::MAX;
        let mut last = 0;
        for &id in tied {
            first = first.min(places[id]);
            last = last.max(places[id]);
        }
        changes[first] += 1;
        changes[last] -= 1;
    }
    let mut open = 0;
    let mut size = 0.0;
    for change in changes {
        open += change;
        size += widths[open as usize];
    }
    libm::log(size)
}
