//! The tests of a suite, made on all cores and handed over in order. Each core holds one batch of them.

use std::collections::HashSet;

use super::selection::Scenarios;
use super::{Generator, TestBuilder};
use crate::base::diagnostic::Diagnostic;
use crate::base::relay::{self, Relay};
use crate::chain::OwnChoices;
use crate::suite::{Batch, Test, Trailer};

/// About the steps of a batch. Its text should stay in a core's cache.
const BATCH_STEPS: u64 = 4096;

/// What the trailer says of the tests so far, but for their coverage.
#[derive(Default)]
struct Totals {
    tests: u64,
    steps: u64,
    /// Whole numbers add up alike, however the tests fall into batches.
    microseconds: u128,
    /// The key and the probability of each test, unless they are a sample.
    scenarios: Vec<(String, f64)>,
}

/// The chance that a use is one of the scenarios so far.
#[derive(Default)]
struct Mass {
    sum: f64,
    /// Two tours can show one scenario, which counts once.
    keys: Option<HashSet<String>>,
}

impl<'m> Generator<'m> {
    /// Hands each test to `sink`. It gives the trailer, and the system's own choices that the tests have met.
    pub fn stream<E: From<Diagnostic> + Send>(
        &self,
        mut sink: impl FnMut(&Test<'m>) -> Result<(), E> + Send,
    ) -> Result<(Trailer, OwnChoices), E> {
        self.stream_batches(vec![(); relay::workers()], |(), tests| tests.iter().try_for_each(&mut sink))
    }

    /// Likewise with a worker for each batch. `deliver` gets them in order, with the tests that they have not absorbed.
    pub fn stream_batches<B: Batch, E: From<Diagnostic> + Send>(
        &self,
        mut batches: Vec<B>,
        mut deliver: impl FnMut(&mut B, &[Test<'m>]) -> Result<(), E> + Send,
    ) -> Result<(Trailer, OwnChoices), E> {
        let count = self.numbers().size_hint().0;
        // Covering tests depend on those before them.
        let are_independent = matches!(
            self.scenarios,
            Scenarios::Walks | Scenarios::Paths(..) | Scenarios::Ranked(..) | Scenarios::Strata(..)
        );
        batches.truncate(if are_independent { count.max(1) } else { 1 });
        self.job.progress.begin("writing tests", Some(count as u64));
        let mut mass = Mass { sum: 0.0, keys: (!are_independent).then(HashSet::new) };
        let (mut tests, mut steps, mut microseconds) = (0, 0, 0u128);
        let relay = Relay::new(self.numbers(), |batch: &mut B, kept: &[Test<'m>], made: Totals| {
            self.job.progress.advance(made.tests as usize)?;
            tests += made.tests;
            steps += made.steps;
            microseconds = microseconds.saturating_add(made.microseconds);
            mass.add(made.scenarios);
            deliver(batch, kept)
        });
        let mut builders = relay.run(batches, |batch| self.work(&relay, batch))?;
        let mut builder = builders.pop().expect("there is a worker");
        for other in builders {
            builder.covered.unite(&other.covered);
            builder.own_choices.choices.extend(other.own_choices.choices);
        }
        let mass = if self.header.plan.is_some() { None } else { Some(mass.sum.min(1.0)) };
        let coverage = builder.covered.coverage(&self.machine.model, Some(&self.machine.product), mass);
        let cost = (microseconds > 0).then(|| microseconds as f64 / 1e6);
        Ok((Trailer { end: true, tests, steps, cost, coverage }, builder.own_choices))
    }

    /// Makes batches until no number is left, and gives the builder that has seen their tests.
    fn work<B: Batch, E: From<Diagnostic>>(
        &self,
        relay: &Relay<
            impl Iterator<Item = u64> + Send,
            impl FnMut(&mut B, &[Test<'m>], Totals) -> Result<(), E> + Send,
        >,
        mut batch: B,
    ) -> Result<TestBuilder<'m>, E> {
        let mut source = self.test_source()?;
        let mut kept = Vec::new();
        let (mut tests, mut steps) = (0, 0);
        loop {
            // A few short tests say little of the next, so a batch at most doubles what is known.
            let size = (BATCH_STEPS * tests / (steps + tests).max(1)).min(tests).max(1);
            let next = |numbers: &mut _| Some(Vec::from_iter(Iterator::take(numbers, size as usize)));
            let Some((turn, numbers)) = relay.take(|numbers| next(numbers).filter(|taken| !taken.is_empty())) else {
                return Ok(source.builder);
            };
            let mut made = Totals::default();
            let outcome = numbers.into_iter().try_for_each(|number| {
                let test = source.test(number)?;
                made.tests += 1;
                made.steps += test.steps.len() as u64;
                made.microseconds += u128::from((test.cost() * 1e6).round() as u64);
                if self.header.plan.is_none() {
                    made.scenarios.push((test.key.clone(), test.probability));
                }
                if batch.absorb(&test) {
                    source.builder.recycle(test);
                } else {
                    kept.push(test);
                }
                Ok::<_, Diagnostic>(())
            });
            tests += made.tests;
            steps += made.steps;
            relay.deliver(turn, |deliver| deliver(&mut batch, &kept, made).and_then(|()| Ok(outcome?)))?;
            kept.clear();
        }
    }
}

impl Mass {
    fn add(&mut self, scenarios: Vec<(String, f64)>) {
        for (key, probability) in scenarios {
            if self.keys.as_mut().is_none_or(|keys| keys.insert(key)) {
                self.sum += probability;
            }
        }
    }
}
