//! The figures of a chain: what a use does on average, and how likely it is to do each thing at all.
//!
//! A figure is right to 1e-9 relative under elimination. From an iterative solve it carries a bound on its error,
//! and is withheld where that is over 1e-6 relative. An estimate carries its 95% interval.

mod choices;
mod common;
mod comparison;
mod counts;
mod data;
mod derivatives;
mod duration;
mod element;
mod figure;
mod first_occurrence;
mod frequencies;
mod full;
mod held;
pub mod keyed;
mod length;
mod objects;
mod occurrence;
mod outlook;
mod passage;
mod sampled_length;
mod sensitivity;
mod tables;
mod time;
mod usage;

pub use choices::{ChoiceRow, choices};
pub use comparison::Comparison;
pub use counts::{Count, Counts};
pub use data::{ChainState, ChainStateRow, DataRow, ValueRow, chain_states, steady_state};
pub use duration::Clock;
pub use element::Element;
pub use figure::Figure;
pub use first_occurrence::FirstOccurrence;
pub use frequencies::{ChainSize, Edges, Estimated, Frequencies, Frequency};
pub use full::{Entropy, Full};
pub use length::LengthDistribution;
pub use outlook::{CertainTest, Outlook, RequirementOutlook};
pub use sensitivity::{Measure, Sensitivity};
pub use tables::*;
pub use usage::Usage;
