//! Every test's verdicts, kept by suite.

use std::collections::BTreeMap;

use super::pooling::Builds;
use super::withholding::Withheld;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::suite::{Attempt, Header, Record, RunHeader, Verdict, split_id};

/// All that is known of one test's results.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// A bit for each verdict that it has had.
    verdicts: u8,
    /// How far a manual tester's `pass` goes, in steps, where the sheet may have lost later rows.
    pub passed_to: Option<usize>,
    pub detail: Option<Box<Detail>>,
    /// Whether a suite or a run has told what the test is.
    pub(super) listed: bool,
    /// The latest run that had a result for it.
    run: u32,
}

/// Why a test did not pass.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub message: String,
    /// The number of the step at which it stopped, from 1.
    pub position: Option<usize>,
}

impl Outcome {
    /// The worst, except that an error does not hide a failure. There is none without a result.
    pub fn verdict(&self) -> Option<Verdict> {
        [Verdict::Fail, Verdict::Error, Verdict::Inconclusive, Verdict::Pass]
            .into_iter()
            .find(|verdict| self.verdicts & 1 << *verdict as u8 != 0)
    }

    pub fn passed(&self) -> bool {
        self.verdict() == Some(Verdict::Pass)
    }

    pub fn add(&mut self, verdict: Verdict, detail: Detail) {
        let before = self.verdict();
        self.verdicts |= 1 << verdict as u8;
        if self.verdict() != before && verdict != Verdict::Pass {
            self.detail = Some(Box::new(detail));
        }
    }
}

/// One suite, in however many shards, with its results.
#[derive(Clone, Debug)]
pub struct SuiteResults {
    /// Of its largest plan.
    pub header: Header,
    /// The sizes of any smaller plans with the same seed.
    pub earlier_plans: Vec<u64>,
    /// By the tests' numbers.
    pub outcomes: BTreeMap<u64, Outcome>,
}

impl SuiteResults {
    /// The tests that are run for certain, before the random ones.
    pub fn certain(&self) -> u64 {
        self.header.strata.as_ref().map_or(0, |strata| strata.masses.len() as u64)
    }

    /// All its tests: those of its plan, or else those that are known.
    pub fn size(&self) -> u64 {
        self.header.plan.as_ref().map_or(self.outcomes.len() as u64, |plan| self.certain().saturating_add(plan.tests))
    }

    /// How many tests from the first on all have a result.
    pub fn finished(&self) -> u64 {
        self.outcomes
            .iter()
            .zip(1..)
            .take_while(|((number, outcome), place)| *number == place && outcome.verdict().is_some())
            .count() as u64
    }
}

#[derive(Clone, Debug, Default)]
pub struct ResultSet {
    pub suites: Vec<SuiteResults>,
    pub builds: Builds,
    /// The runs that these replaced, each with whether it may have been on the same build.
    pub attempts: Vec<(Attempt, bool)>,
    /// What reports say stood against a claim from the results that they were written from.
    pub withheld: Vec<Withheld>,
    /// The longest `--timeout` of the runs, in seconds.
    pub timeout: Option<f64>,
    /// When the first run began.
    pub date: Option<String>,
    /// The tests that belong to no suite, such as hand-written ones: how many passed, and the others.
    pub others: (u64, Vec<(String, Verdict)>),
    pub notes: Vec<String>,
    /// By each test's id, what its runners call it. It is kept only if the inputs ask for it.
    pub executables: Option<BTreeMap<String, Vec<Executable>>>,
}

/// A test as a runner knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Executable {
    /// Its file or, where the runner gives none, its class or module.
    pub file: String,
    pub name: String,
}

