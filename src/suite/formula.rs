//! Values that are known only when a test runs, because they come from what the system says.
//!
//! The judges of the generated tests work them out by the same rules.

use std::fmt;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::display::is_disruptive;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Formula {
    /// It comes first, since serde would also take a list for the fields of the others.
    #[serde(deserialize_with = "constant")]
    Constant(Value),
    Said(Reference),
    Apply {
        op: Operation,
        of: Vec<Formula>,
    },
}

/// What the system said for one argument of one step of the same test.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    /// It counts from 1.
    pub step: usize,
    /// The name under which the value is reported, so the second `x` of a step is `x_2`.
    pub arg: String,
}

/// Arithmetic goes from left to right over one operand or more. `Negate` and `Abs` take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
    Min,
    Max,
    Negate,
    Abs,
    /// Texts one after another.
    Join,
    List,
}

/// Why a formula has no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FormulaError {
    #[error("nothing was captured as `{}` in step {}", .0.arg, .0.step)]
    Unknown(Reference),
    #[error("{0} is no number")]
    NotANumber(Value),
    #[error("{0} cannot be joined to text")]
    NotText(Value),
    #[error("it divides by zero")]
    DivisionByZero,
    #[error("its result is too large")]
    TooLarge,
    #[error("an operation has the wrong number of operands")]
    Malformed,
}

fn constant<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    let value = Value::deserialize(input)?;
    if value.is_object() { Err(serde::de::Error::custom("an object is no constant")) } else { Ok(value) }
}

impl Formula {
    /// Its value, where `said` gives what the system said.
    pub fn value(&self, said: &dyn Fn(&Reference) -> Option<Value>) -> Result<Value, FormulaError> {
        match self {
            Formula::Constant(value) => Ok(value.clone()),
            Formula::Said(reference) => said(reference).ok_or_else(|| FormulaError::Unknown(reference.clone())),
            Formula::Apply { op: Operation::List, of } => of.iter().map(|item| item.value(said)).collect(),
            Formula::Apply { op: Operation::Join, of } => {
                let parts = of.iter().map(|part| as_text(part.value(said)?));
                parts.collect::<Result<String, _>>().map(Value::String)
            }
            Formula::Apply { .. } => to_json(&self.number(said)?),
        }
    }

    /// Its value as an exact number. Nothing is rounded on the way.
    pub fn number(&self, said: &dyn Fn(&Reference) -> Option<Value>) -> Result<BigRational, FormulaError> {
        let (op, of) = match self {
            Formula::Apply { op, of } if !matches!(op, Operation::Join | Operation::List) => (*op, of),
            _ => return self.value(said).and_then(|value| exact(&value).ok_or(FormulaError::NotANumber(value))),
        };
        let (first, rest) = of.split_first().ok_or(FormulaError::Malformed)?;
        let first = first.number(said)?;
        match (op, rest) {
            (Operation::Negate, []) => Ok(-first),
            (Operation::Abs, []) => Ok(first.abs()),
            _ => rest.iter().try_fold(first, |left, right| op.apply(left, right.number(said)?)),
        }
    }

    /// Puts in all that `said` knows.
    pub fn fill_in(&mut self, said: &dyn Fn(&Reference) -> Option<Value>) {
        match self {
            Formula::Constant(_) => {}
            Formula::Said(reference) => {
                if let Some(value) = said(reference) {
                    *self = Formula::Constant(value);
                }
            }
            Formula::Apply { of, .. } => {
                for operand in of {
                    operand.fill_in(said);
                }
            }
        }
    }

    /// What it refers to, from left to right.
    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Formula::Constant(_) => vec![],
            Formula::Said(reference) => vec![reference],
            Formula::Apply { of, .. } => of.iter().flat_map(Formula::references).collect(),
        }
    }

    /// In the model's notation, with `name` for each thing that the system said. A list stands in square brackets.
    pub fn show(&self, name: &dyn Fn(&Reference) -> String) -> String {
        let (op, of) = match self {
            Formula::Constant(value) => return show_value(value),
            Formula::Said(reference) => return name(reference),
            Formula::Apply { op, of } => (op, of),
        };
        let plain = || of.iter().map(|operand| operand.show(name)).collect::<Vec<_>>().join(", ");
        let bracketed = |operand: &Formula| match operand {
            Formula::Apply { op, .. } if op.sign().is_some() => format!("({})", operand.show(name)),
            _ => operand.show(name),
        };
        match op {
            Operation::List => format!("[{}]", plain()),
            Operation::Min => format!("min({})", plain()),
            Operation::Max => format!("max({})", plain()),
            Operation::Abs => format!("abs({})", plain()),
            Operation::Negate => format!("-{}", of.iter().map(bracketed).collect::<String>()),
            _ => of.iter().map(bracketed).collect::<Vec<_>>().join(op.sign().unwrap_or_default()),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.show(&|Reference { step, arg }| format!("<{arg} of step {step}>")))
    }
}

