//! The texts that the client has open, and the models that they make up.
//!
//! An open text beats its file on disk. A file that an open model includes is read as a part of that model.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::params::Params;
use super::uris;
use crate::base::files::{Stamp, identity};
use crate::base::job::Progress;
use crate::syntax::{self, Document};

/// A model as it was at one moment.
pub(super) struct Parsed {
    pub document: Document,
    /// One for each of its files.
    pub uris: Vec<String>,
    /// The files and sheets that came from disk, or were missing there, as they were just before.
    on_disk: Vec<(PathBuf, Option<Stamp>)>,
    /// Counts the changes.
    pub revision: u64,
    pub progress: Arc<Progress>,
}

impl Parsed {
    /// Whether no change has come since.
    pub(super) fn is_current(&self) -> bool {
        self.progress.advance(0).is_ok()
    }
}

struct Buffer {
    /// As the client spells it.
    uri: String,
    text: String,
}

#[derive(Default)]
pub(super) struct Buffers {
    open: BTreeMap<PathBuf, Buffer>,
    models: Vec<Arc<Parsed>>,
    revision: u64,
}

impl Buffers {
    pub(super) fn models(&self) -> &[Arc<Parsed>] {
        &self.models
    }

    /// Takes in a notification, and says whether the models were parsed anew.
    pub(super) fn notice(&mut self, method: &str, params: Params) -> bool {
        let uri = params.text_document.uri.clone().unwrap_or_default();
        match (method, params.into_text()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.close(&uri);
                self.open.insert(uris::path(&uri), Buffer { uri, text });
            }
            ("textDocument/didClose", _) => self.close(&uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return false,
        }
        self.parse_all();
        true
    }

    /// Parses the models anew if a file has changed that the client has not open, and says whether one has.
    pub(super) fn notice_disk(&mut self) -> bool {
        let mut files = self.models.iter().flat_map(|model| &model.on_disk);
        let has_changed = files.any(|(path, known)| Stamp::of(path) != *known);
        if has_changed {
            self.parse_all();
        }
        has_changed
    }

    fn parse_all(&mut self) {
        self.cancel();
        self.revision += 1;
        let mut all: Vec<Parsed> = self.open.iter().map(|(path, buffer)| self.parse(path, buffer)).collect();
        all.sort_by_key(|model| std::cmp::Reverse(model.uris.len()));
        for model in all {
            if !self.models.iter().any(|larger| larger.uris.contains(&model.uris[0])) {
                self.models.push(Arc::new(model));
            }
        }
    }

    /// It goes by the URI, since the path that this leads to can change when the file is made or removed.
    fn close(&mut self, uri: &str) {
        self.open.retain(|_, buffer| buffer.uri != uri);
    }

    fn parse(&self, path: &Path, Buffer { uri, text }: &Buffer) -> Parsed {
        let open = |path: &Path| self.open.get(&identity(path));
        let on_disk = RefCell::new(Vec::new());
        let from_disk = |path: &Path| {
            on_disk.borrow_mut().push((path.into(), Stamp::of(path)));
            syntax::read_source(path)
        };
        let read = |path: &Path| open(path).map_or_else(|| from_disk(path), |buffer| Ok(buffer.text.clone()));
        let document = Document::parse_with(path, text, read);
        let mut uris = vec![uri.to_string()];
        for file in 1..document.files.len() as u32 {
            let path = Path::new(document.sources.name(file));
            uris.push(open(path).map_or_else(|| uris::beside(uri, &identity(path)), |buffer| buffer.uri.clone()));
        }
        Parsed { document, uris, on_disk: on_disk.into_inner(), revision: self.revision, progress: Arc::default() }
    }

    fn cancel(&mut self) {
        for model in self.models.drain(..) {
            model.progress.cancel();
        }
    }

    /// The model that a text is part of, and the text's number in it.
    pub(super) fn find(&self, uri: &str) -> Option<(&Parsed, u32)> {
        let uri = self.open.get(&uris::path(uri)).map_or(uri, |buffer| &buffer.uri);
        self.models.iter().find_map(|model| Some((&**model, model.uris.iter().position(|own| own == uri)? as u32)))
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        self.cancel();
    }
}
