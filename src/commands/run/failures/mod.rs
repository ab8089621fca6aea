//! Writes a bug report for each cause of failure, into a folder beside the results. Any adapter will do.
//!
//! The results say which tests failed. What only a test in play can tell is kept here meanwhile, and in the folder for a
//! run that is resumed.

mod groups;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use groups::{Group, Groups, MOST_CAUSES, length_and_id, steps_of};
use serde::Serialize;
pub use trials::Shrinking;
use trials::Trials;

use crate::assess::usage_of_steps;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, first_of, shell_word};
use crate::base::job::Job;
use crate::commands::{Error, Host};
use crate::model::StepId;
use crate::overwrite::{FailureFolder, Spared};
use crate::report::claim;
use crate::report::failure::{Commands, FailureReport, Trial, overview};
use crate::run::{Adapter, Cause, Failure, interruptibly, saved_suite, saved_test};
use crate::sample::{self, Common, Generator, Suspects};
use crate::study::Study;
use crate::suite::{Attachment, Attachments, Header, Verdict, test_id};

const MOST_PAGES: usize = 50;
/// The bytes of all attachments that are held.
const MOST_ATTACHED: usize = 100_000_000;
/// The tests that a page names.
const IDS: usize = 5;
/// The time for which places are weighed for `--known`, for all pages.
const WEIGHING: Duration = Duration::from_secs(20);
const OVERVIEW: &str = "README.md";

/// The failures of one run, as its tests end.
pub(super) struct FailureReports {
    /// A run that has none writes no page.
    results: Option<PathBuf>,
    is_resumed: bool,
    /// The files that the run reads.
    inputs: Vec<PathBuf>,
    examples: BTreeMap<Cause, Example>,
}

/// The shortest test of one cause.
struct Example {
    failure: Failure,
    trial: Trial,
    /// The partitions that so many of its tests have all met.
    partitions: (u64, BTreeSet<String>),
}

/// What the reports are about, and how more can be tried.
pub(super) struct Reporting<'a, 'l, 'm> {
    pub header: &'a Header,
    /// A saved suite comes with neither.
    pub model: Option<(&'a Study, &'a Generator<'m>)>,
    /// It is called once at most, on the caller's thread.
    pub launch: &'a dyn Fn() -> Box<dyn Adapter + 'l>,
    pub shrinking: Shrinking,
    /// Whether the one test was picked by its number.
    pub is_one_test: bool,
    /// What names the run's tests on a command line.
    pub tests: &'a str,
    /// The command that runs the tests which these words name, on this system.
    pub command: &'a dyn Fn(&str) -> String,
    /// Its option that picks a test by its number.
    pub one_test: &'a str,
    pub job: &'a Job,
}

/// One cause, and where its report is.
#[derive(Serialize)]
pub struct FailurePage {
    pub title: String,
    pub tests: u64,
    pub page: Option<PathBuf>,
    /// The test that the page shows, and whether it is shorter than any of the run.
    #[serde(skip)]
    pub example: (Failure, bool),
}

impl Example {
    fn new(failure: Failure) -> Example {
        let partitions = failure.partitions.clone().map(|met| (1, met)).unwrap_or_default();
        Example { trial: Trial { steps: failure.steps(), ..Trial::default() }, failure, partitions }
    }

    fn merge(&mut self, other: Example) {
        let ((own, mine), (more, theirs)) = (&self.partitions, &other.partitions);
        let common = match (own, more) {
            (0, _) => theirs.clone(),
            (_, 0) => mine.clone(),
            _ => mine & theirs,
        };
        let partitions = (own + more, common);
        let rank = |it: &Example| it.failure.test.is_none();
        if (rank(&other), length_and_id(&other.failure.record)) < (rank(self), length_and_id(&self.failure.record)) {
            *self = other;
        }
        self.partitions = partitions;
    }
}

impl FailureReports {
    /// For results that have just been begun or resumed. The reports on those that they replace go at once.
    pub(super) fn begin(results: Option<&Path>, is_resumed: bool, inputs: Vec<PathBuf>, host: &mut dyn Host) -> Self {
        if let Some(folder) = results.filter(|_| !is_resumed).map(FailureFolder::beside) {
            match folder.clear(&inputs) {
                Ok(spared) => tell_of(&spared, &folder, host),
                Err(error) => host.warn(Error::unwritable(&folder.path)(error).to_string()),
            }
        }
        FailureReports { results: results.map(PathBuf::from), is_resumed, inputs, examples: BTreeMap::new() }
    }

