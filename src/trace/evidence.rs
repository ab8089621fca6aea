//! Adds the last two levels of the trace graph: test cases, and executable tests with their verdicts.
//!
//! The tests may come from an earlier version of the model. A step is then found by its `id`, or else by its wording.

use std::path::Path;

use super::steps::match_steps;
use super::{Failure, Kind, Part, PartId, Tracer};
use crate::assess::{Executable, Inputs, ListedTest, ResultSet};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::job::Job;
use crate::model::StepId;
use crate::suite::{self, Catalog, Header, Record, SYSTEM, Step, StepIndex, Test, Verdict};

/// A file that `generate` writes beside a `suite.jsonl`.
struct GeneratedFile {
    name: &'static str,
    /// What a test is called there, with `{}` for its id.
    test_name: &'static str,
}

const GENERATED: [GeneratedFile; 3] = [
    GeneratedFile { name: "test_suite.py", test_name: "test_use[{}]" },
    GeneratedFile { name: "SuiteTest.java", test_name: "{}" },
    GeneratedFile { name: "suite.feature", test_name: "{}" },
];

fn generated_beside(suite: &Path) -> Vec<&'static GeneratedFile> {
    if !suite.ends_with("suite.jsonl") {
        return Vec::new();
    }
    GENERATED.iter().filter(|file| suite.with_file_name(file.name).is_file()).collect()
}

/// As its runners call a test, or else as the generated files do, or else by the file that tells of it.
fn executables(test: &ListedTest, result_set: &ResultSet, generated: &[(&Path, &GeneratedFile)]) -> Vec<Executable> {
    let id = &test.record.id;
    if let Some(named) = result_set.executables.as_ref().and_then(|all| all.get(id)) {
        return named.clone();
    }
    let mut found = Vec::new();
    for (_, file) in generated.iter().filter(|(suite, _)| *suite == test.path) {
        found.push(Executable { file: file.name.into(), name: file.test_name.replace("{}", id) });
    }
    if found.is_empty() {
        let file = test.path.file_name().unwrap_or_default().display().to_string();
        found.push(Executable { file, name: id.clone() });
    }
    found
}

/// From a suite's steps to the model's. A step that is gone has none.
struct StepMapping<'h> {
    index: StepIndex<'h>,
    steps: Vec<Option<StepId>>,
}

impl StepMapping<'_> {
    /// For the step with this place in the suite's catalog.
    fn of_place(&self, place: u32) -> Option<StepId> {
        *self.steps.get(place as usize)?
    }

    fn of_step(&self, step: &Step) -> Option<StepId> {
        self.of_place(self.index.of(step)?)
    }

    /// The steps that a test came to, with the one at which it stopped.
    fn reached(&self, record: &Record) -> impl DoubleEndedIterator<Item = StepId> {
        record.steps.iter().chain(&record.at).filter_map(|&place| self.of_place(place))
    }
}

impl Tracer {
    /// Adds tests that have no results, and are saved in `file`.
    pub fn add_saved(&mut self, header: &Header, tests: &[Test], file: &str) -> Result<(), Diagnostic> {
        let mapping = self.map_steps(header)?;
        for test in tests {
            let part = self.add_test(&mapping, &Record { id: test.id.clone(), ..Record::default() }, Some(test), None);
            self.add_executable(part, &Executable { file: file.into(), name: test.id.clone() });
        }
        Ok(())
    }

    /// Adds every test of these files. The result set is theirs.
    pub fn add_tests(&mut self, inputs: &Inputs, result_set: &mut ResultSet, job: &Job) -> Result<(), Diagnostic> {
        let header = result_set.suites[0].header.clone();
        let mapping = self.map_steps(&header)?;
        self.trace.has_results = inputs.has_results();
        let mut generated = Vec::new();
        for suite in &inputs.suites {
            generated.extend(generated_beside(suite).into_iter().map(|file| (suite.as_path(), file)));
        }
        inputs.list_tests(result_set, job, |result_set, listed| {
            let verdict = result_set.suites[listed.suite].verdict(listed.number);
            let test = self.add_test(&mapping, listed.record, listed.script, verdict);
            for executable in executables(&listed, result_set, &generated) {
                self.add_executable(test, &executable);
            }
        })?;
        self.note_what_is_not_traced(result_set);
        Ok(())
    }

    fn note_what_is_not_traced(&mut self, result_set: &ResultSet) {
        let unlisted: u64 =
            result_set.suites.iter().map(|suite| suite.size().saturating_sub(suite.outcomes.len() as u64)).sum();
        if unlisted > 0 {
            let tests = counted(unlisted, "test");
            self.note(format!("these files lack {tests} of the plan, so what those cover is not shown"));
        }
        if !result_set.others.not_passed.is_empty() {
            let results = counted(result_set.others.not_passed.len() as u64, "result");
            self.note(format!("{results} that belong to no suite did not pass, and are not traced"));
        }
        if self.trace.has_unattributed_failure {
            self.note("these results do not say which requirements a failed step shows, so none is `pass`; give the model too");
        }
        self.trace.notes.extend(result_set.notes.iter().cloned());
    }

