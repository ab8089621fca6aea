//! Adds the last two levels of the trace graph: test cases, and executable tests with their verdicts.
//!
//! The tests may come from an earlier version of the model. A step is then found by its `id`, or else by its wording.

use std::path::Path;

use super::tracer::match_steps;
use super::{Failure, Kind, Part, PartId, Tracer};
use crate::assess::{Executable, Inputs, ResultSet};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::job::Job;
use crate::suite::{Header, Record, StepIndex, Test, Verdict};

/// What `generate` writes beside a `suite.jsonl`, and what a test is called there, before and after its id.
const GENERATED: [(&str, &str, &str); 3] =
    [("test_suite.py", "test_use[", "]"), ("SuiteTest.java", "", ""), ("suite.feature", "", "")];

/// How a suite's steps stand to the model's.
struct Bridge<'h> {
    index: StepIndex<'h>,
    steps: Vec<Option<usize>>,
}

impl Bridge<'_> {
    fn cross(&self, step: u32) -> Option<usize> {
        *self.steps.get(step as usize)?
    }
}

impl Tracer {
    /// Adds tests that have no results, and are saved in `file`.
    pub fn add_saved(&mut self, header: &Header, tests: &[Test], file: &str) -> Result<(), Diagnostic> {
        let bridge = self.bridge(header)?;
        for test in tests {
            let part = self.test(&bridge, &Record { id: test.id.clone(), ..Record::default() }, Some(test), None);
            self.executable(part, &Executable { file: file.into(), name: test.id.clone() });
        }
        Ok(())
    }

    /// Adds every test of these files. The ledger is theirs.
    pub fn add_tests(&mut self, inputs: &Inputs, result_set: &mut ResultSet, job: &Job) -> Result<(), Diagnostic> {
        let header = result_set.suites[0].header.clone();
        let bridge = self.bridge(&header)?;
        self.trace.has_results = inputs.has_results();
        let generated = |suite: &Path| -> Vec<_> {
            let beside =
                |(file, ..): &&(&str, _, _)| suite.ends_with("suite.jsonl") && suite.with_file_name(file).is_file();
            GENERATED.iter().filter(beside).collect()
        };
        let generated: Vec<_> = inputs.suites.iter().map(|suite| (suite.as_path(), generated(suite))).collect();
        inputs.each_with_script(result_set, job, |result_set, (suite, number), record, _, (path, script)| {
            let verdict = result_set.suites[suite].outcomes.get(&number).and_then(|outcome| outcome.verdict());
            let test = self.test(&bridge, record, script, verdict);
            let named = result_set.executables.as_ref().and_then(|all| all.get(&record.id)).cloned();
            let mut executables = named.unwrap_or_else(|| {
                let files = generated.iter().filter(|(suite, _)| *suite == path).flat_map(|(_, files)| files);
                files
                    .map(|&&(file, before, after)| Executable {
                        file: file.into(),
                        name: [before, &record.id, after].concat(),
                    })
                    .collect()
            });
            if executables.is_empty() {
                let file = path.file_name().unwrap_or_default().display().to_string();
                executables.push(Executable { file, name: record.id.clone() });
            }
            for executable in executables.iter() {
                self.executable(test, executable);
            }
        })?;
        let unknown: u64 =
            result_set.suites.iter().map(|suite| suite.size().saturating_sub(suite.outcomes.len() as u64)).sum();
        if unknown > 0 {
            self.note(format!(
                "these files lack {} of the plan, so what those cover is not shown",
                counted(unknown, "test")
            ));
        }
        if let (_, others @ [_, ..]) = (result_set.others.0, &result_set.others.1[..]) {
            self.note(format!(
                "{} that belong to no suite did not pass, and are not traced",
                counted(others.len() as u64, "result")
            ));
        }
        if self.trace.has_unlaid_failure {
            self.note("these results do not say which requirements a failed step shows, so none is `pass`; give the model too");
        }
        self.trace.notes.extend(result_set.notes.iter().cloned());
        Ok(())
    }

