//! Random decisions, from a generator whose algorithm is pinned.

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::chain::{Chain, EXIT, START};
use crate::machine::{Choose, Decide, Offer, Value, Walk};

/// What a test draws numbers for. Each has its own stream, so none shifts another.
#[derive(Clone, Copy)]
pub enum Purpose {
    Path,
    Values,
    /// For going on after the system has taken another of its choices.
    Detour,
}

#[derive(Clone)]
pub struct Dice(pub ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64, test: u64, purpose: Purpose) -> Dice {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(test << 2 | purpose as u64);
        Dice(generator)
    }

    /// Other dice, which these do not repeat.
    pub fn fork(&mut self) -> Dice {
        Dice(ChaCha8Rng::from_rng(&mut self.0))
    }

    /// An index, by probabilities that total one. Thresholds have 64 bits, so a branch of 1e-15 keeps its chance.
    pub fn pick(&mut self, chances: impl Iterator<Item = f64>) -> usize {
        let mut roll = self.0.next_u64();
        let mut likeliest = 0;
        let mut highest = 0.0;
        for (index, chance) in chances.enumerate() {
            match roll.checked_sub((chance * 2f64.powi(64)) as u64) {
                Some(left) => roll = left,
                None => return index,
            }
            if chance > highest {
                likeliest = index;
                highest = chance;
            }
        }
        // Rounding can leave the sum just under one, and the likeliest feels the remainder least.
        likeliest
    }

    pub fn draw(&mut self, offer: &Offer) -> Value {
        match offer {
            Offer::Shown(value) => value.clone(),
            Offer::Range(low, high) => Value::Whole(self.0.random_range(*low..=*high)),
            Offer::Among(_, options) => offer.get(self.pick(options.iter().map(|(_, chance)| *chance)) as u64).0,
        }
    }

    /// The arcs of one use of a chain.
    pub fn walk(&mut self, chain: &Chain, max_steps: usize) -> Result<Vec<usize>, Diagnostic> {
        let mut state = START;
        let mut arcs = Vec::new();
        let mut steps = 0;
        while state != EXIT {
            let arc =
                chain.arc_range(state).start + self.pick(chain.from(state).iter().map(|arc| chain.probability(arc)));
            arcs.push(arc);
            state = chain.arcs()[arc].target;
            steps += usize::from(!chain.is_silent(&chain.arcs()[arc]));
            if steps > max_steps {
                return Err(too_long(max_steps));
            }
        }
        Ok(arcs)
    }
}

impl Decide for Dice {
    fn branch(&mut self, _: &Walk, _: &Choose, chances: &[f64]) -> usize {
        self.pick(chances.iter().copied())
    }

    fn value(&mut self, _: &Walk, _: usize, offer: &Offer) -> Value {
        self.draw(offer)
    }
}

pub fn too_long(max_steps: usize) -> Diagnostic {
    Diagnostic::general(format!("a test has more than {} steps (--max-steps)", count(max_steps as u64)))
        .note("note", "a use is never cut short or drawn again, since that would bias the sample")
        .help("raise the limit, or make the end of a use likelier")
}
