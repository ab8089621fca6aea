//! How much a change to a model can mean for its uses.

use serde::Serialize;

/// From the least to the most that a change can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// No use depends on it: `covers`, `calls`, `costs`, a goal, or a profile that is not drawn.
    Links,
    /// The text of a requirement, or of a step with an `id`.
    Wording,
    Behaviour,
}
