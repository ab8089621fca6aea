//! Puts values in the places of `{placeholders}`, each escaped for its place.

use std::borrow::Cow;

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::suite::{Piece, pieces};

/// Gives the value with a name, or says why there is none.
pub type Values<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

pub const DATE: &str = "$__toml_private_datetime";
const IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What a file writes itself keeps its meaning, and loses only what no URL may hold.
const AS_WRITTEN: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}').add(b'\\');

/// Text as it is, and any other value as JSON. Null is no text.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

/// For a part of a URL or of a form.
pub fn escape(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, IN_VALUE).into()
}

pub(super) fn sole_placeholder(text: &str) -> Option<&str> {
    let mut all = pieces(text);
    if let (Some(Piece::Placeholder(name)), None) = (all.next(), all.next()) { Some(name) } else { None }
}

/// All the texts within a value.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.keys().map(String::as_str).chain(fields.values().flat_map(strings)).collect(),
        _ => vec![],
    }
}

pub(super) fn fill_with(text: &str, values: Values, write: impl Fn(&Value) -> Cow<str>) -> Result<String, String> {
    let mut filled = String::with_capacity(text.len());
    for piece in pieces(text) {
        match piece {
            Piece::Text(text) => filled += text,
            Piece::Placeholder(name) => filled += &write(&values(name)?),
        }
    }
    Ok(filled)
}

pub fn fill(text: &str, values: Values) -> Result<String, String> {
    fill_with(text, values, as_text)
}

/// A text that is one placeholder takes the value with its type.
pub fn fill_json(template: &Value, values: Values) -> Result<Value, String> {
    Ok(match template {
        Value::String(text) => match sole_placeholder(text) {
            Some(name) => values(name)?,
            None => fill(text, values)?.into(),
        },
        Value::Array(items) => items.iter().map(|item| fill_json(item, values)).collect::<Result<_, _>>()?,
        // That is how TOML hands over a date.
        Value::Object(fields) if fields.contains_key(DATE) => fields[DATE].clone(),
        Value::Object(fields) => {
            let filled = fields.iter().map(|(name, field)| Ok((fill(name, values)?, fill_json(field, values)?)));
            Value::Object(filled.collect::<Result<_, String>>()?)
        }
        other => other.clone(),
    })
}

/// A path with any query. No value can leave its segment, or make the path another.
pub fn fill_target(target: &str, values: Values) -> Result<String, String> {
    let mut filled = String::with_capacity(target.len());
    for piece in pieces(target) {
        match piece {
            Piece::Text(text) => filled.extend(utf8_percent_encode(text, AS_WRITTEN)),
            Piece::Placeholder(name) => filled += &escape(&as_text(&values(name)?)),
        }
    }
    // Servers resolve these even when they are escaped. An empty one turns a request for one thing into one for all.
    let [written, sent] = [target, &filled].map(|target| target.split('?').next().unwrap_or_default().split('/'));
    match written.zip(sent).find(|(written, sent)| written != sent && matches!(*sent, "" | "." | "..")) {
        Some((written, sent)) => Err(format!("`{written}` is `{sent}` here, which would make the path another")),
        None => Ok(filled),
    }
}

/// A query or a form. A list repeats its name, and null is left out.
pub fn form_of(fields: &IndexMap<String, Value>, values: Values) -> Result<String, String> {
    let mut pairs = Vec::new();
    for (name, template) in fields {
        let value = fill_json(template, values)?;
        let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let given = items.iter().filter(|item| !item.is_null());
        pairs.extend(given.map(|item| format!("{}={}", escape(name), escape(&as_text(item)))));
    }
    Ok(pairs.join("&"))
}
