//! How bad the failures of a workload were. It changes no verdict, so a pass must not hide a critical one.

use std::collections::BTreeMap;

use super::evidence::{Findings, Origin};
use crate::base::display::{count, list};
use crate::machine::{NodeId, Op};
use crate::model::StepId;
use crate::suite::Severity;

/// The failures of each severity. Another tool tells only which of its steps failed.
pub(super) fn failures(findings: &Findings) -> BTreeMap<Severity, u64> {
    if findings.origin == Some(Origin::Script) {
        return findings.severe_messages.iter().map(|(&severity, messages)| (severity, messages.total)).collect();
    }
    let machine = &findings.load.machine;
    let mut worst = BTreeMap::<StepId, Severity>::new();
    for node in 0..machine.packing().nodes() {
        if let Op::Step(step) = &machine.node(NodeId::new(node)).op
            && let Some(severity) = step.attributes.severity
        {
            worst.entry(step.kind).and_modify(|known| *known = severity.max(*known)).or_insert(severity);
        }
    }
    let mut failures = BTreeMap::new();
    for (step, severity) in worst {
        if let failed @ 1.. = findings.tally(step).failed {
            *failures.entry(severity).or_default() += failed;
        }
    }
    failures
}

pub(super) fn remark(failures: &BTreeMap<Severity, u64>) -> Option<String> {
    let each = failures.iter().rev().map(|(severity, &times)| format!("{} {}", count(times), severity.name()));
    (!failures.is_empty()).then(|| format!("failures by severity: {}; the limits count all alike", list(each, "and")))
}

/// The `most` commonest messages of each severity with their counts, the worst first.
pub(super) fn ranked_messages(findings: &Findings, most: usize) -> Vec<(String, u64)> {
    let severe = findings.severe_messages.iter().rev().map(|(severity, all)| (format!("{}: ", severity.name()), all));
    let mut ranked = Vec::new();
    for (prefix, messages) in severe.chain([(String::new(), &findings.messages)]) {
        ranked.extend(messages.ranked().into_iter().take(most).map(|(text, times)| (format!("{prefix}{text}"), times)));
    }
    ranked
}
