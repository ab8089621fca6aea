//! The usage of one model under several bindings, to be set side by side.

use crate::analysis::Analysis;
use crate::base::job::Job;
use crate::estimate::{Method, Survey};
use crate::machine::{Binding, Machine};
use crate::study::{Diagnostics, Study};

/// The profiles that one picture sets side by side.
const MAX_PROFILES: usize = 6;

pub struct Series {
    pub name: String,
    pub analysis: Analysis,
}

impl Series {
    /// The steady state under another binding than a survey's, found in the same way and without occurrence.
    pub fn beside(study: &Study, survey: &Survey, binding: &Binding) -> Result<Series, Diagnostics> {
        Series::by(survey.method, study, binding, &survey.job)
    }

    fn by(method: Method, study: &Study, binding: &Binding, job: &Job) -> Result<Series, Diagnostics> {
        let other = Survey::new(study, binding, method, job)?;
        Ok(Series { name: name(&other.machine), analysis: other.analyze(study, |_| false)? })
    }
}

/// What a binding's usage is called beside others.
pub fn name(machine: &Machine) -> String {
    let name = match (machine.profile_name(), machine.bound_profiles[0].profile) {
        (Some(profile), _) => profile,
        (None, Some(_)) => "Population",
        (None, None) => "As modelled",
    };
    if machine.binding.uniform { format!("{name}, uniform") } else { name.into() }
}

/// One for each profile, unless the binding names one.
pub fn of_profiles(study: &Study, survey: &Survey) -> Result<Vec<Series>, Diagnostics> {
    let binding = &survey.machine.binding;
    if binding.profile.is_some() {
        return Ok(vec![]);
    }
    let mut series = Vec::new();
    for profile in study.model.profiles.iter().take(MAX_PROFILES) {
        let binding = Binding { profile: Some(profile.name.clone()), traced: false, ..binding.clone() };
        // They only go into a picture.
        series.push(Series::by(survey.method.rough(), study, &binding, &survey.job)?);
    }
    Ok(series)
}
