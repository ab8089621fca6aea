//! The traffic that a workload is expected to make.
//!
//! A user starts a round, waits for it, thinks, and starts the next. So by Little's law U users start U / (Z + R)
//! rounds a second, where Z is the mean think time and R the mean time of a round. The model does not know R.

use serde::Serialize;

use super::limits::{Limit, needed};
use super::plan::{Load, Scale};
use crate::analysis::{Estimated, Figure, keyed};
use crate::stats::Probability;

/// Times are in seconds. There are no rates where a round and its think time are both taken to last 0.
#[derive(Clone, Debug, Serialize)]
pub struct Forecast {
    pub name: String,
    pub users: u64,
    pub duration: f64,
    pub ramp_up: f64,
    pub start_delay: f64,
    pub think_time: f64,
    #[serde(flatten, serialize_with = "keyed::executions")]
    pub executions: Option<Figure>,
    /// Once the ramp-up is over.
    #[serde(flatten, serialize_with = "keyed::executions_per_second")]
    pub executions_per_second: Option<Figure>,
    pub steps: Vec<StepRate>,
    /// One for each share below 100%.
    pub needs: Vec<Need>,
    /// Whether every state of the workload was checked for errors.
    pub checked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
}

/// The executions that it takes to show a share, if none misses it.
#[derive(Clone, Debug, Serialize)]
pub struct Need {
    #[serde(flatten)]
    pub limit: Limit,
    pub executions: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepRate {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    pub setup: bool,
    #[serde(flatten, serialize_with = "keyed::per_execution")]
    pub per_execution: Figure,
    #[serde(flatten, serialize_with = "keyed::per_second")]
    pub per_second: Option<Figure>,
}

impl Forecast {
    /// `response_time` is what a round, with its set-up, is taken to last.
    pub fn new(load: &Load, scale: &Scale, response_time: f64, confidence: &Probability) -> Forecast {
        let model = &*load.machine.model;
        let users = load.users(scale);
        let think_time = load.think_time(scale);
        let duration = scale.seconds(&load.workload.duration);
        let ramp_up = scale.seconds(&load.workload.ramp_up);
        let start_delay = scale.seconds(&load.workload.start_delay);
        let cycle = think_time + response_time;
        let rounds_per_second = (cycle > 0.0).then(|| users as f64 / cycle);
        let executions_per_second = rounds_per_second.map(|rounds| load.reached.map(|reached| rounds * reached));
        let steps = load.steps.iter().map(|visits| {
            let step = &model.steps[visits.step];
            StepRate {
                use_case: model.flows[step.flow].name.clone(),
                actor: model.actors[step.actor].name.clone(),
                text: step.text.clone(),
                setup: !visits.timed,
                per_execution: visits.per_execution,
                per_second: rounds_per_second.map(|rounds| visits.per_round.map(|times| rounds * times)),
            }
        });
        Forecast {
            name: load.name.clone(),
            users,
            duration,
            ramp_up,
            start_delay,
            think_time,
            // Every user starts one round, however long it then thinks.
            executions: rounds_per_second.map(|rate| {
                load.reached.map(|reached| reached * (rate * (duration - ramp_up / 2.0)).max(users as f64))
            }),
            executions_per_second,
            steps: steps.collect(),
            needs: needs(load, confidence),
            checked: load.is_checked(),
            estimated: load.estimated(),
        }
    }

    /// The shares that the workload is too small to show.
    pub fn out_of_reach(&self) -> impl Iterator<Item = &Need> {
        self.needs
            .iter()
            .filter(|need| self.executions.is_some_and(|expected| expected.estimate().round() < need.executions as f64))
    }
}

fn needs(load: &Load, confidence: &Probability) -> Vec<Need> {
    let mut needs = Vec::new();
    let share = &load.workload.dependability;
    if let Some(executions) = needed(share, 0, confidence) {
        needs.push(Need { limit: Limit::dependability(share), executions });
    }
    for limit in &load.workload.limits {
        let Some(mut executions) = limit.share.and_then(|share| needed(&share, 0, confidence)) else { continue };
        let steps = load.timed_steps().filter(|visits| limit.steps.contains(&visits.step));
        // Of an estimate the lower end counts, so that the executions are enough.
        let per_execution: f64 = steps.map(|visits| visits.per_execution.bounds()[0]).sum();
        if per_execution > 0.0 {
            // The solver's rounding must not add an execution.
            executions = (executions as f64 / per_execution - 1e-6).ceil() as u64;
        }
        needs.push(Need { limit: Limit::on_time(&load.machine.model, limit), executions });
    }
    needs
}
