//! The results file of a run: begun, resumed or replaced. Results are evidence, and are never replaced unasked.

use std::collections::BTreeMap;
use std::path::Path;

use super::Request;
use crate::assess::{test_choices, tried_again};
use crate::base::display::shell_word;
use crate::base::files;
use crate::base::fingerprint::fingerprint;
use crate::commands::options::meta_of;
use crate::commands::{Error, Host};
use crate::run::{EarlierRun, ResultsWriter};
use crate::suite::{self, Attempt, Header, Meta, Record, Resumed, RunHeader, SuiteError, names_the_system};

/// The circumstance that holds the digest of the HTTP bindings.
const BINDINGS: &str = "bindings-digest";

/// A results file that has content already. It is held, so that no other run takes it meanwhile.
pub(super) struct HeldResults {
    writer: ResultsWriter,
    /// There is none in a file of another kind.
    run: Option<EarlierRun>,
}

impl HeldResults {
    pub(super) fn take(request: &Request) -> Result<Option<HeldResults>, Error> {
        let Some(path) = &request.output else { return Ok(None) };
        if ["xml", "uml", "csv", "xlsx", "usage"].iter().any(|other| files::has_extension(path, other)) {
            return Err(Error::with_help(
                "results are written as JSON Lines",
                "name them .jsonl; `usecast assess RESULTS -o FILE.xml` then gives JUnit XML",
            ));
        }
        if files::is_packed(path) {
            return Err(Error::with_help(
                "results are written a line at a time, so they cannot be packed",
                "name them .jsonl, and gzip them afterwards; `usecast assess` reads that",
            ));
        }
        if !std::fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
            return Ok(None);
        }
        if !request.resume && !request.overwrite {
            return Err(Error::with_help(
                format!("`{}` exists already", path.display()),
                "finish its run with --resume, replace it with --overwrite, or give -o another name",
            ));
        }
        let writer = ResultsWriter::open(path).map_err(Error::unwritable(path))?;
        let run = match writer.read() {
            Ok(EarlierRun { damage: Some(damage), .. }) if request.resume => Err(damage),
            Ok(run) => Ok(Some(run)),
            Err(SuiteError::NotResults) if request.overwrite => Ok(None),
            Err(error) => Err(error),
        };
        Ok(Some(HeldResults { writer, run: run.map_err(Error::unreadable_suite(path))? }))
    }

    pub(super) fn header(&self) -> Option<&RunHeader> {
        self.run.as_ref().map(|run| &run.header)
    }

    fn of_new_file(path: &Path) -> Result<HeldResults, Error> {
        let writer = ResultsWriter::open(path).map_err(Error::unwritable(path))?;
        if !writer.is_empty().map_err(Error::unwritable(path))? {
            return Err(Error::new(format!("another run has just written `{}`", path.display())));
        }
        Ok(HeldResults { writer, run: None })
    }
}

pub(super) struct ResultsFile<'p> {
    path: &'p Path,
    writer: ResultsWriter,
    /// New circumstances. They are recorded only if a test is run in them.
    resumed: Option<Resumed>,
}

impl<'p> ResultsFile<'p> {
    /// Makes the file ready for these tests, and tells of each that it has a result for whether it passed.
    pub(super) fn open(
        path: &'p Path,
        held: Option<HeldResults>,
        request: &Request,
        header: &Header,
        host: &mut dyn Host,
    ) -> Result<(Self, BTreeMap<u64, bool>), Error> {
        let (mut meta, date) = (meta_of(&request.meta)?, format!("{:.0}", jiff::Timestamp::now()));
        if let Some(path) = &request.system.http {
            let text = files::read_text(path).map_err(Error::unreadable(path))?;
            meta.insert(BINDINGS.into(), fingerprint(&text, 8));
        }
        let HeldResults { mut writer, run } = match held {
            Some(held) => held,
            None => HeldResults::of_new_file(path)?,
        };
        let earlier_attempts = match run {
            Some(run) if request.resume => {
                let difference = difference(&run.header, header, request.build.as_deref());
                if let Some(other) = difference.or_else(|| other_system(&run.meta, &meta)) {
                    return Err(Error::new(format!("cannot resume: `{}` is about {other}", path.display())));
                }
                writer.resume(&run).map_err(Error::unwritable(path))?;
                // What is not said again still holds.
                let meta: Meta = run.meta.clone().into_iter().chain(meta).collect();
                let resumed = (meta != run.meta).then_some(Resumed { resumed: date, meta });
                return Ok((ResultsFile { path, writer, resumed }, run.done));
            }
            Some(run) => {
                let chose_otherwise = test_choices(&run.choices.to_vec()).iter().any(|choice| choice.differs);
                run.attempts(chose_otherwise)
            }
            None => vec![],
        };
        let bars_claim = |attempt: &Attempt| tried_again(attempt, attempt.may_be_of(request.build.as_deref()), header);
        if header.plan.as_ref().is_some_and(|plan| plan.is_for_claim())
            && let Some(withheld) = earlier_attempts.iter().rev().find_map(bars_claim)
        {
            host.warn(format!("this run cannot be Shown, since {}. {}", withheld.reason, withheld.remedy));
        }
        let header = RunHeader {
            format: suite::RESULTS_FORMAT.into(),
            version: suite::RESULTS_VERSION,
            tool: suite::TOOL.into(),
            date,
            build: request.build.clone(),
            meta,
            timeout: request.timeout.map(|timeout| timeout.as_secs_f64()),
            retries: request.retries,
            earlier_attempts,
            suite: header.clone(),
        };
        writer.begin(&header).map_err(Error::unwritable(path))?;
        Ok((ResultsFile { path, writer, resumed: None }, BTreeMap::new()))
    }

    pub(super) fn start(&mut self, id: &str) -> Result<(), Error> {
        if let Some(resumed) = self.resumed.take() {
            self.writer.note(&resumed).map_err(Error::unwritable(self.path))?;
        }
        self.writer.start(id).map_err(Error::unwritable(self.path))
    }

    pub(super) fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.writer.add(record).map_err(Error::unwritable(self.path))
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.writer.finish().map_err(Error::unwritable(self.path))
    }
}

/// What an earlier run tested, if the circumstances show that this one tests something else.
fn other_system(earlier: &Meta, now: &Meta) -> Option<String> {
    if earlier.get(BINDINGS) != now.get(BINDINGS) {
        return Some("other bindings, which may have judged its tests otherwise".into());
    }
    let has_changed = |key: &String, was: &String| now.get(key).is_some_and(|value| value != was);
    let (key, was) = earlier.iter().find(|(key, was)| names_the_system(key) && has_changed(key, was))?;
    Some(format!("{key} `{was}`; another {key} is another build, which takes a run of its own"))
}

/// What an earlier run was about, if that is not what this one is about.
fn difference(earlier: &RunHeader, header: &Header, build: Option<&str>) -> Option<String> {
    let was = &earlier.suite;
    if was.model.digest != header.model.digest {
        return Some("another model (its includes and sheets count), profile or product, or other settings".into());
    }
    if was.tag != header.tag {
        return Some("another seed or strategy".into());
    }
    if was.plan != header.plan || was.shard != header.shard {
        return Some("another plan or shard, and a plan is fixed before its first test".into());
    }
    match earlier.build.as_deref() {
        same if same == build => None,
        Some(name) if build.is_none() => {
            Some(format!("the build `{name}`; if the system is still that build, give --build {}", shell_word(name)))
        }
        Some(name) => Some(format!("another build; if it is the same, give --build {}", shell_word(name))),
        None => Some("a build with no name; if it is the same, leave --build out".into()),
    }
}
