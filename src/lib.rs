//! Statistical usage testing.

pub mod emit;
pub mod figures;
pub mod files;
pub mod suite;
