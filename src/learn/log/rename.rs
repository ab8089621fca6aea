//! Other names for events: a mapping file, groups of paths, and events to ignore. A `*` stands for any text.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::sheet::{self, Header, SheetError};
use crate::syntax::tidy_name;

#[derive(Clone, Debug)]
enum Target {
    Named(String),
    /// The pattern itself, after a request's method.
    Pattern,
    Ignored,
}

/// A name beats a pattern, and an earlier pattern a later one.
#[derive(Clone, Debug, Default)]
pub struct Renaming {
    exact: FxHashMap<String, Target>,
    patterns: Vec<(String, Target)>,
    /// The steps that the mapping file names, each with its row.
    pub steps: Vec<(String, u64)>,
}

impl Renaming {
    pub fn ignore(&mut self, pattern: &str) {
        self.add(pattern, Target::Ignored);
    }

    /// `PATTERN`, or `NAME=PATTERN`.
    pub fn group(&mut self, group: &str) {
        match group.split_once('=') {
            Some((name, pattern)) => self.add(pattern, Target::Named(tidy_name(name))),
            None => self.add(group, Target::Pattern),
        }
    }

    /// Reads a table with the columns `event` and `step`. An event with no step is ignored.
    pub fn map(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let columns = |header: &Header| {
            let event = header.column(&["event", "activity", "pattern", "path", "log", "from"])?;
            Some((event, header.column(&["step", "id", "text", "model", "to"])?))
        };
        let read = sheet::read(path, columns, |&(event, step), row| {
            let event = tidy_name(row.text(event)?);
            let step = tidy_name(row.text(step)?);
            match self.exact.get(&event) {
                _ if event.is_empty() => return Err(row.error("it names no event")),
                Some(Target::Named(known)) if *known != step => {
                    return Err(row.error(format!("`{event}` stands for `{known}` already")));
                }
                _ if step.is_empty() => self.ignore(&event),
                _ => {
                    self.steps.push((step.clone(), row.number));
                    self.add(&event, Target::Named(step));
                }
            }
            Ok(())
        });
        read.map_err(|cause: SheetError| {
            files::unreadable(path, cause).help("a mapping is a table with the headings `event` and `step`")
        })
    }

    fn add(&mut self, pattern: &str, target: Target) {
        let pattern = tidy_name(pattern);
        if pattern.contains('*') {
            self.patterns.push((pattern, target));
        } else {
            self.exact.entry(pattern).or_insert(target);
        }
    }

    /// An event's name from now on, unless it is ignored. A pattern for a path fits it under any method.
    pub fn apply(&self, name: String) -> Option<String> {
        // The name is tried whole, and then without its method.
        let forms = [("", name.as_str()), split_method(&name)];
        for (method, text) in forms {
            if let Some(target) = self.exact.get(text) {
                return target.name(method, text);
            }
        }
        for (pattern, target) in &self.patterns {
            let parts: Vec<_> = pattern.split('*').collect();
            if let Some((method, _)) = forms.iter().find(|(_, text)| gaps(&parts, text).is_some()) {
                return target.name(method, pattern);
            }
        }
        Some(name)
    }
}

impl Target {
    fn name(&self, method: &str, pattern: &str) -> Option<String> {
        match self {
            Target::Named(name) => Some(name.clone()),
            Target::Pattern => Some(format!("{method}{pattern}")),
            Target::Ignored => None,
        }
    }
}

/// `GET /books` as `GET ` and `/books`. Any other name has no method.
fn split_method(name: &str) -> (&str, &str) {
    match name.split_once(" /") {
        Some((method, _)) if method.bytes().all(|byte| byte.is_ascii_uppercase()) => name.split_at(method.len() + 1),
        _ => ("", name),
    }
}

/// If `text` is two or more `parts` in order with anything between them, gives what is between.
pub fn gaps<'t>(parts: &[impl AsRef<str>], text: &'t str) -> Option<Vec<&'t str>> {
    let [first, middle @ .., last] = parts else { return None };
    let mut rest = text.strip_prefix(first.as_ref())?.strip_suffix(last.as_ref())?;
    let mut found = Vec::new();
    for part in middle {
        let (gap, after) = rest.split_once(part.as_ref())?;
        found.push(gap);
        rest = after;
    }
    found.push(rest);
    Some(found)
}
