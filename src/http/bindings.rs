//! A file of bindings, as it is written. Every text in it may hold `{placeholders}`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::pick::Pick;
use super::template::strings;
use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::files;
use crate::study::Diagnostics;
use crate::suite::placeholders;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bindings {
    pub openapi: Option<Document>,
    /// The certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// Those of every request.
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    #[serde(default)]
    pub reset: Vec<Spanned<Binding>>,
    #[serde(default)]
    pub actors: IndexMap<Spanned<String>, Credentials>,
    /// For a placeholder's name, what the service calls each of the model's values.
    #[serde(default)]
    pub values: IndexMap<Spanned<String>, IndexMap<String, Value>>,
    #[serde(default)]
    pub steps: IndexMap<Spanned<String>, Binding>,
    /// The model's, if they were given, and then this file.
    #[serde(skip)]
    pub sources: Sources,
    #[serde(skip)]
    file: u32,
}

/// Where the OpenAPI document is.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as `openapi.file = \"openapi.yaml\"`")]
pub struct Document {
    pub file: Option<PathBuf>,
    /// Its path on the service.
    pub served: Option<String>,
    /// Whether a property that is not required may be null.
    #[serde(default)]
    pub accept_null: bool,
}

/// How an actor makes itself known.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Credentials {
    pub basic: Option<Basic>,
    pub bearer: Option<String>,
    pub headers: IndexMap<String, String>,
    /// Sent before the actor's first request in each test and lane.
    pub login: Vec<Spanned<Binding>>,
    /// Each value of this is another client, with its own login and cookies.
    pub per: Option<String>,
    /// By their numbers, the lanes in which the actor has other credentials.
    pub lanes: IndexMap<String, Credentials>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Basic {
    pub user: String,
    pub password: String,
}

/// A request, and what its response must be. An actor's step is mostly the first, and a System step the second.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Binding {
    pub request: Option<Request>,
    pub query: IndexMap<String, Value>,
    pub headers: IndexMap<String, String>,
    pub json: Option<Value>,
    pub form: Option<IndexMap<String, Value>>,
    pub body: Option<String>,
    pub basic: Option<Basic>,
    pub bearer: Option<String>,
    /// The actor whose credentials and cookies it has.
    #[serde(rename = "as")]
    pub actor: Option<String>,
    pub redirects: Option<bool>,
    /// Requests that prepare this one, and must succeed.
    pub before: Vec<Spanned<Binding>>,

    pub status: Option<Statuses>,
    #[serde(rename = "where")]
    pub equals: IndexMap<Pick, Value>,
    pub has: Vec<Pick>,
    pub lacks: Vec<Pick>,
    pub contains: Option<String>,
    /// Where the step's values are.
    pub args: IndexMap<String, Pick>,
    /// Values for later requests.
    pub keep: IndexMap<String, Pick>,
    /// Likewise, and they are never shown.
    pub secret: IndexMap<String, Pick>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Request {
    /// The step sends nothing.
    None,
    Line {
        method: String,
        /// A path, with any query; or one placeholder, for a link that the service gave.
        target: String,
    },
}

impl TryFrom<String> for Request {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Request, Self::Error> {
        if text.trim() == "none" {
            return Ok(Request::None);
        }
        let example = "write a method and a path, such as `GET /issues/{number}`, or `none`";
        let (method, target) = text.trim().split_once(char::is_whitespace).ok_or(example)?;
        let target = target.trim_start();
        if !method.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return Err(example);
        }
        if !target.starts_with('/') && super::template::sole_placeholder(target).is_none() {
            return Err("a path begins with `/`; the server's address is given by --base-url");
        }
        if target.contains("/:") {
            return Err("write a value in a path as `{name}`");
        }
        Ok(Request::Line { method: method.to_ascii_uppercase(), target: target.into() })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub struct Statuses(pub Vec<RangeInclusive<u16>>);

impl TryFrom<Value> for Statuses {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Statuses, Self::Error> {
        let range = |one: &Value| {
            let text = super::template::as_text(one).to_ascii_lowercase();
            let [low, high] = ["0", "9"].map(|digit| text.replace('x', digit).parse::<u16>().ok());
            let is_plain = !text.trim_end_matches('x').contains('x');
            low.zip(high).filter(|&(low, high)| is_plain && low >= 100 && high < 600).map(|(low, high)| low..=high)
        };
        let all = written.as_array().map_or(std::slice::from_ref(&written), Vec::as_slice);
        let ranges: Option<Vec<_>> = all.iter().map(range).collect();
        ranges.filter(|ranges| !ranges.is_empty()).map(Statuses).ok_or("write a status like 201, \"4xx\" or [200, 204]")
    }
}

impl Bindings {
    /// Its errors have their places in `sources`, to which the file is added.
    pub fn read(path: &Path, mut sources: Sources) -> Result<Bindings, Diagnostics> {
        let text = files::read_text(path).map_err(|error| files::unreadable(path, files::explain(&error)))?;
        let file = sources.add(path.display().to_string(), text);
        let mut bindings: Bindings = match toml::from_str(sources.text(file)) {
            Ok(bindings) => bindings,
            Err(error) => {
                let error = Diagnostic::error(span_in(file, error.span().unwrap_or(0..0)), error.message());
                return Err(Diagnostics { sources, diagnostics: vec![error], summary: None });
            }
        };
        let documents = bindings.openapi.iter_mut().flat_map(|document| &mut document.file);
        for named in documents.chain(&mut bindings.ca) {
            *named = path.parent().unwrap_or(path).join(&*named);
        }
        Ok(Bindings { sources, file, ..bindings })
    }

