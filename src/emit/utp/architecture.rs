//! What the test cases share: the library, objectives, operations, data pools, components and test configuration.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::document::Parts;
use super::stereotypes::VERDICT;
use super::timers::Timer;
use super::variability::{self, Variants};
use super::{defaults, domain, uml, usage};
use crate::emit::Options;
use crate::emit::cast::Party;
use crate::emit::catalog::{Actors, StepIndex};
use crate::emit::xml::Xml;
use crate::suite::{Catalog, Header, SYSTEM, StepKind, Strategy};

/// The operations of an interface, each with its parameters and their types.
type Operations = &'static [(&'static str, &'static [(&'static str, &'static str)])];

/// The interfaces that UTP defines, and the log that a LogAction sends to.
const LIBRARY: [(&str, Operations); 4] = [
    ("Arbiter", &[("setVerdict", &[("verdict", "Verdict")]), ("getVerdict", &[("return", "Verdict")])]),
    ("Scheduler", &[("startTestCase", &[]), ("finishTestCase", &[]), ("createTestComponent", &[])]),
    ("Timer", &[("start", &[("expire", "Duration")]), ("stop", &[]), ("read", &[("return", "Duration")])]),
    ("Log", &[]),
];

/// What a test case needs in order to refer to the shared elements.
pub(super) struct Architecture {
    pub catalog: Catalog,
    pub actors: Actors,
    pub steps: StepIndex,
    /// Whether the tests come most likely first.
    pub ranked: bool,
    /// Those of a product line, if the tests keep its variation points.
    pub variants: Option<Variants>,
    /// The parts that lanes have been given so far.
    in_lanes: FxHashSet<Party>,
}

impl Architecture {
    /// Writes the shared elements, and leaves the test context open.
    pub(super) fn write(header: &Header, options: &Options, parts: &mut Parts) -> Self {
        let catalog = &header.catalog;
        let actors = Actors::new(catalog);
        library(&mut parts.body);
        objectives(catalog, parts);
        usage::mark_interrupts(catalog, parts);
        pools(catalog, options, parts);
        domain::write(catalog, &mut parts.body);
        parts.body.begin_packaged("Package", "architecture", "Test architecture");
        let interfaces = interfaces(catalog, &mut parts.body);
        domain::inputs(catalog, &mut parts.body);
        classes(header, &actors, &interfaces, parts);
        parts.body.close();
        let mut variants = None;
        if let Some(line) = &header.family {
            variability::mark_architecture(header, line, parts);
            variants = Some(Variants::write(line, parts));
        }
        defaults::events(header, parts);
        parts.begin_context(header);
        configuration(catalog, &actors, options, parts);
        defaults::behaviors(header, &actors, parts);
        let ranked = matches!(header.strategy, Strategy::MostLikely | Strategy::MostLikelyFlows);
        let in_lanes = FxHashSet::default();
        Self { catalog: catalog.clone(), actors, steps: StepIndex::new(catalog), ranked, variants, in_lanes }
    }

    /// Gives the test context, which is open, a part for each of these parties that has none.
    pub(super) fn add_lanes(&mut self, parties: &[Party], xml: &mut Xml) {
        for &party in parties {
            if party.lane.is_some() && self.in_lanes.insert(party) {
                component(party, &self.actors, xml);
            }
        }
    }
}

/// What the identifiers of a party's part, connectors and lifelines are made from.
pub(super) fn party_id(Party { actor, lane }: Party) -> String {
    match lane {
        Some(lane) => format!("actor{actor}.lane{lane}"),
        None => format!("actor{actor}"),
    }
}

fn library(xml: &mut Xml) {
    xml.begin_packaged("Package", "library", "Test library");
    VERDICT.write(xml);
    xml.begin_packaged("PrimitiveType", "Duration", "Duration");
    uml::comment(xml, "Duration.unit", "In seconds.");
    xml.close().element("packagedElement", "PrimitiveType", "Timezone", "Timezone", &[]);
    xml.element("packagedElement", "InstanceSpecification", "zone", "common zone", &[("classifier", "Timezone")]);
    for (interface, operations) in LIBRARY {
        xml.begin_packaged("Interface", interface, interface);
        for (name, parameters) in operations {
            uml::operation(xml, &format!("{interface}.{name}"), name, parameters);
        }
        xml.close();
    }
    xml.close();
}

