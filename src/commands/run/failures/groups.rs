//! The tests of a results file that did not pass, by their cause.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::base::files;
use crate::report::failure::{Affected, Measured};
use crate::run::Cause;
use crate::stats;
use crate::suite::{Record, Records, RunHeader, Severity, SuiteError, Verdict, split_id};

/// The causes that are told apart. A system whose every answer is new would make one for each test.
pub(super) const MOST_CAUSES: usize = 500;
/// What each end of an interval leaves out.
const TAIL: f64 = 0.025;

pub(super) struct Group {
    pub numbers: BTreeSet<u64>,
    pub severity: Option<Severity>,
    pub shortest: Record,
    /// Those that all its tests took.
    pub steps: BTreeSet<u32>,
}

pub(super) struct Groups {
    pub run: RunHeader,
    /// The failures come first: the most severe, and then the commonest.
    pub ranked: Vec<(Cause, Group)>,
    /// Those that have a result, and those that did not pass.
    pub tests: u64,
    pub not_passed: u64,
}

/// It does not depend on the order in which the tests finished.
pub(super) fn length_and_id(record: &Record) -> (usize, &str) {
    (record.steps.len(), &record.id)
}

pub(super) fn steps_of(record: &Record) -> BTreeSet<u32> {
    record.steps.iter().copied().chain(record.at).collect()
}

impl Groups {
    pub(super) fn read(results: &Path) -> Result<Groups, SuiteError> {
        let (run, mut records) = Records::open(files::open_text(results)?)?;
        let (mut all, mut not_passed) = (FxHashSet::default(), FxHashSet::default());
        let mut groups = BTreeMap::<Cause, Group>::new();
        while let Some(record) = records.next_record()? {
            let number = split_id(&record.id).map_or(0, |(number, _)| number);
            all.insert(number);
            if record.verdict == Verdict::Pass {
                continue;
            }
            not_passed.insert(number);
            let (cause, steps, severity) = (Cause::of(&record), steps_of(&record), record.severity);
            if let Some(group) = groups.get_mut(&cause) {
                group.numbers.insert(number);
                group.severity = group.severity.max(severity);
                group.steps = &group.steps & &steps;
                if length_and_id(&record) < length_and_id(&group.shortest) {
                    group.shortest = record;
                }
            } else if groups.len() < MOST_CAUSES {
                groups.insert(cause, Group { numbers: [number].into(), severity, shortest: record, steps });
            }
        }
        let mut ranked: Vec<_> = groups.into_iter().collect();
        ranked.sort_by_key(|(cause, group)| {
            std::cmp::Reverse((cause.verdict == Verdict::Fail, group.severity, group.numbers.len()))
        });
        Ok(Groups { run, ranked, tests: all.len() as u64, not_passed: not_passed.len() as u64 })
    }

    /// What these many failures show of all uses. The interval is Clopper and Pearson's.
    ///
    /// It holds for a run that stops at a failure too, where the exact one would be narrower. A sequential run also stops
    /// where it has seen few, so its upper end is the one that holds wherever testing stops.
    pub(super) fn affected(&self, failed: u64, is_one_test: bool) -> Affected {
        let (header, tests) = (&self.run.suite, self.tests);
        let plan = header.plan.as_ref().filter(|_| header.strata.is_none() && !is_one_test);
        let measured = plan.map(|plan| {
            let through = header.through.iter().map(|through| format!("through {}", through.name));
            let conditions: Vec<String> = through.chain(header.condition.iter().map(|it| it.describe())).collect();
            let upper_bound = if plan.sequential { stats::sequential::upper_bound } else { stats::upper_bound };
            Measured {
                among: (!conditions.is_empty()).then(|| conditions.join(", ")),
                interval: [stats::lower_bound(failed, tests, TAIL), upper_bound(failed, tests, TAIL)],
                at_worst: upper_bound(self.not_passed, tests, TAIL),
                is_whole_plan: plan.sequential || tests >= plan.tests / header.shard.map_or(1, |shard| shard.of),
            }
        });
        Affected { tests, others: self.not_passed - failed, measured, reaching: None }
    }
}