    /// Takes each test that did not pass. [`Failure::of`] gives one, and so does a record alone.
    pub(super) fn add(&mut self, mut failure: Failure) {
        let cause = Cause::of(&failure.record);
        let others = self.examples.iter().filter(|(other, _)| **other != cause);
        let held: usize = others.map(|(_, example)| Attachment::size(&example.failure.attachments)).sum();
        if held + Attachment::size(&failure.attachments) > MOST_ATTACHED {
            let mut none = Attachments::default();
            none.leave_out("all: the other failures of this run have 100 MB of attachments");
            failure.attachments = none.into_vec();
        }
        self.merge(cause, Example::new(failure));
    }

    fn merge(&mut self, cause: Cause, example: Example) {
        if let Some(known) = self.examples.get_mut(&cause) {
            known.merge(example);
        } else if self.examples.len() < MOST_CAUSES {
            self.examples.insert(cause, example);
        }
    }

    /// For results that are finished. It says where the pages are. A run keeps its claim if they cannot be written.
    pub(super) fn write(self, reporting: &Reporting, host: &mut dyn Host) -> Vec<FailurePage> {
        if self.examples.is_empty() && !self.is_resumed {
            return vec![];
        }
        let written = match self.results.clone() {
            Some(results) => self.write_pages(&results, reporting, host),
            None => self.shrink_alone(reporting),
        };
        written.unwrap_or_else(|error| {
            host.warn(format!("the failures have no report: {}", error.message()));
            vec![]
        })
    }

    fn shrink_alone(self, reporting: &Reporting) -> Result<Vec<FailurePage>, Diagnostic> {
        let mut trials = reporting.trials();
        let page = |(cause, Example { mut failure, mut trial, .. }): (Cause, Example)| {
            trials.conduct(&mut failure, &mut trial, 1)?;
            let is_shorter = failure.steps() < trial.steps;
            Ok(FailurePage { title: cause.what, tests: 1, page: None, example: (failure, is_shorter) })
        };
        self.examples.into_iter().map(page).collect()
    }

    fn write_pages(
        mut self,
        results: &Path,
        reporting: &Reporting,
        host: &mut dyn Host,
    ) -> Result<Vec<FailurePage>, Diagnostic> {
        let folder = FailureFolder::beside(results);
        let unwritable = |error| crate::base::files::unwritable(&folder.path, &error);
        let mut groups = Groups::read(results).map_err(|error| crate::base::files::unreadable(results, error))?;
        let run = format!("{} {}", groups.run.date, groups.run.suite.tag);
        let (earlier, read) = folder.of_run::<FailureReport>(&run);
        for report in earlier.into_iter().filter_map(|report| report.with_files(&read)) {
            let FailureReport { mut example, trial, partitions, saved, .. } = report;
            example.test = saved.and_then(|saved| saved_test(&saved[..]));
            self.merge(Cause::of(&example.record), Example { failure: example, trial, partitions });
        }
        let mut cases = Vec::new();
        for (cause, group) in std::mem::take(&mut groups.ranked) {
            let example = self.examples.remove(&cause).unwrap_or_else(|| Example::new(group.shortest.clone().into()));
            // An error says nothing of the system, so it has a page only to keep its attachments.
            if cases.len() < MOST_PAGES && (cause.verdict == Verdict::Fail || !example.failure.attachments.is_empty()) {
                cases.push((group, example));
            }
        }
        if cases.is_empty() {
            tell_of(&folder.clear(&self.inputs).map_err(unwritable)?, &folder, host);
            return Ok(vec![]);
        }
        reporting.try_all(&mut cases, host);
        let mut reports = reporting.reports(cases, &groups, host);

        let listed: u64 = reports.iter().map(|report| report.tests).sum();
        let mut files = vec![(OVERVIEW.into(), overview(&reports, groups.not_passed.saturating_sub(listed)).into())];
        let Reporting { tests, command, one_test, .. } = *reporting;
        let commands = Commands { folder: &folder.path, tests, run: command, one_test };
        let mut pages = Vec::new();
        for report in &mut reports {
            files.extend(report.take_files(&commands));
            pages.push(FailurePage {
                title: report.title(),
                tests: report.tests,
                page: Some(folder.path.join(report.page_name())),
                example: (report.example.clone(), report.example.steps() < report.trial.steps),
            });
        }
        tell_of(&folder.replace((&run, results), reports, files, &self.inputs).map_err(unwritable)?, &folder, host);
        Ok(pages)
    }
}

impl FailurePage {
    /// Says where the reports are.
    pub fn summary(pages: &[FailurePage]) -> Option<String> {
        let first = pages.first()?.page.as_ref()?;
        Some(match pages.len() {
            1 => format!("wrote a bug report: {}", first.display()),
            many => {
                format!("wrote {many} bug reports, one for each cause: {}", first.with_file_name(OVERVIEW).display())
            }
        })
    }
}

