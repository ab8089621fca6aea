//! `generate`: a model in, a suite out.

use std::path::PathBuf;

use serde::Serialize;

use super::options::{ModelOptions, SampleOptions, SuiteOutput, chain_for, positive, refuse_overwrite};
use super::products::require_product_line;
use super::{Error, Host, Outcome, with_threads};
use crate::base::display::{list, time_span};
use crate::base::job::Job;
use crate::chain::OwnChoices;
use crate::emit::Pages;
use crate::report::Text;
use crate::sample::family::{FamilyRequest, FamilySuite};
use crate::sample::{self, Covering, Criterion, Generator, SamplingPlan, Wanted};
use crate::stats::{Probability, ProbabilityError};
use crate::study::Study;
use crate::suite::Trailer;

#[derive(clap::Args, Clone, Debug)]
#[command(group = clap::ArgGroup::new("strategy").required(true).args(STRATEGIES))]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    #[command(flatten)]
    pub sample: SampleOptions,
    /// The K most likely scenarios
    #[arg(long, value_name = "K", value_parser = positive::<usize>)]
    pub most_likely: Option<usize>,
    /// The most likely scenarios that together make up this part of all use
    #[arg(long, value_name = "P", value_parser = mass)]
    pub mass: Option<f64>,
    /// A short suite that takes all of something
    #[arg(long, value_name = "WHAT", num_args = 0..=1, default_missing_value = "all", conflicts_with = "through")]
    pub cover: Option<Criterion>,
    /// The steps that each test of --cover may have
    #[arg(long, value_name = "N", value_parser = positive::<usize>)]
    #[arg(conflicts_with_all = ["random", "reliability", "mtbf", "most_likely", "mass"])]
    pub max_length: Option<usize>,
    /// What is ranked: scenarios with their data, or flows of steps summed over it
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["random", "reliability", "mtbf", "cover"])]
    pub by: Option<By>,
    /// Tests for a whole product line, which keep their variation points until `emit --product`
    #[arg(long, conflicts_with_all = ["product", "shard"])]
    pub family: bool,
    /// Refuse a --mass that takes more tests
    #[arg(long, value_name = "N", default_value_t = Job::MAX_TESTS, value_parser = positive::<usize>)]
    pub max_tests: usize,
    #[command(flatten)]
    pub output: SuiteOutput,
    #[command(flatten)]
    pub options: ModelOptions,
}

const STRATEGIES: [&str; 6] = ["random", "reliability", "mtbf", "most_likely", "mass", "cover"];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum By {
    Scenario,
    Flow,
}

fn mass(text: &str) -> Result<f64, ProbabilityError> {
    match text.parse::<Probability>() {
        Err(ProbabilityError::Certain) => Ok(1.0),
        read => read.map(|mass| mass.value()),
    }
}

/// The tests themselves have gone to the output.
#[derive(Serialize)]
pub struct Answer {
    pub seed: u64,
    pub trailer: Trailer,
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        Text::default()
    }
}

pub fn generate(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        request.output.format()?;
        let sampling = sampling(request)?;
        let study = request.options.study(&request.model, host)?;
        refuse_overwrite(request.output.output.as_deref(), study.inputs())?;
        let wanted = request.sample.request(sampling, &study.model)?;
        let trailer = if request.family {
            for_family(request, &study, &wanted, host)?
        } else {
            for_product(request, &study, &wanted, host).map_err(|error| error.within(&study))?
        };
        Ok(Answer { seed: wanted.seed, trailer })
    })
}

fn sampling(request: &Request) -> Result<SamplingPlan, Error> {
    if let Some(random) = request.sample.sampling()? {
        return Ok(random);
    }
    if request.most_likely.is_some_and(|count| count > request.max_tests) {
        return Err(Error::new("--most-likely asks for more tests than --max-tests allows; raise that too"));
    }
    if let Some(wanted) = request.most_likely.map(Wanted::Count).or(request.mass.map(Wanted::Mass)) {
        return Ok(SamplingPlan::MostLikely { wanted, by_flow: request.by == Some(By::Flow) });
    }
    let criterion = request.cover.unwrap_or(Criterion::All);
    Ok(SamplingPlan::Cover(Covering { criterion, max_length: request.max_length }))
}

