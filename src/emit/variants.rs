//! What the formats that keep variation points say of them.

use indexmap::IndexMap;

use crate::base::display::{count, list};
use crate::suite::{Condition, Operand, ProductLine, Test, Variability};

/// How many of a variant's tests are named.
const TESTS_SHOWN: usize = 8;

/// `card`, or `card, if not web` where the variant alone is not enough.
pub(super) fn operand(Operand { variant, when, .. }: &Operand) -> String {
    let named =
        |term: &&Condition| variant.split(" and ").any(|part| term.to_string() == part.trim_matches(['(', ')']));
    let rest = Condition::all(when.terms(true).iter().filter(|term| !named(term)).cloned());
    if rest.is_always() || when.to_string() == *variant { variant.clone() } else { format!("{variant}, if {rest}") }
}

/// `for every product`, or `for products with card (Lotto Web and Corner shop)`.
pub(super) fn audience(Variability { only_for, products, .. }: &Variability) -> String {
    if only_for.is_always() {
        return "for every product".into();
    }
    let has_no_negation = only_for.literals().iter().all(|(_, wanted)| *wanted);
    let which = if has_no_negation {
        format!("for products with {only_for}")
    } else {
        format!("for products where [{only_for}] holds")
    };
    if products.is_empty() { which } else { format!("{which} ({})", list(products, "and")) }
}

/// The tests that exercise each variant.
pub(super) struct TestsByVariant(IndexMap<String, Tests>);

#[derive(Default)]
struct Tests {
    first_ids: Vec<String>,
    count: u64,
}

impl TestsByVariant {
    pub(super) fn new(line: &ProductLine) -> Self {
        let variants = line.variations.iter().flat_map(|variation| &variation.variants);
        Self(variants.map(|name| (name.clone(), Tests::default())).collect())
    }

    pub(super) fn add(&mut self, test: &Test) {
        let Some(family) = &test.family else { return };
        for name in &family.variants {
            let tests = self.0.entry(name.clone()).or_default();
            if tests.first_ids.len() < TESTS_SHOWN {
                tests.first_ids.push(test.id.clone());
            }
            tests.count += 1;
        }
    }

    /// Each variant, and its tests in words.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(name, tests)| (name.as_str(), tests.in_words()))
    }
}

impl Tests {
    fn in_words(&self) -> String {
        if self.count == 0 {
            return "no test".into();
        }
        let mut names = self.first_ids.clone();
        let more = self.count - names.len() as u64;
        if more > 0 {
            names.push(format!("{} more", count(more)));
        }
        list(names, "and")
    }
}
