//! One order of the columns, from left to right, in which few links cross.
//!
//! The method is global sifting: each column in turn is tried in every place and left in the best. Since a column
//! keeps its place through all its layers, a long edge never wanders.

use super::columns::{Columns, Course};

const MAX_ROUNDS: usize = 8;
/// A round takes about the square of the number of links. This bounds the sum over the rounds.
const EFFORT: usize = 40_000_000;

/// A link within one gap.
#[derive(Clone, Copy)]
struct Chord {
    gap: usize,
    ends: [End; 2],
}

#[derive(Clone, Copy)]
struct End {
    column: usize,
    /// Whether it lies on the gap's lower side.
    is_lower: bool,
}

pub(super) struct Sifter<'a> {
    graph: &'a Columns,
    /// The bends that touch each column.
    chords: Vec<Vec<Chord>>,
}

impl<'a> Sifter<'a> {
    pub(super) fn new(graph: &'a Columns) -> Self {
        let mut chords = vec![Vec::new(); graph.columns.len()];
        for link in graph.bends() {
            let [from, to] = graph.ends(link);
            let ends = [
                End { column: from, is_lower: link.course == Course::TurnDown },
                End { column: to, is_lower: link.course != Course::TurnUp },
            ];
            for column in [from, to] {
                chords[column].push(Chord { gap: graph.gap(link), ends });
            }
        }
        Self { graph, chords }
    }

    /// Improves an order until no single move helps, or the effort is spent.
    pub(super) fn sift(&self, order: &mut Vec<usize>) {
        for _ in 0..(EFFORT / self.graph.links.len().max(1).pow(2)).clamp(1, MAX_ROUNDS) {
            let mut moved = false;
            for column in (0..order.len()).rev() {
                moved |= self.move_to_best(order, column);
            }
            if !moved {
                break;
            }
        }
    }

    fn move_to_best(&self, order: &mut Vec<usize>, column: usize) -> bool {
        let mut places = places(order);
        let old = places[column] as usize / 2;
        order.remove(old);
        // Crossings are counted from what they are with the column leftmost. A tie goes to the shortest move.
        let mut crossings = 0;
        let mut fewest = 0;
        let mut best = 0;
        for (index, &other) in order.iter().enumerate() {
            if self.share_a_layer(column, other) {
                places[column] = places[other] - 1;
                crossings -= self.between(column, other, &places);
                places[column] = places[other] + 1;
                crossings += self.between(column, other, &places);
            }
            let place = index + 1;
            if crossings < fewest || (crossings == fewest && old.abs_diff(place) < old.abs_diff(best)) {
                fewest = crossings;
                best = place;
            }
        }
        order.insert(best, column);
        best != old
    }

    /// Roughly how often links cross: two bends count once for each pair of the columns that they touch.
    pub(super) fn crossings(&self, order: &[usize]) -> i32 {
        let places = places(order);
        let mut crossings = 0;
        for a in 0..order.len() {
            for b in 0..a {
                if self.share_a_layer(a, b) {
                    crossings += self.between(a, b, &places);
                }
            }
        }
        crossings
    }

    fn share_a_layer(&self, a: usize, b: usize) -> bool {
        let a = &self.graph.columns[a];
        let b = &self.graph.columns[b];
        a.top < b.top + b.widths.len() && b.top < a.top + a.widths.len()
    }

    /// The crossings of one column's links with another's.
    fn between(&self, a: usize, b: usize, places: &[i32]) -> i32 {
        let mut crossings = 0;
        for (bent, straight) in [(a, b), (b, a)] {
            let column = &self.graph.columns[straight];
            let upright = [End { column: straight, is_lower: false }, End { column: straight, is_lower: true }];
            let passes = |chord: &&Chord| column.top < chord.gap && chord.gap < column.top + column.widths.len();
            crossings +=
                self.chords[bent].iter().filter(passes).filter(|chord| cross(chord.ends, upright, places)).count();
        }
        for chord in &self.chords[a] {
            let in_gap = self.chords[b].iter().filter(|other| other.gap == chord.gap);
            crossings += in_gap.filter(|other| cross(chord.ends, other.ends, places)).count();
        }
        crossings as i32
    }
}

/// Each column's place, as an odd number, so that another fits on either side.
fn places(order: &[usize]) -> Vec<i32> {
    let mut places = vec![0; order.len()];
    for (index, &column) in order.iter().enumerate() {
        places[column] = 2 * index as i32 + 1;
    }
    places
}

/// Two chords cross if their ends alternate on a walk round the gap.
fn cross(a: [End; 2], b: [End; 2], places: &[i32]) -> bool {
    let on_walk = |end: End| if end.is_lower { i32::MAX - places[end.column] } else { places[end.column] };
    let [a0, a1] = a.map(on_walk);
    let [b0, b1] = b.map(on_walk);
    // Negative between the ends of `a`, and positive outside them.
    let side = |end: i32| (end - a0).signum() * (end - a1).signum();
    side(b0) * side(b1) < 0
}
