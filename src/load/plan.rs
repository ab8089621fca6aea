//! The workloads of a model, bound, explored and scaled. Scripts and arbiters both start from this.

use std::collections::BTreeMap;

use num_rational::BigRational;
use num_traits::{One, ToPrimitive};
use serde::{Serialize, Serializer};

use crate::analysis::Usage;
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::base::number::{self, Number, to_f64};
use crate::chain::{Arc, Chain, EXIT, START};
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
}

/// One workload. A use of its chain is a round: the set-up, and then one execution.
pub struct Load {
    pub name: String,
    pub workload: Workload,
    pub machine: Machine,
    pub chain: Chain,
    /// Of what the records cannot show: the model, the set-up and the think time. Limits may change after a run.
    pub digest: String,
    users: u64,
    /// For each state, whether the set-up is over.
    executing: Vec<bool>,
    /// The chance that a round comes to its execution, since a set-up can `quit`.
    pub reached: f64,
    /// In the model's order, those of the set-up first.
    pub steps: Vec<Visits>,
}

/// How often a round is expected to take a step.
#[derive(Clone, Copy, Debug)]
pub struct Visits {
    pub step: StepId,
    pub timed: bool,
    pub per_round: f64,
}

impl Plan {
    pub fn new(study: &Study, binding: &Binding, job: &Job) -> Result<Plan, Diagnostics> {
        let model = &*study.model;
        if model.workloads.is_empty() {
            let name = &model.flows[model.entry].name;
            let help = format!("add one: the lines `workload {name}`, `users 100`, `duration 1h` and `end`");
            return Err(Diagnostic::general("this model has no workload").help(help).into());
        }
        let mut loads = Vec::new();
        for workload in 0..model.workloads.len() {
            loads.push(Load::new(study, &Binding { workload: Some(workload), ..binding.clone() }, job)?);
        }
        Ok(Plan { loads })
    }

    pub fn model(&self) -> &Model {
        &self.loads[0].machine.model
    }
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

    fn new(study: &Study, binding: &Binding, job: &Job) -> Result<Load, Diagnostics> {
        let machine = study.machine(binding)?;
        let workload = study.model.workloads[binding.workload.unwrap_or_default()].clone();
        let name = study.model.flows[workload.flow].name.clone();
        let (chain, _) = study.chain(&machine, job)?;
        let digest = digest(&machine, &workload, &study.model.name);
        let users = machine.users(&workload).map_err(|error| study.reject([error]))?;
        let executing = executing(&chain);
        let mut load = Load { name, workload, machine, chain, digest, users, executing, reached: 0.0, steps: vec![] };
        let usage = Usage::solve(&load.chain, |_| false, job).map_err(|error| study.reject([error]))?;
        load.reached = usage.count(Mark::Execution).estimate();
        load.steps = load.step_visits(&usage);
        if load.reached == 0.0 {
            let error = Diagnostic::error(load.workload.span, "the set-up always quits, so there is no execution");
            return Err(study.reject([error]));
        }
        Ok(load)
    }

    fn step_visits(&self, usage: &Usage) -> Vec<Visits> {
        let mut visits = BTreeMap::<(bool, StepId), f64>::new();
        for (state, times) in (0..).zip(&usage.visits) {
            for arc in self.chain.from(state) {
                if let Some(label) = self.chain.label(arc) {
                    let step = (self.is_timed(state, arc), self.chain.labels[label].step);
                    *visits.entry(step).or_default() += times * self.chain.probability(arc);
                }
            }
        }
        visits.into_iter().map(|((timed, step), per_round)| Visits { step, timed, per_round }).collect()
    }

    /// Whether an arc's step, or the arc itself if it has none, belongs to the execution.
    pub(super) fn is_timed(&self, state: u32, arc: &Arc) -> bool {
        let mut before_step = self.chain.marks(arc).iter().take_while(|mark| !matches!(mark, Mark::Step(_)));
        self.executing[state as usize] || before_step.any(|mark| *mark == Mark::Execution)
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

/// The states that cannot be reached without passing the end of the set-up.
fn executing(chain: &Chain) -> Vec<bool> {
    let mut executing = vec![true; chain.states()];
    let mut open = vec![START];
    while let Some(state) = open.pop() {
        if !executing[state as usize] {
            continue;
        }
        executing[state as usize] = false;
        for arc in chain.from(state) {
            if arc.target != EXIT && !chain.marks(arc).contains(&Mark::Execution) {
                open.push(arc.target);
            }
        }
    }
    executing
}
