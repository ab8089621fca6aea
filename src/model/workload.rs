//! Workloads: a flow run by many users at once, and what it must achieve. Times are in seconds.

use super::{Distribution, Expr, FlowId, StepId};
use crate::base::diagnostic::Span;
use crate::base::number::Number;

#[derive(Clone, Debug)]
pub struct Workload {
    pub flow: FlowId,
    /// The use cases that run before each execution, neither timed nor judged.
    pub setup: Vec<FlowId>,
    pub users: Expr,
    pub duration: Number,
    pub think_time: ThinkTime,
    pub ramp_up: Number,
    pub start_delay: Number,
    /// The share of executions that must pass.
    pub dependability: Number,
    pub limits: Vec<TimeLimit>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ThinkTime {
    Fixed(Number),
    Drawn(Distribution, Vec<Number>),
}

#[derive(Clone, Debug)]
pub struct TimeLimit {
    /// The share of times that must lie in the range. Without one, their average must.
    pub share: Option<Number>,
    pub low: Number,
    pub high: Number,
    /// The steps that are timed: all with the text or id given. Without any, the whole execution is.
    pub steps: Vec<StepId>,
}
