//! The traceability matrix: each requirement with its steps, design, tests and verdict, and the gaps.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Failure, Kind, PartId, Trace, Way};
use crate::analysis::Estimated;
use crate::base::display::count;
use crate::suite::{Origin, Severity, Verdict};

/// This is what `trace --json` prints.
#[derive(Debug, Serialize)]
pub struct Matrix<'t> {
    pub model: &'t Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    pub requirements: Vec<RequirementRow<'t>>,
    pub failures: Vec<FailureRow<'t>>,
    pub gaps: Vec<Gap<'t>>,
    pub notes: &'t [String],
}

#[derive(Debug, Serialize)]
pub struct RequirementRow<'t> {
    #[serde(skip)]
    pub part: PartId,
    pub id: &'t str,
    pub text: &'t str,
    pub source: Option<&'t str>,
    /// The worst of its steps'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The chance that a use covers it.
    pub probability: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability_interval: Option<[f64; 2]>,
    pub steps: Vec<&'t str>,
    pub design: Vec<&'t str>,
    pub tests: Vec<&'t str>,
    /// The worst that its tests say of it. One that failed elsewhere has passed it, or has not come to it.
    pub verdict: Option<Verdict>,
    pub verdicts: Verdicts,
    /// The tests that failed at one of its own steps.
    pub failed_here: u64,
    /// What each of `tests` says of it.
    #[serde(skip)]
    pub by_test: Vec<Option<Verdict>>,
}

/// The tests that failed at one step after one stimulus, where it showed the same requirements and severity.
#[derive(Debug, Serialize)]
pub struct FailureRow<'t> {
    pub step: Option<&'t str>,
    pub place: Option<&'t str>,
    /// Without a step, it is the worst that it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    pub requirements: Vec<&'t str>,
    pub design: Vec<&'t str>,
    pub tests: Vec<&'t str>,
    /// Of the first of them.
    pub message: &'t str,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Verdicts {
    pub pass: u64,
    pub inconclusive: u64,
    pub fail: u64,
    pub error: u64,
    pub no_result: u64,
}

impl Verdicts {
    /// An error does not hide a failure, and it is `pass` only if every test has passed.
    pub fn worst(&self) -> Option<Verdict> {
        match self {
            Verdicts { fail: 1.., .. } => Some(Verdict::Fail),
            Verdicts { error: 1.., .. } => Some(Verdict::Error),
            Verdicts { pass: 0, inconclusive: 0, .. } => None,
            Verdicts { inconclusive: 0, no_result: 0, .. } => Some(Verdict::Pass),
            _ => Some(Verdict::Inconclusive),
        }
    }

    /// Those that occur, the worst first: `2 fail, 17 pass`.
    pub fn summary(&self) -> String {
        let all = [
            (self.fail, "fail"),
            (self.error, "error"),
            (self.inconclusive, "inconclusive"),
            (self.no_result, "without a result"),
            (self.pass, "pass"),
        ];
        let occurring = all.into_iter().filter(|(tests, _)| *tests > 0);
        occurring.map(|(tests, name)| format!("{} {name}", count(tests))).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Debug, Serialize)]
pub struct Gap<'t> {
    #[serde(skip)]
    pub part: PartId,
    pub kind: GapKind,
    pub name: &'t str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    NotCovered,
    NotReached,
    NotTested,
    RewordedSinceTests,
    StepWithoutRequirement,
}

impl GapKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::NotCovered => "Requirements that nothing covers",
            Self::NotReached => "Requirements that no use reaches",
            Self::NotTested => "Requirements that no test reaches",
            Self::RewordedSinceTests => "Requirements that have changed since their tests were made",
            Self::StepWithoutRequirement => "Steps with no requirement",
        }
    }
}

impl FromIterator<Option<Verdict>> for Verdicts {
    fn from_iter<I: IntoIterator<Item = Option<Verdict>>>(verdicts: I) -> Verdicts {
        let mut counts = Verdicts::default();
        for verdict in verdicts {
            match verdict {
                Some(Verdict::Pass) => counts.pass += 1,
                Some(Verdict::Inconclusive) => counts.inconclusive += 1,
                Some(Verdict::Fail) => counts.fail += 1,
                Some(Verdict::Error) => counts.error += 1,
                None => counts.no_result += 1,
            }
        }
        counts
    }
}

