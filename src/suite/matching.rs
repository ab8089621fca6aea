//! The one place that says whether what the system shows fits a step, and a value fits an argument.
//!
//! The judges of the generated tests follow the same rules.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde_json::{Map, Number, Value};
use smallvec::SmallVec;

use super::{Argument, Step, Wildcard};

/// A fraction of the model is exact, and the system's float is only near it.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// From here on, a float of the model is a whole number and no fraction.
const LEAST_LARGE: f64 = (1u64 << 63) as f64;

impl Argument<'_> {
    /// Whether the system may show this value for it, or none. True is not 1, and neither is "1".
    pub fn admits(&self, shown: Option<&Value>) -> bool {
        let Some(shown) = shown else { return self.may_be_absent() };
        match (&self.value, shown) {
            (None, _) => self.may_be_absent() || !shown.is_null(),
            (Some(Value::Number(expected)), Value::Number(shown)) => is_same_number(expected, shown),
            (Some(expected), _) => expected == shown,
        }
    }

    fn may_be_absent(&self) -> bool {
        self.wildcard == Some(Wildcard::AnyOrNone)
    }
}

/// A whole number must be met exactly, though it may be written as `2.0`.
fn is_same_number(expected: &Number, shown: &Number) -> bool {
    let float = |number: &Number| number.as_f64().unwrap_or(f64::NAN);
    match (expected.as_i128(), shown.as_i128()) {
        (Some(expected), Some(shown)) => expected == shown,
        (Some(expected), None) => {
            // A larger float may be a whole number that was rounded when it was read.
            float(shown).abs() < LEAST_LARGE && float(shown).fract() == 0.0 && float(shown) as i128 == expected
        }
        // A whole number past 64 bits is stored as a float.
        (None, _) if float(expected).abs() >= LEAST_LARGE => float(shown) == float(expected),
        (None, _) => (float(shown) - float(expected)).abs() <= RELATIVE_TOLERANCE * float(expected).abs(),
    }
}

/// What the system said.
#[derive(Clone, Debug, Deserialize)]
pub struct Observed {
    /// With its placeholders, as a step's is.
    pub text: String,
    #[serde(default)]
    pub args: Option<Map<String, Value>>,
    /// Whether it is what a `default` knows and no step, though one may have the same text.
    #[serde(default)]
    pub unasked: bool,
}

impl Observed {
    /// Whether it has the step's text, and values that its arguments admit.
    pub fn fits(&self, step: &Step) -> bool {
        if self.text != step.text {
            return false;
        }
        let values = self.values(step.args.iter().map(|arg| &*arg.name));
        step.args.iter().zip(values).all(|(arg, value)| arg.admits(value.as_ref()))
    }

    /// The value for each of these placeholders.
    pub fn values<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<Option<Value>> {
        reported_names(names).iter().map(|name| self.value(name).cloned()).collect()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.args.as_ref()?.get(name)
    }

    /// The name of the first value that the step needs, and that is left out.
    pub fn missing_value(&self, step: &Step) -> Option<String> {
        let names = reported_names(step.args.iter().map(|arg| &*arg.name));
        let mut named = names.into_iter().zip(&step.args);
        named.find(|(name, arg)| self.value(name).is_none() && !arg.may_be_absent()).map(|(name, _)| name.into())
    }
}

/// The name under which each placeholder's value is reported. A name that is taken gets the first free number: `x_2`.
fn reported_names<'n>(placeholders: impl Iterator<Item = &'n str>) -> SmallVec<[Cow<'n, str>; 4]> {
    let mut names = SmallVec::new();
    for placeholder in placeholders {
        let mut name = Cow::Borrowed(placeholder);
        let mut number = 1;
        while names.contains(&name) {
            number += 1;
            name = format!("{placeholder}_{number}").into();
        }
        names.push(name);
    }
    names
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.text)?;
        for (index, (name, value)) in self.args.iter().flatten().enumerate() {
            let separator = if index == 0 { " with " } else { ", " };
            write!(f, "{separator}{name} = {value}")?;
        }
        Ok(())
    }
}
