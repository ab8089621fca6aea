//! What a model is bound to, and the limits of the work on it.

use std::path::Path;

use super::values::positive;
use crate::base::display::shell_word;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::commands::{Error, Host};
use crate::machine::{Binding, Machine};
use crate::study::{Compiled, Diagnostics, Study};
use crate::suite::Origin;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Use this profile alone, not the population
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// The product of a product line: its name, or its variants with commas between
    #[arg(long, value_name = "NAME")]
    pub product: Option<String>,
    /// Give a param another value; may be repeated
    #[arg(long = "set", value_name = "PARAM=VALUE")]
    pub settings: Vec<String>,
    /// Build no chain with more states
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STATES, value_parser = positive::<usize>)]
    pub max_states: usize,
    /// Refuse a test, or a simulated use, with more steps
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STEPS, value_parser = positive::<usize>)]
    pub max_steps: usize,
    /// What a model with no `model` line was called when its tests were made. Its file may have been renamed since.
    #[arg(skip)]
    pub name: Option<String>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        ModelOptions {
            profile: None,
            product: None,
            settings: vec![],
            max_states: Job::MAX_STATES,
            max_steps: Job::MAX_STEPS,
            name: None,
        }
    }
}

impl ModelOptions {
    /// The options that a suite was made with, under these limits.
    pub fn like(&self, origin: &Origin) -> ModelOptions {
        ModelOptions {
            profile: origin.profile.clone(),
            product: origin.product.clone(),
            settings: origin.settings.iter().map(|(param, value)| format!("{param}={value}")).collect(),
            name: Some(origin.name.clone()),
            ..self.clone()
        }
    }

    /// These options or, if they bind nothing, those that a suite was made with.
    pub fn or_like(&self, origin: Option<&Origin>) -> ModelOptions {
        match origin {
            Some(origin) if self.binds() => ModelOptions { name: Some(origin.name.clone()), ..self.clone() },
            Some(origin) => self.like(origin),
            None => self.clone(),
        }
    }

    /// Whether any option changes what the model means.
    pub fn binds(&self) -> bool {
        self.profile.is_some() || self.product.is_some() || !self.settings.is_empty()
    }

    pub fn study(&self, path: &Path, host: &dyn Host) -> Result<Study, Diagnostics> {
        let mut document = host.document(path)?;
        if let Some(name) = &self.name {
            document.stem = name.clone();
        }
        Study::with_settings(document, &self.settings)
    }

    pub fn binding(&self) -> Binding {
        Binding { profile: self.profile.clone(), product: self.product.clone(), ..Binding::default() }
    }

    pub fn job(&self, host: &dyn Host) -> Job {
        Job { max_states: self.max_states, max_steps: self.max_steps, progress: host.progress(), ..Job::default() }
    }

    /// Builds the chain, and tells of the warnings.
    pub fn compile(&self, study: &Study, binding: &Binding, host: &mut dyn Host) -> Result<Compiled, Error> {
        let compiled = study.compile(binding, &self.job(host))?;
        host.model_warnings(study, &compiled.warnings);
        Ok(compiled)
    }

    /// Builds the chain if it is small, and tells of the warnings. Random tests need no chain.
    pub fn explore(&self, study: &Study, machine: &Machine, host: &mut dyn Host) -> Result<Option<Chain>, Error> {
        let job = self.job(host);
        let quick = Job { max_states: job.max_states.min(Job::QUICK_STATE_LIMIT), ..job };
        let explored = study.chain_within_limit(machine, &Chain::worth_trying(machine, &quick))?;
        let (chain, findings) = explored.unzip();
        host.model_warnings(study, &study.warnings(machine, findings.as_ref()));
        Ok(chain)
    }

    /// The limits that are not the usual ones, as a shell would take them.
    pub fn limits(&self) -> Vec<String> {
        let limits = [("states", self.max_states, Job::MAX_STATES), ("steps", self.max_steps, Job::MAX_STEPS)];
        let given = limits.into_iter().filter(|(_, limit, usual)| limit != usual);
        given.map(|(of, limit, _)| format!("--max-{of} {limit}")).collect()
    }

    /// The model and these options, as a shell would take them.
    pub fn arguments(&self, model: &Path) -> String {
        let mut words = vec![shell_word(&model.display().to_string())];
        if let Some(profile) = &self.profile {
            words.push(format!("--profile {}", shell_word(profile)));
        }
        if let Some(product) = &self.product {
            words.push(format!("--product {}", shell_word(product)));
        }
        for setting in &self.settings {
            words.push(format!("--set {}", shell_word(setting)));
        }
        if self.max_steps != Job::MAX_STEPS {
            words.push(format!("--max-steps {}", self.max_steps));
        }
        words.join(" ")
    }
}
