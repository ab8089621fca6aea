//! What a workload adds to a machine: its users, and its own account of a false precondition.

use super::Machine;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number;
use crate::model::{FlowId, Workload};

/// No engine runs more, and an arbiter keeps a little for each.
const MAX_USERS: i128 = 10_000_000;

impl Machine {
    pub fn workload(&self) -> Option<&Workload> {
        self.binding.workload.map(|workload| &self.model.workloads[workload])
    }

    pub fn users(&self, Workload { users: written, .. }: &Workload) -> Result<u64, Diagnostic> {
        let users = self.bound_profiles[0].constant(&self.model, written)?;
        for bound_profile in &self.bound_profiles[1..] {
            if bound_profile.constant(&self.model, written)? != users {
                let error = Diagnostic::error(written.span, "the number of users depends on the profile");
                return Err(error.help("each execution draws its profile anew; use a param that no profile sets"));
            }
        }
        if !users.is_integer() || !(1..=MAX_USERS).contains(users.numer()) {
            let error =
                Diagnostic::error(written.span, format!("a workload cannot have {} users", number::show(&users)));
            return Err(error.help("give it a whole number from 1 to 10,000,000"));
        }
        Ok(users.to_integer() as u64)
    }

    /// The error for a false precondition of `flow`, if it is the workload itself that runs it, at `place`.
    pub(super) fn workload_precondition(&self, place: Span, flow: FlowId) -> Option<Diagnostic> {
        let workload = self.workload().filter(|workload| workload.span == place)?;
        let name = &self.model.flows[flow].name;
        let (when, help) = match (workload.setup.is_empty(), workload.flow == flow) {
            (true, _) => ("as an execution begins", "add a line `setup` with the use cases that make it true"),
            (_, true) => ("after the set-up", "make `setup` leave it true on every path, those that `abandon` too"),
            (_, false) => ("in the set-up", "put what makes it true before it in `setup`"),
        };
        Some(Diagnostic::error(place, format!("the precondition of `{name}` can be false {when}")).help(help))
    }
}
