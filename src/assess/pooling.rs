//! Which build the results are about. The tests of one sample may come from several runs only if those are of one build.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;

#[derive(Clone, Debug, Default)]
pub struct Builds {
    /// The build, if a result or the user names one.
    named: Option<NamedBuild>,
    /// Whether the user has said that results which name no build are of that one.
    vouched: bool,
    /// The reports in each of these make up one run.
    folders: Vec<PathBuf>,
    runs: Vec<Run>,
    /// The file that is being read.
    file: String,
}

#[derive(Clone, Debug)]
struct NamedBuild {
    name: String,
    /// The file or option that named it first.
    source: String,
}

/// A file of results, or a folder of reports.
#[derive(Clone, Debug)]
struct Run {
    name: String,
    names_build: bool,
    /// For each suite, how many of its tests have a result here.
    tests: Vec<u64>,
}

impl Builds {
    /// `vouched` is the user's `--build`.
    pub fn new(vouched: Option<&str>, folders: &[PathBuf]) -> Builds {
        let named = vouched.map(|build| NamedBuild { name: build.into(), source: "--build".into() });
        Builds { vouched: named.is_some(), named, folders: folders.into(), ..Builds::default() }
    }

    pub fn name(&self) -> Option<&str> {
        self.named.as_ref().map(|build| build.name.as_str())
    }

    /// The number of the run that a file belongs to, from 1.
    pub(super) fn run_of(&mut self, file: &str) -> u32 {
        if self.runs.is_empty() || self.file != file {
            self.file = file.into();
            let folder = self.folders.iter().find(|folder| Path::new(file).parent() == Some(folder));
            let name = folder.map_or(file.into(), |folder| folder.display().to_string());
            if self.runs.last().is_none_or(|run| run.name != name) {
                self.runs.push(Run { name, names_build: false, tests: Vec::new() });
            }
        }
        self.runs.len() as u32
    }

    pub(super) fn runs_with_results(&self) -> Vec<u32> {
        self.runs.iter().zip(1..).filter(|(run, _)| !run.tests.is_empty()).map(|(_, number)| number).collect()
    }

    /// Notes that a run has a result for one more test of a suite.
    pub(super) fn count(&mut self, run: u32, suite: usize) {
        let tests = &mut self.runs[run as usize - 1].tests;
        tests.resize(tests.len().max(suite + 1), 0);
        tests[suite] += 1;
    }

    /// Fails if another build has been named.
    pub(super) fn add(&mut self, build: &str, file: &str) -> Result<(), Diagnostic> {
        let run = self.run_of(file);
        self.runs[run as usize - 1].names_build = true;
        let NamedBuild { name: known, source: first } =
            self.named.get_or_insert_with(|| NamedBuild { name: build.into(), source: file.into() });
        if *known == build {
            return Ok(());
        }
        Err(Diagnostic::general(format!("`{file}` is about build `{build}`, but `{first}` is about build `{known}`"))
            .help("results of different builds are never pooled; after a fix, a claim needs a new run with a new seed"))
    }

    /// Fails if the `tests` of a suite that have a result are not known to be of one build.
    pub(super) fn require_one(&self, suite: usize, tests: u64) -> Result<(), Diagnostic> {
        let results_in = |run: &Run| run.tests.get(suite).copied().unwrap_or(0);
        let unnamed: Vec<&Run> = self.runs.iter().filter(|run| !run.names_build && results_in(run) > 0).collect();
        // Where one run has every test, the others can only make verdicts worse.
        let stands_alone = |run: &Run| results_in(run) == tests && run.names_build == self.named.is_some();
        if self.vouched || unnamed.is_empty() || self.runs.iter().any(stands_alone) {
            return Ok(());
        }
        let mut names: Vec<String> = unnamed.iter().take(3).map(|run| format!("`{}`", run.name)).collect();
        if unnamed.len() > 3 {
            names.push(format!("{} more", unnamed.len() - 3));
        }
        let verb = if unnamed.len() == 1 { "names" } else { "name" };
        let message = format!("these results come from several runs, and {} {verb} no build", list(names, "and"));
        Err(Diagnostic::general(message)
            .note("note", "results of different builds are never pooled")
            .help("if one build was tested in all of them, say so with `--build NAME`"))
    }
}
