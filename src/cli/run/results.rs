//! The results file of `usecast run`: begun, resumed or replaced.

use std::collections::BTreeMap;
use std::path::Path;

use super::Args;
use crate::assess::{test_choices, tried_again};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::shell_word;
use crate::base::files;
use crate::cli::emit::unreadable;
use crate::cli::{Console, Failure};
use crate::run::{EarlierRun, ResultsWriter};
use crate::suite::{self, Attempt, Header, RunHeader, SuiteError};

/// The results file, held for this run, and the run that it has already.
pub type Earlier = (ResultsWriter, Option<EarlierRun>);

impl Args {
    /// Takes hold of the results file, if there is one. Results are evidence, and are never replaced unasked.
    pub(super) fn earlier(&self) -> Result<Option<Earlier>, Failure> {
        let Some(path) = self.output.as_ref() else { return Ok(None) };
        let is = |other: &&str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(other));
        if ["xml", "uml", "csv", "xlsx", "usage"].iter().any(is) {
            return Err(Diagnostic::general("results are written as JSON Lines")
                .help("name them .jsonl; `usecast assess RESULTS -o FILE.xml` then gives JUnit XML")
                .into());
        }
        if files::is_packed(path) {
            return Err(Diagnostic::general("results are written a line at a time, so they cannot be packed")
                .help("name them .jsonl, and gzip them afterwards; `usecast assess` reads that")
                .into());
        }
        if !std::fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
            return Ok(None);
        }
        if !self.resume && !self.overwrite {
            return Err(Diagnostic::general(format!("`{}` exists already", path.display()))
                .help("finish its run with --resume, replace it with --overwrite, or give -o another name")
                .into());
        }
        let writer = ResultsWriter::open(path).map_err(Failure::file("write", path))?;
        let run = match writer.read() {
            Ok(EarlierRun { damage: Some(damage), .. }) if self.resume => return Err(unreadable(path)(damage)),
            Err(SuiteError::NotResults) if self.overwrite => None,
            read => Some(read.map_err(unreadable(path))?),
        };
        Ok(Some((writer, run)))
    }

    /// Makes the results file ready for these tests, and gives those that it has a result for.
    pub(super) fn writer(
        &self,
        path: &Path,
        header: &Header,
        earlier: Option<Earlier>,
        console: &Console,
    ) -> Result<(ResultsWriter, BTreeMap<u64, bool>), Failure> {
        let unwritable = Failure::file("write", path);
        let (mut writer, earlier) = match earlier {
            Some(held) => held,
            None => {
                let writer = ResultsWriter::open(path).map_err(&unwritable)?;
                if !writer.is_empty().map_err(&unwritable)? {
                    return Err(Failure::new(format!("another run has just written `{}`", path.display())));
                }
                (writer, None)
            }
        };
        let earlier_attempts = match earlier {
            Some(run) if self.resume => {
                self.require_same(path, &run.header, header)?;
                writer.resume(&run).map_err(&unwritable)?;
                return Ok((writer, run.done));
            }
            Some(run) => {
                let chose_otherwise = test_choices(&run.choices.to_vec()).iter().any(|choice| choice.differs);
                run.attempts(chose_otherwise)
            }
            None => vec![],
        };
        let bars = |attempt: &Attempt| tried_again(attempt, attempt.may_be_of(self.build.as_deref()), header);
        let is_for_claim = header.plan.as_ref().is_some_and(|plan| plan.is_for_claim());
        if let Some(withheld) = earlier_attempts.iter().rev().find_map(bars).filter(|_| is_for_claim) {
            console
                .remark("warning", format!("this run cannot be Shown, since {}. {}", withheld.reason, withheld.remedy));
        }
        let header = RunHeader {
            format: suite::RESULTS_FORMAT.into(),
            version: suite::RESULTS_VERSION,
            tool: suite::TOOL.into(),
            date: format!("{:.0}", jiff::Timestamp::now()),
            build: self.build.clone(),
            timeout: self.timeout.map(|timeout| timeout.as_secs_f64()),
            earlier_attempts,
            suite: header.clone(),
        };
        writer.begin(&header).map_err(&unwritable)?;
        Ok((writer, BTreeMap::new()))
    }

    fn require_same(&self, path: &Path, earlier: &RunHeader, header: &Header) -> Result<(), Failure> {
        let was = &earlier.suite;
        let build = match &earlier.build {
            Some(name) => format!("another build; if it is the same, give --build {}", shell_word(name)),
            None => "a build with no name; if it is the same, leave --build out".into(),
        };
        let checks = [
            (was.model.digest == header.model.digest, "another model, profile or product, or other settings"),
            (was.tag == header.tag, "another seed or strategy"),
            (
                (&was.plan, was.shard) == (&header.plan, header.shard),
                "another plan or shard, and a plan is fixed before its first test",
            ),
            (earlier.build == self.build, &build),
        ];
        match checks.into_iter().find(|(same, _)| !same) {
            Some((_, other)) => Err(Failure::new(format!("cannot resume: `{}` is about {other}", path.display()))),
            None => Ok(()),
        }
    }
}
