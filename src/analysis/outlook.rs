//! A test plan: how many tests a target takes, what they cost, and what they will probably miss.

use std::borrow::Cow;

use serde::Serialize;

use super::{Analysis, Estimated, Figure, RequirementRow};
use crate::stats::{self, PlanError, Probability};

#[derive(Clone, Debug, Serialize)]
pub struct Outlook {
    pub tests: u64,
    pub reliability: Probability,
    pub confidence: Probability,
    pub failures: u64,
    /// The uses that the claim is about, unless that is all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// In a sequential plan: for 0, 1, 2… failures, the tests at which the claim is accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accept_at: Vec<u64>,
    /// In a stratified plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strata: Option<StrataOutlook>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartOutlook>,
    /// It needs a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_steps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_steps_interval: Option<[f64; 2]>,
    /// The seconds that the tests need, where the model has times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_cost_interval: Option<[f64; 2]>,
    /// Where what it says of a model is estimated, and has 95% intervals. The number of tests never is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    pub chance_to_pass: Vec<ChanceToPass>,
    /// The likeliest to be missed first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<RequirementOutlook>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StrataOutlook {
    /// The likeliest scenarios that are run once each, and the part of all use that they make up.
    pub certain: u64,
    pub mass: f64,
    pub random: u64,
    /// What the plan would take without its assumptions.
    pub plain_tests: u64,
    pub assumptions: &'static [&'static str],
}

/// What a plan will show of a part of all use.
#[derive(Clone, Debug, Serialize)]
pub struct PartOutlook {
    pub about: String,
    pub expected_tests: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_tests_interval: Option<[f64; 2]>,
    /// If that many of them pass. This and the next go by the lower end of an estimate.
    pub lower_bound: f64,
    /// The size of a plan of which the target's number of tests is expected to fall in this part.
    pub tests_to_show: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChanceToPass {
    /// The system fails this many times less often than the target allows.
    pub times_better: u32,
    pub probability: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct RequirementOutlook {
    pub id: String,
    pub text: String,
    /// How often the whole suite passes it.
    pub expected_hits: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_hits_interval: Option<[f64; 2]>,
    /// The chance that no test reaches it.
    pub chance_missed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance_missed_interval: Option<[f64; 2]>,
}

impl RequirementOutlook {
    /// The most that its chance of being missed may be.
    pub fn risk(&self) -> f64 {
        self.chance_missed_interval.map(|[_, high]| high).or(self.chance_missed).unwrap_or(1.0)
    }
}

impl Outlook {
    pub fn new(reliability: Probability, confidence: Probability, failures: u64) -> Result<Outlook, PlanError> {
        let tests = stats::tests_needed(&reliability, &confidence, failures)?;
        let theta = reliability.complement().value();
        let chance = |times_better: u32| ChanceToPass {
            times_better,
            probability: stats::at_most(failures, tests, theta / f64::from(times_better)),
        };
        Ok(Outlook {
            tests,
            reliability,
            confidence,
            failures,
            about: None,
            accept_at: vec![],
            strata: None,
            parts: vec![],
            expected_steps: None,
            expected_steps_interval: None,
            expected_cost: None,
            expected_cost_interval: None,
            estimated: None,
            chance_to_pass: [2, 10].map(chance).into(),
            requirements: vec![],
        })
    }

    /// `tests` is where it accepts with this many failures, though it may stop earlier with fewer.
    pub fn sequential(reliability: Probability, confidence: Probability, failures: u64) -> Result<Outlook, PlanError> {
        let accept_at = stats::sequential::accept_at(&reliability, &confidence, failures.max(10))?;
        let mut outlook = Outlook::new(reliability, confidence, failures)?;
        for chance in &mut outlook.chance_to_pass {
            let theta = outlook.reliability.complement().value() / f64::from(chance.times_better);
            chance.probability = stats::sequential::chance_to_accept(&accept_at[..=failures as usize], theta);
        }
        Ok(Outlook { tests: accept_at[failures as usize], accept_at, ..outlook })
    }

    /// Turns a plain plan into a stratified one of `tests` in all.
    pub fn with_strata(
        self,
        analysis: &Analysis,
        certain: &[CertainTest],
        tests: u64,
        assumptions: &'static [&'static str],
    ) -> Outlook {
        let mass: f64 = certain.iter().map(|test| test.mass).sum();
        let random = tests - certain.len() as u64;
        let suite = StratifiedSuite { certain, mass, random };
        Outlook {
            strata: Some(StrataOutlook {
                certain: certain.len() as u64,
                mass: mass.min(1.0),
                random,
                plain_tests: self.tests,
                assumptions,
            }),
            expected_steps: analysis.length.mean.known().map(|mean| suite.total(mean, |test| test.steps as f64)),
            expected_cost: analysis
                .cost
                .and_then(|cost| cost.mean.known())
                .map(|mean| suite.total(mean, |test| test.cost)),
            requirements: analysis.requirements.iter().rev().map(|row| suite.requirement(row)).collect(),
            // It depends on where the faults lie.
            chance_to_pass: vec![],
            tests,
            ..self
        }
    }

    /// Adds a part that holds this share of all uses.
    pub fn add_part(&mut self, about: String, share: Figure) {
        let tests = self.tests as f64;
        let [least, _] = share.bounds();
        let upper = stats::upper_bound(0, (least * tests + 1e-6) as u64, self.confidence.complement().value());
        let expected = share.map(|share| share * tests);
        self.parts.push(PartOutlook {
            about,
            expected_tests: expected.given(),
            expected_tests_interval: expected.interval(),
            lower_bound: 1.0 - upper,
            tests_to_show: (tests / least).round(),
        });
    }

    /// Adds what this many random uses of a model will do.
    pub fn with_usage(mut self, analysis: &Analysis) -> Outlook {
        let tests = self.tests as f64;
        let steps = analysis.length.mean.map(|mean| mean * tests);
        (self.expected_steps, self.expected_steps_interval) = (steps.given(), steps.interval());
        if let Some(cost) = analysis.cost.map(|cost| cost.mean.map(|mean| mean * tests)) {
            (self.expected_cost, self.expected_cost_interval) = (cost.given(), cost.interval());
        }
        self.estimated = analysis.estimated;
        let missed = |occurrence: f64| ((-occurrence).ln_1p() * tests).exp();
        self.requirements.extend(analysis.requirements.iter().rev().map(|row| {
            let hits = row.figures.visits.map(|visits| visits * tests);
            RequirementOutlook {
                id: row.id.clone(),
                text: row.text.clone(),
                expected_hits: hits.given(),
                expected_hits_interval: hits.interval(),
                chance_missed: row.figures.occurrence.and_then(Figure::given).map(missed),
                chance_missed_interval: row.figures.occurrence.and_then(|occurrence| occurrence.map(missed).interval()),
            }
        }));
        self.requirements.sort_by(|a, b| b.risk().total_cmp(&a.risk()));
        self
    }

    /// The requirements that the suite may miss more often than the claim may be wrong.
    pub fn at_risk(&self) -> impl Iterator<Item = &RequirementOutlook> {
        let alpha = self.confidence.complement().value().min(0.05);
        self.requirements.iter().filter(move |requirement| requirement.risk() > alpha)
    }
}

/// A test of a stratified plan that is run for certain.
pub struct CertainTest<'a> {
    /// The part of all use that it stands for.
    pub mass: f64,
    pub steps: usize,
    /// In seconds.
    pub cost: f64,
    pub requirements: Vec<Cow<'a, str>>,
}

