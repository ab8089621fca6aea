//! Tests for a whole product line, and what they become for one product.
//!
//! A family test starts as a scenario of one product. At each variation point that it passes, it gains an operand
//! for every other variant that can get to the same point with the same data. So any operand may follow any
//! other, and what a test says of the products that it is for is a guarantee. No such suite is a random sample.

mod captures;
mod classes;
mod detour;
mod draws;
mod generator;
mod line;
mod replay;
mod resolve;
mod tree;
mod union;
mod widen;

pub use generator::{FamilyRequest, FamilySuite};
pub use line::stored_model;
pub use resolve::Resolver;
