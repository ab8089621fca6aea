//! Short suites that cover a model.
//!
//! A suite is planned on a graph whose edges meet goals. That is a chain where one fits, and else the part of the
//! machine that a search has seen. All work is counted and never timed, so a suite is the same on any computer.

mod explorer;
mod goals;
mod graph;
mod greedy;
mod pairs;
mod postman;
mod reroute;
mod scout;
mod shorten;
mod tours;

pub use goals::Criterion;
pub(super) use goals::Goal;
pub use tours::Covering;
pub(super) use tours::Tours;
