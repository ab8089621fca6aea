//! The graph that a suite is planned on, and the ways through it that take the fewest steps.

use std::collections::VecDeque;
use std::ops::Range;

use super::goals::Movement;
use crate::chain::Chain;

/// The node at which every test begins.
pub(super) const START: u32 = 0;
/// The steps to where no way leads. It is so far from overflowing that a few may be added up.
pub(super) const FAR: u32 = u32::MAX / 8;
/// In place of an edge, or of its movement.
pub(super) const NONE: u32 = u32::MAX;

/// The edges of a test, or of a stretch of one.
pub(super) type Path = Vec<u32>;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: u32,
    pub target: u32,
    /// Its index among the movements, or [`NONE`] if nothing happens along it.
    pub movement: u32,
}

pub(super) struct Graph<'m> {
    pub edges: Vec<Edge>,
    pub movements: &'m [Movement],
    pub exit: u32,
    /// Where the edges from each node start.
    outgoing: Vec<u32>,
    /// The edges in the order of their targets, and where those of each node start.
    turned: Vec<u32>,
    incoming: Vec<u32>,
}

/// For each node, the fewest steps to it or from it, and the edge next to it on such a way.
pub(super) struct Distances {
    pub steps: Vec<u32>,
    pub edges: Vec<u32>,
}

/// A node from which distances spread, with its own distance and edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    pub steps: u32,
    pub node: u32,
    pub edge: u32,
}

impl Seed {
    pub(super) fn at(node: u32) -> Seed {
        Seed { steps: 0, node, edge: NONE }
    }
}

impl<'m> Graph<'m> {
    /// About what planning holds for each node and edge.
    pub(super) const BYTES: usize = 48;

    /// The edges are in the order of their sources.
    pub(super) fn new(nodes: usize, exit: u32, edges: Vec<Edge>, movements: &'m [Movement]) -> Self {
        let starts = |end: fn(&Edge) -> u32| {
            let mut starts = vec![0; nodes + 1];
            for edge in &edges {
                starts[end(edge) as usize + 1] += 1;
            }
            for node in 0..nodes {
                starts[node + 1] += starts[node];
            }
            starts
        };
        let (outgoing, incoming) = (starts(|edge| edge.source), starts(|edge| edge.target));
        let mut free = incoming.clone();
        let mut turned = vec![0; edges.len()];
        for (index, edge) in edges.iter().enumerate() {
            turned[free[edge.target as usize] as usize] = index as u32;
            free[edge.target as usize] += 1;
        }
        Graph { edges, movements, exit, outgoing, turned, incoming }
    }

    /// Its edges have the numbers of the chain's arcs. There is a movement for each arc, or else for each move.
    pub(super) fn of_chain(chain: &Chain, movements: &'m [Movement], is_by_arc: bool) -> Self {
        let exit = chain.states() as u32;
        let mut edges = Vec::with_capacity(chain.arcs_of(0..exit));
        for source in 0..exit {
            for arc in chain.from(source) {
                let movement = if is_by_arc { edges.len() } else { chain.move_of(arc) } as u32;
                edges.push(Edge { source, target: arc.target.min(exit), movement });
            }
        }
        Graph::new(chain.states() + 1, exit, edges, movements)
    }

    pub(super) fn nodes(&self) -> usize {
        self.outgoing.len() - 1
    }

    #[inline]
    pub(super) fn from(&self, node: u32) -> Range<u32> {
        self.outgoing[node as usize]..self.outgoing[node as usize + 1]
    }

    #[inline]
    pub(super) fn source(&self, edge: u32) -> u32 {
        self.edges[edge as usize].source
    }

    #[inline]
    pub(super) fn target(&self, edge: u32) -> u32 {
        self.edges[edge as usize].target
    }

    #[inline]
    pub(super) fn steps(&self, edge: u32) -> u32 {
        self.movements.get(self.edges[edge as usize].movement as usize).map_or(0, |movement| movement.steps)
    }

