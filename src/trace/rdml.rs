//! RDML: an XML file for each level of the trace graph, and the schema that they follow.
//!
//! An entry lists what is made from it under `DerivedRelationship`, and what it comes from under
//! `ReferencedRelationship`, each grouped by the level of the other end.

use std::io::{self, Write};
use std::path::Path;

use super::{Kind, PartId, Trace, Way};
use crate::base::files::{self, Draft};
use crate::emit::xml::Xml;

const SCHEMA: &str = include_str!("rdml.xsd");

/// For each level: its file, the name of its root and of a group of links into it, and the name of an entry.
const LEVELS: [(&str, &str, &str); 4] = [
    ("requirements.rdml", "RequirementsModel", "Scenario"),
    ("designmodel.rdml", "DesignModel", "DesignModel"),
    ("testmodel.rdml", "TestModel", "TestScenario"),
    ("tests.rdml", "ExecutableTests", "ExecutableTest"),
];

pub fn write(trace: &Trace, folder: &Path) -> io::Result<()> {
    files::write(&folder.join("rdml.xsd"), SCHEMA)?;
    for (level, (file, model, tag)) in LEVELS.into_iter().enumerate() {
        let (mut out, mut xml) = (Draft::create(&folder.join(file))?, Xml::document());
        let root = [
            ("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"),
            ("xsi:noNamespaceSchemaLocation", "rdml.xsd"),
            ("level", model),
            ("model", &trace.origin.name),
            ("digest", &trace.origin.digest),
        ];
        xml.open("RDML", &root);
        trace.notes.iter().for_each(|note| _ = xml.text("Note", note));
        for id in trace.parts().filter(|&id| trace[id].kind.level() == level) {
            entry(trace, id, tag, &mut xml);
            out.write_all(xml.take().as_bytes())?;
        }
        out.write_all(xml.close().take().as_bytes())?;
        out.commit()?;
    }
    Ok(())
}

fn entry(trace: &Trace, id: PartId, tag: &'static str, xml: &mut Xml) {
    let part = &trace[id];
    let source = (part.kind == Kind::Requirement).then(|| trace.names(&trace.links(id, Way::Referenced)).pop());
    let probability = part.probability.map(|probability| format!("{probability:e}"));
    let optional = [
        ("source", source.flatten()),
        (if part.kind == Kind::Executable { "file" } else { "place" }, part.place.as_deref()),
        ("probability", probability.as_deref()),
        ("verdict", part.verdict.map(|verdict| verdict.name())),
        ("failedAt", trace.failure(id).and_then(|failure| failure.step).map(|step| &*trace[step].name)),
    ];
    let given = optional.into_iter().filter_map(|(name, value)| Some((name, value?)));
    xml.open(tag, &[("id", &*part.name), ("kind", part.kind.name())].into_iter().chain(given).collect::<Vec<_>>());
    if !part.text.is_empty() {
        xml.text("Description", &part.text);
    }
    xml.open("Relationship", &[]);
    for (way, tag) in [(Way::Derived, "DerivedRelationship"), (Way::Referenced, "ReferencedRelationship")] {
        xml.open(tag, &[]);
        for group in trace.links(id, way).chunk_by(|&a, &b| trace[a].kind.level() == trace[b].kind.level()) {
            xml.open(LEVELS[trace[group[0]].kind.level()].1, &[]);
            for &other in group {
                xml.leaf("Part", &[("ref", &trace[other].name), ("kind", trace[other].kind.name())]);
            }
            xml.close();
        }
        xml.close();
    }
    xml.close().close();
}
