//! Executable tests: a folder with the suite as data, a runtime that plays and judges it, and step definitions.
//!
//! The step definitions are the user's: they are written once, and after that only read, to report new steps.
//! A project's settings are written once too. Every other file is written anew each time, and never over a file that
//! usecast did not write.

pub(crate) mod definitions;
pub(crate) mod folder;
pub(super) mod gherkin;
pub(super) mod junit;
pub(super) mod playwright;
pub(crate) mod pytest;

use std::fs;
use std::path::{Path, PathBuf};

use super::jsonl::Jsonl;
use super::output::wrote;
use super::{EmitError, Emitter, Rendered, Renderer};
use crate::overwrite::Successor;
use crate::suite::{Header, Test, Trailer};
use definitions::{Definition, Language};
use folder::Folder;

/// What one test runner needs.
struct Runner<'a> {
    language: &'static Language,
    /// Where in the folder the step definitions and `files` go.
    sources: &'static str,
    /// The generated files: each a path, and its text.
    files: Vec<(&'static str, &'a str)>,
    /// The files at the top of the folder that are written only where there is none.
    settings: &'a [(&'static str, &'a str)],
    /// How to run the folder, given its path as a shell reads it.
    instructions: fn(&str) -> String,
}

impl Runner<'_> {
    fn new(language: &'static Language, instructions: fn(&str) -> String) -> Self {
        Self { language, sources: "", files: Vec::new(), settings: &[], instructions }
    }
}

struct Code {
    suite: Box<Jsonl>,
    language: &'static Language,
    /// The folder of the step definitions, and the names in it that are not the user's.
    sources: PathBuf,
    generated: Vec<&'static str>,
    instructions: fn(&str) -> String,
    definitions: Vec<Definition>,
    /// Last, so that the drafts are gone before it removes the folders that it made.
    folder: Folder,
}

impl Code {
    fn open(header: &Header, mut folder: Folder, runner: Runner) -> Result<Self, EmitError> {
        let Runner { language, sources, files, settings, instructions } = runner;
        let suite = Box::new(Jsonl::open(header, folder.draft("suite.jsonl", Successor::Suite(header))?)?);
        for (name, text) in &files {
            folder.stage(&format!("{sources}{name}"), text)?;
        }
        for (name, text) in settings {
            if fs::symlink_metadata(folder.path().join(name)).is_err() {
                folder.stage(name, text)?;
            }
        }
        let (sources, generated) = (folder.path().join(sources), files.iter().map(|(name, _)| *name).collect());
        let definitions = definitions::of(&header.catalog);
        Ok(Self { suite, language, sources, generated, instructions, definitions, folder })
    }
}

impl Emitter for Code {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        self.suite.test(test)
    }

    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        self.suite.renderer()
    }

    fn append(&mut self, rendered: &mut Rendered) -> Result<(), EmitError> {
        self.suite.append(rendered)
    }

    fn finish(self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        let path = self.folder.path().to_owned();
        let advice = self.language.provide(&self.sources, &self.generated, &self.definitions)?;
        self.suite.finish(trailer)?;
        self.folder.commit()?;
        let instructions = (self.instructions)(&shell_word(&path));
        Ok([wrote(trailer.tests, &path)].into_iter().chain(advice).chain([instructions]).collect())
    }
}

/// A path as one word of a command that the user may paste.
fn shell_word(path: &Path) -> String {
    let path = path.components().collect::<PathBuf>().display().to_string();
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    shlex::try_quote(&path).map_or_else(|_| path.clone(), Into::into)
}
