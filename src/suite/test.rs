//! One test: a use of the system, with concrete data.
//!
//! Text is borrowed from the model while a suite is generated, and owned when one is read.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use smallvec::SmallVec;

use super::{Formula, GIVEN, Piece, SYSTEM, Severity, Variability, pieces, show_value};
use crate::base::display::push_whole;
use crate::base::number;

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
    /// The seconds before which a System step comes too early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_before: Option<f64>,
    /// The seconds for which a wrong answer, or none, is asked for again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub eventually: Option<f64>,
    /// The seconds that it stands for in the field. No test waits for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub takes: Option<f64>,
    /// The seconds that it needs in a test, where the model gives them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub costs: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Within a `parallel`, the place of its lane, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<u8>,
    /// The innermost interrupt that is under way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupt: Option<Cow<'a, str>>,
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

/// The value of a placeholder. It has a `value`, a `wildcard` or a `formula`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Argument<'a> {
    pub name: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Cow<'a, str>>,
    /// A number, text, a Boolean, null, or a list of those in any order.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wildcard: Option<Wildcard>,
    /// How its value comes from what the system says earlier in the test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<Box<Formula>>,
    /// The numbers that fit, where more than one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepts: Option<Box<Accepts>>,
    /// The variable or attribute that keeps what the system says for it. Only such an argument is referred to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub into: Option<Cow<'a, str>>,
    /// Whether its value is carried: it tells no scenarios apart, and its text is no name of the model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub carried: bool,
}

/// Ends are included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Accepts {
    /// A number that is this near to the argument's value.
    Absolute(Formula),
    /// Likewise, as a fraction of that value's size.
    Relative(Formula),
    /// The argument has a wildcard.
    Between([Formula; 2]),
}

impl Accepts {
    pub fn formulas(&self) -> &[Formula] {
        match self {
            Accepts::Absolute(tolerance) | Accepts::Relative(tolerance) => std::slice::from_ref(tolerance),
            Accepts::Between(ends) => ends,
        }
    }

    pub fn formulas_mut(&mut self) -> &mut [Formula] {
        match self {
            Accepts::Absolute(tolerance) | Accepts::Relative(tolerance) => std::slice::from_mut(tolerance),
            Accepts::Between(ends) => ends,
        }
    }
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
    let mut id = String::with_capacity(tag.len() + 10);
    id.push('T');
    push_whole(&mut id, number, 6, '0');
    id.push('-');
    id + tag
}

/// The number and the tag in a test's id.
pub fn split_id(id: &str) -> Option<(u64, &str)> {
    let rest = id.strip_prefix('T')?;
    let dash = rest.bytes().position(|byte| byte == b'-')?;
    Some((rest[..dash].parse().ok()?, &rest[dash + 1..]))
}

/// The use cases that have one of these steps, each once.
pub fn use_cases(steps: &[Step]) -> Vec<String> {
    use_case_names(steps).into_iter().map(String::from).collect()
}

pub(crate) fn use_case_names<'s>(steps: &'s [Step]) -> SmallVec<[&'s str; 8]> {
    let stretches = steps.chunk_by(|a, b| a.use_case == b.use_case).map(|stretch| &*stretch[0].use_case);
    let mut names: SmallVec<_> = stretches.filter(|name| *name != crate::model::SESSION).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The `last` of these steps as numbered sentences.
pub fn trace<'s>(steps: impl Iterator<Item = &'s Step<'s>> + Clone, last: usize) -> Vec<String> {
    let skipped = steps.clone().count().saturating_sub(last);
    let line = |(step, number): (&Step, u64)| {
        let lane = step.lane.map(|lane| format!("[lane {lane}] ")).unwrap_or_default();
        format!("{number}. {lane}{}: {}", step.actor, step.sentence())
    };
    steps.zip(1..).skip(skipped).map(line).collect()
}

/// Where something is said, for a message. Lane 0 is all that lies outside a `parallel`.
pub fn in_lane(lane: u8) -> String {
    if lane == 0 { "outside the lanes".into() } else { format!("in lane {lane}") }
}

/// That of a failure where these System steps were `allowed`: the worst. What is said where none was is laid to the
/// step `before`.
pub fn severity_of_failure<'s>(
    allowed: impl IntoIterator<Item = &'s Step<'s>>,
    before: Option<&Step>,
) -> Option<Severity> {
    allowed.into_iter().map(|step| step.severity).max().unwrap_or_else(|| before?.severity)
}

impl Test<'_> {
    /// The seconds that it needs.
    pub fn cost(&self) -> f64 {
        self.steps.iter().filter_map(Step::cost).fold(0.0, |sum, cost| sum + cost)
    }
}

impl Step<'_> {
    /// Whether the test observes this step, and does not perform it.
    pub fn is_observation(&self) -> bool {
        self.actor == SYSTEM
    }

    pub fn is_setup(&self) -> bool {
        self.actor == GIVEN
    }

    /// The seconds that it needs in a test.
    pub fn cost(&self) -> Option<f64> {
        self.costs.or(self.takes)
    }

    /// The text with its values filled in, for people to read.
    pub fn sentence(&self) -> String {
        let mut sentence = String::new();
        self.push_sentence(&mut sentence);
        sentence
    }

    /// Appends its [`sentence`](Self::sentence).
    pub(crate) fn push_sentence(&self, out: &mut String) {
        if !self.text.bytes().fold(false, |any, byte| any | matches!(byte, b'{' | b'}')) {
            return out.push_str(&self.text);
        }
        let mut args = self.args.iter();
        for piece in pieces(&self.text) {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Placeholder(name) => match args.next() {
                    Some(argument) => argument.push_to(out),
                    None => out.extend(["{", name, "}"]),
                },
            }
        }
    }
}

impl Argument<'_> {
    /// Appends it as it displays.
    pub(crate) fn push_to(&self, out: &mut String) {
        match self.value.as_ref().and_then(Value::as_u64).filter(|_| self.accepts.is_none()) {
            Some(whole) => push_whole(out, whole, 0, ' '),
            None => _ = write!(out, "{self}"),
        }
    }
}

/// The value as a sentence shows it. Text from a pool is quoted, since it may be empty or hold spaces.
impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Accepts::Between([low, high])) = self.accepts.as_deref() {
            return write!(f, "<{low} to {high}>");
        }
        match (&self.value, &self.formula, self.wildcard) {
            (Some(value), ..) if self.carried => f.write_str(&show_value(value)),
            (Some(Value::String(name)), ..) if self.partition.is_none() => f.write_str(name),
            (Some(value), ..) => write!(f, "{value}"),
            (None, Some(formula), _) => write!(f, "{formula}"),
            (None, None, Some(Wildcard::AnyOrNone)) => write!(f, "<any {} or none>", self.name),
            (None, None, _) => write!(f, "<any {}>", self.name),
        }?;
        match self.accepts.as_deref() {
            Some(Accepts::Relative(Formula::Constant(Value::Number(part)))) => {
                let part = number::parse(&part.to_string()).unwrap_or_default();
                write!(f, " ± {}", number::show_percent(&part))
            }
            Some(Accepts::Absolute(tolerance) | Accepts::Relative(tolerance)) => write!(f, " ± {tolerance}"),
            Some(Accepts::Between(_)) | None => Ok(()),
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
