//! Evidence for an audit: the archive that `report --evidence` packs, and `verify` checks.
//!
//! Both work on a copy in a folder of their own, so the claim is made from the very bytes that are hashed.

mod check;
mod pack;
mod redraw;
mod workspace;

pub(super) use check::{Verification, check};
pub(super) use pack::{Evidence, pack};
