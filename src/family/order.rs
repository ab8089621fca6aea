//! An order of the variants in which the decision diagram stays small.
//!
//! At any variant the diagram is as wide as the constraints that span it have states. In the order of the file,
//! a hundred rules from one variation to another would all be open at once.

use std::cmp::Reverse;

use crate::model::{Family, VariantId};

/// Takes next the variant that leaves fewest constraints open, and among those the nearest to what was taken.
pub fn narrow(family: &Family) -> Vec<VariantId> {
    let bounded = family.variations.iter().filter(|one| one.least > 0 || one.most < one.variants.len());
    let sides = |rule: &crate::model::Rule| family.variants_of(rule.left).chain(family.variants_of(rule.right));
    let mut constraints: Vec<Vec<VariantId>> = bounded.map(|one| one.variants.clone().collect()).collect();
    constraints.extend(family.rules.iter().map(|rule| sides(rule).collect()));
    let mut touching = vec![Vec::new(); family.variants.len()];
    for (constraint, variants) in constraints.iter().enumerate() {
        variants.iter().for_each(|&variant| touching[variant].push(constraint));
    }
    let mut left: Vec<usize> = constraints.iter().map(Vec::len).collect();
    let (mut waiting, mut order): (Vec<VariantId>, _) = ((0..family.variants.len()).collect(), Vec::new());
    loop {
        let cost = |variant: VariantId| {
            let (mut growth, mut open, mut nearest) = (0, 0, usize::MAX);
            for &constraint in &touching[variant] {
                let fresh = left[constraint] == constraints[constraint].len();
                growth += i32::from(fresh) - i32::from(left[constraint] == 1);
                if !fresh {
                    (open, nearest) = (open + 1, nearest.min(left[constraint]));
                }
            }
            (open == 0, growth, Reverse(open), nearest)
        };
        let Some(best) = (0..waiting.len()).min_by_key(|&place| cost(waiting[place])) else { return order };
        let variant = waiting.remove(best);
        touching[variant].iter().for_each(|&constraint| left[constraint] -= 1);
        order.push(variant);
    }
}
