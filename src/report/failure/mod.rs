//! The bug report on the tests that failed for one cause, and its files.
//!
//! It holds no path and no command of the user's. Those are put in when its page is written.

mod markdown;
mod page;

pub use page::{Commands, overview};
use serde::{Deserialize, Serialize};

use crate::base::fingerprint::fingerprint;
use crate::base::names::FreshNames;
use crate::run::{Cause, Failure};
use crate::sample::SetAside;
use crate::suite::{RunHeader, Severity, StepKind, Verdict};

/// The characters of a name that a file is called after.
const NAME: usize = 40;
/// No program runs what such a file holds when it is opened. Any other gets one more ending.
const ENDINGS: &str = "png jpg jpeg gif webp webm mp4 txt log json har zip sh";

#[derive(Serialize, Deserialize)]
pub struct FailureReport {
    /// What the names of its files begin with.
    pub stem: String,
    /// The model, the build, the seed and the date.
    pub run: String,
    pub step: Option<StepKind>,
    /// The model's file and line.
    pub place: Option<String>,
    pub severity: Option<Severity>,
    pub tests: u64,
    /// The first of them.
    pub ids: Vec<String>,
    /// Its saved test and the contents of its attachments are stored as files.
    pub example: Failure,
    pub trial: Trial,
    /// The partitions that these many of the tests have all met.
    pub partitions: (u64, std::collections::BTreeSet<String>),
    pub affected: Affected,
    /// There is none where the model or its chain was not at hand.
    pub set_aside: Option<SetAside>,
    pub has_own_choices: bool,
    /// Whether it was drawn from a model, and with which options.
    pub drawn_with: Option<String>,
    #[serde(skip)]
    pub saved: Option<Vec<u8>>,
}

/// What was tried on the system after the run.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Trial {
    /// Those of the test before it was shrunk.
    pub steps: usize,
    /// There are none if nothing was searched.
    pub tries: Option<usize>,
    pub is_cut_short: bool,
    /// If the saved test was played: its verdict, and whether it had the same cause.
    pub replayed: Option<(Verdict, bool)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Affected {
    /// All that have a result.
    pub tests: u64,
    /// Those that did not pass for another cause.
    pub others: u64,
    /// Only a random sample has one.
    pub measured: Option<Measured>,
    /// The part of all uses that take the step.
    pub reaching: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    /// The uses that were drawn from, unless that is all.
    pub among: Option<String>,
    /// At 95% confidence.
    pub interval: [f64; 2],
    /// Its upper end, if the other tests that did not pass hide the same fault.
    pub at_worst: f64,
    pub is_whole_plan: bool,
}

impl FailureReport {
    /// It is the same for a run that is resumed, and another for each shard and build, whose files may share a report.
    pub fn stem(cause: &Cause, run: &RunHeader) -> String {
        let step = cause.step.and_then(|step| run.suite.catalog.steps.get(step as usize));
        let text = step.map_or(String::new(), |step| step.text.to_ascii_lowercase());
        let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let words = if words.is_empty() { cause.verdict.name().into() } else { words.join("-") };
        let shard = run.suite.shard.map(|shard| (shard.index as usize, shard.of as usize));
        let which = (cause.verdict.name(), cause.step.map(|step| step as usize), cause.is_after, &cause.what);
        let hash = fingerprint(&(&run.suite.tag, &run.build, shard, which), 4);
        format!("{}-{hash}", words[..words.len().min(NAME)].trim_end_matches('-'))
    }

    pub fn cause(&self) -> Cause {
        Cause::of(&self.example.record)
    }

    pub fn page_name(&self) -> String {
        format!("{}.md", self.stem)
    }

    fn saved_name(&self) -> String {
        format!("{}.jsonl", self.stem)
    }

    /// Those of the attachments' files, in their order.
    fn attachment_names(&self) -> Vec<String> {
        let mut taken = FreshNames::compared_by(str::to_lowercase);
        let names = self.example.attachments.iter().map(|attachment| {
            let name = safe_name(&attachment.name);
            taken.fresh_with(&format!("{}-{name}", self.stem), |number| format!("{}-{number}-{name}", self.stem))
        });
        names.collect()
    }

    /// Takes out its files, the page first. What is left is for the index.
    pub fn take_files(&mut self, commands: &Commands) -> Vec<(String, Vec<u8>)> {
        let mut files = vec![(self.page_name(), page::page(self, commands).into_bytes())];
        files.extend(self.saved.take().map(|saved| (self.saved_name(), saved)));
        self.example.test = None;
        for (name, attachment) in self.attachment_names().into_iter().zip(&mut self.example.attachments) {
            files.push((name, std::mem::take(&mut attachment.content)));
        }
        files
    }

    /// Puts back those files that can be read. There is no report if its files could have another's names.
    pub fn with_files(mut self, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<FailureReport> {
        if self.stem.is_empty() || !self.stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return None;
        }
        self.saved = read(&self.saved_name());
        let mut names = self.attachment_names().into_iter();
        self.example.attachments.retain_mut(|attachment| {
            names.next().and_then(|name| read(&name)).map(|content| attachment.content = content).is_some()
        });
        Some(self)
    }
}

/// The end of a name from outside, as one that any system and any link can hold.
fn safe_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let plain: String =
        last.chars().map(|c| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' }).collect();
    let plain = &plain[plain.len().saturating_sub(NAME)..];
    let (base, ending) = plain.rsplit_once('.').unwrap_or((plain, ""));
    // Some servers act on any ending in a name, and not only on the last.
    if ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known)) {
        format!("{}.{}", base.replace('.', "_"), ending.to_ascii_lowercase())
    } else {
        format!("{}.txt", plain.replace('.', "_"))
    }
}
