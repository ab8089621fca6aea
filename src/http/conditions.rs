//! Whether a response is the one that a binding describes.

use serde_json::Value;

use super::bindings::Binding;
use super::pick::Pick;
use super::response::Response;
use super::template::{Values, as_text, fill, fill_json, strings};
use crate::suite::{Piece, is_same, pieces, placeholders};

/// Why a response is not the one: a place in it, and what is there. Where it is the status, there is no more to say.
pub type Difference = Option<(String, Value)>;

impl Response {
    /// The first condition of a binding that it does not meet, if there is one.
    ///
    /// The placeholders that are `open` may have any value, as those of a step that is not expected do.
    pub fn differs_from(&self, binding: &Binding, values: Values, open: &[&str]) -> Result<Option<Difference>, String> {
        let is_open = |text: &str| placeholders(text).any(|name| open.contains(&name));
        let at = |pick: &Pick, found: Option<Value>| Ok(Some(Some((pick.written.clone(), found.unwrap_or_default()))));
        if !binding.accepts_status(self.status) {
            return Ok(Some(None));
        }
        for (pick, wanted) in &binding.equals {
            if strings(wanted).into_iter().any(is_open) {
                if pick.is_in(self, values)? {
                    continue;
                }
                return at(pick, None);
            }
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
                if !pick.can_be_in(self) || pick.is_in(self, values)? != is_wanted {
                    return at(pick, pick.find(self, values)?);
                }
            }
        }
        let Some(template) = &binding.contains else { return Ok(None) };
        let body = self.text();
        let missing = |text: String| Some(Some(("missing text".into(), text.into())));
        if is_open(template) {
            let is_missing = |piece: &Piece| matches!(piece, Piece::Text(text) if !body.contains(text));
            return Ok(pieces(template).find(is_missing).and_then(|_| missing(template.clone())));
        }
        let text = fill(template, values)?;
        // `1 task` is not in `11 tasks`.
        let is_whole = |end: Option<Piece>, beside: Option<char>| {
            !matches!(end, Some(Piece::Placeholder(_))) || !beside.is_some_and(char::is_alphanumeric)
        };
        let is_found = body.match_indices(&text).any(|(at, _)| {
            is_whole(pieces(template).next(), body[..at].chars().next_back())
                && is_whole(pieces(template).last(), body[at + text.len()..].chars().next())
        });
        Ok(if is_found { None } else { missing(text) })
    }
}
