//! Text as people type it, brought to one form.

use unicode_normalization::UnicodeNormalization;

/// White space, and the invisible marks that editors and web pages leave behind.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

pub(super) fn is_double_quote(c: char) -> bool {
    matches!(c, '"' | '“' | '”' | '„')
}

pub(super) fn is_single_quote(c: char) -> bool {
    matches!(c, '\'' | '‘' | '’' | '‚')
}

/// Free text with its accents composed and each kind of space made a plain one.
pub(super) fn tidy_text(text: &str) -> String {
    text.nfc().map(|c| if c.is_whitespace() { ' ' } else { c }).collect()
}

/// A name: as free text, and runs of spaces count as one.
pub fn tidy_name(text: &str) -> String {
    tidy_text(text.trim_matches(is_blank)).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What two spellings of one name have in common: curly quotes count as straight ones.
pub fn name_key(name: &str) -> String {
    tidy_name(name).replace(is_double_quote, "\"").replace(is_single_quote, "'")
}

/// If `text` opens with a quote, gives the bytes of what is quoted and of the whole, or `Err` if it never closes.
pub(super) fn quoted(text: &str) -> Option<Result<(std::ops::Range<usize>, usize), ()>> {
    let open = text.chars().next()?;
    let same_kind = [is_double_quote, is_single_quote].into_iter().find(|is_quote| is_quote(open))?;
    let start = open.len_utf8();
    let rest = || text[start..].char_indices();
    // Between straight quotes, curly ones are text.
    let straight = rest().find(|&(_, c)| open.is_ascii() && c == open);
    let close = straight.or_else(|| rest().find(|&(_, c)| same_kind(c)));
    Some(close.map(|(at, c)| (start..start + at, start + at + c.len_utf8())).ok_or(()))
}

/// What stands before a `//` that follows a space. Quotes do not protect it.
pub(super) fn before_comment(text: &str) -> &str {
    let comment = text.match_indices("//").map(|(at, _)| at).find(|&at| text[..at].ends_with(is_blank));
    &text[..comment.unwrap_or(text.len())]
}

/// What stands before the first quote.
pub(super) fn before_quote(text: &str) -> &str {
    &text[..text.find(|c| is_double_quote(c) || is_single_quote(c)).unwrap_or(text.len())]
}

/// The place of the first `sign` that stands in no quoted text.
pub(super) fn find_unquoted(text: &str, sign: char) -> Option<usize> {
    let mut at = 0;
    while let Some(next) = text[at..].chars().next().filter(|&next| next != sign) {
        at += quoted(&text[at..]).and_then(Result::ok).map_or(next.len_utf8(), |(_, length)| length);
    }
    (at < text.len()).then_some(at)
}

/// Whether a piece of code ends between quotes.
pub fn ends_in_quotes(mut code: &str) -> bool {
    loop {
        code = &code[before_quote(code).len()..];
        match quoted(code) {
            Some(Ok((_, length))) => code = &code[length..],
            unclosed => return unclosed.is_some(),
        }
    }
}

/// What follows the brace of the placeholder that a step's line ends in, if it ends in one.
pub fn open_placeholder(mut line: &str) -> Option<&str> {
    loop {
        let inside = line.split_once('{')?.1;
        line = match (inside.strip_prefix('{'), find_unquoted(inside, '}')) {
            (Some(text), _) => text,
            (None, Some(close)) if !ends_in_quotes(&inside[..close]) => &inside[close + 1..],
            (None, _) => return Some(inside),
        };
    }
}
