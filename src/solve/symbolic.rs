//! The plan of a multifrontal elimination: a fill-reducing order, and the fronts that it gives.
//!
//! It depends on the pattern alone, made symmetric, so one plan serves whatever arcs are cut.

use std::ops::Range;

use super::block::Block;
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Claim, Memory};

const NONE: usize = usize::MAX;
/// The rows from which the work is forecast before a block is ordered.
const LARGE: usize = 1 << 16;

/// An approximate minimum-degree order, and what eliminating in it would cost.
pub(super) struct Ordering {
    /// The rows in the order of their elimination.
    order: Vec<usize>,
    neighbours: Neighbours,
    /// In multiply-adds.
    pub work: f64,
    pub entries: usize,
    _claim: Claim,
}

/// For each row, the others that it has an arc to or from, in order.
struct Neighbours {
    offsets: Vec<usize>,
    rows: Vec<usize>,
}

impl Neighbours {
    fn new(block: &Block) -> Neighbours {
        let pairs = || {
            (0..block.len()).flat_map(|row| block.row(row).flat_map(move |(column, _)| [(row, column), (column, row)]))
        };
        // Each row is then sorted, and closed up over its repeats.
        let (starts, mut rows) = buckets(block.len(), pairs);
        let mut offsets = vec![0];
        let mut kept = 0;
        for bounds in starts.windows(2) {
            rows[bounds[0]..bounds[1]].sort_unstable();
            for at in bounds[0]..bounds[1] {
                if at == bounds[0] || rows[at] != rows[kept - 1] {
                    rows[kept] = rows[at];
                    kept += 1;
                }
            }
            offsets.push(kept);
        }
        rows.truncate(kept);
        Neighbours { offsets, rows }
    }

    fn of(&self, row: usize) -> &[usize] {
        &self.rows[self.offsets[row]..self.offsets[row + 1]]
    }
}

/// Sorts items by their bucket, and gives where each bucket starts.
fn buckets<T: Copy + Default, I: Iterator<Item = (usize, T)>>(
    count: usize,
    items: impl Fn() -> I,
) -> (Vec<usize>, Vec<T>) {
    let mut starts = vec![0; count + 1];
    for (bucket, _) in items() {
        starts[bucket + 1] += 1;
    }
    for bucket in 0..count {
        starts[bucket + 1] += starts[bucket];
    }
    let mut free = starts.clone();
    let mut sorted = vec![T::default(); starts[count]];
    for (bucket, item) in items() {
        sorted[free[bucket]] = item;
        free[bucket] += 1;
    }
    (starts, sorted)
}

/// About the multiply-adds of eliminating a large block, from how they grow over two small parts of it.
///
/// To order the whole takes a good part of the time of iterating on it, and is wasted if it is then iterated on.
pub(super) fn forecast_work(block: &Block, memory: &Memory) -> f64 {
    if block.len() < LARGE {
        return 0.0;
    }
    let work = |part: usize| Ordering::new(&block.tail(block.len() / part, memory)?, memory).map(|found| found.work);
    match (work(64), work(8)) {
        // Dense elimination grows with the cube, and nothing grows faster.
        (Ok(smaller), Ok(larger)) => larger * (larger / smaller.max(1.0)).min(512.0),
        _ => 0.0,
    }
}

impl Ordering {
    pub(super) fn new(block: &Block, memory: &Memory) -> Result<Ordering, Diagnostic> {
        // Each entry is listed both ways, here and with some elbow room in AMD, which has a dozen vectors too.
        let _claim = memory.claim((2 * block.columns.len() + 3 * block.len()) * size_of::<usize>())?;
        let _amd = memory.claim((3 * block.columns.len() + 14 * block.len()) * size_of::<usize>())?;
        let neighbours = Neighbours::new(block);
        let Ok((order, _, info)) =
            amd::order(block.len(), &neighbours.offsets, &neighbours.rows, &amd::Control::default())
        else {
            // Without an order nothing is eliminated.
            return Ok(Ordering { order: vec![], neighbours, work: f64::INFINITY, entries: usize::MAX, _claim });
        };
        Ok(Ordering {
            order,
            neighbours,
            work: info.n_mult_subs_lu as f64,
            entries: 2 * info.lnz + block.len(),
            _claim,
        })
    }

    /// Each place's parent in the elimination tree, by Liu's algorithm with path compression.
    fn elimination_tree(&self) -> Vec<usize> {
        let size = self.order.len();
        let place = inverse(&self.order);
        let mut parent = vec![NONE; size];
        let mut ancestor = vec![NONE; size];
        for (later, &row) in self.order.iter().enumerate() {
            for mut earlier in self.neighbours.of(row).iter().map(|&other| place[other]) {
                while earlier < later {
                    let next = std::mem::replace(&mut ancestor[earlier], later);
                    if next == NONE {
                        parent[earlier] = later;
                    }
                    earlier = next;
                }
            }
        }
        parent
    }

