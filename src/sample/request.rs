//! What a suite is asked to be: how its scenarios are chosen, and how many.

use super::{Covering, Focus, Wanted};
use crate::analysis::{Element, Outlook};
use crate::stats::Probability;
use crate::suite::{Assumption, Plan, Shard};

/// As a header stores it.
pub(super) const DEFAULT_CONFIDENCE: &str = "0.95";

#[derive(Clone, Debug)]
pub enum SamplingPlan {
    Random(Plan),
    /// The plan is the plain one for its target. It gets its own number of tests with the sample.
    Conditional(Plan, Focus),
    /// So many random uses, on which no claim will rest.
    Examples(u64),
    /// The plan is the plain one for its target.
    Stratified(Plan, Assumption),
    MostLikely {
        wanted: Wanted,
        by_flow: bool,
    },
    Cover(Covering),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub sampling: SamplingPlan,
    pub seed: u64,
    pub through: Option<Element>,
    pub shard: Option<Shard>,
}

impl Request {
    /// Whether it is worth waiting for a large chain. Without one, some requests are met less well, and some refused.
    pub fn wants_chain(&self) -> bool {
        match self.sampling {
            SamplingPlan::Random(_) | SamplingPlan::Examples(_) => self.through.is_some(),
            SamplingPlan::Conditional(..) | SamplingPlan::Stratified(..) | SamplingPlan::MostLikely { .. } => true,
            SamplingPlan::Cover(covering) => covering.wants_chain(),
        }
    }
}

/// The plan of so many random tests, with no target. The confidence is 95% unless it is given.
pub fn plan_of_count(tests: u64, failures: u64, confidence: Option<&Probability>) -> Plan {
    let confidence = confidence.map_or(DEFAULT_CONFIDENCE.into(), Probability::decimal);
    Plan { tests, failures, reliability: None, mtbf: None, confidence, sequential: false }
}

/// The plan that shows an outlook's target. If `sequential`, the outlook must be one of [`Outlook::sequential`].
pub fn plan_of_outlook(outlook: &Outlook, sequential: bool) -> Plan {
    Plan {
        tests: outlook.tests,
        failures: outlook.failures,
        reliability: Some(outlook.reliability.decimal()),
        mtbf: None,
        confidence: outlook.confidence.decimal(),
        sequential,
    }
}
