//! The operations of an OpenAPI document: Swagger 2.0, 3.0 or 3.1, as JSON or YAML.

use std::path::Path;

use serde_json::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "patch", "head", "options", "trace", "query"];
/// References that lead to further ones are followed so far.
const MAX_HOPS: usize = 32;

pub struct OpenApi {
    pub(super) root: Value,
    /// Where it came from.
    pub name: String,
}

#[derive(Clone, Copy)]
pub(super) struct Operation<'d> {
    pub document: &'d OpenApi,
    /// In lower case.
    pub method: &'static str,
    /// Below the document's base path.
    pub path: &'d str,
    item: &'d Value,
    pub fields: &'d Value,
}

impl OpenApi {
    pub fn read(path: &Path) -> Result<OpenApi, Diagnostic> {
        let text = files::read_text(path).map_err(|error| files::unreadable(path, files::explain(&error)))?;
        OpenApi::parse(&text, &path.display().to_string())
    }

    pub fn parse(text: &str, name: &str) -> Result<OpenApi, Diagnostic> {
        let root: Result<Value, String> = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|error| error.to_string())
        } else {
            // The largest real documents have some millions of nodes.
            let budget = serde_saphyr::budget! { max_nodes: 20_000_000, max_events: 40_000_000 };
            let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
            serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())
        };
        let root = root.map_err(|why| Diagnostic::general(format!("cannot read `{name}`: {why}")))?;
        if root.get("openapi").or(root.get("swagger")).is_none() || !root["paths"].is_object() {
            return Err(Diagnostic::general(format!(
                "`{name}` is no OpenAPI document: it needs `openapi` and `paths`"
            )));
        }
        Ok(OpenApi { root, name: name.into() })
    }

    /// The path that all its operations lie below, with no `/` at its end.
    pub(super) fn base_path(&self) -> &str {
        let server = self.root["basePath"].as_str().or(self.root["servers"][0]["url"].as_str()).unwrap_or_default();
        let path = match server.split_once("://") {
            Some((_, rest)) => rest.find('/').map_or("", |slash| &rest[slash..]),
            None => server,
        };
        if path.starts_with('/') && !path.contains('{') { path.trim_end_matches('/') } else { "" }
    }

    /// What a `$ref` within the document names.
    pub(super) fn target(&self, reference: &str) -> Option<&Value> {
        self.root.pointer(&percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
    }

    /// A value, or what it refers to.
    pub(super) fn resolve<'d>(&'d self, value: &'d Value) -> &'d Value {
        let hops = std::iter::successors(Some(value), |value| self.target(value["$ref"].as_str()?));
        hops.take(MAX_HOPS).last().unwrap_or(value)
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        let items = entries(&self.root["paths"]).map(|(path, item)| (path, self.resolve(item)));
        items.flat_map(move |(path, item)| {
            let operation =
                move |method| Some(Operation { document: self, method, path, item, fields: item.get(method)? });
            METHODS.into_iter().filter_map(operation)
        })
    }

    /// The operation that a binding's request is. The base URL may hold any first segments of the base path.
    pub(super) fn find(&self, method: &str, target: &str) -> Option<Operation<'_>> {
        let path = target.split('?').next().unwrap_or_default();
        let base = self.base_path();
        let bases = base.match_indices('/').map(|(slash, _)| &base[slash..]).chain([""]);
        let mut paths = bases.filter_map(|base| path.strip_prefix(base).filter(|rest| rest.starts_with('/')));
        paths.find_map(|path| {
            let same_method = self.operations().filter(|operation| operation.method.eq_ignore_ascii_case(method));
            let scored = same_method.filter_map(|operation| Some((likeness(path, operation.path)?, operation)));
            scored.max_by_key(|(likeness, _)| *likeness).map(|(_, operation)| operation)
        })
    }
}

/// How closely a path with placeholders fits a documented one, if it does.
fn likeness(path: &str, documented: &str) -> Option<usize> {
    let [ours, theirs] = [path, documented].map(|path| Vec::from_iter(path.trim_end_matches('/').split('/')));
    let of_segment = |(ours, theirs): (&&str, &&str)| match theirs.matches('{').count() {
        0 => (ours == theirs).then_some(3),
        // `{index}.{type}` is a worse fit for a plain value than `{index}`.
        1 => Some(2),
        _ => Some(1 + 2 * usize::from(ours.contains('.'))),
    };
    (ours.len() == theirs.len()).then(|| ours.iter().zip(&theirs).map(of_segment).sum())?
}

pub(super) fn entries(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl<'d> Operation<'d> {
    pub(super) fn parameters(self) -> impl Iterator<Item = &'d Value> {
        let all = items(&self.fields["parameters"]).chain(items(&self.item["parameters"]));
        all.map(move |parameter| self.document.resolve(parameter))
    }

    /// By their keys, such as `200`, `4XX` or `default`.
    pub(super) fn responses(self) -> impl Iterator<Item = (&'d str, &'d Value)> {
        let all = entries(&self.fields["responses"]).filter(|(key, _)| !key.starts_with("x-"));
        all.map(move |(key, response)| (key, self.document.resolve(response)))
    }

    pub(super) fn media_types(self, response: &'d Value) -> impl Iterator<Item = &'d str> {
        let produces = self.fields.get("produces").unwrap_or(&self.document.root["produces"]);
        entries(&response["content"]).map(|(name, _)| name).chain(items(produces).filter_map(Value::as_str))
    }
}

/// That of the JSON in a response, a request's body or a parameter.
pub(super) fn json_schema(holder: &Value) -> Option<&Value> {
    let mut json = entries(&holder["content"]).filter(|(name, _)| name.contains("json") || *name == "*/*");
    holder.get("schema").or_else(|| json.next()?.1.get("schema"))
}
