//! The bound and the claim that a random sample gives.

use serde::Serialize;

use super::counts::Counts;
use super::outcome::SuiteResults;
use super::withholding::Withheld;
use crate::base::diagnostic::Diagnostic;
use crate::stats::{self, FieldTime, Probability, sequential};
use crate::suite::{SampleCondition, SampleTarget, Strata, Verdict, severe_step};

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

impl Method {
    fn upper_bound(self, not_passed: u64, tests: u64, confidence: &Probability) -> f64 {
        let upper_bound = if self == Method::Sequential { sequential::upper_bound } else { stats::upper_bound };
        upper_bound(not_passed, tests, confidence.complement().value())
    }

    fn is_shown(self, not_passed: u64, tests: u64, reliability: &Probability, confidence: &Probability) -> bool {
        let is_shown = if self == Method::Sequential { sequential::is_shown } else { stats::is_shown };
        is_shown(not_passed, tests, reliability, confidence)
    }
}

/// `tests`, `failed` and `not_passed` count the random sample alone.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// What it is about, unless that is every failure of every use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// The uses that it is about, where `about` says more than that.
    #[serde(skip)]
    pub among: Option<String>,
    /// That of a conditional sample. With a severity, the reliability counts only failures at such steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<SampleCondition>,
    /// Only a claim in hours has it. `reliability` is then the one that shows its target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtbf: Option<Mtbf>,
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

/// The mean time between failing uses, in seconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Mtbf {
    pub target: f64,
    /// Rounded down. There is one wherever the reliability has one.
    pub lower_bound: Option<f64>,
    /// That of a use.
    pub time: FieldTime,
}

impl Mtbf {
    /// That which is yet to be shown, with the reliability that shows it.
    pub fn aim(target: f64, time: FieldTime) -> Result<(Mtbf, Probability), Diagnostic> {
        let too_long = || Diagnostic::general("no sample can show so long a time between failures");
        Ok((Mtbf { target, lower_bound: None, time }, time.reliability_for(target).ok_or_else(too_long)?))
    }
}

/// What a claim is to show.
#[derive(Clone, Debug)]
pub struct Target {
    pub reliability: Option<Probability>,
    pub confidence: Probability,
    pub mtbf: Option<Mtbf>,
}

impl Claim {
    /// From a sample. It is refuted on `fail` verdicts alone, over the `planned` number of tests.
    pub fn new(verdicts: Counts, planned: u64, method: Method, target: Target) -> Claim {
        let Target { reliability, confidence, mtbf } = target;
        let tests = verdicts.total();
        let not_passed = verdicts.not_passed();
        let claim = reliability.as_ref().map(|reliability| {
            standing(
                method.is_shown(not_passed, tests, reliability, &confidence),
                stats::is_refuted(verdicts.fail, planned, reliability, &confidence),
            )
        });
        let lower_bound = (tests > 0).then(|| below(method.upper_bound(not_passed, tests, &confidence)));
        Claim {
            about: None,
            among: None,
            condition: None,
            mtbf,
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
            self.mtbf = self.mtbf.map(|mtbf| Mtbf { lower_bound: None, ..mtbf });
        }
        Claim { withheld, ..self }
    }

    /// From a suite that has a plan. A sequential bound counts only the finished prefix of its tests.
    ///
    /// `failed_severely` counts the tests that are known to have failed at a step of the sample's severity.
    pub fn of(suite: &SuiteResults, failed_severely: u64, sequential: bool, target: Target) -> Claim {
        let (planned, method) = match &suite.header.plan {
            Some(plan) if sequential || plan.sequential => (plan.tests, Method::Sequential),
            Some(plan) => (plan.tests, Method::Fixed),
            None => (0, Method::Fixed),
        };
        let tests = if method == Method::Sequential { suite.finished() } else { planned };
        let verdicts = Counts::of_tests(suite, suite.certain() + 1, tests);
        let mut claim = Claim::new(verdicts, planned, method, target);
        claim.about = suite.header.through.as_ref().map(|through| format!("uses that pass through {}", through.name));
        let alpha = claim.confidence.complement().value();
        let least_theta = match (&suite.header.strata, &suite.header.condition) {
            (Some(strata), _) => claim.stratify(suite, strata, planned),
            (_, Some(condition)) => {
                let refuting =
                    if condition.severity.is_some() { failed_severely.min(claim.failed) } else { claim.failed };
                claim.widen(condition, stats::lower_bound(refuting, planned, alpha))
            }
            _ => stats::lower_bound(claim.failed, planned, alpha),
        };
        claim.turn_into_hours(least_theta);
        claim
    }

    /// The uses that it is about, as a sentence has them.
    pub fn uses(&self) -> &str {
        self.among.as_deref().or(self.about.as_deref()).unwrap_or("uses")
    }

    /// The bound on reliability that it would have after so many tests. A stratified claim has no such course.
    pub fn bound_after(&self, not_passed: u64, tests: u64) -> f64 {
        let in_sample = self.method.upper_bound(not_passed, tests, &self.confidence);
        below(self.condition.as_ref().map_or(in_sample, |condition| condition.upper_bound(in_sample)))
    }

    /// Turns a claim about the uses that a conditional sample is drawn from into one about the others too.
    ///
    /// It takes the lower bound on θ among those, and gives the one among all.
    fn widen(&mut self, condition: &SampleCondition, least_in_sample: f64) -> f64 {
        let lower = condition.lower_bound(least_in_sample);
        self.claim = self.reliability.as_ref().map(|reliability| {
            let is_shown = match condition.sample_target(reliability) {
                SampleTarget::Reliability(in_sample) => {
                    self.method.is_shown(self.not_passed, self.tests, &in_sample, &self.confidence)
                }
                SampleTarget::Met => self.tests > 0,
                SampleTarget::Missed => false,
            };
            standing(is_shown, lower > reliability.complement().value())
        });
        self.condition = Some(condition.clone());
        self.lower_bound = self.lower_bound.map(|_| self.bound_after(self.not_passed, self.tests));
        if let Some(severity) = condition.severity {
            let uses = self.uses().to_string();
            let among = self.about.as_ref().map(|uses| format!(", in {uses}")).unwrap_or_default();
            self.about = Some(format!("failures at {}{among}", severe_step(severity)));
            self.among = Some(uses);
        }
        lower
    }

    /// The reliability allows for failing uses that end at once. To refute, it must be missed though they end last.
    fn turn_into_hours(&mut self, least_theta: f64) {
        let Some(mtbf) = &mut self.mtbf else { return };
        mtbf.lower_bound = self.lower_bound.map(|bound| mtbf.time.least_mtbf((1.0 - bound).next_up().min(1.0)));
        if self.claim == Some(Standing::Refuted) && mtbf.time.most_mtbf(least_theta) >= mtbf.target {
            self.claim = Some(Standing::NotShown);
        }
    }

    /// Turns a claim about the random rest of a stratified plan into one about all use. It gives the lower bound on θ.
    fn stratify(&mut self, suite: &SuiteResults, strata: &Strata, planned: u64) -> f64 {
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
        lower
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
pub(super) fn below(theta: f64) -> f64 {
    (1.0 - theta).next_down().max(0.0)
}
