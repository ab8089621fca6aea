//! The executions that a stall kept from starting.
//!
//! A user who waits starts nothing, so a stall of any length leaves one slow time for each user (coordinated
//! omission). Had the user gone on at its usual cycle c, a wait of t would have been followed by waits of
//! t − c, t − 2c and so on. Those that miss a limit count against it.

use super::concurrency::ENOUGH;
use super::evidence::Findings;
use super::plan::Scale;
use super::times::Times;
use crate::base::number::to_f64;
use crate::model::TimeLimit;

/// How many times the average a stall lasts. Less is the spread of a system that is at work.
const UNUSUAL: f64 = 4.0;
/// The seconds that an execution may take where its workload sets no limit.
const DEFAULT_LIMIT: f64 = 5.0;

/// Executions that never started, and the seconds that they would have waited in all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Omitted {
    pub count: f64,
    pub seconds: f64,
}

impl Omitted {
    fn add(&mut self, other: Omitted, weight: f64) {
        self.count += other.count * weight;
        self.seconds += other.seconds * weight;
    }
}

/// What is usual in one workload's run. Times are in seconds.
pub(super) struct Stalls<'f> {
    findings: &'f Findings<'f>,
    /// From the start of one round of a user to the next.
    pub cycle: f64,
    duration: f64,
    setup_time: f64,
}

impl<'f> Stalls<'f> {
    pub(super) fn new(findings: &'f Findings<'f>, scale: &Scale, setup_time: f64) -> Stalls<'f> {
        let round = findings.executions().times.median() + findings.setups().times.median().min(setup_time);
        let cycle = (findings.load.think_time(scale) + round).max(0.001);
        Stalls { findings, cycle, duration: scale.seconds(&findings.load.workload.duration), setup_time }
    }

    /// The time for which executions were stalled.
    pub(super) fn in_executions(&self) -> f64 {
        self.findings.executions().times.beyond(self.execution_threshold())
    }

    /// The time for which set-ups hung.
    pub(super) fn in_setups(&self) -> f64 {
        self.findings.setups().times.beyond(self.setup_time)
    }

    /// Those that count against a limit, whose own times are given.
    pub(super) fn against(&self, limit: &TimeLimit, times: &Times) -> Omitted {
        let high = to_f64(&limit.high);
        let executions = &self.findings.executions().times;
        let mut omitted = self.omitted(times, self.threshold(times, high), high);
        // Not every execution takes the step of a limit.
        let weight = (times.count as f64 / executions.count.max(1) as f64).min(1.0);
        if !limit.steps.is_empty() {
            let threshold = self.execution_threshold();
            let in_any_step = self.omitted(executions, threshold, threshold.max(high));
            if in_any_step.count * weight > omitted.count {
                omitted = Omitted::default();
                omitted.add(in_any_step, weight);
            }
        }
        omitted.add(self.omitted(&self.findings.setups().times, self.setup_time, self.setup_time.max(high)), weight);
        let dropped = self.findings.dropped_iterations as f64;
        omitted.add(Omitted { count: dropped, seconds: dropped * high }, weight);
        omitted
    }

    fn execution_threshold(&self) -> f64 {
        let limits = self.findings.load.workload.limits.iter().filter(|limit| limit.steps.is_empty());
        let allowed = limits.map(|limit| to_f64(&limit.high)).reduce(f64::max);
        self.threshold(&self.findings.executions().times, allowed.unwrap_or(DEFAULT_LIMIT))
    }

    /// Where a stall begins. One that takes most of a run raises the average, so the duration bounds it too.
    fn threshold(&self, times: &Times, allowed: f64) -> f64 {
        let average = times.seconds() / times.count.max(1) as f64;
        (UNUSUAL * average).min((1.0 - ENOUGH) * self.duration).max(allowed)
    }

    /// Those behind each time over `threshold` that would have waited for more than `late`.
    fn omitted(&self, times: &Times, threshold: f64, late: f64) -> Omitted {
        let mut omitted = Omitted::default();
        for bin in times.bins().filter(|bin| bin.low > threshold) {
            let count = ((bin.high - late) / self.cycle).floor().max(0.0);
            let seconds = count * (bin.high - self.cycle * (count + 1.0) / 2.0);
            omitted.add(Omitted { count, seconds }, bin.count as f64);
        }
        omitted
    }
}
