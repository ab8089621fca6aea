//! What the tests did, counted: by step, by requirement, by profile and by use case.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::counts::Counts;
use super::outcome::SuiteResults;
use super::result_set::ResultSet;
use crate::suite::{Choices, Record, SYSTEM, Severity, Verdict};

/// The ids that are kept of the tests that fail at one step.
pub(super) const KEPT_IDS: usize = 20;

/// What stands before the first step and after the last.
pub(super) const BOUNDARY: u32 = u32::MAX;

/// A step is its place in the catalog.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Results may name a step that the catalog does not have. It is not counted.
    steps: Vec<StepCounts>,
    /// The tests so far that have a result.
    judged: u64,
    /// How often one step followed another.
    pub(super) pairs: FxHashMap<(u32, u32), u64>,
    /// Those of the tests that passed.
    pub(super) requirements: BTreeSet<String>,
    pub(super) choices: Choices,
    /// By the step at which they failed, if that is known, and by severity: one step may stand on several lines.
    pub(super) failures: BTreeMap<(Option<u32>, Option<Severity>), FailedTests>,
    /// In the order of the result set's.
    pub(super) suites: Vec<SuiteTally>,
}

/// How often a step went right, and how often wrong.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepCounts {
    pub passed: u64,
    /// A test that failed at a step which is not known counts for each of its steps.
    pub failed: u64,
    /// The tests in which it is known to have gone right or wrong.
    pub reached: u64,
    /// The latest of those.
    latest: u64,
}

impl StepCounts {
    fn reach(&mut self, test: u64) {
        self.reached += u64::from(std::mem::replace(&mut self.latest, test) != test);
    }
}

#[derive(Clone, Debug)]
pub(super) struct FailedTests {
    pub count: u64,
    /// Those of the first few.
    pub ids: Vec<String>,
    pub shortest: Record,
}

/// The tests of one suite that count toward its claims.
#[derive(Clone, Debug, Default)]
pub(super) struct SuiteTally {
    /// How many tests from the first on have a result, if only those count.
    prefix: Option<u64>,
    pub profiles: BTreeMap<String, Counts>,
    pub use_cases: BTreeMap<String, Counts>,
    /// The tests that a suite or a run has told of.
    pub listed: u64,
    /// Those of them whose use cases are not known.
    pub without_use_cases: u64,
    pub any_passed: bool,
    /// Whether any test that passed had a System step.
    pub any_observed: bool,
    /// Whether any test met a choice of the system's.
    pub any_chose: bool,
    /// The tests that are known to have failed at a step of the sample's severity.
    pub failed_severely: u64,
}

impl SuiteTally {
    fn add(&mut self, suite: &SuiteResults, record: &Record, verdict: Option<Verdict>) {
        self.listed += 1;
        self.any_chose |= !record.choices.is_empty();
        // Without a step, a record has only the worst that its failure can be.
        let wanted = suite.header.condition.as_ref().and_then(|condition| condition.severity);
        let is_severe = wanted.is_some() && record.at.is_some() && record.severity >= wanted;
        self.failed_severely += u64::from(verdict == Some(Verdict::Fail) && is_severe);
        if verdict == Some(Verdict::Pass) && !self.any_observed {
            let steps = &suite.header.catalog.steps;
            self.any_passed = true;
            self.any_observed =
                record.steps.iter().any(|&step| steps.get(step as usize).is_some_and(|step| step.actor == SYSTEM));
        }
        if let Some(profile) = &record.profile {
            count_under(&mut self.profiles, profile, verdict);
        }
        match &record.use_cases {
            Some(names) => {
                for name in names {
                    count_under(&mut self.use_cases, name, verdict);
                }
            }
            None => self.without_use_cases += 1,
        }
    }
}

/// The name is copied only the first time.
fn count_under(groups: &mut BTreeMap<String, Counts>, name: &str, verdict: Option<Verdict>) {
    match groups.get_mut(name) {
        Some(counts) => counts.add(verdict),
        None => groups.entry(name.into()).or_default().add(verdict),
    }
}

impl Tally {
    /// With `sequential`, or a sequential plan, only a finished prefix of the tests makes up a group.
    pub fn new(result_set: &ResultSet, sequential: bool) -> Tally {
        let empty = |suite: &SuiteResults| SuiteTally {
            prefix: (sequential || suite.has_sequential_plan()).then(|| suite.finished()),
            ..SuiteTally::default()
        };
        let steps = result_set.suites.first().map_or(0, |suite| suite.header.catalog.steps.len());
        let steps = vec![StepCounts::default(); steps];
        Tally { steps, suites: result_set.suites.iter().map(empty).collect(), ..Tally::default() }
    }

    /// Counts a test of the suite at this place. It is `located` if it is known how far it came.
    pub fn add(&mut self, result_set: &ResultSet, place: usize, number: u64, record: &Record, located: bool) {
        let suite = &result_set.suites[place];
        let verdict = suite.verdict(number);
        if self.suites[place].prefix.is_none_or(|prefix| number <= prefix) {
            self.suites[place].add(suite, record, verdict);
        }
        let Some(verdict) = verdict else { return };
        self.judged += 1;
        for choice in &record.choices {
            self.choices.add(choice);
        }
        let (stopped_at, passed_steps) = if located { split_at_stop(record, verdict) } else { (None, &[][..]) };
        let mut before = BOUNDARY;
        for &step in passed_steps {
            if let Some(counts) = self.steps.get_mut(step as usize) {
                counts.passed += 1;
                counts.reach(self.judged);
            }
            *self.pairs.entry((before, step)).or_default() += 1;
            before = step;
        }
        match verdict {
            Verdict::Pass => {
                *self.pairs.entry((before, BOUNDARY)).or_default() += 1;
                for id in &record.requirements {
                    if !self.requirements.contains(id) {
                        self.requirements.insert(id.clone());
                    }
                }
            }
            Verdict::Fail => self.add_failure(record, stopped_at, located),
            Verdict::Inconclusive | Verdict::Error => {}
        }
    }

    fn add_failure(&mut self, record: &Record, stopped_at: Option<u32>, located: bool) {
        // Where it is not known how far it came, each of its steps is under suspicion.
        let suspects = if located { stopped_at.as_slice() } else { &record.steps };
        for &step in BTreeSet::from_iter(suspects) {
            if let Some(counts) = self.steps.get_mut(step as usize) {
                counts.failed += 1;
                if located {
                    counts.reach(self.judged);
                }
            }
        }
        let first = || FailedTests { count: 0, ids: vec![], shortest: record.clone() };
        let failed = self.failures.entry((stopped_at, record.severity)).or_insert_with(first);
        failed.count += 1;
        if failed.ids.len() < KEPT_IDS {
            failed.ids.push(record.id.clone());
        }
        if record.steps.len() < failed.shortest.steps.len() {
            failed.shortest = record.clone();
        }
    }

    pub(super) fn step_counts(&self, step: usize) -> StepCounts {
        self.steps.get(step).copied().unwrap_or_default()
    }
}

/// The step at which a test stopped, and those that went right.
fn split_at_stop(record: &Record, verdict: Verdict) -> (Option<u32>, &[u32]) {
    // What is said unasked is laid to the step before it.
    if verdict == Verdict::Fail
        && record.at.is_none()
        && let Some((last, before)) = record.steps.split_last()
    {
        return (Some(*last), before);
    }
    (record.at, &record.steps)
}
