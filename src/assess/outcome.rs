//! The results of one suite's tests. No later result makes a test's verdict better.

use std::collections::BTreeMap;

use crate::suite::{Header, Verdict};

/// All that is known of one test's results.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    verdict: Option<Verdict>,
    /// How far a manual tester's `pass` goes, in steps, where the sheet may have lost later rows.
    pub passed_to: Option<usize>,
    pub detail: Option<Box<Detail>>,
    /// Whether a suite or a run has told what the test is.
    pub(super) listed: bool,
    /// The latest run that had a result for it.
    pub(super) run: u32,
    /// How often it could not be started.
    pub(super) rig_faults: u16,
}

/// Why a test did not pass.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub message: String,
    /// The number of the step at which it stopped, from 1.
    pub position: Option<usize>,
}

impl Outcome {
    /// The worst, except that an error does not hide a failure. There is none without a result.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    pub fn passed(&self) -> bool {
        self.verdict() == Some(Verdict::Pass)
    }

    /// Two files may tell of the same faults, so their counts are not added.
    pub(super) fn note_rig_faults(&mut self, faults: usize) {
        self.rig_faults = self.rig_faults.max(faults.try_into().unwrap_or(u16::MAX));
    }

    /// The detail that is kept is the first of the verdict that wins.
    pub fn add(&mut self, verdict: Verdict, detail: Detail) {
        let combined = self.verdict.map_or(verdict, |known| known.combine(verdict));
        if self.verdict != Some(combined) && verdict != Verdict::Pass {
            self.detail = Some(Box::new(detail));
        }
        self.verdict = Some(combined);
    }
}

/// One suite, in however many shards, with its results.
#[derive(Clone, Debug)]
pub struct SuiteResults {
    /// Of its largest plan.
    pub header: Header,
    /// The sizes of any smaller plans with the same seed.
    pub earlier_plans: Vec<u64>,
    /// By the tests' numbers.
    pub outcomes: BTreeMap<u64, Outcome>,
}

impl SuiteResults {
    /// That of the test with this number, if it has a result.
    pub fn verdict(&self, number: u64) -> Option<Verdict> {
        self.outcomes.get(&number)?.verdict()
    }

    pub fn has_sequential_plan(&self) -> bool {
        self.header.plan.as_ref().is_some_and(|plan| plan.sequential)
    }

    /// The tests that are run for certain, before the random ones.
    pub fn certain(&self) -> u64 {
        self.header.strata.as_ref().map_or(0, |strata| strata.masses.len() as u64)
    }

    /// All its tests: those of its plan, or else those that are known.
    pub fn size(&self) -> u64 {
        self.header.plan.as_ref().map_or(self.outcomes.len() as u64, |plan| self.certain().saturating_add(plan.tests))
    }

    /// How many tests from the first on all have a result.
    pub fn finished(&self) -> u64 {
        self.outcomes
            .iter()
            .zip(1..)
            .take_while(|((number, outcome), place)| *number == place && outcome.verdict().is_some())
            .count() as u64
    }
}
