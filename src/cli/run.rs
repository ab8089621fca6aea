//! `usecast run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::assess::{PartOptions, QuestionOptions};
use super::emit::unreadable;
use super::options::{ModelOptions, positive, spare};
use super::sample::SampleOptions;
use super::{Console, Failure, Outcome, Status};
use crate::assess::Inputs;
use crate::diagnostic::Diagnostic;
use crate::figures::{counted, shell_word};
use crate::files;
use crate::run::{Adapter, Campaign, Event, Journal, Played, Program, Source, Stop};
use crate::sample::{self, Generator, Selection};
use crate::study::Study;
use crate::suite::{self, Header, Plan, Reader, Records, RunHeader, SuiteError, Verdict, split_id};

/// The tests that did not pass whose steps are printed.
const SHOWN: usize = 5;

const EXAMPLES: &str = "Examples:
  usecast run atm.usage --adapter \"python tests/adapter.py\" --reliability 99.9% -o results.jsonl
  usecast run atm.usage --adapter \"python tests/adapter.py\" --resume -o results.jsonl
  usecast run suite.jsonl --adapter ./adapter --jobs 4 --build 1.4.2 -o results.jsonl";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .usage file, or a saved suite
    model: PathBuf,
    /// The shell command of a program that answers each JSON line with one
    #[arg(long, value_name = "CMD")]
    adapter: String,
    /// The results, as JSON Lines
    #[arg(short, long, value_name = "RESULTS", required_unless_present = "test")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sample: SampleOptions,
    /// How many adapters to run side by side, each with a system of its own
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = positive::<u8>)]
    jobs: u8,
    /// What is being tested, such as a version; results of different builds are never pooled
    #[arg(long, value_name = "NAME")]
    build: Option<String>,
    /// Finish the run whose results are in -o
    #[arg(long, conflicts_with_all = ["test", "overwrite"])]
    resume: bool,
    /// Replace results that are in -o already
    #[arg(long)]
    overwrite: bool,
    /// Go on when the plan can no longer be met, to find more failures
    #[arg(long)]
    keep_going: bool,
    /// Look for a shorter scenario that fails like the first failure
    #[arg(long)]
    shrink: bool,
    /// Replay only the test with this number or id
    #[arg(long, value_name = "N", value_parser = test_number)]
    test: Option<u64>,
    /// How long the adapter may take to answer, beyond any timer
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    parts: PartOptions,
    /// Print the assessment as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

