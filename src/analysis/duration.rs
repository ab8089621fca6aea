//! The mean and the spread of the time that a use takes in the field, or needs in a test.

use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Arc, StateId};
use crate::machine::Mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Field,
    Test,
}

impl Clock {
    fn reading(self, mark: &Mark) -> f64 {
        match (self, mark) {
            (Clock::Field, Mark::Takes(seconds)) | (Clock::Test, Mark::Costs(seconds)) => seconds.get(),
            _ => 0.0,
        }
    }
}

/// In seconds a use.
#[derive(Clone, Copy, Debug)]
pub struct Duration {
    pub mean: Figure,
    /// At least the standard deviation, with each step's time at its mean over concrete pool values.
    pub deviation: f64,
}

impl Usage<'_> {
    /// The variance is summed from how much each arc changes the time to expect, so nothing large cancels.
    pub fn duration(&self, clock: Clock) -> Result<Duration, Diagnostic> {
        let chain = self.chain;
        let by_path: Vec<f64> =
            chain.paths.iter().map(|path| path.iter().map(|mark| clock.reading(mark)).sum()).collect();
        let seconds = |arc: &Arc| by_path[chain.path_of(arc)];
        let remaining = self.solver.rewards(0..chain.components(), &[], seconds)?;
        let after = |state: StateId| remaining.values.get(state as usize).copied().unwrap_or(0.0);
        let all = || 0..chain.states() as StateId;
        let variance = self.expected(all(), |state, arc| (seconds(arc) + after(arc.target) - after(state)).powi(2));
        // Each change may be off by twice the error of the times to expect.
        let arcs = self.expected(all(), |_, _| 1.0);
        let drift = 2.0 * self.error_of(&remaining) * (arcs.value + arcs.error).sqrt();
        let deviation = (variance.value + variance.error).sqrt() + drift;
        Ok(Duration { mean: self.expected(all(), |_, arc| seconds(arc)), deviation })
    }
}
