//! What a suite for a whole product line holds beyond any other.

use serde::{Deserialize, Serialize};

use super::Reference;
pub use crate::family::Condition;

/// The product line, in the header of a suite whose tests keep their variation points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProductLine {
    /// How the tests were chosen, in words.
    pub selection: String,
    pub variations: Vec<VariationPoint>,
    pub rules: Vec<String>,
    /// The names of the named products.
    pub products: Vec<String>,
    pub variable: VariableParts,
    /// The model's lines, without comments or includes. A probability in a product may depend on any of them.
    pub source: Vec<String>,
    /// As they were given to `--set`.
    pub settings: Vec<String>,
    /// The values of each `column` in the source, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Column {
    /// As text, so that no digit of them changes.
    Numbers(Vec<String>),
    Texts(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariationPoint {
    pub name: String,
    pub least: usize,
    pub most: usize,
    pub variants: Vec<String>,
}

/// The entries of the catalog that only some products have, each by its place in its list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VariableParts {
    pub actors: Vec<(usize, Condition)>,
    pub requirements: Vec<(usize, Condition)>,
    pub use_cases: Vec<(usize, Condition)>,
    pub steps: Vec<(usize, Condition)>,
    pub pools: Vec<(usize, Condition)>,
}

/// How a family test varies. Its `steps` are those of all operands, in the order of `parts`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variability {
    /// The product that it was drawn from. The test's probability is that of its `drawn` operands there.
    pub drawn_from: String,
    /// What a product must have for the test to be one of its scenarios.
    #[serde(default, skip_serializing_if = "Condition::is_always")]
    pub only_for: Condition,
    /// The named products that have it.
    #[serde(default)]
    pub products: Vec<String>,
    /// The variants that it exercises.
    #[serde(default)]
    pub variants: Vec<String>,
    pub parts: Vec<Part>,
    /// Each is a capture in an operand, and the one in an earlier operand that references name in its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub same_captures: Vec<[Reference; 2]>,
}

impl Variability {
    /// What references call a capture.
    pub fn referred_to_as<'r>(&'r self, capture: &'r Reference) -> &'r Reference {
        self.same_captures.iter().find(|[own, _]| own == capture).map_or(capture, |[_, first]| first)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// So many of the test's steps.
    Steps(usize),
    Fragment(Fragment),
}

/// A place where products differ. After any operand, the test goes on alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    pub variation: String,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    /// Its variant. Where it stands for no single one, this is the condition that leads to it.
    pub variant: String,
    /// What a product must have to take it.
    pub when: Condition,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drawn: bool,
    pub parts: Vec<Part>,
}

impl Part {
    /// The steps in it, those of all operands together.
    pub fn steps(&self) -> usize {
        match self {
            Part::Steps(steps) => *steps,
            Part::Fragment(fragment) => {
                let parts = fragment.operands.iter().flat_map(|operand| &operand.parts);
                parts.map(Part::steps).fold(0, usize::saturating_add)
            }
        }
    }
}
