//! All the results of an assessment, kept by suite. It refuses any that are of another model or build.

use std::collections::BTreeMap;

use super::circumstances::{Circumstances, MetaValues};
use super::outcome::{Detail, Outcome, SuiteResults};
use super::pooling::Builds;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::stats::FieldTime;
use crate::suite::{
    Attempt, Header, Meta, Record, Resumed, RunHeader, SampleCondition, Strata, Strategy, Verdict, split_id,
};

#[derive(Clone, Debug, Default)]
pub struct ResultSet {
    pub suites: Vec<SuiteResults>,
    pub builds: Builds,
    pub circumstances: Circumstances,
    /// The runs that these replaced.
    pub attempts: Vec<EarlierAttempt>,
    /// The samples that did not pass on the builds before this one, where builds are set side by side.
    pub earlier_builds: Vec<EarlierBuild>,
    /// The reasons that reports give for withholding a claim from the results that they were written from.
    pub inherited_reasons: Vec<String>,
    /// The longest `--timeout` of the runs, in seconds.
    pub timeout: Option<f64>,
    /// When the first run began.
    pub date: Option<String>,
    pub others: OtherTests,
    pub notes: Vec<String>,
    /// By each test's id, what its runners call it. It is kept only if the inputs ask for it.
    pub executables: Option<BTreeMap<String, Vec<Executable>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EarlierAttempt {
    pub attempt: Attempt,
    /// Whether it may have been on the build of the run that replaced it.
    pub same_build: bool,
}

/// A random sample that did not pass on another build.
#[derive(Clone, Debug)]
pub struct EarlierBuild {
    pub build: String,
    pub seed: String,
    pub not_passed: u64,
}

impl EarlierBuild {
    /// One for each such sample among these results.
    pub fn of(result_set: &ResultSet) -> impl Iterator<Item = EarlierBuild> {
        result_set.suites.iter().filter(|suite| suite.header.plan.is_some()).filter_map(|suite| {
            let judged = suite.outcomes.values().filter(|outcome| outcome.verdict().is_some());
            let not_passed = judged.filter(|outcome| !outcome.passed()).count() as u64;
            let build = result_set.builds.name()?.into();
            (not_passed > 0).then(|| EarlierBuild { build, seed: suite.header.seed.clone(), not_passed })
        })
    }
}

/// The tests that belong to no suite, such as hand-written ones.
#[derive(Clone, Debug, Default)]
pub struct OtherTests {
    pub passed: u64,
    /// The name and the verdict of each.
    pub not_passed: Vec<(String, Verdict)>,
}

/// A test as a runner knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Executable {
    /// Its file or, where the runner gives none, its class or module.
    pub file: String,
    pub name: String,
}

impl ResultSet {
    /// The shards of a suite, and larger plans with its seed, become one suite.
    pub fn add_suite(&mut self, header: Header, file: &str) -> Result<(), Diagnostic> {
        self.check_header(&header, file)?;
        let Some(suite) = self.suites.iter_mut().find(|suite| suite.header.tag == header.tag) else {
            self.suites.push(SuiteResults { header, earlier_plans: vec![], outcomes: BTreeMap::new() });
            return Ok(());
        };
        let options = |header: &Header| header.condition.as_ref().map(SampleCondition::options);
        let is_same_condition = options(&suite.header) == options(&header);
        if suite.header.seed != header.seed || suite.header.strategy != header.strategy || !is_same_condition {
            return Err(Diagnostic::general(format!("by a rare chance the ids of `{file}` end like another suite's"))
                .help("assess the two on their own"));
        }
        if let (Some(known), Some(new)) = (&suite.header.plan, &header.plan)
            && known.tests != new.tests
        {
            suite.earlier_plans.push(known.tests.min(new.tests));
            if new.tests > known.tests {
                suite.header = header;
            }
        }
        Ok(())
    }

    fn check_header(&self, header: &Header, file: &str) -> Result<(), Diagnostic> {
        if let Some(first) = self.suites.first()
            && first.header.model.digest != header.model.digest
        {
            let digests = format!(
                "its digest is {}, and theirs is {}; the digest covers the model, its profile, product and settings",
                header.model.digest, first.header.model.digest
            );
            return Err(Diagnostic::general(format!("`{file}` is about another model than the files before it"))
                .note("note", digests)
                .help("results of different models are never pooled; assess each on its own"));
        }
        let steps = header.catalog.steps.len();
        let is_sound = header.chain.as_ref().is_none_or(|chain| chain.is_sound(steps))
            && header.strata.as_ref().is_none_or(cover_all_use)
            && header.condition.is_some() == (header.strategy == Strategy::Conditional)
            && header.condition.as_ref().is_none_or(|condition| condition.is_sound() && header.strata.is_none())
            && header.time.is_none_or(FieldTime::is_sound)
            && header.plan.as_ref().and_then(|plan| plan.mtbf).is_none_or(|mtbf| mtbf > 0.0)
            && self.suites.iter().all(|suite| suite.header.catalog.steps.len() == steps);
        if !is_sound {
            return Err(Diagnostic::general(format!("the header of `{file}` is damaged"))
                .help("generate the suite again, with the same seed"));
        }
        Ok(())
    }

