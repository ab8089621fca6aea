//! `usecast run`.

mod results;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::assess::{PartOptions, QuestionOptions};
use super::console::{Console, Failure};
use super::emit::unreadable;
use super::options::{ModelOptions, positive, refuse_overwrite};
use super::sample::SampleOptions;
use super::{Outcome, Status};
use crate::assess::Inputs;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, shell_word, time_span_exactly};
use crate::base::files;
use crate::model::StepId;
use crate::run::{Adapter, Campaign, Event, Played, Program, Source, Stop};
use crate::sample::{self, Generator, SamplingPlan};
use crate::study::Study;
use crate::suite::{self, Header, Plan, Reader, SuiteError, Verdict, split_id};
use results::Earlier;

/// The tests that did not pass whose steps are printed.
const SHOWN: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(30);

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
    #[arg(long, value_name = "NAME", value_parser = super::options::build_name)]
    build: Option<String>,
    /// Finish the run whose results are in -o
    #[arg(long, conflicts_with_all = ["test", "overwrite"])]
    resume: bool,
    /// Replace results that are in -o already; their attempt is remembered, and the claim tells of it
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
    /// How long the adapter may take to answer, beyond any timer [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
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
    let seconds = crate::base::number::parse(text)
        .or_else(|| crate::syntax::parse_duration(text))
        .map(|seconds| crate::base::number::to_f64(&seconds));
    seconds
        .filter(|&seconds| seconds > 0.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write it like 500ms, 30s or 2min")
}

impl Args {
    pub fn run(mut self, console: &Console) -> Outcome {
        refuse_overwrite(self.output.as_deref(), [self.model.as_path()])?;
        let earlier = self.earlier()?;
        let resumed =
            earlier.as_ref().and_then(|(_, run)| run.as_ref()).filter(|_| self.resume).map(|run| run.header.clone());
        let stored = resumed.as_ref().and_then(|run| Duration::try_from_secs_f64(run.timeout?).ok());
        self.timeout = self.timeout.or(stored);
        match files::open_text(&self.model).map_err(SuiteError::from).and_then(Reader::open) {
            Err(SuiteError::NotASuite | SuiteError::Io(_)) => {}
            opened => return self.run_saved(opened.map_err(unreadable(&self.model))?, earlier, console),
        }
        if let Some(run) = resumed {
            self.sample.resume(&run.suite);
            self.options.name = Some(run.suite.model.name);
        }
        let study = self.options.study(&self.model)?;
        refuse_overwrite(self.output.as_deref(), study.paths())?;
        let alone = self.test.filter(|_| self.sample.seed.is_some()).map(|tests| {
            SamplingPlan::Random(Plan {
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
            self.sample.sampling()?.filter(|_| self.test.is_none() || alone.is_some()).or(alone).ok_or_else(missing)?,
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
            for note in &generator.notes {
                console.remark("warning", note);
            }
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
        let (mut writer, mut done) = (None, BTreeMap::new());
        if let Some(path) = &self.output {
            let opened = self.writer(path, header, earlier, console)?;
            (writer, done) = (Some((opened.0, path)), opened.1);
        }
        let launch = || Box::new(Program::new(&self.adapter, self.timeout.unwrap_or(TIMEOUT))) as Box<dyn Adapter>;
        let (job, jobs) = (self.options.job(console), if self.test.is_some() { 1 } else { self.jobs.into() });
        let mut again = format!("usecast run {replay} --adapter {}", shell_word(&self.adapter));
        if let Some(timeout) = self.timeout {
            again += &format!(" --timeout {}", time_span_exactly(timeout.as_secs_f64()));
        }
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
            let played = match (event, &mut writer) {
                (Event::Started(id), Some((writer, path))) => {
                    return writer.start(id).map_err(Failure::file("write", path));
                }
                (Event::Started(_), None) => return Ok(()),
                (Event::Shrunk(shorter), _) => {
                    console.tell(format!(
                        "a shorter scenario fails like {}:\n{}\n",
                        shorter.record.id,
                        details(shorter, study)
                    ));
                    return Ok(());
                }
                (Event::Irreducible(failed), _) => {
                    console.tell(format!("no shorter scenario was found that fails like {}\n", failed.record.id));
                    return Ok(());
                }
                (Event::Played(played), _) => played,
            };
            if let Some((writer, path)) = &mut writer {
                writer.add(&played.record).map_err(Failure::file("write", path))?;
            }
            last = self.test.map(|_| played.record.clone());
            if played.record.verdict != Verdict::Pass && shown < SHOWN {
                shown += 1;
                let (id, number) = (&played.record.id, split_id(&played.record.id).map_or(0, |(number, _)| number));
                console.tell(format!(
                    "{}: test {id}\n{}\n  replay: {again} --test {number}\n",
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
        let path = writer
            .map(|(writer, path)| writer.finish().map(|()| path).map_err(Failure::file("write", path)))
            .transpose()?;
        if stop == Stop::Interrupted {
            if self.test.is_none() {
                console.remark("note", "the run was interrupted; the same command with --resume finishes it");
            }
            return Ok(Status::Interrupted);
        }
        let Some(path) = path.filter(|_| self.test.is_none()) else {
            let record = last.ok_or_else(|| Failure::new("this suite has no test with that number"))?;
            self.json.then(|| console.json(&record)).transpose()?;
            return Ok(if record.verdict == Verdict::Pass { Status::Done } else { Status::Negative });
        };
        if stop == Stop::Hopeless {
            console.remark("note", "the run stopped once its plan could no longer be met; --resume with --keep-going runs the rest, to find more failures");
        }
        if let Some(shard) = header.shard {
            console.remark("note", format!("this is shard {} of {}, and the others' tests count as missing; `usecast assess` takes all their results, if they name one --build", shard.index, shard.of));
        }
        let through = header.through.as_ref().filter(|_| header.plan.is_some()).map(|through| through.name.clone());
        let question = QuestionOptions {
            assume: header.strata.iter().map(|strata| strata.assumes).collect(),
            through,
            parts: self.parts.clone(),
            one_shard: header.shard.is_some(),
            ..Default::default()
        };
        let mut inputs = Inputs::sort(std::slice::from_ref(path))?;
        inputs.model = study.filter(|_| self.parts.by_step).map(|_| self.model.clone());
        question.assess(&mut inputs, (None, None), &self.options, console)?.print(self.json, false, console)
    }
}

/// A test's last steps, why it did not pass, and the model's line.
fn details(played: &Played, study: Option<&Study>) -> String {
    let (record, mut lines) = (&played.record, suite::trace(played.steps.iter().chain(&played.at), 30));
    lines.push(record.message.clone());
    if let Some((study, &step)) = study.zip(record.at.as_ref().or(record.steps.last())) {
        let span = study.model.steps[StepId::from_raw(step)].span;
        lines.push(format!(
            "{} {}: {}",
            if record.at.is_some() { "at" } else { "after" },
            study.sources().place(span),
            study.sources().slice(span)
        ));
    }
    textwrap::indent(&lines.join("\n"), "  ")
}
