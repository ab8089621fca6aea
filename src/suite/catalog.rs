//! The parts of a model that a suite's header lists, so that no reader of a suite needs the model.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Step, Workload};

/// Everything that a test may name, whether or not one of this suite does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalog {
    /// Those that the test plays: `Given` too if it has a step, and never `System`.
    pub actors: Vec<Actor>,
    pub requirements: Vec<Requirement>,
    pub use_cases: Vec<UseCase>,
    pub steps: Vec<StepKind>,
    pub pools: Vec<Pool>,
    pub defaults: Vec<DefaultRule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workloads: Vec<Workload>,
    /// The domain model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<Class>,
    /// A format must know them before its first test, to lay out its columns or apply a profile.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub step_fields: Vec<StepField>,
}

/// What only some models say of their steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepField {
    Lane,
    Interrupt,
    /// `takes` or `costs`.
    Time,
    Severity,
}

impl StepField {
    pub const ALL: [Self; 4] = [Self::Lane, Self::Interrupt, Self::Time, Self::Severity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lane => "lane",
            Self::Interrupt => "interrupt",
            Self::Time => "time",
            Self::Severity => "severity",
        }
    }

    pub fn is_in(self, step: &Step) -> bool {
        match self {
            Self::Lane => step.lane.is_some(),
            Self::Interrupt => step.interrupt.is_some(),
            Self::Time => step.cost().is_some(),
            Self::Severity => step.severity.is_some(),
        }
    }

    /// Those that one of these steps has.
    pub fn among<'s>(steps: &'s [Step<'s>]) -> impl Iterator<Item = Self> + use<'s> {
        Self::ALL.into_iter().filter(|field| steps.iter().any(|step| field.is_in(step)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    pub objects: Vec<String>,
    pub attributes: Vec<Attribute>,
    /// Whether its objects come and go. None of them exists at first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub collection: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: AttributeType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AttributeType {
    Bool,
    Whole,
    Alternatives(Vec<String>),
    Pool(String),
    /// To an object of this class, or to none.
    Link(String),
    Text,
    Number,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    pub name: String,
    /// The design class from `as`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub id: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UseCase {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Attribute>,
    /// Only a use case that starts by itself has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrupts: Option<Interrupt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interrupt {
    /// In the model's notation, such as `every 40h when running`.
    pub comes: String,
    pub priority: i64,
    /// The use cases of which one must be running, if it names any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub during: Vec<String>,
}

/// A step of the model, known by its use case, actor and text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepKind {
    pub use_case: String,
    pub actor: String,
    /// Placeholders are cut to `{name}`, and literal braces are doubled.
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    /// One for each placeholder, in order. A name may come twice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub name: String,
    pub partitions: Vec<Partition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    pub name: String,
    /// In the model's notation, such as `uniform(1, 99)`.
    pub values: String,
}

/// What a test does when the system says `text` unasked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DefaultRule {
    pub action: DefaultAction,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DefaultAction {
    Ignore,
    Inconclusive,
}

/// Finds a step's place in a catalog.
pub struct StepIndex<'c>(FxHashMap<StepKey<'c>, u32>);

#[derive(PartialEq, Eq)]
struct StepKey<'c> {
    text: &'c str,
    actor: &'c str,
    use_case: &'c str,
}

/// The actor is left out, since it rarely tells two steps apart.
impl Hash for StepKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.text.as_bytes());
        state.write(self.use_case.as_bytes());
    }
}

impl<'c> StepIndex<'c> {
    pub fn new(catalog: &'c Catalog) -> Self {
        let keys =
            catalog.steps.iter().map(|step| StepKey { text: &step.text, actor: &step.actor, use_case: &step.use_case });
        StepIndex(keys.zip(0..).collect())
    }

    pub fn of(&self, step: &Step) -> Option<u32> {
        self.0.get(&StepKey { text: &step.text, actor: &step.actor, use_case: &step.use_case }).copied()
    }
}
