//! Plays the tests of a run, records each as it ends, and assesses them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::failures::{FailurePage, FailureReports, Reporting};
use super::results_file::{HeldResults, ResultsFile};
use super::waits::Waits;
use super::{Answer, Request};
use crate::assess::{ClaimRequest, Inputs};
use crate::base::display::{spelled_out, time_span_exactly};
use crate::commands::options::AssessmentOptions;
use crate::commands::{Error, Host, assess};
use crate::model::StepId;
use crate::run::{Campaign, Event, Failure, Played, Source, Stop};
use crate::study::Study;
use crate::suite::{Header, Record, Severity, Verdict, split_id};

/// The tests that did not pass whose steps are shown.
const SHOWN: usize = 5;
/// The steps that are shown of each.
const LAST_STEPS: usize = 30;
pub(in crate::commands) const TIMEOUT: Duration = Duration::from_secs(30);
const RETRIES: u8 = 3;

pub(super) struct Tests<'a> {
    pub header: &'a Header,
    /// A saved suite comes without one.
    pub study: Option<&'a Study>,
    /// What names these tests on a command line.
    pub arguments: String,
}

/// Takes the events of a campaign.
struct Recorder<'a> {
    request: &'a Request,
    tests: &'a Tests<'a>,
    host: &'a mut dyn Host,
    results: Option<ResultsFile<'a>>,
    failures: FailureReports,
    shown: usize,
    /// The worst severity among those.
    worst_shown: Option<Severity>,
    /// The record of `--test`.
    replayed: Option<Record>,
    waits: Waits,
}

impl Tests<'_> {
    pub(super) fn conduct(
        &self,
        request: &Request,
        source: Source,
        held: Option<HeldResults>,
        host: &mut dyn Host,
    ) -> Result<Answer, Error> {
        let (timeout, retries) = (request.timeout.unwrap_or(TIMEOUT), request.retries.unwrap_or(RETRIES));
        let machine = if let Source::Model(generator) = &source { Some(generator.machine) } else { None };
        let system = request.system.open(&self.header.catalog, self.study.zip(machine), timeout, host)?;
        let mut results = None;
        let mut done = BTreeMap::new();
        if let Some(path) = &request.output {
            let file;
            (file, done) = ResultsFile::open(path, held, request, self.header, host)?;
            results = Some(file);
        }
        let launch = || system.adapter(timeout, retries);
        let job = request.options.job(host);
        let generator = if let Source::Model(generator) = source { Some(generator) } else { None };
        let reporting = Reporting {
            header: self.header,
            model: self.study.zip(generator),
            launch: &launch,
            shrinking: request.shrinking(),
            is_one_test: request.test.is_some(),
            tests: &self.arguments,
            command: &|tests| command(request, tests),
            one_test: "--test",
            job: &job,
        };
        let campaign = Campaign {
            header: self.header,
            launch: &launch,
            jobs: if request.test.is_some() { 1 } else { request.jobs.into() },
            keep_going: request.keep_going,
            only: request.test,
            done,
            job: &job,
        };
        let mut recorder = Recorder {
            request,
            tests: self,
            failures: FailureReports::begin(request.output.as_deref(), request.resume, self.inputs(request), host),
            host,
            results,
            shown: 0,
            worst_shown: None,
            replayed: None,
            waits: Waits::default(),
        };
        let stop = campaign.run(source, &mut |event: Event| recorder.take(event))?;
        let Recorder { host, results, failures, replayed, waits, .. } = recorder;
        if let Some(results) = results {
            results.finish()?;
        }
        for sentence in waits.summary(&self.header.catalog) {
            host.note(sentence);
        }
        let pages = failures.write(&reporting, host);
        if request.shrink && stop != Stop::Interrupted {
            self.show_shrunk(&pages, host);
        }
        if let Some(summary) =
            FailurePage::summary(&pages).filter(|_| stop == Stop::Interrupted || request.test.is_some())
        {
            host.status(summary);
        }
        self.conclude(request, stop, replayed, pages, host)
    }

    /// The files that the run reads.
    pub(super) fn inputs(&self, request: &Request) -> Vec<PathBuf> {
        self.study.iter().flat_map(|study| study.inputs()).map(PathBuf::from).chain([request.model.clone()]).collect()
    }

    fn show_shrunk(&self, pages: &[FailurePage], host: &mut dyn Host) {
        let failures = pages.iter().map(|page| &page.example).filter(|(it, _)| it.record.verdict == Verdict::Fail);
        for (Failure { record, .. }, is_shorter) in failures.take(SHOWN) {
            let last_steps = record.trace[record.trace.len().saturating_sub(LAST_STEPS)..].to_vec();
            host.status(if *is_shorter {
                format!("a shorter scenario fails like {}:\n{}\n", record.id, self.details_of(record, last_steps))
            } else {
                format!("no shorter scenario was found that fails like {}\n", record.id)
            });
        }
    }

    /// Says why the run stopped, and gives its answer.
    fn conclude(
        &self,
        request: &Request,
        stop: Stop,
        replayed: Option<Record>,
        bug_reports: Vec<FailurePage>,
        host: &mut dyn Host,
    ) -> Result<Answer, Error> {
        if stop == Stop::Interrupted {
            if request.test.is_none() {
                host.note("the run was interrupted; the same command with --resume finishes it");
            }
            return Ok(Answer::Interrupted);
        }
        let (Some(path), None) = (&request.output, request.test) else {
            let record = replayed.ok_or_else(|| Error::new("this suite has no test with that number"))?;
            return Ok(Answer::Replayed(Box::new(record)));
        };
        if stop == Stop::Hopeless {
            host.note(
                "the run stopped once its plan could no longer be met; \
                --resume with --keep-going runs the rest, to find more failures",
            );
        }
        if stop == Stop::RigDown {
            host.note("the run stopped, since the rig is down; once it is up, --resume runs the tests that are left");
        }
        if let Some(shard) = self.header.shard {
            host.note(format!(
                "this is shard {} of {}, and the others' tests count as missing; \
                `usecast assess` takes all their results, if they name one --build",
                shard.index, shard.of
            ));
        }
        Ok(Answer::Assessed(Box::new(assess::Answer { bug_reports, ..self.assess(request, path, host)? })))
    }

    /// The claim comes from the file, as `assess` would give it.
    pub(super) fn assess(&self, request: &Request, results: &Path, host: &dyn Host) -> Result<assess::Answer, Error> {
        let header = self.header;
        let options = AssessmentOptions {
            assume: header.strata.iter().map(|strata| strata.assumes).collect(),
            through: header.through.as_ref().filter(|_| header.plan.is_some()).map(|through| through.name.clone()),
            parts: request.parts.clone(),
            ..AssessmentOptions::default()
        };
        let claim = ClaimRequest { one_shard: header.shard.is_some(), ..options.claim_request(None, None) };
        let mut inputs = Inputs::sort(&[results.into()])?;
        if self.study.is_some() && request.parts.by_step {
            inputs.model = Some(request.model.clone());
        }
        assess::Answer::new(&mut inputs, &claim, &request.options.job(host), host)
    }
}

