//! `plot`: one picture.

use std::path::PathBuf;

use serde::Serialize;

use super::options::{ClaimOptions, EstimateOptions, ModelOptions, RELIABILITY, horizon, positive};
use super::products::valid_products;
use super::{Error, Host, Outcome, with_threads};
use crate::analysis::{Measure, Sensitivity};
use crate::base::files;
use crate::estimate::Survey;
use crate::machine::Binding;
use crate::overwrite::{Overwrite, Successor};
use crate::plot::Picture;
use crate::report::pictures::{self, Over};
use crate::report::series::{self, Series};
use crate::report::{Message, Text, variability};
use crate::stats::Probability;
use crate::study::Study;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file; `tests` and `sequential` need none
    pub model: Option<PathBuf>,
    /// What to draw
    #[arg(long, value_name = "K", default_value = "usage")]
    pub kind: Kind,
    /// The file to write, ending in .svg or .png
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub overwrite: Overwrite,
    /// For `usage`: what the distribution is over
    #[arg(long, value_name = "WHAT", default_value = "step")]
    pub by: By,
    /// For `usage`: set only this profile beside it [default: every profile]
    #[arg(long, value_name = "PROFILE")]
    pub compare: Option<String>,
    /// For `length`: the longest use to draw [default: until 0.05% of uses are left]
    #[arg(long, value_name = "STEPS", value_parser = horizon)]
    pub horizon: Option<usize>,
    /// For `mass`: how many scenarios
    #[arg(long, value_name = "K", default_value_t = 1000, value_parser = positive::<usize>)]
    pub most_likely: usize,
    /// For `sensitivity`: the figure, as for `analyze --sensitivity`
    #[arg(long, value_name = "FIGURE", default_value = "length", conflicts_with = "uniform")]
    pub sensitivity: String,
    /// For `tests` and `sequential`: the target
    #[arg(long, value_name = "R", default_value = RELIABILITY)]
    pub reliability: Probability,
    #[command(flatten)]
    pub claim: ClaimOptions,
    /// Ignore all weights
    #[arg(long)]
    pub uniform: bool,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// The steady state of use after use
    Usage,
    /// The distribution of a use's length
    Length,
    /// Tests needed against reliability
    Tests,
    /// Where a sequential plan accepts, and where it continues
    Sequential,
    /// The part of all use that the most likely scenarios make up
    Mass,
    /// The flow with its effective probabilities
    Graph,
    /// Which weights and params move a figure most
    #[value(alias = "tornado")]
    Sensitivity,
    /// The variation points, variants and rules of a product line
    Variability,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum By {
    #[value(alias = "steps")]
    Step,
    #[value(alias = "use-cases")]
    UseCase,
    #[value(alias = "states")]
    State,
    Data,
}

#[derive(Serialize)]
pub struct Answer {
    pub written: PathBuf,
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        text.message(Message::Status(format!("wrote {}", self.written.display())));
        text
    }
}

pub fn plot(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let output = &request.output;
        let is_png = files::has_extension(output, "png");
        if !is_png && !files::has_extension(output, "svg") {
            return Err(Error::new(format!("the name `{}` must end in .svg or .png", output.display())));
        }
        request.overwrite.check(output, Successor::Other)?;
        let picture = draw(request, host)?;
        let bytes = if is_png { png(&picture)? } else { picture.svg().into() };
        files::write(output, bytes).map_err(Error::unwritable(output))?;
        Ok(Answer { written: output.clone() })
    })
}

#[cfg(feature = "png")]
fn png(picture: &Picture) -> Result<Vec<u8>, Error> {
    Ok(picture.png()?)
}

#[cfg(not(feature = "png"))]
fn png(_: &Picture) -> Result<Vec<u8>, Error> {
    Err(Error::with_help("this build lacks the feature `png`", "end the name in .svg"))
}

fn draw(request: &Request, host: &mut dyn Host) -> Result<Picture, Error> {
    let options = &request.options;
    let given = request.model.as_ref().map(|path| options.study(path, host)).transpose()?;
    let study = given.as_ref().ok_or_else(|| Error::new("this picture needs a model: give its .usage file"));
    let binding = Binding { uniform: request.uniform, ..options.binding() };
    let estimates = &request.estimates;
    match request.kind {
        Kind::Sequential => {
            let plan = request.claim.sequential(&request.reliability, 0)?;
            Ok(pictures::acceptance(&plan.reliability, &plan.confidence, plan.accept_at, 0, vec![])?)
        }
        Kind::Tests => {
            // The picture needs no model, but a wrong name in the options is still refused.
            if let Some(study) = &given {
                study.machine(&binding)?;
            }
            Ok(pictures::tests(&request.claim.fixed(&request.reliability)?)?)
        }
        Kind::Variability => {
            let study = study?;
            if binding.product.is_some() {
                study.machine(&binding)?;
            }
            Ok(variability::picture(&study.model.name, &valid_products(study)?)?)
        }
        Kind::Graph => {
            let study = study?;
            Ok(pictures::graph(study, &estimates.survey(study, &binding, options, host)?)?)
        }
        Kind::Length => {
            let study = study?;
            let survey = estimates.survey(study, &binding, options, host)?;
            let measured = survey.measure(study, |_| false)?;
            Ok(pictures::length(&study.model.name, &measured.lengths(request.horizon)?, measured.frequencies.mean)?)
        }
        Kind::Mass => {
            let study = study?;
            // No probability of a scenario is an estimate, so there is no note that says so.
            let survey = Survey::new(study, &binding, estimates.method(), &options.job(host))?;
            host.model_warnings(study, &survey.warnings);
            let scenarios = request.most_likely.min(survey.job.max_tests);
            let ranking = survey.unsliced(study, usize::MAX)?.ranking(scenarios, &survey.job);
            Ok(pictures::mass(&study.model.name, &ranking.map_err(|error| study.reject(error))?)?)
        }
        Kind::Sensitivity => {
            let study = study?;
            let measure = Measure::find(&study.model, &request.sensitivity)?;
            let survey = estimates.solved("sensitivity", study, &binding, options, host)?;
            let measured = survey.measure(study, |_| false)?;
            let usage = measured.usage().ok_or_else(|| Error::new("sensitivity cannot be estimated"))?;
            Ok(pictures::tornado(&Sensitivity::new(&survey.machine, study.sources(), usage, &measure)?)?)
        }
        Kind::Usage => {
            let study = study?;
            usage(request, study, &estimates.survey(study, &binding, options, host)?)
        }
    }
}

fn usage(request: &Request, study: &Study, survey: &Survey) -> Result<Picture, Error> {
    let lacks = |what: &str| Error::new(format!("no use of this model has {what}, so there is nothing to draw"));
    let over = match request.by {
        By::Step => Over::Steps,
        By::UseCase => Over::UseCases,
        By::State => Over::States,
        By::Data => {
            let data = survey.data(study)?;
            if data.is_empty() {
                return Err(lacks("any `data`"));
            }
            return Ok(pictures::data(&study.model.name, &data)?);
        }
    };
    let analysis = survey.analyze(study, |_| false)?;
    if over == Over::States && analysis.states.is_empty() {
        return Err(lacks("a `state`"));
    }
    let mut all = vec![Series { name: series::name(&survey.machine), analysis }];
    match &request.compare {
        Some(profile) => {
            let binding = Binding { profile: Some(profile.clone()), ..request.options.binding() };
            all.push(Series::beside(study, survey, &binding)?);
        }
        None => all.extend(series::of_profiles(study, survey)?),
    }
    Ok(pictures::usage(&all, over)?)
}