    /// Reorders so that each subtree of the elimination tree is contiguous, and gives each place's parent.
    fn postorder(&mut self) -> Vec<usize> {
        let size = self.order.len();
        let parent = self.elimination_tree();
        let mut subtree = vec![1; size];
        for node in (0..size).filter(|&node| parent[node] != NONE) {
            subtree[parent[node]] += subtree[node];
        }
        // Parents come after children, so going backwards hands each subtree its range from the end.
        let mut new = vec![0; size];
        let mut free = vec![0; size];
        let mut free_for_roots = size;
        for node in (0..size).rev() {
            let end = if parent[node] == NONE { &mut free_for_roots } else { &mut free[parent[node]] };
            new[node] = *end - 1;
            *end -= subtree[node];
            free[node] = new[node];
        }
        let old = inverse(&new);
        self.order = old.iter().map(|&node| self.order[node]).collect();
        old.iter().map(|&node| new.get(parent[node]).copied().unwrap_or(NONE)).collect()
    }
}

fn inverse(permutation: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; permutation.len()];
    for (from, &to) in permutation.iter().enumerate() {
        inverse[to] = from;
    }
    inverse
}

/// A run of pivots that are eliminated together in one dense matrix. All indices are places in the order.
#[derive(Debug, Default)]
pub(super) struct Front {
    pub pivots: Range<usize>,
    /// The later places that its pivots touch, in order.
    pub rest: Vec<u32>,
    /// How many of the latest fronts that are not yet taken up it takes up.
    pub children: usize,
}

/// An entry of the block, with its row and its column as places in the order.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub row: u32,
    pub column: u32,
    /// Among the block's values.
    pub index: u32,
}

pub(super) struct Symbolic {
    pub order: Vec<usize>,
    pub fronts: Vec<Front>,
    /// The block's entries by the earlier of their two places.
    entries: Vec<Entry>,
    entry_starts: Vec<usize>,
    _claim: Claim,
}

impl Symbolic {
    pub(super) fn new(block: &Block, mut ordering: Ordering, memory: &Memory) -> Result<Symbolic, Diagnostic> {
        // At worst each state is a front, which lists its whole column of the factors.
        let fixed = block.columns.len() * size_of::<Entry>() + block.len() * 2 * size_of::<usize>();
        let working = block.len() * (2 * size_of::<Front>() + 10 * size_of::<usize>());
        let mut claim = memory.claim(fixed + working + ordering.entries * size_of::<u32>())?;
        let parent = ordering.postorder();
        let place = inverse(&ordering.order);
        let fronts = find_fronts(&ordering, &parent, &place);
        let entry = |row: usize, index: usize| {
            let row = place[row];
            let column = place[block.columns[index] as usize];
            (row.min(column), Entry { row: row as u32, column: column as u32, index: index as u32 })
        };
        let (entry_starts, entries) = buckets(place.len(), || {
            (0..block.len()).flat_map(|row| block.range(row).map(move |index| entry(row, index)))
        });
        let listed: usize = fronts.iter().map(|front| front.rest.capacity()).sum();
        claim.resize(fixed + fronts.capacity() * size_of::<Front>() + listed * size_of::<u32>())?;
        Ok(Symbolic { order: ordering.order, fronts, entries, entry_starts, _claim: claim })
    }

    /// The entries of the block that a front takes in.
    pub(super) fn entries(&self, front: &Front) -> &[Entry] {
        &self.entries[self.entry_starts[front.pivots.start]..self.entry_starts[front.pivots.end]]
    }
}

/// Groups the pivots of a postordered elimination into fronts. A pivot joins its last child's front if few zeros come of it.
fn find_fronts(ordering: &Ordering, parent: &[usize], place: &[usize]) -> Vec<Front> {
    let mut fronts: Vec<Front> = Vec::new();
    // The fronts that no later one has taken up yet.
    let mut open: Vec<usize> = Vec::new();
    // For each place, the latest front that touches it.
    let mut owner = vec![NONE; place.len()];
    // The places that a pivot touches and the latest front does not.
    let mut added = Vec::new();
    let mut zeros = 0;
    for (pivot, &row) in ordering.order.iter().enumerate() {
        let children = open.iter().rev().take_while(|&&front| parent[fronts[front].pivots.end - 1] == pivot).count();
        let taken = open.split_off(open.len() - children);
        // The latest front is the last child's, and `owner` still marks what it touches.
        let latest = if children > 0 { fronts.len() - 1 } else { fronts.len() };
        let others = taken[..children.saturating_sub(1)]
            .iter()
            .flat_map(|&child| fronts[child].rest.iter().map(|&other| other as usize));
        for other in ordering.neighbours.of(row).iter().map(|&other| place[other]).chain(others) {
            if other > pivot && owner[other] != latest {
                owner[other] = latest;
                added.push(other as u32);
            }
        }
        match fronts.get_mut(latest) {
            // A few stored zeros are worth fewer and larger fronts.
            Some(front)
                if zeros + added.len() * front.pivots.len() <= 24 + front.pivots.len() * front.rest.len() / 8 =>
            {
                zeros += added.len() * front.pivots.len();
                front.pivots.end += 1;
                front.children += children - 1;
                front.rest.append(&mut added);
            }
            child => {
                if let Some(child) = child {
                    added.extend(child.rest.iter().filter(|&&other| other as usize > pivot));
                }
                for &other in &added {
                    owner[other as usize] = fronts.len();
                }
                fronts.push(Front { pivots: pivot..pivot + 1, rest: std::mem::take(&mut added), children });
                zeros = 0;
            }
        }
        open.push(fronts.len() - 1);
    }
    for front in &mut fronts {
        front.rest.retain(|&other| other as usize >= front.pivots.end);
        front.rest.sort_unstable();
    }
    fronts
}
