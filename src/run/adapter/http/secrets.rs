//! Keeps secrets out of all that is shown. Each stands as `${NAME}` in its place, however it was escaped.

use serde_json::Value;

use crate::base::display::shell_word;
use crate::http::escape;

#[derive(Clone, Default)]
pub(super) struct Secrets {
    /// Each spelling of a secret, with its name.
    spellings: Vec<(String, String)>,
}

enum Part<'a> {
    Plain(&'a str),
    Named(&'a str),
}

impl Secrets {
    /// The name is made one that a shell takes.
    pub(super) fn add(&mut self, name: &str, secret: &str) {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let json = Value::from(secret).to_string();
        let in_json = &json[1..json.len() - 1];
        for spelling in [secret, &escape(secret), in_json, &in_json.replace('/', "\\/")] {
            if !spelling.is_empty() && self.spellings.iter().all(|(known, _)| known != spelling) {
                self.spellings.push((spelling.into(), name.clone()));
            }
        }
    }

    fn parts<'a>(&'a self, text: &'a str) -> Vec<Part<'a>> {
        let mut found: Vec<(usize, usize, &str)> = Vec::new();
        for (spelling, name) in &self.spellings {
            found.extend(text.match_indices(spelling).map(|(start, _)| (start, start + spelling.len(), name.as_str())));
        }
        found.sort_by_key(|&(start, end, _)| (start, std::cmp::Reverse(end)));
        let (mut parts, mut done) = (Vec::new(), 0);
        for (start, end, name) in found {
            if end > done {
                parts.extend([Part::Plain(&text[done..start.max(done)]), Part::Named(name)]);
                done = end;
            }
        }
        parts.push(Part::Plain(&text[done..]));
        parts
    }

    pub(super) fn conceal(&self, text: &str) -> String {
        let shown = |part| match part {
            Part::Plain(text) => text.to_string(),
            Part::Named(name) => format!("${{{name}}}"),
        };
        self.parts(text).into_iter().map(shown).collect()
    }

    /// As one word of a command, which takes each secret from the environment.
    pub(super) fn shell_word(&self, text: &str) -> String {
        let word = |part| match part {
            Part::Plain("") if !text.is_empty() => String::new(),
            Part::Plain(text) => shell_word(text),
            Part::Named(name) => format!("\"${name}\""),
        };
        self.parts(text).into_iter().map(word).collect()
    }

    /// A number that is a secret becomes text.
    pub(super) fn conceal_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.conceal(text).into(),
            Value::Number(number) if self.spellings.iter().any(|(it, _)| *it == number.to_string()) => {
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
