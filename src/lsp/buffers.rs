//! The texts that the client has open, and the models that they make up.
//!
//! An open text beats its file on disk. A file that an open model includes is read as a part of that model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use serde_json::Value;

use super::uris::{self, identity};
use crate::base::job::Progress;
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
                self.close(uri);
                self.open.insert(uris::path(uri), (uri.into(), text.into()));
            }
            ("textDocument/didClose", _) => self.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return,
        }
        self.cancel();
        self.revision += 1;
        let mut all: Vec<Parsed> = self.open.iter().map(|(path, (uri, text))| self.parse(path, uri, text)).collect();
        all.sort_by_key(|model| std::cmp::Reverse(model.uris.len()));
        for model in all {
            if !self.models.iter().any(|larger| larger.uris.contains(&model.uris[0])) {
                self.models.push(Arc::new(model));
            }
        }
        // Without the reviewer, requests are still answered.
        let _ = self.orders.send(self.models.clone());
    }

    /// It goes by the URI, since the path that this leads to can change when the file is made or removed.
    fn close(&mut self, uri: &str) {
        self.open.retain(|_, (own, _)| own != uri);
    }

    fn parse(&self, path: &Path, uri: &str, text: &str) -> Parsed {
        let open = |path: &Path| self.open.get(&identity(path));
        let read = |path: &Path| open(path).map_or_else(|| syntax::read_source(path), |(_, text)| Ok(text.clone()));
        let document = Document::parse_with(path, text, read);
        let mut uris = vec![uri.to_string()];
        for file in 1..document.files.len() as u32 {
            let path = Path::new(document.sources.name(file));
            uris.push(open(path).map_or_else(|| uris::beside(uri, &identity(path)), |(own, _)| own.clone()));
        }
        Parsed { document, uris, revision: self.revision, progress: Arc::default() }
    }

    fn cancel(&mut self) {
        self.models.drain(..).for_each(|model| model.progress.cancel());
    }

    /// The model that a text is part of, and the text's number in it.
    pub fn find(&self, uri: &str) -> Option<(&Parsed, u32)> {
        let uri = self.open.get(&uris::path(uri)).map_or(uri, |(own, _)| own);
        self.models.iter().find_map(|model| Some((&**model, model.uris.iter().position(|own| own == uri)? as u32)))
    }
}

impl Drop for Buffers {
    fn drop(&mut self) {
        self.cancel();
    }
}
