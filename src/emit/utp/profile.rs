//! A UML profile as a table, and the file that Eclipse UML2 needs in order to apply it.
//!
//! The file holds the profile twice: as UML, and as the Ecore package that stereotype applications are instances of.

use super::uml::{ANNOTATION, NAMESPACES, UML};
use crate::emit::xml::Xml;

const METAMODEL: &str = "pathmap://UML_METAMODELS/UML.metamodel.uml";

pub(super) struct Profile {
    /// Also its XML prefix, and the start of its file's name.
    pub name: &'static str,
    pub uri: &'static str,
    pub enumerations: &'static [Enumeration],
    pub stereotypes: &'static [Stereotype],
}

pub(super) struct Enumeration {
    pub name: &'static str,
    pub literals: &'static [&'static str],
}

pub(super) struct Stereotype {
    name: &'static str,
    /// The metaclasses that it extends.
    bases: &'static [&'static str],
    /// Optional values: a name, and a primitive type or an enumeration of the profile.
    tags: &'static [(&'static str, &'static str)],
}

impl Stereotype {
    pub(super) const fn on(name: &'static str, bases: &'static [&'static str]) -> Self {
        Self { name, bases, tags: &[] }
    }

    pub(super) const fn with(self, tags: &'static [(&'static str, &'static str)]) -> Self {
        Self { tags, ..self }
    }
}

impl Enumeration {
    pub(super) fn write(&self, xml: &mut Xml) {
        xml.begin_packaged("Enumeration", self.name, self.name);
        for literal in self.literals {
            xml.element("ownedLiteral", "EnumerationLiteral", &format!("{}.{literal}", self.name), literal, &[]);
        }
        xml.close();
    }
}

impl Profile {
    pub(super) fn file_name(&self) -> String {
        format!("{}.profile.uml", self.name)
    }

    /// Where a model beside the file finds the Ecore package.
    pub(super) fn definition(&self) -> String {
        format!("{}#{}_def", self.file_name(), self.name)
    }

    pub(super) fn to_xmi(&self) -> String {
        let mut xml = Xml::document();
        let own = [("xmi:id", self.name), ("name", self.name), ("URI", self.uri), ("metamodelReference", "metamodel")];
        xml.open("uml:Profile", &[&NAMESPACES[..], &own].concat());
        self.write_ecore(&mut xml);
        xml.open("packageImport", &[("xmi:id", "metamodel")]);
        xml.leaf("importedPackage", &[("xmi:type", "uml:Model"), ("href", &format!("{METAMODEL}#_0"))]).close();
        for enumeration in self.enumerations {
            enumeration.write(&mut xml);
        }
        for stereotype in self.stereotypes {
            self.write_stereotype(&mut xml, stereotype);
        }
        xml.close().take()
    }

    fn is_enumeration(&self, kind: &str) -> bool {
        self.enumerations.iter().any(|enumeration| enumeration.name == kind)
    }

    fn write_ecore(&self, xml: &mut Xml) {
        xml.open("eAnnotations", &[("xmi:id", "definition"), ("source", ANNOTATION)]);
        let package = [("xmi:type", "ecore:EPackage"), ("xmi:id", &format!("{}_def", self.name)), ("name", self.name)];
        xml.open("contents", &[&package[..], &[("nsURI", self.uri), ("nsPrefix", self.name)]].concat());
        for Enumeration { name, literals } in self.enumerations {
            begin_classifier(xml, "ecore:EEnum", name);
            for (value, literal) in literals.iter().enumerate() {
                xml.leaf("eLiterals", &[("name", literal), ("value", &value.to_string())]);
            }
            xml.close();
        }
        for Stereotype { name, bases, tags } in self.stereotypes {
            begin_classifier(xml, "ecore:EClass", name);
            for base in *bases {
                xml.open("eStructuralFeatures", &[("xmi:type", "ecore:EReference"), ("name", &format!("base_{base}"))]);
                xml.leaf("eType", &[("xmi:type", "ecore:EClass"), ("href", &format!("{UML}#//{base}"))]).close();
            }
            for (tag, kind) in *tags {
                let attribute = [("xmi:type", "ecore:EAttribute"), ("name", tag), ("eType", &format!("E_{kind}"))];
                if self.is_enumeration(kind) {
                    xml.leaf("eStructuralFeatures", &attribute);
                } else {
                    let href = format!("http://www.eclipse.org/uml2/5.0.0/Types#//{kind}");
                    xml.open("eStructuralFeatures", &attribute[..2]);
                    xml.leaf("eType", &[("xmi:type", "ecore:EDataType"), ("href", &href)]).close();
                }
            }
            xml.close();
        }
        xml.close().close();
    }

    fn write_stereotype(&self, xml: &mut Xml, Stereotype { name, bases, tags }: &Stereotype) {
        let end_optional = |xml: &mut Xml, id: &str| {
            xml.leaf("lowerValue", &[("xmi:type", "uml:LiteralInteger"), ("xmi:id", &format!("{id}.lower"))]).close();
        };
        xml.begin_packaged("Stereotype", name, name);
        for base in *bases {
            let id = format!("{name}.{base}");
            let extension = [("association", &*format!("{id}.extension"))];
            xml.begin("ownedAttribute", "Property", &id, &format!("base_{base}"), &extension);
            xml.leaf("type", &[("xmi:type", "uml:Class"), ("href", &format!("{METAMODEL}#{base}"))]);
            end_optional(xml, &id);
        }
        for (tag, kind) in *tags {
            let id = format!("{name}.{tag}");
            if self.is_enumeration(kind) {
                xml.begin("ownedAttribute", "Property", &id, tag, &[("type", kind)]);
            } else {
                xml.begin("ownedAttribute", "Property", &id, tag, &[]).primitive(kind);
            }
            end_optional(xml, &id);
        }
        xml.close();
        for base in *bases {
            let extension = format!("{name}.{base}.extension");
            let end = format!("{name}.{base}.end");
            let ends = [("memberEnd", &*format!("{end} {name}.{base}"))];
            xml.begin("packagedElement", "Extension", &extension, &format!("{base}_{name}"), &ends);
            let more = [("type", *name), ("aggregation", "composite"), ("association", &extension)];
            xml.element("ownedEnd", "ExtensionEnd", &end, &format!("extension_{name}"), &more).close();
        }
    }
}

/// Opens an Ecore classifier that points back to its UML twin.
fn begin_classifier(xml: &mut Xml, kind: &str, name: &str) {
    xml.open("eClassifiers", &[("xmi:type", kind), ("xmi:id", &format!("E_{name}")), ("name", name)]);
    xml.leaf("eAnnotations", &[("source", ANNOTATION), ("references", name)]);
}
