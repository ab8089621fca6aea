//! JMeter's threads: when each was at work, and whether its executions follow one another as they must.

use rustc_hash::FxHashMap;

use crate::load::ReadError;
use crate::load::evidence::{ByUnit, Evidence, Unit};
use crate::load::times::{ActiveSpan, Interval, Timeline};

/// More names than this are no threads' names.
const MAX_THREADS: usize = 2_000_000;
/// The milliseconds by which rounding can make two samples overlap.
const ROUNDING: i64 = 2;

struct Thread {
    active: ActiveSpan,
    latest_execution: ByUnit<Interval>,
}

#[derive(Clone, Copy, Default)]
struct Overlaps {
    executions: u64,
    /// Those that overlap the one before in their thread.
    overlapping: u64,
}

/// What one file shows of a workload's users. Two machines may give their threads the same names.
#[derive(Default)]
pub(super) struct ThreadGroup {
    threads: FxHashMap<String, Thread>,
    /// Of the number of threads in the group.
    pub readings: Timeline,
    overlaps: ByUnit<Overlaps>,
}

impl ThreadGroup {
    /// An execution by the thread `name`. Its stamp `is_exact` if it has milliseconds.
    pub(super) fn add_execution(
        &mut self,
        name: &str,
        unit: Unit,
        time: Interval,
        is_exact: bool,
    ) -> Result<(), ReadError> {
        let overlaps = self.overlaps.get_mut(unit);
        overlaps.executions += 1;
        if let Some(thread) = self.threads.get_mut(name) {
            thread.active.from = thread.active.from.min(time.from);
            thread.active.to = thread.active.to.max(time.to);
            let previous = std::mem::replace(thread.latest_execution.get_mut(unit), time);
            let shared = previous.to.min(time.to) - previous.from.max(time.from);
            overlaps.overlapping += u64::from(is_exact && shared > ROUNDING);
        } else if self.threads.len() == MAX_THREADS {
            return Err(ReadError::TooManyThreads);
        } else if !name.is_empty() {
            let mut latest_execution = ByUnit::default();
            *latest_execution.get_mut(unit) = time;
            let active = ActiveSpan { from: time.from, to: time.to, users: 1.0 };
            self.threads.insert(name.into(), Thread { active, latest_execution });
        }
        Ok(())
    }
}

/// A group for each workload.
pub(super) struct Threads(Vec<ThreadGroup>);

impl Threads {
    pub(super) fn new(evidence: &Evidence) -> Threads {
        Threads(evidence.workloads.iter().map(|_| ThreadGroup::default()).collect())
    }

    pub(super) fn group(&mut self, workload: usize) -> &mut ThreadGroup {
        &mut self.0[workload]
    }

    /// A thread does one thing at a time. A clock that is set back explains an overlap, but not one in a hundred.
    pub(super) fn check(&self, evidence: &Evidence) -> Result<(), ReadError> {
        for (findings, group) in evidence.workloads.iter().zip(&self.0) {
            let ByUnit { groups, samples } = group.overlaps;
            let judged = if groups.executions > 0 { groups } else { samples };
            if judged.overlapping * 100 > judged.executions {
                return Err(ReadError::OverlappingSamples { workload: findings.load.name.clone() });
            }
        }
        Ok(())
    }

    pub(super) fn finish(&self, evidence: &mut Evidence) {
        for (findings, group) in evidence.workloads.iter_mut().zip(&self.0) {
            findings.threads.extend(group.threads.values().map(|thread| thread.active));
            findings.readings.extend(ActiveSpan::from_readings(&group.readings));
        }
    }
}
