//! What a suite says before its first test: where its tests come from, and what they are to show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Catalog, ProductLine, SampleCondition, SampleTarget};
use crate::chain::StepChain;
use crate::stats::{self, FieldTime, Probability};

/// What every claim in hours assumes.
pub const AS_LONG_AS_MODELLED: &str = "steps take as long in the field as the model says";

/// The value of [`Header::format`].
pub const FORMAT: &str = "usecast-suite";
/// The newest format version. A reader of version 1 would pass over formulas, tolerances and waits.
pub const VERSION: u32 = 2;
/// The version of a suite that has nothing newer, so that older readers can go on reading it.
pub const PLAIN_VERSION: u32 = 1;

/// The value of [`Header::tool`].
pub const TOOL: &str = concat!("usecast ", env!("CARGO_PKG_VERSION"));

/// The first line of a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    /// The program that wrote it, with its version.
    pub tool: String,
    pub strategy: Strategy,
    /// Decimal text, since JSON readers round 64-bit numbers.
    pub seed: String,
    /// What every test's id ends in.
    pub tag: String,
    pub model: Origin,
    /// The requirement, use case, state or step that every test passes through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<Through>,
    /// It comes with the strategy `conditional`, and with no other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<SampleCondition>,
    /// Of all uses, whichever are drawn. A claim in hours needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<FieldTime>,
    /// Fixed before any test runs. Only a suite that can support a claim has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// With a stratified plan, which is then the plan of the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strata: Option<Strata>,
    /// Whether the system has choices of its own, which a saved script cannot follow.
    #[serde(default)]
    pub own_choices: bool,
    /// Only a suite whose tests keep their variation points has one. No such test can be run as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<ProductLine>,
    #[serde(flatten)]
    pub catalog: Catalog,
    /// It lets `assess` weigh steps by their usage. A large one is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chain: Option<StepChain>,
}

impl Header {
    /// The reliability and the confidence that the plan's tests must show of the uses that they are drawn from.
    pub fn sample_target(&self) -> Option<(Probability, Probability)> {
        let (reliability, confidence) = self.plan.as_ref()?.target()?;
        match self.condition.as_ref().map(|condition| condition.sample_target(&reliability)) {
            None => Some((reliability, confidence)),
            Some(SampleTarget::Reliability(in_sample)) => Some((in_sample, confidence)),
            Some(SampleTarget::Met | SampleTarget::Missed) => None,
        }
    }

    /// What its claim assumes beyond what every claim does. A claim `in_hours` assumes more.
    pub fn statements(&self, in_hours: bool, system_chooses: bool) -> Vec<&'static str> {
        let mut statements = Vec::from(self.strata.as_ref().map_or(&[][..], |strata| strata.assumes.statements()));
        statements.extend(self.condition.iter().flat_map(SampleCondition::statements));
        if in_hours {
            statements.push(AS_LONG_AS_MODELLED);
            if self.own_choices || system_chooses {
                statements.push("the system's own choices, on which that time rests, come as often as the weights say");
            }
            if self.condition.as_ref().is_some_and(|condition| condition.severity.is_some()) {
                statements.push("a use that fails only at other steps still lasts its whole time");
            }
        }
        statements
    }
}

/// How the tests were chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    Random,
    /// Random uses that meet a [`SampleCondition`]. A reader that does not know this name refuses the file.
    Conditional,
    MostLikely,
    MostLikelyFlows,
    Cover,
    CoverSteps,
    CoverBranches,
    CoverRequirements,
    CoverPairs,
    CoverArcs,
    Stratified,
    /// Tests for a whole product line, or what they became for one product. They are no random sample.
    Family,
    /// The one test of a bug report. It is the beginning of a use, and has no probability.
    Replay,
}

impl Strategy {
    /// The name that the header stores, and that a tag hashes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Conditional => "conditional",
            Self::MostLikely => "most-likely",
            Self::MostLikelyFlows => "most-likely-flows",
            Self::Cover => "cover",
            Self::CoverSteps => "cover-steps",
            Self::CoverBranches => "cover-branches",
            Self::CoverRequirements => "cover-requirements",
            Self::CoverPairs => "cover-pairs",
            Self::CoverArcs => "cover-arcs",
            Self::Stratified => "stratified",
            Self::Family => "family",
            Self::Replay => "replay",
        }
    }
}

/// The model that the tests come from, and how it was bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub name: String,
    pub digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
}

/// The element that a suite is restricted to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Through {
    /// With its kind, such as `requirement P-3`.
    pub name: String,
    /// The chance that a use passes through it.
    pub probability: f64,
    /// Whether it is known that none of the system's own choices bears on passing through it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub steerable: bool,
    /// Only stored samples have it, where those choices do bear on it. They support no claim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fairness: Option<f64>,
}

/// The size of a random sample, and the claim that it is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// All the tests of all shards.
    pub tests: u64,
    /// The failures that the plan allows.
    pub failures: u64,
    /// Decimal text, as are all targets, so that no rounding moves them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reliability: Option<String>,
    /// The seconds between failing uses that are to be shown. `reliability` is then the one that shows them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mtbf: Option<f64>,
    pub confidence: String,
    /// Whether testing stops as soon as the claim is shown. `tests` and `failures` are then as far as it goes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sequential: bool,
}

impl Plan {
    /// Whether it was made to show a reliability.
    pub fn is_for_claim(&self) -> bool {
        self.reliability.is_some() || self.mtbf.is_some()
    }

    /// The reliability and the confidence, if it has both.
    pub fn target(&self) -> Option<(Probability, Probability)> {
        let reliability = self.reliability.as_ref()?.parse().ok()?;
        let confidence = self.confidence.parse().ok()?;
        Some((reliability, confidence))
    }
}

/// The first tests of a stratified suite are run for certain, and the others are drawn from the rest of all use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strata {
    pub assumes: Assumption,
    /// The part of all use that each of the first tests stands for.
    pub masses: Vec<f64>,
    /// The part that none of them does, rounded up.
    pub rest: f64,
}

impl Strata {
    /// θ ≤ d + (1 − m)·U(k, n), where the first tests that did not pass have the mass `lost`.
    pub fn upper_bound(&self, lost: f64, not_passed: u64, tests: u64, confidence: &Probability) -> f64 {
        let in_rest = stats::upper_bound(not_passed, tests, confidence.complement().value());
        // The lost mass is a sum of floats, so it is rounded up.
        (lost * (1.0 + 1e-12) + self.rest * in_rest).min(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Assumption {
    /// A test that passes once passes always
    Repeatable,
    /// That, and all values of a partition pass or fail alike
    UniformPartitions,
}

impl Assumption {
    pub fn name(self) -> &'static str {
        match self {
            Self::Repeatable => "repeatable",
            Self::UniformPartitions => "uniform-partitions",
        }
    }

    /// What a figure that rests on it is printed with.
    pub fn statements(self) -> &'static [&'static str] {
        const REPEATABLE: &str = "a test that passes once passes always: no failure is flaky (repeatable)";
        const UNIFORM: &str = "all values of a partition pass or fail alike (uniform-partitions)";
        match self {
            Self::Repeatable => &[REPEATABLE],
            Self::UniformPartitions => &[REPEATABLE, UNIFORM],
        }
    }
}

/// One part of a suite that was cut into `of` parts. `index` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub of: u64,
}
