//! Other weights than were tested, for which a claim is wanted.

use std::path::Path;

use super::model::ModelOptions;
use crate::assess::{Assessment, Reweighed, Weighed};
use crate::base::display::shell_word;
use crate::base::job::Job;
use crate::commands::{Error, Host};
use crate::syntax::name_key;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Other weights")]
pub struct OtherWeights {
    /// Make the claim for this profile, from results that were drawn otherwise. The model must be among the files
    #[arg(long, value_name = "NAME")]
    pub for_profile: Option<String>,
    /// Likewise for the population, from results of one profile
    #[arg(long, conflicts_with = "for_profile")]
    pub for_population: bool,
    /// Likewise for another value of a param; may be repeated
    #[arg(long, value_name = "PARAM=VALUE")]
    pub for_set: Vec<String>,
}

impl OtherWeights {
    /// There is none unless one is asked for. `model` is known to be the one that was tested.
    pub fn claim(
        &self,
        tested: &Assessment,
        model: Option<&Path>,
        job: &Job,
        host: &dyn Host,
    ) -> Result<Option<Reweighed>, Error> {
        if self.for_profile.is_none() && !self.for_population && self.for_set.is_empty() {
            return Ok(None);
        }
        let path = model.ok_or_else(|| {
            Error::with_help("a claim for other weights needs the model", "add its .usage file to the files")
        })?;
        if let Some(about) = &tested.headline.about {
            return Err(Error::with_help(
                format!("a claim about {about} does not carry over, since other weights mix those uses otherwise"),
                "draw such a sample under the new weights, with `--profile` or `--set`",
            ));
        }
        let old = ModelOptions::default().like(&tested.model);
        let new = self.applied_to(&old);
        let studies = [old.study(path, host)?, new.study(path, host)?];
        let machines = [studies[0].machine(&old.binding())?, studies[1].machine(&new.binding())?];
        let [old, new] = [0, 1].map(|side| Weighed { study: &studies[side], machine: &machines[side] });
        Ok(Some(Reweighed::new(&tested.headline, old, new, job)?))
    }

    /// These options, as a shell would take them.
    pub fn arguments(&self) -> Vec<String> {
        let profile = self.for_profile.iter().map(|name| format!("--for-profile {}", shell_word(name)));
        let settings = self.for_set.iter().map(|setting| format!("--for-set {}", shell_word(setting)));
        profile.chain(self.for_population.then(|| "--for-population".into())).chain(settings).collect()
    }

    /// What is not named stays as it was tested.
    fn applied_to(&self, tested: &ModelOptions) -> ModelOptions {
        let param = |setting: &str| name_key(setting.split('=').next().unwrap_or_default().trim());
        let mut settings = tested.settings.clone();
        settings.retain(|old| self.for_set.iter().all(|new| param(new) != param(old)));
        settings.extend(self.for_set.iter().cloned());
        let profile = self.for_profile.clone().or(tested.profile.clone()).filter(|_| !self.for_population);
        ModelOptions { profile, settings, ..tested.clone() }
    }
}