/// What the failures of one row have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FailureSite<'t> {
    step: Option<PartId>,
    exchange: &'t [PartId],
    requirements: &'t [PartId],
    severity: Option<Severity>,
}

impl Matrix<'_> {
    /// Whether any requirement has one, or any step that has no requirement.
    pub fn has_severities(&self) -> bool {
        self.requirements.iter().any(|row| row.severity.is_some()) || self.gaps.iter().any(|gap| gap.severity.is_some())
    }
}

impl Trace {
    pub fn verdicts(&self, tests: &[PartId]) -> Verdicts {
        tests.iter().map(|&test| self[test].verdict).collect()
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let mut failures_of = BTreeMap::<PartId, u64>::new();
        for &requirement in self.failures.iter().flat_map(|failure| &failure.requirements) {
            *failures_of.entry(requirement).or_default() += 1;
        }
        let row = |part: PartId| self.requirement_row(part, failures_of.get(&part).copied().unwrap_or(0));
        let requirements: Vec<RequirementRow> = self.all(Kind::Requirement).map(row).collect();
        let gaps = self.gaps(&requirements);
        Matrix {
            model: &self.origin,
            estimated: self.estimated,
            requirements,
            failures: self.failure_rows(),
            gaps,
            notes: &self.notes,
        }
    }

    fn requirement_row(&self, part: PartId, failed_here: u64) -> RequirementRow<'_> {
        let steps = self.linked(part, Way::Derived, Kind::Step);
        let tests = self.linked(part, Way::Derived, Kind::Test);
        let by_test: Vec<_> = tests.iter().map(|&test| self.verdict_on(part, test)).collect();
        let verdicts: Verdicts = by_test.iter().copied().collect();
        let verdict = match verdicts.worst() {
            // That failure may have been one of this requirement.
            Some(Verdict::Pass) if self.has_unattributed_failure => Some(Verdict::Inconclusive),
            worst => worst,
        };
        RequirementRow {
            part,
            id: &self[part].name,
            text: &self[part].text,
            source: self.source_of(part),
            severity: self[part].severity,
            probability: self[part].probability,
            probability_interval: self[part].probability_interval,
            steps: self.names(&steps),
            design: self.names(&self.design(&steps)),
            tests: self.names(&tests),
            verdict,
            verdicts,
            failed_here,
            by_test,
        }
    }

    /// The most severe come first, and among those the row with the most tests.
    fn failure_rows(&self) -> Vec<FailureRow<'_>> {
        let mut groups = BTreeMap::<FailureSite, Vec<&Failure>>::new();
        for failure in &self.failures {
            let Failure { test, step, exchange, requirements, .. } = failure;
            let site = FailureSite { step: *step, exchange, requirements, severity: self[*test].severity };
            groups.entry(site).or_default().push(failure);
        }
        let mut rows = Vec::new();
        for (site, failures) in groups {
            rows.push(FailureRow {
                step: site.step.map(|step| self[step].name.as_str()),
                place: site.step.and_then(|step| self[step].place.as_deref()),
                severity: site.severity,
                requirements: self.names(site.requirements),
                design: self.names(&self.design(site.exchange)),
                tests: failures.iter().map(|failure| self[failure.test].name.as_str()).collect(),
                message: &failures[0].message,
            });
        }
        rows.sort_by_key(|row| std::cmp::Reverse((row.severity, row.tests.len())));
        rows
    }

    fn gaps(&self, requirements: &[RequirementRow]) -> Vec<Gap<'_>> {
        let mut gaps = Vec::new();
        let mut add = |kind: GapKind, part: PartId| {
            gaps.push(Gap { part, kind, name: &self[part].name, severity: self[part].severity });
        };
        for row in requirements {
            if self.uncovered.contains(&row.part) {
                add(GapKind::NotCovered, row.part);
            } else if row.probability == Some(0.0) {
                add(GapKind::NotReached, row.part);
            }
            if self.has_tests && row.tests.is_empty() {
                add(GapKind::NotTested, row.part);
            }
            if self.reworded.contains(&row.part) {
                add(GapKind::RewordedSinceTests, row.part);
            }
        }
        if self.has_model {
            for step in self.all(Kind::Step) {
                if self.linked(step, Way::Referenced, Kind::Requirement).is_empty() {
                    add(GapKind::StepWithoutRequirement, step);
                }
            }
        }
        gaps.sort_by_key(|gap| (gap.kind, std::cmp::Reverse(gap.severity), gap.part));
        gaps
    }
}
