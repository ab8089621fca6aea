//! A response that has come whole.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;
use ureq::http::{HeaderMap, StatusCode};

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    json: OnceCell<Option<Value>>,
}

impl Response {
    pub fn new(status: u16, headers: HeaderMap, body: Vec<u8>) -> Response {
        Response { status, headers, body, json: OnceCell::new() }
    }

    /// Such as `404 Not Found`.
    pub fn status_line(&self) -> String {
        let reason = StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason());
        reason.map_or(self.status.to_string(), |reason| format!("{} {reason}", self.status))
    }

    /// One that comes several times has all its values, with commas between.
    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        let values = self.headers.get_all(name).into_iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        values.reduce(|all, one| format!("{all}, {one}").into())
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// There is none unless the body is JSON.
    pub fn json(&self) -> Option<&Value> {
        self.json.get_or_init(|| serde_json::from_slice(&self.body).ok()).as_ref()
    }
}
