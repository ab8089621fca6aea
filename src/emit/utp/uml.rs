//! The UML elements that recur, in Eclipse UML2's XMI.

use serde_json::Value;

use crate::emit::xml::{Attributes, Xml, sanitize};

pub(super) const UML: &str = "http://www.eclipse.org/uml2/5.0.0/UML";
/// Eclipse UML2 marks its own annotations with this, in every version.
pub(super) const ANNOTATION: &str = "http://www.eclipse.org/uml2/2.0.0/UML";
pub(super) const NAMESPACES: [(&str, &str); 5] = [
    ("xmi:version", "20131001"),
    ("xmlns:xmi", "http://www.omg.org/spec/XMI/20131001"),
    ("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"),
    ("xmlns:ecore", "http://www.eclipse.org/emf/2002/Ecore"),
    ("xmlns:uml", UML),
];

impl Xml {
    /// Opens a named element of the metaclass `kind`, which its owner holds as `role`.
    pub(crate) fn begin(
        &mut self,
        role: &'static str,
        kind: &str,
        id: &str,
        name: &str,
        more: &Attributes,
    ) -> &mut Self {
        self.open(role, &[&[("xmi:type", &*format!("uml:{kind}")), ("xmi:id", id), ("name", name)], more].concat())
    }

    /// Like [`Xml::begin`], for an element without children.
    pub(crate) fn element(&mut self, role: &str, kind: &str, id: &str, name: &str, more: &Attributes) -> &mut Self {
        self.leaf(role, &[&[("xmi:type", &*format!("uml:{kind}")), ("xmi:id", id), ("name", name)], more].concat())
    }

    pub(crate) fn begin_packaged(&mut self, kind: &str, id: &str, name: &str) -> &mut Self {
        self.begin("packagedElement", kind, id, name, &[])
    }

    /// Types the open element by one of UML's primitive types.
    pub(crate) fn primitive(&mut self, name: &str) -> &mut Self {
        let href = format!("pathmap://UML_LIBRARIES/UMLPrimitiveTypes.library.uml#{name}");
        self.leaf("type", &[("xmi:type", "uml:PrimitiveType"), ("href", &href)])
    }
}

/// A comment on the open element.
pub(super) fn comment(xml: &mut Xml, id: &str, body: &str) {
    xml.open("ownedComment", &[("xmi:id", id)]).text("body", body).close();
}

/// An operation. Each parameter is a name and the identifier of a type, and the one named `return` is its result.
pub(super) fn operation(xml: &mut Xml, id: &str, name: &str, parameters: &[(&str, &str)]) {
    xml.begin("ownedOperation", "Operation", id, name, &[]);
    for (parameter, kind) in parameters {
        let direction = if *parameter == "return" { "return" } else { "in" };
        let more = [("type", *kind), ("direction", direction)];
        xml.element("ownedParameter", "Parameter", &format!("{id}.{parameter}"), parameter, &more);
    }
    xml.close();
}

pub(super) fn literal(xml: &mut Xml, role: &'static str, id: &str, name: &str, value: &Value) {
    let text = value.to_string();
    match value {
        Value::Null => xml.element(role, "LiteralNull", id, name, &[]),
        Value::Bool(_) => xml.element(role, "LiteralBoolean", id, name, &[("value", &text)]),
        Value::String(text) if sanitize(text) == *text => {
            xml.element(role, "LiteralString", id, name, &[("value", text)])
        }
        Value::Number(n) if n.is_f64() => xml.element(role, "LiteralReal", id, name, &[("value", &text)]),
        _ if text.parse::<i32>().is_ok() => xml.element(role, "LiteralInteger", id, name, &[("value", &text)]),
        // Eclipse's Integer has 32 bits, and a Real would round. XML lacks some characters, for which JSON has escapes.
        _ => {
            let body = text.replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff");
            xml.begin(role, "OpaqueExpression", id, name, &[]).text("language", "JSON").text("body", &body).close()
        }
    };
}

/// Opens an action that calls `operation` on the part of the test context whose type is `target`.
pub(super) fn begin_call(xml: &mut Xml, role: &'static str, id: &str, name: &str, operation: &str, target: &str) {
    xml.begin(role, "CallOperationAction", id, name, &[("operation", operation)]);
    xml.element("target", "InputPin", &format!("{id}.target"), "target", &[("type", target)]);
}

/// An action that gives the arbiter a verdict.
pub(super) fn set_verdict(xml: &mut Xml, role: &'static str, id: &str, verdict: &str) {
    begin_call(xml, role, id, &format!("setVerdict({verdict})"), "Arbiter.setVerdict", "Arbiter");
    xml.begin("argument", "ValuePin", &format!("{id}.verdict"), "verdict", &[("type", "Verdict")]);
    let instance = format!("Verdict.{verdict}");
    xml.element("value", "InstanceValue", &format!("{id}.verdict.value"), verdict, &[("instance", &instance)]);
    xml.close().close();
}
