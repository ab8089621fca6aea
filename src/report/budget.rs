//! What a budget of test time buys, in words.

use serde::Serialize;

use crate::base::display::{counted, percent, time_span, time_span_down};
use crate::stats::{Overrun, Probability, SAFE_CHANCE};

#[derive(Clone, Debug, Serialize)]
pub struct Budget {
    pub seconds: f64,
    /// The most tests whose expected time is within it.
    pub tests: u64,
    /// That of the plan's tests.
    pub chance_over: Overrun,
    /// The tests that the time of a test was estimated from, where it was not solved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_from: Option<u64>,
    /// The most tests that are proven to run over with a chance of 5% at most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_tests: Option<u64>,
    /// What those would show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_reliability: Option<Probability>,
    /// The seconds between failing uses that the plan's tests would show, where the budget alone has set them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtbf: Option<f64>,
}

impl Budget {
    pub fn buys(&self) -> String {
        let about = if self.estimated_from.is_some() { "about " } else { "" };
        format!("A budget of {} buys {about}{}.", time_span(self.seconds), counted(self.tests, "test"))
    }

    pub fn hours(&self) -> Option<String> {
        self.mtbf.map(|mtbf| format!("at least {}", time_span_down(mtbf)))
    }

    /// Whether the plan's tests fit.
    pub fn risk(&self, tests: u64) -> String {
        let tests = counted(tests, "test");
        let mut text = match self.chance_over {
            Overrun::Exact(0.0) => format!("Every test takes the same time, so the budget is enough for {tests}."),
            Overrun::Exact(_) => format!("Every test takes the same time, so the budget is not enough for {tests}."),
            Overrun::Estimate(chance) => {
                let chance = match chance {
                    ..0.01 => "under 1%".into(),
                    0.99.. => "over 99%".into(),
                    _ => format!("about {:.0}%", chance * 100.0),
                };
                let from = self.estimated_from.map(|sample| format!(" from the times of {}", counted(sample, "test")));
                format!(
                    "The chance of running over the budget with {tests} is {chance}. \
                    That is an estimate, by the normal approximation{}.",
                    from.unwrap_or_default()
                )
            }
        };
        if let Some(safe) = self.safe_tests.filter(|&safe| safe > 0) {
            text += &format!(" With {} it is proven to be {} at most", counted(safe, "test"), percent(SAFE_CHANCE));
            text += &self.safe_reliability.as_ref().map_or(".".into(), |shown| format!("; those would show {shown}."));
        }
        if self.chance_over != Overrun::Exact(0.0) {
            text += " A planned test that is not run counts against the claim.";
        }
        text
    }
}
