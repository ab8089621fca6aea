//! Lays an answer's blocks and messages out as plain text of some width.

use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};

use super::table::lay_out;
use crate::base::display::printable;
use crate::report::{Block, Message};

/// It has no line break at its end.
pub fn lay_out_block(block: &Block, width: usize) -> String {
    match block {
        Block::Paragraph(text) => textwrap::fill(text, wrapping(width)),
        Block::Verbatim(text) => text.clone(),
        Block::Item(text) => {
            let options = textwrap::Options::new(width).initial_indent("  ").subsequent_indent("    ");
            textwrap::fill(text, options.word_splitter(WordSplitter::NoHyphenation))
        }
        Block::Table(table) => {
            let mut parts = vec![textwrap::fill(&format!("\n{}", table.title), wrapping(width)), lay_out(table, width)];
            parts.extend(table.note.lines().map(|note| textwrap::fill(note, wrapping(width))));
            parts.join("\n")
        }
        Block::Message(message) => lay_out_message(message, width, false),
    }
}

pub fn lay_out_message(message: &Message, width: usize, colour: bool) -> String {
    let remark = |line: String| printable(&textwrap::fill(&line, wrapping(width).subsequent_indent("  ")));
    match message {
        Message::Status(text) => printable(text),
        Message::Note(text) => remark(format!("note: {text}")),
        Message::Warning(text) => remark(format!("warning: {text}")),
        Message::Warnings(warnings) => warnings.render(colour) + "\n",
        Message::Errors(errors) => errors.render(colour),
    }
}

/// A path or an option is never broken, so that it can be copied.
fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .word_separator(WordSeparator::AsciiSpace)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false)
}