struct StratifiedSuite<'a> {
    certain: &'a [CertainTest<'a>],
    /// That of all the certain tests.
    mass: f64,
    random: u64,
}

impl StratifiedSuite<'_> {
    /// The suite's expected total of something whose mean over all use is `overall`.
    ///
    /// That mean, less the certain tests' part of it, is left for the draws from the rest.
    fn total(&self, overall: f64, of_test: impl Fn(&CertainTest) -> f64) -> f64 {
        let mut in_certain = 0.0;
        let mut weighed = 0.0;
        for test in self.certain {
            in_certain += of_test(test);
            weighed += test.mass * of_test(test);
        }
        if self.random == 0 {
            return in_certain;
        }
        in_certain + self.random as f64 * (overall - weighed).max(0.0) / (1.0 - self.mass)
    }

    fn requirement(&self, row: &RequirementRow) -> RequirementOutlook {
        let covers = |test: &CertainTest| test.requirements.iter().any(|id| *id == row.id);
        let chance_missed = |occurrence: f64| {
            if self.certain.iter().any(covers) {
                return 0.0;
            }
            (1.0 - occurrence / (1.0 - self.mass).max(1e-300)).max(0.0).powf(self.random as f64)
        };
        let occurrence = row.figures.occurrence.and_then(Figure::known);
        RequirementOutlook {
            id: row.id.clone(),
            text: row.text.clone(),
            expected_hits: occurrence.map(|occurrence| self.total(occurrence, |test| f64::from(covers(test)))),
            expected_hits_interval: None,
            chance_missed: occurrence.map(chance_missed),
            chance_missed_interval: None,
        }
    }
}
