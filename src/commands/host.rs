//! Whoever calls a command: a terminal, or another program.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Progress;
use crate::report::Message;
use crate::study::Study;
use crate::syntax::Document;

pub trait Host: Send + Sync {
    /// Where the work tells how far it has come, and learns that it is cancelled.
    fn progress(&self) -> Arc<Progress>;

    /// Where a file's content goes when the request names no file.
    fn output(&mut self) -> Box<dyn Write + Send>;

    /// Takes a message as it arises.
    fn tell(&mut self, message: Message);

    /// Reads a model. A host that holds unsaved text gives that.
    fn document(&self, path: &Path) -> Result<Document, Diagnostic> {
        Document::open(path)
    }
}

impl dyn Host + '_ {
    pub(super) fn status(&mut self, text: impl Into<String>) {
        self.tell(Message::Status(text.into()));
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.tell(Message::Note(text.into()));
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.tell(Message::Warning(text.into()));
    }

    pub(super) fn model_warnings(&mut self, study: &Study, warnings: &[Diagnostic]) {
        if !warnings.is_empty() {
            self.tell(Message::Warnings(study.reject(warnings)));
        }
    }
}