    /// Fails if the suite is of an unrelated model.
    fn map_steps<'h>(&mut self, header: &'h Header) -> Result<StepMapping<'h>, Diagnostic> {
        let steps = match_steps(&header.catalog.steps, &self.catalog.steps);
        self.trace.has_tests = true;
        if header.model.digest != self.trace.origin.digest {
            if !steps.is_empty() && steps.iter().all(Option::is_none) {
                let message =
                    format!("these tests are of `{}`, and none of their steps is in this model", header.model.name);
                return Err(Diagnostic::general(message)
                    .help("give the model that they were made from, or leave the model out"));
            }
            self.note_other_version(&header.catalog, &steps);
        }
        Ok(StepMapping { index: StepIndex::new(&header.catalog), steps })
    }

    /// Notes what has changed since the tests were made. `matched` has the model's step for each of the `old` ones.
    fn note_other_version(&mut self, old: &Catalog, matched: &[Option<StepId>]) {
        for was in &old.requirements {
            if let Some(now) = self.requirement(&was.id)
                && self.trace[now].text != was.text
            {
                self.trace.reworded.insert(now);
            }
        }
        let mut reworded = 0;
        let mut gone = 0;
        for (was, now) in old.steps.iter().zip(matched) {
            match now {
                Some(now) if self.catalog.steps[now.index()].text != was.text => reworded += 1,
                Some(_) => {}
                None => gone += 1,
            }
        }
        let mut note =
            "the tests were made from another version of the model, and their verdicts are about that one".to_string();
        if reworded > 0 {
            note += &format!("; reworded steps that keep their links by their `id`: {}", count(reworded));
        }
        if gone > 0 {
            note +=
                &format!("; steps that are gone, or reworded without an `id`, and have lost theirs: {}", count(gone));
        }
        self.note(note + "; `usecast impact` tells which tests still hold");
    }

    fn requirement(&self, id: &str) -> Option<PartId> {
        self.named.get(&(Kind::Requirement, id.into())).copied()
    }

    /// Those of these ids that the model still has.
    fn requirements(&self, ids: &[impl AsRef<str>]) -> Vec<PartId> {
        ids.iter().filter_map(|id| self.requirement(id.as_ref())).collect()
    }

    /// A saved test is linked to all that it would do, however far it came. A live one has only what it did.
    fn add_test(
        &mut self,
        mapping: &StepMapping,
        record: &Record,
        script: Option<&Test>,
        verdict: Option<Verdict>,
    ) -> PartId {
        let probability = script.map(|test| test.probability);
        let test = self.trace.graph.add_node(Part { probability, verdict, ..Part::new(Kind::Test, &record.id) });
        let mut sources = match script {
            Some(script) => self.requirements(&script.requirements),
            None => self.requirements(&record.requirements),
        };
        let steps: Vec<StepId> = match script {
            Some(script) => script.steps.iter().filter_map(|step| mapping.of_step(step)).collect(),
            None => mapping.reached(record).collect(),
        };
        if !self.trace.has_model
            && let Some(script) = script
        {
            self.learn_witnesses(mapping, script);
        }
        if verdict == Some(Verdict::Fail) {
            let is_live = script.is_none();
            self.raise(test, record.severity);
            let failure = self.failure(test, mapping, record, is_live);
            self.trace.has_unattributed_failure |= is_live && failure.shown.is_none() && !self.trace.has_model;
            // A live test stops at the step, before a `covers` that follows it.
            sources.extend(&failure.requirements);
            self.trace.failures.push(failure);
        }
        for step in steps {
            sources.push(self.steps[step].part);
            sources.extend(&self.steps[step].design);
        }
        sources.sort_unstable();
        sources.dedup();
        for source in sources {
            self.trace.graph.add_edge(source, test, ());
        }
        test
    }

    fn failure(&self, test: PartId, mapping: &StepMapping, record: &Record, is_live: bool) -> Failure {
        let step = record.at.and_then(|at| mapping.of_place(at)).map(|step| &self.steps[step]);
        let blamed = match (&record.blamed, step) {
            (Some(blamed), _) => Some(self.requirements(blamed)),
            // Results of format version 1 name only the step, so it is blamed for all that it can show.
            (None, Some(step)) if is_live && self.trace.has_model => Some(step.requirements.clone()),
            (None, _) => None,
        };
        let mut exchange = Vec::new();
        if let Some(step) = step {
            exchange.push(step.part);
            if let Some(stimulus) = mapping.reached(record).rfind(|id| self.catalog.steps[id.index()].actor != SYSTEM) {
                exchange.push(self.steps[stimulus].part);
            }
        }
        Failure {
            test,
            step: step.map(|step| step.part),
            exchange,
            shown: blamed.is_some().then(|| self.requirements(&record.requirements)),
            requirements: blamed.unwrap_or_default(),
            message: record.message.clone(),
        }
    }

    /// Takes the exchange around each step that bears witness to a requirement in this test to show that requirement.
    fn learn_witnesses(&mut self, mapping: &StepMapping, test: &Test) {
        for (place, witness) in test.steps.iter().enumerate() {
            if witness.severity.is_some()
                && let Some(step) = mapping.of_step(witness)
            {
                self.raise(self.steps[step].part, witness.severity);
            }
            for requirement in self.requirements(&witness.covers) {
                let exchange = &test.steps[suite::exchange(&test.steps, place)];
                self.raise(requirement, exchange.iter().filter_map(|step| step.severity).max());
                for step in exchange.iter().filter_map(|step| mapping.of_step(step)) {
                    self.add_witness(requirement, step);
                }
            }
        }
    }

    fn add_executable(&mut self, test: PartId, Executable { file, name }: &Executable) {
        let part = self.trace.graph.add_node(Part {
            place: Some(file.clone()),
            verdict: self.trace[test].verdict,
            ..Part::new(Kind::Executable, format!("{file}::{name}"))
        });
        self.trace.graph.add_edge(test, part, ());
    }
}
