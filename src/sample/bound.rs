//! For each state, a bound on the probability of any one scenario from it.
//!
//! It is the least fixed point of h(s) = max over steps e of Σ p(s, e, t)·h(t). Where no step leads to two states
//! that is the likeliest path, and Dijkstra's order finds it at once; else values rise until they stand still.

use std::collections::BinaryHeap;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, EXIT, Memory, StateId, Stepwise};
use crate::machine::log_sum;

pub struct Bound {
    logs: Vec<f64>,
    /// Whether each is the probability of a scenario, and no more than that.
    pub tight: bool,
    /// Whether the values stood still within the work allowed. If not, they may be too low.
    pub settled: bool,
}

/// Maps floats to integers of the same order.
pub fn ordered(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

impl Bound {
    pub fn new(chain: &Chain, stepwise: &Stepwise, memory: &Memory, job: &Job) -> Result<Bound, Diagnostic> {
        // The exit comes after the last state. A group is the hops of one state that look alike.
        let exit = stepwise.states();
        let slot = |state: StateId| (state as usize).min(exit);
        let groups = || {
            (0..exit as StateId).flat_map(|state| {
                stepwise.from(state).chunk_by(|a, b| a.sight == b.sight).map(move |next_steps| (state, next_steps))
            })
        };
        // For each hop its entry in `into`, and for each state its values and its place in the queue.
        let mut claim = memory.claim(stepwise.next_steps().len() * size_of::<(u32, f64)>() + exit * 64)?;
        let mut starts = vec![0u32; exit + 2];
        groups().flat_map(|(_, next_steps)| next_steps).for_each(|next_step| starts[slot(next_step.target) + 1] += 1);
        (0..=exit).for_each(|state| starts[state + 1] += starts[state]);
        let (mut free, mut into) = (starts.clone(), vec![(0u32, 0.0); starts[exit + 1] as usize]);
        let mut sums: Vec<(StateId, f64)> = Vec::new();
        claim.reserve(&mut sums, groups().count())?;
        for (state, next_steps) in groups() {
            for next_step in next_steps {
                into[free[slot(next_step.target)] as usize] =
                    (sums.len() as u32, libm::log(next_step.probability).max(-750.0));
                free[slot(next_step.target)] += 1;
            }
            sums.push((state, f64::NEG_INFINITY));
        }

        let mut logs = vec![f64::NEG_INFINITY; exit + 1];
        let mut passed_on = logs.clone();
        logs[exit] = 0.0;
        // Later components first, since nothing in them depends on an earlier one.
        let mut open = BinaryHeap::from([(usize::MAX, ordered(0.0), EXIT)]);
        let mut work = 50_000_000 + 20 * into.len() as i64;
        while let Some((_, _, state)) = open.pop() {
            let (now, before) = (logs[slot(state)], passed_on[slot(state)]);
            // Each state is passed on once whatever it costs, so that all have a way to the end.
            if now <= before + 1e-14 * (1.0 - now) || (work < 0 && before.is_finite()) {
                continue;
            }
            passed_on[slot(state)] = now;
            let gain = now + libm::log(-libm::expm1(before - now));
            for &(group, log) in &into[starts[slot(state)] as usize..starts[slot(state) + 1] as usize] {
                let (source, sum) = &mut sums[group as usize];
                *sum = if sum.is_finite() { log_sum([*sum, log + gain].into_iter()) } else { log + gain };
                if *sum > logs[*source as usize] {
                    logs[*source as usize] = *sum;
                    open.push((chain.component_of(*source), ordered(*sum), *source));
                }
                work -= 1;
            }
            job.progress.advance(0)?;
        }
        Ok(Bound { logs, tight: sums.len() == into.len(), settled: work >= 0 })
    }

    pub fn log(&self, state: StateId) -> f64 {
        self.logs.get(state as usize).copied().unwrap_or(0.0)
    }
}
