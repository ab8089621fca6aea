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
        (Some(expected), None) => float(shown).fract() == 0.0 && float(shown) as i128 == expected,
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

    /// The value for each of these placeholders. The second of a name may have its own, as `name_2`.
    pub fn values<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<Option<Value>> {
        let names: Vec<&str> = names.collect();
        let mut values = Vec::with_capacity(names.len());
        for (index, name) in names.iter().enumerate() {
            let earlier = names[..index].iter().filter(|other| *other == name).count();
            let numbered = if earlier > 0 { self.value(&format!("{name}_{}", earlier + 1)) } else { None };
            values.push(numbered.or_else(|| self.value(name)).cloned());
        }
        values
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.args.as_ref()?.get(name)
    }

    /// A value that the step needs, and that is left out. Of several it gives the last, and a repeat before any other.
    pub fn missing_value(&self, step: &Step) -> Option<MissingValue> {
        let mut names: SmallVec<[Cow<str>; 4]> = SmallVec::new();
        let mut missing: Option<MissingValue> = None;
        for arg in &step.args {
            let mut name = Cow::Borrowed(&*arg.name);
            let mut number = 1;
            while names.contains(&name) {
                number += 1;
                name = format!("{}_{number}", arg.name).into();
            }
            let is_repeat = number > 1;
            let is_missing = self.value(&name).is_none() && !arg.may_be_absent();
            if is_missing && (is_repeat || !missing.as_ref().is_some_and(|known| known.is_repeat)) {
                missing = Some(MissingValue { name: name.to_string(), is_repeat });
            }
            names.push(name);
        }
        missing
    }
}

/// A value that a step needs and an answer leaves out.
pub struct MissingValue {
    pub name: String,
    /// Whether it is a later one of its name, as `x_2` is.
    pub is_repeat: bool,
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
