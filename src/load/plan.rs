//! The workloads of a model, bound, explored and scaled. Scripts and arbiters both start from this.

use std::collections::HashSet;

use num_rational::BigRational;
use num_traits::{One, ToPrimitive};
use serde::{Serialize, Serializer};

use super::rounds::Rounds;
use super::simulated::Simulated;
use crate::analysis::{Estimated, Figure, Usage};
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::base::number::{self, Number, to_f64};
use crate::estimate::{Method, Solving, Survey};
use crate::machine::{Binding, Machine, Mark};
use crate::model::{Distribution, Model, StepId, ThinkTime, Workload};
use crate::study::{Diagnostics, Study};

/// How far a rehearsal shrinks the users, and the times of the schedule. Limits on response times never shrink.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scale {
    #[serde(rename = "scale", serialize_with = "as_float")]
    pub users: Number,
    #[serde(rename = "time_scale", serialize_with = "as_float")]
    pub time: Number,
}

fn as_float<S: Serializer>(number: &Number, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(to_f64(number))
}

impl Scale {
    pub const FULL: Scale = Scale { users: Number::ONE, time: Number::ONE };

    /// Reads `0.01`, `1%` or `1/60`. It is a value parser of the command line too.
    pub fn factor(text: &str) -> Result<Number, String> {
        match number::parse(text).or_else(|| text.parse().ok()) {
            Some(factor) if factor > 0.into() && factor <= Number::one() => Ok(factor),
            _ => Err("write a part above 0 and up to 1, such as 0.1, 10% or 1/60".into()),
        }
    }

    pub fn is_rehearsal(&self) -> bool {
        *self != Self::FULL
    }

    /// Such as `2% of the users and 0.3% of the time`.
    pub fn describe(&self) -> String {
        let part = |factor: &Number| match number::show(factor) {
            fraction if fraction.contains('/') => fraction,
            _ => number::show_percent(factor),
        };
        format!("{} of the users and {} of the time", part(&self.users), part(&self.time))
    }

    pub(super) fn seconds(&self, full: &Number) -> f64 {
        (exact(full) * exact(&self.time)).to_f64().unwrap_or_default()
    }
}

/// A number that no product overflows.
pub(super) fn exact(number: &Number) -> BigRational {
    BigRational::new((*number.numer()).into(), (*number.denom()).into())
}

pub struct Plan {
    pub loads: Vec<Load>,
    /// For the places that a script names.
    pub(super) sources: Sources,
}

/// One workload. A use of its chain is a round: the set-up, and then one execution.
pub struct Load {
    pub name: String,
    pub workload: Workload,
    pub machine: Machine,
    /// There is none if it does not fit.
    pub(super) rounds: Option<Rounds>,
    /// Whether that chain leaves out data which a script must show.
    pub(super) is_sliced: bool,
    simulated: Option<Simulated>,
    /// Of what the records cannot show: the model, the set-up and the think time. Limits may change after a run.
    pub digest: String,
    users: u64,
    /// The chance that a round comes to its execution, since a set-up can `quit`.
    pub reached: Figure,
    /// In the model's order, those of the set-up first. Without a chain, some may be such that no round takes them.
    pub steps: Vec<Visits>,
}

/// How often a round is expected to take a step.
#[derive(Clone, Copy, Debug)]
pub struct Visits {
    pub step: StepId,
    pub timed: bool,
    pub per_round: Figure,
    pub per_execution: Figure,
}

impl Plan {
    /// The method says what is done where a chain does not fit.
    pub fn new(method: Method, study: &Study, binding: &Binding, job: &Job) -> Result<Plan, Diagnostics> {
        let model = &*study.model;
        if model.workloads.is_empty() {
            let name = &model.flows[model.entry].name;
            let help = format!("add one: the lines `workload {name}`, `users 100`, `duration 1h` and `end`");
            return Err(Diagnostic::general("this model has no workload").help(help).into());
        }
        let mut loads = Vec::new();
        for workload in 0..model.workloads.len() {
            loads.push(Load::new(study, &Binding { workload: Some(workload), ..binding.clone() }, method, job)?);
        }
        Ok(Plan { loads, sources: study.sources().clone() })
    }

    pub fn model(&self) -> &Model {
        &self.loads[0].machine.model
    }
}

fn per(times: Figure, reached: Figure) -> Figure {
    let ([low, high], [least, most]) = (times.bounds(), reached.bounds());
    let value = times.estimate() / reached.estimate();
    if times.interval().is_some() { Figure::estimated(value, [low / most, high / least]) } else { Figure::exact(value) }
}

