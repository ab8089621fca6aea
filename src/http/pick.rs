//! Where in a response a value is.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::response::Response;
use super::template::{Values, fill_with};
use crate::suite::placeholders;

const FORMS: &str =
    "write a JSONPath such as `$.id`, `first PATH`, `count PATH`, `header NAME`, `text REGEX` or `status`";

/// Two are equal if they are written alike.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pick {
    pub written: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Place {
    Status,
    Header(String, Option<Regex>),
    Text(Regex),
    /// A path that holds placeholders is parsed each time that it is filled.
    Json {
        take: Take,
        path: String,
        parsed: Option<JsonPath>,
        /// The path up to its first `[*]` or filter, if that names one node. A list must be there.
        list: Option<JsonPath>,
    },
}

/// What is made of the nodes that a JSONPath finds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Take {
    First,
    All,
    Count,
}

impl TryFrom<String> for Pick {
    type Error = String;

    fn try_from(written: String) -> Result<Pick, String> {
        let regex =
            |pattern: &str| Regex::new(pattern).map_err(|error| format!("this is no regular expression: {error}"));
        let place = match written.split_once(' ').unwrap_or((&written, "")) {
            _ if written.starts_with('$') => {
                json(if is_singular(&written) { Take::First } else { Take::All }, &written)?
            }
            ("status", "") => Place::Status,
            (_, "") => return Err(FORMS.into()),
            ("first", path) => json(Take::First, path)?,
            ("count", path) => json(Take::Count, path)?,
            ("text", pattern) => Place::Text(regex(pattern)?),
            ("header", rest) => match rest.split_once(' ') {
                Some((name, pattern)) => Place::Header(name.into(), Some(regex(pattern)?)),
                None => Place::Header(rest.into(), None),
            },
            _ => return Err(FORMS.into()),
        };
        Ok(Pick { written, place })
    }
}

fn json(take: Take, path: &str) -> Result<Place, String> {
    if path.split(['\'', '"']).skip(1).step_by(2).any(|quoted| placeholders(quoted).next().is_some()) {
        return Err("a placeholder goes in with its own quotes, so write it without: `$[?@.title == {title}]`".into());
    }
    let parsed = parse(path, &|_| Ok(0.into()))?;
    let opening = ["[*]", "[?"].into_iter().filter_map(|sign| path.find(sign)).min().map(|end| &path[..end]);
    let list = opening.filter(|opening| is_singular(opening)).and_then(|opening| JsonPath::parse(opening).ok());
    Ok(Place::Json { take, path: path.into(), parsed: placeholders(path).next().is_none().then_some(parsed), list })
}

/// Each value goes in as a literal, so none can change the query.
fn parse(path: &str, values: Values) -> Result<JsonPath, String> {
    let filled = fill_with(path, values, |value| value.to_string().into())?;
    JsonPath::parse(&filled).map_err(|error| format!("`{path}` is no JSONPath: {}", error.message()))
}

/// Whether it can find no more than one node: it has only names and indices.
fn is_singular(path: &str) -> bool {
    let outside_quotes: String = path.split(['\'', '"']).step_by(2).collect();
    !outside_quotes.contains(['*', '?', ':', ',']) && !outside_quotes.contains("..")
}

/// The first group of the first match, or else all of that.
fn matched(regex: &Regex, text: &str) -> Option<Value> {
    let found = regex.captures(text)?;
    Some(found.get(1).or(found.get(0))?.as_str().into())
}

impl Pick {
    pub(super) fn json_path(&self) -> Option<&str> {
        if let Place::Json { path, .. } = &self.place { Some(path) } else { None }
    }

    /// Whether it gives text whatever that stands for.
    pub fn is_text(&self) -> bool {
        matches!(self.place, Place::Header(..) | Place::Text(_))
    }

    /// Whether it gives a value for any JSON, if only an empty list or 0.
    pub(super) fn is_total(&self) -> bool {
        matches!(self.place, Place::Status | Place::Json { take: Take::All | Take::Count, .. })
    }

    /// Whether a response is of the kind to have it. An error's body must not pass for a list with nothing in it.
    pub(super) fn can_be_in(&self, response: &Response) -> bool {
        let Place::Json { list, .. } = &self.place else { return true };
        let has_list = |body| {
            list.as_ref().is_none_or(|list| list.query(body).first().is_some_and(|it| it.is_array() || it.is_null()))
        };
        response.json().is_some_and(has_list)
    }

    /// As [`Self::find`], but text that is a number or a Boolean, just as JSON writes it, is taken for that.
    pub fn find_typed(&self, response: &Response, values: Values) -> Result<Option<Value>, String> {
        let typed = |text: &str| {
            let value: Value = serde_json::from_str(text).ok()?;
            // A price may have zeros after its point, and an id such as `12e4` is no number.
            (value.is_boolean()
                || value.is_number() && !text.contains(['e', 'E']) && (text.contains('.') || !value.is_f64()))
            .then_some(value)
        };
        Ok(self
            .find(response, values)?
            .map(|found| found.as_str().filter(|_| self.is_text()).and_then(typed).unwrap_or(found)))
    }

    /// There is none where the response has nothing in that place.
    pub fn find(&self, response: &Response, values: Values) -> Result<Option<Value>, String> {
        Ok(match &self.place {
            Place::Status => Some(response.status.into()),
            Place::Header(name, None) => response.header(name).map(Value::from),
            Place::Header(name, Some(regex)) => response.header(name).and_then(|text| matched(regex, &text)),
            Place::Text(regex) => matched(regex, &response.text()),
            Place::Json { take, path, parsed, .. } => {
                let path =
                    parsed.as_ref().map_or_else(|| parse(path, values).map(Cow::Owned), |it| Ok(Cow::Borrowed(it)))?;
                let Some(body) = response.json().filter(|_| self.can_be_in(response)) else { return Ok(None) };
                let nodes = path.query(body);
                match take {
                    Take::First => nodes.first().cloned(),
                    Take::All => Some(nodes.iter().map(|&node| node.clone()).collect()),
                    Take::Count => Some(nodes.len().into()),
                }
            }
        })
    }

    /// Whether it finds anything other than null, an empty list or a count of 0.
    pub fn is_in(&self, response: &Response, values: Values) -> Result<bool, String> {
        let is_nothing = |found: &Value| {
            found.is_null() || self.is_total() && *found == 0 || found.as_array().is_some_and(Vec::is_empty)
        };
        Ok(self.find(response, values)?.is_some_and(|found| !is_nothing(&found)))
    }
}

impl PartialEq for Pick {
    fn eq(&self, other: &Pick) -> bool {
        self.written == other.written
    }
}

impl Eq for Pick {}

impl Hash for Pick {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.written.hash(state);
    }
}
