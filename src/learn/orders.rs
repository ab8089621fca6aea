//! How many events a first model should remember, judged on sessions that it has not seen.
//!
//! Sessions are dealt into folds, and each fold is predicted from the others. A model of raw counts would call one
//! unseen transition impossible, so for this purpose each order falls back on the one below (Witten and Bell).

use rustc_hash::FxHashMap;

pub const MAX_ORDER: usize = 3;
/// Stands before a session's first event, and for its end.
pub(super) const EDGE: u32 = u32::MAX;
const FOLDS: usize = 10;
/// Student's t for nine degrees of freedom, at 95%.
const CLEAR: f64 = 2.262;

/// The latest events, the latest first. What an order does not remember is [`EDGE`].
pub(super) type Context = [u32; MAX_ORDER];
type ByFold = [u32; FOLDS];

/// How often each event follows each context.
pub(super) struct NGrams(pub FxHashMap<(Context, u32), ByFold>);

/// The context after one more event.
pub(super) fn remember(context: Context, event: u32, order: usize) -> Context {
    shorten(std::array::from_fn(|back| if back == 0 { event } else { context[back - 1] }), order)
}

fn shorten(context: Context, order: usize) -> Context {
    std::array::from_fn(|back| if back < order { context[back] } else { EDGE })
}

impl NGrams {
    pub(super) fn count(sessions: impl Iterator<Item = impl Iterator<Item = u32>>, order: usize) -> NGrams {
        let mut counts = FxHashMap::<_, ByFold>::default();
        for (index, session) in sessions.enumerate() {
            let mut context = [EDGE; MAX_ORDER];
            for event in session.chain([EDGE]) {
                counts.entry((context, event)).or_default()[index % FOLDS] += 1;
                context = remember(context, event, order);
            }
        }
        NGrams(counts)
    }

    pub(super) fn shortened(&self, order: usize) -> NGrams {
        let mut counts = FxHashMap::<_, ByFold>::default();
        for (&(context, event), folds) in &self.0 {
            let known = counts.entry((shorten(context, order), event)).or_default();
            for (sum, count) in known.iter_mut().zip(folds) {
                *sum += count;
            }
        }
        NGrams(counts)
    }
}

/// The count in all folds but one.
fn outside(folds: &ByFold, fold: usize) -> f64 {
    f64::from(folds.iter().sum::<u32>() - folds[fold])
}

/// How well each order predicts held-out sessions.
#[derive(Debug)]
pub struct Comparison {
    /// From order 1 on: the surprise at an event or at a session's end, in bits.
    pub bits: Vec<f64>,
    /// The order to use: the lowest that no higher one clearly beats.
    pub best: usize,
}

impl Comparison {
    /// There is none if a fold would be empty.
    pub(super) fn new(grams: &NGrams, highest: usize, activities: usize, sessions: usize) -> Option<Comparison> {
        if sessions < FOLDS {
            return None;
        }
        let mut chances = vec![[1.0 / (activities + 1) as f64; FOLDS]; grams.0.len()];
        let mut losses = Vec::new();
        for order in 0..=highest {
            let shorter = grams.shortened(order);
            // Without each fold: how often a context was met, and how many different events followed.
            let mut met = FxHashMap::<Context, [(f64, f64); FOLDS]>::default();
            for ((context, _), folds) in &shorter.0 {
                for (fold, (total, kinds)) in met.entry(*context).or_default().iter_mut().enumerate() {
                    *total += outside(folds, fold);
                    *kinds += outside(folds, fold).min(1.0);
                }
            }
            let mut loss = [0.0; FOLDS];
            for ((&(context, event), folds), chances) in grams.0.iter().zip(&mut chances) {
                let context = shorten(context, order);
                let followed = &shorter.0[&(context, event)];
                let met = &met[&context];
                for (fold, &(total, kinds)) in met.iter().enumerate() {
                    if total > 0.0 {
                        chances[fold] = (outside(followed, fold) + kinds * chances[fold]) / (total + kinds);
                    }
                    loss[fold] -= f64::from(folds[fold]) * chances[fold].log2();
                }
            }
            losses.push(loss);
        }
        let beats = |higher: usize, lower: usize| {
            let gains: [f64; FOLDS] = std::array::from_fn(|fold| losses[lower][fold] - losses[higher][fold]);
            let mean = gains.iter().sum::<f64>() / FOLDS as f64;
            let variance = gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>() / (FOLDS - 1) as f64;
            // Falling back twice sharpens a certain step a little, which is no knowledge of the past.
            mean > CLEAR * (variance / FOLDS as f64).sqrt() && mean > 0.005 * losses[lower][0].max(100.0)
        };
        let mut best = 1;
        for order in 2..=highest {
            if beats(order, best) {
                best = order;
            }
        }
        let predictions: f64 = grams.0.values().flatten().map(|&count| f64::from(count)).sum();
        Some(Comparison { bits: losses[1..].iter().map(|loss| loss.iter().sum::<f64>() / predictions).collect(), best })
    }
}
