//! The tests of a suite in order, made on one core while another takes them. Only a few batches are ever held.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, SyncSender};

use super::Generator;
use super::selection::Scenarios;
use crate::base::diagnostic::Diagnostic;
use crate::base::job;
use crate::chain::OwnChoices;
use crate::suite::{Test, Trailer};

/// The steps that are handed from the core that makes tests to the one that writes them at a time.
const BATCH_STEPS: usize = 4096;

impl<'m> Generator<'m> {
    /// Hands each test to `sink`. It gives the trailer, and the system's own choices that the tests have met.
    pub fn stream<E: From<Diagnostic>>(
        &self,
        mut sink: impl FnMut(&Test<'m>) -> Result<(), E>,
    ) -> Result<(Trailer, OwnChoices), E> {
        let (send_full, full) = mpsc::sync_channel(2);
        // A batch is freed by the core that allocated it, which is far quicker.
        let (send_spent, spent) = mpsc::channel();
        self.job.progress.begin("writing tests", Some(self.numbers().size_hint().0 as u64));
        std::thread::scope(|scope| {
            let producer = job::spawn(scope, move || self.produce(send_full, spent));
            for batch in full {
                for test in &batch {
                    sink(test)?;
                }
                // The producer may have finished.
                let _ = send_spent.send(batch);
            }
            Ok(job::join(producer)?)
        })
    }

    fn produce(
        &self,
        full: SyncSender<Vec<Test<'m>>>,
        spent: Receiver<Vec<Test<'m>>>,
    ) -> Result<(Trailer, OwnChoices), Diagnostic> {
        let is_sample = self.header.plan.is_some();
        // Two tours can show one scenario, whose mass counts once.
        let may_repeat = matches!(self.scenarios, Scenarios::Tours(..));
        let mut keys = HashSet::new();
        let mut mass = 0.0f64;
        let mut tests = 0;
        let mut steps = 0;
        let mut batch = Vec::new();
        let mut batch_steps = 0;
        let mut test_source = self.test_source()?;
        let mut numbers = self.numbers().peekable();
        while let Some(number) = numbers.next() {
            let test = test_source.test(number)?;
            tests += 1;
            steps += test.steps.len() as u64;
            batch_steps += test.steps.len() + 1;
            if !is_sample && (!may_repeat || keys.insert(test.key.clone())) {
                mass += test.probability;
            }
            batch.push(test);
            if batch_steps >= BATCH_STEPS || numbers.peek().is_none() {
                self.job.progress.advance(batch.len())?;
                let next_batch = spent.try_recv().unwrap_or_default();
                // The sink has failed if no one receives.
                if full.send(batch).is_err() {
                    break;
                }
                batch = next_batch;
                batch.clear();
                batch_steps = 0;
            }
        }
        let builder = test_source.builder;
        let mass = if is_sample { None } else { Some(mass.min(1.0)) };
        let coverage = builder.covered.coverage(&self.machine.model, Some(&self.machine.product), mass);
        Ok((Trailer { end: true, tests, steps, coverage }, builder.own_choices))
    }
}
