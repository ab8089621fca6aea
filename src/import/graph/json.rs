//! GraphWalker's JSON, as its editors and people write it: numbers may be quoted, a list may be a single text, and
//! there may be comments.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::RawStep;
use super::elements::{Element, Model, parse_weight};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::input::Input;
use crate::import::{Outcome, Reading};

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
    match value {
        Value::Array(items) => items.iter().filter_map(given).collect(),
        single => Vec::from_iter(given(single)),
    }
}

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<Vec<Model>> {
    let (file, mut whole) = reading.text(input)?;
    // Comments become spaces, so places stay. Where that fails the parser does too, and tells the place.
    let _ = json_strip_comments::strip(&mut whole);
    let json = Json { file, whole: &whole };
    let mut models = Vec::new();
    for raw in json.models()? {
        let model = json.object(raw)?;
        let lists: Lists = serde_json::from_str(raw.get()).map_err(|error| malformed(json.span(raw), &error))?;
        models.push(Model {
            name: given(&model["name"]).unwrap_or_else(|| input.stem()),
            start: given(&model["startElementId"]),
            generator: text(&model["generator"]),
            actions: texts(&model["actions"]),
            vertices: json.elements(lists.vertices.unwrap_or_default())?,
            edges: json.elements(lists.edges.unwrap_or_default())?,
        });
    }
    if models.iter().all(|model| model.vertices.is_empty()) {
        return Err(no_model(json.at(0), "it has no `models` with `vertices`"));
    }
    Ok(models)
}

/// The text that raw values point into.
struct Json<'t> {
    file: u32,
    whole: &'t str,
}

impl<'t> Json<'t> {
    fn at(&self, byte: usize) -> Span {
        let start = self.whole.floor_char_boundary(byte) as u32;
        Span { file: self.file, start, end: start }
    }

    fn span(&self, raw: &RawValue) -> Span {
        self.at(raw.get().as_ptr().addr() - self.whole.as_ptr().addr())
    }

    fn models(&self) -> Outcome<Vec<&'t RawValue>> {
        let file = serde_json::from_str::<File>(self.whole).map_err(|error| {
            let line: usize = self.whole.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            malformed(self.at(line + error.column().saturating_sub(1)), &error)
        })?;
        // An early form of the format holds one model, and no list.
        Ok(file.models.unwrap_or_else(|| Vec::from_iter(serde_json::from_str(self.whole))))
    }

    fn object(&self, raw: &RawValue) -> Outcome<Value> {
        match serde_json::from_str::<Value>(raw.get()) {
            Ok(value) if value.is_object() => Ok(value),
            Ok(_) => Err(no_model(self.span(raw), "an object is expected here")),
            Err(error) => Err(malformed(self.span(raw), &error)),
        }
    }

    fn elements(&self, raws: Vec<&RawValue>) -> Outcome<Vec<Element>> {
        raws.into_iter().map(|raw| element(&self.object(raw)?, self.span(raw))).collect()
    }
}

fn no_model(span: Span, cause: &str) -> Diagnostic {
    Diagnostic::error(span, format!("this is no GraphWalker model: {cause}"))
}

/// The parser's message, without the place that the span tells better.
fn malformed(span: Span, error: &serde_json::Error) -> Diagnostic {
    no_model(span, error.to_string().split(" at line ").next().unwrap_or_default())
}

fn element(value: &Value, span: Span) -> Outcome<Element> {
    let properties = &value["properties"];
    Ok(Element {
        span,
        id: text(&value["id"]),
        name: text(&value["name"]),
        step: given(&properties["usecast.actor"])
            .map(|actor| RawStep { actor, text: text(&properties["usecast.text"]) }),
        blocked: text(&properties["blocked"]).eq_ignore_ascii_case("true"),
        actions: texts(&value["actions"]),
        requirements: texts(&value["requirements"]),
        shared: given(&value["sharedState"]),
        source: given(&value["sourceVertexId"]),
        target: text(&value["targetVertexId"]),
        guard: text(&value["guard"]),
        weight: parse_weight(given(&value["weight"]), span)?,
    })
}
