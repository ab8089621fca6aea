//! Whether the results of a run so far settle its outcome. This only stops a run: the claim is for `assess` to make.

use std::collections::BTreeMap;

use crate::stats::sequential;
use crate::suite::{Header, Plan};

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// More tests have not passed than the plan allows.
    Hopeless,
    /// A sequential plan has its claim.
    Accepted,
    Interrupted,
    /// Tests are left, and no adapter's rig can start them.
    RigDown,
}

/// The results so far, as far as they bear on going on.
pub struct Score<'a> {
    header: &'a Header,
    /// How many tests from the first on have all finished.
    prefix: u64,
    not_passed_in_prefix: usize,
    /// For each finished test beyond the prefix, whether it passed.
    beyond_prefix: BTreeMap<u64, bool>,
    /// Of the random tests.
    not_passed: u64,
    /// The mass of the certain stratum that did not pass.
    lost_mass: f64,
    /// For each number of tests that did not pass, the prefix at which a sequential plan has its claim.
    accept_at: Vec<u64>,
    keep_going: bool,
}

impl<'a> Score<'a> {
    pub fn new(header: &'a Header, keep_going: bool) -> Self {
        Score {
            header,
            prefix: 0,
            not_passed_in_prefix: 0,
            beyond_prefix: BTreeMap::new(),
            not_passed: 0,
            lost_mass: 0.0,
            accept_at: accept_at(header).unwrap_or_default(),
            keep_going,
        }
    }

    /// The tests that a sequential plan needs if they all pass.
    pub(super) fn earliest_acceptance(&self) -> Option<u64> {
        self.accept_at.first().copied()
    }

    pub fn has(&self, number: u64) -> bool {
        number <= self.prefix || self.beyond_prefix.contains_key(&number)
    }

    pub fn add(&mut self, number: u64, passed: bool) {
        if !passed {
            match self.header.strata.as_ref().and_then(|strata| strata.masses.get(number as usize - 1)) {
                Some(mass) => self.lost_mass += mass,
                None => self.not_passed += 1,
            }
        }
        self.beyond_prefix.insert(number, passed);
        while let Some(passed) = self.beyond_prefix.remove(&(self.prefix + 1)) {
            self.prefix += 1;
            if !passed {
                self.not_passed_in_prefix += 1;
            }
        }
    }

    /// Why the run should start no more tests.
    pub fn stop(&self) -> Option<Stop> {
        let plan = self.header.plan.as_ref().filter(|plan| plan.is_for_claim())?;
        if self.accept_at.get(self.not_passed_in_prefix).is_some_and(|&tests| self.prefix >= tests) {
            return Some(Stop::Accepted);
        }
        if !self.keep_going && self.is_hopeless(plan) {
            return Some(Stop::Hopeless);
        }
        None
    }

    fn is_hopeless(&self, plan: &Plan) -> bool {
        if self.not_passed <= plan.failures && self.lost_mass == 0.0 {
            return false;
        }
        // A stratified plan may have room to spare.
        let (Some(strata), Some((reliability, confidence))) = (&self.header.strata, plan.target()) else { return true };
        strata.upper_bound(self.lost_mass, self.not_passed, plan.tests, &confidence) > reliability.complement().value()
    }
}

fn accept_at(header: &Header) -> Option<Vec<u64>> {
    let plan = header.plan.as_ref().filter(|plan| plan.sequential)?;
    let (reliability, confidence) = header.sample_target()?;
    sequential::accept_at(&reliability, &confidence, plan.failures).ok()
}
