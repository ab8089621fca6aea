//! What the words on an arrow or a fragment say: an operation and its arguments, a percentage, a number of rounds.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex_lite::Regex;

use super::Label;
use crate::base::number::{self, Number};
use crate::import::names::is_identifier;
use crate::import::pattern;
use crate::import::values::{Piece, Value, template};

impl Label {
    /// Reads `transfer(from, amount: int, 3)` and the like. Prose stays as it is.
    pub(super) fn parse(text: &str) -> Label {
        let text = text.trim();
        let Some(open) = opening_parenthesis(text) else { return Label::prose(text) };
        let Some((arguments, rest)) = arguments(&text[open + 1..]) else { return Label::prose(text) };
        // In `total = add(a, b)` the operation is `add`.
        let operation = text[..open].rsplit(['=', ':']).next().unwrap_or_default().trim();
        let mut label = Label { pieces: template(&text[..=open]), operation: operation.into(), is_call: true };
        for (index, written) in arguments.iter().enumerate() {
            if index > 0 {
                label.pieces.push(Piece::Text(", ".into()));
            }
            label.pieces.extend(argument(written));
        }
        label.pieces.extend(template(rest));
        label
    }

    fn prose(text: &str) -> Label {
        Label { pieces: template(text), operation: text.into(), is_call: false }
    }

    /// The pieces for a step. A bare literal is test data in a stimulus, and in an observation the text to expect.
    pub(super) fn for_step(&self, by_system: bool) -> Vec<Piece> {
        let mut bare = 0;
        let piece = |piece: &Piece| match piece {
            Piece::Parameter { name, value } if name.is_empty() && by_system => Piece::Text(match value {
                Value::Text(text) => format!("\"{text}\""),
                Value::Number(number) => number.clone(),
                Value::Bool(truth) => truth.to_string(),
                Value::Null => "null".into(),
                _ => "?".into(),
            }),
            Piece::Parameter { name, value } if name.is_empty() => {
                bare += 1;
                let number = if bare > 1 { format!("_{bare}") } else { String::new() };
                let word = self.operation.rsplit([' ', '.']).next().unwrap_or_default();
                Piece::Parameter { name: format!("{}_value{number}", word.to_snake_case()), value: value.clone() }
            }
            piece => piece.clone(),
        };
        self.pieces.iter().map(piece).collect()
    }
}

/// Where the arguments of a call open. The `(s)` of `item(s)` is no argument.
fn opening_parenthesis(text: &str) -> Option<usize> {
    let open = text.find('(')?;
    let follows_name = text[..open].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    (follows_name && !text[open..].starts_with("(s)")).then_some(open)
}

/// Cuts the text after an opening parenthesis at its own commas. The rest begins with the closing one.
fn arguments(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0usize;
    let mut quoted = false;
    for (at, c) in text.char_indices() {
        match c {
            '"' => quoted = !quoted,
            _ if quoted => {}
            ',' | ')' if depth == 0 => {
                let part = text[start..at].trim();
                if !part.is_empty() {
                    parts.push(part);
                }
                if c == ')' {
                    return Some((parts, &text[at..]));
                }
                start = at + 1;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// A literal, `name`, `name: Type`, `Type name` or `name = literal`.
pub(super) fn argument(written: &str) -> Vec<Piece> {
    let (name, value) = match (Value::parse(written), written.split_once([':', '='])) {
        (Some(value), _) => return vec![Piece::Parameter { name: String::new(), value }],
        (_, Some((name, after))) => (name.trim(), Value::parse(after.trim_start_matches('=').trim())),
        _ => match written.split_once(' ') {
            Some(("int" | "long" | "float" | "double" | "bool" | "boolean" | "string" | "String", name)) => {
                (name, None)
            }
            _ => (written, None),
        },
    };
    if is_identifier(name) {
        vec![Piece::Parameter { name: name.into(), value: value.unwrap_or(Value::Unknown) }]
    } else {
        template(written)
    }
}

/// A guard without its brackets or quotes.
pub(super) fn guard(text: &str) -> &str {
    let text = text.trim();
    let inside =
        |(open, close)| text.strip_prefix(open)?.strip_suffix(close).filter(|inside: &&str| !inside.contains(close));
    [('[', ']'), ('"', '"')].into_iter().find_map(inside).unwrap_or(text).trim()
}

/// The share that a guard states, and its other words. In `discount > 10%` the percentage is no share.
pub(super) fn share(guard: &str) -> (Option<Number>, String) {
    static SHARE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[(\[]?(?:\bp *= *)?(\d+(?:[.,]\d+)?) *%[)\]]?"));
    static COMPARED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?:[<>=≤≥]|\b(?:than|over|under|above|below|least|most|exceeds|is|by)) *$"));
    for found in SHARE.captures_iter(guard) {
        let Some(whole) = found.get(0) else { continue };
        let Some(share) = number::parse(&format!("{}%", found[1].replace(',', "."))) else { continue };
        let before = &guard[..whole.start()];
        if !COMPARED.is_match(before) && share <= 1.into() {
            let title = format!("{} {}", before.trim_end(), guard[whole.end()..].trim_start());
            return (Some(share), title.trim_matches([' ', ',', ':', '-']).into());
        }
    }
    (None, guard.into())
}

/// The least and most rounds that a loop's guard states: `3 times`, `(1, 5)`, `1..*`, `up to 3 attempts`, `until done`.
pub(super) fn rounds(guard: &str) -> (u64, Option<u64>) {
    static RANGE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[(\[]? *(\d+) *(?:,|\.\.|to) *(\d+|\*|[nN])(?:$|[ )\]])"));
    static MOST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?:up to|at most|max(?:imum)?\.?(?: of)?) *(\d+) *(?:$|\)|times|tries|attempts|retries|rounds)")
    });
    static EXACT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:\( *(\d+) *\)|(\d+) *(?:$|x$|times\b))"));
    // Before `times`, `1,000` is a thousand, and no range that ends at 0.
    static THOUSANDS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\b\d{1,3}(?:,\d{3})+ *(?:times|x|tries|attempts|retries|rounds)\b"));
    let guard = &*THOUSANDS.replace(guard, |found: &regex_lite::Captures| found[0].replace(',', ""));
    let count = |found: Option<regex_lite::Match>| found?.as_str().parse::<u64>().ok();
    if let Some(found) = RANGE.captures(guard) {
        (count(found.get(1)).unwrap_or(0), count(found.get(2)))
    } else if let Some(found) = MOST.captures(guard) {
        (1, count(found.get(1)))
    } else if let Some(exactly) = EXACT.captures(guard).and_then(|found| count(found.get(1).or(found.get(2)))) {
        (exactly, Some(exactly))
    } else {
        (guard.to_lowercase().starts_with("until").into(), None)
    }
}
