//! A test plan: how many tests a target takes, what they cost, and what they will probably miss.

use serde::Serialize;

use super::{Analysis, Figure};
use crate::stats::{self, PlanError, Probability};

#[derive(Clone, Debug, Serialize)]
pub struct Outlook {
    pub tests: u64,
    pub reliability: Probability,
    pub confidence: Probability,
    pub failures: u64,
    /// It needs a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_steps: Option<f64>,
    pub chance_to_pass: Vec<ChanceToPass>,
    /// The likeliest to be missed first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<RequirementOutlook>,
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
    /// The chance that no test reaches it.
    pub chance_missed: Option<f64>,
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
            expected_steps: None,
            chance_to_pass: [2, 10].map(chance).into(),
            requirements: vec![],
        })
    }

    /// Adds what this many random uses of a model will do.
    pub fn with_usage(mut self, analysis: &Analysis) -> Outlook {
        let tests = self.tests as f64;
        self.expected_steps = analysis.length.mean.known().map(|mean| mean * tests);
        self.requirements.extend(analysis.requirements.iter().rev().map(|row| RequirementOutlook {
            id: row.id.clone(),
            text: row.text.clone(),
            expected_hits: row.figures.visits.known().map(|visits| visits * tests),
            chance_missed:
                row.figures.occurrence.and_then(Figure::known).map(|occurrence| ((-occurrence).ln_1p() * tests).exp()),
        }));
        self.requirements.sort_by(|a, b| b.chance_missed.unwrap_or(1.0).total_cmp(&a.chance_missed.unwrap_or(1.0)));
        self
    }

    /// The requirements that the suite misses more often than the claim may be wrong.
    pub fn at_risk(&self) -> impl Iterator<Item = &RequirementOutlook> {
        let alpha = self.confidence.complement().value().min(0.05);
        self.requirements
            .iter()
            .filter(move |requirement| requirement.chance_missed.is_none_or(|chance| chance > alpha))
    }
}
