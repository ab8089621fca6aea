//! The traffic that a workload is expected to make.
//!
//! A user starts a round, waits for it, thinks, and starts the next. So by Little's law U users start U / (Z + R)
//! rounds a second, where Z is the mean think time and R the mean time of a round. The model does not know R.

use serde::Serialize;

use super::plan::{Load, Scale};

/// Times are in seconds. There are no rates where a round and its think time are both taken to last 0.
#[derive(Clone, Debug, Serialize)]
pub struct Forecast {
    pub name: String,
    pub users: u64,
    pub duration: f64,
    pub ramp_up: f64,
    pub start_delay: f64,
    pub think_time: f64,
    pub executions: Option<f64>,
    /// Once the ramp-up is over.
    pub executions_per_second: Option<f64>,
    pub steps: Vec<StepRate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepRate {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    pub setup: bool,
    pub per_execution: f64,
    pub per_second: Option<f64>,
}

impl Forecast {
    /// `response_time` is what a round, with its set-up, is taken to last.
    pub fn new(load: &Load, scale: &Scale, response_time: f64) -> Forecast {
        let (model, workload) = (&*load.machine.model, &load.workload);
        let (users, think_time) = (load.users(scale), load.think_time(scale));
        let [duration, ramp_up, start_delay] =
            [workload.duration, workload.ramp_up, workload.start_delay].map(|full| scale.seconds(&full));
        let rounds = Some(think_time + response_time).filter(|cycle| *cycle > 0.0).map(|cycle| users as f64 / cycle);
        let executions_per_second = rounds.map(|rounds| rounds * load.reached);
        let steps = load.steps.iter().map(|visits| {
            let step = &model.steps[visits.step];
            StepRate {
                use_case: model.flows[step.flow].name.clone(),
                actor: model.actors[step.actor].name.clone(),
                text: step.text.clone(),
                setup: !visits.timed,
                per_execution: visits.per_round / load.reached,
                per_second: rounds.map(|rounds| rounds * visits.per_round),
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
            executions: executions_per_second
                .map(|rate| (rate * (duration - ramp_up / 2.0)).max(users as f64 * load.reached)),
            executions_per_second,
            steps: steps.collect(),
        }
    }
}
