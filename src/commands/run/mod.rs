//! `run`: tests a live system through an adapter.

mod conduct;
mod failures;
#[cfg(feature = "internals")]
mod loan;
mod results_file;
mod system;
mod waits;

use std::io::BufRead;
use std::path::PathBuf;
use std::time::Duration;

pub(super) use conduct::TIMEOUT;
use serde::Serialize;
pub(super) use system::refuse_credentials;

use super::emit::open_suite;
use super::options::{
    ModelOptions, PartOptions, SampleOptions, build_name, chain_for, meta_of, meta_pair, positive, refuse_overwrite,
};
use super::{Error, Host, Outcome, Status, assess, with_threads};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, shell_word, time_span};
use crate::base::number;
use crate::report::{Message, Text, claim};
use crate::run::{Source, renewed};
use crate::sample::{self, Generator, SamplingPlan};
use crate::study::Study;
use crate::suite::{Header, Reader, Record, Strategy, SuiteError, Verdict, split_id};
use conduct::Tests;
pub use failures::{FailurePage, Shrinking};
#[cfg(feature = "internals")]
pub use loan::{Loan, Runner, Told};
use results_file::HeldResults;
pub use system::SystemOptions;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file, or a saved suite
    pub model: PathBuf,
    #[command(flatten)]
    pub system: SystemOptions,
    /// The results, as JSON Lines. Bug reports go into a folder beside them. Only a replay needs none
    #[arg(short, long, value_name = "RESULTS")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub sample: SampleOptions,
    /// How many adapters to run side by side, each with a system of its own
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = positive::<u8>)]
    pub jobs: u8,
    /// What is being tested, such as a version; results of different builds are never pooled
    #[arg(long, value_name = "NAME", value_parser = build_name)]
    pub build: Option<String>,
    /// Record a circumstance in the results, such as the rig, operator or firmware; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = meta_pair)]
    pub meta: Vec<(String, String)>,
    /// Finish the run whose results are in -o
    #[arg(long, conflicts_with_all = ["test", "overwrite"])]
    pub resume: bool,
    /// Replace results that are in -o already; their attempt is remembered, and the claim tells of it
    #[arg(long)]
    pub overwrite: bool,
    /// Go on when the plan can no longer be met, to find more failures
    #[arg(long)]
    pub keep_going: bool,
    /// Try up to 300 shorter scenarios for each cause of failure, and show the shortest [default: 100, and 30s for all]
    #[arg(long)]
    pub shrink: bool,
    /// Send the system nothing after the last test
    #[arg(long, conflicts_with = "shrink")]
    pub no_shrink: bool,
    /// Replay only the test with this number or id
    #[arg(long, value_name = "N", value_parser = test_number)]
    pub test: Option<u64>,
    /// How long the adapter may take to answer, beyond any timer [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    pub timeout: Option<Duration>,
    /// How often to try a test again that the adapter could not start because of a rig fault [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=100))]
    pub retries: Option<u8>,
    #[command(flatten)]
    pub parts: PartOptions,
    #[command(flatten)]
    pub options: ModelOptions,
    /// A test runner that is to play the tests, in place of the adapter.
    #[cfg(feature = "internals")]
    #[arg(skip)]
    pub runner: Option<std::sync::Arc<dyn Runner>>,
}

impl Request {
    fn shrinking(&self) -> Shrinking {
        match (self.shrink, self.no_shrink || self.test.is_some()) {
            (true, _) => Shrinking::Full,
            (false, true) => Shrinking::Off,
            (false, false) => Shrinking::Brief,
        }
    }

    fn require_output(&self) -> Result<(), Error> {
        if self.output.is_none() && self.test.is_none() {
            return Err(Error::new("say with -o where the results go, as in `-o results.jsonl`"));
        }
        Ok(())
    }
}

fn test_number(text: &str) -> Result<u64, &'static str> {
    positive(text.trim_start_matches('T').split('-').next().unwrap_or_default())
}

