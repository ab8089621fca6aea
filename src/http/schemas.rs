//! Holds the responses of a model's steps against the schemas of an OpenAPI document.

use boon::{Compiler, Draft, SchemaIndex, ValidationError};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::bindings::{Binding, Bindings};
use super::openapi::{OpenApi, entries, items, json_schema};
use super::response::Response;
use super::template::{as_text, sole_placeholder};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::first_of;

/// The keywords whose value is a schema or a list of them, and those whose value names some.
const NESTED: [&str; 15] = [
    "propertyNames",
    "unevaluatedItems",
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "unevaluatedProperties",
    "contains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
const NAMED: [&str; 4] = ["dependencies", "properties", "patternProperties", "dependentSchemas"];
/// They would give a part of the document another base, or only describe.
const DROPPED: [&str; 7] = ["format", "id", "$id", "$schema", "definitions", "$defs", "examples"];

#[derive(Default)]
pub struct Schemas {
    compiled: boon::Schemas,
    /// By a binding's method, and then its target.
    by_request: FxHashMap<String, FxHashMap<String, Vec<Documented>>>,
    /// The requests of steps that the document does not have.
    unknown: Vec<String>,
}

struct Documented {
    key: String,
    schema: Option<SchemaIndex>,
    media_types: Vec<String>,
}

impl Schemas {
    pub fn new(document: &OpenApi, bindings: &Bindings) -> Result<Schemas, Diagnostic> {
        let accept_null = bindings.openapi.as_ref().is_some_and(|settings| settings.accept_null);
        let mut schemas = Schemas::default();
        let mut compiler = Compiler::new();
        let is_modern = document.root.get("openapi").is_some_and(|version| !as_text(version).starts_with("3.0"));
        compiler.set_default_draft(if is_modern { Draft::V2020_12 } else { Draft::V4 });
        // Many operations share a schema.
        let mut known: FxHashMap<String, SchemaIndex> = FxHashMap::default();
        let requests: IndexSet<_> = bindings.steps.values().filter_map(Binding::line).collect();
        for (method, target) in requests {
            let Some(operation) = document.find(method, target) else {
                schemas.unknown.extend(sole_placeholder(target).is_none().then(|| format!("{method} {target}")));
                continue;
            };
            let mut all = Vec::new();
            for (key, response) in operation.responses() {
                let mut compile = |schema: &Value| {
                    if let Some(index) = known.get(&schema.to_string()) {
                        return Ok(*index);
                    }
                    let whole = Translation { document, accept_null, referred: IndexSet::new() }.standalone(schema)?;
                    let name = format!("urn:schema:{}", known.len());
                    compiler.add_resource(&name, whole).map_err(|error| format!("{error:#}"))?;
                    let index = compiler.compile(&name, &mut schemas.compiled).map_err(|error| format!("{error:#}"))?;
                    known.insert(schema.to_string(), index);
                    Ok::<_, String>(index)
                };
                let has_no_target = response["$ref"].as_str().map(|reference| Err(outside(reference)));
                let schema =
                    has_no_target.or_else(|| json_schema(response).map(&mut compile)).transpose().map_err(|why| {
                        let place = format!("the response {key} to {method} {}", operation.path);
                        Diagnostic::general(format!("cannot use the schema of {place} in `{}`: {why}", document.name))
                    })?;
                all.push(Documented {
                    key: key.to_uppercase(),
                    schema,
                    media_types: operation.media_types(response).map(str::to_lowercase).collect(),
                });
            }
            schemas.by_request.entry(method.into()).or_default().insert(target.into(), all);
        }
        Ok(schemas)
    }

    pub fn warning(&self) -> Option<String> {
        let requests = self.unknown.first().map(|_| first_of(&self.unknown, 5))?;
        Some(format!("the OpenAPI document does not have {requests}, so no schema is checked there"))
    }

    /// How the response to a binding's request breaks its schema, if it does. A status that has none breaks nothing.
    pub fn breach(&self, binding: &Binding, response: &Response, was_redirected: bool) -> Option<String> {
        let (method, target) = binding.line().filter(|(method, _)| *method != "HEAD")?;
        let all = self.by_request.get(method)?.get(target)?;
        // Where the document tells of a redirect, the response is another operation's.
        if was_redirected && all.iter().any(|documented| documented.key.starts_with('3')) {
            return None;
        }
        let keys = [response.status.to_string(), format!("{}XX", response.status / 100), "DEFAULT".into()];
        let documented = keys.iter().find_map(|key| all.iter().find(|it| it.key == *key))?;
        let schema = documented.schema.filter(|_| !matches!(response.status, 204 | 304))?;
        let media_type = response.header("content-type").unwrap_or_default().to_lowercase();
        let media_type = media_type.split(';').next().unwrap_or_default().trim();
        let is_it = |known: &String| known.contains('*') || known.split(';').next() == Some(media_type);
        if !media_type.contains("json")
            && (documented.media_types.is_empty() || documented.media_types.iter().any(is_it))
        {
            return None;
        }
        let Some(body) = response.json() else { return Some("it is no JSON".into()) };
        let error = self.compiled.validate(body, schema).err()?;
        let ValidationError { instance_location, kind, .. } = deepest(&error);
        Some(format!(
            "at `{}`, {kind}",
            Some(instance_location.to_string()).filter(|it| !it.is_empty()).unwrap_or("/".into())
        ))
    }
}

/// The cause that lies furthest into the value, and among those the last: null is the first alternative.
fn deepest<'e, 's, 'v>(error: &'e ValidationError<'s, 'v>) -> &'e ValidationError<'s, 'v> {
    error.causes.iter().map(deepest).max_by_key(|cause| cause.instance_location.tokens.len()).unwrap_or(error)
}

