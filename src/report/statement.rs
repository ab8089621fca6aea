//! What a claim says, in the same words for a plan and for an assessment.

use crate::base::display::{list, percent, time_span};
use crate::stats::FieldTime;
use crate::suite::{SampleCondition, severe_step};

/// What a claim is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Such as `uses`, or `uses that pass through requirement P-3`.
    pub uses: &'a str,
    pub condition: Option<&'a SampleCondition>,
}

impl Subject<'_> {
    fn step(self) -> Option<&'static str> {
        self.condition?.severity.map(severe_step)
    }

    /// `part` is such as `at least 99%`.
    pub fn succeed(self, part: &str) -> String {
        match self.step() {
            Some(step) => format!("{part} of {} have no failure at {step}", self.uses),
            None => format!("{part} of {} succeed", self.uses),
        }
    }

    /// `time` is such as `at least 1,000h`.
    pub fn mtbf(self, time: &str) -> String {
        match self.step() {
            Some(step) => format!("the mean time between uses that fail at {step} is {time}"),
            None => format!("the mean time between failing uses is {time}"),
        }
    }

    /// Which uses are tested, and what stands for the others.
    pub fn basis(self) -> Vec<String> {
        let Some(SampleCondition { known, drawn, lost, .. }) = self.condition else { return vec![] };
        let uses = self.uses;
        let faults = format!("a known fault ({})", list(known, "or"));
        let Some(step) = self.step() else {
            return vec![
                format!("The {} of {uses} that meet {faults} all count as failing.", percent(*lost)),
                "The tests are drawn from the others.".into(),
            ];
        };
        let mut sentences =
            vec![format!("The tests are drawn from the {} of {uses} that have {step}", percent(*drawn))];
        if known.is_empty() {
            sentences[0] += ".";
        } else {
            sentences[0] += " and meet no known fault.";
            sentences.push(format!("The {} that have one and meet {faults} all count as failing.", percent(*lost)));
        }
        sentences.push("A test counts against the claim wherever it fails. Nothing is claimed of other steps.".into());
        sentences
    }
}

/// How uses become hours.
pub fn in_hours(time: FieldTime) -> String {
    format!(
        "A use stands for {} in the field on average. No time of a failing use is counted, since it may end at once.",
        time_span(time.mean)
    )
}

pub fn assuming(statements: &[&str]) -> String {
    format!("It assumes that {}.", list(statements, "and that"))
}
