//! `usecast plot`.

use std::path::PathBuf;

use super::console::{Console, Failure};
use super::options::{ClaimOptions, Compiled, ModelOptions, positive};
use super::{Outcome, Status, analyze};
use crate::analysis::{self, Analysis, LengthDistribution, Measure, Sensitivity, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::machine::Binding;
use crate::overwrite::{Overwrite, Successor};
use crate::plot::Picture;
use crate::report::pictures::{self, Over};
use crate::sample::{Ranking, Wanted};
use crate::stats::Probability;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast plot atm.usage --kind graph -o flow.svg\n  usecast plot car.usage --kind usage --by state -o states.png"
)]
pub struct Args {
    /// The .usage file; `tests` and `sequential` need none
    model: Option<PathBuf>,
    /// What to draw
    #[arg(long, value_name = "K", default_value = "usage")]
    kind: Kind,
    /// The file to write, ending in .svg or .png
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    overwrite: Overwrite,
    /// For `usage`: what the distribution is over
    #[arg(long, value_name = "WHAT", default_value = "step")]
    by: By,
    /// For `usage`: set only this profile beside it [default: every profile]
    #[arg(long, value_name = "PROFILE")]
    compare: Option<String>,
    /// For `length`: the longest use to draw [default: until 0.05% of uses are left]
    #[arg(long, value_name = "STEPS", value_parser = analyze::horizon)]
    horizon: Option<usize>,
    /// For `mass`: how many scenarios
    #[arg(long, value_name = "K", default_value_t = 1000, value_parser = positive::<usize>)]
    most_likely: usize,
    /// For `sensitivity`: the figure, as for `analyze --sensitivity`
    #[arg(long, value_name = "FIGURE", default_value = "length", conflicts_with = "uniform")]
    sensitivity: String,
    /// For `tests` and `sequential`: the target
    #[arg(long, value_name = "R", default_value = "99.9%")]
    reliability: Probability,
    #[command(flatten)]
    claim: ClaimOptions,
    /// Ignore all weights
    #[arg(long)]
    uniform: bool,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// The steady state of use after use
    Usage,
    /// The exact distribution of a use's length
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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    #[value(alias = "steps")]
    Step,
    #[value(alias = "use-cases")]
    UseCase,
    #[value(alias = "states")]
    State,
    Data,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let extension = self.output.extension().map(|extension| extension.to_ascii_lowercase());
        let as_png = match extension.as_ref().and_then(|extension| extension.to_str()) {
            Some("svg") => false,
            Some("png") => true,
            _ => return Err(Failure::new(format!("the name `{}` must end in .svg or .png", self.output.display()))),
        };
        self.overwrite.check(&self.output, Successor::Other)?;
        let picture = self.draw(console)?;
        let bytes = if as_png { picture.png().map_err(Diagnostic::from)? } else { picture.svg().into() };
        files::write(&self.output, bytes).map_err(Failure::file("write", &self.output))?;
        console.hide_progress();
        console.tell(format!("wrote {}", self.output.display()));
        Ok(Status::Done)
    }

    fn draw(&self, console: &Console) -> Result<Picture, Failure> {
        let study = self.model.as_ref().map(|path| self.options.study(path)).transpose()?;
        let binding = Binding { uniform: self.uniform, ..self.options.binding() };
        let study = match (self.kind, study) {
            (Kind::Sequential, _) => {
                let plan = self.claim.sequential(&self.reliability, self.claim.failures.unwrap_or(0))?;
                return Ok(pictures::acceptance(&plan.reliability, &plan.confidence, plan.accept_at, 0, vec![])
                    .map_err(Diagnostic::from)?);
            }
            (Kind::Tests, study) => {
                study.map(|study| study.machine(&binding)).transpose()?;
                return Ok(pictures::tests(&self.claim.outlook(&self.reliability)?).map_err(Diagnostic::from)?);
            }
            (Kind::Variability, Some(study)) => {
                binding.product.iter().try_for_each(|_| study.machine(&binding).map(drop))?;
                let picture = crate::report::variability::picture(&study.model.name, &super::products::space(&study)?);
                return Ok(picture.map_err(Diagnostic::from)?);
            }
            (_, study) => study.ok_or_else(|| Failure::new("this picture needs a model: give its .usage file"))?,
        };
        let Compiled { study, machine, chain, job, .. } = &self.options.compile(study, &binding, console)?;
        let (name, usage) = (&study.model.name, || Usage::solve(chain, |_| false, job));
        let lacks = |what: &str| Failure::new(format!("no use of this model has {what}, so there is nothing to draw"));
        let picture = match (self.kind, self.by) {
            (Kind::Graph, _) => return Ok(pictures::graph(study, &binding, job)?),
            (Kind::Length, _) => {
                pictures::length(name, &LengthDistribution::new(chain, self.horizon, job)?, usage()?.mean)
            }
            (Kind::Mass, _) => pictures::mass(
                name,
                &Ranking::new(chain, Wanted::Count(self.most_likely.min(job.max_tests)), false, job)?,
            ),
            (Kind::Sensitivity, _) => pictures::tornado(&Sensitivity::new(
                machine,
                study.sources(),
                &usage()?,
                &Measure::find(&study.model, &self.sensitivity)?,
            )?),
            (_, By::Data) => pictures::data(
                name,
                &Some(analysis::steady_state(machine, job)?)
                    .filter(|data| !data.is_empty())
                    .ok_or_else(|| lacks("any `data`"))?,
            ),
            (_, by) => {
                let analysis = Analysis::new(machine, &usage()?);
                let over = match by {
                    By::State if analysis.states.is_empty() => return Err(lacks("a `state`")),
                    By::State => Over::States,
                    By::UseCase => Over::UseCases,
                    _ => Over::Steps,
                };
                let others = match &self.compare {
                    Some(profile) => vec![pictures::series(
                        study,
                        &Binding { profile: Some(profile.clone()), ..self.options.binding() },
                        job,
                    )?],
                    None => pictures::profiles(study, &binding, job)?,
                };
                pictures::usage(
                    &[(pictures::series_name(machine), analysis)].into_iter().chain(others).collect::<Vec<_>>(),
                    over,
                )
            }
        };
        Ok(picture.map_err(Diagnostic::from)?)
    }
}
