//! Field time, severity and the rules of interrupts, which UTP and UML lack: a profile of our own.
//!
//! A time is no `DurationConstraint` and no timer, since either would make a test wait for it, or fail without it.

use super::document::Parts;
use super::profile::{Enumeration, Profile, Stereotype};
use crate::emit::Time;
use crate::suite::{Catalog, Severity, Step, StepField, Test, worst_severity};

/// Times are in seconds.
pub(super) const PROFILE: Profile = Profile {
    name: "usage",
    uri: "urn:usecast:usage:1",
    enumerations: &[Enumeration { name: "SeverityLevel", literals: &["minor", "major", "critical"] }],
    stereotypes: &[
        Stereotype::on("Timed", &["Message", "Operation"]).with(&[("takes", "Real"), ("costs", "Real")]),
        Stereotype::on("Severity", &["Message", "Operation"]).with(&[("level", "SeverityLevel")]),
        Stereotype::on("Interrupt", &["Class", "CombinedFragment"]).with(&[
            ("comes", "String"),
            ("priority", "Integer"),
            ("during", "String"),
        ]),
    ],
};

pub(super) const INTERRUPT: &str = "usage:Interrupt";

pub(super) fn is_needed(catalog: &Catalog) -> bool {
    catalog.step_fields.iter().any(|&field| field != StepField::Lane)
        || catalog.use_cases.iter().any(|use_case| use_case.interrupts.is_some())
}

/// Marks the objective of each use case that starts by itself.
pub(super) fn mark_interrupts(catalog: &Catalog, parts: &mut Parts) {
    for (n, use_case) in catalog.use_cases.iter().enumerate() {
        let Some(interrupt) = &use_case.interrupts else { continue };
        // Eclipse's Integer has 32 bits.
        let priority = interrupt.priority.clamp(i32::MIN.into(), i32::MAX.into()).to_string();
        let during = interrupt.during.join(", ");
        let tags = [("comes", &*interrupt.comes), ("priority", &priority), ("during", &during)];
        parts.apply(INTERRUPT, "Class", &format!("goal{n}"), &tags[..if during.is_empty() { 2 } else { 3 }]);
    }
}

/// A test case has the sum of its steps' times, and their worst severity.
pub(super) fn mark_case(test: &Test, case: &str, parts: &mut Parts) {
    mark("Operation", case, Time::of_test(test), worst_severity(&test.steps), parts);
}

pub(super) fn mark_message(step: &Step, message: &str, parts: &mut Parts) {
    mark("Message", message, Time::of_step(step), step.severity, parts);
}

fn mark(base: &str, id: &str, time: Option<Time>, severity: Option<Severity>, parts: &mut Parts) {
    if let Some(Time { takes, costs }) = time {
        parts.apply("usage:Timed", base, id, &[("takes", &takes.to_string()), ("costs", &costs.to_string())]);
    }
    if let Some(severity) = severity {
        parts.apply("usage:Severity", base, id, &[("level", severity.name())]);
    }
}
