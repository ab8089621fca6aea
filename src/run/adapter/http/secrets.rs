//! Keeps secrets out of all that is shown. Each stands as `${NAME}` in its place, however it was escaped.
//!
//! A value that the system gave is judged, captured and sent again in that form. So no two texts share a stand-in.

use std::cell::RefCell;

use indexmap::IndexMap;
use serde_json::Value;

use crate::base::display::shell_word;

#[derive(Clone, Default)]
pub(super) struct Secrets {
    /// The name of each.
    names: IndexMap<String, String>,
    /// For each spelling that has been met, its stand-in.
    stand_ins: RefCell<IndexMap<String, String>>,
}

enum Part<'a> {
    Plain(&'a str),
    Secret { spelling: &'a str, name: &'a str },
}

/// The ways in which URLs, forms, JSON and HTML escape a character.
fn escapes(c: char) -> Vec<String> {
    let mut all = vec![
        c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
        c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        format!("&#{};", u32::from(c)),
        format!("&#x{:x};", u32::from(c)),
        format!("\\{c}"),
    ];
    let named =
        [(' ', "+"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\n', "\\n"), ('\t', "\\t")];
    all.extend(named.iter().filter(|(known, _)| *known == c).map(|(_, escape)| escape.to_string()));
    all
}

/// The length of the secret at the start of a text, if it is there.
fn length_at(text: &str, secret: &str) -> Option<usize> {
    let mut ends = vec![0];
    for c in secret.chars() {
        let mut next = Vec::new();
        for rest in ends.into_iter().map(|end| &text[end..]) {
            let done = text.len() - rest.len();
            next.extend(rest.starts_with(c).then_some(done + c.len_utf8()));
            if !c.is_ascii_alphanumeric() && rest.starts_with(['%', '\\', '&', '+']) {
                let is_there =
                    |escape: &String| rest.get(..escape.len()).is_some_and(|it| it.eq_ignore_ascii_case(escape));
                next.extend(escapes(c).into_iter().filter(is_there).map(|escape| done + escape.len()));
            }
        }
        next.sort_unstable();
        next.dedup();
        ends = Some(next).filter(|next| !next.is_empty())?;
    }
    ends.pop()
}

impl Secrets {
    /// The name is made one that a shell takes.
    pub(super) fn add(&mut self, name: &str, secret: &str) {
        if !secret.is_empty() && !self.names.contains_key(secret) {
            self.names.insert(secret.into(), name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
        }
    }

    fn parts<'a>(&'a self, text: &'a str) -> Vec<Part<'a>> {
        let mut found: Vec<(usize, usize, &str)> = Vec::new();
        for (secret, name) in &self.names {
            let may_begin = |c: char| secret.starts_with(c) || "%\\&+".contains(c);
            let starts = text.match_indices(may_begin).map(|(start, _)| start);
            found.extend(starts.filter_map(|start| Some((start, start + length_at(&text[start..], secret)?, &**name))));
        }
        found.sort_by_key(|&(start, end, _)| (start, std::cmp::Reverse(end)));
        let (mut parts, mut done) = (Vec::new(), 0);
        for (start, end, name) in found {
            if end > done {
                let start = start.max(done);
                parts.extend([Part::Plain(&text[done..start]), Part::Secret { spelling: &text[start..end], name }]);
                done = end;
            }
        }
        parts.push(Part::Plain(&text[done..]));
        parts
    }

    fn stand_in(&self, spelling: &str, name: &str) -> String {
        let mut known = self.stand_ins.borrow_mut();
        let (plain, numbered) = (format!("${{{name}}}"), format!("${{{name}:{}}}", known.len() + 1));
        let is_taken = known.values().any(|stand_in| *stand_in == plain);
        known.entry(spelling.into()).or_insert(if is_taken { numbered } else { plain }).clone()
    }

    pub(super) fn conceal(&self, text: &str) -> String {
        let shown = |part| match part {
            Part::Plain(text) => text.to_string(),
            Part::Secret { spelling, name } => self.stand_in(spelling, name),
        };
        self.parts(text).into_iter().map(shown).collect()
    }

    /// What a value was before it was concealed.
    pub(super) fn reveal(&self, value: &Value) -> Value {
        match value {
            Value::String(text) if text.contains("${") => {
                let known = self.stand_ins.borrow();
                known.iter().fold(text.clone(), |text, (spelling, stand_in)| text.replace(stand_in, spelling)).into()
            }
            Value::Array(items) => items.iter().map(|item| self.reveal(item)).collect(),
            other => other.clone(),
        }
    }

    /// As one word of a command, which takes each secret from the environment.
    pub(super) fn shell_word(&self, text: &str) -> String {
        let word = |part| match part {
            Part::Plain("") if !text.is_empty() => String::new(),
            Part::Plain(text) => shell_word(text),
            Part::Secret { name, .. } => format!("\"${name}\""),
        };
        self.parts(text).into_iter().map(word).collect()
    }

    /// A number that is a secret becomes text.
    pub(super) fn conceal_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.conceal(text).into(),
            Value::Number(number) if self.names.contains_key(&number.to_string()) => {
                self.conceal(&number.to_string()).into()
            }
            Value::Array(items) => items.iter().map(|item| self.conceal_value(item)).collect(),
            Value::Object(fields) => {
                Value::Object(fields.iter().map(|(name, it)| (self.conceal(name), self.conceal_value(it))).collect())
            }
            other => other.clone(),
        }
    }
}
