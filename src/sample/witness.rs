//! The likeliest path of the chain that shows a given sequence of steps (Viterbi's algorithm).

use std::cell::RefCell;

use crate::chain::{Chain, Closure, EXIT, LabelId, START};

#[derive(Clone, Copy)]
struct Path {
    log_probability: f64,
    /// Its last link in the trail, or [`EMPTY`].
    last: u32,
}

/// Paths share their beginnings, so each is kept as its last arc and the link before that.
struct Link {
    before: u32,
    arc: usize,
}

const EMPTY: u32 = u32::MAX;

pub(super) struct Witness<'c> {
    chain: &'c Chain,
    closure: Closure<'c, Path>,
}

impl<'c> Witness<'c> {
    pub(super) fn new(chain: &'c Chain) -> Self {
        Witness { chain, closure: Closure::new(chain, likelier) }
    }

    /// Its arcs. `sight` tells what `sights` say of a label.
    pub(super) fn find(&mut self, sights: &[u32], sight: impl Fn(LabelId) -> u32) -> Vec<usize> {
        let chain = self.chain;
        let trail = RefCell::new(Vec::<Link>::new());
        let along = |path: Path, arc: usize| {
            let mut trail = trail.borrow_mut();
            trail.push(Link { before: path.last, arc });
            let log_probability = path.log_probability + libm::log(chain.probability(&chain.arcs()[arc]));
            Path { log_probability, last: trail.len() as u32 - 1 }
        };
        let mut reached = vec![(START, Path { log_probability: 0.0, last: EMPTY })];
        // The last round wants no step, and so finds the silent ways to the exit.
        for wanted in sights.iter().copied().map(Some).chain([None]) {
            for (state, path) in reached.extract_if(.., |(state, _)| *state != EXIT) {
                self.closure.add(state, path);
            }
            // The paths that are left have ended, which only the last step may do.
            if wanted.is_some() {
                reached.clear();
            }
            self.closure.run(along, |path, index, arc| {
                if chain.label(arc).map(&sight) == wanted {
                    reached.push((arc.target, along(path, index)));
                }
            });
        }
        let trail = trail.into_inner();
        let mut last = reached.into_iter().map(|(_, path)| path).reduce(likelier).map_or(EMPTY, |path| path.last);
        let mut arcs = Vec::new();
        while let Some(link) = trail.get(last as usize) {
            arcs.push(link.arc);
            last = link.before;
        }
        arcs.reverse();
        arcs
    }
}

fn likelier(first: Path, second: Path) -> Path {
    if second.log_probability > first.log_probability { second } else { first }
}
