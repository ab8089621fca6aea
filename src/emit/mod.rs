//! The formats that a suite is written in.
//!
//! An emitter reads the suite alone, one test at a time, so memory does not grow with the number of tests.
//! Model text stays text in every format. An emitter that is dropped before it finishes leaves no file.

mod catalog;
pub(crate) mod code;
mod diagram;
mod jsonl;
mod output;
mod sheet;
mod text;
mod utp;
mod variants;
mod wording;
pub(crate) mod xml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::overwrite::{Kept, Overwrite, Successor};
use crate::suite::{Header, Test, Trailer};
use code::folder::Folder;
use output::Output;

pub use sheet::csv::inert;
pub use text::coverage_summary;
pub use utp::utp_log;
pub use wording::instruction;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Numbered sentences, for people
    Text,
    /// The suite itself, for `emit`, `run` and `assess`
    Jsonl,
    /// A UML Testing Profile model, as Eclipse UML2 XMI
    Utp,
    /// A PlantUML sequence diagram for each test
    Plantuml,
    /// A Mermaid sequence diagram for each test
    Mermaid,
    /// A folder of tests for pytest, with an adapter for `run`
    Pytest,
    /// A folder of tests for JUnit 5
    Junit,
    /// A folder with a Gherkin feature, for behave
    Gherkin,
    /// A sheet for manual testers
    Csv,
    /// A workbook for manual testers
    Xlsx,
}

impl Format {
    /// The format that a file's extension stands for. A folder has none.
    pub fn from_path(path: &Path) -> Option<Self> {
        Some(match files::extension(path)?.as_str() {
            "txt" => Self::Text,
            "jsonl" | "ndjson" => Self::Jsonl,
            "uml" | "xmi" => Self::Utp,
            "puml" | "plantuml" => Self::Plantuml,
            "md" | "mmd" => Self::Mermaid,
            "csv" => Self::Csv,
            "xlsx" => Self::Xlsx,
            _ => return None,
        })
    }
}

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

impl Destination {
    fn path(self, format: &'static str, example: &'static str) -> Result<(PathBuf, Overwrite), EmitError> {
        match self {
            Self::Path(path, overwrite) => Ok((path, overwrite)),
            Self::Stream(_) => Err(EmitError::NeedsPath { format, example }),
        }
    }
}

pub trait Emitter: Send {
    fn test(&mut self, test: &Test) -> Result<(), EmitError>;

    /// Completes the output, and gives notes for the user: what was written, how to run it, and any new steps.
    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError>;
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
        "the format `{0}` cannot hold the variation points of family tests; resolve them with `usecast emit SUITE --product NAME`, or write text, jsonl, utp, plantuml or mermaid"
    )]
    Variable(String),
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

/// Starts to write the suite that `header` opens.
pub fn open(
    format: Format,
    header: &Header,
    destination: Destination,
    options: &Options,
) -> Result<Box<dyn Emitter>, EmitError> {
    let keeps_fragments =
        matches!(format, Format::Text | Format::Jsonl | Format::Utp | Format::Plantuml | Format::Mermaid);
    if header.family.is_some() && !keeps_fragments {
        return Err(EmitError::Variable(format!("{format:?}").to_lowercase()));
    }
    let successor = if format == Format::Jsonl { Successor::Suite(header) } else { Successor::Other };
    let out = |destination| Output::open(destination, successor);
    let folder = |destination: Destination, format| {
        destination.path(format, "FOLDER").map(|(path, overwrite)| Folder::new(path, overwrite))
    };
    Ok(match format {
        Format::Text => Box::new(text::Text::open(header, out(destination)?)?),
        Format::Jsonl => Box::new(jsonl::Jsonl::open(header, out(destination)?)?),
        Format::Utp => Box::new(utp::Utp::open(header, out(destination)?, options)?),
        Format::Plantuml => diagram::plantuml::open(header, out(destination)?),
        Format::Mermaid => diagram::mermaid::open(header, out(destination)?)?,
        Format::Pytest => code::pytest::open(header, folder(destination, "pytest")?)?,
        Format::Junit => code::junit::open(header, folder(destination, "junit")?)?,
        Format::Gherkin => code::gherkin::open(header, folder(destination, "gherkin")?)?,
        Format::Csv => Box::new(sheet::csv::Csv::open(header, out(destination)?)?),
        Format::Xlsx => {
            let (path, overwrite) = destination.path("xlsx", "tests.xlsx")?;
            Box::new(sheet::xlsx::Xlsx::open(header, Output::file(&path, overwrite, successor)?, path)?)
        }
    })
}
