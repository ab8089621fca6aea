//! For each state, a bound on the probability of any one scenario from it.
//!
//! It is the least fixed point of h(s) = max over steps e of Σ p(s, e, t)·h(t). Where no step leads to two states
//! that is the likeliest path, and Dijkstra's order finds it at once; else values rise until they stand still.

use std::collections::BinaryHeap;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, Claim, EXIT, Memory, NextStep, StateId, Stepwise};
use crate::machine::log_sum;

pub(super) struct Bound {
    logs: Vec<f64>,
    /// Whether each is the probability of a scenario, and no more than that.
    pub tight: bool,
    /// Whether the values stood still within the work allowed. If not, they may be too low.
    pub settled: bool,
}

/// A key whose order is that of [`f64::total_cmp`].
pub(super) fn ordered(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    // A negative float has all of its bits but the sign turned over.
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The next steps of one state that look alike, and the logarithm of their Σ p·h(target) so far.
struct Group {
    source: StateId,
    log_sum: f64,
}

/// The next steps, turned round: for each state, those that lead to it. The exit comes after the last state.
struct Incoming {
    starts: Vec<u32>,
    /// Each one's group, and the logarithm of its probability.
    steps: Vec<(u32, f64)>,
    groups: Vec<Group>,
}

impl Incoming {
    fn new<'r>(
        exit: usize,
        row: impl Fn(StateId) -> &'r [NextStep],
        claim: &mut Claim,
    ) -> Result<Incoming, Diagnostic> {
        let slot = |state: StateId| (state as usize).min(exit);
        let alike = |state: StateId| row(state).chunk_by(|a, b| a.sight == b.sight);
        let mut starts = vec![0u32; exit + 2];
        for next_step in (0..exit as StateId).flat_map(&row) {
            starts[slot(next_step.target) + 1] += 1;
        }
        for state in 0..=exit {
            starts[state + 1] += starts[state];
        }
        let mut free = starts.clone();
        claim.grow(starts[exit + 1] as usize * size_of::<(u32, f64)>())?;
        let mut steps = vec![(0, 0.0); starts[exit + 1] as usize];
        let mut groups = Vec::new();
        claim.reserve(&mut groups, (0..exit as StateId).flat_map(alike).count())?;
        for source in 0..exit as StateId {
            for group in alike(source) {
                for next_step in group {
                    let place = &mut free[slot(next_step.target)];
                    steps[*place as usize] = (groups.len() as u32, clamped_log(next_step.probability));
                    *place += 1;
                }
                groups.push(Group { source, log_sum: f64::NEG_INFINITY });
            }
        }
        Ok(Incoming { starts, steps, groups })
    }
}

/// A probability that has underflowed to 0 counts as a little less than any float, so that its path stays possible.
pub(super) fn clamped_log(probability: f64) -> f64 {
    libm::log(probability).max(-750.0)
}

impl Bound {
    pub(super) fn new(chain: &Chain, stepwise: &Stepwise, memory: &Memory, job: &Job) -> Result<Bound, Diagnostic> {
        Bound::of_rows(stepwise.states(), |state| stepwise.from(state), |state| chain.component_of(state), memory, job)
    }

    /// For the states before `exit`, whose rows are sorted by sight. No step leads to an earlier `component`.
    pub(super) fn of_rows<'r>(
        exit: usize,
        row: impl Fn(StateId) -> &'r [NextStep],
        component: impl Fn(StateId) -> usize,
        memory: &Memory,
        job: &Job,
    ) -> Result<Bound, Diagnostic> {
        let slot = |state: StateId| (state as usize).min(exit);
        // For each state, its values and its place in the queue.
        let mut claim = memory.claim(exit * 64)?;
        let Incoming { starts, steps, mut groups } = Incoming::new(exit, row, &mut claim)?;

        let mut logs = vec![f64::NEG_INFINITY; exit + 1];
        let mut passed_on = logs.clone();
        logs[exit] = 0.0;
        // Later components first, since nothing in them depends on an earlier one.
        let mut open = BinaryHeap::from([(usize::MAX, ordered(0.0), EXIT)]);
        let mut work = 50_000_000 + 20 * steps.len() as i64;
        while let Some((_, _, state)) = open.pop() {
            let now = logs[slot(state)];
            let before = passed_on[slot(state)];
            // Each state is passed on once whatever it costs, so that all have a way to the end.
            if now <= before + 1e-14 * (1.0 - now) || (work < 0 && before.is_finite()) {
                continue;
            }
            passed_on[slot(state)] = now;
            // The logarithm of what h has risen by since it was last passed on.
            let gain = now + libm::log(-libm::expm1(before - now));
            for &(group, log) in &steps[starts[slot(state)] as usize..starts[slot(state) + 1] as usize] {
                let Group { source, log_sum: sum } = &mut groups[group as usize];
                *sum = if sum.is_finite() { log_sum([*sum, log + gain].into_iter()) } else { log + gain };
                if *sum > logs[*source as usize] {
                    logs[*source as usize] = *sum;
                    open.push((component(*source), ordered(*sum), *source));
                }
                work -= 1;
            }
            job.progress.advance(0)?;
        }
        Ok(Bound { logs, tight: groups.len() == steps.len(), settled: work >= 0 })
    }

    pub(super) fn log(&self, state: StateId) -> f64 {
        self.logs.get(state as usize).copied().unwrap_or(0.0)
    }
}
