//! What a user records of a run's circumstances, such as its rig, operator and firmware.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Each key with its value. A key is in lower case.
pub type Meta = BTreeMap<String, String>;

/// The keys that say what was tested. Results that differ in one are of different systems.
const OF_THE_SYSTEM: [&str; 4] = ["firmware", "software", "version", "commit"];

pub fn names_the_system(key: &str) -> bool {
    OF_THE_SYSTEM.contains(&key)
}

/// The line that a run writes when it is resumed in other circumstances. They hold for the tests after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resumed {
    /// When, as RFC 3339.
    pub resumed: String,
    pub meta: Meta,
}
