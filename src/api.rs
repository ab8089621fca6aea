//! The public interface: a model, its usage, a plan, and tests.

use std::fmt;
use std::io::Write;
use std::path::Path;

use crate::analysis::{Analysis, Outlook, Usage};
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Binding, Machine};
use crate::sample::{Generator, Request, SamplingPlan, Wanted};
use crate::stats::{PlanError, Probability};
use crate::study::{Diagnostics, Study};
use crate::suite::{Plan, Test, write_line};

/// What can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model cannot be read, has errors, or is past a limit.
    #[error(transparent)]
    Model(Box<ModelError>),
    /// The target cannot be planned for.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// The suite cannot be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Everything that is wrong with a model. It displays as `usecast check` prints it.
#[derive(Debug)]
pub struct ModelError(Diagnostics);

impl ModelError {
    /// Each error's `file:line:column`, if it has a place, and its message.
    pub fn errors(&self) -> impl Iterator<Item = (Option<String>, &str)> {
        let errors = self.0.diagnostics.iter().filter(|found| found.is_error());
        errors.map(|error| (error.span().map(|span| self.0.sources.place(span)), error.message()))
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for ModelError {}

fn rejected(rejection: Diagnostics) -> Error {
    Error::Model(Box::new(ModelError(rejection)))
}

/// What a model is bound to, as by `--profile`, `--product` and `--set`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// One profile, in place of the population.
    pub profile: Option<String>,
    /// A product's name, or its variants with commas between.
    pub product: Option<String>,
    /// Each is `param=value`.
    pub settings: Vec<String>,
}

/// How tests are chosen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Strategy {
    /// So many, at random from the usage profile.
    Random(u64),
    /// The random tests of a plan. It is refused if the system has choices of its own.
    Planned(Box<Outlook>),
    /// So many of the most likely scenarios.
    MostLikely(usize),
    /// A short suite that takes every step, branch and partition.
    Cover,
}

/// A usage model that has been checked and compiled to its chain.
pub struct Model {
    study: Study,
    machine: Machine,
    chain: Chain,
    job: Job,
}

impl Model {
    /// Compiles a model from its text.
    pub fn parse(text: &str) -> Result<Model, Error> {
        Model::compile(Study::parse(text), &Binding::default()).map_err(rejected)
    }

    /// Compiles a `.usage` file, with those that it includes.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Model, Error> {
        let binding =
            Binding { profile: options.profile.clone(), product: options.product.clone(), ..Binding::default() };
        Model::compile(Study::open(path.as_ref(), &options.settings), &binding).map_err(rejected)
    }

    fn compile(study: Result<Study, Diagnostics>, binding: &Binding) -> Result<Model, Diagnostics> {
        let (study, job) = (study?, Job::default());
        let machine = study.machine(binding)?;
        let (chain, _) = study.chain(&machine, &job)?;
        Ok(Model { study, machine, chain, job })
    }

    /// How the system will be used. It serializes to the JSON of `usecast analyze`.
    pub fn analyze(&self) -> Result<Analysis, Error> {
        let usage = Usage::solve(&self.chain, Analysis::has_row, &self.job)
            .map_err(|error| rejected(self.study.reject(error)))?;
        Ok(Analysis::new(&self.machine, &usage))
    }

    /// How many tests a target takes if `failures` are allowed, and what they will probably miss.
    pub fn plan(&self, reliability: Probability, confidence: Probability, failures: u64) -> Result<Outlook, Error> {
        Ok(Outlook::new(reliability, confidence, failures)?.with_usage(&self.analyze()?))
    }

    /// The tests of a strategy, in memory.
    pub fn tests(&self, strategy: &Strategy, seed: u64) -> Result<Vec<Test<'_>>, Error> {
        let generator = self.generator(strategy, seed)?;
        let tests = generator
            .test_source()
            .and_then(|mut test_source| generator.numbers().map(|number| test_source.test(number)).collect());
        tests.map_err(|error| rejected(self.study.reject(error)))
    }

    /// Streams them as the JSON Lines that `usecast emit`, `run` and `assess` read.
    pub fn write_suite(&self, strategy: &Strategy, seed: u64, mut out: impl Write) -> Result<(), Error> {
        let generator = self.generator(strategy, seed)?;
        write_line(&mut out, &generator.header)?;
        let (trailer, _) = generator.stream(|test| write_line(&mut out, test).map_err(Stopped::Io)).map_err(
            |stopped| match stopped {
                Stopped::Io(error) => Error::Io(error),
                Stopped::Model(error) => rejected(self.study.reject(error)),
            },
        )?;
        Ok(write_line(&mut out, &trailer)?)
    }

    fn generator(&self, strategy: &Strategy, seed: u64) -> Result<Generator<'_>, Error> {
        let sampling = match strategy {
            Strategy::Random(tests) => SamplingPlan::Random(Plan {
                tests: *tests,
                failures: 0,
                reliability: None,
                confidence: "0.95".into(),
                sequential: false,
            }),
            Strategy::Planned(plan) => {
                let (reliability, confidence) = (Some(plan.reliability.decimal()), plan.confidence.decimal());
                SamplingPlan::Random(Plan {
                    tests: plan.tests,
                    failures: plan.failures,
                    reliability,
                    confidence,
                    sequential: false,
                })
            }
            Strategy::MostLikely(count) => SamplingPlan::MostLikely { wanted: Wanted::Count(*count), by_flow: false },
            Strategy::Cover => SamplingPlan::Cover,
        };
        let generator = Generator::new(
            &self.machine,
            Some(&self.chain),
            &Request { sampling, seed, through: None, shard: None },
            &self.job,
        );
        let scripted = |generator: &Generator| {
            if matches!(strategy, Strategy::Planned(_)) { generator.require_script() } else { Ok(()) }
        };
        generator
            .and_then(|generator| scripted(&generator).map(|()| generator))
            .map_err(|error| rejected(self.study.reject(error)))
    }
}

enum Stopped {
    Io(std::io::Error),
    Model(crate::base::diagnostic::Diagnostic),
}

impl From<crate::base::diagnostic::Diagnostic> for Stopped {
    fn from(error: crate::base::diagnostic::Diagnostic) -> Self {
        Stopped::Model(error)
    }
}
