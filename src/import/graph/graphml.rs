//! GraphWalker's GraphML, as yEd draws it. The meaning is in the labels.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use roxmltree::Node;

use super::json;
use super::walker::{Element, Model};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::xml::{children, plain};
use crate::import::{Outcome, Reading, stem};

pub fn read(path: &Path, reading: &mut Reading) -> Outcome<Model> {
    let file = reading.xml(path)?;
    let document = file.parse()?;
    let root = document.root_element();
    if root.tag_name().name() != "graphml" {
        return Err(Diagnostic::error(file.span(root), "this is no GraphML"));
    }
    // Editors other than yEd keep a label as plain data.
    let is_label =
        |key: &Node| plain(*key, "attr.name").is_some_and(|name| matches!(&*name.to_lowercase(), "label" | "name"));
    let keys: Vec<_> = children(root, "key").filter(is_label).filter_map(|key| plain(key, "id")).collect();
    let label = |owner: Node| {
        let holds = |node: &Node| {
            node.tag_name().name().ends_with("Label") || plain(*node, "key").is_some_and(|key| keys.contains(&key))
        };
        let labels = children(owner, "data").flat_map(|data| data.descendants()).filter(holds);
        labels.filter_map(|node| node.text()).filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n")
    };
    let all = |name: &'static str| root.descendants().filter(move |node| node.tag_name().name() == name);
    let id = |node: Node, name| plain(node, name).unwrap_or_default().to_string();
    let mut model = Model { name: stem(path), ..Model::default() };
    let mut start = None;
    for node in all("node") {
        let is_note = children(node, "data")
            .flat_map(|data| data.children())
            .any(|shape| shape.tag_name().name() == "UMLNoteNode");
        if is_note || children(node, "graph").next().is_some() {
            continue;
        }
        let vertex = Element { id: id(node, "id"), ..element(&label(node), file.span(node), &mut model.actions)? };
        if vertex.name.eq_ignore_ascii_case("start") { start = Some(vertex.id) } else { model.vertices.push(vertex) }
    }
    for (index, node) in all("edge").enumerate() {
        let mut edge = element(&label(node), file.span(node), &mut model.actions)?;
        (edge.id, edge.source, edge.target) = (format!("edge {index}"), Some(id(node, "source")), id(node, "target"));
        if edge.source == start && !edge.blocked {
            model.start.get_or_insert_with(|| edge.id.clone());
        }
        model.edges.push(edge);
    }
    Ok(model)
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
    element.weight = weight.map_or(Ok(0.0), |written| json::weight(&written, span))?;
    let (name, mut rest) = rest.split_at(rest.find(['[', '/']).unwrap_or(rest.len()));
    element.name = crate::syntax::tidy_name(name);
    while !rest.is_empty() {
        let length = if rest.starts_with('[') {
            let mut depth = 0;
            let closes = |c| (depth += i32::from(c == '[') - i32::from(c == ']'), depth == 0).1;
            let close = rest
                .find(closes)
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

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed")
}
