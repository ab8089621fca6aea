//! Paragraphs of 80 columns.

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::wording::{is_printable_ascii, one_line};

const WIDTH: usize = 80;
/// About how many bytes of wrapped paragraphs are remembered.
const MEMORY: usize = 2 << 20;

/// Whole lines, of which the first begins with `lead` and the others hang under the text.
pub(super) fn paragraph(lead: &str, text: &str) -> String {
    let text = one_line(text);
    if lead.width() + text.width() <= WIDTH {
        return format!("{lead}{text}\n");
    }
    let hang = " ".repeat(lead.width());
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&hang);
    textwrap::fill(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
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
