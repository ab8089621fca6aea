//! Random models that are sound by construction.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(super) fn random_model(seed: u64) -> String {
    let mut writer = Writer { dice: ChaCha8Rng::seed_from_u64(seed), text: String::new() };
    writer.text += "actor A\nactor B\nrequirement R1: one\nrequirement R2: two\nparam p = 30%\ndata n: 0..3 = 1\ndata on: bool = false\n";
    writer.text += "pool P\n  low 60%: 1, 2\n  high: uniform(5, 9)\nend\n";
    if seed.is_multiple_of(3) {
        writer.text += "profile Keen 40%\n  p = 60%\nend\nprofile Calm 60%\nend\n";
    }
    writer.text += "use case Job\n1. A: starts {x from P}\n";
    writer.block(1, false);
    writer.text += "2. System: confirms {x}\n";
    let [anchor, exit] = [
        &["2a 20%", "1a after p when x == high", "*a 10%", "1-2a 15% when on"],
        &["abandon", "resume", "return", "quit"],
    ]
    .map(|all| *all.choose(&mut writer.dice).unwrap());
    writer.text += &format!("extension {anchor}\nB: objects\n{exit}\nend\nsession\nA: arrives\n");
    writer.block(2, true);
    writer.text + "end\n"
}

struct Writer {
    dice: ChaCha8Rng,
    text: String,
}

impl Writer {
    fn line(&mut self, options: &[&str]) {
        self.text += options.choose(&mut self.dice).unwrap();
        self.text += "\n";
    }

    fn block(&mut self, depth: u32, calls: bool) {
        for _ in 0..self.dice.random_range(1..=3) {
            match self.dice.random_range(0..if depth == 0 { 4 } else { 8 }) {
                0 => self.line(&["A: taps", "A: taps", "B: waves", "System: shows {n}", "A: enters {n from 0..3}"]),
                1 => self.line(&["set n = (n + 1) mod 4", "set on = not on", "set n = max(0, n - 1)"]),
                2 => self.line(&["covers R1", "covers R2", "A: taps"]),
                3 if calls => self.line(&["do Job", "try Job"]),
                3 => self.line(&["System: hums"]),
                4 => self.nest(&["maybe p", "maybe 40% when on", "maybe (n + 1) / 5"], depth, calls),
                5 => self.nest(&["if n > 1", "if on or n == 0"], depth, calls),
                6 => {
                    self.line(&["either p", "either 20% when n != 2", "either"]);
                    self.block(depth - 1, calls);
                    self.nest(&["or"], depth, calls);
                }
                _ => self.nest(&["repeat\nA: goes round\nmaybe 60%\nbreak\nend"], depth, calls),
            }
        }
    }

    fn nest(&mut self, heads: &[&str], depth: u32, calls: bool) {
        self.line(heads);
        self.block(depth - 1, calls);
        self.text += "end\n";
    }
}
