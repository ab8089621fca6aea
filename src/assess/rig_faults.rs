//! The times that a rig could not start a test. A test that was tried again counts like any other, so the claim says so.

use serde::Serialize;

use super::result_set::ResultSet;

/// What a report calls their number: as a test's property, or in its output.
pub(super) const RIG_FAULTS: &str = "usecast rig faults";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct RigFaults {
    pub faults: u64,
    /// The tests that met one.
    pub tests: u64,
    /// Those of them that passed when they were tried again.
    pub passed: u64,
}

impl RigFaults {
    /// A system that sometimes fails to boot looks just like a rig that does.
    pub const ASSUMPTION: &str = "each rig fault was the rig's, and not a system that failed to start";

    pub(super) fn of(result_set: &ResultSet) -> Option<RigFaults> {
        let mut all = RigFaults::default();
        let outcomes = result_set.suites.iter().flat_map(|suite| suite.outcomes.values());
        for outcome in outcomes.filter(|outcome| outcome.rig_faults > 0) {
            all.faults += u64::from(outcome.rig_faults);
            all.tests += 1;
            all.passed += u64::from(outcome.passed());
        }
        (all.tests > 0).then_some(all)
    }
}
