//! How long a suite's random tests need on the rig.

use super::Generator;
use crate::analysis::{Clock, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::Chain;
use crate::model::{Expr, Statement};
use crate::stats::TestTime;

/// The tests that the time of one is estimated from, where it cannot be solved.
const SAMPLED_TESTS: u64 = 1000;

impl Generator<'_> {
    /// That of one of its random tests, unless the model has no times. `figures` is a chain of all uses, if one is at hand.
    pub fn test_time(&self, figures: Option<&Chain>) -> Result<Option<TestTime>, Diagnostic> {
        if !self.machine.model.has_time() {
            return Ok(None);
        }
        let chain = self.restricted().or(figures).or(self.chain).filter(|_| self.header.strata.is_none());
        // A chain may fit and still be too large to solve.
        let solved = chain.and_then(|chain| Usage::solve(chain, |_| false, self.job).ok()?.duration(Clock::Test).ok());
        let steps = self.machine.model.statements().filter_map(Statement::step);
        let mut costs = steps.filter_map(|step| step.costs.as_ref().or(step.takes.as_ref()));
        match solved.and_then(|duration| Some((duration.mean.known()?, duration.deviation))) {
            // The chain has each step's mean over concrete values, and only tests show how those spread.
            Some((mean, deviation)) if costs.any(Expr::reads_concrete_value) => {
                let sampled = self.sampled_time()?;
                Ok(Some(TestTime { mean, deviation: deviation.max(sampled.deviation), ..sampled }))
            }
            Some((mean, deviation)) => Ok(Some(TestTime { mean, deviation, estimated_from: None })),
            None => self.sampled_time().map(Some),
        }
    }

    /// From tests that are spread evenly over the suite, so that each stratum has its part.
    fn sampled_time(&self) -> Result<TestTime, Diagnostic> {
        let mut source = self.test_source()?;
        let last = if self.header.strata.is_some() { self.tests } else { SAMPLED_TESTS };
        let mut times = Vec::new();
        for number in (1..=last).step_by(last.div_ceil(SAMPLED_TESTS).max(1) as usize) {
            times.push(source.test(number)?.cost());
        }
        let count = times.len().max(1) as f64;
        let mean = times.iter().sum::<f64>() / count;
        let variance = times.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        Ok(TestTime { mean, deviation: variance.sqrt(), estimated_from: Some(times.len() as u64) })
    }
}
