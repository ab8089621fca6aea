//! Reads JUnit XML as its producers write it. Suites may nest, and a retry that passes hides nothing.
//!
//! The format has no mark for a pass: a case that says nothing has passed. Runners also say nothing of a case that they
//! retried or never ran, so a report is believed only where it is consistent.

mod case;
mod report;
mod stream;
mod summary;
mod totals;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use quick_xml::events::BytesStart;
use stream::XmlStream;
use summary::Summary;
use totals::Cases;

use super::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::files;

/// Enters the verdicts of these reports. A summary among them is held against the reports of its folder.
pub(super) fn read(paths: &[PathBuf], result_set: &mut ResultSet) -> Result<(), Diagnostic> {
    let mut folders = BTreeMap::<PathBuf, Folder>::new();
    for path in paths {
        let mut xml = XmlStream::open(path)?;
        let root = xml.root()?;
        let absolute = std::path::absolute(path).map_err(|error| xml.damaged(files::explain(&error)))?;
        let folder = folders.entry(absolute.parent().unwrap_or(&absolute).into()).or_default();
        folder.add(&mut xml, &root, result_set)?;
    }
    for folder in folders.values() {
        summary::check(&folder.summaries, &folder.cases)?;
    }
    Ok(())
}

/// Enters the verdicts of one report that is in memory, as if it were alone in its folder.
#[cfg(feature = "internals")]
pub fn read_bytes(bytes: &[u8], file: &str, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
    let mut xml = XmlStream::new(file.into(), Box::new(std::io::Cursor::new(bytes.to_vec())));
    let root = xml.root()?;
    let mut folder = Folder::default();
    folder.add(&mut xml, &root, result_set)?;
    summary::check(&folder.summaries, &folder.cases)
}

#[derive(Default)]
struct Folder {
    /// Those of all its reports.
    cases: Cases,
    summaries: Vec<Summary>,
}

impl Folder {
    /// Reads a file whose root has just opened.
    fn add(&mut self, xml: &mut XmlStream, root: &BytesStart, result_set: &mut ResultSet) -> Result<(), Diagnostic> {
        match root.local_name().as_ref() {
            name if report::is_root(name) => self.cases.add(&report::read(xml, root, result_set)?),
            name if summary::is_root(name) => self.summaries.push(Summary::read(xml, root, result_set)?),
            name => return Err(xml.damaged(format!("its root is <{name}>, not <testsuite>"))),
        }
        Ok(())
    }
}

/// Whether a file is XML of another kind, such as a build tool leaves among its reports. A damaged file is not.
pub(super) fn is_foreign(path: &Path) -> bool {
    let Ok(root) = XmlStream::open(path).and_then(|mut xml| xml.root()) else { return false };
    !report::is_root(root.local_name().as_ref()) && !summary::is_root(root.local_name().as_ref())
}
