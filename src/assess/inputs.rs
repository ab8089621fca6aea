//! The files of an assessment, in any order. Each is known by its content.
//!
//! They are read twice: first for the verdicts, and then, with each test's worst one known, for what the tests are.

use std::fs;
use std::io::{self, BufRead};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::circumstances::Circumstances;
use super::pooling::Builds;
use super::result_set::{EarlierBuild, ResultSet};
use super::{junit, manual};
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Input;
use crate::base::job::Job;
use crate::base::{files, sheet};
use crate::suite::{Header, Meta, Reader, Records, RunHeader, SuiteError};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub suites: Vec<PathBuf>,
    pub runs: Vec<PathBuf>,
    pub reports: Vec<PathBuf>,
    /// Those that the reports were found in.
    folders: Vec<PathBuf>,
    /// The folders within those that hold reports too.
    unread: Vec<PathBuf>,
    sheets: Vec<PathBuf>,
    /// A `.usage` file among them.
    pub model: Option<PathBuf>,
    /// Whether the result set keeps what runners call each test.
    pub names: bool,
    /// The build that the user says all the results are of.
    pub build: Option<String>,
    /// What the user says of the circumstances of all the results.
    pub meta: Meta,
    /// The samples that did not pass on the builds before this one.
    pub earlier_builds: Vec<EarlierBuild>,
    /// A folder that holds all the files, and that nothing in the result set may name.
    pub root: Option<PathBuf>,
}

pub(super) fn unreadable<E: Into<SuiteError>>(path: &Path) -> impl Fn(E) -> Diagnostic {
    move |error| files::unreadable(path, error.into())
}

fn is_report(path: &Path) -> bool {
    files::extension(path).as_deref() == Some("xml") && !junit::is_foreign(path)
}

fn holds_reports(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(|entry| is_report(&entry.path())))
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

impl Inputs {
    /// Sorts files by their kind. A folder stands for the reports in it.
    pub fn sort(paths: &[PathBuf]) -> Result<Inputs, Diagnostic> {
        let mut inputs = Inputs::default();
        for path in paths {
            if path.is_dir() {
                inputs.add_folder(path)?;
            } else if path.exists() && !path.is_file() {
                let message = format!("`{}` is a pipe or a device, and it must be read twice", path.display());
                return Err(Diagnostic::general(message).help("save it to a file"));
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("usage")) {
                inputs.model = Some(path.clone());
            } else if files::has_extension(path, "zip") {
                return Err(Diagnostic::general(format!("`{}` is an archive", path.display()))
                    .help("`usecast verify` reads packed evidence; unpack any other archive"));
            } else if sheet::is_workbook(path) {
                inputs.sheets.push(path.clone());
            } else {
                inputs.add_text_file(path)?;
            }
        }
        Ok(inputs)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        let entries = entries(folder).map_err(unreadable(folder))?;
        let mut reports: Vec<PathBuf> = entries.iter().filter(|path| is_report(path)).cloned().collect();
        if reports.is_empty() {
            return Err(Diagnostic::general(format!("`{}` is a folder with no JUnit XML in it", folder.display())));
        }
        reports.sort();
        self.reports.extend(reports);
        self.folders.push(folder.into());
        self.unread.extend(entries.into_iter().filter(|entry| holds_reports(entry)));
        Ok(())
    }

    fn add_text_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let mut input = files::open_text(path).map_err(unreadable(path))?;
        let first_byte = input.fill_buf().map_err(unreadable(path))?.trim_ascii_start().first().copied();
        let of_its_kind = match first_byte {
            None => return Err(Diagnostic::general(format!("`{}` is empty", path.display()))),
            Some(b'<') => &mut self.reports,
            Some(b'{') if matches!(Records::open(input), Err(SuiteError::NotResults)) => &mut self.suites,
            Some(b'{') => &mut self.runs,
            Some(_) => &mut self.sheets,
        };
        of_its_kind.push(path.into());
        Ok(())
    }

    pub fn has_results(&self) -> bool {
        self.runs.len() + self.reports.len() + self.sheets.len() > 0
    }

    /// Those within a folder that was given, which hold reports and were not given.
    pub fn unread_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.unread.iter().filter(|folder| !self.folders.contains(folder))
    }

    /// Reads the headers and the verdicts.
    pub fn result_set(&self, job: &Job) -> Result<ResultSet, Diagnostic> {
        let mut result_set = ResultSet {
            builds: Builds::new(self.build.as_deref(), &self.folders),
            circumstances: Circumstances::new(self.meta.clone()),
            earlier_builds: self.earlier_builds.clone(),
            executables: self.names.then(Default::default),
            ..ResultSet::default()
        };
        job.progress.begin("reading results", None);
        for path in &self.suites {
            let (header, _) = open_suite(path)?;
            result_set.add_suite(header, &path.display().to_string())?;
        }
        for path in &self.runs {
            let file = path.display().to_string();
            let (run, mut records) = open_run(path)?;
            let at_first = run.meta.clone();
            result_set.add_run(run, &file)?;
            while let Some(record) = records.next_record().map_err(unreadable(path))? {
                result_set.add_record(&record, &file)?;
                job.progress.advance(1)?;
            }
            result_set.add_resumed(&records.resumed, &at_first, &file)?;
        }
        if result_set.suites.is_empty() {
            return Err(Diagnostic::general("none of these files is a suite, or the results of `usecast run`")
                .help("give the suite.jsonl that the tests were made from, too"));
        }
        junit::read(&self.reports, &mut result_set)?;
        for path in &self.sheets {
            manual::read(Input::file(path), &mut result_set)?;
        }
        for folder in self.unread_folders() {
            result_set.notes.push(format!("the reports in `{}` are not read; name that folder too", folder.display()));
        }
        result_set.require_one_build()?;
        if let Some(root) = &self.root {
            result_set.omit(&format!("{}{MAIN_SEPARATOR}", root.display()));
        }
        Ok(result_set)
    }
}

pub(super) fn open_suite(path: &Path) -> Result<(Header, Reader<impl BufRead + Send + use<>>), Diagnostic> {
    let input = files::open_text(path).map_err(unreadable(path))?;
    Reader::open(input).map_err(unreadable(path))
}

pub(super) fn open_run(path: &Path) -> Result<(RunHeader, Records<impl BufRead + use<>>), Diagnostic> {
    let input = files::open_text(path).map_err(unreadable(path))?;
    Records::open(input).map_err(unreadable(path))
}
