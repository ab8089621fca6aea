//! The seconds that a use takes in the field, and costs in a test.

use std::collections::BTreeMap;

use super::{Figure, Usage};
use crate::machine::Mark;
use crate::model::StepId;

impl Usage<'_> {
    /// For each step that has a time, what it is expected to take and to cost in a use.
    pub fn times(&self) -> BTreeMap<StepId, [Figure; 2]> {
        let paths = &self.chain.paths;
        let mut times = BTreeMap::<StepId, [(Figure, f64); 2]>::new();
        if !paths.iter().flatten().any(|mark| matches!(mark, Mark::Takes(_))) {
            return BTreeMap::new();
        }
        for (path, flow) in paths.iter().zip(self.flows()) {
            for marks in path.windows(3) {
                let &[Mark::Step(step), Mark::Takes(takes), Mark::Costs(costs)] = marks else { continue };
                for ((sum, most), seconds) in times.entry(step).or_default().iter_mut().zip([takes.get(), costs.get()])
                {
                    *sum += Figure::within(flow.value * seconds, flow.error * seconds);
                    *most = most.max(seconds);
                }
            }
        }
        let bounded = |(sum, most): (Figure, f64)| Figure { error: sum.error + self.unplaced_error * most, ..sum };
        times.into_iter().map(|(step, both)| (step, both.map(bounded))).collect()
    }
}
