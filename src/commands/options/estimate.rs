//! Whether figures are solved or estimated, and from how many uses.

use super::ModelOptions;
use super::values::positive;
use crate::commands::{Error, Host};
use crate::estimate::{Effort, Method, Solving, Survey};
use crate::machine::Binding;
use crate::study::Study;

const TOO_LARGE: &str = "the chain of this model does not fit (--max-states), so the figures are estimated; \
    `usecast check --explain-size` tells what makes it large";

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Estimates")]
pub struct EstimateOptions {
    /// Refuse a model whose chain does not fit, and estimate nothing
    #[arg(long, conflicts_with_all = ["estimate", "uses"])]
    pub exact: bool,
    /// Estimate the figures from simulated uses, even if the chain would fit
    #[arg(long)]
    pub estimate: bool,
    /// How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    #[arg(long, value_name = "N", value_parser = uses)]
    pub uses: Option<u64>,
    /// The seed of the simulated uses, and of the concrete data in a report's tests
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
}

pub(crate) fn uses(text: &str) -> Result<u64, &'static str> {
    match positive(text)? {
        ..Effort::FEWEST => Err("an estimate needs 100 uses at least"),
        uses @ ..=10_000_000_000 => Ok(uses),
        _ => Err("an estimate may have 10,000,000,000 uses at most"),
    }
}

impl EstimateOptions {
    pub fn method(&self) -> Method {
        let solving = match (self.exact, self.estimate) {
            (true, _) => Solving::Always,
            (_, true) => Solving::Never,
            _ => Solving::WhereItFits,
        };
        Method { solving, effort: self.uses.map_or(Effort::FULL, Effort::Uses), seed: self.seed }
    }

    /// These options, as a shell would take them.
    pub fn arguments(&self) -> Vec<String> {
        let words = [
            self.exact.then(|| "--exact".into()),
            self.estimate.then(|| "--estimate".into()),
            self.uses.map(|uses| format!("--uses {uses}")),
            (self.seed != 0).then(|| format!("--seed {}", self.seed)),
        ];
        words.into_iter().flatten().collect()
    }

    /// Builds the chain if it fits, and tells of the warnings.
    pub fn survey(
        &self,
        study: &Study,
        binding: &Binding,
        options: &ModelOptions,
        host: &mut dyn Host,
    ) -> Result<Survey, Error> {
        let survey = Survey::new(study, binding, self.method(), &options.job(host))?;
        host.model_warnings(study, &survey.warnings);
        if survey.chain.is_none() && !self.estimate {
            host.note(TOO_LARGE);
        }
        Ok(survey)
    }

    /// Likewise for work that cannot be estimated. `what` is its name.
    pub fn solved(
        &self,
        what: &str,
        study: &Study,
        binding: &Binding,
        options: &ModelOptions,
        host: &mut dyn Host,
    ) -> Result<Survey, Error> {
        if self.estimate {
            return Err(Error::with_help(format!("{what} cannot be estimated"), "leave out --estimate"));
        }
        let mut survey = Survey::new(study, binding, self.method(), &options.job(host))?;
        host.model_warnings(study, &survey.warnings);
        if survey.chain.is_none() {
            return Err(Error::with_help(
                format!("{what} cannot be estimated, and the chain of this model does not fit (--max-states)"),
                "raise the limit, or see what `usecast check --explain-size` says of the model",
            ));
        }
        survey.method.solving = Solving::Always;
        Ok(survey)
    }
}
