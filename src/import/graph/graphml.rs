//! GraphWalker's GraphML, as yEd draws it. The meaning is in the labels.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use roxmltree::Node;

use super::elements::{Element, Model, parse_weight};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::input::Input;
use crate::base::xml::{children, plain};
use crate::import::{Outcome, Reading, pattern};

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<Vec<Model>> {
    let file = reading.xml(input)?;
    let document = file.parse()?;
    let root = document.root_element();
    if root.tag_name().name() != "graphml" {
        return Err(Diagnostic::error(file.span(root), "this is no GraphML"));
    }
    // Editors other than yEd keep a label as plain data.
    let is_label =
        |key: &Node| plain(*key, "attr.name").is_some_and(|name| matches!(&*name.to_lowercase(), "label" | "name"));
    let keys: Vec<_> = children(root, "key").filter(is_label).filter_map(|key| plain(key, "id")).collect();
    let all = |name: &'static str| root.descendants().filter(move |node| node.tag_name().name() == name);
    let id = |node: Node, name| plain(node, name).unwrap_or_default().to_string();
    let mut model = Model { name: input.stem(), ..Model::default() };
    let mut start = None;
    for node in all("node") {
        let is_note = children(node, "data")
            .flat_map(|data| data.children())
            .any(|shape| shape.tag_name().name() == "UMLNoteNode");
        if is_note || children(node, "graph").next().is_some() {
            continue;
        }
        let vertex =
            Element { id: id(node, "id"), ..element(&label(node, &keys), file.span(node), &mut model.actions)? };
        if vertex.name.eq_ignore_ascii_case("start") { start = Some(vertex.id) } else { model.vertices.push(vertex) }
    }
    for (index, node) in all("edge").enumerate() {
        let mut edge = element(&label(node, &keys), file.span(node), &mut model.actions)?;
        edge.id = format!("edge {index}");
        edge.source = Some(id(node, "source"));
        edge.target = id(node, "target");
        if edge.source == start && !edge.blocked {
            model.start.get_or_insert_with(|| edge.id.clone());
        }
        model.edges.push(edge);
    }
    Ok(vec![model])
}

/// The text on a node or an edge: yEd's labels, and the data under one of `keys`.
fn label(owner: Node, keys: &[&str]) -> String {
    let is_label = |node: &Node| {
        node.tag_name().name().ends_with("Label") || plain(*node, "key").is_some_and(|key| keys.contains(&key))
    };
    let labels = children(owner, "data").flat_map(|data| data.descendants()).filter(is_label);
    labels.filter_map(|node| node.text()).filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

/// Reads a label. What follows `INIT:` goes to the model's `setup`.
fn element(label: &str, span: Span, setup: &mut Vec<String>) -> Outcome<Element> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("[^"\n]*"|'[^'\n]*')|(?s:/\*.*?\*/)|//.*"#));
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:(REQTAG)\s*[:=](.*)|(SHARED)\s*:\s*([^\s/\[]+)|(INIT)\s*:((?s:.*;)|.*)|(BLOCKED)\b()|((?i:weight|dependency)|INDEX)\s*=\s*([^\s;=\[\]/]+)[ \t]*([;\]]?))",
        )
    });
    let mut element = Element { span, ..Element::default() };
    let mut weight = None;
    let label = COMMENT.replace_all(label, "$1");
    let rest = KEYWORD.replace_all(&label, |found: &Captures| {
        let groups: Vec<_> = found.iter().skip(1).flatten().map(|group| group.as_str().trim()).collect();
        match groups[..] {
            ["REQTAG", ids] => element.requirements.push(ids.into()),
            ["SHARED", name] => element.shared = Some(name.into()),
            ["INIT", script] => setup.push(script.into()),
            ["BLOCKED", _] => element.blocked = true,
            [keyword, value, ""] if keyword.eq_ignore_ascii_case("weight") => weight = Some(value.to_string()),
            [_, _, ""] => {}
            // `weight = 3;` assigns to a variable.
            _ => return found[0].to_string(),
        }
        "\n".into()
    });
    element.weight = parse_weight(weight, span)?;
    let (name, mut rest) = rest.split_at(rest.find(['[', '/']).unwrap_or(rest.len()));
    element.name = crate::syntax::tidy_name(name);
    while !rest.is_empty() {
        let length = if rest.starts_with('[') {
            let close = closing_bracket(rest)
                .ok_or_else(|| Diagnostic::error(span, format!("the guard of `{}` has no `]`", element.name)))?;
            element.guard = rest[1..close].into();
            close + 1
        } else {
            let guard = rest.match_indices('[').find(|(at, _)| rest[..*at].trim_end().ends_with(';'));
            let end = guard.map_or(rest.len(), |(at, _)| at);
            element.actions.push(rest[..end].trim_start_matches('/').into());
            end
        };
        rest = rest[length..].trim_start();
    }
    Ok(element)
}

/// Where the bracket closes that `text` begins with.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        match c {
            '[' => depth += 1,
            ']' if depth == 1 => return Some(at),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}
