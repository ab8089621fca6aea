//! The domain model: a UML class for each `class`, with its attributes and links, and an instance for each object.

use crate::emit::xml::Xml;
use crate::suite::{Attribute, AttributeType, Catalog};

pub(super) fn write(catalog: &Catalog, xml: &mut Xml) {
    if catalog.classes.is_empty() {
        return;
    }
    xml.begin_packaged("Package", "domain", "Domain model");
    for (n, class) in catalog.classes.iter().enumerate() {
        let id = format!("class{n}");
        xml.begin_packaged("Class", &id, &class.name);
        for (m, attribute) in class.attributes.iter().enumerate() {
            property(catalog, &format!("{id}.{m}"), attribute, xml);
        }
        xml.close();
        for (m, object) in class.objects.iter().enumerate() {
            let instance = format!("{id}.object{m}");
            xml.element("packagedElement", "InstanceSpecification", &instance, object, &[("classifier", &id)]);
        }
    }
    xml.close();
}

fn property(catalog: &Catalog, id: &str, Attribute { name, kind }: &Attribute, xml: &mut Xml) {
    let type_id = match kind {
        AttributeType::Bool | AttributeType::Whole | AttributeType::Text | AttributeType::Number => None,
        AttributeType::Pool(pool) => catalog.pools.iter().position(|it| it.name == *pool).map(|n| format!("pool{n}")),
        AttributeType::Link(to) => catalog.classes.iter().position(|it| it.name == *to).map(|n| format!("class{n}")),
        AttributeType::Alternatives(alternatives) => {
            xml.begin("nestedClassifier", "Enumeration", &format!("{id}.type"), &format!("{name} values"), &[]);
            for (n, alternative) in alternatives.iter().enumerate() {
                xml.element("ownedLiteral", "EnumerationLiteral", &format!("{id}.type.{n}"), alternative, &[]);
            }
            xml.close();
            Some(format!("{id}.type"))
        }
    };
    match &type_id {
        Some(type_id) => xml.begin("ownedAttribute", "Property", id, name, &[("type", type_id)]),
        None => xml.begin("ownedAttribute", "Property", id, name, &[]),
    };
    match kind {
        AttributeType::Bool => xml.primitive("Boolean"),
        AttributeType::Whole => xml.primitive("Integer"),
        AttributeType::Text => xml.primitive("String"),
        AttributeType::Number => xml.primitive("Real"),
        // A link may be `none`.
        AttributeType::Link(_) => xml.element("lowerValue", "LiteralInteger", &format!("{id}.lower"), "lower", &[]),
        AttributeType::Pool(_) | AttributeType::Alternatives(_) => xml,
    };
    xml.close();
}
