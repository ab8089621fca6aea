//! The valid products of a product line, counted and searched as a binary decision diagram and never listed.
//!
//! It reads the checked model alone. Tests for a whole line are in `sample::family`.

mod condition;
mod order;
mod pairwise;
mod presence;
mod space;

pub use condition::Condition;
pub use presence::Presence;
pub use space::{Products, Space};
