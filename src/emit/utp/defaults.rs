//! The default: what every test component does with an event that its test case does not expect.
//!
//! It is a state machine, so the only messages in the model are those of the tests.

use super::document::Parts;
use super::timers::Timer;
use super::uml;
use crate::emit::catalog::Actors;
use crate::suite::{DefaultAction, Header};

/// The identifier of the default that takes the usual one's place at a step with `eventually`.
pub(super) const PATIENT: &str = "patient";

/// The events that set the default off. They belong to a package, so they come before the test context.
pub(super) fn events(header: &Header, parts: &mut Parts) {
    let xml = &mut parts.body;
    xml.begin_packaged("Package", "events", "Unexpected events");
    for (n, rule) in header.catalog.defaults.iter().enumerate() {
        let operation = [("operation", &*format!("unasked{n}"))];
        xml.element("packagedElement", "CallEvent", &format!("event{n}"), &rule.text, &operation);
    }
    xml.element("packagedElement", "AnyReceiveEvent", "anything", "anything else", &[]);
    for timer in Timer::of_suite(header) {
        let (id, name) = timer.event();
        let xml = parts.body.begin("packagedElement", "TimeEvent", id, name, &[("isRelative", "true")]);
        xml.begin("when", "TimeExpression", &format!("{id}.when"), "when", &[]);
        let expire = [("value", &*format!("{}.expire", timer.name()))];
        xml.element("expr", "LiteralString", &format!("{id}.expire"), "expire", &expire).close().close();
        parts.apply("utp:TimeOut", "TimeEvent", id, &[]);
    }
    parts.body.close();
}

pub(super) fn behaviors(header: &Header, actors: &Actors, parts: &mut Parts) {
    machine(header, "default", "default", ("anything else", Some("fail")), parts);
    for (n, name) in actors.names.iter().enumerate() {
        parts.depend("utp:DefaultApplication", &format!("default of {name}"), &format!("actor{n}"), "default");
    }
    if Timer::of_suite(header).contains(&Timer::Patience) {
        machine(header, PATIENT, "eventually", ("ask again", None), parts);
    }
}

/// `otherwise` is the name and the verdict of its reaction to a message that it does not know.
fn machine(header: &Header, id: &str, name: &str, otherwise: (&str, Option<&str>), parts: &mut Parts) {
    let [region, initial, waiting, last, start] =
        ["region", "initial", "waiting", "final", "start"].map(|part| format!("{id}.{part}"));
    let xml = &mut parts.body;
    xml.begin("ownedBehavior", "StateMachine", id, name, &[]);
    xml.begin("region", "Region", &region, name, &[]);
    xml.element("subvertex", "Pseudostate", &initial, "initial", &[]);
    xml.element("subvertex", "State", &waiting, "waiting", &[]);
    xml.element("subvertex", "FinalState", &last, "final", &[]);
    xml.element("transition", "Transition", &start, "start", &[("source", &initial), ("target", &waiting)]);
    for (n, rule) in header.catalog.defaults.iter().enumerate() {
        let verdict = (rule.action == DefaultAction::Inconclusive).then_some("inconclusive");
        react(parts, id, &format!("event{n}"), &rule.text, verdict);
    }
    for &timer in Timer::of_suite(header) {
        let (event, name) = timer.event();
        react(parts, id, event, name, (timer != Timer::Earliest).then_some("fail"));
    }
    react(parts, id, "anything", otherwise.0, otherwise.1);
    parts.body.close().close();
    parts.apply("utp:Default", "Behavior", id, &[]);
}

/// A transition that ends the test with a verdict or, without one, ignores the event.
fn react(parts: &mut Parts, machine: &str, event: &str, name: &str, verdict: Option<&str>) {
    let id = format!("{machine}.{event}");
    let (kind, target) = if verdict.is_some() { ("external", "final") } else { ("internal", "waiting") };
    let ends = [("kind", kind), ("source", &format!("{machine}.waiting")), ("target", &format!("{machine}.{target}"))];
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
