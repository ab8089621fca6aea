//! The files of an assessment, in any order. Each is known by its content.
//!
//! They are read twice: first for the verdicts, and then, with each test's worst one known, for what the tests are.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use super::pooling::Builds;
use super::result_set::{Detail, ResultSet};
use super::{junit, manual};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::base::{files, sheet};
use crate::suite::{self, Reader, Record, Records, StepIndex, SuiteError, Test, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub suites: Vec<PathBuf>,
    pub runs: Vec<PathBuf>,
    reports: Vec<PathBuf>,
    /// Those that the reports were found in.
    folders: Vec<PathBuf>,
    /// The folders within those that hold reports too.
    unread: Vec<PathBuf>,
    sheets: Vec<PathBuf>,
    /// A `.usage` file among them.
    pub model: Option<PathBuf>,
    /// Whether the ledger keeps what runners call each test.
    pub names: bool,
    /// The build that the user says all the results are of.
    pub build: Option<String>,
}

fn unreadable<E: Into<SuiteError>>(path: &Path) -> impl Fn(E) -> Diagnostic {
    move |error| Diagnostic::general(format!("cannot read `{}`: {}", path.display(), error.into()))
}

fn is_report(path: &Path) -> bool {
    files::extension(path).as_deref() == Some("xml") && !junit::is_foreign(path)
}

impl Inputs {
    /// A folder stands for the reports in it.
    pub fn sort(paths: &[PathBuf]) -> Result<Inputs, Diagnostic> {
        let mut inputs = Inputs::default();
        let has =
            |path: &Path, extension: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        for path in paths {
            if path.is_dir() {
                let entries = std::fs::read_dir(path)
                    .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
                let entries = entries.map_err(unreadable(path))?;
                let mut reports: Vec<PathBuf> = entries.iter().filter(|path| is_report(path)).cloned().collect();
                let has_reports = |folder: &&PathBuf| {
                    std::fs::read_dir(folder).is_ok_and(|inner| inner.flatten().any(|entry| is_report(&entry.path())))
                };
                inputs.unread.extend(entries.iter().filter(has_reports).cloned());
                if reports.is_empty() {
                    return Err(Diagnostic::general(format!(
                        "`{}` is a folder with no JUnit XML in it",
                        path.display()
                    )));
                }
                reports.sort();
                inputs.reports.append(&mut reports);
                inputs.folders.push(path.clone());
            } else if path.exists() && !path.is_file() {
                return Err(Diagnostic::general(format!(
                    "`{}` is a pipe or a device, and it must be read twice",
                    path.display()
                ))
                .help("save it to a file"));
            } else if has(path, "usage") {
                inputs.model = Some(path.clone());
            } else if sheet::is_workbook(path) {
                inputs.sheets.push(path.clone());
            } else {
                let mut input = files::open_text(path).map_err(unreadable(path))?;
                let list = match input.fill_buf().map_err(unreadable(path))?.trim_ascii_start().first().copied() {
                    None => return Err(Diagnostic::general(format!("`{}` is empty", path.display()))),
                    Some(b'<') => &mut inputs.reports,
                    Some(b'{') if matches!(Records::open(input), Err(SuiteError::NotResults)) => &mut inputs.suites,
                    Some(b'{') => &mut inputs.runs,
                    Some(_) => &mut inputs.sheets,
                };
                list.push(path.clone());
            }
        }
        Ok(inputs)
    }

    pub fn has_results(&self) -> bool {
        self.runs.len() + self.reports.len() + self.sheets.len() > 0
    }

    /// Reads the headers and the verdicts.
    pub fn result_set(&self, job: &Job) -> Result<ResultSet, Diagnostic> {
        let builds = Builds::new(self.build.as_deref(), &self.folders);
        let mut result_set =
            ResultSet { builds, executables: self.names.then(Default::default), ..ResultSet::default() };
        job.progress.begin("reading results", None);
        for path in &self.suites {
            let (header, _) =
                files::open_text(path).map_err(SuiteError::from).and_then(Reader::open).map_err(unreadable(path))?;
            result_set.add_suite(header, &path.display().to_string())?;
        }
        for path in &self.runs {
            let (file, (run, mut records)) = (path.display().to_string(), open_run(path)?);
            result_set.add_run(run, &file)?;
            while let Some(record) = records.next_record().map_err(unreadable(path))? {
                result_set.add_record(&record, &file)?;
                job.progress.advance(1)?;
            }
        }
        if result_set.suites.is_empty() {
            return Err(Diagnostic::general("none of these files is a suite, or the results of `usecast run`")
                .help("give the suite.jsonl that the tests were made from, too"));
        }
        junit::read(&self.reports, &mut result_set)?;
        self.sheets.iter().try_for_each(|path| manual::read(path, &mut result_set))?;
        for folder in self.unread.iter().filter(|folder| !self.folders.contains(folder)) {
            result_set.notes.push(format!("the reports in `{}` are not read; name that folder too", folder.display()));
        }
        result_set.require_one_build()?;
        Ok(result_set)
    }

