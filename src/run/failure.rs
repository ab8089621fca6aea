//! A test that did not pass, with all that a report on it needs. It can be kept, and sent to another process.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::cause::{Contrast, without_values};
use super::player::Played;
use crate::machine::Label;
use crate::suite::{Attachment, Catalog, Record, Step, StepIndex, Test, Verdict};

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub record: Record,
    /// There is none unless the judge found an answer wrong.
    pub contrast: Option<Contrast>,
    /// Those that its steps drew from or showed, each as `pool/name`. A record alone does not tell them.
    pub partitions: Option<BTreeSet<String>>,
    /// How long it took.
    #[serde(skip)]
    pub seconds: f64,
    /// It goes on to the end of the exchange that failed, so a system that is mended passes it.
    pub test: Option<Test<'static>>,
    pub attachments: Vec<Attachment>,
    /// The actors' steps, where it was drawn in this process.
    #[serde(skip)]
    pub(super) stimuli: Option<Vec<(Label, Step<'static>)>>,
}

/// What the tests with one fault have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub verdict: Verdict,
    /// The step at which they stopped or, if at none, the one before.
    pub step: Option<u32>,
    pub is_after: bool,
    pub what: String,
}

impl Cause {
    pub fn of(record: &Record) -> Cause {
        Cause {
            verdict: record.verdict,
            step: record.at.or(record.steps.last().copied()),
            is_after: record.at.is_none(),
            what: record.cause.clone().unwrap_or_else(|| without_values(&record.message, &[])),
        }
    }
}

impl Failure {
    /// There is none of a test that passed.
    pub fn of(played: &Played, catalog: &Catalog) -> Option<Failure> {
        if played.record.verdict == Verdict::Pass {
            return None;
        }
        let steps = || played.steps.iter().chain(&played.at);
        let stimuli = played.labels.iter().zip(steps()).filter(|(_, step)| !step.is_observation());
        Some(Failure {
            record: played.record.clone(),
            contrast: played.contrast.clone(),
            partitions: Some(partitions(steps(), catalog)),
            seconds: played.seconds,
            test: played.replay.as_ref().and_then(owned),
            attachments: played.attachments.clone(),
            stimuli: stimuli.map(|(label, step)| Some((label.clone(), owned(step)?))).collect(),
        })
    }

    /// The steps that it took, and the one at which it stopped.
    pub fn steps(&self) -> usize {
        self.record.steps.len() + usize::from(self.record.at.is_some())
    }
}

/// One of which nothing more is known.
impl From<Record> for Failure {
    fn from(record: Record) -> Failure {
        Failure {
            record,
            contrast: None,
            partitions: None,
            seconds: 0.0,
            test: None,
            attachments: vec![],
            stimuli: None,
        }
    }
}

/// A copy that borrows no text from the model.
fn owned<T: serde::de::DeserializeOwned>(borrowed: &impl Serialize) -> Option<T> {
    serde_json::to_value(borrowed).and_then(serde_json::from_value).ok()
}

fn partitions<'s>(steps: impl Iterator<Item = &'s Step<'s>>, catalog: &Catalog) -> BTreeSet<String> {
    let index = StepIndex::new(catalog);
    let mut names = BTreeSet::new();
    for step in steps {
        let Some(kind) = index.of(step).map(|place| &catalog.steps[place as usize]) else { continue };
        for (arg, parameter) in step.args.iter().zip(&kind.parameters) {
            if let (Some(pool), Some(partition)) = (&parameter.pool, &arg.partition) {
                names.insert(format!("{pool}/{partition}"));
            }
        }
    }
    names
}
