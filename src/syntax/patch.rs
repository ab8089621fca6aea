//! Replacing runs of bytes in a model's files. Every other byte is kept.

use std::path::Path;

use super::{Document, SourceError};
use crate::base::diagnostic::Span;

/// A run of bytes, and what takes its place.
pub type Patch = (Span, String);

/// The text of one file, with those of the patches that are in that file. They must not overlap.
pub fn splice<'p>(text: &str, file: u32, patches: impl IntoIterator<Item = &'p Patch>) -> String {
    let mut own: Vec<&Patch> = patches.into_iter().filter(|(span, _)| span.file == file).collect();
    own.sort_by_key(|(span, _)| *span);
    let mut spliced = String::new();
    let mut kept_from = 0;
    for (span, replacement) in own {
        spliced += &text[kept_from..span.start as usize];
        spliced += replacement;
        kept_from = span.end as usize;
    }
    spliced + &text[kept_from..]
}

impl Document {
    /// Parses the model again with these patches. It reads no file, so each `column` is left without its values.
    pub fn patched(&self, patches: &[Patch]) -> Document {
        let text = |file: u32| splice(self.sources.text(file), file, patches);
        Document::parse_with(Path::new(self.sources.name(0)), text(0), |path| {
            let file = self.file_numbers().find(|&file| Path::new(self.sources.name(file)) == path);
            let column = || self.columns.iter().any(|sheet| sheet == path).then(String::new);
            file.map(text).or_else(column).ok_or(SourceError::Foreign)
        })
    }
}
