//! Results as UTP test logs: each is a behaviour with a verdict, applied to the test case of the same id.

use std::path::Path;

use super::document::Document;
use super::stereotypes::UTP;
use crate::emit::{EmitError, Output};
use crate::overwrite::{Overwrite, Successor};
use crate::suite::Header;

/// Writes a model of test logs, and its profile beside it. Gives notes for the user.
///
/// A result is a test's id, its verdict (`pass`, `inconclusive`, `fail` or `error`) and a message, which may be empty.
pub fn utp_log(
    header: &Header,
    build: Option<&str>,
    results: impl Iterator<Item = (String, &'static str, String)>,
    path: &Path,
    overwrite: Overwrite,
) -> Result<Vec<String>, EmitError> {
    let mut document = Document::open(header, "test logs", Output::file(path, overwrite, Successor::Other)?, &[&UTP])?;
    document.parts.begin_context(header);
    let mut tests = 0;
    for (test, verdict, message) in results {
        tests += 1;
        let parts = &mut document.parts;
        let case = format!("t{tests}.case");
        let log = format!("t{tests}.log");
        parts.body.element("ownedOperation", "Operation", &case, &test, &[]);
        parts.body.element("ownedBehavior", "OpaqueBehavior", &log, &format!("{test} log"), &[]);
        let mut tags = vec![("verdict", verdict)];
        if !message.is_empty() {
            tags.push(("verdictReason", &message));
        }
        if let Some(build) = build {
            tags.push(("sutVersion", build));
        }
        parts.apply("utp:TestCase", "Operation", &case, &[]);
        parts.apply("utp:TestLog", "Behavior", &log, &tags);
        parts.depend("utp:TestLogApplication", &format!("log of {test}"), &log, &case);
        document.flush()?;
    }
    document.finish(tests)
}
