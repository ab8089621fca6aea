//! Why an edit was not made. The user reads each text as it is.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    #[error("that line is no longer there")]
    NoSuchRow,
    #[error("that line has no such part")]
    NoSuchSlot,
    #[error("there is no such template")]
    NoSuchTemplate,
    #[error("that is not one of the model's files")]
    NoSuchFile,

    #[error("with “{0}” this would be another kind of line")]
    ChangesKind(String),
    #[error("`//` after a space would start a comment")]
    StartsComment,
    #[error("this cannot hold `{0}`")]
    HoldsSign(&'static str),
    #[error("this cannot be empty")]
    Empty,
    #[error("“{0}” does not fit here")]
    UnfitValue(String),
    #[error("this weight cannot be dragged")]
    NotDraggable,

    #[error("“{0}” cannot be added here")]
    UnfitTemplate(&'static str),
    #[error("it can move no further")]
    CannotMove,
    #[error("an `end` goes with its block: delete the block's first line")]
    DeletesEnd,
    #[error("that would break the model: {0}")]
    BreaksModel(String),

    #[error("there is no name here")]
    NoName,
    #[error("only a name that the model declares can be renamed")]
    Undeclared,
    #[error("this requirement comes from a sheet; rename it there")]
    FromSheet,
    #[error("a name is needed")]
    EmptyName,
    #[error("the name “{0}” is taken")]
    NameTaken(String),
    #[error("“{name}” cannot be this name: {rule}")]
    InvalidName { name: String, rule: &'static str },

    #[error("the model changed elsewhere meanwhile, so this edit was not made")]
    StaleEdit,
    #[error("the model changed elsewhere meanwhile, so nothing was saved")]
    StaleSave,
    #[error("nothing was saved: {names} changed on disk")]
    Conflict { names: String },
    #[error("cannot write {name}: {cause}")]
    Unwritable { name: String, cause: String },
}
