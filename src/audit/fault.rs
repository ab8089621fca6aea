//! What is wrong with one file of an archive.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// As the archive names it.
    pub file: String,
    pub kind: FaultKind,
    /// What follows the file's name in a sentence.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Changed,
    Missing,
    Added,
    /// It has its hash, and does not agree with the other files.
    Inconsistent,
}

impl Fault {
    pub fn new(file: impl Into<String>, kind: FaultKind, reason: impl Into<String>) -> Fault {
        Fault { file: file.into(), kind, reason: reason.into() }
    }

    pub fn inconsistent(file: impl Into<String>, reason: impl Into<String>) -> Fault {
        Fault::new(file, FaultKind::Inconsistent, reason)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.file, self.reason)
    }
}
