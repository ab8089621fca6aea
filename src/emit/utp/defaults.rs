//! The default: what every test component does with an event that its test case does not expect.
//!
//! It is a state machine, so the only messages in the model are those of the tests.

use super::document::Parts;
use super::uml;
use crate::emit::catalog::Actors;
use crate::suite::{Catalog, DefaultAction};

/// The events that set the default off. They belong to a package, so they come before the test context.
pub(super) fn events(catalog: &Catalog, parts: &mut Parts) {
    let xml = &mut parts.body;
    xml.begin_packaged("Package", "events", "Unexpected events");
    for (n, rule) in catalog.defaults.iter().enumerate() {
        let operation = [("operation", &*format!("unasked{n}"))];
        xml.element("packagedElement", "CallEvent", &format!("event{n}"), &rule.text, &operation);
    }
    xml.element("packagedElement", "AnyReceiveEvent", "anything", "anything else", &[]);
    xml.begin("packagedElement", "TimeEvent", "timeout", "time-out", &[("isRelative", "true")]);
    xml.begin("when", "TimeExpression", "timeout.when", "when", &[]);
    xml.element("expr", "LiteralString", "timeout.expire", "expire", &[("value", "timer.expire")]);
    xml.close().close().close();
    parts.apply("utp:TimeOut", "TimeEvent", "timeout", &[]);
}

pub(super) fn behavior(catalog: &Catalog, actors: &Actors, parts: &mut Parts) {
    let xml = &mut parts.body;
    xml.begin("ownedBehavior", "StateMachine", "default", "default", &[]);
    xml.begin("region", "Region", "default.region", "default", &[]);
    xml.element("subvertex", "Pseudostate", "default.initial", "initial", &[]);
    xml.element("subvertex", "State", "default.waiting", "waiting", &[]);
    xml.element("subvertex", "FinalState", "default.final", "final", &[]);
    let ends = [("source", "default.initial"), ("target", "default.waiting")];
    xml.element("transition", "Transition", "default.start", "start", &ends);
    for (n, rule) in catalog.defaults.iter().enumerate() {
        let verdict = (rule.action == DefaultAction::Inconclusive).then_some("inconclusive");
        react(parts, &format!("event{n}"), &rule.text, verdict);
    }
    react(parts, "timeout", "time-out", Some("fail"));
    react(parts, "anything", "anything else", Some("fail"));
    parts.body.close().close();
    parts.apply("utp:Default", "Behavior", "default", &[]);
    for (n, name) in actors.names.iter().enumerate() {
        parts.depend("utp:DefaultApplication", &format!("default of {name}"), &format!("actor{n}"), "default");
    }
}

/// A transition that ends the test with a verdict or, without one, ignores the event.
fn react(parts: &mut Parts, event: &str, name: &str, verdict: Option<&str>) {
    let id = format!("default.{event}");
    let (kind, target) =
        if verdict.is_some() { ("external", "default.final") } else { ("internal", "default.waiting") };
    let ends = [("kind", kind), ("source", "default.waiting"), ("target", target)];
    parts.body.begin("transition", "Transition", &id, name, &ends);
    parts.body.leaf("trigger", &[("xmi:id", &format!("{id}.trigger")), ("event", event)]);
    if let Some(verdict) = verdict {
        let validate = format!("{id}.validate");
        let finish = format!("{id}.finish");
        let xml = parts.body.begin("effect", "Activity", &format!("{id}.effect"), verdict, &[]);
        xml.begin("structuredNode", "StructuredActivityNode", &format!("{id}.body"), "conclude", &[]);
        uml::set_verdict(xml, "node", &validate, verdict);
        xml.element("node", "OpaqueAction", &finish, "finish", &[]);
        let ends = [("source", &*validate), ("target", &finish)];
        xml.element("edge", "ControlFlow", &format!("{id}.flow"), "then", &ends);
        xml.close().close();
        parts.apply("utp:ValidationAction", "CallOperationAction", &validate, &[]);
        parts.apply("utp:FinishAction", "OpaqueAction", &finish, &[]);
    }
    parts.body.close();
}
