//! Tests counted by their verdicts. One that was planned and has no result has not passed.

use serde::Serialize;

use super::outcome::SuiteResults;
use crate::suite::Verdict;

/// How many tests had each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub pass: u64,
    pub fail: u64,
    pub error: u64,
    pub inconclusive: u64,
    /// Planned, with no result.
    pub missing: u64,
}

impl Counts {
    pub fn add(&mut self, verdict: Option<Verdict>) {
        match verdict {
            Some(Verdict::Pass) => self.pass += 1,
            Some(Verdict::Fail) => self.fail += 1,
            Some(Verdict::Error) => self.error += 1,
            Some(Verdict::Inconclusive) => self.inconclusive += 1,
            None => self.missing += 1,
        }
    }

    /// Of `count` tests of a suite from the number `first` on, whether or not they have a result.
    pub fn of_tests(suite: &SuiteResults, first: u64, count: u64) -> Counts {
        let mut counts = Counts::default();
        for (_, outcome) in suite.outcomes.range(first..first.saturating_add(count)) {
            counts.add(outcome.verdict());
        }
        counts.missing += count - counts.total();
        counts
    }

    pub fn total(&self) -> u64 {
        self.pass + self.not_passed()
    }

    pub fn not_passed(&self) -> u64 {
        self.fail + self.error + self.inconclusive + self.missing
    }
}
