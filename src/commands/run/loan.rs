//! A run whose tests another runner plays, as pytest does. The runner says when, and usecast judges and records.
//!
//! One process may play a test, and another record it. Whatever is not recorded is missing, and counts against the claim.

use std::collections::BTreeSet;

use super::conduct::Tests;
use super::failures::{FailureReports, Reporting, Shrinking};
use super::results_file::{HeldResults, ResultsFile};
use super::waits::Waits;
use super::{Answer, Request};
use crate::base::diagnostic::Diagnostic;
use crate::commands::{Error, Host, assess};
use crate::run::{Adapter, Campaign, Failure, Played, Score, Stop};
use crate::sample::Generator;
use crate::suite::{Attachment, Header, Record, Verdict, split_id};

pub trait Runner: std::fmt::Debug + Send + Sync {
    /// The adapter through which the tests are played.
    fn launch(&self) -> Box<dyn Adapter>;

    /// Plays and records tests until the run is over.
    fn conduct(&self, loan: &mut Loan) -> Result<(), Error>;

    /// The command that runs these tests again, and its option that picks one by its number.
    fn replay(&self) -> (String, &str);
}

/// A test that has been played.
#[derive(serde::Serialize)]
pub struct Told {
    pub record: Record,
    /// What its bug report needs, if it did not pass.
    pub failure: Option<Failure>,
    /// For people: its last steps, and why it did not pass.
    pub details: String,
}

pub struct Loan<'a> {
    tests: &'a Tests<'a>,
    request: &'a Request,
    host: &'a mut dyn Host,
    numbers: Vec<u64>,
    play: &'a mut dyn FnMut(u64) -> Result<Told, Diagnostic>,
    held: Option<HeldResults>,
    /// It is opened when it is first needed, so a run that plays nothing leaves the old results as they are.
    results: Option<ResultsFile<'a>>,
    /// They are begun with the results.
    failures: Option<FailureReports>,
    /// The tests that were started, and have no result yet.
    unfinished: BTreeSet<String>,
    score: Score<'a>,
    waits: Waits,
}

/// The most tests that are lent. A runner keeps each in memory.
const MOST_TESTS: usize = 1_000_000;

pub(super) fn lend(
    tests: &Tests,
    runner: &dyn Runner,
    request: &Request,
    generator: &Generator,
    held: Option<HeldResults>,
    host: &mut dyn Host,
) -> Result<Answer, Error> {
    let numbers: Vec<u64> = match request.test {
        Some(number) => vec![number],
        None => generator.numbers().take(MOST_TESTS + 1).collect(),
    };
    if numbers.len() > MOST_TESTS {
        return Err(Error::with_help("this plan has over a million tests", "split it with --shard"));
    }
    let campaign = Campaign {
        header: tests.header,
        launch: &|| runner.launch(),
        jobs: 1,
        keep_going: true,
        only: None,
        done: Default::default(),
        job: &request.options.job(host),
    };
    campaign.on_demand(generator, |play| {
        let told = |played: Played| {
            let is_shown = played.record.verdict != Verdict::Pass || request.test.is_some();
            let details = if is_shown { tests.details(&played) } else { String::new() };
            // A runner takes no saved test. It replays a test by its number.
            let failure = Failure::of(&played, &tests.header.catalog).map(|mut failure| {
                failure.test = None;
                failure
            });
            Told { record: played.record, failure, details }
        };
        let mut loan = Loan {
            tests,
            request,
            host,
            numbers,
            play: &mut |number| play(number).map(told),
            held,
            results: None,
            failures: None,
            unfinished: BTreeSet::new(),
            score: Score::new(tests.header, true),
            waits: Waits::default(),
        };
        runner.conduct(&mut loan)?;
        let (command, one_test) = runner.replay();
        loan.close(&Reporting {
            header: tests.header,
            model: tests.study.map(|study| (study, generator)),
            launch: &|| runner.launch(),
            // The runner has taken its systems down by now.
            shrinking: Shrinking::Off,
            is_one_test: false,
            tests: &tests.arguments,
            command: &|_| command.clone(),
            one_test,
            job: campaign.job,
        })
    })?
}

impl<'a> Loan<'a> {
    pub fn header(&self) -> &Header {
        self.tests.header
    }

    /// The words that give the same tests in another process.
    pub fn arguments(&self) -> &str {
        &self.tests.arguments
    }

    /// Those of the tests that have no result yet.
    pub fn numbers(&mut self) -> Result<Vec<u64>, Error> {
        if self.request.resume {
            self.results()?;
        }
        Ok(self.numbers.iter().copied().filter(|&number| !self.score.has(number)).collect())
    }

    pub fn play(&mut self, number: u64) -> Result<Told, Error> {
        Ok((self.play)(number)?)
    }

    pub fn start(&mut self, id: &str) -> Result<(), Error> {
        self.unfinished.insert(id.into());
        self.results()?.start(id)
    }

    /// A test may have several results. The worst counts.
    pub fn add(&mut self, record: &Record) -> Result<(), Error> {
        self.results()?.add(record)?;
        self.unfinished.remove(&record.id);
        self.waits.add(&record.waits);
        match split_id(&record.id) {
            Some((number, _)) if !self.score.has(number) => self.score.add(number, record.verdict == Verdict::Pass),
            _ => {}
        }
        Ok(())
    }

    /// Keeps what a test that did not pass has left for its bug report.
    pub fn report(&mut self, mut failure: Failure, attachments: Vec<Attachment>) {
        failure.attachments = Attachment::within_limits(attachments);
        if let Some(failures) = &mut self.failures {
            failures.add(failure);
        }
    }

    /// Whether a sequential plan needs no more tests.
    pub fn is_accepted(&self) -> bool {
        self.score.stop() == Some(Stop::Accepted)
    }

    fn results(&mut self) -> Result<&mut ResultsFile<'a>, Error> {
        let results = match self.results.take() {
            Some(results) => results,
            None => {
                let request = self.request;
                let path = request.output.as_deref().ok_or_else(|| Error::new("this run has no results file"))?;
                let (file, done) = ResultsFile::open(path, self.held.take(), request, self.tests.header, self.host)?;
                for (number, passed) in done {
                    self.score.add(number, passed);
                }
                let inputs = self.tests.inputs(request);
                self.failures = Some(FailureReports::begin(Some(path), request.resume, inputs, self.host));
                file
            }
        };
        Ok(self.results.insert(results))
    }

    /// There is no answer if nothing was recorded.
    fn close(mut self, reporting: &Reporting) -> Result<Answer, Error> {
        while let Some(id) = self.unfinished.pop_first() {
            let message = "it was started, and its runner gave it no result".into();
            self.add(&Record { id, verdict: Verdict::Error, message, ..Record::default() })?;
        }
        let (Some(results), Some(path)) = (self.results, &self.request.output) else { return Ok(Answer::Interrupted) };
        results.finish()?;
        for sentence in self.waits.summary(&self.tests.header.catalog) {
            self.host.note(sentence);
        }
        let bug_reports = self.failures.map(|failures| failures.write(reporting, self.host)).unwrap_or_default();
        let assessed = self.tests.assess(self.request, path, self.host)?;
        Ok(Answer::Assessed(Box::new(assess::Answer { bug_reports, ..assessed })))
    }
}
