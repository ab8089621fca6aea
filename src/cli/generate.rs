//! `usecast generate`.

use std::path::PathBuf;

use super::console::{Console, Failure};
use super::options::{ModelOptions, SuiteOutput, positive, refuse_overwrite};
use super::sample::SampleOptions;
use super::{Outcome, Status};
use crate::base::display::list;
use crate::base::job::Job;
use crate::sample::{Generator, SamplingPlan, Wanted};
use crate::stats::{Probability, ProbabilityError};

const EXAMPLES: &str = "Examples:
  usecast generate atm.usage --most-likely 5
  usecast generate atm.usage --reliability 99.9% --seed 7 -o suite.jsonl
  usecast generate atm.usage --cover --format pytest -o tests
  usecast generate pump.usage --through P-3 --most-likely 20 -o alarm.xlsx";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("strategy").required(true).args(["random", "reliability", "most_likely", "mass", "cover"]))]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    #[command(flatten)]
    sample: SampleOptions,
    /// The K most likely scenarios
    #[arg(long, value_name = "K", value_parser = positive::<usize>)]
    most_likely: Option<usize>,
    /// The most likely scenarios that together make up this part of all use
    #[arg(long, value_name = "P", value_parser = mass)]
    mass: Option<f64>,
    /// A short suite that takes every step, branch and partition; or `arcs`, every arc of the chain
    #[arg(long, value_name = "WHAT", num_args = 0..=1, default_missing_value = "all", conflicts_with = "through")]
    cover: Option<Cover>,
    /// What is ranked: scenarios with their data, or flows of steps summed over it
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["random", "reliability", "cover"])]
    by: Option<By>,
    /// Tests for a whole product line, which keep their variation points until `emit --product`
    #[arg(long, conflicts_with_all = ["product", "shard"])]
    family: bool,
    /// Refuse a --mass that takes more tests
    #[arg(long, value_name = "N", default_value_t = Job::MAX_TESTS, value_parser = positive::<usize>)]
    max_tests: usize,
    #[command(flatten)]
    output: SuiteOutput,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Cover {
    All,
    Arcs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    Scenario,
    Flow,
}

fn mass(text: &str) -> Result<f64, ProbabilityError> {
    match text.parse::<Probability>() {
        Err(ProbabilityError::Certain) => Ok(1.0),
        read => read.map(|mass| mass.value()),
    }
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        self.output.format()?;
        let wanted = self.most_likely.map(Wanted::Count).or(self.mass.map(Wanted::Mass));
        let sampling = match (self.sample.sampling()?, wanted, self.cover) {
            (Some(random), ..) => random,
            (_, Some(Wanted::Count(count)), _) if count > self.max_tests => {
                return Err(Failure::new("--most-likely asks for more tests than --max-tests allows; raise that too"));
            }
            (_, Some(wanted), _) => SamplingPlan::MostLikely { wanted, by_flow: self.by == Some(By::Flow) },
            (.., Some(Cover::Arcs)) => SamplingPlan::CoverArcs,
            _ => SamplingPlan::Cover,
        };
        let study = self.options.study(&self.model)?;
        refuse_overwrite(self.output.output.as_deref(), study.paths())?;
        let request = self.sample.request(sampling, &study.model)?;
        if self.family {
            return super::family::generate(&study, &request, &self.options, &self.output, console)
                .inspect(|_| self.sample.announce(&request, console));
        }
        let (machine, job) =
            (study.machine(&self.options.binding())?, Job { max_tests: self.max_tests, ..self.options.job(console) });
        let chain = self.options.explore(&study, &machine, request.needs_chain(), console)?;
        let write = || -> Outcome {
            let generator = Generator::new(&machine, chain.as_ref(), &request, &job)?;
            if self.sample.reliability.is_some() {
                generator.require_script()?;
            }
            let mut emitter = self.output.open(&generator.header, console)?;
            self.sample.announce(&request, console);
            let (trailer, mut met) = generator.stream(|test| emitter.test(test).map_err(Failure::from))?;
            self.output.finish(emitter, &trailer, console)?;
            generator.notes.iter().for_each(|note| console.remark("note", note));
            met.choices.extend(generator.own_choices.choices);
            let lines: Vec<String> =
                met.lines(&study.model).into_iter().take(8).map(|line| study.sources().place(line)).collect();
            if !lines.is_empty() {
                let consequence =
                    "a saved test is inconclusive when it chooses otherwise, and `usecast run` follows it";
                console.remark(
                    "warning",
                    format!("the system makes choices of its own ({}): {consequence}", list(lines, "and")),
                );
            }
            Ok(Status::Done)
        };
        write().map_err(|failure| failure.within(&study))
    }
}
