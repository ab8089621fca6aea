//! Reads JUnit XML as its producers write it. Suites may nest, and a retry that passes hides nothing.
//!
//! The format has no mark for a pass: a case that says nothing has passed. Runners also say nothing of a case that they
//! retried or never ran, so a report is believed only where it is consistent.

mod case;
mod report;
mod summary;
mod totals;

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use quick_xml::events::{BytesStart, Event};
use regex_lite::Regex;
use summary::Summary;
use totals::Cases;

use super::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::{files, xml};

/// A name that must be an identifier has an underscore for the dash.
static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)T(\d{6,})[-_]([0-9a-f]{6})").expect("the pattern is valid"));

/// The ids of tests in a text, as they are written in a suite.
pub fn ids(text: &str) -> Vec<String> {
    let mut ids: Vec<String> =
        ID.captures_iter(text).map(|found| format!("T{}-{}", &found[1], found[2].to_ascii_lowercase())).collect();
    ids.dedup();
    ids
}

/// Enters the verdicts of these reports. A summary among them is held against the reports of its folder.
pub fn read(paths: &[PathBuf], result_set: &mut ResultSet) -> Result<(), Diagnostic> {
    let mut folders = BTreeMap::<PathBuf, (Cases, Vec<Summary>)>::new();
    for path in paths {
        let mut xml = Xml::open(path)?;
        let root = xml.root()?;
        let whole = std::path::absolute(path).map_err(|error| xml.damaged(files::explain(&error)))?;
        let (cases, summaries) = folders.entry(whole.parent().unwrap_or(&whole).into()).or_default();
        match root.local_name().as_ref() {
            name if report::is_root(name) => cases.add(&report::read(&mut xml, &root, result_set)?),
            name if summary::is_root(name) => summaries.push(Summary::read(&mut xml, &root, result_set)?),
            name => return Err(xml.damaged(format!("its root is <{name}>, not <testsuite>"))),
        }
    }
    for (cases, summaries) in folders.values() {
        summary::check(summaries, cases)?;
    }
    Ok(())
}

/// Whether a file is XML of another kind, such as a build tool leaves among its reports. A damaged file is not.
pub fn is_foreign(path: &Path) -> bool {
    let Ok(root) = Xml::open(path).and_then(|mut xml| xml.root()) else { return false };
    !report::is_root(root.local_name().as_ref()) && !summary::is_root(root.local_name().as_ref())
}

/// A file that is read one event at a time.
struct Xml {
    file: String,
    reader: quick_xml::Reader<Box<dyn BufRead>>,
}

impl Xml {
    fn open(path: &Path) -> Result<Xml, Diagnostic> {
        let file = path.display().to_string();
        let input = files::open_text(path)
            .map_err(|error| Diagnostic::general(format!("cannot read `{file}`: {}", files::explain(&error))))?;
        let mut reader = quick_xml::Reader::from_reader(Box::new(input) as Box<dyn BufRead>);
        reader.config_mut().expand_empty_elements = true;
        Ok(Xml { file, reader })
    }

    fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Event<'b>, Diagnostic> {
        buffer.clear();
        let event = self.reader.read_event_into(buffer);
        event
            .map_err(|error| self.damaged(format!("at byte {}, {}", self.reader.error_position(), xml::explain(error))))
    }

    fn root(&mut self) -> Result<BytesStart<'static>, Diagnostic> {
        let mut buffer = Vec::new();
        loop {
            match self.next(&mut buffer)? {
                Event::Start(element) => return Ok(element.into_owned()),
                // A runner that crashes leaves an empty file.
                Event::Eof => return Err(self.cut_off()),
                _ => {}
            }
        }
    }

    /// It is empty if the element has none of this name.
    fn attribute(&self, element: &BytesStart, name: &str) -> Result<String, Diagnostic> {
        match element.try_get_attribute(name).map_err(|error| self.damaged(error))? {
            Some(found) => self.unescape(&found.value),
            None => Ok(String::new()),
        }
    }

    fn unescape(&self, value: &str) -> Result<String, Diagnostic> {
        quick_xml::escape::unescape(value).map(String::from).map_err(|error| self.damaged(error))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::general(format!("cannot read `{}` as JUnit XML: {cause}", self.file))
    }

    fn cut_off(&self) -> Diagnostic {
        self.damaged("it is cut off")
    }
}
