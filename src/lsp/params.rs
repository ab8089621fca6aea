//! What the server reads of a client's messages.
//!
//! The protocol's own types refuse a message that lacks a field which nobody here needs, such as `languageId`. These
//! refuse nothing: a field that is missing, or of another type, has its default.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

fn or_default<T: DeserializeOwned + Default>(value: Value) -> T {
    serde_json::from_value(value).unwrap_or_default()
}

fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(field: D) -> Result<T, D::Error> {
    Value::deserialize(field).map(or_default)
}

/// The parameters of any request or notification.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Params {
    #[serde(deserialize_with = "lenient")]
    pub text_document: TextDocument,
    #[serde(deserialize_with = "lenient")]
    content_changes: Vec<Value>,
    #[serde(deserialize_with = "lenient")]
    pub position: Position,
    #[serde(deserialize_with = "lenient")]
    pub range: Range,
    #[serde(deserialize_with = "lenient")]
    pub context: Context,
    #[serde(deserialize_with = "lenient")]
    pub new_name: String,
}

impl Params {
    pub(super) fn new(params: Value) -> Params {
        or_default(params)
    }

    /// The text that is opened, or that the last change gives. Each change is a whole text.
    pub(super) fn into_text(mut self) -> Option<String> {
        self.content_changes.pop().map_or(self.text_document, or_default).text
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TextDocument {
    #[serde(deserialize_with = "lenient")]
    pub uri: Option<String>,
    #[serde(deserialize_with = "lenient")]
    text: Option<String>,
}

/// It is wider than the protocol's 32 bits, since a client may give any huge number for the end.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Position {
    #[serde(deserialize_with = "lenient")]
    pub line: usize,
    #[serde(deserialize_with = "lenient")]
    pub character: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Range {
    #[serde(deserialize_with = "lenient")]
    pub start: Position,
    #[serde(deserialize_with = "lenient")]
    pub end: Position,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Context {
    #[serde(deserialize_with = "lenient")]
    pub trigger_character: String,
    #[serde(deserialize_with = "lenient")]
    pub include_declaration: Option<bool>,
}

/// What the client said that it can do.
#[derive(Clone, Copy, Default)]
pub(super) struct Client {
    pub takes_snippets: bool,
    /// Whether it can be told to ask for hints again.
    pub refreshes_hints: bool,
}

impl Client {
    /// Reads the parameters of `initialize`.
    pub(super) fn new(params: &Value) -> Client {
        let can = |path: &str| params.pointer(path) == Some(&Value::Bool(true));
        Client {
            takes_snippets: can("/capabilities/textDocument/completion/completionItem/snippetSupport"),
            refreshes_hints: can("/capabilities/workspace/inlayHint/refreshSupport"),
        }
    }
}
