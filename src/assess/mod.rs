//! What suites and their results prove.
//!
//! Only tests drawn at random from the profile count toward a claim. Every planned test that did not pass counts
//! against it, a test's worst verdict wins, and results of different models, seeds or builds are never pooled.
//! Where results would give a bound and something stands against it, the claim is withheld, with the reason.

mod assessment;
mod by_step;
mod circumstances;
mod claim;
mod counts;
mod failures;
mod ids;
mod inputs;
mod junit;
mod listing;
mod logs;
mod manual;
mod outcome;
mod pooling;
mod request;
mod result_set;
mod reweigh;
mod rig_faults;
mod separation;
mod tally;
mod whole_records;
mod withholding;

pub use assessment::Assessment;
pub use by_step::ByStep;
pub use circumstances::MetaValues;
pub use claim::{Claim, Method, Mtbf, Standing};
pub use counts::Counts;
pub use failures::{FailureGroup, usage_of_steps};
pub use inputs::Inputs;
#[cfg(feature = "internals")]
pub use junit::read_bytes as read_junit;
pub use listing::ListedTest;
pub use logs::{junit_log, logged_tests};
#[cfg(feature = "internals")]
pub use manual::read as read_sheet;
pub use outcome::SuiteResults;
pub use request::{ClaimRequest, Grouping};
pub use result_set::{EarlierBuild, Executable, ResultSet};
#[cfg(feature = "internals")]
pub use reweigh::carry_over;
pub use reweigh::{Reweighed, Terms, Weighed};
pub use rig_faults::RigFaults;
pub use separation::by_build;
pub use tally::Tally;
pub use withholding::{FALSE_ALARM, Withheld, test_choices, tried_again};
