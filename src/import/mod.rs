//! Other tools' models, turned into source text.
//!
//! Promises: the text has passed the same check as `usecast check`; every decision that the input left open, and
//! everything dropped or approximated, is a [`Note`]; and no script in an input is ever run by an interpreter.

mod formats;
mod graph;
pub(crate) mod model_text;
mod names;
mod sequence;
mod values;

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use regex_lite::Regex;

use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::display::list;
use crate::base::files::{self, unreadable};
use crate::base::input::Input;
use crate::base::job::Job;
use crate::base::xml::XmlFile;
use crate::machine::Binding;
use crate::study::{Diagnostics, Study};
use crate::syntax::Document;

pub use formats::Format;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub format: Option<Format>,
    /// The lifelines under test.
    pub system: Vec<String>,
    pub start: Option<String>,
    pub end_at: Vec<String>,
    pub mean_length: Option<u64>,
    /// Where a counter stops that would grow without end.
    pub bound: Option<u64>,
    /// Whether a table's numbers are relative, whatever they look like.
    pub counts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    /// Whether something of the input is dropped or approximated. Otherwise this is a decision.
    pub loss: bool,
    /// `file:line:column`.
    pub place: Option<String>,
    pub text: String,
}

pub struct Imported {
    pub source: String,
    pub notes: Vec<Note>,
    /// Every file that was read, included ones too.
    pub inputs: Vec<PathBuf>,
    pub study: Study,
    /// What `check` says of the source.
    pub warnings: Vec<Diagnostic>,
}

/// A [`Note`] while the files are read.
#[derive(PartialEq, Eq, Hash)]
struct PendingNote {
    loss: bool,
    span: Option<Span>,
    text: String,
}

/// What every reader is given: the options, the files read so far, and what was said about them.
struct Reading<'r> {
    options: &'r Options,
    job: &'r Job,
    /// Whether a reader may solve the model that it has written, to calibrate it.
    may_solve: bool,
    sources: Sources,
    inputs: Vec<PathBuf>,
    notes: IndexSet<PendingNote>,
}

type Outcome<T> = Result<T, Diagnostic>;

impl<'r> Reading<'r> {
    fn new(options: &'r Options, job: &'r Job) -> Self {
        Reading { options, job, may_solve: true, sources: Sources::default(), inputs: vec![], notes: IndexSet::new() }
    }

    /// Gives the file's number for spans, and its text.
    fn text(&mut self, input: Input) -> Outcome<(u32, String)> {
        let text = input.open_text().and_then(std::io::read_to_string);
        let text = text.map_err(|error| unreadable(input.path, files::explain(&error)))?;
        // A carriage return alone ends a line too, and messages and comments go by line feeds.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        self.inputs.push(input.path.into());
        Ok((self.sources.add(input.path.display().to_string(), text.clone()), text))
    }

    fn xml(&mut self, input: Input) -> Outcome<XmlFile> {
        self.inputs.push(input.path.into());
        input.open_xml(&mut self.sources)
    }

    /// Notes a decision that the input left open.
    fn decide(&mut self, text: impl Into<String>) {
        self.notes.insert(PendingNote { loss: false, span: None, text: text.into() });
    }

    /// Notes that something of the input is dropped or approximated.
    fn lose(&mut self, span: impl Into<Option<Span>>, text: impl Into<String>) {
        self.notes.insert(PendingNote { loss: true, span: span.into(), text: text.into() });
    }

    /// The decisions, and then the losses in the order of their places.
    fn sorted_notes(&self) -> Vec<Note> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_by_key(|note| (note.loss, note.span));
        let placed = |note: &PendingNote| Note {
            loss: note.loss,
            place: note.span.map(|span| self.sources.place(span)),
            text: note.text.clone(),
        };
        notes.into_iter().map(placed).collect()
    }
}

/// Compiles one of the readers' own patterns.
fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}

/// Makes one model of these files. `name` is what messages call the result.
pub fn import(paths: &[PathBuf], options: &Options, name: &Path, job: &Job) -> Result<Imported, Diagnostics> {
    let inputs: Vec<_> = paths.iter().map(|path| Input::file(path)).collect();
    let mut reading = Reading::new(options, job);
    let mut output = match formats::read(&inputs, &mut reading) {
        Ok(output) => output,
        Err(error) => return Err(Diagnostics { sources: reading.sources, ..error.into() }),
    };
    let mut notes = reading.sorted_notes();

    let origins = paths.iter().map(|path| path.file_name().unwrap_or_default().display());
    output.remarks.push(format!("Imported from {}.", list(origins, "and")));
    output.remarks.extend(notes.iter().filter(|note| !note.loss).map(|note| names::sentence(&note.text)));
    // Text that cannot be formatted has errors, which the check below shows with their lines.
    let source = output.to_string();
    let source = crate::syntax::format(&source).unwrap_or(source);

    let refused = |diagnostics: Diagnostics| {
        let summary = format!("Nothing was written: the lines above are what `{}` would become.", paths[0].display());
        Diagnostics { summary: Some(summary), ..diagnostics }
    };
    let study = Study::new(Document::parse(name, &*source)).map_err(refused)?;
    let report = study.check(&Binding::default(), job);
    notes.extend(report.partial.map(|extent| Note { loss: false, place: None, text: extent.sentence() }));
    let found = report.diagnostics;
    let (errors, warnings): (Vec<_>, Vec<_>) = found.into_iter().partition(Diagnostic::is_error);
    if !errors.is_empty() {
        return Err(refused(study.reject(errors)));
    }
    Ok(Imported { source, notes, inputs: reading.inputs, study, warnings })
}

/// What the reader alone makes of an input. The text is never parsed, checked or solved.
#[cfg(feature = "internals")]
pub fn read_unchecked(input: Input, options: &Options, job: &Job) -> Result<String, Diagnostic> {
    let mut reading = Reading { may_solve: false, ..Reading::new(options, job) };
    Ok(formats::read(&[input], &mut reading)?.to_string())
}
