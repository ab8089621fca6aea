//! What a claim says, in the same words for a plan and for an assessment.

use crate::assess::Mtbf;
use crate::base::display::{list, percent, percent_down, time_span, time_span_down};
use crate::stats::{FieldTime, Probability};
use crate::suite::{SampleCondition, severe_step};

/// What a claim is about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Such as `uses`, or `uses that pass through requirement P-3`.
    pub uses: &'a str,
    pub condition: Option<&'a SampleCondition>,
}

/// A claim's target and bound as they are printed: in hours, or as a part of the uses.
pub(super) struct Wording<'a> {
    subject: Subject<'a>,
    in_hours: bool,
    pub target: Option<String>,
    pub bound: Option<String>,
}

impl<'a> Wording<'a> {
    pub(super) fn new(
        subject: Subject<'a>,
        mtbf: Option<Mtbf>,
        target: Option<&Probability>,
        bound: Option<f64>,
    ) -> Self {
        let (target, bound) = match mtbf {
            Some(mtbf) => (Some(time_span_down(mtbf.target)), mtbf.lower_bound.map(time_span_down)),
            None => (target.map(ToString::to_string), bound.map(|bound| percent_down(bound, 3))),
        };
        Wording { subject, in_hours: mtbf.is_some(), target, bound }
    }

    pub(super) fn says(&self, figure: &str) -> String {
        if self.in_hours { self.subject.mtbf(figure) } else { self.subject.succeed(figure) }
    }
}

impl Subject<'_> {
    pub const ALL: Subject<'static> = Subject { uses: "uses", condition: None };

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

    /// How uses become hours.
    pub fn in_hours(self, time: FieldTime) -> String {
        let failing = self.step().map_or("failing use".into(), |step| format!("use that fails at {step}"));
        format!(
            "A use stands for {} in the field on average. No time of a {failing} is counted, since it may end at once.",
            time_span(time.mean)
        )
    }
}

pub fn assuming(statements: &[&str]) -> String {
    // A statement may hold a comma or an "and" of its own.
    match statements {
        [first @ .., last] if !first.is_empty() => {
            format!("It assumes that {}; and that {last}.", first.join("; that "))
        }
        _ => format!("It assumes that {}.", statements.concat()),
    }
}
