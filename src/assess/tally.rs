//! What the tests did, counted: by step, by requirement, by profile and by use case.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::claim::Counts;
use super::result_set::ResultSet;
use crate::suite::{Choices, Record, SYSTEM, Verdict};

/// The ids that are kept of the tests that fail at one step.
const KEPT_IDS: usize = 20;

/// What stands before the first step and after the last.
pub const EDGE: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// For each step, how often it went right and how often wrong.
    pub(super) steps: FxHashMap<u32, (u64, u64)>,
    /// How often one step followed another.
    pub(super) pairs: FxHashMap<(u32, u32), u64>,
    /// Those of the tests that passed.
    pub(super) requirements: BTreeMap<String, u64>,
    pub(super) choices: Choices,
    /// By the step at which they failed, if that is known: how many, some ids, and the shortest.
    pub(super) failures: BTreeMap<Option<u32>, (u64, Vec<String>, Record)>,
    /// For each book.
    pub(super) groups: BTreeMap<usize, Groups>,
    /// For each book, how many tests from the first on have a result, if only those count.
    prefixes: Vec<Option<u64>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    pub profiles: BTreeMap<String, Counts>,
    pub use_cases: BTreeMap<String, Counts>,
    /// The tests that have been told of, and those of them whose use cases are not known.
    pub known: u64,
    pub open: u64,
    /// Whether any test passed, whether one that did had a System step, and whether any met a choice of the system's.
    pub passed: bool,
    pub observed: bool,
    pub chose: bool,
}

impl Tally {
    /// With `sequential`, or a sequential plan, only a finished prefix of the tests makes up a group.
    pub fn new(result_set: &ResultSet, sequential: bool) -> Tally {
        let prefix = |suite: &super::SuiteResults| {
            (sequential || suite.header.plan.as_ref().is_some_and(|plan| plan.sequential)).then(|| suite.finished())
        };
        Tally { prefixes: result_set.suites.iter().map(prefix).collect(), ..Tally::default() }
    }

    /// Counts a test, as [`super::Inputs::each_test`] shows it.
    pub fn add(&mut self, result_set: &ResultSet, suite: usize, number: u64, record: &Record, located: bool) {
        let verdict = result_set.suites[suite].outcomes.get(&number).and_then(super::Outcome::verdict);
        if self.prefixes[suite].is_none_or(|prefix| number <= prefix) {
            let groups = self.groups.entry(suite).or_default();
            groups.known += 1;
            groups.chose |= !record.choices.is_empty();
            if verdict == Some(Verdict::Pass) && !groups.observed {
                let steps = &result_set.suites[suite].header.catalog.steps;
                groups.passed = true;
                groups.observed =
                    record.steps.iter().any(|&step| steps.get(step as usize).is_some_and(|step| step.actor == SYSTEM));
            }
            groups.open += u64::from(record.use_cases.is_none());
            record.profile.iter().for_each(|profile| groups.profiles.entry(profile.clone()).or_default().add(verdict));
            record
                .use_cases
                .iter()
                .flatten()
                .for_each(|name| groups.use_cases.entry(name.clone()).or_default().add(verdict));
        }
        let Some(verdict) = verdict else { return };
        for choice in &record.choices {
            self.choices.add(choice);
        }
        // What is said unasked is laid to the step before it.
        let (blamed, right) = match (verdict, record.at, record.steps.split_last()) {
            _ if !located => (None, &[][..]),
            (Verdict::Fail, None, Some((last, before))) => (Some(*last), before),
            (_, at, _) => (at, &record.steps[..]),
        };
        for &step in right.iter() {
            self.steps.entry(step).or_default().0 += 1;
        }
        let ending = (verdict == Verdict::Pass).then_some(EDGE);
        for (before, next) in [EDGE].into_iter().chain(right.iter().copied()).zip(right.iter().copied().chain(ending)) {
            *self.pairs.entry((before, next)).or_default() += 1;
        }
        if verdict == Verdict::Pass {
            record.requirements.iter().for_each(|id| *self.requirements.entry(id.clone()).or_default() += 1);
        }
        if verdict == Verdict::Fail {
            // Where it failed is not known, so each of its steps is under suspicion.
            let suspects: std::collections::BTreeSet<u32> =
                if located { blamed.into_iter().collect() } else { record.steps.iter().copied().collect() };
            for step in suspects.into_iter() {
                self.steps.entry(step).or_default().1 += 1;
            }
            let (count, ids, shortest) = self.failures.entry(blamed).or_insert_with(|| (0, vec![], record.clone()));
            *count += 1;
            ids.extend((ids.len() < KEPT_IDS).then(|| record.id.clone()));
            if record.steps.len() < shortest.steps.len() {
                *shortest = record.clone();
            }
        }
    }
}