    fn bridge<'h>(&mut self, header: &'h Header) -> Result<Bridge<'h>, Diagnostic> {
        let (old, new) = (&header.catalog, &self.catalog);
        let steps = match_steps(&old.steps, &new.steps);
        self.trace.has_tests = true;
        if header.model.digest != self.trace.origin.digest {
            if !steps.is_empty() && steps.iter().all(Option::is_none) {
                let error =
                    format!("these tests are of `{}`, and none of their steps is in this model", header.model.name);
                return Err(
                    Diagnostic::general(error).help("give the model that they were made from, or leave the model out")
                );
            }
            let reworded = old
                .steps
                .iter()
                .zip(&steps)
                .filter(|(was, now)| now.is_some_and(|now| new.steps[now].text != was.text));
            let (reworded, gone) = (reworded.count() as u64, steps.iter().filter(|now| now.is_none()).count() as u64);
            for was in &old.requirements {
                let now = self.named.get(&(Kind::Requirement, was.id.clone()));
                self.trace.reworded.extend(now.filter(|&&now| self.trace.graph[now].text != was.text));
            }
            let mut note =
                "the tests were made from another version of the model, and their verdicts are about that one"
                    .to_string();
            if reworded > 0 {
                note += &format!("; reworded steps that keep their links by their `id`: {}", count(reworded));
            }
            if gone > 0 {
                note += &format!(
                    "; steps that are gone, or reworded without an `id`, and have lost theirs: {}",
                    count(gone)
                );
            }
            self.note(note + "; `usecast impact` tells which tests still hold");
        }
        Ok(Bridge { index: StepIndex::new(old), steps })
    }

    fn requirement(&self, id: &str) -> Option<PartId> {
        self.named.get(&(Kind::Requirement, id.into())).copied()
    }

    /// A saved test is linked to all that it would do, however far it came. A live one has only what it did.
    fn test(&mut self, bridge: &Bridge, record: &Record, script: Option<&Test>, verdict: Option<Verdict>) -> PartId {
        let probability = script.map(|test| test.probability);
        let test = self.trace.graph.add_node(Part { probability, verdict, ..Part::new(Kind::Test, &record.id) });
        let (steps, mut sources): (Vec<Option<usize>>, Vec<PartId>) = match script {
            Some(script) => (
                script.steps.iter().map(|step| bridge.cross(bridge.index.of(step)?)).collect(),
                script.requirements.iter().filter_map(|id| self.requirement(id)).collect(),
            ),
            None => (
                record.steps.iter().chain(&record.at).map(|&step| bridge.cross(step)).collect(),
                record.requirements.iter().filter_map(|id| self.requirement(id)).collect(),
            ),
        };
        if let Some(script) = script.filter(|_| !self.trace.has_model) {
            self.learn_witnesses(script, &steps);
        }
        if verdict == Some(Verdict::Fail) {
            let step = record.at.and_then(|at| bridge.cross(at)).map(|step| &self.steps[step]);
            let parts = |ids: &[String]| ids.iter().filter_map(|id| self.requirement(id)).collect::<Vec<_>>();
            let (mut requirements, mut shown) = (vec![], None);
            if let Some(blamed) = &record.blamed {
                (requirements, shown) = (parts(blamed), Some(parts(&record.requirements)));
            } else if let Some(step) = step.filter(|_| script.is_none() && self.trace.has_model) {
                // Results of format version 1 name only the step, so it is blamed for all that it can show.
                (requirements, shown) = (step.requirements.clone(), Some(parts(&record.requirements)));
            }
            self.trace.has_unlaid_failure |= script.is_none() && shown.is_none() && !self.trace.has_model;
            // A live test stops at the step, before a `covers` that follows it.
            sources.extend(&requirements);
            let (step, message) = (step.map(|step| step.part), record.message.clone());
            let observed = |step: usize| self.catalog.steps[step].actor == crate::suite::SYSTEM;
            let so_far = record.steps.iter().chain(&record.at).filter_map(|&step| bridge.cross(step));
            let stimulus = so_far.rev().find(|&step| !observed(step)).map(|step| self.steps[step].part);
            let exchange = step.into_iter().chain(step.and(stimulus)).collect();
            self.trace.failures.push(Failure { test, step, exchange, requirements, shown, message });
        }
        for step in steps.into_iter().flatten().map(|step| &self.steps[step]) {
            sources.push(step.part);
            sources.extend(&step.design);
        }
        sources.sort_unstable();
        sources.dedup();
        for source in sources.into_iter() {
            _ = self.trace.graph.add_edge(source, test, ())
        }
        test
    }

    /// The exchange around each step that bears witness to a requirement in this test.
    fn learn_witnesses(&mut self, test: &Test, steps: &[Option<usize>]) {
        for (at, witness) in test.steps.iter().enumerate().filter(|(_, step)| !step.covers.is_empty()) {
            let exchange = crate::suite::exchange(&test.steps, at);
            for id in &witness.covers {
                if let Some(requirement) = self.requirement(id) {
                    steps[exchange.clone()].iter().flatten().for_each(|&step| self.witness(requirement, step));
                }
            }
        }
    }

    fn executable(&mut self, test: PartId, Executable { file, name }: &Executable) {
        let (place, verdict) = (Some(file.clone()), self.trace.graph[test].verdict);
        let part = self.trace.graph.add_node(Part {
            place,
            verdict,
            ..Part::new(Kind::Executable, format!("{file}::{name}"))
        });
        self.trace.graph.add_edge(test, part, ());
    }
}
