//! Whether what was stored is what has been worked out again. Another machine may round a float otherwise.

use serde_json::Value;

const TOLERANCE: f64 = 1e-9;

fn is_near(stored: f64, fresh: f64) -> bool {
    (stored - fresh).abs() <= TOLERANCE * stored.abs().max(fresh.abs())
}

/// Which keys of an object are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keys {
    All,
    /// A later release may have more.
    Stored,
}

/// The first difference, as in ``its `plan.tests` is 20, and not 29``.
pub(super) fn difference(stored: &Value, fresh: &Value, keys: Keys) -> Option<String> {
    let (path, what) = first_difference(stored, fresh, keys)?;
    let place = path.iter().rev().map(String::as_str).collect::<Vec<_>>().join(".");
    Some(if place.is_empty() { format!("it {what}") } else { format!("its `{place}` {what}") })
}

/// The path to it, from the inside out, and what differs there.
fn first_difference(stored: &Value, fresh: &Value, keys: Keys) -> Option<(Vec<String>, String)> {
    let within = |key: String, stored: &Value, fresh: &Value| {
        let (mut path, what) = first_difference(stored, fresh, keys)?;
        path.push(key);
        Some((path, what))
    };
    match (stored, fresh) {
        (Value::Object(old), Value::Object(new)) => {
            let mut names = old.keys().chain(new.keys().filter(|key| keys == Keys::All && !old.contains_key(*key)));
            names.find_map(|key| within(key.clone(), &stored[key], &fresh[key]))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).enumerate().find_map(|(place, (old, new))| within(place.to_string(), old, new))
        }
        (Value::Array(old), Value::Array(new)) => {
            Some((vec![], format!("has a length of {}, and not {}", old.len(), new.len())))
        }
        (Value::Number(old), Value::Number(new))
            if old.is_f64() && old.as_f64().zip(new.as_f64()).is_some_and(|(old, new)| is_near(old, new)) =>
        {
            None
        }
        _ => (stored != fresh).then(|| (vec![], format!("is {}, and not {}", brief(stored), brief(fresh)))),
    }
}

fn brief(value: &Value) -> String {
    const LONGEST: usize = 60;
    let text = if value.is_null() { "none".into() } else { value.to_string() };
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Whether two texts are the same, but for the rounding of decimal fractions.
pub fn texts_agree(stored: &[u8], fresh: &[u8]) -> bool {
    let is_numeral = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let pieces = |text| <[u8]>::chunk_by(text, move |a, b| is_numeral(a) == is_numeral(b));
    // A fraction that people read, such as 99.9999999999%, is shorter than any that a float's rounding shows in.
    let fraction = |piece: &[u8]| str::from_utf8(piece).ok().filter(|text| text.contains('.'))?.parse::<f64>().ok();
    let agree = |(old, new): (&[u8], &[u8])| {
        let is_rounded = old.len().max(new.len()) > 14;
        old == new || (is_rounded && fraction(old).zip(fraction(new)).is_some_and(|(old, new)| is_near(old, new)))
    };
    stored == fresh || (pieces(stored).count() == pieces(fresh).count() && pieces(stored).zip(pieces(fresh)).all(agree))
}