    #[inline]
    pub(super) fn goals(&self, edge: u32) -> &'m [u32] {
        self.movements.get(self.edges[edge as usize].movement as usize).map_or(&[], |movement| &movement.goals)
    }

    pub(super) fn length(&self, path: &[u32]) -> u32 {
        path.iter().map(|&edge| self.steps(edge)).sum()
    }

    /// Each goal as often as a path meets it, in order.
    pub(super) fn along(&self, path: &[u32]) -> impl Iterator<Item = u32> {
        path.iter().flat_map(|&edge| self.goals(edge)).copied()
    }

    /// What a suite is judged by: its steps, and then its tests.
    pub(super) fn size(&self, tests: &[Path]) -> (u64, usize) {
        (tests.iter().map(|test| u64::from(self.length(test))).sum(), tests.len())
    }

    /// From the seeds on to each node.
    pub(super) fn forward(&self, seeds: Vec<Seed>) -> Distances {
        self.spread(seeds, |node| self.from(node).map(|edge| (edge, self.target(edge))))
    }

    /// From each node on to a seed.
    pub(super) fn backward(&self, seeds: Vec<Seed>) -> Distances {
        self.spread(seeds, |node| {
            let edges = &self.turned[self.incoming[node as usize] as usize..self.incoming[node as usize + 1] as usize];
            edges.iter().map(|&edge| (edge, self.source(edge)))
        })
    }

    fn spread<I: Iterator<Item = (u32, u32)>>(&self, mut seeds: Vec<Seed>, neighbours: impl Fn(u32) -> I) -> Distances {
        let mut found = Distances { steps: vec![FAR; self.nodes()], edges: vec![NONE; self.nodes()] };
        let mut reach = |seed: Seed, open: &mut Vec<u32>| {
            if seed.steps < found.steps[seed.node as usize] {
                found.steps[seed.node as usize] = seed.steps;
                found.edges[seed.node as usize] = seed.edge;
                open.push(seed.node);
            }
        };
        seeds.sort_unstable_by(|a, b| b.cmp(a));
        let (mut level, mut next) = (Vec::new(), Vec::new());
        let mut is_done = vec![false; self.nodes()];
        let mut steps = 0;
        while !level.is_empty() || !seeds.is_empty() {
            if level.is_empty() {
                steps = seeds[seeds.len() - 1].steps;
            }
            while let Some(seed) = seeds.pop_if(|seed| seed.steps == steps) {
                reach(seed, &mut level);
            }
            let mut place = 0;
            while let Some(&from) = level.get(place) {
                place += 1;
                if std::mem::replace(&mut is_done[from as usize], true) {
                    continue;
                }
                for (edge, node) in neighbours(from) {
                    let more = self.steps(edge);
                    reach(Seed { steps: steps + more, node, edge }, if more == 0 { &mut level } else { &mut next });
                }
            }
            level.clear();
            std::mem::swap(&mut level, &mut next);
            steps += 1;
        }
        found
    }
}

/// A graph with its shortest ways from the start and to the exit, and the steps that a test may have.
pub(super) struct Ground<'m> {
    pub graph: Graph<'m>,
    pub from_start: Distances,
    pub to_exit: Distances,
    /// It is just below [`FAR`] where there is no limit.
    pub max_length: u32,
}

impl<'m> Ground<'m> {
    pub(super) fn new(graph: Graph<'m>, max_length: u32) -> Self {
        let (from_start, to_exit) =
            rayon::join(|| graph.forward(vec![Seed::at(START)]), || graph.backward(vec![Seed::at(graph.exit)]));
        Ground { graph, from_start, to_exit, max_length }
    }

    /// The fewest steps from the start to the end of an edge.
    pub(super) fn steps_past(&self, edge: u32) -> u32 {
        self.from_start.steps[self.graph.source(edge) as usize] + self.graph.steps(edge)
    }

    /// The fewest steps from the end of an edge to the exit.
    pub(super) fn steps_left(&self, edge: u32) -> u32 {
        self.to_exit.steps[self.graph.target(edge) as usize]
    }

    /// For each of so many goals, the steps of the shortest test that meets it.
    pub(super) fn shortest_tests(&self, goals: usize) -> Vec<u32> {
        let mut shortest = vec![FAR; goals];
        for edge in 0..self.graph.edges.len() as u32 {
            for &goal in self.graph.goals(edge) {
                shortest[goal as usize] = shortest[goal as usize].min(self.steps_past(edge) + self.steps_left(edge));
            }
        }
        shortest
    }
}

/// Finds the nearest edge of some kind, and looks no further than that.
pub(super) struct Nearest {
    seen: Vec<Seen>,
    /// Counts the searches, so that `seen` need not be cleared between them.
    round: u32,
    open: VecDeque<u32>,
    /// The edges that it has looked at.
    pub work: usize,
}

/// How a node was reached, by the latest search that did.
#[derive(Clone, Copy, Default)]
struct Seen {
    round: u32,
    steps: u32,
    edge: u32,
}

impl Nearest {
    pub(super) fn new(graph: &Graph) -> Self {
        Nearest { seen: vec![Seen::default(); graph.nodes()], round: 0, open: VecDeque::new(), work: 0 }
    }

    /// The way up to and including the first edge that `pick` gives. Both functions get a node and the steps to it.
    pub(super) fn find(
        &mut self,
        graph: &Graph,
        from: u32,
        may_enter: impl Fn(u32, u32) -> bool,
        mut pick: impl FnMut(u32, u32) -> Option<u32>,
    ) -> Option<Path> {
        self.round += 1;
        self.seen[from as usize] = Seen { round: self.round, steps: 0, edge: NONE };
        self.open.clear();
        self.open.push_back(from);
        while let Some(mut node) = self.open.pop_front() {
            let so_far = self.seen[node as usize].steps;
            if let Some(last) = pick(node, so_far) {
                let mut way = vec![last];
                while node != from {
                    way.push(self.seen[node as usize].edge);
                    node = graph.source(way[way.len() - 1]);
                }
                way.reverse();
                return Some(way);
            }
            self.work += graph.from(node).len();
            // Silent edges go to the front, so the last is put there first.
            let silent = graph.from(node).rev().filter(|&edge| graph.steps(edge) == 0);
            for edge in silent.chain(graph.from(node).filter(|&edge| graph.steps(edge) > 0)) {
                let (target, steps) = (graph.target(edge), so_far + graph.steps(edge));
                let seen = &mut self.seen[target as usize];
                if (seen.round != self.round || steps < seen.steps) && may_enter(target, steps) {
                    *seen = Seen { round: self.round, steps, edge };
                    if steps == so_far { self.open.push_front(target) } else { self.open.push_back(target) }
                }
            }
        }
        None
    }
}
