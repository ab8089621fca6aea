//! The likeliest path of the chain that shows a given sequence of steps (Viterbi's algorithm).

use crate::chain::{Chain, Closure, EXIT, LabelId, START};

/// A path: the logarithm of its probability, and its last entry in the trail.
type Path = (f64, u32);

const EMPTY: u32 = u32::MAX;

pub struct Witness<'c> {
    chain: &'c Chain,
    closure: Closure<'c, Path>,
}

impl<'c> Witness<'c> {
    pub fn new(chain: &'c Chain) -> Self {
        Witness { chain, closure: Closure::new(chain, likelier) }
    }

    /// Its arcs. `sight` tells what `sights` say of a label.
    pub fn find(&mut self, sights: &[u32], sight: impl Fn(LabelId) -> u32) -> Vec<usize> {
        let chain = self.chain;
        // Each entry is the entry before it and an arc.
        let trail = std::cell::RefCell::new(Vec::<(u32, usize)>::new());
        let along = |(log, last): Path, arc: usize| {
            let mut trail = trail.borrow_mut();
            trail.push((last, arc));
            (log + libm::log(chain.arcs()[arc].probability), trail.len() as u32 - 1)
        };
        let mut reached = vec![(START, (0.0, EMPTY))];
        for (position, wanted) in sights.iter().copied().map(Some).chain([None]).enumerate() {
            // Only the last step may lead straight to the exit.
            let ended = reached
                .iter()
                .filter(|(state, _)| *state == EXIT && position == sights.len())
                .map(|(_, path)| *path)
                .reduce(likelier);
            reached
                .drain(..)
                .filter(|(state, _)| *state != EXIT)
                .for_each(|(state, path)| self.closure.add(state, path));
            reached.extend(ended.map(|path| (EXIT, path)));
            self.closure.run(along, |path, index, arc| {
                if chain.label(arc).map(&sight) == wanted {
                    reached.push((arc.target, along(path, index)));
                }
            });
        }
        let (trail, last) = (
            trail.into_inner(),
            reached.into_iter().map(|(_, path)| path).reduce(likelier).map_or(EMPTY, |(_, last)| last),
        );
        let mut arcs: Vec<usize> =
            std::iter::successors(trail.get(last as usize), |(before, _)| trail.get(*before as usize))
                .map(|(_, arc)| *arc)
                .collect();
        arcs.reverse();
        arcs
    }
}

fn likelier(first: Path, second: Path) -> Path {
    if second.0 > first.0 { second } else { first }
}
