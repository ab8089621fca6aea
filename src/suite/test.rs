//! One test: a use of the system, with concrete data.
//!
//! Text is borrowed from the model while a suite is generated, and owned when one is read.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{GIVEN, Piece, SYSTEM, Variability, pieces};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Test<'a> {
    /// `T`, the test's number from 1 in at least six digits, a dash and the suite's tag.
    pub id: String,
    /// A hash of the scenario alone, so it survives a new seed, strategy or weight.
    #[serde(default)]
    pub key: String,
    /// The chance that a use shows this scenario. It is 0 where that is too small for a float.
    pub probability: f64,
    pub log_probability: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Cow<'a, str>>,
    /// The requirements that it covers, each once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Cow<'a, str>>,
    /// The use cases whose goal it meets, each once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goals: Vec<Cow<'a, str>>,
    pub steps: Vec<Step<'a>>,
    /// What the system may rightly say where this test ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Step<'a>>,
    /// The variation points of a test for a whole product line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<Box<Variability>>,
    /// The id of the family test that this one was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolves: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step<'a> {
    pub use_case: Cow<'a, str>,
    pub actor: Cow<'a, str>,
    /// Placeholders are cut to `{name}`, and literal braces are doubled.
    pub text: Cow<'a, str>,
    /// One for each placeholder, in order.
    #[serde(default)]
    pub args: Vec<Argument<'a>>,
    /// The actor that a System step is addressed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Cow<'a, str>>,
    /// A System step's timer, in seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<f64>,
    /// The requirements that this step bears witness to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub covers: Vec<Cow<'a, str>>,
    /// What the system may rightly say instead of this step. A script that meets one is inconclusive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Step<'a>>,
    /// Whether the system may rightly say nothing instead of this System step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// The value of a placeholder. It has either a `value` or a `wildcard`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Argument<'a> {
    pub name: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Cow<'a, str>>,
    /// A number, text, a Boolean or null.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wildcard: Option<Wildcard>,
}

/// Reads a field for which a `null` that is written is a value, unlike a missing key. The field needs `default` too.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(input: D) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wildcard {
    #[serde(rename = "?")]
    Any,
    #[serde(rename = "*")]
    AnyOrNone,
}

/// The id of test `number`, which counts from 1.
pub fn test_id(number: u64, tag: &str) -> String {
    format!("T{number:06}-{tag}")
}

/// The number and the tag in a test's id.
pub fn split_id(id: &str) -> Option<(u64, &str)> {
    let (number, tag) = id.strip_prefix('T')?.split_once('-')?;
    Some((number.parse().ok()?, tag))
}

/// The use cases that have one of these steps, each once.
pub fn use_cases(steps: &[Step]) -> Vec<String> {
    let names: BTreeSet<&str> =
        steps.iter().map(|step| &*step.use_case).filter(|name| *name != crate::model::SESSION).collect();
    names.into_iter().map(String::from).collect()
}

/// The `last` of these steps as numbered sentences.
pub fn trace<'s>(steps: impl Iterator<Item = &'s Step<'s>> + Clone, last: usize) -> Vec<String> {
    let skipped = steps.clone().count().saturating_sub(last);
    steps
        .zip(1..)
        .skip(skipped)
        .map(|(step, number)| format!("{number}. {}: {}", step.actor, step.sentence()))
        .collect()
}

impl Step<'_> {
    /// Whether the test observes this step, and does not perform it.
    pub fn is_observation(&self) -> bool {
        self.actor == SYSTEM
    }

    pub fn is_setup(&self) -> bool {
        self.actor == GIVEN
    }

    /// The text with its values filled in, for people to read.
    pub fn sentence(&self) -> String {
        let mut args = self.args.iter();
        let mut sentence = String::new();
        for piece in pieces(&self.text) {
            match piece {
                Piece::Text(text) => sentence.push_str(text),
                Piece::Placeholder(name) => match args.next() {
                    Some(argument) => sentence.push_str(&argument.to_string()),
                    None => sentence.push_str(&format!("{{{name}}}")),
                },
            }
        }
        sentence
    }
}

/// The value as a sentence shows it. Text from a pool is quoted, since it may be empty or hold spaces.
impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.value, self.wildcard) {
            (Some(Value::String(text)), _) if self.partition.is_some() => write!(f, "\"{text}\""),
            (Some(Value::String(name)), _) => f.write_str(name),
            (Some(value), _) => write!(f, "{value}"),
            (None, Some(Wildcard::AnyOrNone)) => write!(f, "<any {} or none>", self.name),
            (None, _) => write!(f, "<any {}>", self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_fills_placeholders_and_undoubles_braces() {
        let line = r#"{"use_case": "U", "actor": "A", "text": "sends {{{n}}} to {who}, {id}", "args": [
            {"name": "n", "value": null}, {"name": "who", "partition": "p", "value": ""}, {"name": "id", "wildcard": "?"}]}"#;
        let step: Step = serde_json::from_str(line).unwrap();
        assert_eq!(step.sentence(), r#"sends {null} to "", <any id>"#);
    }

    #[test]
    fn an_id_gives_its_number_back() {
        assert_eq!(test_id(12, "9f3a1c"), "T000012-9f3a1c");
        assert_eq!(split_id("T1234567-9f3a1c"), Some((1_234_567, "9f3a1c")));
    }
}
