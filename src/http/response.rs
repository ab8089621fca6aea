//! A response, and whether it is the one that a binding describes.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode};

use super::bindings::Binding;
use super::pick::Pick;
use super::template::{Values, as_text, fill, fill_json};
use crate::suite::is_same;

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    json: OnceCell<Option<Value>>,
}

/// Why a response is not the one: a place in it, and what is there. Where it is the status, there is no more to say.
pub type Difference = Option<(String, Value)>;

impl Response {
    pub fn new(status: u16, headers: HeaderMap, body: Vec<u8>) -> Response {
        Response { status, headers, body, json: OnceCell::new() }
    }

    /// Such as `404 Not Found`.
    pub fn status_line(&self) -> String {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        reason.map_or(self.status.to_string(), |reason| format!("{} {reason}", self.status))
    }

    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        self.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()))
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// There is none unless the body is JSON.
    pub fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| serde_json::from_slice(&self.body).ok()).as_ref()
    }

    /// The first condition of a binding that it does not meet, if there is one.
    pub fn differs_from(&self, binding: &Binding, values: Values) -> Result<Option<Difference>, String> {
        let at = |pick: &Pick, found: Option<Value>| Ok(Some(Some((pick.written.clone(), found.unwrap_or_default()))));
        if !binding.accepts_status(self.status) {
            return Ok(Some(None));
        }
        for (pick, wanted) in &binding.equals {
            let (wanted, found) = (fill_json(wanted, values)?, pick.find(self, values)?);
            let is_it = |found: &Value| {
                if pick.is_text() { as_text(&wanted) == as_text(found) } else { is_same(&wanted, found) }
            };
            if !found.as_ref().is_some_and(is_it) {
                return at(pick, found);
            }
        }
        for (picks, is_wanted) in [(&binding.has, true), (&binding.lacks, false)] {
            for pick in picks {
                if pick.is_in(self, values)? != is_wanted {
                    return at(pick, pick.find(self, values)?);
                }
            }
        }
        match binding.contains.as_ref().map(|text| fill(text, values)).transpose()? {
            Some(text) if !self.text().contains(&text) => Ok(Some(Some(("missing text".into(), text.into())))),
            _ => Ok(None),
        }
    }
}
