//! UML's elements in XMI, read leniently: any version's namespaces, and a reference as an attribute or as a child.

use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use crate::base::xml::{children, plain, prefixed};

pub(super) type Element<'a> = Node<'a, 'a>;

pub(super) struct Xmi<'a> {
    by_id: FxHashMap<&'a str, Element<'a>>,
    /// The stereotype applications on each element.
    applied: FxHashMap<&'a str, Vec<Element<'a>>>,
}

/// The metaclass, where the file states it.
pub(super) fn kind(node: Element<'_>) -> &str {
    let stated = prefixed(node, "type").unwrap_or(node.tag_name().name());
    stated.rsplit(':').next().unwrap_or(stated)
}

pub(super) fn name(node: Element<'_>) -> &str {
    plain(node, "name").unwrap_or_default().trim()
}

/// The identifiers that a property refers to.
pub(super) fn ids<'a>(node: Element<'a>, property: &'a str) -> impl Iterator<Item = &'a str> {
    let nested = node.children().filter(move |child| child.tag_name().name() == property);
    let nested =
        nested.filter_map(|child| prefixed(child, "idref").or_else(|| plain(child, "href")?.rsplit('#').next()));
    plain(node, property).unwrap_or_default().split_whitespace().chain(nested)
}

/// The text of a comment or an opaque expression.
pub(super) fn body(node: Element<'_>) -> Option<&str> {
    plain(node, "body").or_else(|| children(node, "body").find_map(|body| body.text())).map(str::trim)
}

impl<'a> Xmi<'a> {
    pub(super) fn new(document: &'a Document<'a>) -> Xmi<'a> {
        let mut xmi = Xmi { by_id: FxHashMap::default(), applied: FxHashMap::default() };
        for node in document.descendants().filter(Node::is_element) {
            if let Some(id) = prefixed(node, "id") {
                xmi.by_id.entry(id).or_insert(node);
            }
            let properties =
                node.attributes().map(|one| one.name()).chain(node.children().map(|one| one.tag_name().name()));
            for base in properties.filter(|property| property.starts_with("base_")) {
                for id in ids(node, base) {
                    xmi.applied.entry(id).or_default().push(node);
                }
            }
        }
        xmi
    }

    pub(super) fn follow(&self, node: Element<'a>, property: &'a str) -> Option<Element<'a>> {
        ids(node, property).find_map(|id| self.by_id.get(id).copied())
    }

    /// Whether a stereotype of this name is applied, from any profile.
    pub(super) fn has(&self, node: Element<'a>, stereotype: &str) -> bool {
        let Some(applied) = prefixed(node, "id").and_then(|id| self.applied.get(id)) else { return false };
        applied.iter().any(|one| one.tag_name().name().eq_ignore_ascii_case(stereotype))
    }

    /// A value of a stereotype that is applied to this element.
    pub(super) fn tag(&self, node: Element<'a>, stereotype: &str, tag: &str) -> Option<&'a str> {
        let applied = self.applied.get(prefixed(node, "id")?)?;
        applied.iter().filter(|one| one.tag_name().name() == stereotype).find_map(|one| plain(*one, tag))
    }

    /// A value specification as text. A literal that states no value has its type's default.
    pub(super) fn text(&self, value: Element<'a>) -> &'a str {
        let stated = plain(value, "value").or_else(|| body(value)).or_else(|| plain(value, "symbol"));
        stated.unwrap_or_else(|| match kind(value) {
            "LiteralBoolean" => "false",
            "LiteralInteger" | "LiteralReal" | "LiteralUnlimitedNatural" => "0",
            "LiteralNull" => "null",
            "LiteralString" => "",
            _ => self.follow(value, "instance").map_or(name(value), name),
        })
    }
}