/// A plain number counts seconds.
pub(super) fn timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = number::parse(text)
        .or_else(|| number::parse_duration(&text.to_ascii_lowercase()))
        .map(|exact| number::to_f64(&exact));
    let timeout =
        seconds.filter(|&seconds| seconds > 0.0).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.ok_or("write it like 500ms, 30s or 2min")
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Assessed(Box<assess::Answer>),
    /// The one test of `--test`.
    Replayed(Box<Record>),
    Interrupted,
}

pub fn run(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        refuse_overwrite(request.output.as_deref(), request.system.http.iter().chain([&request.model]))?;
        meta_of(&request.meta)?;
        let held = HeldResults::take(request)?;
        let resumed = held.as_ref().and_then(HeldResults::header).filter(|_| request.resume).cloned();
        // A run that is resumed takes from its results what was not said again.
        let mut request = request.clone();
        if let Some(seconds) = resumed.as_ref().and_then(|run| run.timeout) {
            request.timeout = request.timeout.or(Duration::try_from_secs_f64(seconds).ok());
        }
        request.retries = request.retries.or(resumed.as_ref().and_then(|run| run.retries));
        match open_suite(&request.model) {
            Ok((header, reader)) if header.strategy == Strategy::Replay => {
                return run_replay(request, &header, reader, held, host);
            }
            Ok((header, reader)) => return run_saved(&request, &header, reader, held, host),
            Err(SuiteError::NotASuite | SuiteError::Io(_)) => {}
            Err(error) => return Err(Error::unreadable_suite(&request.model)(error)),
        }
        if let Some(run) = resumed {
            request.sample.resume(&run.suite);
            request.options.name = Some(run.suite.model.name);
        }
        let study = request.options.study(&request.model, host)?;
        run_model(&request, &study, held, host).map_err(|error| error.within(&study))
    })
}

fn run_model(
    request: &Request,
    study: &Study,
    held: Option<HeldResults>,
    host: &mut dyn Host,
) -> Result<Answer, Error> {
    let options = &request.options;
    request.require_output()?;
    refuse_overwrite(request.output.as_deref(), study.inputs())?;
    let wanted = request.sample.request(sampling(request)?, &study.model)?;
    if request.sample.method.is_conditional() && !request.parts.by.is_empty() {
        return Err(sample::by_conditional().into());
    }
    let machine = study.machine(&options.binding())?;
    let job = options.job(host);
    // The claim will need this chain, and a refusal must come before the tests.
    if request.parts.by_step {
        study.chain(&study.machine(&machine.binding.for_figures())?, &job)?;
    }
    let chain = chain_for(&wanted, options, study, &machine, host)?;
    let generator = Generator::new(&machine, chain.as_ref(), &wanted, &job)?;
    if let Some(number) = request.test.filter(|&number| number > generator.tests) {
        let tests = counted(generator.tests, "test");
        return Err(Error::new(format!("there is no test {number}: this plan has {tests}")));
    }
    request.sample.announce(&wanted, host);
    for note in &generator.notes {
        host.warn(note);
    }
    if request.test.is_none() {
        announce_time(&generator, host)?;
    }
    let tests = Tests {
        header: &generator.header,
        study: Some(study),
        arguments: format!("{} {}", options.arguments(&request.model), sample::options(&generator.header)),
    };
    #[cfg(feature = "internals")]
    if let Some(runner) = &request.runner {
        return loan::lend(&tests, &**runner, request, &generator, held, host);
    }
    tests.conduct(request, Source::Model(&generator), held, host)
}

/// Says how long the whole plan of this shard needs, where the model has times.
fn announce_time(generator: &Generator, host: &mut dyn Host) -> Result<(), Error> {
    let Some(time) = generator.test_time(None)? else { return Ok(()) };
    let tests = generator.numbers().size_hint().0 as u64;
    let at_most = if generator.header.plan.as_ref().is_some_and(|plan| plan.sequential) { "up to " } else { "" };
    let from = time.estimated_from.map(|sample| format!(" (estimated from {})", counted(sample, "test")));
    let total = time_span(time.mean * tests as f64);
    host.status(format!(
        "the plan has {at_most}{}, with a test time of about {total}{}",
        counted(tests, "test"),
        from.unwrap_or_default()
    ));
    Ok(())
}

