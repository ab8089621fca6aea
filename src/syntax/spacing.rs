//! The standard spacing of an expression, a type or a list. Numbers, names and quoted values stay as typed.

use super::cursor::Cursor;
use super::text::quoted;
use crate::base::diagnostic::Span;

/// Keywords that follow an operand, and those that stand in the place of one or before it.
const JOINING: [&str; 10] = ["and", "or", "div", "mod", "in", "then", "else", "where", "requires", "excludes"];
const OPENING: [&str; 2] = ["not", "if"];
const CONSTANTS: [&str; 3] = ["true", "false", "succeeded"];

/// `constants` are further words that are keywords here.
pub fn respace(text: &str, span: Span, constants: &[&str]) -> String {
    let mut cursor = Cursor::new(text, span);
    // Whether the last token ended an operand, and whether a space may follow it.
    let (mut out, mut operand, mut room) = (String::new(), false, false);
    while let Some(first) = cursor.rest().chars().next() {
        let (rest, word, start) = (cursor.rest(), cursor.word(), cursor.span());
        let among = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
        let (token, before, after, ends): (String, _, _, _);
        if cursor.number().is_some() {
            (token, before, after, ends) =
                (text[cursor.since(start).range()].split_whitespace().collect(), true, true, true);
        } else if let Some(Ok((_, length))) = quoted(rest) {
            (token, before, after, ends) = (text[cursor.take(length).range()].into(), true, true, true);
        } else if !word.is_empty() {
            cursor.take(word.len());
            let attribute = out.ends_with('.') && !out.ends_with("..");
            let unit = out.ends_with(|c: char| c.is_ascii_digit()) && among(&["ms", "s", "min", "h"]) && operand;
            let joins = !attribute && if operand { among(&JOINING) } else { among(&OPENING) };
            let keyword = joins || unit || !attribute && (among(&CONSTANTS) || among(constants));
            token = if keyword { word.to_ascii_lowercase() } else { word.into() };
            (before, after, ends) = (!unit, true, !joins);
        } else {
            let long = ["==", "!=", "<=", ">=", ".."].into_iter().find(|sign| rest.starts_with(sign));
            token = text[cursor.take(long.map_or(first.len_utf8(), str::len)).range()].into();
            (before, after, ends) = match token.as_str() {
                "." | ".." => (false, false, false),
                "," => (false, true, false),
                "(" => (!operand, false, false),
                ")" => (false, true, true),
                "-" | "−" if !operand => (true, false, false),
                _ => (true, true, false),
            };
        }
        // Three points in a row would be read as a range and a point.
        if room && before || out.ends_with("..") && token.starts_with('.') {
            out.push(' ');
        }
        out += &token;
        (operand, room) = (ends, after);
    }
    out
}
