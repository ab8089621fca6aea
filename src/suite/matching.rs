//! The one place that says whether what the system shows fits a step, and a value fits an argument.
//!
//! The judges of the generated tests follow the same rules.

use std::borrow::Cow;
use std::fmt;

use num_rational::BigRational;
use num_traits::Signed;
use serde::Deserialize;
use serde_json::{Map, Number, Value};
use smallvec::SmallVec;

use super::formula::exact;
use super::{Accepts, Argument, Formula, FormulaError, Reference, Step, Wildcard, show_value};
use crate::base::display::{is_disruptive, spell_out};

/// A fraction of the model is exact, and the system's float is only near it.
const RELATIVE_TOLERANCE: f64 = 1e-12;
/// From here on, a float of the model is a whole number and no fraction.
const LEAST_LARGE: f64 = (1u64 << 63) as f64;

/// Gives what the system said, where that is known.
pub type Said<'a> = &'a dyn Fn(&Reference) -> Option<Value>;

impl Step<'_> {
    /// The seconds after which even the right answer is late.
    pub fn timer(&self) -> Option<f64> {
        self.within.or(self.eventually)
    }

    /// The seconds for which it is waited for, if the model says.
    pub fn longest_wait(&self) -> Option<f64> {
        self.within.into_iter().chain(self.eventually).reduce(f64::max)
    }
}

impl Argument<'_> {
    /// Those of its value, and of its tolerance or its ends.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.formula.as_deref().into_iter().chain(self.accepts.iter().flat_map(|accepts| accepts.formulas()))
    }

    /// Whether the system may show this value for it, or none. True is not 1, and neither is "1".
    pub fn admits(&self, shown: Option<&Value>) -> bool {
        self.admits_given(shown, &|_| None)
    }

    /// Likewise where it may refer to what was said. A formula that has no value admits nothing.
    pub fn admits_given(&self, shown: Option<&Value>, said: Said) -> bool {
        let Some(shown) = shown else { return self.may_be_absent() };
        match (&self.accepts, &self.value, &self.formula) {
            (Some(accepts), ..) => {
                let ends = self.ends(accepts, said).ok().zip(exact(shown));
                ends.is_some_and(|([low, high], shown)| low <= shown && shown <= high)
            }
            (None, Some(expected), _) => is_same(expected, shown),
            (None, None, Some(formula)) => formula.value(said).is_ok_and(|expected| is_same(&expected, shown)),
            (None, None, None) => self.may_be_absent() || !shown.is_null(),
        }
    }

    /// The least and the greatest number that fit. An end that is a fraction gives way as far as any fraction does.
    fn ends(&self, accepts: &Accepts, said: Said) -> Result<[BigRational; 2], FormulaError> {
        let middle = || match (&self.value, &self.formula) {
            (Some(value), _) => exact(value).ok_or_else(|| FormulaError::NotANumber(value.clone())),
            (None, formula) => formula.as_ref().ok_or(FormulaError::Malformed)?.number(said),
        };
        let around = |middle: BigRational, tolerance: BigRational| [&middle - &tolerance, middle + tolerance];
        let [low, high] = match accepts {
            Accepts::Absolute(tolerance) => around(middle()?, tolerance.number(said)?),
            Accepts::Relative(part) => around(middle()?, middle()?.abs() * part.number(said)?),
            Accepts::Between([low, high]) => [low.number(said)?, high.number(said)?],
        };
        let slack = |end: &BigRational| {
            let part = if end.is_integer() { 0.0 } else { RELATIVE_TOLERANCE };
            end.abs() * exact(&part.into()).unwrap_or_default()
        };
        Ok([&low - slack(&low), slack(&high) + high])
    }

    /// Puts in what `said` knows. Once nothing else is referred to, it has its value in place of its formula.
    pub fn resolve(&mut self, said: Said) -> Result<(), FormulaError> {
        let limits = self.accepts.iter_mut().flat_map(|accepts| accepts.formulas_mut());
        for formula in self.formula.as_deref_mut().into_iter().chain(limits) {
            formula.fill_in(said);
            if formula.references().is_empty() {
                *formula = Formula::Constant(formula.value(said)?);
            }
        }
        if let Some(Formula::Constant(value)) = self.formula.as_deref_mut() {
            self.value = Some(value.take());
            self.formula = None;
        }
        match self.accepts.as_ref().map(|accepts| self.ends(accepts, said)) {
            Some(Err(FormulaError::Unknown(_)) | Ok(_)) | None => Ok(()),
            Some(Err(error)) => Err(error),
        }
    }

    fn may_be_absent(&self) -> bool {
        self.wildcard == Some(Wildcard::AnyOrNone)
    }
}

/// Numbers are the same however they are written, and lists in any order.
pub fn is_same(expected: &Value, shown: &Value) -> bool {
    match (expected, shown) {
        (Value::Number(expected), Value::Number(shown)) => is_same_number(expected, shown),
        (Value::Array(expected), Value::Array(shown)) => {
            expected.len() == shown.len() && unmatched(expected, shown).iter().all(Vec::is_empty)
        }
        _ => expected == shown,
    }
}

