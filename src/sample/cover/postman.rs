//! Every arc of the chain in the fewest steps: the directed Chinese postman.
//!
//! With an arc from the exit back to the start, a suite is one closed walk. Taking each arc once leaves some states
//! entered more often than left; a minimum-cost flow evens that out, and an Euler tour then orders the arcs.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::graph::Path;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::job::Job;
use crate::chain::{Chain, START, StateId};

/// The arcs past which the flow takes minutes, and the suite is of no use to anyone.
const MAX_ARCS: usize = 1_000_000;

struct Edge {
    from: usize,
    to: usize,
    cost: i64,
    /// How often it is taken beyond the once that it must be.
    extra: i64,
}

/// An arc of the residual network: an edge taken once more, or once less.
#[derive(Clone, Copy)]
struct Change {
    edge: u32,
    is_more: bool,
}

/// What a change does, at the present potentials.
struct Effect {
    to: usize,
    reduced_cost: i64,
    /// How often it can be made.
    capacity: i64,
}

impl Effect {
    fn is_admissible(&self) -> bool {
        self.reduced_cost == 0 && self.capacity > 0
    }
}

/// Its nodes are the chain's states and then the exit. Its edges are the chain's arcs and then one back to the start.
struct Network {
    edges: Vec<Edge>,
    /// For each node, the changes that lead on from it.
    changes: Vec<Vec<Change>>,
    /// How much more often each node is entered than left.
    surplus: Vec<i64>,
    potential: Vec<i64>,
}

impl Network {
    fn new(chain: &Chain) -> Network {
        let exit = chain.states();
        let mut network = Network {
            edges: vec![],
            changes: vec![vec![]; exit + 1],
            surplus: vec![0; exit + 1],
            potential: vec![0; exit + 1],
        };
        for state in 0..exit {
            for arc in chain.from(state as StateId) {
                network.add_edge(state, exit.min(arc.target as usize), chain.length(arc) as i64);
            }
        }
        network.add_edge(exit, START as usize, 0);
        network
    }

    fn add_edge(&mut self, from: usize, to: usize, cost: i64) {
        let edge = self.edges.len() as u32;
        self.edges.push(Edge { from, to, cost, extra: 0 });
        self.changes[from].push(Change { edge, is_more: true });
        self.changes[to].push(Change { edge, is_more: false });
        self.surplus[from] -= 1;
        self.surplus[to] += 1;
    }

    fn effect(&self, change: Change) -> Effect {
        let Edge { from, to, cost, extra } = self.edges[change.edge as usize];
        let reduced_cost = cost + self.potential[from] - self.potential[to];
        if change.is_more {
            Effect { to, reduced_cost, capacity: i64::MAX }
        } else {
            Effect { to: from, reduced_cost: -reduced_cost, capacity: extra }
        }
    }