    /// Shows `each` every test that a run or a suite tells of, once, with its book and its number.
    ///
    /// The record has the test's final verdict, or `Error` if it has no result; the flag tells whether it is known
    /// where a test that did not pass stopped.
    pub fn each_test(
        &self,
        result_set: &mut ResultSet,
        job: &Job,
        mut each: impl FnMut(&ResultSet, usize, u64, &Record, bool),
    ) -> Result<(), Diagnostic> {
        self.each_with_script(result_set, job, |result_set, (suite, number), record, located, _| {
            each(result_set, suite, number, record, located)
        })
    }

    /// Like [`Inputs::each_test`], with the file that tells of the test and, if that is a suite, the test as saved.
    pub fn each_with_script(
        &self,
        result_set: &mut ResultSet,
        job: &Job,
        mut each: impl FnMut(&ResultSet, (usize, u64), &Record, bool, (&Path, Option<&Test>)),
    ) -> Result<(), Diagnostic> {
        job.progress.begin("reading tests", None);
        // A run's own record says most, but only of the attempt that it was. One that was outdone comes last.
        for outdone in [false, true] {
            let mut skipped = false;
            for path in &self.runs {
                let (file, (_, mut records)) = (path.display().to_string(), open_run(path)?);
                while let Some(mut record) = records.next_record().map_err(unreadable(path))? {
                    let (suite, number) = result_set.locate(&record.id, &file)?;
                    let outcome = result_set.suites[suite].outcomes.entry(number).or_default();
                    let is_final = outcome.verdict() == Some(record.verdict);
                    skipped |= !is_final;
                    if (is_final || outdone) && !std::mem::replace(&mut outcome.listed, true) {
                        if !is_final {
                            record.blamed = None;
                            (record.verdict, record.message) = (
                                outcome.verdict().unwrap_or_default(),
                                outcome.detail.clone().unwrap_or_default().message,
                            );
                        }
                        each(result_set, (suite, number), &record, is_final, (path, None));
                    }
                    job.progress.advance(1)?;
                }
            }
            for path in self.suites.iter().filter(|_| !outdone) {
                let (file, (header, mut reader)) = (
                    path.display().to_string(),
                    files::open_text(path)
                        .map_err(SuiteError::from)
                        .and_then(Reader::open)
                        .map_err(unreadable(path))?,
                );
                let index = StepIndex::new(&header.catalog);
                while let Some(test) = reader.next_test().map_err(unreadable(path))? {
                    let (suite, number) = result_set.locate(&test.id, &file)?;
                    let outcome = result_set.suites[suite].outcomes.entry(number).or_default();
                    if let Some(step) = outcome.passed_to.filter(|&step| step < test.steps.len()) {
                        outcome.add(
                            Verdict::Inconclusive,
                            Detail {
                                message: format!("the sheet ends at step {step} of {}", test.steps.len()),
                                position: Some(step + 1),
                            },
                        );
                    }
                    if !std::mem::replace(&mut outcome.listed, true) {
                        let (record, located) = record_of(&test, outcome, &index);
                        each(result_set, (suite, number), &record, located, (path, Some(&test)));
                    }
                    job.progress.advance(1)?;
                }
            }
            if !skipped {
                break;
            }
        }
        for suite in &result_set.suites {
            if let Some((number, _)) = suite.outcomes.iter().find(|(_, outcome)| !outcome.listed) {
                let error = Diagnostic::general(format!(
                    "there is a result for `{}`, which belongs to no suite that was given",
                    suite::test_id(*number, &suite.header.tag)
                ));
                return Err(error.help("give every shard of the suite"));
            }
        }
        Ok(())
    }
}

fn open_run(path: &Path) -> Result<(suite::RunHeader, Records<impl BufRead + use<>>), Diagnostic> {
    files::open_text(path).map_err(SuiteError::from).and_then(Records::open).map_err(unreadable(path))
}

/// A saved test as a run would have recorded it, and whether it is known how far it came.
fn record_of(test: &Test, outcome: &super::Outcome, index: &StepIndex) -> (Record, bool) {
    let Detail { message, position } = outcome.detail.as_deref().cloned().unwrap_or_default();
    let position = position.filter(|_| !outcome.passed());
    let (done, rest) = test
        .steps
        .split_at(position.map_or(test.steps.len(), |position| position.saturating_sub(1).min(test.steps.len())));
    let reached = || done.iter().chain(rest.first());
    let record = Record {
        verdict: outcome.verdict().unwrap_or_default(),
        profile: test.profile.as_deref().map(String::from),
        steps: done.iter().filter_map(|step| index.of(step)).collect(),
        at: rest.first().and_then(|step| index.of(step)),
        use_cases: Some(suite::use_cases(&test.steps)),
        requirements: if rest.is_empty() {
            test.requirements.iter().map(|id| id.to_string()).collect()
        } else {
            suite::witnessed(reached())
        },
        blamed: position
            .filter(|_| outcome.verdict() == Some(Verdict::Fail))
            .map(|position| suite::blamed(&test.steps, position.min(test.steps.len()).saturating_sub(1))),
        choices: vec![],
        trace: if outcome.verdict() == Some(Verdict::Fail) { suite::trace(reached(), 200) } else { vec![] },
        message,
        id: test.id.clone(),
    };
    (record, outcome.passed() || position.is_some())
}