    pub fn add_run(&mut self, run: RunHeader, file: &str) -> Result<(), Diagnostic> {
        self.add_suite(run.suite, file)?;
        if self.date.as_ref().is_none_or(|first| run.date < *first) {
            self.date = Some(run.date);
        }
        if let Some(timeout) = run.timeout {
            self.timeout = Some(self.timeout.map_or(timeout, |longest| longest.max(timeout)));
        }
        for attempt in run.earlier_attempts {
            let earlier = EarlierAttempt { same_build: attempt.may_be_of(run.build.as_deref()), attempt };
            if !self.attempts.contains(&earlier) {
                self.attempts.push(earlier);
            }
        }
        if let Some(build) = run.build {
            self.add_build(&build, file)?;
        }
        run.meta.iter().try_for_each(|(key, value)| self.add_meta(key, value, file))
    }

    /// Notes the circumstances in which a run went on. It had those `at_first` when it began.
    pub(super) fn add_resumed(&mut self, resumed: &[Resumed], at_first: &Meta, file: &str) -> Result<(), Diagnostic> {
        for (key, value) in resumed.iter().flat_map(|resumed| &resumed.meta) {
            self.add_meta(key, value, file)?;
            if !at_first.contains_key(key) {
                self.circumstances.add_gap(key);
            }
        }
        Ok(())
    }

    /// An empty value is none.
    pub(super) fn add_meta(&mut self, key: &str, value: &str, file: &str) -> Result<(), Diagnostic> {
        self.circumstances.add(key, value, self.builds.run_of(file), file)
    }

    pub fn meta(&self) -> MetaValues {
        self.circumstances.values(&self.builds.runs_with_results())
    }

    /// An empty name is no build.
    pub fn add_build(&mut self, build: &str, file: &str) -> Result<(), Diagnostic> {
        match build.trim() {
            "" => Ok(()),
            build => self.builds.add(build, file),
        }
    }

    /// Fails if a sample's results would have to be pooled from runs that are not known to be of one build.
    pub fn require_one_build(&self) -> Result<(), Diagnostic> {
        for (place, suite) in self.suites.iter().enumerate() {
            if suite.header.plan.is_some() {
                let judged = suite.outcomes.values().filter(|outcome| outcome.verdict().is_some());
                self.builds.require_one(place, judged.count() as u64)?;
            }
        }
        Ok(())
    }

    /// Takes a folder out of every name of a file that it quotes.
    pub(super) fn omit(&mut self, folder: &str) {
        let outcomes = self.suites.iter_mut().flat_map(|suite| suite.outcomes.values_mut());
        let messages = outcomes.filter_map(|outcome| Some(&mut outcome.detail.as_mut()?.message));
        let others = self.others.not_passed.iter_mut().map(|(name, _)| name);
        let executables = self.executables.iter_mut().flat_map(|all| all.values_mut().flatten());
        let files = executables.map(|executable| &mut executable.file);
        for text in messages.chain(others).chain(files).chain(&mut self.notes).filter(|text| text.contains(folder)) {
            *text = text.replace(folder, "");
        }
    }

    /// The place of a test's suite, and its number.
    pub fn locate(&self, id: &str, file: &str) -> Result<(usize, u64), Diagnostic> {
        let stray = || {
            Diagnostic::general(format!("`{file}` has a result for `{id}`, which belongs to no suite that was given"))
        };
        let no_suite = || {
            stray().help(
                "give the suite.jsonl that these tests were made from; an id ends in a hash of its model, strategy and seed",
            )
        };
        let (number, tag) = split_id(id).ok_or_else(no_suite)?;
        let place = self.suites.iter().position(|suite| suite.header.tag == tag).ok_or_else(no_suite)?;
        let suite = &self.suites[place];
        if number == 0 || (suite.header.plan.is_some() && number > suite.size()) {
            return Err(stray().note("note", format!("the suite with this seed has {} tests", count(suite.size()))));
        }
        Ok((place, number))
    }

    /// The outcome of a test that `file` names, perhaps with no verdict.
    pub fn named(&mut self, id: &str, file: &str) -> Result<&mut Outcome, Diagnostic> {
        let (suite, number) = self.locate(id, file)?;
        Ok(self.suites[suite].outcomes.entry(number).or_default())
    }

    /// The outcome of a test for which `file` has a verdict. The test is counted for that file's run.
    pub fn outcome(&mut self, id: &str, file: &str) -> Result<&mut Outcome, Diagnostic> {
        let (suite, number) = self.locate(id, file)?;
        let run = self.builds.run_of(file);
        let outcome = self.suites[suite].outcomes.entry(number).or_default();
        if outcome.run != run {
            outcome.run = run;
            self.builds.count(run, suite);
        }
        Ok(outcome)
    }

    /// Notes the verdict of a live run's test.
    pub fn add_record(&mut self, record: &Record, file: &str) -> Result<(), Diagnostic> {
        let outcome = self.outcome(&record.id, file)?;
        outcome.add(record.verdict, Detail { message: record.message.clone(), position: None });
        outcome.note_rig_faults(record.rig_faults.len());
        Ok(())
    }
}

/// Strata that leave some use out would give a bound that is too good.
fn cover_all_use(strata: &Strata) -> bool {
    strata.masses.iter().all(|mass| *mass >= 0.0)
        && strata.rest >= 0.0
        && strata.masses.iter().sum::<f64>() + strata.rest > 1.0 - 1e-9
}
