//! A step's text from foreign words: its parameters become placeholders, with pools behind them.

use indexmap::IndexSet;

use super::model_text::{ModelText, partition};
use super::names::{self, is_identifier};
use crate::base::number;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    Parameter { name: String, value: Value },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Unknown,
    Any,
    AnyOrNone,
    Bool(bool),
    /// As the language writes it.
    Number(String),
    Text(String),
    Null,
    /// What follows a placeholder's name where it accepts a range: `in 1..5`, `= 2 ± 0.1`.
    Range(String),
}

impl Value {
    /// A literal as programmers write it.
    pub(crate) fn parse(text: &str) -> Option<Value> {
        let inside = |mark| text.strip_prefix(mark)?.strip_suffix(mark).filter(|inside: &&str| !inside.contains(mark));
        match text {
            "true" | "false" => Some(Value::Bool(text == "true")),
            "null" => Some(Value::Null),
            _ if let Some(inside) = inside('"').or_else(|| inside('\'')) => Some(Value::Text(inside.into())),
            // The zeros of a code matter.
            _ if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) => Some(Value::Text(text.into())),
            _ if text.ends_with('%') => None,
            _ => number::parse(text).map(|number| Value::Number(number::show(&number))),
        }
    }
}

/// Cuts a text at each `{name}`. Doubled braces count as one only where every brace is a template's.
pub(super) fn template(text: &str) -> Vec<Piece> {
    cut(text, true).or_else(|| cut(text, false)).unwrap_or_default()
}

/// With `strict`, there are no pieces if some brace is neither a placeholder's nor doubled.
fn cut(text: &str, strict: bool) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(at) = rest.find(['{', '}']) {
        pieces.push(Piece::Text(rest[..at].into()));
        let (brace, after) = rest[at..].split_at(1);
        if brace == "{"
            && let Some(end) = after.find(['{', '}'])
            && after[end..].starts_with('}')
            && is_identifier(&after[..end])
        {
            pieces.push(Piece::Parameter { name: after[..end].into(), value: Value::Unknown });
            rest = &after[end + 1..];
        } else {
            pieces.push(Piece::Text(brace.into()));
            rest = if strict { after.strip_prefix(brace)? } else { after };
        }
    }
    pieces.push(Piece::Text(rest.into()));
    Some(pieces)
}

impl ModelText {
    /// The text of a step. `drawn` holds the names that surely have a value here, and gains those that the step draws.
    pub(crate) fn step_text(&mut self, pieces: &[Piece], by_system: bool, drawn: &mut IndexSet<String>) -> String {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(words) => text += &words.replace('{', "{{").replace('}', "}}"),
                Piece::Parameter { name, value } => text += &self.placeholder(name, value, by_system, drawn),
            }
        }
        names::text(&text)
    }

    fn placeholder(&mut self, raw: &str, value: &Value, by_system: bool, drawn: &mut IndexSet<String>) -> String {
        let name = self.identifiers.identifier("parameter", &raw.replace("example_", "example"));
        let literal = match value {
            Value::Unknown if drawn.contains(&name) => return format!("{{{name}}}"),
            Value::Unknown | Value::Any if by_system => return format!("{{{name} = ?}}"),
            Value::AnyOrNone if by_system => return format!("{{{name} = *}}"),
            Value::Number(number) if by_system => return format!("{{{name} = {number}}}"),
            Value::Range(range) if by_system => return format!("{{{name} {range}}}"),
            Value::Bool(truth) => return format!("{{{name} = {truth}}}"),
            Value::Unknown | Value::Any | Value::AnyOrNone | Value::Range(_) => None,
            Value::Number(number) => Some(number.clone()),
            Value::Text(text) => Some(names::quoted(text)),
            Value::Null => Some("null".into()),
        };
        let pool = self.identifiers.identifier("pool", &names::type_name(&name));
        let values = self.pools.entry(pool.clone()).or_default();
        let fixed = literal.map(|literal| format!(".{}", partition(values.insert_full(literal).0)));
        drawn.insert(name.clone());
        format!("{{{name} from {pool}{}}}", fixed.unwrap_or_default())
    }
}