/// `name` is the model's.
fn digest(machine: &Machine, workload: &Workload, name: &str) -> String {
    let think = match &workload.think_time {
        ThinkTime::Fixed(seconds) => (None, vec![*seconds]),
        ThinkTime::Drawn(distribution, arguments) => (Some(*distribution), arguments.clone()),
    };
    fingerprint(&(machine.digest_as(name), &machine.model.flows[workload.flow].name, &workload.setup, think), 8)
}

impl Load {
    /// What its digest was when the model had this name.
    pub fn digest_as(&self, name: &str) -> String {
        digest(&self.machine, &self.workload, name)
    }

    fn new(study: &Study, binding: &Binding, method: Method, job: &Job) -> Result<Load, Diagnostics> {
        let machine = study.machine(binding)?;
        let workload = study.model.workloads[binding.workload.unwrap_or_default()].clone();
        let name = study.model.flows[workload.flow].name.clone();
        let digest = digest(&machine, &workload, &study.model.name);
        let users = machine.users(&workload).map_err(|error| study.reject([error]))?;
        let Survey { machine: sliced, chain, .. } = Survey::new(study, binding, method, job)?;
        let rounds = chain.map(Rounds::new);
        let (reached, visits, simulated) = match rounds.as_ref().map(|it| (it, Usage::solve(&it.chain, |_| false, job)))
        {
            Some((rounds, Ok(usage))) => {
                let visits = rounds.visits(&usage).into_iter().map(|(step, times)| (step, Figure::exact(times)));
                (Figure::exact(usage.count(Mark::Execution).estimate()), visits.collect(), None)
            }
            Some((_, Err(refusal))) if method.solving == Solving::Always => return Err(study.reject([refusal])),
            _ => {
                let simulated = Simulated::new(&sliced, method, job);
                let simulated = simulated.map_err(|error| study.reject([error.context("workload", &name)]))?;
                (simulated.reached, simulated.visits.clone(), Some(simulated))
            }
        };
        if reached.estimate() == 0.0 {
            let how = if reached.bounds()[1] > 0.0 { "quit in every simulated round" } else { "always quits" };
            let error = Diagnostic::error(workload.span, format!("the set-up {how}, so there is no execution"));
            return Err(study.reject([error]));
        }
        let steps = visits.into_iter().map(|((timed, step), per_round)| Visits {
            step,
            timed,
            per_round,
            per_execution: per(per_round, reached),
        });
        let is_sliced = sliced.is_sliced();
        Ok(Load {
            name,
            workload,
            machine,
            rounds,
            is_sliced,
            simulated,
            digest,
            users,
            reached,
            steps: steps.collect(),
        })
    }

    /// There is one if its figures are estimates.
    pub fn estimated(&self) -> Option<Estimated> {
        self.simulated.as_ref().map(|simulated| simulated.estimated)
    }

    /// Whether every state was explored, so that the workload is known to have no error.
    pub fn is_checked(&self) -> bool {
        self.rounds.is_some()
    }

    /// The fewest of these steps that an execution can take. Without a chain, that may be too many, never too few.
    pub(super) fn fewest_taken(&self, steps: &[StepId]) -> u64 {
        let steps: HashSet<_> = steps.iter().collect();
        match (&self.rounds, &self.simulated) {
            (Some(rounds), _) => rounds.fewest_taken(|step| steps.contains(&step)),
            (_, simulated) => simulated.as_ref().map_or(0, |it| it.fewest_taken(|step| steps.contains(&step))),
        }
    }

    /// Rounded up, so that no workload vanishes from a rehearsal.
    pub fn users(&self, scale: &Scale) -> u64 {
        (exact(&scale.users) * exact(&i128::from(self.users).into())).ceil().to_u64().unwrap_or(self.users)
    }

    /// The mean think time, in seconds. A negative draw counts as 0.
    pub fn think_time(&self, scale: &Scale) -> f64 {
        let (distribution, arguments) = match &self.workload.think_time {
            ThinkTime::Fixed(seconds) => return scale.seconds(seconds),
            ThinkTime::Drawn(distribution, arguments) => (distribution, arguments),
        };
        let first = to_f64(&arguments[0]);
        let second = arguments.get(1).map_or(0.0, to_f64);
        let mean = match distribution {
            Distribution::Uniform => (first + second) / 2.0,
            Distribution::Lognormal => libm::exp(first + second * second / 2.0),
            Distribution::Normal if second > 0.0 => {
                // E max(0, X) = μΦ(μ/σ) + σφ(μ/σ).
                let z = first / second;
                let density = libm::exp(-z * z / 2.0) / std::f64::consts::TAU.sqrt();
                first * libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0 + second * density
            }
            Distribution::Normal | Distribution::Exponential => first,
        };
        mean * to_f64(&scale.time)
    }

    /// The steps that an execution can take.
    pub fn timed_steps(&self) -> impl Iterator<Item = &Visits> {
        self.steps.iter().filter(|visits| visits.timed)
    }
}
