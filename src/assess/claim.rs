//! The bound and the claim that a random sample gives.

use serde::Serialize;

use super::counts::Counts;
use super::outcome::SuiteResults;
use super::withholding::Withheld;
use crate::stats::{self, Probability, sequential};
use crate::suite::{Strata, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Standing {
    #[serde(rename = "shown")]
    Shown,
    #[serde(rename = "not shown")]
    NotShown,
    #[serde(rename = "refuted")]
    Refuted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Clopper-Pearson, on a number of tests that was fixed beforehand.
    Fixed,
    Sequential,
    Stratified,
}

/// `tests`, `failed` and `not_passed` count the random sample alone.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// The uses that it is about, unless that is all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    pub tests: u64,
    pub failed: u64,
    pub not_passed: u64,
    pub confidence: Probability,
    /// On reliability, rounded down. There is none without a random sample, or if it is withheld.
    pub lower_bound: Option<f64>,
    /// There is none without a reliability to show.
    pub claim: Option<Standing>,
    pub reliability: Option<Probability>,
    pub method: Method,
    pub verdicts: Counts,
    /// Why there is no bound, though there is a sample.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
}

/// What a claim is to show.
#[derive(Clone, Debug)]
pub struct Target {
    pub reliability: Option<Probability>,
    pub confidence: Probability,
}

impl Claim {
    /// From a sample. It is refuted on `fail` verdicts alone, over the `planned` number of tests.
    pub fn new(verdicts: Counts, planned: u64, method: Method, target: Target) -> Claim {
        let Target { reliability, confidence } = target;
        let tests = verdicts.total();
        let not_passed = verdicts.not_passed();
        let is_sequential = method == Method::Sequential;
        let upper_bound = if is_sequential { sequential::upper_bound } else { stats::upper_bound };
        let is_shown = if is_sequential { sequential::is_shown } else { stats::is_shown };
        let claim = reliability.as_ref().map(|reliability| {
            standing(
                is_shown(not_passed, tests, reliability, &confidence),
                stats::is_refuted(verdicts.fail, planned, reliability, &confidence),
            )
        });
        let alpha = confidence.complement().value();
        let lower_bound = (tests > 0).then(|| below(upper_bound(not_passed, tests, alpha)));
        Claim {
            about: None,
            tests,
            failed: verdicts.fail,
            not_passed,
            confidence,
            lower_bound,
            claim,
            reliability,
            method,
            verdicts,
            withheld: vec![],
        }
    }

    /// Takes the bound away if anything stands against it. Failures still refute, unless a reason voids them.
    pub fn unless(mut self, withheld: Vec<Withheld>) -> Claim {
        if !withheld.is_empty() {
            let are_failures_void = withheld.iter().any(|reason| reason.voids_failures);
            self.claim = match self.claim {
                None => None,
                Some(Standing::Refuted) if !are_failures_void => Some(Standing::Refuted),
                Some(_) => Some(Standing::NotShown),
            };
            self.lower_bound = None;
        }
        Claim { withheld, ..self }
    }

    /// From a suite that has a plan. A sequential bound counts only the finished prefix of its tests.
    pub fn of(suite: &SuiteResults, sequential: bool, target: Target) -> Claim {
        let (planned, method) = match &suite.header.plan {
            Some(plan) if sequential || plan.sequential => (plan.tests, Method::Sequential),
            Some(plan) => (plan.tests, Method::Fixed),
            None => (0, Method::Fixed),
        };
        let tests = if method == Method::Sequential { suite.finished() } else { planned };
        let verdicts = Counts::of_tests(suite, suite.certain() + 1, tests);
        let mut claim = Claim::new(verdicts, planned, method, target);
        claim.about = suite.header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
        if let Some(strata) = &suite.header.strata {
            claim.stratify(suite, strata, planned);
        }
        claim
    }

    /// Turns a claim about the random rest of a stratified plan into one about all use.
    fn stratify(&mut self, suite: &SuiteResults, strata: &Strata, planned: u64) {
        let mass_where = |is_counted: fn(Option<Verdict>) -> bool| -> f64 {
            let tests = strata.masses.iter().zip(1..);
            tests.filter(|(_, number)| is_counted(suite.verdict(*number))).map(|(mass, _)| mass).sum()
        };
        // Both are bounds on the probability of failure.
        let not_passed_mass = mass_where(|verdict| verdict != Some(Verdict::Pass));
        let upper = strata.upper_bound(not_passed_mass, self.not_passed, planned, &self.confidence);
        // The masses are rounded down here, so that rounding refutes nothing.
        let failed_mass = mass_where(|verdict| verdict == Some(Verdict::Fail)) * (1.0 - 1e-9);
        let rest = (strata.rest - 1e-9).max(0.0);
        let lower = failed_mass + rest * stats::lower_bound(self.failed, planned, self.confidence.complement().value());
        self.claim = self.reliability.as_ref().map(|reliability| {
            let allowed = reliability.complement().value();
            standing(upper <= allowed, lower > allowed)
        });
        self.method = Method::Stratified;
        self.lower_bound = Some(below(upper));
    }
}

fn standing(is_shown: bool, is_refuted: bool) -> Standing {
    // Below a confidence of one half, both can hold.
    if is_refuted {
        Standing::Refuted
    } else if is_shown {
        Standing::Shown
    } else {
        Standing::NotShown
    }
}

/// 1 − θ, rounded down.
pub fn below(theta: f64) -> f64 {
    (1.0 - theta).next_down().max(0.0)
}
