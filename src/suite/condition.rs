//! What a conditional sample was drawn from, and how its tests bear on the uses that were not drawn.

use serde::{Deserialize, Serialize};

use crate::base::display::{list, shell_word};
use crate::stats::Probability;
use crate::syntax::Severity;

/// θ ≤ `lost` + `drawn`·U(k, n). Both are parts of all uses or, with `through`, of those that pass through it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleCondition {
    /// Every test has a step this severe or worse, and θ is then the chance that a use fails at such a step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// The places of known faults, each with its kind. No test meets one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<String>,
    /// The part that the tests are drawn from, rounded up.
    pub drawn: f64,
    /// The part that would be drawn from but for a known fault, rounded up. It counts as failing.
    pub lost: f64,
}

/// No mass is rounded up by more than this part of itself.
const MOST_ROUNDING: f64 = 1e-5;

impl SampleCondition {
    /// The bound on θ that follows from one on the chance that a drawn use does not pass.
    pub fn upper_bound(&self, in_sample: f64) -> f64 {
        (self.lost + self.drawn * in_sample).next_up().min(1.0)
    }

    /// Likewise from below. A use that meets a known fault need not fail, so it refutes nothing.
    pub fn lower_bound(&self, in_sample: f64) -> f64 {
        self.drawn * (1.0 - MOST_ROUNDING) * in_sample
    }

    /// What the tests must show of the uses that they are drawn from, for the claim to have this reliability.
    pub fn sample_target(&self, reliability: &Probability) -> SampleTarget {
        if self.lost == 0.0 && self.drawn == 1.0 {
            return SampleTarget::Reliability(reliability.clone());
        }
        let theta = (reliability.complement().value().next_down() - self.lost) / self.drawn;
        match Probability::at_most(theta * (1.0 - 1e-15), 12) {
            Some(theta) => SampleTarget::Reliability(theta.complement()),
            None if theta >= 1.0 => SampleTarget::Met,
            None => SampleTarget::Missed,
        }
    }

    /// Masses that leave some use out would give a bound that is too good.
    pub fn is_sound(&self) -> bool {
        let are_parts = self.drawn > 0.0 && self.drawn <= 1.0 && (0.0..=1.0).contains(&self.lost);
        let leaves_out = self.severity.is_none() && self.drawn + self.lost < 1.0 - 1e-12;
        are_parts && !leaves_out && (self.severity.is_some() || !self.known.is_empty())
    }

    /// Which uses are drawn: `with a critical step, without partition large`.
    pub fn describe(&self) -> String {
        let with = self.severity.map(|severity| format!("with {}", severe_step(severity)));
        let without = (!self.known.is_empty()).then(|| format!("without {}", list(&self.known, "or")));
        Vec::from_iter(with.into_iter().chain(without)).join(", ")
    }

    /// The options that draw such a sample, as a shell would take them.
    pub fn options(&self) -> Vec<String> {
        let severity = self.severity.map(|severity| format!("--severity {}", severity.name()));
        severity.into_iter().chain(self.known.iter().map(|name| format!("--known {}", shell_word(name)))).collect()
    }

    /// What a figure that rests on it is printed with.
    pub fn statements(&self) -> Vec<&'static str> {
        let mut statements = Vec::new();
        if self.severity.is_some() {
            statements.push("the model marks every step whose failure is that bad");
            statements.push("a failure at another step brings no use to a marked step that it would not have reached");
        }
        if !self.known.is_empty() {
            statements.push("real uses meet the known faults no more often than the weights say");
        }
        statements
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SampleTarget {
    Reliability(Probability),
    /// The claim holds even if every use that can be drawn fails.
    Met,
    /// The known faults alone miss it.
    Missed,
}

/// A step of this severity or worse, with its article.
pub fn severe_step(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "a critical step",
        Severity::Major => "a major or critical step",
        Severity::Minor => "a minor, major or critical step",
    }
}
