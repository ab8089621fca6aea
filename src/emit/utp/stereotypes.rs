//! The part of the UML Testing Profile 1.2 that suites and logs use.

use super::profile::{Enumeration, Profile, Stereotype};

/// Each is worse than the one before. `none` comes first, so that a missing verdict is no pass.
pub(super) const VERDICT: Enumeration =
    Enumeration { name: "Verdict", literals: &["none", "pass", "inconclusive", "fail", "error"] };

pub(super) const UTP: Profile = Profile {
    name: "utp",
    uri: "http://www.omg.org/spec/UTP/20120801/utp.xmi",
    enumerations: &[VERDICT],
    stereotypes: &[
        Stereotype::on("TestContext", &["StructuredClassifier", "BehavioredClassifier"]),
        Stereotype::on("TestComponent", &["Class"]),
        Stereotype::on("SUT", &["Property"]),
        Stereotype::on("TestCase", &["Operation", "Behavior"]).with(&[("priority", "String")]),
        Stereotype::on("TestObjective", &["Dependency"]),
        Stereotype::on("TestObjectiveSpecification", &["Class"]).with(&[
            ("id", "String"),
            ("specification", "String"),
            ("reference", "String"),
        ]),
        Stereotype::on("DataPool", &["Classifier", "Property"]),
        Stereotype::on("DataPartition", &["Classifier"]),
        Stereotype::on("DataSelector", &["Operation"]),
        Stereotype::on("CodingRule", &["Property"]).with(&[("coding", "String")]),
        Stereotype::on("LiteralAny", &["LiteralSpecification"]),
        Stereotype::on("LiteralAnyOrNull", &["LiteralSpecification"]),
        Stereotype::on("DetermAlt", &["CombinedFragment"]),
        Stereotype::on("Default", &["Behavior"]),
        Stereotype::on("DefaultApplication", &["Dependency"]),
        Stereotype::on("ValidationAction", &["CallOperationAction"]),
        Stereotype::on("LogAction", &["SendObjectAction"]),
        Stereotype::on("FinishAction", &["OpaqueAction"]),
        Stereotype::on("StartTimerAction", &["CallOperationAction"]),
        Stereotype::on("StopTimerAction", &["CallOperationAction"]),
        Stereotype::on("ReadTimerAction", &["CallOperationAction"]),
        Stereotype::on("TimeOut", &["TimeEvent"]),
        Stereotype::on("TestLog", &["Behavior"]).with(&[
            ("verdict", "Verdict"),
            ("verdictReason", "String"),
            ("sutVersion", "String"),
        ]),
        Stereotype::on("TestLogApplication", &["Dependency"]),
    ],
};
