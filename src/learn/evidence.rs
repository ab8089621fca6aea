//! How often each alternative of each choice was taken: counted where the log shows it, and expected where it does not.
//!
//! This is the forward-backward algorithm, the E step of EM. Each layer is rescaled, so long sessions do not underflow.

use rayon::prelude::*;

use super::formula::Choices;
use super::replay::{Layer, Link, Segments};

/// The rounds that a loop of hidden steps is followed for.
const MAX_ROUNDS: usize = 100_000;
/// The work is cut into this many parts on any machine, so that the sums are the same.
const PARTS: usize = 16;

pub(super) struct Evidence<'r> {
    choices: &'r Choices,
    layers: &'r [Layer],
    /// For each outcome, its count in the segments that have only one path.
    pub certain: Vec<f64>,
    /// For each outcome, whether its count depends on the weights.
    pub uncertain: Vec<bool>,
    ambiguous: Segments,
}

/// Room for the passes over one segment.
#[derive(Default)]
pub(super) struct Passes {
    forward: Vec<f64>,
    scales: Vec<f64>,
    backward: Vec<f64>,
    carried: Vec<f64>,
}

impl<'r> Evidence<'r> {
    pub(super) fn new(choices: &'r Choices, layers: &'r [Layer], mut segments: Segments, values: &[f64]) -> Self {
        let mut certain = vec![0.0; choices.outcomes];
        let mut uncertain = vec![false; choices.outcomes];
        let chances = choices.factor_chances(values);
        let mut passes = Passes::default();
        let mut taken = Vec::new();
        segments.retain(|(segment, count)| {
            taken.clear();
            passes.run(layers, segment, &chances, |_, factor, share| {
                if share > 0.0 {
                    taken.push((factor, share));
                }
            });
            let mut ambiguous = false;
            for &(factor, _) in taken.iter().filter(|(_, share)| (share - 1.0).abs() > 1e-9) {
                for &outcome in &choices.factors[factor].outcomes {
                    uncertain[outcome as usize] = true;
                    ambiguous = true;
                }
            }
            if !ambiguous {
                for &(factor, _) in &taken {
                    for &outcome in &choices.factors[factor].outcomes {
                        certain[outcome as usize] += count;
                    }
                }
            }
            ambiguous
        });
        Evidence { choices, layers, certain, uncertain, ambiguous: segments }
    }

    /// The log-likelihood of the ambiguous segments, and each outcome's count in all segments.
    pub(super) fn expect(&self, values: &[f64]) -> (f64, Vec<f64>) {
        let chances = self.choices.factor_chances(values);
        let part = |segments: &[(Box<[u32]>, f64)]| {
            let mut passes = Passes::default();
            let mut log = 0.0;
            let mut counts = vec![0.0; chances.len()];
            for (segment, count) in segments {
                log += count
                    * passes.run(self.layers, segment, &chances, |_, factor, share| counts[factor] += count * share);
            }
            (log, counts)
        };
        let parts: Vec<_> = self.ambiguous.par_chunks(self.ambiguous.len().div_ceil(PARTS).max(64)).map(part).collect();
        let mut counts = self.certain.clone();
        for (factor, count) in parts.iter().flat_map(|(_, counts)| self.choices.factors.iter().zip(counts)) {
            for &outcome in &factor.outcomes {
                counts[outcome as usize] += count;
            }
        }
        (parts.iter().map(|(log, _)| log).sum(), counts)
    }

    /// An even sample of the evidence, if its ambiguous part has more than this many events.
    pub(super) fn thinned(&self, events: usize) -> Option<Evidence<'r>> {
        let share = events as f64 / self.ambiguous.iter().map(|(segment, _)| segment.len()).sum::<usize>() as f64;
        if share >= 1.0 {
            return None;
        }
        // Systematic sampling: a segment is kept as often as its share lifts the running sum past a whole number.
        let mut due = 0.5;
        let mut sample = Segments::new();
        for (segment, count) in &self.ambiguous {
            due += count * share;
            let kept = due.floor();
            due -= kept;
            if kept > 0.0 {
                sample.push((segment.clone(), kept));
            }
        }
        Some(Evidence {
            certain: self.certain.iter().map(|count| count * share).collect(),
            uncertain: self.uncertain.clone(),
            ambiguous: sample,
            ..*self
        })
    }
}

impl Passes {
    /// Gives the segment's log-likelihood, and tells `taken` each link's layer and factor, and how often it is passed.
    pub(super) fn run(
        &mut self,
        layers: &[Layer],
        segment: &[u32],
        chances: &[f64],
        mut taken: impl FnMut(usize, usize, f64),
    ) -> f64 {
        let Passes { forward, scales, backward, carried } = self;
        forward.clear();
        scales.clear();
        carried.clear();
        carried.push(1.0);
        let mut log = 0.0;
        for layer in segment.iter().map(|&layer| &layers[layer as usize]) {
            let start = forward.len();
            forward.append(carried);
            forward.resize(start + layer.size, 0.0);
            layer.forward(chances, &mut forward[start..]);
            let exits = &forward[start + layer.exits..];
            let scale = exits.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            carried.extend(exits.iter().map(|mass| mass / scale));
            scales.push(scale);
            log += scale.ln();
        }
        carried.fill(1.0);
        let mut end = forward.len();
        for (position, (&layer, scale)) in segment.iter().zip(scales.iter()).enumerate().rev() {
            let layer = &layers[layer as usize];
            backward.clear();
            backward.resize(layer.exits, 0.0);
            // The layer after this one has left its entries at the front.
            backward.extend(carried[..layer.size - layer.exits].iter().map(|ahead| (ahead / scale).min(1e300)));
            layer.backward(chances, backward);
            end -= layer.size;
            for &Link { from, to, factor } in &layer.links {
                let share = forward[end + from as usize] * chances[factor as usize] * backward[to as usize];
                taken(position, factor as usize, share);
            }
            std::mem::swap(carried, backward);
        }
        log
    }
}

impl Layer {
    /// Turns the mass at the entries into the expected visits of every node.
    fn forward(&self, chances: &[f64], mass: &mut [f64]) {
        if !self.cyclic {
            for link in &self.links {
                mass[link.to as usize] += mass[link.from as usize] * chances[link.factor as usize];
            }
            return;
        }
        let mut waiting = mass.to_vec();
        for _ in 0..MAX_ROUNDS {
            for links in self.links.chunk_by(|a, b| a.from == b.from) {
                let leaving = std::mem::take(&mut waiting[links[0].from as usize]);
                for link in links {
                    waiting[link.to as usize] += leaving * chances[link.factor as usize];
                    mass[link.to as usize] += leaving * chances[link.factor as usize];
                }
            }
            if self.links.iter().all(|link| waiting[link.from as usize] <= 1e-14 * mass[link.from as usize]) {
                return;
            }
        }
    }

    /// From the likelihood of the rest of the segment at each exit, finds it at every node.
    fn backward(&self, chances: &[f64], ahead: &mut [f64]) {
        if !self.cyclic {
            for link in self.links.iter().rev() {
                ahead[link.from as usize] += chances[link.factor as usize] * ahead[link.to as usize];
            }
            return;
        }
        for _ in 0..MAX_ROUNDS {
            let mut settled = true;
            for links in self.links.chunk_by(|a, b| a.from == b.from).rev() {
                let sum: f64 = links.iter().map(|link| chances[link.factor as usize] * ahead[link.to as usize]).sum();
                settled &= sum - std::mem::replace(&mut ahead[links[0].from as usize], sum) <= 1e-14 * sum;
            }
            if settled {
                return;
            }
        }
    }
}
