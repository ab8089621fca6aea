//! Text as a tester must type it.
//!
//! What stands between quotes is exact and has no escapes, so it can be copied. What cannot be seen there, or would not
//! outlast a page's layout, is named outside them.

use super::is_printable_ascii;

/// Whether plain quotes around it are enough, by a quick test that most text passes.
pub(super) fn is_plain(text: &str) -> bool {
    let bytes = text.as_bytes();
    is_printable_ascii(text) && !bytes.contains(&b'"') && !bytes.windows(2).any(|pair| pair == b"  ")
}

/// The parts that follow each other: `"a"`, `2 spaces`, `«say "b"»`, `a line break`. There is at least one.
pub(super) fn parts(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut run = Run::default();
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let spaces = rest.bytes().take_while(|&byte| byte == b' ').count();
        let named = if spaces > 1 { Some(format!("{spaces} spaces")) } else { name(c) };
        if named.is_some() || !run.can_take(c) {
            parts.extend(std::mem::take(&mut run).quoted());
        }
        match named {
            Some(name) => parts.push(name),
            None => run.push(c),
        }
        rest = &rest[spaces.max(c.len_utf8())..];
    }
    parts.extend(run.quoted());
    if parts.is_empty() { vec!["\"\"".into()] } else { parts }
}

/// Text that one of the two kinds of quotes can hold.
#[derive(Default)]
struct Run {
    text: String,
    has_quote: bool,
    has_guillemet: bool,
}

impl Run {
    fn can_take(&self, c: char) -> bool {
        match c {
            '"' => !self.has_guillemet,
            '«' | '»' => !self.has_quote,
            _ => true,
        }
    }

    fn push(&mut self, c: char) {
        self.has_quote |= c == '"';
        self.has_guillemet |= matches!(c, '«' | '»');
        self.text.push(c);
    }

    fn quoted(self) -> Option<String> {
        let Run { text, has_quote, .. } = self;
        (!text.is_empty()).then(|| if has_quote { format!("«{text}»") } else { format!("\"{text}\"") })
    }
}

/// The name of a character that cannot be seen.
fn name(c: char) -> Option<String> {
    // Rust escapes what is not printable. After a letter it leaves accents alone.
    let is_printable = || String::from_iter(['a', c]).escape_debug().count() == 2;
    match c {
        '\n' => Some("a line break".into()),
        '\t' => Some("a tab".into()),
        ' '..='~' => None,
        _ if is_printable() => None,
        _ => Some(format!("the character U+{:04X}", u32::from(c))),
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// What a tester types who follows the words.
    fn typed(part: &str) -> String {
        for (open, close) in [('"', '"'), ('«', '»')] {
            if let Some(rest) = part.strip_prefix(open) {
                return rest[..rest.find(close).unwrap()].into();
            }
        }
        match part.split_once(' ').unwrap() {
            ("a", "line break") => "\n".into(),
            ("a", "tab") => "\t".into(),
            (count, "spaces") => " ".repeat(count.parse().unwrap()),
            (_, code) => char::from_u32(u32::from_str_radix(&code[12..], 16).unwrap()).unwrap().into(),
        }
    }

    #[test]
    fn a_tester_who_follows_the_parts_types_the_text() {
        let alphabet: Vec<char> = "an \\\"'«»\n\r\t\0\u{a0}\u{200b}\u{202e}\u{2028}\u{ffff}é漢".chars().collect();
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..2000 {
            let length = random.random_range(0..9);
            let text: String = (0..length).map(|_| alphabet.choose(&mut random).unwrap()).collect();
            let parts = parts(&text);
            assert_eq!(parts.iter().map(|part| typed(part)).collect::<String>(), text);
            let is_seen = |c: char| matches!(c, ' '..='~') || "«»é漢".contains(c);
            assert!(parts.iter().all(|part| part.chars().all(is_seen) && !part.contains("  ")), "{parts:?}");
            assert!(!is_plain(&text) || parts == [format!("\"{text}\"")]);
        }
    }

    #[test]
    fn accents_and_vowel_signs_stay_in_their_words() {
        assert_eq!(parts("हिंदी e\u{301}"), ["\"हिंदी e\u{301}\""]);
    }
}
