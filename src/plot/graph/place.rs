//! The x of each column: as near to those it is linked with as its neighbours allow.
//!
//! Invariant: in every layer the columns keep their order and stay apart.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::columns::Columns;
use super::order::Sifter;

const BOX_GAP: f64 = 14.0;
const LINE_GAP: f64 = 13.0;
const ROUNDS: usize = 60;
/// Sifting can stick in a poor order, so small graphs get more starts, as far as the square of their links allows.
const MAX_STARTS: usize = 40;
const EFFORT: usize = 600_000;
/// The length of link that is as bad as a crossing.
const CROSSING: f64 = 150.0;

/// The middle of each column, from a left edge of 0, and the width of them all.
pub(super) struct Placement {
    pub x: Vec<f64>,
    pub width: f64,
}

/// The best of several arrangements, the same on every run.
pub(super) fn arrange(graph: &Columns) -> Placement {
    let sifter = Sifter::new(graph);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    // The first start has the ways back on the left, and the branches on the right in source order.
    let mut order: Vec<_> = (0..graph.columns.len()).collect();
    order.sort_by_key(|&column| !graph.columns[column].goes_up);
    let (mut least_cost, mut best) = attempt(graph, &sifter, &mut order);
    let starts = (EFFORT / graph.links.len().max(1).pow(2)).min(MAX_STARTS);
    for _ in 1..starts {
        order.shuffle(&mut random);
        let (cost, placement) = attempt(graph, &sifter, &mut order);
        if cost < least_cost - 1.0 {
            least_cost = cost;
            best = placement;
        }
    }
    // A mirror image costs the same, and readers look for the main scenario on the left.
    if best.x.first().is_some_and(|&main| main > best.width / 2.0) {
        for x in &mut best.x {
            *x = best.width - *x;
        }
    }
    best
}

/// Improves an order and places its columns. The cost weighs crossings, the lengths of links and the width.
fn attempt(graph: &Columns, sifter: &Sifter, order: &mut Vec<usize>) -> (f64, Placement) {
    sifter.sift(order);
    let placement = place(graph, order);
    let lengths = graph.bends().map(|link| graph.ends(link)).map(|[a, b]| (placement.x[a] - placement.x[b]).abs());
    let cost = CROSSING * f64::from(sifter.crossings(order)) + 0.5 * lengths.sum::<f64>() + 2.0 * placement.width;
    (cost, placement)
}

/// For each column, its neighbours on one side with the least distance to each.
type Neighbours = Vec<Vec<(usize, f64)>>;

fn place(graph: &Columns, order: &[usize]) -> Placement {
    let (left, right) = neighbours(graph, order);
    let mut linked = vec![Vec::new(); order.len()];
    for [a, b] in graph.bends().map(|link| graph.ends(link)) {
        linked[a].push(b);
        linked[b].push(a);
    }
    let least = |x: &[f64], c: usize| left[c].iter().map(|&(other, gap)| x[other] + gap).fold(f64::MIN, f64::max);
    let most = |x: &[f64], c: usize| right[c].iter().map(|&(other, gap)| x[other] - gap).fold(f64::MAX, f64::min);

    let mut x = vec![0.0; order.len()];
    for _ in 0..ROUNDS {
        let pull =
            |c: usize| (x[c] + linked[c].iter().map(|&other| x[other]).sum::<f64>()) / (1 + linked[c].len()) as f64;
        let mut pushed_right: Vec<_> = (0..order.len()).map(pull).collect();
        let mut pushed_left = pushed_right.clone();
        for (&forward, &backward) in order.iter().zip(order.iter().rev()) {
            pushed_right[forward] = pushed_right[forward].max(least(&pushed_right, forward));
            pushed_left[backward] = pushed_left[backward].min(most(&pushed_left, backward));
        }
        // Both keep the columns apart, and so their mean does.
        x = pushed_right.iter().zip(pushed_left).map(|(a, b)| (a + b) / 2.0).collect();
    }
    // Means leave links nearly upright; medians make them so, and close the slack.
    for _ in 0..4 {
        for &column in order.iter().chain(order.iter().rev()).filter(|&&column| !linked[column].is_empty()) {
            let mut pulls: Vec<_> = linked[column].iter().map(|&other| x[other]).collect();
            pulls.sort_by(f64::total_cmp);
            let wanted = x[column].clamp(pulls[(pulls.len() - 1) / 2], pulls[pulls.len() / 2]);
            x[column] = wanted.max(least(&x, column)).min(most(&x, column));
        }
    }

    let half = |column: usize| graph.columns[column].widths.iter().copied().fold(0.0, f64::max) / 2.0;
    let edge = order.iter().map(|&column| x[column] - half(column)).fold(f64::MAX, f64::min);
    for x in &mut x {
        *x -= edge;
    }
    Placement { width: order.iter().map(|&column| x[column] + half(column)).fold(0.0, f64::max), x }
}

fn neighbours(graph: &Columns, order: &[usize]) -> (Neighbours, Neighbours) {
    let mut left: Neighbours = vec![Vec::new(); order.len()];
    let mut right: Neighbours = vec![Vec::new(); order.len()];
    let mut rightmost = vec![None; graph.layers];
    for &column in order {
        for (&width, layer) in graph.columns[column].widths.iter().zip(graph.columns[column].top..) {
            let Some((other, other_width)) = rightmost[layer].replace((column, width)) else { continue };
            let distance =
                (width + other_width) / 2.0 + if width > 0.0 && other_width > 0.0 { BOX_GAP } else { LINE_GAP };
            match left[column].last_mut() {
                Some((last, least)) if *last == other => *least = least.max(distance),
                _ => left[column].push((other, distance)),
            }
        }
        for &(other, distance) in &left[column] {
            right[other].push((column, distance));
        }
    }
    (left, right)
}
