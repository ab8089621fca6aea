//! The bound and the claim that a random sample gives.

use serde::Serialize;

use super::result_set::SuiteResults;
use super::withholding::Withheld;
use crate::stats::{self, Probability, sequential};
use crate::suite::Verdict;

/// How many tests had each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub pass: u64,
    pub fail: u64,
    pub error: u64,
    pub inconclusive: u64,
    /// Planned, with no result.
    pub missing: u64,
}

impl Counts {
    pub fn add(&mut self, verdict: Option<Verdict>) {
        *match verdict {
            Some(Verdict::Pass) => &mut self.pass,
            Some(Verdict::Fail) => &mut self.fail,
            Some(Verdict::Error) => &mut self.error,
            Some(Verdict::Inconclusive) => &mut self.inconclusive,
            None => &mut self.missing,
        } += 1;
    }

    /// Adds the tests of a book with these numbers, whether or not they have a result.
    pub fn add_tests(&mut self, suite: &SuiteResults, first: u64, count: u64) {
        let before = self.total();
        suite.outcomes.range(first..first.saturating_add(count)).for_each(|(_, outcome)| self.add(outcome.verdict()));
        self.missing += count - (self.total() - before);
    }

    pub fn total(&self) -> u64 {
        self.pass + self.not_passed()
    }

    pub fn not_passed(&self) -> u64 {
        self.fail + self.error + self.inconclusive + self.missing
    }
}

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
    pub fn new(verdicts: Counts, planned: u64, method: Method, Target { reliability, confidence }: Target) -> Claim {
        let (tests, not_passed, alpha) = (verdicts.total(), verdicts.not_passed(), confidence.complement().value());
        let is_sequential = method == Method::Sequential;
        let upper = if is_sequential { sequential::upper_bound } else { stats::upper_bound };
        let shown = if is_sequential { sequential::is_shown } else { stats::is_shown };
        let claim = reliability.as_ref().map(|reliability| {
            standing(
                shown(not_passed, tests, reliability, &confidence),
                stats::is_refuted(verdicts.fail, planned, reliability, &confidence),
            )
        });
        let lower_bound = (tests > 0).then(|| below(upper(not_passed, tests, alpha)));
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

    /// Takes the bound away if anything stands against it. Failures stay what they are.
    pub fn unless(mut self, withheld: Vec<Withheld>) -> Claim {
        if !withheld.is_empty() {
            let refutes = self.claim == Some(Standing::Refuted) && !withheld.iter().any(|it| it.voids_failures);
            self.claim = self.claim.map(|_| standing(false, refutes));
            self.lower_bound = None;
        }
        Claim { withheld, ..self }
    }

    /// From a book that has a plan.
    pub fn of(suite: &SuiteResults, sequential: bool, target: Target) -> Claim {
        let (planned, sequential) =
            suite.header.plan.as_ref().map_or((0, false), |plan| (plan.tests, sequential || plan.sequential));
        let mut verdicts = Counts::default();
        verdicts.add_tests(suite, suite.certain() + 1, if sequential { suite.finished() } else { planned });
        let mut claim =
            Claim::new(verdicts, planned, if sequential { Method::Sequential } else { Method::Fixed }, target);
        claim.about = suite.header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
        if let Some(strata) = &suite.header.strata {
            let mass = |counts: fn(Option<Verdict>) -> bool| -> f64 {
                strata
                    .masses
                    .iter()
                    .zip(1..)
                    .filter(|(_, number)| counts(suite.outcomes.get(number).and_then(super::Outcome::verdict)))
                    .map(|(mass, _)| mass)
                    .sum()
            };
            let upper = strata.upper_bound(
                mass(|verdict| verdict != Some(Verdict::Pass)),
                claim.not_passed,
                planned,
                &claim.confidence,
            );
            let rest = (strata.rest - 1e-9).max(0.0)
                * stats::lower_bound(claim.failed, planned, claim.confidence.complement().value());
            let lower = mass(|verdict| verdict == Some(Verdict::Fail)) * (1.0 - 1e-9) + rest;
            claim.claim = claim
                .reliability
                .as_ref()
                .map(|reliability| reliability.complement().value())
                .map(|theta| standing(upper <= theta, lower > theta));
            (claim.method, claim.lower_bound) = (Method::Stratified, Some(below(upper)));
        }
        claim
    }
}

fn standing(shown: bool, refuted: bool) -> Standing {
    match (shown, refuted) {
        // Below a confidence of one half, both can hold.
        (_, true) => Standing::Refuted,
        (true, _) => Standing::Shown,
        _ => Standing::NotShown,
    }
}

/// 1 − θ, rounded down.
pub fn below(theta: f64) -> f64 {
    (1.0 - theta).next_down().max(0.0)
}