    pub fn span<T>(&self, of: &Spanned<T>) -> Span {
        span_in(self.file, of.span())
    }

    pub fn reject(&self, diagnostics: Vec<Diagnostic>) -> Diagnostics {
        Diagnostics { sources: self.sources.clone(), diagnostics, summary: None }
    }

    /// Those of an actor in a lane, which is 0 outside a `parallel`.
    pub fn credentials(&self, actor: &str, lane: u8) -> Option<&Credentials> {
        let own = self.actors.get(actor)?;
        own.lanes.iter().find(|(number, _)| number.parse() == Ok(lane)).map(|(_, it)| it).or(Some(own))
    }

    /// Each with the place of its actor.
    pub fn all_credentials(&self) -> impl Iterator<Item = (Span, &Credentials)> {
        self.actors.iter().flat_map(|(name, own)| own.lanes.values().chain([own]).map(|it| (self.span(name), it)))
    }

    /// The requests that are no step's own: those of the reset and the logins, and those that come `before`.
    pub fn preparations(&self) -> Vec<(Span, &Binding)> {
        let logins = self.all_credentials().flat_map(|(_, credentials)| &credentials.login);
        let before = self.steps.values().flat_map(|binding| &binding.before);
        self.reset.iter().chain(logins).chain(before).map(|it| (self.span(it), it.get_ref())).collect()
    }

    /// Every binding, with its place.
    pub fn all(&self) -> impl Iterator<Item = (Span, &Binding)> {
        self.steps.iter().map(|(key, binding)| (self.span(key), binding)).chain(self.preparations())
    }

    /// Every placeholder in the file, with the place of what holds it.
    pub fn placeholders(&self) -> Vec<(Span, &str)> {
        let mut texts: Vec<(Span, &str)> = Vec::new();
        texts.extend(self.headers.values().map(|text| (span_in(self.file, 0..0), text.as_str())));
        for (span, binding) in self.all() {
            texts.extend(binding.texts().into_iter().map(|text| (span, text)));
        }
        for (span, Credentials { basic, bearer, headers, per, .. }) in self.all_credentials() {
            let own = basic.iter().flat_map(Basic::texts).chain(bearer).chain(headers.values()).chain(per);
            texts.extend(own.map(|text| (span, text.as_str())));
        }
        for (name, table) in &self.values {
            texts.extend(table.values().flat_map(strings).map(|text| (self.span(name), text)));
        }
        texts.into_iter().flat_map(|(span, text)| placeholders(text).map(move |name| (span, name))).collect()
    }
}

fn span_in(file: u32, range: std::ops::Range<usize>) -> Span {
    Span { file, start: range.start as u32, end: range.end as u32 }
}

impl Basic {
    fn texts(&self) -> [&String; 2] {
        [&self.user, &self.password]
    }
}

impl Binding {
    /// Its method and target, if it sends a request.
    pub fn line(&self) -> Option<(&str, &str)> {
        if let Some(Request::Line { method, target }) = &self.request { Some((method, target)) } else { None }
    }

    pub fn follows_redirects(&self) -> bool {
        self.redirects != Some(false)
    }

    pub fn accepts_status(&self, status: u16) -> bool {
        match &self.status {
            Some(Statuses(ranges)) => ranges.iter().any(|range| range.contains(&status)),
            None => status / 100 == 2 || status / 100 == 3 && !self.follows_redirects(),
        }
    }

    /// Whether it asks anything of a response, beyond its status.
    pub fn has_conditions(&self) -> bool {
        !(self.equals.is_empty() && self.has.is_empty() && self.lacks.is_empty() && self.contains.is_none())
    }

    /// Whether both send the same, or neither sends anything.
    pub fn asks_alike(&self, other: &Binding) -> bool {
        (self.line(), &self.query, &self.headers, &self.json, &self.form, &self.body)
            == (other.line(), &other.query, &other.headers, &other.json, &other.form, &other.body)
            && (&self.basic, &self.bearer, &self.actor, self.redirects)
                == (&other.basic, &other.bearer, &other.actor, other.redirects)
    }

    pub fn texts(&self) -> Vec<&str> {
        let kept = self.keep.values().chain(self.secret.values()).filter_map(Pick::json_path);
        self.telling_texts().into_iter().chain(kept).collect()
    }

    /// Those that bear on what is sent, or on whether a response is this.
    pub(super) fn telling_texts(&self) -> Vec<&str> {
        let mut texts = Vec::from_iter(self.line().map(|(_, target)| target));
        let fields = self.query.values().chain(self.form.iter().flat_map(IndexMap::values));
        texts.extend(fields.chain(&self.json).chain(self.equals.values()).flat_map(strings));
        let credentials = self.basic.iter().flat_map(Basic::texts).chain(&self.bearer);
        let plain = self.headers.values().chain(&self.body).chain(credentials).chain(&self.contains);
        texts.extend(plain.map(String::as_str));
        let picked = self.args.values();
        texts.extend(self.equals.keys().chain(&self.has).chain(&self.lacks).chain(picked).filter_map(Pick::json_path));
        texts
    }
}