fn objectives(catalog: &Catalog, parts: &mut Parts) {
    parts.body.begin_packaged("Package", "objectives", "Test objectives");
    let mut objective = |id: String, name: &str, text: &str, source: Option<&str>| {
        parts.body.element("packagedElement", "Class", &id, name, &[]);
        let mut tags = vec![("id", name), ("specification", text)];
        if let Some(source) = source {
            tags.push(("reference", source));
        }
        parts.apply("utp:TestObjectiveSpecification", "Class", &id, &tags);
    };
    for (n, requirement) in catalog.requirements.iter().enumerate() {
        objective(format!("requirement{n}"), &requirement.id, &requirement.text, requirement.source.as_deref());
    }
    for (n, use_case) in catalog.use_cases.iter().enumerate() {
        objective(format!("goal{n}"), &use_case.name, use_case.goal.as_ref().unwrap_or(&use_case.name), None);
    }
    parts.body.close();
}

fn pools(catalog: &Catalog, options: &Options, parts: &mut Parts) {
    parts.body.begin_packaged("Package", "data", "Test data");
    for (n, pool) in catalog.pools.iter().enumerate() {
        let id = format!("pool{n}");
        parts.body.begin_packaged("Class", &id, &pool.name);
        parts.apply("utp:DataPool", "Classifier", &id, &[]);
        for (m, partition) in pool.partitions.iter().enumerate() {
            let id = format!("{id}.{m}");
            let part = format!("{id}.part");
            let selector = format!("{id}.select");
            parts.body.begin("nestedClassifier", "Class", &id, &partition.name, &[]);
            uml::comment(&mut parts.body, &format!("{id}.values"), &partition.values);
            parts.body.close();
            composite(&mut parts.body, &part, &partition.name, &id);
            uml::operation(&mut parts.body, &selector, &format!("select {}", partition.name), &[("return", &id)]);
            parts.apply("utp:DataPartition", "Classifier", &id, &[]);
            parts.apply("utp:DataSelector", "Operation", &selector, &[]);
            parts.apply("utp:CodingRule", "Property", &part, &[("coding", &options.coding)]);
        }
        parts.body.close();
    }
    parts.body.close();
}

struct Interface {
    id: String,
    /// Whether its operations are what the system says, and not what it is told.
    has_observations: bool,
}

/// An interface for each actor of each use case, with an operation for each step.
fn interfaces(catalog: &Catalog, xml: &mut Xml) -> Vec<Interface> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for (n, kind) in catalog.steps.iter().enumerate() {
        groups.entry((&kind.use_case, &kind.actor)).or_default().push((n, kind));
    }
    let mut interfaces = Vec::new();
    for ((use_case, actor), kinds) in groups {
        let id = format!("interface{}", interfaces.len());
        xml.begin_packaged("Interface", &id, &format!("{use_case}: {actor}"));
        for (n, kind) in kinds {
            step_operation(xml, &format!("step{n}"), kind);
        }
        xml.close();
        interfaces.push(Interface { id, has_observations: actor == SYSTEM });
    }
    if !catalog.defaults.is_empty() {
        xml.begin_packaged("Interface", "unasked", "Said unasked");
        for (n, rule) in catalog.defaults.iter().enumerate() {
            uml::operation(xml, &format!("unasked{n}"), &rule.text, &[]);
        }
        xml.close();
        interfaces.push(Interface { id: "unasked".into(), has_observations: true });
    }
    interfaces
}

