//! Workloads as test cases. UTP 1.2 has no «Workload», so that and its time restrictions are a profile of our own.

use serde_json::Value;

use super::document::Parts;
use super::profile::{Enumeration, Profile, Stereotype};
use super::uml;
use crate::suite::{Catalog, TimeRestriction};

/// Times are in seconds, and shares run from 0 to 1.
pub(super) const PROFILE: Profile = Profile {
    name: "workload",
    uri: "urn:usecast:workload:1",
    enumerations: &[Enumeration { name: "RestrictionKind", literals: &["average", "percentage"] }],
    stereotypes: &[
        Stereotype::on("Workload", &["Operation"]).with(&[
            ("concurrentExecutions", "Integer"),
            ("executionTime", "Real"),
            // It may be a distribution.
            ("thinkTime", "String"),
            ("rampupTime", "Real"),
            ("startUpDelay", "Real"),
            ("expectedDependability", "Real"),
            ("setup", "String"),
        ]),
        Stereotype::on("TimeRestriction", &["Constraint"]).with(&[
            ("kind", "RestrictionKind"),
            ("percentage", "Real"),
            ("min", "Real"),
            ("max", "Real"),
        ]),
    ],
};

/// Writes a test case for each workload into the test context, which is open.
pub(super) fn write(catalog: &Catalog, parts: &mut Parts) {
    for (n, workload) in catalog.workloads.iter().enumerate() {
        let case = format!("workload{n}");
        parts.body.begin("ownedOperation", "Operation", &case, &format!("{} workload", workload.name), &[]);
        let story = format!("Each execution is a run of {}, drawn at random from the usage model.", workload.name);
        uml::comment(&mut parts.body, &format!("{case}.facts"), &story);
        for (m, restriction) in workload.restrictions.iter().enumerate() {
            restrict(restriction, &format!("{case}.restriction{m}"), &case, parts);
        }
        let verdict = [("type", "Verdict"), ("direction", "return")];
        parts.body.element("ownedParameter", "Parameter", &format!("{case}.verdict"), "verdict", &verdict).close();
        parts.apply("utp:TestCase", "Operation", &case, &[]);
        let users = workload.users.to_string();
        let setup = workload.setup.join(", ");
        let mut tags = vec![
            ("concurrentExecutions", users.as_str()),
            ("executionTime", &workload.duration),
            ("thinkTime", &workload.think_time),
            ("rampupTime", &workload.ramp_up),
            ("startUpDelay", &workload.start_delay),
            ("expectedDependability", &workload.dependability),
        ];
        if !setup.is_empty() {
            tags.push(("setup", &setup));
        }
        parts.apply("workload:Workload", "Operation", &case, &tags);
        if let Some(goal) = catalog.use_cases.iter().position(|use_case| use_case.name == workload.name) {
            parts.depend("utp:TestObjective", &format!("{} under load", workload.name), &case, &format!("goal{goal}"));
        }
    }
}

/// A constraint on the operations of the steps that are timed, or else on the test case.
fn restrict(TimeRestriction { share, low, high, steps }: &TimeRestriction, id: &str, case: &str, parts: &mut Parts) {
    let kind = if share.is_some() { "percentage" } else { "average" };
    let timed = steps.iter().map(|step| format!("step{step}")).collect::<Vec<_>>().join(" ");
    let constrained = [("constrainedElement", if steps.is_empty() { case } else { &timed })];
    parts.body.begin("ownedRule", "Constraint", id, kind, &constrained);
    let subject = share.as_ref().map_or("the average".into(), |share| format!("a share of {share}"));
    let rule = Value::from(format!("{subject} of the response times lies in {low}s..{high}s"));
    uml::literal(&mut parts.body, "specification", &format!("{id}.rule"), "rule", &rule);
    parts.body.close();
    let mut tags = vec![("kind", kind), ("min", low), ("max", high)];
    if let Some(share) = share {
        tags.push(("percentage", share));
    }
    parts.apply("workload:TimeRestriction", "Constraint", id, &tags);
}
