//! The statistics of a reliability claim, and the intervals of estimates.
//!
//! Throughout, θ is the probability that a use fails, θ0 = 1 − R and α = 1 − C. Wherever rounding could go either
//! way, it goes toward more tests and a weaker claim. Nothing here knows a model or a file.

mod binomial;
mod budget;
mod field_time;
mod interval;
mod plan;
mod probability;
pub mod sequential;

pub use binomial::{at_most, lower_bound, upper_bound};
pub use budget::{Overrun, SAFE_CHANCE, TestTime};
pub use field_time::FieldTime;
pub use interval::{Powers, Ratio, proportion_interval};
pub use plan::{PlanError, is_refuted, is_shown, tests_for, tests_needed};
pub use probability::{Probability, ProbabilityError};