impl<'a, 'l, 'm> Reporting<'a, 'l, 'm> {
    fn trials(&self) -> Trials<'a, 'l, 'm> {
        let generator = self.model.map(|(_, generator)| generator);
        Trials::new(self.shrinking, generator, &self.header.catalog, self.launch, self.job)
    }

    /// An interrupt ends the tries, and the pages are still written.
    fn try_all(&self, cases: &mut [(Group, Example)], host: &mut dyn Host) {
        let (mut trials, count) = (self.trials(), cases.len());
        interruptibly(|| {
            for (place, (_, example)) in cases.iter_mut().enumerate() {
                if let Err(error) = trials.conduct(&mut example.failure, &mut example.trial, (count - place) as u32) {
                    return host.warn(format!("shrinking stopped: {}", error.message()));
                }
            }
        });
    }

    fn reports(&self, cases: Vec<(Group, Example)>, groups: &Groups, host: &mut dyn Host) -> Vec<FailureReport> {
        let until = Instant::now() + WEIGHING;
        let mut told = |error: Diagnostic| host.warn(format!("a bug report lacks a figure: {}", error.message()));
        let suspects = self.model.and_then(|(_, generator)| Suspects::new(generator).map_err(&mut told).ok()?);
        let mut reports = Vec::new();
        for (group, example) in cases {
            let mut report = self.report(&group, example, groups);
            if let Err(error) = self.weigh(&mut report, &group, suspects.as_ref(), until) {
                told(error);
            }
            reports.push(report);
        }
        reports
    }

    fn report(&self, group: &Group, example: Example, groups: &Groups) -> FailureReport {
        let (header, run, cause) = (self.header, &groups.run, Cause::of(&group.shortest));
        let (stem, tests) = (FailureReport::stem(&cause, run), group.numbers.len() as u64);
        let place = self.model.zip(cause.step).and_then(|((study, _), step)| {
            let place = study.sources().place(study.model.steps.get(StepId::from_raw(step))?.span);
            Some(Path::new(&place).file_name()?.to_string_lossy().into())
        });
        let subject = claim::bound_to(&header.model, run.build.as_deref());
        FailureReport {
            saved: example.failure.test.as_ref().map(|test| saved_suite(header, test, &stem).into()),
            stem,
            run: format!("{subject}; seed {}; {}", header.seed, run.date),
            step: cause.step.and_then(|step| header.catalog.steps.get(step as usize).cloned()),
            place,
            severity: group.severity,
            tests,
            ids: group.numbers.iter().take(IDS).map(|&number| test_id(number, &header.tag)).collect(),
            example: example.failure,
            trial: example.trial,
            partitions: example.partitions,
            affected: groups.affected(tests, self.is_one_test),
            set_aside: None,
            has_own_choices: header.own_choices,
            drawn_with: self.model.map(|_| sample::options(header)),
        }
    }

    /// Gives a report the share of its step, and its `--known`.
    fn weigh(
        &self,
        report: &mut FailureReport,
        group: &Group,
        suspects: Option<&Suspects>,
        until: Instant,
    ) -> Result<(), Diagnostic> {
        let cause = report.cause();
        let Some(step) = cause.step.filter(|_| cause.verdict == Verdict::Fail) else { return Ok(()) };
        let Some(suspects) = suspects.filter(|_| Instant::now() < until) else {
            if let Some(chain) = &self.header.chain {
                let usage = usage_of_steps(chain, &self.header.catalog, &[step].into(), self.job)?;
                report.affected.reaching = usage.get(&step).copied();
            }
            return Ok(());
        };
        report.affected.reaching = Some(suspects.share_of_step(step)?);
        // What the shrunk test did without has no part in the fault.
        let (seen, met) = &report.partitions;
        let shrunk = report.example.partitions.as_ref().filter(|_| *seen >= report.tests);
        let partitions = shrunk.map(|shrunk| met & shrunk).unwrap_or_default();
        let common =
            Common { tests: report.tests, step, steps: &group.steps & &steps_of(&report.example.record), partitions };
        report.set_aside = Some(suspects.set_aside(&common, until)?);
        Ok(())
    }
}

fn tell_of(Spared { changed, moved }: &Spared, folder: &FailureFolder, host: &mut dyn Host) {
    let folder = shell_word(&folder.path.display().to_string());
    if !changed.is_empty() {
        let (files, names) = (counted(changed.len() as u64, "file"), first_of(changed, 3));
        host.warn(format!("{folder} keeps {files} of an earlier report that someone has changed: {names}"));
    }
    for (old, new) in moved {
        host.warn(format!("{old} in {folder} was not as a run wrote it, so it is kept as {new}"));
    }
}
