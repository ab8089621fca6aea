//! Paragraphs of 80 columns.

use std::ops::Range;

use rustc_hash::FxHashMap;
use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::wording::{is_printable_ascii, one_line};

const WIDTH: usize = 80;
/// The longest quotation that is moved to the next line as a whole.
const KEPT_WHOLE: usize = 60;
/// About how many bytes of wrapped paragraphs are remembered.
const MEMORY: usize = 2 << 20;

/// Whole lines, of which the first begins with `lead` and the others hang under the text.
pub(super) fn paragraph(lead: &str, text: &str) -> String {
    let text = one_line(text);
    if lead.width() + text.width() <= WIDTH {
        return format!("{lead}{text}\n");
    }
    let hang = " ".repeat(lead.width());
    let mut options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&hang);
    if !quotations(&text).is_empty() {
        options = options.word_separator(WordSeparator::Custom(words_around_quotations)).break_words(false);
    }
    textwrap::fill(&text, options.word_splitter(WordSplitter::NoHyphenation)) + "\n"
}

/// Where text stands in quotes, those included.
fn quotations(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(start) = text[at..].find(['"', '«']).map(|offset| at + offset) {
        let close = if text[start..].starts_with('"') { '"' } else { '»' };
        // Each kind opens and closes with as many bytes.
        at = start + close.len_utf8();
        if let Some(length) = text[at..].find(close) {
            at += length + close.len_utf8();
            found.push(start..at);
        }
    }
    found
}

/// A tester types what is quoted. So a line ends there only in a long quotation, and in place of a space.
fn words_around_quotations(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut quotations = quotations(line).into_iter().peekable();
    let mut words = Vec::new();
    let (mut start, mut end) = (0, 0);
    for word in WordSeparator::new().find_words(line) {
        end += word.word.len() + word.whitespace.len();
        while quotations.next_if(|quoted| quoted.end <= end).is_some() {}
        let around = quotations.peek().filter(|quoted| quoted.start < end);
        if around.is_none_or(|quoted| quoted.len() > KEPT_WHOLE && !word.whitespace.is_empty()) {
            words.push(Word::from(&line[start..end]));
            start = end;
        }
    }
    Box::new(words.into_iter())
}

/// Writes many paragraphs. Wrapping is slow, and those of a suite mostly differ only in digits, which wrap alike.
#[derive(Default)]
pub(super) struct Wrapper {
    /// By the lead and the text, with a line break between. Each digit is a 0, in the paragraph too.
    known: FxHashMap<Vec<u8>, Vec<u8>>,
    bytes: usize,
    shape: Vec<u8>,
}

impl Wrapper {
    /// Appends the [`paragraph`] of a line whose first `lead` bytes are its lead.
    pub(super) fn push(&mut self, out: &mut Vec<u8>, line: &str, lead: usize) {
        if line.len() <= WIDTH && is_printable_ascii(line) {
            out.extend_from_slice(line.as_bytes());
            return out.push(b'\n');
        }
        let (lead, text) = line.split_at(lead);
        let text = one_line(text);
        let zeroed = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
        self.shape.clear();
        self.shape.extend(lead.bytes().map(zeroed));
        self.shape.push(b'\n');
        self.shape.extend(text.bytes().map(zeroed));
        let Some(wrapped) = self.known.get(&self.shape) else {
            let wrapped = paragraph(lead, &text);
            out.extend_from_slice(wrapped.as_bytes());
            return self.remember(wrapped.bytes().map(zeroed).collect());
        };
        let start = out.len();
        out.extend_from_slice(wrapped);
        let digits = lead.bytes().chain(text.bytes()).filter(u8::is_ascii_digit);
        for (place, digit) in out[start..].iter_mut().filter(|byte| **byte == b'0').zip(digits) {
            *place = digit;
        }
    }

    fn remember(&mut self, wrapped: Vec<u8>) {
        if self.bytes > MEMORY {
            self.known.clear();
            self.bytes = 0;
        }
        self.bytes += self.shape.len() + wrapped.len() + 100;
        self.known.insert(self.shape.clone(), wrapped);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_never_ends_where_quoted_text_has_no_space() {
        for quoted in ["\"a b-c/d e\"".to_string(), "«a \"b\" c?d»".into(), format!("\"{}\"", "ab-/".repeat(30))] {
            for before in 55..80 {
                let wrapped = paragraph("  1. ", &format!("{} {quoted} and so on", "x".repeat(before)));
                assert!(wrapped.contains(&quoted), "{wrapped}");
            }
        }
        let long = format!("\"{}\"", ["ab-cd/ef"; 30].join(" "));
        let wrapped = paragraph("", &long);
        assert!(wrapped.lines().all(|line| line.len() <= WIDTH));
        assert_eq!(wrapped.trim_end().replace('\n', " "), long);
    }

    #[test]
    fn a_remembered_paragraph_is_the_one_that_wrapping_gives() {
        let mut wrapper = Wrapper::default();
        for number in (0..3000).step_by(37) {
            let lead = format!("  {number:2}. ");
            for words in ["pays {} or $-{}.5/{}", "größe 漢字{}\t\u{1b}[{}m", "{}{}{}{}"] {
                let text = words.replace("{}", &(number * 7).to_string()).repeat(number % 9);
                let mut out = Vec::new();
                wrapper.push(&mut out, &format!("{lead}{text}"), lead.len());
                assert_eq!(String::from_utf8(out).unwrap(), paragraph(&lead, &text));
            }
        }
        assert!(wrapper.known.len() < 150, "many of the 246 are wrapped once for several");
    }
}
