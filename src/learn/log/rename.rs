//! Other names for events: a mapping file, groups of paths, and events to ignore. A `*` stands for any text.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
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
            let event = header.column(&["event", "activity", "pattern", "path", "log", "from"]);
            event.zip(header.column(&["step", "id", "text", "model", "to"]))
        };
        let read = sheet::read(path, columns, |&(event, step), row| {
            let (event, step) = (tidy_name(row.text(event)?), tidy_name(row.text(step)?));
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
            Diagnostic::general(format!("cannot read `{}`: {cause}", path.display()))
                .help("a mapping is a table with the headings `event` and `step`")
        })
    }

    fn add(&mut self, pattern: &str, target: Target) {
        match tidy_name(pattern) {
            pattern if pattern.contains('*') => self.patterns.push((pattern, target)),
            name => drop(self.exact.entry(name).or_insert(target)),
        }
    }

    /// An event's name from now on, unless it is ignored. A pattern for a path fits it under any method.
    pub fn apply(&self, name: String) -> Option<String> {
        let path = name.split_once(" /").filter(|(method, _)| method.bytes().all(|byte| byte.is_ascii_uppercase()));
        let (method, path) = name.split_at(path.map_or(0, |(method, _)| method.len() + 1));
        let forms = [("", name.as_str()), (method, path)];
        let exact = forms.iter().find_map(|&(method, text)| Some((method, text, self.exact.get(text)?)));
        let found = exact.or_else(|| {
            self.patterns.iter().find_map(|(pattern, target)| {
                let parts: Vec<_> = pattern.split('*').collect();
                let (method, _) = forms.iter().find(|(_, text)| gaps(&parts, text).is_some())?;
                Some((*method, pattern.as_str(), target))
            })
        });
        match found {
            None => Some(name),
            Some((_, _, Target::Named(name))) => Some(name.clone()),
            Some((method, pattern, Target::Pattern)) => Some(format!("{method}{pattern}")),
            Some((_, _, Target::Ignored)) => None,
        }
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
