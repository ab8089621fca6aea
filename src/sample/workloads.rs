//! What a suite's header says of the model's workloads.

use crate::base::number::show;
use crate::machine::Machine;
use crate::model::{self, FlowId, ThinkTime, TimeLimit};
use crate::suite::{TimeRestriction, Workload};

/// One whose users are no proper number is left out; `check` reports it.
pub(super) fn workloads(machine: &Machine) -> Vec<Workload> {
    let name = |flow: &FlowId| machine.model.flows[*flow].name.clone();
    let restriction = |limit: &TimeLimit| TimeRestriction {
        share: limit.share.as_ref().map(show),
        low: show(&limit.low),
        high: show(&limit.high),
        steps: limit.steps.iter().map(|step| step.index()).collect(),
    };
    let listed = |workload: &model::Workload| {
        Some(Workload {
            name: name(&workload.flow),
            setup: workload.setup.iter().map(name).collect(),
            users: machine.users(workload).ok()?,
            duration: show(&workload.duration),
            think_time: match &workload.think_time {
                ThinkTime::Fixed(seconds) => show(seconds),
                ThinkTime::Drawn(distribution, arguments) => {
                    format!("{}({})", distribution.name(), arguments.iter().map(show).collect::<Vec<_>>().join(", "))
                }
            },
            ramp_up: show(&workload.ramp_up),
            start_delay: show(&workload.start_delay),
            dependability: show(&workload.dependability),
            restrictions: workload.limits.iter().map(restriction).collect(),
        })
    };
    machine.model.workloads.iter().filter_map(listed).collect()
}
