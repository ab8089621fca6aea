//! The stored results of a live run: a header, and then a line for each test as it finishes.
//!
//! There is no trailer, since a run may be killed. The plan in the header tells what is missing.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::jsonl::Lines;
use super::{Header, SuiteError};

/// The value of [`RunHeader::format`].
pub const RESULTS_FORMAT: &str = "usecast-results";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunHeader {
    pub format: String,
    pub version: u32,
    pub tool: String,
    /// When the run began, as RFC 3339.
    pub date: String,
    /// What was tested. Results of different builds are never pooled.
    pub build: Option<String>,
    /// The tests that were to be run.
    pub suite: Header,
}

/// From best to worst, as in the UML Testing Profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Inconclusive,
    Fail,
    #[default]
    Error,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["pass", "inconclusive", "fail", "error"][self as usize]
    }
}

/// What became of one test. A step is its index in the header's list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The steps that went right.
    #[serde(default)]
    pub steps: Vec<u32>,
    /// The step at which it stopped. There is none if that was before the first or after the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<u32>,
    /// The use cases that the whole use runs, unless the system's choices left that open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub use_cases: Option<Vec<String>>,
    /// Those that its steps bear witness to, as far as it came.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    /// For a test that did not pass: why, and its steps with their data.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
}

/// One of the system's own choices: for each way, how often the model expects it and how often it came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub options: Vec<String>,
    pub expected: Vec<f64>,
    pub observed: Vec<u64>,
}

impl Choice {
    /// Adds its counts to those of the same choice in a list.
    pub fn add_to(self, all: &mut Vec<Choice>) {
        match all.iter_mut().find(|known| known.options == self.options) {
            Some(known) => {
                known.expected.iter_mut().zip(self.expected).for_each(|(sum, more)| *sum += more);
                known.observed.iter_mut().zip(self.observed).for_each(|(sum, more)| *sum = sum.saturating_add(more));
            }
            None => all.push(self),
        }
    }
}

/// Reads results one test at a time.
pub struct Records<R>(Lines<R>);

impl<R: BufRead> Records<R> {
    pub fn open(input: R) -> Result<(RunHeader, Self), SuiteError> {
        let mut lines = Lines::new(input);
        Ok((lines.header(RESULTS_FORMAT)?, Records(lines)))
    }

    /// A last line that a killed run left unfinished is no result.
    pub fn next_record(&mut self) -> Result<Option<Record>, SuiteError> {
        match self.0.advance()?.then(|| self.0.parse()) {
            Some(Err(_)) if !self.0.is_whole() => Ok(None),
            read => read.transpose(),
        }
    }
}
