//! Why a command stopped without an answer.

use std::io;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::emit::EmitError;
use crate::overwrite::Kept;
use crate::plot::PlotError;
use crate::stats::PlanError;
use crate::study::{Diagnostics, Study};
use crate::suite::SuiteError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Rejected(#[from] Diagnostics),
    /// This is no fault. Only a command that has no verdict may end so.
    #[error("the reader of the output has gone")]
    ClosedPipe,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Diagnostic::general(message).into()
    }

    pub(super) fn with_help(message: impl Into<String>, help: impl Into<String>) -> Error {
        Diagnostic::general(message).help(help).into()
    }

    /// For `map_err`.
    pub(super) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
        move |error| files::unreadable(path, files::explain(&error)).into()
    }

    /// For `map_err`.
    pub(super) fn unreadable_suite(path: &Path) -> impl Fn(SuiteError) -> Error {
        move |error| match error {
            SuiteError::Io(error) => Error::unreadable(path)(error),
            other => files::unreadable(path, other).into(),
        }
    }

    /// For `map_err`.
    pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
        move |error| match error.kind() {
            io::ErrorKind::BrokenPipe => Error::ClosedPipe,
            _ => files::unwritable(path, &error).into(),
        }
    }

    /// Gives an error that has a place in the model the text to be shown with.
    pub(super) fn within(self, study: &Study) -> Error {
        match self {
            Error::Rejected(found) if found.sources.is_empty() => study.reject(found.diagnostics).into(),
            other => other,
        }
    }
}

/// A command goes on when the reader of its output has gone, so that its status is what it would have been.
pub fn unless_closed(written: Result<(), impl Into<Error>>) -> Result<(), Error> {
    match written.map_err(Into::into) {
        Err(Error::ClosedPipe) => Ok(()),
        other => other,
    }
}

impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Error {
        Error::Rejected(error.into())
    }
}

impl From<EmitError> for Error {
    fn from(error: EmitError) -> Error {
        if error.is_broken_pipe() { Error::ClosedPipe } else { Diagnostic::from(error).into() }
    }
}

impl From<Kept> for Error {
    fn from(kept: Kept) -> Error {
        Diagnostic::from(kept).into()
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Error {
        Error::new(error.to_string())
    }
}

impl From<PlotError> for Error {
    fn from(error: PlotError) -> Error {
        Diagnostic::from(error).into()
    }
}

/// A failure to write to the host's output.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        EmitError::Stream(error).into()
    }
}
