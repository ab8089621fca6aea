//! The exact distribution of a use's length, step by step up to a horizon.

use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, Closure, EXIT, START};

pub(super) const LEVELS: [f64; 5] = [0.5, 0.9, 0.95, 0.99, 0.999];
/// Without a horizon, it stops where less than this is left, at this length, or after this many arcs.
pub(super) const TAIL: f64 = 5e-4;
pub(super) const LONGEST: usize = 100_000;
const WORK: usize = 200_000_000;

#[derive(Clone, Debug, Serialize)]
pub struct LengthDistribution {
    pub horizon: usize,
    /// The probability of each length from 0 to the horizon.
    pub probabilities: Vec<f64>,
    /// The probability of a longer use.
    pub beyond: f64,
    pub quantiles: Vec<Quantile>,
    /// Where it is that of simulated uses.
    #[serde(flatten)]
    pub intervals: Option<LengthIntervals>,
}

/// The 95% interval of each figure of an estimated distribution.
#[derive(Clone, Debug, Serialize)]
pub struct LengthIntervals {
    #[serde(skip)]
    pub uses: u64,
    pub probabilities_interval: Vec<[f64; 2]>,
    pub beyond_interval: [f64; 2],
    pub quantiles_interval: Vec<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Quantile {
    pub level: f64,
    /// The least length that this part of all uses stay within. There is none past the horizon.
    pub steps: Option<u64>,
}

impl LengthDistribution {
    pub fn new(chain: &Chain, horizon: Option<usize>, job: &Job) -> Result<Self, Diagnostic> {
        let mut quantiles = LEVELS.map(|level| Quantile { level, steps: None }).to_vec();
        let [mut now, mut next] = [(); 2].map(|()| Closure::new(chain, |a: f64, b| a + b));
        let mut probabilities = Vec::new();
        let mut ended = 0.0;
        let mut work = 0;
        now.add(START, 1.0);
        job.progress.begin("following the length of a use", horizon.map(|horizon| horizon as u64));
        loop {
            // What goes on is summed as such, since one minus what has ended would cancel.
            let mut ends_next = 0.0;
            let mut beyond = 0.0;
            now.run(
                |weight, arc| weight * chain.probability(&chain.arcs()[arc]),
                |weight, _, arc| {
                    let flow = weight * chain.probability(arc);
                    work += 1;
                    if chain.is_silent(arc) {
                        ended += flow;
                        return;
                    }
                    beyond += flow;
                    if arc.target == EXIT {
                        ends_next += flow;
                    } else if flow > 1e-300 {
                        next.add(arc.target, flow);
                    }
                },
            );
            let length = probabilities.len();
            probabilities.push(ended);
            ended = ends_next;
            for quantile in quantiles.iter_mut().filter(|quantile| beyond <= (1.0 - quantile.level) * (1.0 + 1e-12)) {
                quantile.steps.get_or_insert(length as u64);
            }
            let is_far_enough = match horizon {
                Some(horizon) => length == horizon,
                None => beyond < TAIL || length == LONGEST || work > WORK,
            };
            if beyond == 0.0 || is_far_enough {
                return Ok(LengthDistribution {
                    horizon: length,
                    probabilities,
                    beyond: beyond.min(1.0),
                    quantiles,
                    intervals: None,
                });
            }
            std::mem::swap(&mut now, &mut next);
            job.progress.advance(1)?;
        }
    }
}
