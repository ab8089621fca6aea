//! What suites and their results prove.
//!
//! Only tests drawn at random from the profile count toward a claim. Every planned test that did not pass counts
//! against it, a test's worst verdict wins, and results of different models, seeds or builds are never pooled.
//! Where results would give a bound and something stands against it, the claim is withheld, with the reason.

mod assessment;
mod by_step;
mod claim;
mod inputs;
mod junit;
mod logs;
mod manual;
mod pooling;
mod result_set;
mod tally;
mod withholding;

pub use assessment::{Assessment, ClaimRequest, FailureGroup, Grouping};
pub use by_step::ByStep;
pub use claim::{Claim, Counts, Method, Standing, below};
pub use inputs::Inputs;
pub use logs::{junit_log, verdicts};
pub use result_set::{Executable, Outcome, ResultSet, SuiteResults};
pub use tally::Tally;
pub use withholding::{FALSE_ALARM, Withheld, test_choices, tried_again};
