//! The formats that a suite is written in.
//!
//! An emitter reads the suite alone, one test at a time, so memory does not grow with the number of tests.
//! Model text stays text in every format. An emitter that is dropped before it finishes leaves no file.

mod batch;
mod cast;
mod catalog;
pub(crate) mod code;
mod diagram;
mod formats;
mod jsonl;
mod output;
mod oversized;
mod sheet;
mod text;
mod utp;
mod variants;
mod wording;
mod wrap;
pub(crate) mod xml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::overwrite::{Kept, Overwrite};
use crate::suite::{Test, Trailer};
use output::Output;
use oversized::Oversized;

pub use batch::Pages;
pub use formats::{Format, open};
pub use text::coverage_summary;
pub use utp::utp_log;
pub use wording::{Time, Wording, advice, push_lane, push_waiting};

#[derive(Clone, Debug)]
pub struct Options {
    /// The UTP coding rule.
    pub coding: String,
}

impl Default for Options {
    fn default() -> Self {
        Self { coding: "JSON".into() }
    }
}

pub enum Destination {
    Stream(Box<dyn Write + Send>),
    /// A file, or the folder of executable tests.
    Path(PathBuf, Overwrite),
}

pub trait Emitter: Send {
    fn test(&mut self, test: &Test) -> Result<(), EmitError>;

    /// Completes the output, and gives notes for the user: what was written, how to run it, and any new steps.
    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError>;

    /// There is one if no test's text depends on those before it. All cores can then write tests.
    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        None
    }

    /// Takes tests that its renderer has written, and leaves `rendered` empty.
    fn append(&mut self, _rendered: &mut Rendered) -> Result<(), EmitError> {
        Ok(())
    }
}

/// Writes tests into memory.
pub trait Renderer: Send {
    /// It adds nothing if it fails.
    fn render(&mut self, test: &Test, into: &mut Rendered) -> Result<(), EmitError>;
}

/// Some tests in a row, as a format has them.
#[derive(Default)]
pub struct Rendered {
    bytes: Vec<u8>,
    /// For each limit of the format, the tests that are past it.
    oversized: [Oversized; 2],
}

#[derive(Debug, thiserror::Error)]
pub enum EmitError {
    #[error("cannot write {}: {}", .path.display(), files::explain(.cause))]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot write the output: {}", files::explain(.0))]
    Stream(io::Error),
    #[error("cannot write {}: {reason}", .path.display())]
    Refused { path: PathBuf, reason: String },
    #[error(transparent)]
    Kept(#[from] Kept),
    #[error("the format `{format}` cannot be printed; say where it goes, as in `-o {example}`")]
    NeedsPath { format: &'static str, example: &'static str },
    #[error("the suite is damaged: its header does not list {0}; generate it again")]
    Unlisted(String),
    #[error(
        "the format `{format}` cannot hold the variation points of family tests; \
        resolve them with `usecast emit SUITE --product NAME`, or write {others}"
    )]
    Variable { format: &'static str, others: String },
}

impl EmitError {
    /// Whether the reader of the output has gone, which is no failure.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::File { cause, .. } | Self::Stream(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

impl From<EmitError> for Diagnostic {
    fn from(error: EmitError) -> Diagnostic {
        match error {
            EmitError::Kept(kept) => kept.into(),
            other => Diagnostic::general(other.to_string()),
        }
    }
}
