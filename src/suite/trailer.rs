//! What a suite says after its last test. A suite without it is cut off.

use serde::{Deserialize, Serialize};

/// The last line of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trailer {
    pub end: bool,
    /// The tests in this file.
    pub tests: u64,
    #[serde(default)]
    pub steps: u64,
    /// The seconds that its tests need, if any needs some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(default)]
    pub coverage: Coverage,
}

/// What the tests of a suite take, of all that the model holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    pub steps: Tally,
    pub branches: Tally,
    pub partitions: Tally,
    pub requirements: Tally,
    /// The chance that a use is one of these scenarios. A random sample has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub covered: usize,
    pub total: usize,
    /// The names of those that no test takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missed: Vec<String>,
}

/// From the name of each element that is missed, and nothing for one that is covered.
impl FromIterator<Option<String>> for Tally {
    fn from_iter<I: IntoIterator<Item = Option<String>>>(elements: I) -> Tally {
        let mut tally = Tally::default();
        for element in elements {
            tally.total += 1;
            match element {
                Some(name) => tally.missed.push(name),
                None => tally.covered += 1,
            }
        }
        tally
    }
}
