//! Every arc of the chain in the fewest steps: the directed Chinese postman.
//!
//! With an arc from the exit back to the start, a suite is one closed walk. Taking each arc once leaves some states
//! entered more often than left; a minimum-cost flow evens that out, and an Euler tour then orders the arcs.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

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

/// Each way to change the flow is an edge, taken once more or, if odd, once less.
struct Network {
    edges: Vec<Edge>,
    changes: Vec<Vec<usize>>,
    /// How much more often each node is entered than left.
    surplus: Vec<i64>,
    potential: Vec<i64>,
}

impl Network {
    /// Where a change leads, its reduced cost, and how often it can be made.
    fn change(&self, change: usize) -> (usize, i64, i64) {
        let Edge { from, to, cost, extra } = self.edges[change / 2];
        let reduced = cost + self.potential[from] - self.potential[to];
        if change.is_multiple_of(2) { (to, reduced, i64::MAX) } else { (from, -reduced, extra) }
    }

    fn sources(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.surplus.len()).filter(|&node| self.surplus[node] > 0)
    }

    /// Raises the potentials so that every node can be reached from a surplus at no reduced cost.
    fn reprice(&mut self) {
        let mut distance = vec![i64::MAX; self.surplus.len()];
        let mut open: BinaryHeap<_> = self.sources().map(|node| Reverse((0, node))).collect();
        while let Some(Reverse((far, node))) = open.pop() {
            if distance[node] == i64::MAX {
                distance[node] = far;
                let onward = self.changes[node]
                    .iter()
                    .map(|&change| self.change(change))
                    .filter(|&(to, _, room)| room > 0 && distance[to] == i64::MAX);
                open.extend(onward.map(|(to, cost, _)| Reverse((far + cost, to))));
            }
        }
        self.potential.iter_mut().zip(distance).for_each(|(potential, far)| *potential += far);
    }

    /// Sends a blocking flow over the changes of no reduced cost (Dinic's step), and tells whether any went.
    fn send(&mut self) -> bool {
        let mut level = vec![usize::MAX; self.surplus.len()];
        let sources: Vec<usize> = self.sources().collect();
        for &node in sources.iter() {
            level[node] = 0;
        }
        let mut open = VecDeque::from(sources.clone());
        while let Some(node) = open.pop_front() {
            for (to, cost, room) in self.changes[node].iter().map(|&change| self.change(change)) {
                if cost == 0 && room > 0 && level[to] == usize::MAX {
                    level[to] = level[node] + 1;
                    open.push_back(to);
                }
            }
        }
        let (mut tried, mut sent) = (vec![0; level.len()], false);
        for source in sources {
            let mut way: Vec<usize> = Vec::new();
            while self.surplus[source] > 0 {
                let node = way.last().map_or(source, |&change| self.change(change).0);
                if self.surplus[node] < 0 {
                    let amount = way
                        .iter()
                        .map(|&change| self.change(change).2)
                        .fold(self.surplus[source].min(-self.surplus[node]), i64::min);
                    way.drain(..).for_each(|change| {
                        self.edges[change / 2].extra += if change.is_multiple_of(2) { amount } else { -amount }
                    });
                    self.surplus[source] -= amount;
                    self.surplus[node] += amount;
                    sent = true;
                } else if let Some(&change) = self.changes[node].get(tried[node]) {
                    let (to, cost, room) = self.change(change);
                    if cost == 0 && room > 0 && level[to] == level[node] + 1 {
                        way.push(change)
                    } else {
                        tried[node] += 1
                    }
                } else {
                    level[node] = usize::MAX - 1;
                    if way.pop().is_none() {
                        break;
                    }
                }
            }
        }
        sent
    }
}

/// The arcs of each test.
pub fn tour(chain: &Chain, job: &Job) -> Result<Vec<Vec<usize>>, Diagnostic> {
    let (exit, back) = (chain.states(), chain.arcs().len());
    if back > MAX_ARCS {
        let message = format!(
            "the chain has {} arcs, and `--cover arcs` takes up to {}",
            count(back as u64),
            count(MAX_ARCS as u64)
        );
        return Err(Diagnostic::general(message).help("use `--cover` alone, or narrow the ranges of the data"));
    }
    let arcs = (0..exit).flat_map(|from| {
        chain
            .from(from as StateId)
            .iter()
            .map(move |arc| (from, exit.min(arc.target as usize), chain.length(arc) as i64))
    });
    let edges: Vec<Edge> =
        arcs.chain([(exit, START as usize, 0)]).map(|(from, to, cost)| Edge { from, to, cost, extra: 0 }).collect();
    let mut network =
        Network { edges, changes: vec![vec![]; exit + 1], surplus: vec![0; exit + 1], potential: vec![0; exit + 1] };
    for (index, edge) in network.edges.iter().enumerate() {
        network.changes[edge.from].push(2 * index);
        network.changes[edge.to].push(2 * index + 1);
        network.surplus[edge.from] -= 1;
        network.surplus[edge.to] += 1;
    }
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

    // Hierholzer's algorithm gives the tour backwards, and it ends with an arc back to the start.
    let (mut tried, mut way, mut tests) = (vec![0; exit + 1], Vec::<usize>::new(), Vec::<Vec<usize>>::new());
    loop {
        let node = way.last().map_or(START as usize, |&edge| network.edges[edge].to);
        match network.changes[node].get(tried[node]) {
            Some(&change) if change.is_multiple_of(2) && network.edges[change / 2].extra >= 0 => {
                network.edges[change / 2].extra -= 1;
                way.push(change / 2);
            }
            Some(_) => tried[node] += 1,
            None => match (way.pop(), tests.last_mut()) {
                (Some(edge), Some(test)) if edge != back => test.push(edge),
                (Some(_), _) => tests.push(Vec::new()),
                (None, _) => break,
            },
        }
    }
    for test in tests.iter_mut() {
        test.reverse();
    }
    tests.reverse();
    Ok(tests)
}
