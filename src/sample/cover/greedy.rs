//! A first suite: each test goes on to the nearest goal that is still wanted, until a new test would be nearer to one.

use std::cmp::Reverse;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::graph::{FAR, Ground, NONE, Nearest, Path, START};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::sample::random::Dice;

/// The wanted edges of one node among which the next is chosen. More would make a wide menu cost its square.
const CANDIDATES: usize = 16;

struct Greedy<'g> {
    ground: &'g Ground<'g>,
    /// How often each goal is still wanted.
    left: Vec<u32>,
    /// The edges of each node, of which those from its `firsts` on may still meet such a goal.
    pending: Vec<u32>,
    firsts: Vec<u32>,
    /// For each goal, the edge nearest the start by which a test can meet it. The nearest of all is last.
    openings: Vec<(u32, u32)>,
    /// With these it makes another suite each time.
    dice: Option<&'g mut Dice>,
    /// Whether a test goes on to any goal in its reach, however far.
    is_thorough: bool,
}

/// Adds to `tests` until they meet each goal as often as it is `wanted`. Each that is wanted must fit into a test.
///
/// It gives the edges that it has looked at.
pub(super) fn complete(
    ground: &Ground,
    wanted: &[u32],
    tests: &mut Vec<Path>,
    dice: Option<&mut Dice>,
    job: &Job,
) -> Result<usize, Diagnostic> {
    let graph = &ground.graph;
    let mut greedy = Greedy::new(ground, wanted, dice);
    let mut nearest = Nearest::new(graph);
    for test in tests.iter() {
        greedy.meet(test);
    }
    while let Some(opening) = greedy.opening() {
        let mut way = vec![opening];
        while graph.source(way[way.len() - 1]) != START {
            way.push(ground.from_start.edges[graph.source(way[way.len() - 1]) as usize]);
        }
        way.reverse();
        let mut test = Path::new();
        let mut room = ground.max_length;
        loop {
            job.progress.advance(greedy.meet(&way))?;
            room -= graph.length(&way);
            test.append(&mut way);
            let node = graph.target(test[test.len() - 1]);
            if node == graph.exit {
                break;
            }
            way = greedy.way_on(node, room, &mut nearest);
        }
        tests.push(test);
    }
    Ok(nearest.work + 4 * graph.edges.len())
}

impl<'g> Greedy<'g> {
    fn new(ground: &'g Ground, wanted: &[u32], mut dice: Option<&'g mut Dice>) -> Self {
        let graph = &ground.graph;
        // Of edges that are as near, the one with most still before it leaves most in reach.
        let rank = |edge: u32| (ground.from_start.steps[graph.source(edge) as usize], Reverse(ground.steps_left(edge)));
        let mut best = vec![NONE; wanted.len()];
        let edges = 0..graph.edges.len() as u32;
        for edge in edges.clone().filter(|&edge| ground.steps_past(edge) + ground.steps_left(edge) <= ground.max_length)
        {
            for &goal in graph.goals(edge) {
                let best = &mut best[goal as usize];
                if *best == NONE || rank(edge).0 < rank(*best).0 {
                    *best = edge;
                }
            }
        }
        let mut openings: Vec<(u32, u32)> = (0..).zip(best).filter(|(_, edge)| *edge != NONE).collect();
        openings.sort_by_key(|&(_, edge)| Reverse((rank(edge), edge)));
        let is_thorough = dice.as_mut().is_some_and(|dice| {
            openings.shuffle(&mut dice.0);
            dice.0.random()
        });
        let firsts = (0..graph.nodes() as u32).map(|node| graph.from(node).start).collect();
        Greedy { ground, left: wanted.to_vec(), pending: edges.collect(), firsts, openings, dice, is_thorough }
    }

    /// Gives how many goals are no longer wanted.
    fn meet(&mut self, path: &[u32]) -> usize {
        let mut done = 0;
        for goal in self.ground.graph.along(path) {
            done += usize::from(self.left[goal as usize] == 1);
            self.left[goal as usize] = self.left[goal as usize].saturating_sub(1);
        }
        done
    }

    /// The edge that a new test would go to first.
    fn opening(&mut self) -> Option<u32> {
        while self.openings.pop_if(|(goal, _)| self.left[*goal as usize] == 0).is_some() {}
        self.openings.last().map(|(_, edge)| *edge)
    }

    /// The way to the next goal, or else to the exit, in `room` steps at most.
    fn way_on(&mut self, mut node: u32, room: u32, nearest: &mut Nearest) -> Path {
        let Ground { graph, from_start, to_exit, .. } = self.ground;
        if let Some(opening) = self.opening() {
            let by_new_test = to_exit.steps[node as usize] + from_start.steps[graph.source(opening) as usize];
            let radius = if self.is_thorough { FAR } else { by_new_test };
            let may_enter = |node: u32, steps: u32| steps <= radius && steps + to_exit.steps[node as usize] <= room;
            if let Some(way) = nearest.find(graph, node, may_enter, |node, steps| self.pick(node, room - steps)) {
                return way;
            }
        }
        let mut way = Path::new();
        while node != graph.exit {
            way.push(to_exit.edges[node as usize]);
            node = graph.target(way[way.len() - 1]);
        }
        way
    }

    /// A wanted edge of this node, after which the test can end within `room`. Ending it is left for last.
    fn pick(&mut self, node: u32, room: u32) -> Option<u32> {
        let ground = self.ground;
        let first = &mut self.firsts[node as usize];
        let mut best: Option<(u32, u32)> = None;
        let mut candidates = 0;
        for place in *first as usize..ground.graph.from(node).end as usize {
            let edge = self.pending[place];
            if ground.graph.goals(edge).iter().all(|&goal| self.left[goal as usize] == 0) {
                // What is still wanted keeps its order, unless there is much of it.
                let kept = &mut self.pending[*first as usize..=place];
                if kept.len() <= 4 * CANDIDATES {
                    kept.rotate_right(1)
                } else {
                    kept.swap(0, kept.len() - 1)
                }
                *first += 1;
                continue;
            }
            let needs = ground.graph.steps(edge) + ground.steps_left(edge);
            if needs <= room {
                let rank = self.dice.as_mut().map_or(needs, |dice| dice.0.random());
                best = best.filter(|(_, highest)| *highest >= rank).or(Some((edge, rank)));
                candidates += 1;
                if candidates == CANDIDATES {
                    break;
                }
            }
        }
        best.map(|(edge, _)| edge)
    }
}