fn outside(reference: &str) -> String {
    format!("`{reference}` is not in this file; bundle the document into one")
}

/// Turns OpenAPI's dialects into JSON Schema.
struct Translation<'d> {
    document: &'d OpenApi,
    accept_null: bool,
    referred: IndexSet<String>,
}

impl Translation<'_> {
    /// A schema with all that it refers to.
    fn standalone(mut self, schema: &Value) -> Result<Value, String> {
        let top = self.translate(schema, false);
        let mut definitions = Map::new();
        while let Some(reference) = self.referred.get_index(definitions.len()) {
            let target = self.document.target(reference).ok_or_else(|| outside(reference))?;
            definitions.insert(definitions.len().to_string(), self.translate(target, false));
        }
        Ok(json!({"allOf": [top], "definitions": definitions}))
    }

    fn translate(&mut self, schema: &Value, is_optional: bool) -> Value {
        if let Some(list) = schema.as_array() {
            return list.iter().map(|schema| self.translate(schema, false)).collect();
        }
        let Some(written) = schema.as_object() else { return schema.clone() };
        let is_required = |name: &str| items(&schema["required"]).any(|required| required == name);
        let mut translated = Map::new();
        for (keyword, value) in written {
            let value = match (keyword.as_str(), value) {
                (keyword, _) if DROPPED.contains(&keyword) => continue,
                ("$ref", Value::String(reference)) => {
                    format!("#/definitions/{}", self.referred.insert_full(reference.clone()).0).into()
                }
                ("type", _) if value == "file" => continue,
                // The validator cannot look around.
                ("pattern", Value::String(pattern))
                    if ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|it| pattern.contains(it)) =>
                {
                    continue;
                }
                ("required", _) => {
                    // A response never has what is only written.
                    let property = |name: &Value| &schema["properties"][name.as_str().unwrap_or_default()];
                    let is_read = |name: &&Value| self.document.resolve(property(name))["writeOnly"] != true;
                    let names: Vec<Value> = items(value).filter(is_read).cloned().collect();
                    if names.is_empty() {
                        continue;
                    }
                    names.into()
                }
                (keyword, _) if NESTED.contains(&keyword) => self.translate(value, false),
                (keyword, _) if NAMED.contains(&keyword) => {
                    let one = |(name, schema): (&str, _)| (name.into(), self.translate(schema, !is_required(name)));
                    Value::Object(entries(value).map(one).collect())
                }
                _ => value.clone(),
            };
            translated.insert(keyword.clone(), value);
        }
        let is_nullable = schema["nullable"] == true || schema["x-nullable"] == true || self.accept_null && is_optional;
        if is_nullable { json!({"anyOf": [{"type": "null"}, translated]}) } else { translated.into() }
    }
}
