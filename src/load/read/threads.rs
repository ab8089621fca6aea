//! JMeter's threads: when each was at work, and whether its executions follow one another as they must.

use rustc_hash::FxHashMap;

use crate::load::evidence::{Evidence, Unit};
use crate::load::times::{ActiveSpan, Moment, Slice, Timeline};

/// More names than this are no threads' names.
const MAX_THREADS: usize = 2_000_000;
/// The milliseconds by which rounding can make two samples overlap.
const ROUNDING: i64 = 2;

struct Thread {
    stay: ActiveSpan,
    /// By [`Unit`], when its latest execution began and ended.
    latest: [(Moment, Moment); 2],
}

/// What one file shows of a workload's users. Two machines may give their threads the same names.
#[derive(Default)]
pub struct Group {
    threads: FxHashMap<String, Thread>,
    readings: Timeline,
    /// By [`Unit`], the executions, and those of them that overlap the one before in their thread.
    executions: [u64; 2],
    overlaps: [u64; 2],
}

impl Group {
    pub fn read(&mut self, reading: Slice) {
        self.readings.add(reading);
    }

    /// An execution. Its stamp `is_exact` if it has milliseconds.
    pub fn see(&mut self, name: &str, unit: Unit, (from, to): (Moment, Moment), is_exact: bool) -> Result<(), String> {
        self.executions[unit as usize] += 1;
        if let Some(thread) = self.threads.get_mut(name) {
            (thread.stay.from, thread.stay.to) = (thread.stay.from.min(from), thread.stay.to.max(to));
            let (began, ended) = std::mem::replace(&mut thread.latest[unit as usize], (from, to));
            self.overlaps[unit as usize] += u64::from(is_exact && ended.min(to) - began.max(from) > ROUNDING);
        } else if self.threads.len() == MAX_THREADS {
            return Err("the file has over two million names of threads".into());
        } else if !name.is_empty() {
            let mut latest = [(0, 0); 2];
            latest[unit as usize] = (from, to);
            self.threads.insert(name.into(), Thread { stay: ActiveSpan { from, to, users: 1.0 }, latest });
        }
        Ok(())
    }
}

/// A group for each workload.
pub struct Threads(pub Vec<Group>);

impl Threads {
    pub fn new(evidence: &Evidence) -> Threads {
        Threads(evidence.workloads.iter().map(|_| Group::default()).collect())
    }

    /// A thread does one thing at a time. A clock that is set back explains an overlap, but not one in a hundred.
    pub fn check(&self, evidence: &Evidence) -> Result<(), String> {
        for (found, group) in evidence.workloads.iter().zip(&self.0) {
            let unit = usize::from(group.executions[Unit::Group as usize] == 0);
            if group.overlaps[unit] * 100 > group.executions[unit] {
                return Err(format!(
                    "samples labelled `{}` overlap within one thread, so they are not one execution each; \
                    give that label to the transaction alone, give each machine's threads a file of their own, \
                    or give --stamps-at-end if and only if JMeter ran with `sampleresult.timestamp.start=false`",
                    found.load.name
                ));
            }
        }
        Ok(())
    }

    pub fn finish(&self, evidence: &mut Evidence) {
        for (found, group) in evidence.workloads.iter_mut().zip(&self.0) {
            found.threads.extend(group.threads.values().map(|thread| thread.stay));
            found.readings.extend(ActiveSpan::from_readings(&group.readings));
        }
    }
}
