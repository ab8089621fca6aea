//! The public interface: a model, its usage, a plan, and tests.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::{OnceLock, mpsc};

use crate::analysis::{Analysis, Outlook};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::{self, Job};
use crate::base::relay;
use crate::chain::Chain;
use crate::commands::in_own_pool;
use crate::estimate::{Effort, Method, Simulation, Survey};
use crate::machine::Binding;
use crate::sample::{Covering, Criterion, Generator, Request, SamplingPlan, Wanted, plan_of_count, plan_of_outlook};
use crate::stats::{PlanError, Probability};
use crate::study::{Diagnostics, Study};
use crate::suite::{Batch, Test, write_line, write_test};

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

fn rejected(found: Diagnostics) -> Error {
    Error::Model(Box::new(ModelError(found)))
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

/// A usage model that has been checked, and compiled to its chain if that fits.
pub struct Model {
    study: Study,
    survey: Survey,
    /// The chain that tells scenarios apart, where that of the figures does not. Only tests need it.
    unsliced: OnceLock<Option<Chain>>,
}

impl Model {
    /// Compiles a model from its text.
    pub fn parse(text: &str) -> Result<Model, Error> {
        in_own_pool(|| Model::compile(Study::parse(text)?, &Binding::default())).map_err(rejected)
    }

    /// Compiles a `.usage` file, with those that it includes.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Model, Error> {
        let path = path.as_ref();
        let binding =
            Binding { profile: options.profile.clone(), product: options.product.clone(), ..Binding::default() };
        in_own_pool(|| Model::compile(Study::open(path, &options.settings)?, &binding)).map_err(rejected)
    }

    fn compile(study: Study, binding: &Binding) -> Result<Model, Diagnostics> {
        let survey = Survey::new(&study, binding, Method::default(), &Job::default())?;
        Ok(Model { study, survey, unsliced: OnceLock::new() })
    }

    fn reject(&self, error: Diagnostic) -> Error {
        rejected(self.study.reject(error))
    }

    /// How the system will be used. It serializes to the JSON of `usecast analyze`.
    ///
    /// Where the chain does not fit, the figures are estimated. [`Analysis::estimated`] then says so, and a figure has
    /// its [`interval`](crate::Figure::interval) and is not [`known`](crate::Figure::known).
    pub fn analyze(&self) -> Result<Analysis, Error> {
        in_own_pool(|| self.survey.analyze(&self.study, Analysis::has_row)).map_err(rejected)
    }

    /// The same figures, estimated from so many simulated uses, and from 100 at least.
    pub fn estimate(&self, uses: u64, seed: u64) -> Result<Analysis, Error> {
        let Survey { machine, job, .. } = &self.survey;
        let simulation = in_own_pool(|| Simulation::new(machine, Effort::Uses(uses.max(Effort::FEWEST)), seed, job));
        let simulation = simulation.map_err(|error| self.reject(error))?;
        Ok(Analysis::of(machine, &simulation.frequencies(machine, Analysis::has_row)))
    }

    /// How many tests a target takes if `failures` are allowed, and what they will probably miss.
    pub fn plan(&self, reliability: Probability, confidence: Probability, failures: u64) -> Result<Outlook, Error> {
        Ok(Outlook::new(reliability, confidence, failures)?.with_usage(&self.analyze()?))
    }

    /// The tests of a strategy, in memory.
    pub fn tests(&self, strategy: &Strategy, seed: u64) -> Result<Vec<Test<'_>>, Error> {
        in_own_pool(|| {
            let generator = self.generator(strategy, seed)?;
            let mut source = generator.test_source().map_err(|error| self.reject(error))?;
            generator.numbers().map(|number| source.test(number).map_err(|error| self.reject(error))).collect()
        })
    }

    /// Streams them as the JSON Lines that `usecast emit`, `run` and `assess` read.
    pub fn write_suite(&self, strategy: &Strategy, seed: u64, mut out: impl Write) -> Result<(), Error> {
        let (generator, workers) = in_own_pool(|| (self.generator(strategy, seed), relay::workers()));
        let generator = &generator?;
        write_line(&mut out, &generator.header)?;
        // `out` may be bound to this thread, so the workers send their lines here.
        let (send, receive) = mpsc::sync_channel(workers);
        let (trailer, _) = std::thread::scope(|scope| {
            let making = job::spawn(scope, move || {
                generator.stream_batches(vec![Lines::default(); workers], |Lines(lines), _| {
                    let lines = std::mem::replace(lines, Vec::with_capacity(lines.len()));
                    send.send(lines).map_err(|_| Diagnostic::general("the output has failed"))
                })
            });
            let written = receive.into_iter().try_for_each(|lines| out.write_all(&lines));
            let made = job::join(making);
            written?;
            made.map_err(|error| self.reject(error))
        })?;
        Ok(write_line(&mut out, &trailer)?)
    }

    fn generator(&self, strategy: &Strategy, seed: u64) -> Result<Generator<'_>, Error> {
        let sampling = match strategy {
            Strategy::Random(tests) => SamplingPlan::Random(plan_of_count(*tests, 0, None)),
            Strategy::Planned(plan) => SamplingPlan::Random(plan_of_outlook(plan, false)),
            Strategy::MostLikely(count) => SamplingPlan::MostLikely { wanted: Wanted::Count(*count), by_flow: false },
            Strategy::Cover => SamplingPlan::Cover(Covering::of(Criterion::All)),
        };
        let request = Request { sampling, seed, through: None, shard: None };
        let Survey { machine, job, .. } = &self.survey;
        let generator =
            Generator::new(machine.whole(), self.chain()?, &request, job).map_err(|error| self.reject(error))?;
        if matches!(strategy, Strategy::Planned(_)) {
            generator.require_script().map_err(|error| self.reject(error))?;
        }
        Ok(generator)
    }

    /// The chain for making tests, if it fits.
    fn chain(&self) -> Result<Option<&Chain>, Error> {
        if !self.survey.machine.is_sliced() {
            return Ok(self.survey.chain.as_ref());
        }
        if self.unsliced.get().is_none() {
            _ = self.unsliced.set(self.survey.unsliced(&self.study, usize::MAX).map_err(rejected)?.own);
        }
        Ok(self.unsliced.get().and_then(Option::as_ref))
    }
}

/// Some tests in a row, as JSON Lines.
#[derive(Clone, Default)]
struct Lines(Vec<u8>);

impl Batch for Lines {
    fn absorb(&mut self, test: &Test) -> bool {
        write_test(&mut self.0, test);
        true
    }
}
