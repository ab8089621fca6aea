//! Whom an adapter is to listen to, where it keeps a client for each lane. Lane 0 is all that lies outside a `parallel`.

use std::collections::BTreeSet;

use crate::suite::Step;

/// The lanes of one test so far.
#[derive(Default)]
pub(super) struct Lanes {
    /// Those within a `parallel`.
    met: BTreeSet<u8>,
    /// Where the latest step was taken.
    latest: u8,
}

impl Lanes {
    pub(super) fn enter(&mut self, lane: u8) {
        self.latest = lane;
    }

    pub(super) fn meet(&mut self, step: &Step) {
        self.met.extend(step.lane);
    }

    /// Those of the expected steps and then, where the system may be silent, all others. It is empty until a lane is met.
    pub(super) fn listening_order(&mut self, expected: &[&Step], optional: bool) -> Vec<u8> {
        self.met.extend(expected.iter().filter_map(|step| step.lane));
        if self.met.is_empty() {
            return Vec::new();
        }
        let is_due = |lane: u8| expected.iter().any(|step| step.lane.unwrap_or(0) == lane);
        let mut lanes: Vec<u8> = self.met.iter().copied().chain([0]).filter(|&lane| optional || is_due(lane)).collect();
        // Lanes start in order, and the flow goes on after the last. So this is the order in which they may speak.
        lanes.sort_by_key(|&lane| (!is_due(lane), lane < self.latest, lane));
        lanes
    }
}
