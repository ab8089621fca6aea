//! Other tools' models, turned into source text.
//!
//! Promises: the text has passed the same check as `usecast check`; every decision that the input left open, and
//! everything dropped or approximated, is a [`Note`]; and no script in an input is ever run by an interpreter.

mod graph;
mod model_text;
mod names;
mod sequence;
mod values;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::job::Job;
use crate::base::xml::XmlFile;
use crate::base::{files, sheet};
use crate::machine::Binding;
use crate::study::{Diagnostics, Study};
use crate::syntax::Document;
use model_text::ModelText;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Sequence diagrams in Eclipse UML2 XMI
    Uml,
    /// Sequence diagrams in PlantUML
    Plantuml,
    /// GraphWalker's JSON
    Graphwalker,
    /// GraphWalker's yEd GraphML
    Graphml,
    /// The Model Language of usage chains
    Tml,
    /// A transition matrix or an edge list, in CSV or a workbook
    #[value(alias = "csv", alias = "xlsx")]
    Table,
}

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

/// The files read so far, and what was said about them.
#[derive(Default)]
struct Reading {
    sources: Sources,
    inputs: Vec<PathBuf>,
    notes: indexmap::IndexSet<(bool, Option<Span>, String)>,
}

type Outcome<T> = Result<T, Diagnostic>;

impl Reading {
    fn text(&mut self, path: &Path) -> Outcome<(u32, String)> {
        let text = files::read_text(path).map_err(|error| unreadable(path, &files::explain(&error)))?;
        // A carriage return alone ends a line too, and messages and comments go by line feeds.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        self.inputs.push(path.into());
        Ok((self.sources.add(path.display().to_string(), text.clone()), text))
    }

    fn xml(&mut self, path: &Path) -> Outcome<XmlFile> {
        self.inputs.push(path.into());
        XmlFile::open(path, &mut self.sources)
    }

    fn decide(&mut self, text: impl Into<String>) {
        self.notes.insert((false, None, text.into()));
    }

    fn lose(&mut self, span: impl Into<Option<Span>>, text: impl Into<String>) {
        self.notes.insert((true, span.into(), text.into()));
    }

    fn outline(&mut self, paths: &[PathBuf], options: &Options, job: &Job) -> Outcome<ModelText> {
        let format = |path: &PathBuf| options.format.map_or_else(|| Format::of(path), Ok);
        let inputs: Vec<_> = paths.iter().map(|path| Ok((path.as_path(), format(path)?))).collect::<Outcome<_>>()?;
        let all = |kinds: [Format; 2]| inputs.iter().all(|(_, format)| kinds.contains(format));
        let (diagrams, walker) = (all([Format::Uml, Format::Plantuml]), all([Format::Graphwalker, Format::Graphml]));
        let table = all([Format::Table; 2]);
        for (given, applies, option, kind) in [
            (!options.system.is_empty(), diagrams, "--system", "sequence diagrams"),
            (options.start.is_some(), walker || table, "--start", "GraphWalker models and tables"),
            (!options.end_at.is_empty(), walker || table, "--end-at", "GraphWalker models and tables"),
            (options.mean_length.is_some(), walker || table, "--mean-length", "GraphWalker models and tables"),
            (options.bound.is_some(), walker, "--bound", "GraphWalker models"),
            (options.counts, table, "--counts", "tables"),
        ] {
            if given && !applies {
                return Err(Diagnostic::general(format!("{option} applies to {kind} alone")).help("leave it out"));
            }
        }
        match inputs[..] {
            [] => Err(Diagnostic::general("there is no file to import")),
            _ if diagrams => sequence::import(&inputs, options, self),
            _ if walker => graph::walker(&inputs, options, job, self),
            [(path, Format::Table)] => graph::table(path, options, job, self),
            [(path, _)] => graph::tml(path, self),
            _ => Err(Diagnostic::general("these files do not make one model").help(
                "give sequence diagrams, or GraphWalker models, or one table, or the one main file of a TML model",
            )),
        }
    }
}

impl Format {
    /// By the file's name, or else by how it begins.
    fn of(path: &Path) -> Outcome<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match &*extension {
            "uml" | "xmi" | "xml" | "txt" => {}
            "puml" | "plantuml" | "pu" | "wsd" | "iuml" => return Ok(Format::Plantuml),
            "json" => return Ok(Format::Graphwalker),
            "graphml" => return Ok(Format::Graphml),
            "tml" => return Ok(Format::Tml),
            _ if matches!(&*extension, "csv" | "tsv") || sheet::is_workbook(path) => return Ok(Format::Table),
            _ => {}
        }
        let mut top = Vec::new();
        files::open_text(path)
            .and_then(|file| file.take(1 << 16).read_to_end(&mut top))
            .map_err(|error| unreadable(path, &files::explain(&error)))?;
        let top = String::from_utf8_lossy(&top);
        match top.trim_start().chars().next() {
            Some('<') if top.contains("<graphml") => Ok(Format::Graphml),
            Some('<') if top.contains("xmlns") => Ok(Format::Uml),
            _ if top.contains("@startuml") => Ok(Format::Plantuml),
            _ => Err(Diagnostic::general(format!("the format of `{}` is not known", path.display()))
                .help("add --format uml, plantuml, graphwalker, graphml, tml or table")),
        }
    }
}

fn unreadable(path: &Path, cause: &str) -> Diagnostic {
    Diagnostic::general(format!("cannot read `{}`: {cause}", path.display()))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Makes one model of these files. `name` is what messages call the result.
pub fn import(paths: &[PathBuf], options: &Options, name: &Path, job: &Job) -> Result<Imported, Diagnostics> {
    let mut reading = Reading::default();
    let mut outline = match reading.outline(paths, options, job) {
        Ok(outline) => outline,
        Err(error) => return Err(Diagnostics { sources: reading.sources, ..error.into() }),
    };
    let mut notes: Vec<_> = reading.notes.into_iter().collect();
    notes.sort_by_key(|(loss, span, _)| (*loss, *span));
    let place = |span: Option<Span>| span.map(|span| reading.sources.place(span));
    let notes: Vec<_> = notes.into_iter().map(|(loss, span, text)| Note { loss, place: place(span), text }).collect();

    let origins = paths.iter().map(|path| path.file_name().unwrap_or_default().display());
    outline.remarks.push(format!("Imported from {}.", crate::base::display::list(origins, "and")));
    outline.remarks.extend(notes.iter().filter(|note| !note.loss).map(|note| names::sentence(&note.text)));
    // Text that cannot be formatted has errors, which the check below shows with their lines.
    let source = outline.to_string();
    let source = crate::syntax::format(&source).unwrap_or(source);

    let refused = |rejection: Diagnostics| {
        let summary = format!("Nothing was written: the lines above are what `{}` would become.", paths[0].display());
        Diagnostics { summary: Some(summary), ..rejection }
    };
    let study = Study::new(Document::parse(name, &*source)).map_err(refused)?;
    let found = study.review(&Binding::default(), job).diagnostics;
    let (errors, warnings): (Vec<_>, Vec<_>) = found.into_iter().partition(Diagnostic::is_error);
    if !errors.is_empty() {
        return Err(refused(study.reject(errors)));
    }
    Ok(Imported { source, notes, inputs: reading.inputs, study, warnings })
}
