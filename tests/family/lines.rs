//! Small random product lines, and their products by brute force.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usecast::internals::model::{Family, Product};

/// Every valid product, judged by the checker of `product` lines, which shares no code with the counting.
pub(super) fn brute_force(family: &Family) -> Vec<Product> {
    let size = family.variants.len();
    let all = (0..1u32 << size).map(|bits| family.unnamed((0..size).map(|id| bits >> id & 1 == 1).collect()));
    all.filter(|product| family.objections(product).is_empty()).collect()
}

pub(super) struct Writer {
    dice: ChaCha8Rng,
    variations: Vec<(String, Vec<String>)>,
    steps: usize,
}

impl Writer {
    pub(super) fn new(seed: u64) -> Writer {
        Writer { dice: ChaCha8Rng::seed_from_u64(seed), variations: vec![], steps: 0 }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.dice.random_range(0..bound)
    }

    fn feature(&mut self) -> String {
        let (name, variants) = self.variations.choose(&mut self.dice).unwrap().clone();
        if self.below(6) == 0 { name } else { variants.choose(&mut self.dice).unwrap().clone() }
    }

    /// Variations of up to three variants, and rules between them.
    pub(super) fn variability(&mut self, variations: usize, rules: usize) -> String {
        let mut text = String::new();
        for point in 0..variations {
            let variants: Vec<_> = (0..=self.below(3)).map(|variant| format!("v{point}_{variant}")).collect();
            let most = 1 + self.below(variants.len());
            text += &format!("variation P{point} {}..{most}: {}\n", self.below(most + 1), variants.join(", "));
            self.variations.push((format!("P{point}"), variants));
        }
        for _ in 0..rules {
            text +=
                &format!("rule {} {} {}\n", self.feature(), ["requires", "excludes"][self.below(2)], self.feature());
        }
        text
    }

    /// Flows without a loop, with variants in every place that can hold one.
    pub(super) fn behaviour(&mut self) -> String {
        let rate = match self.below(3) {
            0 => format!("if {} then 20% else 40%", self.feature()),
            _ => "30%".into(),
        };
        let profiles = ["", "profile A 60%\nend\nprofile B 40%\nrate = 10%\nend\n"][self.below(2)];
        format!(
            "actor User\nparam rate = {rate}\n{profiles}data n: 0..1 = 0\ndata x: Sum = low\n\
             pool Sum\nlow 70%: uniform(1, 999)\nhigh: 5000, 6000\nend\n\
             use case Extra\nprecondition: {}\n{}end\n\
             use case Main\n1. User: starts\n{}System: is done\nextension 1a after {}\n{}resume\nend\n\
             session\ntry Main\nmaybe\ndo Extra\nend\n{}System: shows {{x}} and {{n}}\nend\n",
            self.guard(),
            self.block(1, "return"),
            self.block(2, "abandon"),
            [format!("when {}", self.guard()), format!("10% when {}", self.guard()), "rate".into()][self.below(3)],
            self.block(0, ""),
            self.block(1, "quit"),
        )
    }

    fn guard(&mut self) -> String {
        let [one, other] = [self.feature(), self.feature()];
        match self.below(8) {
            0 => format!("not {one}"),
            1 => format!("{one} and n == 0"),
            2 => format!("{one} or n == 1"),
            3 => format!("{one} or not {other}"),
            _ => one,
        }
    }

    fn block(&mut self, depth: usize, leave: &str) -> String {
        let mut text = String::new();
        for _ in 0..=self.below(2) {
            self.steps += 1;
            let step = self.steps;
            text += &match self.below(if depth == 0 { 5 } else { 12 }) {
                0 => format!("User: enters {{x from Sum}} at {step}\n"),
                1 => format!("User: does {step}\nset n = {}\n", self.below(2)),
                2 => format!("User: does {step}\nSystem: doubles it to {{d = 2 * value(x)}}\n"),
                3 => "User: waits\n".into(),
                4 => format!("System: says {step}\n"),
                5 => format!("if {}\n{}else\n{}end\n", self.guard(), self.block(depth - 1, leave), self.block(0, "")),
                6 => format!("maybe rate when {}\n{}end\n", self.guard(), self.block(depth - 1, leave)),
                _ => self.vary(depth, leave),
            };
        }
        text
    }

    fn vary(&mut self, depth: usize, leave: &str) -> String {
        let (name, variants) = self.variations.choose(&mut self.dice).unwrap().clone();
        let mut text = format!("vary {name}\n");
        let leaving = self.below(5);
        for (index, variant) in variants.iter().enumerate() {
            let weight = if index == 0 { ["", "", "40%", "100%"][self.below(4)] } else { "" };
            let last = if leaving == 0 || (leaving, index) == (1, 0) { leave } else { "" };
            text += &format!("variant {variant} {weight}\n{}{last}\n", self.block(depth - 1, leave));
        }
        text + "end\n"
    }
}