impl Recorder<'_> {
    fn take(&mut self, event: Event) -> Result<(), Error> {
        match event {
            Event::Started(id) => {
                if let Some(results) = &mut self.results {
                    results.start(id)?;
                }
            }
            Event::Played(played) => {
                if let Some(results) = &mut self.results {
                    results.add(&played.record)?;
                }
                if self.request.test.is_some() {
                    self.replayed = Some(played.record.clone());
                }
                self.waits.add(&played.record.waits);
                self.show(played);
                if let Some(failure) = Failure::of(played, &self.tests.header.catalog) {
                    self.failures.add(failure);
                }
            }
            Event::RigDown if self.request.jobs > 1 && self.request.test.is_none() => {
                self.host.warn("an adapter's rig is down, so it gets no more tests");
            }
            Event::RigDown => {}
        }
        Ok(())
    }

    fn show(&mut self, played: &Played) {
        let Record { id, verdict, severity, .. } = &played.record;
        // Lesser failures must not crowd out a worse one.
        if *verdict != Verdict::Pass && (self.shown < SHOWN || *severity > self.worst_shown) {
            self.shown += 1;
            self.worst_shown = self.worst_shown.max(*severity);
            let severity = severity.map_or(String::new(), |severity| format!(" ({})", severity.name()));
            let details = self.tests.details(played);
            let replay = self.replay_command(id);
            self.host.status(format!("{}: test {id}{severity}\n{details}\n  replay: {replay}\n", verdict.name()));
        } else if self.request.test.is_some() {
            let steps = played.trace(200).join("\n");
            self.host.status(format!("pass: test {id}\n{}", textwrap::indent(&steps, "  ")));
        }
    }

    fn replay_command(&self, id: &str) -> String {
        let number = split_id(id).map_or(0, |(number, _)| number);
        format!("{} --test {number}", command(self.request, &self.tests.arguments))
    }
}

/// The one that runs the tests which these words name, on the same system.
fn command(request: &Request, tests: &str) -> String {
    let mut command = format!("usecast run {tests} {}", request.system.arguments());
    if let Some(timeout) = request.timeout {
        command += &format!(" --timeout {}", time_span_exactly(timeout.as_secs_f64()));
    }
    command
}

impl Tests<'_> {
    /// A test's last steps, why it did not pass, and the model's line.
    pub(super) fn details(&self, played: &Played) -> String {
        self.details_of(&played.record, played.trace(LAST_STEPS))
    }

    fn details_of(&self, record: &Record, mut lines: Vec<String>) -> String {
        lines.push(spelled_out(&record.message).into());
        lines.extend(record.severity.map(|severity| format!("severity: {}", severity.name())));
        if let Some(study) = self.study
            && let Some(&step) = record.at.as_ref().or(record.steps.last())
        {
            let span = study.model.steps[StepId::from_raw(step)].span;
            let relation = if record.at.is_some() { "at" } else { "after" };
            lines.push(format!("{relation} {}: {}", study.sources().place(span), study.sources().slice(span)));
        }
        textwrap::indent(&lines.join("\n"), "  ")
    }
}
