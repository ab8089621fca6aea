//! The stored results of a live run: a header, and then a line for each test as it finishes.
//!
//! There is no trailer, since a run may be killed. The plan in the header tells what is missing. While a run is under
//! way, a line also tells of each test that it starts, so that one which never finishes is not forgotten.

use std::collections::BTreeSet;
use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::jsonl::Lines;
use super::{Choice, Header, Meta, Resumed, Severity, SuiteError};

/// The value of [`RunHeader::format`].
pub const RESULTS_FORMAT: &str = "usecast-results";
/// The newest format version of results. A reader of version 1 would pass over the earlier attempts.
pub const RESULTS_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunHeader {
    pub format: String,
    pub version: u32,
    pub tool: String,
    /// When the run began, as RFC 3339.
    pub date: String,
    /// What was tested. Results of different builds are never pooled.
    pub build: Option<String>,
    #[serde(default, skip_serializing_if = "Meta::is_empty")]
    pub meta: Meta,
    /// The seconds that the adapter had for each answer, if the run was given a `--timeout`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// How often a test was tried again after a rig fault, if the run was given `--retries`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retries: Option<u8>,
    /// The runs whose results this one replaced, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<Attempt>,
    /// The tests that were to be run.
    pub suite: Header,
}

/// What is kept of a run whose results were replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub date: String,
    pub build: Option<String>,
    pub seed: String,
    pub digest: String,
    /// Those that it started.
    pub tests: u64,
    pub not_passed: u64,
    /// Whether the system's own choices were far from the model's weights.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub chose_otherwise: bool,
}

impl Attempt {
    /// Whether a later run, of this build, may be of the same one. It takes a name to say that it is not.
    pub fn may_be_of(&self, build: Option<&str>) -> bool {
        build.is_none() || build == self.build.as_deref()
    }
}

/// The line that is written before a test begins.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Started {
    pub started: String,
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
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
            Self::Error => "error",
        }
    }

    /// The verdict of a test that has had both: the worse, except that an error does not hide a failure.
    pub fn combine(self, other: Verdict) -> Verdict {
        if self == Self::Fail || other == Self::Fail { Self::Fail } else { self.max(other) }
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
    /// For a test that failed at a known step: the requirements which that step shows in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blamed: Option<Vec<String>>,
    /// For a test that failed: the worst among the steps that were allowed there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The adapter's reason for each time that it could not start the test.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rig_faults: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    /// One for each step with `eventually` that went right.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
    /// For a test that did not pass: the kind of wrong answer, without the values that vary from test to test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// For a test that did not pass: why, and its steps with their data.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<String>,
}

/// How long a step with `eventually` took to come right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub step: u32,
    pub seconds: f64,
    /// The seconds that it could have taken.
    pub allowed: f64,
    /// It is 1 if the first answer was right.
    pub asked: u32,
}

/// Reads results one test at a time.
pub struct Records<R> {
    lines: Lines<R>,
    /// The tests that were started, and have no result yet.
    unfinished: BTreeSet<String>,
    /// Each time so far that the run went on in other circumstances.
    pub resumed: Vec<Resumed>,
}

impl<R: BufRead> Records<R> {
    pub fn open(input: R) -> Result<(RunHeader, Self), SuiteError> {
        let mut lines = Lines::new(input);
        let header = lines.header(RESULTS_FORMAT, RESULTS_VERSION, SuiteError::NotResults)?;
        Ok((header, Records { lines, unfinished: BTreeSet::new(), resumed: Vec::new() }))
    }

    /// The tests that finished and then, as errors, those that did not.
    pub fn next_record(&mut self) -> Result<Option<Record>, SuiteError> {
        Ok(self.next_finished()?.or_else(|| self.next_unfinished()))
    }

    /// A last line that is cut off is no result, and its test is one that did not finish.
    pub fn next_finished(&mut self) -> Result<Option<Record>, SuiteError> {
        while self.lines.advance()? {
            let damage = match self.lines.parse::<Record>() {
                Ok(record) => {
                    self.unfinished.remove(&record.id);
                    return Ok(Some(record));
                }
                Err(damage) => damage,
            };
            if let Ok(Started { started }) = self.lines.parse() {
                self.unfinished.insert(started);
            } else if let Ok(resumed) = self.lines.parse() {
                self.resumed.push(resumed);
            } else if self.lines.is_whole() {
                return Err(damage);
            } else {
                if let Some(id) = self.lines.first_text("id") {
                    self.unfinished.insert(id);
                }
                break;
            }
        }
        Ok(None)
    }

    /// A test that the lines so far have started, and have given no result.
    pub fn next_unfinished(&mut self) -> Option<Record> {
        let id = self.unfinished.pop_first()?;
        let message = "it was started, and its run was killed or its result cut off".into();
        Some(Record { id, verdict: Verdict::Error, message, ..Record::default() })
    }
}
