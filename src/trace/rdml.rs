//! RDML: an XML file for each level of the trace graph, and the schema that they follow.
//!
//! An entry lists what is made from it under `DerivedRelationship`, and what it comes from under
//! `ReferencedRelationship`, each grouped by the level of the other end.

use std::io::{self, Write};
use std::path::Path;

use super::graph::Level;
use super::{Kind, PartId, Trace, Way};
use crate::base::files::{self, Draft};
use crate::emit::xml::Xml;

const SCHEMA: &str = include_str!("rdml.xsd");

/// What RDML calls the things of one level.
struct Names {
    file: &'static str,
    /// The level itself, and a group of links into it.
    model: &'static str,
    entry: &'static str,
}

fn names(level: Level) -> Names {
    match level {
        Level::Requirements => Names { file: "requirements.rdml", model: "RequirementsModel", entry: "Scenario" },
        Level::Design => Names { file: "designmodel.rdml", model: "DesignModel", entry: "DesignModel" },
        Level::TestModel => Names { file: "testmodel.rdml", model: "TestModel", entry: "TestScenario" },
        Level::ExecutableTests => Names { file: "tests.rdml", model: "ExecutableTests", entry: "ExecutableTest" },
    }
}

pub fn write(trace: &Trace, folder: &Path) -> io::Result<()> {
    files::write(&folder.join("rdml.xsd"), SCHEMA)?;
    for level in [Level::Requirements, Level::Design, Level::TestModel, Level::ExecutableTests] {
        write_level(trace, level, folder)?;
    }
    Ok(())
}

fn write_level(trace: &Trace, level: Level, folder: &Path) -> io::Result<()> {
    let names = names(level);
    let mut out = Draft::create(&folder.join(names.file))?;
    let mut xml = Xml::document();
    let root = [
        ("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"),
        ("xsi:noNamespaceSchemaLocation", "rdml.xsd"),
        ("level", names.model),
        ("model", &trace.origin.name),
        ("digest", &trace.origin.digest),
    ];
    xml.open("RDML", &root);
    for note in &trace.notes {
        xml.text("Note", note);
    }
    for id in trace.parts().filter(|&id| trace[id].kind.level() == level) {
        write_entry(trace, id, names.entry, &mut xml);
        out.write_all(xml.take().as_bytes())?;
    }
    out.write_all(xml.close().take().as_bytes())?;
    out.commit()
}

fn write_entry(trace: &Trace, id: PartId, tag: &'static str, xml: &mut Xml) {
    let part = &trace[id];
    let probability = part.probability.map(|probability| format!("{probability:e}"));
    let [low, high] = [0, 1].map(|side| part.probability_interval.map(|interval| format!("{:e}", interval[side])));
    let attributes = [
        ("id", Some(&*part.name)),
        ("kind", Some(part.kind.name())),
        ("source", if part.kind == Kind::Requirement { trace.source_of(id) } else { None }),
        (if part.kind == Kind::Executable { "file" } else { "place" }, part.place.as_deref()),
        ("probability", probability.as_deref()),
        ("probabilityAtLeast", low.as_deref()),
        ("probabilityAtMost", high.as_deref()),
        ("verdict", part.verdict.map(|verdict| verdict.name())),
        ("severity", part.severity.map(|severity| severity.name())),
        ("failedAt", trace.failure(id).and_then(|failure| failure.step).map(|step| &*trace[step].name)),
    ];
    let given: Vec<_> = attributes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    xml.open(tag, &given);
    if !part.text.is_empty() {
        xml.text("Description", &part.text);
    }
    xml.open("Relationship", &[]);
    write_links(trace, &trace.links(id, Way::Derived), "DerivedRelationship", xml);
    write_links(trace, &trace.links(id, Way::Referenced), "ReferencedRelationship", xml);
    xml.close().close();
}

fn write_links(trace: &Trace, linked: &[PartId], tag: &'static str, xml: &mut Xml) {
    let level = |id: PartId| trace[id].kind.level();
    xml.open(tag, &[]);
    for group in linked.chunk_by(|&a, &b| level(a) == level(b)) {
        xml.open(names(level(group[0])).model, &[]);
        for &other in group {
            xml.leaf("Part", &[("ref", &trace[other].name), ("kind", trace[other].kind.name())]);
        }
        xml.close();
    }
    xml.close();
}
