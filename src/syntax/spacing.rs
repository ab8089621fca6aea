//! The standard spacing of an expression, a type or a list. Numbers, names and quoted values stay as typed.

use super::cursor::Cursor;
use super::text::quoted;
use crate::base::diagnostic::Span;
use crate::base::number::TIME_UNITS;

/// Keywords that follow an operand, and those that stand in the place of one or before it.
const JOINING: [&str; 11] = ["and", "or", "div", "mod", "for", "in", "then", "else", "where", "requires", "excludes"];
const OPENING: [&str; 2] = ["not", "if"];
const CONSTANTS: [&str; 3] = ["true", "false", "succeeded"];

/// A token, and how it is spaced.
struct Token {
    text: String,
    space_before: bool,
    space_after: bool,
    ends_operand: bool,
}

impl Token {
    fn operand(text: String) -> Token {
        Token { text, space_before: true, space_after: true, ends_operand: true }
    }
}

/// The expression at `span` of a file's text, as the formatter writes it.
pub fn standard_spacing(text: &str, span: Span) -> String {
    respace(text, span, &[])
}

/// `constants` are further words that are keywords here.
pub(super) fn respace(text: &str, span: Span, constants: &[&str]) -> String {
    let mut cursor = Cursor::new(text, span);
    let mut out = String::new();
    let mut after_operand = false;
    let mut may_space = false;
    while let Some(first) = cursor.rest().chars().next() {
        let start = cursor.span();
        let rest = cursor.rest();
        let word = cursor.word();
        let token = if cursor.number().is_some() {
            Token::operand(text[cursor.since(start).range()].split_whitespace().collect())
        } else if let Some(Ok((_, length))) = quoted(rest) {
            Token::operand(text[cursor.take(length).range()].into())
        } else if !word.is_empty() {
            cursor.take(word.len());
            word_token(word, &out, after_operand, constants)
        } else {
            let long = ["==", "!=", "<=", ">=", ".."].into_iter().find(|sign| rest.starts_with(sign));
            sign_token(&text[cursor.take(long.map_or(first.len_utf8(), str::len)).range()], after_operand)
        };
        // Three points in a row would be read as a range and a point.
        if may_space && token.space_before || out.ends_with("..") && token.text.starts_with('.') {
            out.push(' ');
        }
        out += &token.text;
        after_operand = token.ends_operand;
        may_space = token.space_after;
    }
    out
}

fn word_token(word: &str, before: &str, after_operand: bool, constants: &[&str]) -> Token {
    let among = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    let is_attribute = before.ends_with('.') && !before.ends_with("..");
    let is_class = !after_operand && before.ends_with(" in");
    let may_be_keyword = !is_attribute && !is_class;
    let is_unit =
        after_operand && before.ends_with(|c: char| c.is_ascii_digit()) && among(&TIME_UNITS.map(|(unit, _)| unit));
    let is_operator = may_be_keyword && if after_operand { among(&JOINING) } else { among(&OPENING) };
    let is_constant = may_be_keyword && (among(&CONSTANTS) || among(constants));
    let text = if is_operator || is_unit || is_constant { word.to_ascii_lowercase() } else { word.into() };
    Token { text, space_before: !is_unit, space_after: true, ends_operand: !is_operator }
}

fn sign_token(sign: &str, after_operand: bool) -> Token {
    let infix = Token { text: sign.into(), space_before: true, space_after: true, ends_operand: false };
    match sign {
        "." | ".." => Token { space_before: false, space_after: false, ..infix },
        "," => Token { space_before: false, ..infix },
        "(" => Token { space_before: !after_operand, space_after: false, ..infix },
        ")" => Token { space_before: false, ends_operand: true, ..infix },
        "-" | "−" if !after_operand => Token { space_after: false, ..infix },
        _ => infix,
    }
}