fn step_operation(xml: &mut Xml, id: &str, kind: &StepKind) {
    xml.begin("ownedOperation", "Operation", id, &kind.text, &[]);
    if let Some(name) = &kind.id {
        uml::comment(xml, &format!("{id}.id"), &format!("id {name}"));
    }
    if !kind.calls.is_empty() {
        uml::comment(xml, &format!("{id}.calls"), &format!("calls {}", kind.calls.join(", ")));
    }
    for (n, parameter) in kind.parameters.iter().enumerate() {
        xml.element("ownedParameter", "Parameter", &format!("{id}.{n}"), &parameter.name, &[]);
    }
    xml.close();
}

/// The system, which takes the stimuli, and a test component for each actor, which takes what the system says.
fn classes(header: &Header, actors: &Actors, interfaces: &[Interface], parts: &mut Parts) {
    parts.body.begin_packaged("Class", "system", &header.model.name);
    domain::collections(&header.catalog, &mut parts.body);
    for interface in interfaces.iter().filter(|interface| !interface.has_observations) {
        realize(&mut parts.body, "system", &interface.id);
    }
    parts.body.close();
    for (n, name) in actors.names.iter().enumerate() {
        let id = format!("actor{n}");
        let xml = &mut parts.body;
        xml.begin("packagedElement", "Class", &id, name, &[("isActive", "true")]);
        if let Some(class) = header.catalog.actors.get(n).and_then(|actor| actor.class.as_ref()) {
            uml::comment(xml, &format!("{id}.class"), &format!("Stands in for {class}."));
        }
        xml.begin("ownedAttribute", "Property", &format!("{id}.zone"), "zone", &[("type", "Timezone")]);
        xml.element("defaultValue", "InstanceValue", &format!("{id}.zone.value"), "zone", &[("instance", "zone")]);
        xml.close();
        for timer in Timer::of_suite(header) {
            composite(xml, &format!("{id}.{}", timer.name()), timer.name(), "Timer");
        }
        for interface in interfaces.iter().filter(|interface| interface.has_observations) {
            realize(xml, &id, &interface.id);
        }
        xml.close();
        parts.apply("utp:TestComponent", "Class", &id, &[]);
    }
}

fn realize(xml: &mut Xml, class: &str, interface: &str) {
    let id = format!("{class}-{interface}");
    let attributes = [("xmi:id", &*id), ("client", class), ("supplier", interface), ("contract", interface)];
    xml.leaf("interfaceRealization", &attributes);
}

/// The parts of the test context, and the connectors between them.
fn configuration(catalog: &Catalog, actors: &Actors, options: &Options, parts: &mut Parts) {
    composite(&mut parts.body, "system.part", SYSTEM, "system");
    parts.apply("utp:SUT", "Property", "system.part", &[]);
    parts.apply("utp:CodingRule", "Property", "system.part", &[("coding", &options.coding)]);
    for (name, kind) in [("arbiter", "Arbiter"), ("scheduler", "Scheduler"), ("log", "Log")] {
        composite(&mut parts.body, &format!("{kind}.part"), name, kind);
    }
    for (n, pool) in catalog.pools.iter().enumerate() {
        let part = format!("pool{n}.part");
        composite(&mut parts.body, &part, &format!("{} pool", pool.name), &format!("pool{n}"));
        parts.apply("utp:DataPool", "Property", &part, &[]);
    }
    for actor in 0..actors.names.len() {
        component(Party { actor, lane: None }, actors, &mut parts.body);
    }
}

/// A part of an actor's class, and its connectors.
fn component(party: Party, actors: &Actors, xml: &mut Xml) {
    let (own, name) = (party_id(party), party.name(actors));
    composite(xml, &format!("{own}.part"), &name, &format!("actor{}", party.actor));
    for other in ["system", "Arbiter", "Scheduler"] {
        let id = format!("{own}-{other}");
        xml.begin("ownedConnector", "Connector", &id, &format!("{name} to {}", other.to_lowercase()), &[]);
        for end in [&own, other] {
            xml.leaf("end", &[("xmi:id", &format!("{id}.{end}")), ("role", &format!("{end}.part"))]);
        }
        xml.close();
    }
}

fn composite(xml: &mut Xml, id: &str, name: &str, kind: &str) {
    xml.element("ownedAttribute", "Property", id, name, &[("type", kind), ("aggregation", "composite")]);
}