    fn sources(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.surplus.len()).filter(|&node| self.surplus[node] > 0)
    }

    /// Raises the potentials so that every node can be reached from a surplus at no reduced cost.
    fn reprice(&mut self) {
        let mut distance = vec![i64::MAX; self.surplus.len()];
        let mut open: BinaryHeap<_> = self.sources().map(|node| Reverse((0, node))).collect();
        while let Some(Reverse((cost, node))) = open.pop() {
            if distance[node] != i64::MAX {
                continue;
            }
            distance[node] = cost;
            for &change in &self.changes[node] {
                let Effect { to, reduced_cost, capacity } = self.effect(change);
                if capacity > 0 && distance[to] == i64::MAX {
                    open.push(Reverse((cost + reduced_cost, to)));
                }
            }
        }
        for (potential, distance) in self.potential.iter_mut().zip(distance) {
            *potential += distance;
        }
    }

    /// For each node, the fewest admissible changes that lead to it from a surplus.
    fn levels(&self) -> Vec<usize> {
        let mut level = vec![usize::MAX; self.surplus.len()];
        let mut open: VecDeque<usize> = self.sources().collect();
        for &node in &open {
            level[node] = 0;
        }
        while let Some(node) = open.pop_front() {
            for &change in &self.changes[node] {
                let effect = self.effect(change);
                if effect.is_admissible() && level[effect.to] == usize::MAX {
                    level[effect.to] = level[node] + 1;
                    open.push_back(effect.to);
                }
            }
        }
        level
    }

    /// Sends a blocking flow over the admissible changes (Dinic's step), and tells whether any went.
    fn send(&mut self) -> bool {
        const DEAD_END: usize = usize::MAX - 1;
        let mut level = self.levels();
        // For each node, how many of its changes have led nowhere.
        let mut tried = vec![0; level.len()];
        let mut has_sent = false;
        let sources: Vec<usize> = self.sources().collect();
        for source in sources {
            let mut path: Vec<Change> = Vec::new();
            while self.surplus[source] > 0 {
                let node = path.last().map_or(source, |&change| self.effect(change).to);
                if self.surplus[node] < 0 {
                    self.augment(source, &path, node);
                    path.clear();
                    has_sent = true;
                } else if let Some(&change) = self.changes[node].get(tried[node]) {
                    let effect = self.effect(change);
                    if effect.is_admissible() && level[effect.to] == level[node] + 1 {
                        path.push(change);
                    } else {
                        tried[node] += 1;
                    }
                } else {
                    level[node] = DEAD_END;
                    if path.pop().is_none() {
                        break;
                    }
                }
            }
        }
        has_sent
    }

    /// Sends as much as it can along a path from a surplus to a deficit.
    fn augment(&mut self, source: usize, path: &[Change], sink: usize) {
        let mut amount = self.surplus[source].min(-self.surplus[sink]);
        for &change in path {
            amount = amount.min(self.effect(change).capacity);
        }
        for change in path {
            self.edges[change.edge as usize].extra += if change.is_more { amount } else { -amount };
        }
        self.surplus[source] -= amount;
        self.surplus[sink] += amount;
    }

    /// An Euler tour of the balanced network, cut into tests at each return to the start.
    fn into_tests(mut self) -> Vec<Path> {
        let back_to_start = self.edges.len() - 1;
        let mut tried = vec![0; self.changes.len()];
        let mut path: Vec<usize> = Vec::new();
        let mut tests: Vec<Path> = Vec::new();
        // Hierholzer's algorithm gives the tour backwards, and it ends with an edge back to the start.
        loop {
            let node = path.last().map_or(START as usize, |&edge| self.edges[edge].to);
            match self.changes[node].get(tried[node]) {
                Some(&Change { edge, is_more: true }) if self.edges[edge as usize].extra >= 0 => {
                    self.edges[edge as usize].extra -= 1;
                    path.push(edge as usize);
                }
                Some(_) => tried[node] += 1,
                None => match (path.pop(), tests.last_mut()) {
                    (Some(edge), Some(test)) if edge != back_to_start => test.push(edge as u32),
                    (Some(_), _) => tests.push(Vec::new()),
                    (None, _) => break,
                },
            }
        }
        for test in &mut tests {
            test.reverse();
        }
        tests.reverse();
        tests
    }
}

/// The arcs of each test.
pub(super) fn tour(chain: &Chain, job: &Job) -> Result<Vec<Path>, Diagnostic> {
    if chain.arcs().len() > MAX_ARCS {
        let message = format!(
            "the chain has {} arcs, and `--cover arcs` takes up to {}",
            count(chain.arcs().len() as u64),
            count(MAX_ARCS as u64)
        );
        return Err(Diagnostic::general(message).help("use `--cover` alone, or narrow the ranges of the data"));
    }
    let mut network = Network::new(chain);
    job.progress.begin("balancing the tour", None);
    while network.sources().next().is_some() {
        network.reprice();
        while network.send() {
            job.progress.advance(1)?;
        }
    }
    let steps: i64 = network.edges.iter().map(|edge| edge.cost * (edge.extra + 1)).sum();
    if steps > 100 * MAX_ARCS as i64 {
        let error = Diagnostic::general(format!(
            "taking every arc needs {} steps, over the limit of 100,000,000",
            count(steps as u64)
        ));
        return Err(error.help("use `--cover` alone, or narrow the ranges of the data"));
    }
    Ok(network.into_tests())
}
