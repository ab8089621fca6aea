//! Chooses scenarios and makes tests of them.
//!
//! Random test i depends only on the model, the seed and i. Memory does not grow with the number of random tests.

mod arguments;
mod bound;
mod catalog;
mod ceiling;
mod concrete;
mod conditional;
mod course;
mod cover;
mod coverage;
pub mod family;
mod field_time;
mod fits;
mod forward;
mod generator;
mod live;
mod look_alikes;
mod machine_course;
mod random;
mod ranking;
mod replay;
mod request;
mod selection;
mod sizing;
mod steering;
mod steps;
mod strata;
mod stream;
mod suspects;
mod test_builder;
mod test_source;
mod test_time;
mod witness;
mod workloads;

pub use arguments::HiddenDraw;
pub(crate) use arguments::argument;
pub use catalog::{catalog, options, origin};
pub use concrete::UniqueNames;
pub(crate) use concrete::{literal_json, number_json};
pub use conditional::{Focus, by_conditional};
pub use cover::{Covering, Criterion};
pub use field_time::{field_time, mtbf_through, require_hours};
pub use generator::{CHECKS_NOTHING, Generator};
pub use live::{Given, Live, Way, is_alike, shown_values};
pub use random::{Dice, Purpose, too_long};
pub use ranking::{Ranking, Wanted};
pub use replay::chain_if_it_fits;
pub use request::{Request, SamplingPlan, plan_of_count, plan_of_outlook};
pub use steering::Steering;
pub use strata::values_follow_steps;
pub use suspects::{Common, Ground, Offer, SetAside, Suspects};
pub use test_builder::TestBuilder;
pub use test_source::TestSource;
