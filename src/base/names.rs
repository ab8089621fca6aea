//! Names that differ. One that is taken gets the least number from 2 that makes it new.

use rustc_hash::{FxHashMap, FxHashSet};

pub struct FreshNames {
    /// Two names with the same key clash.
    key: fn(&str) -> String,
    taken: FxHashSet<String>,
    /// The last number that was added to each name, which keeps many clashes linear in time.
    last_number: FxHashMap<String, usize>,
}

/// Only equal names clash.
impl Default for FreshNames {
    fn default() -> Self {
        FreshNames::compared_by(str::to_string)
    }
}

impl FreshNames {
    pub fn compared_by(key: fn(&str) -> String) -> Self {
        FreshNames { key, taken: FxHashSet::default(), last_number: FxHashMap::default() }
    }

    /// Takes a name, and tells whether it was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.taken.insert((self.key)(name))
    }

    /// Takes `wanted`, or that with a number after `separator`.
    pub fn fresh(&mut self, wanted: &str, separator: &str) -> String {
        self.fresh_with(wanted, |number| format!("{wanted}{separator}{number}"))
    }

    /// Takes `wanted`, or what `numbered` makes of a number.
    pub fn fresh_with(&mut self, wanted: &str, numbered: impl Fn(usize) -> String) -> String {
        let mut name = wanted.to_string();
        while !self.reserve(&name) {
            let number = self.last_number.entry(wanted.into()).or_insert(1);
            *number += 1;
            name = numbered(*number);
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_clashes_gets_the_least_free_number() {
        let mut names = FreshNames::compared_by(str::to_lowercase);
        names.reserve("x_3");
        assert_eq!(["x", "x", "x", "X"].map(|wanted| names.fresh(wanted, "_")), ["x", "x_2", "x_4", "X_5"]);
    }
}
