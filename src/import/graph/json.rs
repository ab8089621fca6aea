//! GraphWalker's JSON, as its editors and people write it: numbers may be quoted, a list may be a single text, and
//! there may be comments.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::walker::{Element, Model};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::import::{Outcome, Reading, stem};

#[derive(Deserialize)]
struct File<'t> {
    #[serde(borrow)]
    models: Option<Vec<&'t RawValue>>,
}

/// Raw values keep their place in the text.
#[derive(Deserialize)]
struct Lists<'t> {
    #[serde(borrow)]
    vertices: Option<Vec<&'t RawValue>>,
    #[serde(borrow)]
    edges: Option<Vec<&'t RawValue>>,
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        Value::Object(fields) => fields.get("script").or(fields.get("key")).map(text).unwrap_or_default(),
        other => other.to_string(),
    }
}

fn given(value: &Value) -> Option<String> {
    Some(text(value)).filter(|text| !text.is_empty())
}

fn texts(value: &Value) -> Vec<String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(given).collect()
}

pub fn read(path: &Path, reading: &mut Reading) -> Outcome<Vec<Model>> {
    let (file, mut whole) = reading.text(path)?;
    // Comments become spaces, so places stay. Where that fails the parser does too, and tells the place.
    let _ = json_strip_comments::strip(&mut whole);
    let at = |byte: usize| {
        let start = whole.floor_char_boundary(byte) as u32;
        Span { file, start, end: start }
    };
    let span = |raw: &RawValue| at(raw.get().as_ptr().addr() - whole.as_ptr().addr());
    let foreign = |span, cause: String| Diagnostic::error(span, format!("this is no GraphWalker model: {cause}"));
    let cause = |error: &serde_json::Error| error.to_string().split(" at line ").next().unwrap_or_default().to_string();
    let listed = serde_json::from_str::<File>(&whole).map_err(|error| {
        let line: usize = whole.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        foreign(at(line + error.column().saturating_sub(1)), cause(&error))
    })?;
    // An early form of the format holds one model, and no list.
    let raws = listed.models.unwrap_or_else(|| serde_json::from_str(&whole).into_iter().collect());
    let mut models = Vec::new();
    for raw in raws {
        let parse = |raw: &RawValue| match serde_json::from_str::<Value>(raw.get()) {
            Ok(value) if value.is_object() => Ok(value),
            Ok(_) => Err(foreign(span(raw), "an object is expected here".into())),
            Err(error) => Err(foreign(span(raw), cause(&error))),
        };
        let model = parse(raw)?;
        let lists: Lists = serde_json::from_str(raw.get()).map_err(|error| foreign(span(raw), cause(&error)))?;
        let elements = |list: Option<Vec<&RawValue>>| {
            list.into_iter().flatten().map(|raw| element(&parse(raw)?, span(raw))).collect::<Outcome<_>>()
        };
        models.push(Model {
            name: given(&model["name"]).unwrap_or_else(|| stem(path)),
            start: given(&model["startElementId"]),
            generator: text(&model["generator"]),
            actions: texts(&model["actions"]),
            vertices: elements(lists.vertices)?,
            edges: elements(lists.edges)?,
        });
    }
    if models.iter().any(|model| !model.vertices.is_empty()) {
        Ok(models)
    } else {
        Err(foreign(at(0), "it has no `models` with `vertices`".into()))
    }
}

fn element(value: &Value, span: Span) -> Outcome<Element> {
    let properties = &value["properties"];
    Ok(Element {
        span,
        id: text(&value["id"]),
        name: text(&value["name"]),
        step: given(&properties["usecast.actor"]).map(|actor| (actor, text(&properties["usecast.text"]))),
        blocked: text(&properties["blocked"]).eq_ignore_ascii_case("true"),
        actions: texts(&value["actions"]),
        requirements: texts(&value["requirements"]),
        shared: given(&value["sharedState"]),
        source: given(&value["sourceVertexId"]),
        target: text(&value["targetVertexId"]),
        guard: text(&value["guard"]),
        weight: given(&value["weight"]).map_or(Ok(0.0), |written| weight(&written, span))?,
    })
}

pub fn weight(written: &str, span: Span) -> Outcome<f64> {
    let weight = written.parse().ok().filter(|weight: &f64| weight.is_finite() && *weight >= 0.0);
    weight.ok_or_else(|| {
        Diagnostic::error(span, format!("`{written}` is no weight")).help("write a probability such as 0.3")
    })
}