fn for_product(
    request: &Request,
    study: &Study,
    wanted: &sample::Request,
    host: &mut dyn Host,
) -> Result<Trailer, Error> {
    let machine = study.machine(&request.options.binding())?;
    let chain = chain_for(wanted, &request.options, study, &machine, host)?;
    let job = Job { max_tests: request.max_tests, ..request.options.job(host) };
    let generator = Generator::new(&machine, chain.as_ref(), wanted, &job)?;
    if request.sample.aim().is_some() {
        generator.require_script()?;
    }
    let mut emitter = request.output.open(&generator.header, host)?;
    request.sample.announce(wanted, host);
    let (trailer, mut own_choices) = generator.stream_batches(Pages::for_workers(&*emitter), |pages, kept| {
        pages.hand_to(&mut *emitter, kept).map(drop).map_err(Error::from)
    })?;
    request.output.finish(emitter, &trailer, host)?;
    if let Some(cost) = trailer.cost.filter(|_| request.output.output.is_some()) {
        host.status(format!("their test time is {}", time_span(cost)));
    }
    for note in &generator.notes {
        host.note(note);
    }
    own_choices.choices.extend(generator.own_choices.choices);
    if let Some(places) = places_of(&own_choices, study) {
        host.warn(format!(
            "the system makes choices of its own ({places}): \
            a saved test is inconclusive when it chooses otherwise, and `usecast run` follows it"
        ));
    }
    Ok(trailer)
}

/// Where the first of the system's own choices stand, if it has any.
pub(super) fn places_of(own_choices: &OwnChoices, study: &Study) -> Option<String> {
    let lines = own_choices.lines(&study.model);
    if lines.is_empty() {
        return None;
    }
    Some(list(lines.into_iter().take(8).map(|line| study.sources().place(line)), "and"))
}

fn for_family(
    request: &Request,
    study: &Study,
    wanted: &sample::Request,
    host: &mut dyn Host,
) -> Result<Trailer, Error> {
    require_product_line(study)?;
    let strategy = family_strategy(&wanted.sampling)?;
    let job = request.options.job(host);
    let binding = request.options.binding();
    let suite = FamilySuite::new(study, &binding, strategy, wanted.through.clone(), wanted.seed, &job)?;
    host.model_warnings(study, &suite.warnings);
    let mut emitter = request.output.open(&suite.header, host)?;
    let trailer = suite.stream(|test| emitter.test(test).map_err(Error::from)).map_err(|error| error.within(study))?;
    request.output.finish(emitter, &trailer, host)?;
    for note in &suite.notes {
        host.note(note);
    }
    request.sample.announce(wanted, host);
    Ok(trailer)
}

fn family_strategy(sampling: &SamplingPlan) -> Result<FamilyRequest, Error> {
    match sampling {
        SamplingPlan::Random(plan) if !plan.is_for_claim() => Ok(FamilyRequest::Random(plan.tests)),
        SamplingPlan::MostLikely { wanted: Wanted::Count(tests), by_flow } => {
            Ok(FamilyRequest::MostLikely { tests: *tests, by_flow: *by_flow })
        }
        SamplingPlan::Cover(Covering { max_length: Some(_), .. }) => Err(Error::with_help(
            "a family test has another length in each product, so --max-length cannot hold it",
            "leave it out, or give --product in place of --family",
        )),
        SamplingPlan::Cover(Covering { criterion, .. }) if *criterion != Criterion::Arcs => {
            Ok(FamilyRequest::Cover(*criterion))
        }
        SamplingPlan::MostLikely { .. } | SamplingPlan::Cover(_) => Err(Error::with_help(
            "each product has its own chain, so a family has no mass and no arcs",
            "use --most-likely or --cover, or give --product in place of --family",
        )),
        SamplingPlan::Random(_)
        | SamplingPlan::Conditional(..)
        | SamplingPlan::Examples(_)
        | SamplingPlan::Stratified(..) => Err(Error::with_help(
            "family tests are no random sample, so they cannot show a reliability",
            "a claim is about one product; give --product in place of --family",
        )),
    }
}