impl ResultSet {
    pub fn add_suite(&mut self, header: Header, file: &str) -> Result<(), Diagnostic> {
        if let Some(first) =
            self.suites.first().map(|suite| &suite.header.model).filter(|first| first.digest != header.model.digest)
        {
            let error = Diagnostic::general(format!("`{file}` is about another model than the files before it"));
            let digests = format!(
                "its digest is {}, and theirs is {}; the digest covers the model, its profile, product and settings",
                header.model.digest, first.digest
            );
            return Err(error
                .note("note", digests)
                .help("results of different models are never pooled; assess each on its own"));
        }
        let steps = header.catalog.steps.len();
        let whole = |strata: &crate::suite::Strata| {
            strata.masses.iter().all(|mass| *mass >= 0.0)
                && strata.rest >= 0.0
                && strata.masses.iter().sum::<f64>() + strata.rest > 1.0 - 1e-9
        };
        if !header.chain.as_ref().is_none_or(|chain| chain.is_sound(steps))
            || !header.strata.as_ref().is_none_or(whole)
            || self.suites.iter().any(|suite| suite.header.catalog.steps.len() != steps)
        {
            return Err(Diagnostic::general(format!("the header of `{file}` is damaged"))
                .help("generate the suite again, with the same seed"));
        }
        let Some(suite) = self.suites.iter_mut().find(|suite| suite.header.tag == header.tag) else {
            self.suites.push(SuiteResults { header, earlier_plans: vec![], outcomes: BTreeMap::new() });
            return Ok(());
        };
        if (&suite.header.seed, suite.header.strategy) != (&header.seed, header.strategy) {
            return Err(Diagnostic::general(format!("by a rare chance the ids of `{file}` end like another suite's"))
                .help("assess the two on their own"));
        }
        if let Some((known, new)) = suite
            .header
            .plan
            .as_ref()
            .zip(header.plan.as_ref())
            .map(|(known, new)| (known.tests, new.tests))
            .filter(|(known, new)| known != new)
        {
            suite.earlier_plans.push(known.min(new));
            if new > known {
                suite.header = header;
            }
        }
        Ok(())
    }

    pub fn add_run(&mut self, run: RunHeader, file: &str) -> Result<(), Diagnostic> {
        self.add_suite(run.suite, file)?;
        self.date = self.date.take().into_iter().chain([run.date]).min();
        self.timeout = self.timeout.into_iter().chain(run.timeout).reduce(f64::max);
        for attempt in run.earlier_attempts {
            let same_build = attempt.may_be_of(run.build.as_deref());
            let attempt = (attempt, same_build);
            if !self.attempts.contains(&attempt) {
                self.attempts.push(attempt);
            }
        }
        run.build.map_or(Ok(()), |build| self.add_build(build, file))
    }

    pub fn add_build(&mut self, build: String, file: &str) -> Result<(), Diagnostic> {
        if build.trim().is_empty() { Ok(()) } else { self.builds.add(build.trim().into(), file) }
    }

    /// Fails if a sample's results would have to be pooled from runs that are not known to be of one build.
    pub fn require_one_build(&self) -> Result<(), Diagnostic> {
        let mut samples = self.suites.iter().enumerate().filter(|(_, suite)| suite.header.plan.is_some());
        samples.try_for_each(|(place, suite)| {
            let judged = suite.outcomes.values().filter(|outcome| outcome.verdict().is_some());
            self.builds.require_one(place, judged.count() as u64)
        })
    }

    /// The place of a test's book, and its number.
    pub fn locate(&self, id: &str, file: &str) -> Result<(usize, u64), Diagnostic> {
        let found = split_id(id)
            .and_then(|(number, tag)| Some((self.suites.iter().position(|suite| suite.header.tag == tag)?, number)));
        let fits = |(suite, number): &(usize, u64)| {
            *number > 0 && (self.suites[*suite].header.plan.is_none() || *number <= self.suites[*suite].size())
        };
        found.filter(fits).ok_or_else(|| {
            let error = Diagnostic::general(format!("`{file}` has a result for `{id}`, which belongs to no suite that was given"));
            match found {
                Some((suite, _)) => error.note("note", format!("the suite with this seed has {} tests", count(self.suites[suite].size()))),
                None => error.help("give the suite.jsonl that these tests were made from; an id ends in a hash of its model, strategy and seed"),
            }
        })
    }

    /// That of a test which `file` names.
    pub fn named(&mut self, id: &str, file: &str) -> Result<&mut Outcome, Diagnostic> {
        let (suite, number) = self.locate(id, file)?;
        Ok(self.suites[suite].outcomes.entry(number).or_default())
    }

    /// That of a test for which `file` has a verdict.
    pub fn outcome(&mut self, id: &str, file: &str) -> Result<&mut Outcome, Diagnostic> {
        let ((suite, number), run) = (self.locate(id, file)?, self.builds.run_of(file));
        let outcome = self.suites[suite].outcomes.entry(number).or_default();
        if std::mem::replace(&mut outcome.run, run) != run {
            self.builds.count(run, suite);
        }
        Ok(outcome)
    }

    /// Notes the verdict of a live run's test.
    pub fn add_record(&mut self, record: &Record, file: &str) -> Result<(), Diagnostic> {
        self.outcome(&record.id, file)?.add(record.verdict, Detail { message: record.message.clone(), position: None });
        Ok(())
    }
}
