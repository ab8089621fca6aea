//! The counts of the system's own choices, as results store them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// One of the system's own choices: for each way, how often the model expects it and how often it came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// Equal for the visits that are counted together. Results of format version 1 have none, and go by their options.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub key: String,
    pub options: Vec<String>,
    pub expected: Vec<f64>,
    pub observed: Vec<u64>,
}

/// The sums of many visits, in the order in which each choice was first met.
#[derive(Clone, Debug, Default)]
pub struct Choices(IndexMap<String, Choice>);

impl Choices {
    pub fn add(&mut self, visits: &Choice) {
        let key = if visits.key.is_empty() { &visits.options.join("\n") } else { &visits.key };
        let Some(known) = self.0.get_mut(key) else {
            self.0.insert(key.clone(), visits.clone());
            return;
        };
        for (name, other) in known.options.iter_mut().zip(&visits.options) {
            if name != other {
                *name = in_common(name, other);
            }
        }
        for (sum, more) in known.expected.iter_mut().zip(&visits.expected) {
            *sum += more;
        }
        for (sum, more) in known.observed.iter_mut().zip(&visits.observed) {
            *sum = sum.saturating_add(*more);
        }
    }

    pub fn to_vec(&self) -> Vec<Choice> {
        self.0.values().cloned().collect()
    }
}

/// One step's name, less the values that differ in another: `pays {sum}` for `pays {sum = 5}` and `pays {sum = 7}`.
fn in_common(name: &str, other: &str) -> String {
    let mut parts = Vec::new();
    for (part, other_part) in name.split('{').zip(other.split('{')) {
        parts.push(if part == other_part { part.into() } else { without_value(part) });
    }
    parts.join("{")
}

/// For what follows an opening brace: `sum} now` for `sum = 5} now`.
fn without_value(part: &str) -> String {
    if let Some((inside, rest)) = part.split_once('}')
        && let Some((placeholder, _)) = inside.split_once(" = ")
    {
        return format!("{placeholder}}}{rest}");
    }
    part.into()
}
