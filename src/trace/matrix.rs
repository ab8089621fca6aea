//! The traceability matrix: each requirement with its steps, design, tests and verdict, and the gaps.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Kind, PartId, Trace, Way};
use crate::base::display::count;
use crate::suite::{Origin, Verdict};

/// This is what `trace --json` prints.
#[derive(Debug, Serialize)]
pub struct Matrix<'t> {
    pub model: &'t Origin,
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
    /// The chance that a use covers it.
    pub probability: Option<f64>,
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

/// The tests that failed at one step after one stimulus, where it showed the same requirements.
#[derive(Debug, Serialize)]
pub struct FailureRow<'t> {
    pub step: Option<&'t str>,
    pub place: Option<&'t str>,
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
        let counts = [self.fail, self.error, self.inconclusive, self.no_result, self.pass];
        let named = counts.into_iter().zip(["fail", "error", "inconclusive", "without a result", "pass"]);
        named.filter(|(n, _)| *n > 0).map(|(n, name)| format!("{} {name}", count(n))).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Debug, Serialize)]
pub struct Gap<'t> {
    #[serde(skip)]
    pub part: PartId,
    pub kind: GapKind,
    pub name: &'t str,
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
            *match verdict {
                Some(Verdict::Pass) => &mut counts.pass,
                Some(Verdict::Inconclusive) => &mut counts.inconclusive,
                Some(Verdict::Fail) => &mut counts.fail,
                Some(Verdict::Error) => &mut counts.error,
                None => &mut counts.no_result,
            } += 1;
        }
        counts
    }
}

impl Trace {
    pub fn verdicts(&self, tests: &[PartId]) -> Verdicts {
        tests.iter().map(|&test| self[test].verdict).collect()
    }

    pub fn matrix(&self) -> Matrix<'_> {
        let (mut failed_at, mut groups) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, (&str, Vec<PartId>)>::new());
        for failure in &self.failures {
            failure.requirements.iter().for_each(|&it| *failed_at.entry(it).or_default() += 1);
            let group = groups
                .entry((failure.step, &failure.exchange, &failure.requirements))
                .or_insert((&failure.message, vec![]));
            group.1.push(failure.test);
        }
        let row = |part: PartId| {
            let [steps, tests] = [Kind::Step, Kind::Test].map(|kind| self.linked(part, Way::Derived, kind));
            let by_test: Vec<_> = tests.iter().map(|&test| self.verdict_on(part, test)).collect();
            let verdicts: Verdicts = by_test.iter().copied().collect();
            let least = if self.has_unlaid_failure { Verdict::Inconclusive } else { Verdict::Pass };
            RequirementRow {
                part,
                id: &self[part].name,
                text: &self[part].text,
                source: self.names(&self.links(part, Way::Referenced)).pop(),
                probability: self[part].probability,
                steps: self.names(&steps),
                design: self.names(&self.design(&steps)),
                tests: self.names(&tests),
                verdict: verdicts.worst().map(|worst| worst.max(least)),
                by_test,
                verdicts,
                failed_here: failed_at.get(&part).copied().unwrap_or(0),
            }
        };
        let requirements: Vec<RequirementRow> = self.all(Kind::Requirement).map(row).collect();
        let failures = groups.into_iter().map(|((step, exchange, requirements), (message, tests))| FailureRow {
            step: step.map(|step| self[step].name.as_str()),
            place: step.and_then(|step| self[step].place.as_deref()),
            requirements: self.names(requirements),
            design: self.names(&self.design(exchange)),
            tests: self.names(&tests),
            message,
        });
        let mut failures: Vec<FailureRow> = failures.collect();
        failures.sort_by_key(|row| std::cmp::Reverse(row.tests.len()));
        Matrix { model: &self.origin, gaps: self.gaps(&requirements), requirements, failures, notes: &self.notes }
    }

    fn gaps(&self, requirements: &[RequirementRow]) -> Vec<Gap<'_>> {
        let mut gaps = Vec::new();
        for row in requirements {
            let uncovered = self.unnamed.contains(&row.part);
            let found = [
                (GapKind::NotCovered, uncovered),
                (GapKind::NotReached, !uncovered && row.probability == Some(0.0)),
                (GapKind::NotTested, self.has_tests && row.tests.is_empty()),
                (GapKind::RewordedSinceTests, self.reworded.contains(&row.part)),
            ];
            gaps.extend(found.into_iter().filter(|(_, is)| *is).map(|(kind, _)| (kind, row.part)));
        }
        let bare = |&step: &PartId| self.has_model && self.linked(step, Way::Referenced, Kind::Requirement).is_empty();
        gaps.extend(self.all(Kind::Step).filter(bare).map(|step| (GapKind::StepWithoutRequirement, step)));
        gaps.sort();
        gaps.into_iter().map(|(kind, part)| Gap { part, kind, name: &self[part].name }).collect()
    }
}