fn sampling(request: &Request) -> Result<SamplingPlan, Error> {
    match (request.sample.sampling()?, request.test) {
        (_, Some(_)) if request.sample.seed.is_none() => Err(Error::new("--test needs the --seed of its run")),
        (Some(sampling), _) => Ok(sampling),
        // A test depends on its seed and its number, and not on the size of its sample.
        (None, Some(tests)) => Ok(SamplingPlan::Random(sample::plan_of_count(tests, 0, None))),
        (None, None) => Err(Error::new("say how many tests: --reliability R, --mtbf TIME or --random N")),
    }
}

/// The saved test of a bug report needs no results.
fn run_replay(
    mut request: Request,
    header: &Header,
    mut reader: Reader<impl BufRead>,
    held: Option<HeldResults>,
    host: &mut dyn Host,
) -> Result<Answer, Error> {
    let test = reader.next_test().map_err(Error::unreadable_suite(&request.model))?;
    if request.output.is_none() {
        request.test = request.test.or(test.and_then(|test| Some(split_id(&test.id)?.0)));
    }
    run_saved(&request, header, reader, held, host)
}

fn run_saved(
    request: &Request,
    header: &Header,
    whole: Reader<impl BufRead>,
    held: Option<HeldResults>,
    host: &mut dyn Host,
) -> Result<Answer, Error> {
    #[cfg(feature = "internals")]
    if request.runner.is_some() {
        return Err(Error::new(format!("`{}` is a saved suite; give its model", request.model.display())));
    }
    // A family test holds the steps of all variants, and no product would pass it.
    if header.family.is_some() {
        return Err(Error::with_help(
            "these tests still have their variation points, so they cannot be run",
            "resolve them first: `usecast emit SUITE --product NAME -o product.jsonl`",
        ));
    }
    if request.sample.is_given() || request.shrink || request.options.binds() {
        return Err(Error::new(
            "a saved suite is run as it is; --shrink and the options that choose tests need the model",
        ));
    }
    request.require_output()?;
    // A suite that is cut off must be refused before its first test is run.
    let unreadable = Error::unreadable_suite(&request.model);
    let trailer = whole.finish().map_err(&unreadable)?;
    if header.condition.is_some() && !request.parts.by.is_empty() {
        return Err(sample::by_conditional().into());
    }
    if let Some(cost) = trailer.cost.filter(|_| request.test.is_none()) {
        host.status(format!(
            "the suite has {}, with a test time of {}",
            counted(trailer.tests, "test"),
            time_span(cost)
        ));
    }
    let (_, mut reader) = open_suite(&request.model).map_err(&unreadable)?;
    let source = Source::Saved(Box::new(move || {
        let test =
            reader.next_test().map_err(|error| Diagnostic::general(format!("cannot read the suite: {error}")))?;
        Ok(test.map(|test| if header.strategy == Strategy::Replay { renewed(test, &header.catalog) } else { test }))
    }));
    let tests = Tests { header, study: None, arguments: shell_word(&request.model.display().to_string()) };
    tests.conduct(request, source, held, host)
}

impl Outcome for Answer {
    /// The failures were spelled out as they came.
    fn text(&self) -> Text {
        match self {
            Answer::Assessed(answer) => claim::text(&answer.assessment),
            Answer::Replayed(_) | Answer::Interrupted => Text::default(),
        }
    }

    fn messages(&self) -> Vec<Message> {
        match self {
            Answer::Assessed(answer) => answer.messages(),
            Answer::Replayed(_) | Answer::Interrupted => vec![],
        }
    }

    fn status(&self) -> Status {
        match self {
            Answer::Assessed(answer) => answer.status(),
            Answer::Replayed(record) => Status::done_if(record.verdict == Verdict::Pass),
            Answer::Interrupted => Status::Interrupted,
        }
    }
}
