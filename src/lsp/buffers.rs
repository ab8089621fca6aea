//! The texts that the client has open, and the models that they make up.
//!
//! An open text beats its file on disk. A file that an open model includes is read as a part of that model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use serde_json::Value;

use super::positions::{self, identity};
use crate::job::Progress;
use crate::syntax::{self, Document};

/// A model as it was at one moment.
pub struct Parsed {
    pub document: Document,
    /// One for each of its files.
    pub uris: Vec<String>,
    /// Counts the changes.
    pub revision: u64,
    pub progress: Arc<Progress>,
}

pub struct Buffers {
    /// The URI and the text of each.
    open: BTreeMap<PathBuf, (String, String)>,
    models: Vec<Arc<Parsed>>,
    revision: u64,
    orders: mpsc::Sender<Vec<Arc<Parsed>>>,
}

impl Buffers {
    pub fn new(orders: mpsc::Sender<Vec<Arc<Parsed>>>) -> Buffers {
        Buffers { open: BTreeMap::new(), models: vec![], revision: 0, orders }
    }

    pub fn notice(&mut self, method: &str, params: &Value) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (method, changed.unwrap_or(&params["textDocument"])["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.open.insert(positions::path(uri), (uri.into(), text.into()));
            }
            ("textDocument/didClose", _) => drop(self.open.remove(&positions::path(uri))),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return,
        }
        self.cancel();
        self.revision += 1;
        let mut all: Vec<Parsed> = self.open.iter().map(|(path, (_, text))| self.parse(path, text)).collect();
        all.sort_by_key(|model| std::cmp::Reverse(model.uris.len()));
        for model in all {
            if !self.models.iter().any(|larger| larger.uris.contains(&model.uris[0])) {
                self.models.push(Arc::new(model));
            }
        }
        // Without the reviewer, requests are still answered.
        let _ = self.orders.send(self.models.clone());
    }

    fn parse(&self, path: &Path, text: &str) -> Parsed {
        let open = |path: &Path| self.open.get(&identity(path));
        let read = |path: &Path| open(path).map_or_else(|| syntax::read_source(path), |(_, text)| Ok(text.clone()));
        let document = Document::parse_with(path, text, read);
        let paths = (0..document.files.len() as u32).map(|file| Path::new(document.sources.name(file)));
        let uris = paths
            .map(|path| open(path).map_or_else(|| positions::uri(&identity(path)), |(uri, _)| uri.clone()))
            .collect();
        Parsed { document, uris, revision: self.revision, progress: Arc::default() }
    }

    fn cancel(&mut self) {
        self.models.drain(..).for_each(|model| model.progress.cancel());
    }

    /// The model that a text is part of, and the text's number in it.
    pub fn find(&self, uri: &str) -> Option<(&Parsed, u32)> {
        self.models.iter().find_map(|model| Some((&**model, model.uris.iter().position(|own| own == uri)? as u32)))
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        self.cancel();
    }
}
