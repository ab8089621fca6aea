//! The tests that did not pass, grouped so that a reader sees first what matters most.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;

use super::result_set::ResultSet;
use super::tally::{KEPT_IDS, Tally};
use crate::analysis::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::StepChain;
use crate::machine::Mark;
use crate::model::StepId;
use crate::suite::{Catalog, Severity, Verdict};

/// How many of the reasons for errors and inconclusive verdicts are given.
const REASONS: usize = 5;

/// The tests that failed at one step, with one severity.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FailureGroup {
    /// `Actor: text`. There is none where the results do not say.
    pub step: Option<String>,
    pub use_case: Option<String>,
    /// That of the step in the catalog.
    #[serde(skip)]
    pub place: Option<u32>,
    /// Without a step, it is the worst that it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The part of all uses that take the step.
    pub usage: Option<f64>,
    pub tests: u64,
    /// The first of them.
    pub ids: Vec<String>,
    /// The shortest: its id, why it failed, the requirements on its way, and its steps.
    pub example: String,
    pub message: String,
    pub requirements: Vec<String>,
    pub trace: Vec<String>,
}

/// The most severe come first, and among those the most used step. The tests that belong to no suite come last.
pub(super) fn failure_groups(
    result_set: &ResultSet,
    tally: &Tally,
    step_chain: Option<&StepChain>,
    job: &Job,
) -> Result<Vec<FailureGroup>, Diagnostic> {
    let catalog = &result_set.suites[0].header.catalog;
    let steps = &catalog.steps;
    let failed_steps: BTreeSet<u32> = tally.failures.keys().filter_map(|(step, _)| *step).collect();
    let usage = match step_chain {
        Some(step_chain) if !failed_steps.is_empty() => usage_of_steps(step_chain, catalog, &failed_steps, job)?,
        _ => BTreeMap::new(),
    };
    let mut groups = Vec::new();
    for (&(step, severity), failed) in &tally.failures {
        let kind = step.and_then(|step| steps.get(step as usize));
        groups.push(FailureGroup {
            step: kind.map(|kind| format!("{}: {}", kind.actor, kind.text)),
            use_case: kind.map(|kind| kind.use_case.clone()),
            place: step,
            severity,
            usage: step.and_then(|step| usage.get(&step).copied()),
            tests: failed.count,
            ids: failed.ids.clone(),
            example: failed.shortest.id.clone(),
            message: failed.shortest.message.clone(),
            requirements: failed.shortest.requirements.clone(),
            trace: failed.shortest.trace.clone(),
        });
    }
    groups.sort_by(|a, b| {
        let by_usage = b.usage.unwrap_or(0.0).total_cmp(&a.usage.unwrap_or(0.0));
        b.severity.cmp(&a.severity).then(by_usage).then(b.tests.cmp(&a.tests))
    });
    groups.extend(failures_of_no_suite(result_set));
    Ok(groups)
}

/// The part of all uses that take each of these steps, where that is known.
pub fn usage_of_steps(
    step_chain: &StepChain,
    catalog: &Catalog,
    steps: &BTreeSet<u32>,
    job: &Job,
) -> Result<BTreeMap<u32, f64>, Diagnostic> {
    let chain = step_chain.chain(&vec![0.0; catalog.steps.len()]);
    let usage = Usage::solve(&chain, |mark| matches!(mark, Mark::Step(step) if steps.contains(&step.raw())), job)?;
    let usage_of = |step: u32| usage.occurrence(Mark::Step(StepId::from_raw(step))).and_then(Figure::known);
    Ok(steps.iter().filter_map(|&step| Some((step, usage_of(step)?))).collect())
}

fn failures_of_no_suite(result_set: &ResultSet) -> Option<FailureGroup> {
    let failed = result_set.others.not_passed.iter().filter(|(_, verdict)| *verdict == Verdict::Fail);
    let names: Vec<String> = failed.map(|(name, _)| name.clone()).collect();
    Some(FailureGroup {
        example: names.first()?.clone(),
        tests: names.len() as u64,
        ids: names.into_iter().take(KEPT_IDS).collect(),
        message: "a test that belongs to no suite failed".into(),
        ..FailureGroup::default()
    })
}

/// For errors and inconclusive verdicts, with their counts.
pub(super) fn commonest_reasons(result_set: &ResultSet) -> Vec<(String, u64)> {
    let mut counts = IndexMap::<String, u64>::new();
    for outcome in result_set.suites.iter().flat_map(|suite| suite.outcomes.values()) {
        if let Some(verdict @ (Verdict::Error | Verdict::Inconclusive)) = outcome.verdict() {
            let first_line = outcome.detail.as_ref().and_then(|detail| detail.message.lines().next());
            let reason = first_line.unwrap_or("no reason is given");
            *counts.entry(format!("{}: {reason}", verdict.name())).or_default() += 1;
        }
    }
    counts.sorted_by(|_, a, _, b| b.cmp(a)).take(REASONS).collect()
}
