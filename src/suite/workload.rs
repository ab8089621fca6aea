//! A workload as a suite's header lists it. Numbers are decimal text, and times are in seconds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// Its use case, or `session`.
    pub name: String,
    pub setup: Vec<String>,
    pub users: u64,
    pub duration: String,
    /// A time, or a distribution such as `exponential(5)`.
    pub think_time: String,
    pub ramp_up: String,
    pub start_delay: String,
    pub dependability: String,
    pub restrictions: Vec<TimeRestriction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeRestriction {
    /// The share of times that must lie in the range. Without one, their average must.
    pub share: Option<String>,
    pub low: String,
    pub high: String,
    /// Places among the header's steps. Without any, the whole execution is timed.
    pub steps: Vec<usize>,
}
