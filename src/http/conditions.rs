//! Whether a response is the one that a binding describes.

use serde_json::Value;

use super::bindings::Binding;
use super::pick::Pick;
use super::response::Response;
use super::template::{Values, as_text, fill, fill_json};
use crate::suite::is_same;

/// Why a response is not the one: a place in it, and what is there. Where it is the status, there is no more to say.
pub type Difference = Option<(String, Value)>;

impl Response {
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
