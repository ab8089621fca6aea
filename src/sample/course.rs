//! What the search for the likeliest scenarios runs on: the ways in which a sequence of steps can go on.

use smallvec::SmallVec;

use super::bound::{Bound, clamped_log};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{NextStep, START, StateId, Stepwise};
use crate::machine::log_sum;

pub(super) trait Course {
    /// What is known of a use after a sequence of steps.
    type States;

    /// Whether it has seen every state, so that its bounds lead to the end of a use.
    const IS_WHOLE: bool;
    /// The states that the search may put into sequences between two scenarios, and still prove its order.
    const MAX_EFFORT: usize;
    /// The states that its open sequences may hold.
    const MAX_HELD: usize;
    /// About the bytes of each of those.
    const STATE_BYTES: usize;

    /// Whether each bound is the probability of a scenario, and no more than that.
    fn is_tight(&self) -> bool;

    fn held(states: &Self::States) -> usize;

    /// The empty sequence, whose sight means nothing.
    fn start(&self) -> Continuation<Self::States>;

    /// Shows each way on from a sequence, whose last step had this sight. Among ties, the last is the first choice.
    fn extend(
        &mut self,
        states: &Self::States,
        sight: u32,
        each: impl FnMut(Continuation<Self::States>),
    ) -> Result<Extension, Diagnostic>;
}

/// One more step, or the end of the use.
pub(super) struct Continuation<S> {
    pub sight: u32,
    /// The logarithm of its probability, given the steps before.
    pub log: f64,
    /// The logarithm of a bound on any one way from it to the end.
    pub log_onward: f64,
    pub states: S,
}

/// What extending one sequence came to.
pub(super) struct Extension {
    pub effort: usize,
    /// The logarithm of a bound on any one way to the end that was not shown.
    pub log_omitted: f64,
}

pub(super) struct ChainCourse<'a> {
    pub stepwise: &'a Stepwise,
    pub bound: &'a Bound,
    /// A buffer.
    pub next_steps: Vec<NextStep>,
}

impl Course for ChainCourse<'_> {
    /// The states that fit, with probabilities that total 1.
    type States = SmallVec<[(StateId, f64); 1]>;

    const IS_WHOLE: bool = true;
    const MAX_EFFORT: usize = 5_000_000;
    const MAX_HELD: usize = 40_000_000;
    const STATE_BYTES: usize = 2 * size_of::<(StateId, f64)>();

    fn is_tight(&self) -> bool {
        self.bound.tight
    }

    fn held(states: &Self::States) -> usize {
        states.len()
    }

    fn start(&self) -> Continuation<Self::States> {
        Continuation { sight: 0, log: 0.0, log_onward: self.bound.log(START), states: [(START, 1.0)].into() }
    }

    fn extend(
        &mut self,
        states: &Self::States,
        _: u32,
        mut each: impl FnMut(Continuation<Self::States>),
    ) -> Result<Extension, Diagnostic> {
        self.stepwise.onward(states.iter().copied(), &mut self.next_steps);
        for alike in self.next_steps.chunk_by(|a, b| a.sight == b.sight).rev() {
            let total: f64 = alike.iter().map(|next_step| next_step.probability).sum();
            let states: SmallVec<_> = alike
                .iter()
                .map(|next_step| (next_step.target, if total > 0.0 { next_step.probability / total } else { 1.0 }))
                .collect();
            let log_onward = if let [(only, _)] = states[..] {
                self.bound.log(only)
            } else {
                log_sum(states.iter().map(|(state, part)| libm::log(*part) + self.bound.log(*state)))
            };
            each(Continuation { sight: alike[0].sight, log: clamped_log(total), log_onward, states });
        }
        Ok(Extension { effort: self.next_steps.len(), log_omitted: f64::NEG_INFINITY })
    }
}