/// The items that a list lacks, and those that it has too many. An item counts as often as it comes.
fn unmatched<'v>(expected: &'v [Value], shown: &'v [Value]) -> [Vec<&'v Value>; 2] {
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    let mut shown = sorted(shown).into_iter().peekable();
    for (rank, item) in sorted(expected) {
        while let Some((_, other)) = shown.next_if(|(other_rank, other)| *other_rank < rank && !is_same(item, other)) {
            extra.push(other);
        }
        if shown.next_if(|(_, other)| is_same(item, other)).is_none() {
            missing.push(item);
        }
    }
    extra.extend(shown.map(|(_, other)| other));
    [missing, extra]
}

/// Numbers by their size, and then all else by its JSON. Lists with the same items then agree place by place.
fn sorted(items: &[Value]) -> Vec<(Result<BigRational, String>, &Value)> {
    let mut ranked: Vec<_> = items.iter().map(|item| (exact(item).ok_or_else(|| item.to_string()), item)).collect();
    ranked.sort_by(|(one, _), (other, _)| one.cmp(other));
    ranked
}

/// A whole number is whole however it was written, so that it must later be met exactly.
fn plain(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(plain).collect(),
        _ => match value.as_f64() {
            Some(float) if value.is_f64() && float.fract() == 0.0 && float.abs() < LEAST_LARGE => (float as i64).into(),
            _ => value.clone(),
        },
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
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Observed {
    /// With its placeholders, as a step's is.
    pub text: String,
    #[serde(default)]
    pub args: Option<Map<String, Value>>,
    /// Whether it is what a `default` knows and no step, though one may have the same text.
    #[serde(default)]
    pub unasked: bool,
    /// The lane in which it was heard, if the adapter tells lanes apart. Outside a `parallel` that is 0.
    #[serde(default)]
    pub lane: Option<u8>,
}

impl Observed {
    /// Whether it has the step's text, and values that its arguments admit.
    ///
    /// What the step refers to in earlier steps must be resolved, so any reference that is left is to itself.
    pub fn fits(&self, step: &Step) -> bool {
        self.fits_given(step, &|reference| self.captured(&reference.arg))
    }

    /// Likewise where `said` gives all that the step refers to, in itself too.
    pub fn fits_given(&self, step: &Step, said: Said) -> bool {
        if !self.is_form_of(step) {
            return false;
        }
        let values = self.values(step.args.iter().map(|arg| &*arg.name));
        step.args.iter().zip(values).all(|(arg, value)| arg.admits_given(value.as_ref(), said))
    }

    /// The names of its values that a resolved step does not admit.
    pub fn wrong_values(&self, step: &Step) -> Vec<String> {
        let named = reported_names(step.args.iter().map(|arg| &*arg.name)).into_iter().zip(&step.args);
        let said = |reference: &Reference| self.captured(&reference.arg);
        named.filter(|(name, arg)| !arg.admits_given(self.value(name), &said)).map(|(name, _)| name.into()).collect()
    }

    /// Whether it has the step's text and lane, whatever its values.
    pub fn is_form_of(&self, step: &Step) -> bool {
        self.text == step.text && self.is_in_lane_of(step)
    }

    pub fn is_in_lane_of(&self, step: &Step) -> bool {
        self.lane.is_none_or(|lane| lane == step.lane.unwrap_or(0))
    }

    /// What an `into` keeps of the value with this name.
    pub fn captured(&self, name: &str) -> Option<Value> {
        self.value(name).map(plain)
    }

    /// For each list of a resolved step: its name, the items that are missing here, and those that are extra.
    pub fn unmatched<'v>(&'v self, step: &'v Step) -> Vec<(Cow<'v, str>, [Vec<&'v Value>; 2])> {
        let named = reported_names(step.args.iter().map(|arg| &*arg.name)).into_iter().zip(&step.args);
        let lists = named.filter_map(|(name, arg)| {
            let items = unmatched(arg.value.as_ref()?.as_array()?, self.value(&name)?.as_array()?);
            Some((name, items))
        });
        lists.collect()
    }

    /// The value for each of these placeholders.
    pub fn values<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<Option<Value>> {
        reported_names(names).iter().map(|name| self.value(name).cloned()).collect()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.args.as_ref()?.get(name)
    }

    /// For people, with its text between these quotes.
    pub fn described(&self, quote: &str) -> String {
        let mut text = format!("{quote}{}{quote}", spell_out(&self.text, is_disruptive));
        for (index, (name, value)) in self.args.iter().flatten().enumerate() {
            let separator = if index == 0 { " with " } else { ", " };
            text += &format!("{separator}{} = {}", spell_out(name, is_disruptive), show_value(value));
        }
        text + &self.lane.map_or(String::new(), |lane| format!(" {}", super::in_lane(lane)))
    }

    /// The name of the first value that the step needs, and that is left out.
    pub fn missing_value(&self, step: &Step) -> Option<String> {
        let names = reported_names(step.args.iter().map(|arg| &*arg.name));
        let mut named = names.into_iter().zip(&step.args);
        named.find(|(name, arg)| self.value(name).is_none() && !arg.may_be_absent()).map(|(name, _)| name.into())
    }
}

/// The name under which each placeholder's value is reported. A name that is taken gets the first free number: `x_2`.
pub fn reported_names<'n>(placeholders: impl Iterator<Item = &'n str>) -> SmallVec<[Cow<'n, str>; 4]> {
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
        f.write_str(&self.described("`"))
    }
}
