//! The domain model: a UML class for each `class`, with its attributes and links, and an instance for each fixed object.
//!
//! The inputs of use cases have the same types, and so are here too.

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
            enumeration(&format!("{id}.{m}"), attribute, xml);
            typed(catalog, ("ownedAttribute", "Property"), &format!("{id}.{m}"), attribute, xml);
        }
        xml.close();
        for (m, object) in class.objects.iter().enumerate().filter(|_| !class.collection) {
            let instance = format!("{id}.object{m}");
            xml.element("packagedElement", "InstanceSpecification", &instance, object, &[("classifier", &id)]);
        }
    }
    xml.close();
}

/// Gives the open class a part for each collection, which holds from none of its objects to all.
pub(super) fn collections(catalog: &Catalog, xml: &mut Xml) {
    for (n, class) in catalog.classes.iter().enumerate().filter(|(_, class)| class.collection) {
        let id = format!("class{n}.objects");
        let more = [("type", &*format!("class{n}")), ("aggregation", "composite")];
        xml.begin("ownedAttribute", "Property", &id, &format!("{} objects", class.name), &more);
        may_be_empty(&id, xml);
        let most = [("value", &*class.objects.len().to_string())];
        xml.element("upperValue", "LiteralUnlimitedNatural", &format!("{id}.upper"), "upper", &most).close();
    }
}

/// An interface with an operation for each use case that has inputs, which are its parameters.
pub(super) fn inputs(catalog: &Catalog, xml: &mut Xml) {
    if catalog.use_cases.iter().all(|use_case| use_case.inputs.is_empty()) {
        return;
    }
    xml.begin_packaged("Interface", "inputs", "Use cases");
    for (n, use_case) in catalog.use_cases.iter().enumerate().filter(|(_, use_case)| !use_case.inputs.is_empty()) {
        let id = format!("inputs{n}");
        for (m, input) in use_case.inputs.iter().enumerate() {
            enumeration(&format!("{id}.{m}"), input, xml);
        }
        xml.begin("ownedOperation", "Operation", &id, &use_case.name, &[]);
        for (m, input) in use_case.inputs.iter().enumerate() {
            typed(catalog, ("ownedParameter", "Parameter"), &format!("{id}.{m}"), input, xml);
        }
        xml.close();
    }
    xml.close();
}

/// The type of the element `id`, if it has alternatives of its own.
fn enumeration(id: &str, Attribute { name, kind }: &Attribute, xml: &mut Xml) {
    let AttributeType::Alternatives(alternatives) = kind else { return };
    xml.begin("nestedClassifier", "Enumeration", &format!("{id}.type"), &format!("{name} values"), &[]);
    for (n, alternative) in alternatives.iter().enumerate() {
        xml.element("ownedLiteral", "EnumerationLiteral", &format!("{id}.type.{n}"), alternative, &[]);
    }
    xml.close();
}

fn typed(catalog: &Catalog, (role, metaclass): (&'static str, &str), id: &str, of: &Attribute, xml: &mut Xml) {
    let type_id = match &of.kind {
        AttributeType::Bool | AttributeType::Whole | AttributeType::Text | AttributeType::Number => None,
        AttributeType::Pool(pool) => catalog.pools.iter().position(|it| it.name == *pool).map(|n| format!("pool{n}")),
        AttributeType::Link(to) => catalog.classes.iter().position(|it| it.name == *to).map(|n| format!("class{n}")),
        AttributeType::Alternatives(_) => Some(format!("{id}.type")),
    };
    match &type_id {
        Some(type_id) => xml.begin(role, metaclass, id, &of.name, &[("type", type_id)]),
        None => xml.begin(role, metaclass, id, &of.name, &[]),
    };
    match of.kind {
        AttributeType::Bool => xml.primitive("Boolean"),
        AttributeType::Whole => xml.primitive("Integer"),
        AttributeType::Text => xml.primitive("String"),
        AttributeType::Number => xml.primitive("Real"),
        // A link may be `none`.
        AttributeType::Link(_) => may_be_empty(id, xml),
        AttributeType::Pool(_) | AttributeType::Alternatives(_) => xml,
    };
    xml.close();
}

fn may_be_empty<'x>(id: &str, xml: &'x mut Xml) -> &'x mut Xml {
    xml.element("lowerValue", "LiteralInteger", &format!("{id}.lower"), "lower", &[])
}