fn test_number(text: &str) -> Result<u64, String> {
    positive(text.trim_start_matches('T').split('-').next().unwrap_or_default())
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = crate::number::parse(text)
        .or_else(|| crate::syntax::parse_duration(text))
        .map(|seconds| crate::number::to_f64(&seconds));
    seconds
        .filter(|&seconds| seconds > 0.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write it like 500ms, 30s or 2min")
}

/// The results that a run has so far: for each test, whether it passed.
type Earlier = (RunHeader, BTreeMap<u64, bool>);

impl Args {
    pub fn run(mut self, console: &Console) -> Outcome {
        spare(self.output.as_deref(), [self.model.as_path()])?;
        let earlier = self.earlier()?;
        match files::open_text(&self.model).map_err(SuiteError::from).and_then(Reader::open) {
            Err(SuiteError::NotASuite | SuiteError::Io(_)) => {}
            opened => return self.run_saved(opened.map_err(unreadable(&self.model))?, earlier, console),
        }
        if let Some((run, _)) = &earlier {
            self.sample.resume(&run.suite);
        }
        let study = self.options.study(&self.model)?;
        spare(self.output.as_deref(), study.paths())?;
        let alone = self.test.filter(|_| self.sample.seed.is_some()).map(|tests| {
            Selection::Random(Plan {
                tests,
                failures: 0,
                reliability: None,
                confidence: "0.95".into(),
                sequential: false,
            })
        });
        let missing = || {
            Failure::new(if self.test.is_some() {
                "--test needs the --seed of its run"
            } else {
                "say how many tests: --reliability R, or --random N"
            })
        };
        let request = self.sample.request(
            self.sample
                .selection()?
                .filter(|_| self.test.is_none() || alone.is_some())
                .or(alone)
                .ok_or_else(missing)?,
            &study.model,
        )?;
        let (machine, job) = (study.machine(&self.options.binding())?, self.options.job(console));
        let chain = self.options.explore(&study, &machine, request.needs_chain() || self.parts.by_step, console)?;
        let live = || -> Outcome {
            let generator = Generator::new(&machine, chain.as_ref(), &request, &job)?;
            if let Some(number) = self.test.filter(|&number| number > generator.tests) {
                return Err(Failure::new(format!(
                    "there is no test {number}: this plan has {}",
                    counted(generator.tests, "test")
                )));
            }
            self.sample.announce(&request, console);
            let replay = format!("{} {}", self.options.arguments(&self.model), sample::options(&generator.header));
            self.conduct(&generator.header, Source::Model(&generator), earlier, Some(&study), &replay, console)
        };
        live().map_err(|failure| failure.within(&study))
    }

    fn run_saved(
        &self,
        (header, whole): (Header, Reader<impl std::io::BufRead>),
        earlier: Option<Earlier>,
        console: &Console,
    ) -> Outcome {
        super::family::require_resolved(&header)?;
        if self.sample.is_given() || self.shrink || self.options.binds() {
            return Err(Failure::new(
                "a saved suite is run as it is; --shrink and the options that choose tests need the model",
            ));
        }
        // A suite that is cut off must be refused before its first test is run.
        let unreadable = unreadable(&self.model);
        whole.finish().map_err(&unreadable)?;
        let (_, mut reader) =
            files::open_text(&self.model).map_err(SuiteError::from).and_then(Reader::open).map_err(&unreadable)?;
        let source = Source::Saved(Box::new(move || {
            reader.next_test().map_err(|error| Diagnostic::general(format!("cannot read the suite: {error}")))
        }));
        self.conduct(&header, source, earlier, None, &shell_word(&self.model.display().to_string()), console)
    }

    /// What is in the results file, if it is to be resumed. Results are evidence, and are never replaced unasked.
    fn earlier(&self) -> Result<Option<Earlier>, Failure> {
        let Some(path) = self.output.as_ref() else { return Ok(None) };
        if path.extension().is_some_and(|extension| {
            ["xml", "uml", "csv", "xlsx", "usage"].iter().any(|other| extension.eq_ignore_ascii_case(other))
        }) {
            return Err(Diagnostic::general("results are written as JSON Lines")
                .help("name them .jsonl; `usecast assess RESULTS -o FILE.xml` then gives JUnit XML")
                .into());
        }
        match std::fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
            true if self.resume => {}
            true if !self.overwrite => {
                let error = Diagnostic::general(format!("`{}` exists already", path.display()));
                return Err(error
                    .help("finish its run with --resume, replace it with --overwrite, or give -o another name")
                    .into());
            }
            _ => return Ok(None),
        }
        let (header, mut records) =
            files::open_text(path).map_err(SuiteError::from).and_then(Records::open).map_err(unreadable(path))?;
        let mut done = BTreeMap::new();
        while let Some(record) = records.next_record().map_err(unreadable(path))? {
            let (number, _) = split_id(&record.id)
                .filter(|(number, _)| *number > 0)
                .ok_or_else(|| Failure::new(format!("`{}` is no test's id", record.id)))?;
            *done.entry(number).or_insert(true) &= record.verdict == Verdict::Pass;
        }
        Ok(Some((header, done)))
    }

    fn journal(&self, path: &Path, header: &Header, earlier: Option<&RunHeader>) -> Result<Journal, Failure> {
        if let Some(RunHeader { suite: was, build, .. }) = earlier {
            let checks = [
                (was.model.digest == header.model.digest, "another model, profile or product, or other settings"),
                (was.tag == header.tag, "another seed or strategy"),
                (
                    (&was.plan, was.shard) == (&header.plan, header.shard),
                    "another plan or shard, and a plan is fixed before its first test",
                ),
                (*build == self.build, "another build; if it is the same, give the same --build"),
            ];
            if let Some((_, other)) = checks.into_iter().find(|(same, _)| !same) {
                return Err(Failure::new(format!("cannot resume: `{}` is about {other}", path.display())));
            }
        }
        let open = || {
            let mut journal = Journal::open(path)?;
            let (format, tool, date) =
                (suite::RESULTS_FORMAT.into(), suite::TOOL.into(), format!("{:.0}", jiff::Timestamp::now()));
            let header = RunHeader {
                format,
                version: suite::VERSION,
                tool,
                date,
                build: self.build.clone(),
                suite: header.clone(),
            };
            if earlier.is_some() { journal.mend() } else { journal.begin(&header) }.map(|()| journal)
        };
        open().map_err(Failure::file("write", path))
    }

    /// `replay` is what names these tests on a command line.
    fn conduct(
        &self,
        header: &Header,
        source: Source,
        earlier: Option<Earlier>,
        study: Option<&Study>,
        replay: &str,
        console: &Console,
    ) -> Outcome {
        let (was, done) = earlier.unzip();
        let mut journal = self
            .output
            .as_ref()
            .map(|path| Ok::<_, Failure>((self.journal(path, header, was.as_ref())?, path)))
            .transpose()?;
        let (job, launch) =
            (self.options.job(console), || Box::new(Program::new(&self.adapter, self.timeout)) as Box<dyn Adapter>);
        let (jobs, done) = (if self.test.is_some() { 1 } else { self.jobs.into() }, done.unwrap_or_default());
        let campaign = Campaign {
            header,
            launch: &launch,
            jobs,
            keep_going: self.keep_going,
            shrink: self.shrink,
            only: self.test,
            done,
            job: &job,
        };
        let (mut shown, mut last) = (0, None);
        let stop = campaign.run(source, &mut |event: Event| -> Result<(), Failure> {
            let Event::Played(played) = event else {
                console.tell(match event {
                    Event::Shrunk(shorter) => {
                        format!("a shorter scenario fails like {}:\n{}\n", shorter.record.id, details(shorter, study))
                    }
                    Event::Played(failed) | Event::Irreducible(failed) => {
                        format!("no shorter scenario was found that fails like {}\n", failed.record.id)
                    }
                });
                return Ok(());
            };
            journal
                .iter_mut()
                .try_for_each(|(journal, path)| journal.add(&played.record).map_err(Failure::file("write", path)))?;
            last = self.test.map(|_| played.record.clone());
            if played.record.verdict != Verdict::Pass && shown < SHOWN {
                shown += 1;
                let (id, number) = (&played.record.id, split_id(&played.record.id).map_or(0, |(number, _)| number));
                let again = format!("usecast run {replay} --adapter {} --test {number}", shell_word(&self.adapter));
                console.tell(format!(
                    "{}: test {id}\n{}\n  replay: {again}\n",
                    played.record.verdict.name(),
                    details(played, study)
                ));
            } else if self.test.is_some() {
                console.tell(format!(
                    "pass: test {}\n{}",
                    played.record.id,
                    textwrap::indent(&suite::trace(played.steps.iter(), 200).join("\n"), "  ")
                ));
            }
            Ok(())
        })?;
        let path = journal
            .map(|(journal, path)| journal.finish().map(|()| path).map_err(Failure::file("write", path)))
            .transpose()?;
        let Some(path) = path.filter(|_| self.test.is_none()) else {
            let record = last.ok_or_else(|| Failure::new("this suite has no test with that number"))?;
            self.json.then(|| console.json(&record)).transpose()?;
            return Ok(if record.verdict == Verdict::Pass { Status::Done } else { Status::Negative });
        };
        if stop == Stop::Hopeless {
            console.remark("note", "the run stopped once its plan could no longer be met; --resume with --keep-going runs the rest, to find more failures");
        }
        if let Some(shard) = header.shard {
            console.remark("note", format!("this is shard {} of {}, and the others' tests count as missing; `usecast assess` takes all their results", shard.index, shard.of));
        }
        let through = header.through.as_ref().filter(|_| header.plan.is_some()).map(|through| through.name.clone());
        let question = QuestionOptions {
            assume: header.strata.iter().map(|strata| strata.assumes).collect(),
            through,
            parts: self.parts.clone(),
            ..Default::default()
        };
        let mut inputs = Inputs::sort(std::slice::from_ref(path))?;
        inputs.model = study.filter(|_| self.parts.by_step).map(|_| self.model.clone());
        question.assess(&inputs, None, None, console)?.print(self.json, false, console)
    }
}

/// A test's last steps, why it did not pass, and the model's line.
fn details(played: &Played, study: Option<&Study>) -> String {
    let (record, mut lines) = (&played.record, suite::trace(played.steps.iter().chain(&played.at), 30));
    lines.push(record.message.clone());
    if let Some((study, &step)) = study.zip(record.at.as_ref().or(record.steps.last())) {
        let span = study.model.steps[step as usize].span;
        lines.push(format!(
            "{} {}: {}",
            if record.at.is_some() { "at" } else { "after" },
            study.sources().place(span),
            study.sources().slice(span)
        ));
    }
    textwrap::indent(&lines.join("\n"), "  ")
}
