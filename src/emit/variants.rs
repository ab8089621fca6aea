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
    let which = match only_for.literals().iter().all(|(_, wanted)| *wanted) {
        _ if only_for.is_always() => return "for every product".into(),
        true => format!("for products with {only_for}"),
        false => format!("for products where [{only_for}] holds"),
    };
    if products.is_empty() { which } else { format!("{which} ({})", list(products, "and")) }
}

/// For each variant, its first tests and how many there are.
pub(super) struct Trace(IndexMap<String, (Vec<String>, u64)>);

impl Trace {
    pub fn new(line: &ProductLine) -> Self {
        let variants = line.variations.iter().flat_map(|variation| &variation.variants);
        Self(variants.map(|name| (name.clone(), Default::default())).collect())
    }

    pub fn add(&mut self, test: &Test) {
        for name in test.family.iter().flat_map(|family| &family.variants) {
            let (first, all) = self.0.entry(name.clone()).or_default();
            first.extend((first.len() < TESTS_SHOWN).then(|| test.id.clone()));
            *all += 1;
        }
    }

    /// Each variant, and its tests in words.
    pub fn rows(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(name, (first, all))| {
            let more =
                Some(all - first.len() as u64).filter(|&more| more > 0).map(|more| format!("{} more", count(more)));
            (name.as_str(), if *all == 0 { "no test".into() } else { list(first.iter().chain(&more), "and") })
        })
    }
}
