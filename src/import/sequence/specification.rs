//! The value specifications of UML, as the arguments of a message.

use super::xmi::{Element, Xmi, kind, name};
use crate::base::number;
use crate::base::xml::{children, plain};
use crate::import::names;
use crate::import::values::Value;

/// In a test, an expression is a check or a computed value. Elsewhere it only names a parameter.
pub(super) fn value<'a>(xmi: &Xmi<'a>, node: Element<'a>, in_test: bool) -> Value {
    let text = xmi.text(node);
    match kind(node) {
        _ if xmi.has(node, "LiteralAny") => Value::Any,
        _ if xmi.has(node, "LiteralAnyOrNull") => Value::AnyOrNone,
        "LiteralString" | "InstanceValue" if plain(node, "value").is_some() || !text.is_empty() => {
            Value::Text(text.into())
        }
        "Expression" if in_test => range(xmi, node).map(Value::Range).or(Value::parse(text)).unwrap_or(Value::Any),
        "OpaqueExpression"
            if children(node, "language").any(|language| language.text() == Some("JSON"))
                && let Ok(text) = serde_json::from_str(text) =>
        {
            Value::Text(text)
        }
        _ => Value::parse(text).unwrap_or(Value::Unknown),
    }
}

/// A tolerance or a window whose operands are all numbers, as the language writes it.
fn range<'a>(xmi: &Xmi<'a>, node: Element<'a>) -> Option<String> {
    let number = |operand| number::parse(xmi.text(operand));
    let operands: Vec<_> = children(node, "operand").map(number).collect::<Option<_>>()?;
    let [first, second] = &operands[..] else { return None };
    let first = number::show(first);
    match xmi.text(node) {
        "near" => Some(format!("= {first} ± {}", number::show(second))),
        "relativelyNear" => Some(format!("= {first} ± {}", number::show_percent(second))),
        "between" => Some(format!("in {first}..{}", number::show(second))),
        _ => None,
    }
}

/// What a model cannot keep of an argument in a test.
pub(super) fn loss<'a>(xmi: &Xmi<'a>, node: Element<'a>) -> Option<String> {
    let name = name(node);
    match value(xmi, node, true) {
        Value::Any if kind(node) == "Expression" => Some(format!(
            "`{name}` is a list, or comes from what the system said, and is left out: \
            a System step takes any value for it, and another draws it from a pool"
        )),
        Value::Text(text) if names::quoted(&text).get(1..=text.len()) != Some(&text) => {
            Some(format!("the text of `{name}` is changed: a model cannot quote a control character, or both quotes"))
        }
        _ => None,
    }
}
