//! Errors and warnings together with the text that they point into.

use std::fmt;

use crate::base::diagnostic::{Diagnostic, Sources};
use crate::syntax::Document;

/// The messages that are shown at once. More would only scroll the first away.
const SHOWN: usize = 50;

#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// A last line, after several messages.
    pub summary: Option<String>,
}

impl Diagnostics {
    pub fn render(&self, colour: bool) -> String {
        // Where not all fit, the errors take the room first.
        let (errors, warnings): (Vec<_>, Vec<_>) = self.diagnostics.iter().partition(|found| found.is_error());
        let mut shown: Vec<_> = errors.into_iter().chain(warnings).take(SHOWN).collect();
        shown.sort_by_key(|found| found.span());
        let mut messages: Vec<String> = shown.into_iter().map(|found| found.render(&self.sources, colour)).collect();
        if self.diagnostics.len() > SHOWN {
            messages.push(format!("… and {} more", self.diagnostics.len() - SHOWN));
        }
        messages.extend(self.summary.clone());
        messages.join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    /// For an error that has no place.
    fn from(error: Diagnostic) -> Self {
        Diagnostics { diagnostics: vec![error], ..Diagnostics::default() }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}

/// Those that no `// allow` silences, in the order of the files, each once.
pub(super) fn unsilenced(document: &Document, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|found| match (found.lint(), found.span()) {
        (Some(lint), Some(span)) => !document.allows(lint, span),
        _ => true,
    });
    diagnostics.sort_by_key(|found| (found.span(), found.lint().map(|lint| lint.code())));
    diagnostics.dedup_by(|a, b| a.span().is_some() && a.span() == b.span() && a.lint() == b.lint());
    diagnostics
}
