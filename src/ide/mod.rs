//! Editing a model by its structure, for the page of `usecast edit` and for the language server.
//!
//! The text is the only store. An [`Edit`] patches it and keeps every other byte, and no edit loses a comment.
//! What the page shows and offers is worked out here: it holds no parser of its own.

pub mod completion;
mod error;
mod fields;
mod form;
mod inputs;
pub mod live;
pub mod names;
pub mod navigation;
mod numbering;
mod offers;
mod patch;
mod placement;
mod scope;
mod session;
mod strands;
mod structure;
pub mod symbols;
pub mod templates;
mod types;
mod units;
mod weights;
mod workspace;

pub use error::EditError;
use serde::Deserialize;
pub use session::EditSession;
pub use workspace::Workspace;

use crate::syntax::{Document, SourceRows};

/// A row of a model: the number of its file, and its place among that file's rows.
pub type At = (u32, usize);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Edit {
    /// Gives a part of a row a new value. A new name reaches everything that uses it.
    Set {
        at: At,
        field: String,
        value: String,
    },
    /// Moves a row's weight, and the others of its choice as far as they must to keep their total.
    Drag {
        at: At,
        value: f64,
    },
    /// Adds a template at a row. A declaration needs no row.
    Insert {
        at: Option<At>,
        template: String,
    },
    Move {
        at: At,
        down: bool,
    },
    Delete {
        at: At,
    },
}

pub struct Edited {
    pub document: Document,
    /// The row that was added or moved, or the one before a deleted one.
    pub focus: Option<At>,
    /// What else had to change.
    pub notice: Option<String>,
}

impl From<Document> for Edited {
    fn from(document: Document) -> Self {
        Edited { document, focus: None, notice: None }
    }
}

impl Edit {
    /// Gives the patched model, or the reason why this cannot be done. It reads no file.
    pub fn apply(&self, document: &Document) -> Result<Edited, EditError> {
        let at = match self {
            Edit::Set { at, .. } | Edit::Drag { at, .. } | Edit::Move { at, .. } | Edit::Delete { at } => Some(*at),
            Edit::Insert { at, .. } => *at,
        };
        let exists = |(file, row): At| document.files.get(file as usize).is_some_and(|file| row < file.roles.len());
        if !at.is_none_or(exists) {
            return Err(EditError::NoSuchRow);
        }
        let source = &SourceRows::new(document, at.map_or(0, |(file, _)| file));
        match self {
            Edit::Set { at, field, value } => fields::set(document, source, *at, field, value),
            Edit::Drag { at, value } => weights::drag(document, source, *at, *value).map(Edited::from),
            Edit::Insert { at, template } => structure::insert(document, source, *at, template),
            Edit::Move { at, down } => structure::shift(document, source, *at, *down),
            Edit::Delete { at } => structure::delete(document, source, *at),
        }
    }
}
