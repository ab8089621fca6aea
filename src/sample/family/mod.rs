//! Tests for a whole product line, and what they become for one product.
//!
//! A family test starts as a scenario of one product. At each variation point that it passes, it gains an operand
//! for every other variant that can get to the same point with the same data. So any operand may follow any
//! other, and what a test says of the products that it is for is a guarantee. No such suite is a random sample.

mod atlas;
mod detour;
mod line;
mod replay;
mod resolve;
mod seeds;
mod tree;
mod union;
mod widen;

pub use line::stored_model;
pub use resolve::Resolver;
pub use seeds::{FamilyRequest, FamilySuite};
