//! Texts and values with `{placeholders}`, cut into pieces.

use serde_json::{Value as Json, json};

use crate::http::{DATE, fill_target};
use crate::suite::{Piece, pieces};

/// A piece is text, or the name of a placeholder in a list.
pub(super) fn text(written: &str) -> Json {
    cut(written, str::to_string)
}

/// A path with any query. What the file writes itself is escaped already.
pub(super) fn target(written: &str) -> Json {
    let escaped = |text: &str| fill_target(&text.replace('{', "{{").replace('}', "}}"), &|_| Ok(Json::Null));
    cut(written, |text| escaped(text).unwrap_or_default())
}

fn cut(written: &str, write: impl Fn(&str) -> String) -> Json {
    let piece = |piece| match piece {
        Piece::Text(text) => json!(write(text)),
        Piece::Placeholder(name) => json!([name]),
    };
    pieces(written).map(piece).collect()
}

/// The pieces of its JSON. One is JSON as it stands, a placeholder's `value`, or a `text` to fill and quote.
pub(super) fn value(written: &Json) -> Json {
    let mut all = Vec::new();
    add_value(written, &mut all);
    all.into()
}

fn add_value(written: &Json, all: &mut Vec<Json>) {
    let comma = |place: usize| if place == 0 { "" } else { "," };
    match written {
        Json::String(string) => all.push(match Vec::from_iter(pieces(string))[..] {
            [Piece::Placeholder(name)] => json!({"value": name}),
            _ => json!({"text": text(string)}),
        }),
        Json::Array(items) => {
            add_raw("[", all);
            for (place, item) in items.iter().enumerate() {
                add_raw(comma(place), all);
                add_value(item, all);
            }
            add_raw("]", all);
        }
        Json::Object(fields) if fields.contains_key(DATE) => add_raw(&fields[DATE].to_string(), all),
        Json::Object(fields) => {
            add_raw("{", all);
            for (place, (name, field)) in fields.iter().enumerate() {
                add_raw(comma(place), all);
                all.push(json!({"text": text(name)}));
                add_raw(":", all);
                add_value(field, all);
            }
            add_raw("}", all);
        }
        other => add_raw(&other.to_string(), all),
    }
}

fn add_raw(json: &str, all: &mut Vec<Json>) {
    match all.last_mut() {
        Some(Json::String(before)) => before.push_str(json),
        _ => all.push(json.into()),
    }
}
