//! A text cut into lines, and each line into its code and its comment.

use super::text::{is_blank, quoted};
use crate::base::diagnostic::Span;

#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// The whole line, with its line break.
    pub span: Span,
    /// Without indentation, comment or trailing space. It is empty on a blank line.
    pub code: Span,
    /// From `//` on.
    pub comment: Option<Span>,
}

impl Line {
    pub fn indent(&self) -> u32 {
        self.code.start - self.span.start
    }

    /// The same line, read as one whose quoted values may hold `//`.
    pub fn with_quotes(self, text: &str) -> Line {
        Line::cut(text, self.span, true)
    }

    fn cut(text: &str, span: Span, quotes: bool) -> Line {
        let line = text[span.range()].trim_end_matches(is_blank);
        let part =
            |start: usize, end: usize| Span { start: span.start + start as u32, end: span.start + end as u32, ..span };
        let comment = comment_start(line, quotes);
        let code = line[..comment.unwrap_or(line.len())].trim_end_matches(is_blank);
        let indent = code.len() - code.trim_start_matches(is_blank).len();
        Line { span, code: part(indent, code.len()), comment: comment.map(|start| part(start, line.len())) }
    }
}

fn comment_start(line: &str, quotes: bool) -> Option<usize> {
    let mut at = 0;
    let mut before = ' ';
    while let Some(c) = line[at..].chars().next() {
        if is_blank(before) && line[at..].starts_with("//") {
            return Some(at);
        }
        // An apostrophe inside a word opens nothing.
        let value = if quotes && !before.is_alphanumeric() { quoted(&line[at..]) } else { None };
        at += value.and_then(Result::ok).map_or(c.len_utf8(), |(_, length)| length);
        before = c;
    }
    None
}

pub(super) fn split(text: &str, file: u32) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, line_break) in text.match_indices(['\n', '\r']).chain([(text.len(), "")]) {
        let end = at + line_break.len();
        if end > start && !text[at..].starts_with("\r\n") {
            lines.push(Line::cut(text, Span { file, start: start as u32, end: end as u32 }, false));
            start = end;
        }
    }
    lines
}