/// As JSON, which quotes text and spells out its line breaks, with a space after each comma of a list.
pub fn show_value(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(show_value).collect::<Vec<_>>().join(", ")),
        // JSON need not escape all that could drive a terminal.
        other => (other.to_string().chars())
            .map(|c| if is_disruptive(c) { format!("\\u{:04x}", c as u32) } else { c.into() })
            .collect(),
    }
}

impl Operation {
    /// What stands between its operands, if anything does.
    fn sign(self) -> Option<&'static str> {
        match self {
            Operation::Add | Operation::Join => Some(" + "),
            Operation::Subtract => Some(" - "),
            Operation::Multiply => Some(" * "),
            Operation::Divide => Some(" / "),
            Operation::Div => Some(" div "),
            Operation::Mod => Some(" mod "),
            Operation::Min | Operation::Max | Operation::Negate | Operation::Abs | Operation::List => None,
        }
    }

    fn apply(self, left: BigRational, right: BigRational) -> Result<BigRational, FormulaError> {
        Ok(match self {
            Operation::Divide | Operation::Div | Operation::Mod if right.is_zero() => {
                return Err(FormulaError::DivisionByZero);
            }
            Operation::Add => left + right,
            Operation::Subtract => left - right,
            Operation::Multiply => left * right,
            Operation::Divide => left / right,
            Operation::Div => (left / right).floor(),
            Operation::Mod => &left - (&left / &right).floor() * right,
            Operation::Min => left.min(right),
            Operation::Max => left.max(right),
            Operation::Negate | Operation::Abs | Operation::Join | Operation::List => {
                return Err(FormulaError::Malformed);
            }
        })
    }
}

/// A number counts as the shortest decimal that reads as it, so 0.1 is a tenth.
pub(super) fn exact(value: &Value) -> Option<BigRational> {
    let digits = plain_decimal(value.as_number()?);
    let (whole, places) = digits.split_once('.').unwrap_or((&digits, ""));
    Some(BigRational::new(format!("{whole}{places}").parse().ok()?, BigInt::from(10).pow(places.len() as u32)))
}

/// With no exponent, and no point in a whole number.
fn plain_decimal(number: &serde_json::Number) -> String {
    match number.as_i128() {
        Some(whole) => whole.to_string(),
        // Adding zero takes the sign off a negative zero.
        None => (number.as_f64().unwrap_or_default() + 0.0).to_string(),
    }
}

fn as_text(value: Value) -> Result<String, FormulaError> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(plain_decimal(&number)),
        Value::Bool(truth) => Ok(truth.to_string()),
        other => Err(FormulaError::NotText(other)),
    }
}

/// A whole number of up to 64 bits stays exact, and any other becomes the nearest float.
fn to_json(number: &BigRational) -> Result<Value, FormulaError> {
    let whole = number.is_integer().then(|| serde_json::Number::from_i128(number.numer().to_i128()?)).flatten();
    whole.or_else(|| serde_json::Number::from_f64(number.to_f64()?)).map(Value::Number).ok_or(FormulaError::TooLarge)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value(formula: Value, said: Value) -> Result<Value, FormulaError> {
        serde_json::from_value::<Formula>(formula).unwrap().value(&|_| Some(said.clone()))
    }

    #[test]
    fn arithmetic_on_what_was_said_is_exact() {
        let said = json!({"step": 2, "arg": "n"});
        for (op, of, captured, expected) in [
            ("subtract", json!([said, 0.1, 0.2]), json!(0.3), json!(0)),
            ("add", json!([said, 1]), json!(9_007_199_254_740_992u64), json!(9_007_199_254_740_993u64)),
            ("divide", json!([said, 1000]), json!(250), json!(0.25)),
            ("div", json!([said, 2]), json!(-7), json!(-4)),
            ("mod", json!([said, -2]), json!(7), json!(-1)),
            ("join", json!(["#", said, "/", 2.5]), json!(17.0), json!("#17/2.5")),
            ("list", json!([said, null]), json!("a"), json!(["a", null])),
        ] {
            assert_eq!(value(json!({"op": op, "of": of}), captured), Ok(expected), "{op}");
        }
    }

    #[test]
    fn text_is_never_read_as_a_number() {
        let sum = json!({"op": "add", "of": [{"step": 2, "arg": "n"}, 1]});
        assert_eq!(value(sum, json!("17")), Err(FormulaError::NotANumber(json!("17"))));
    }

    #[test]
    fn a_list_of_two_is_no_reference() {
        assert_eq!(value(json!([1, "n"]), json!(0)), Ok(json!([1, "n"])));
    }
}
