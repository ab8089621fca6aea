//! Statistical usage testing.

pub mod figures;
pub mod files;
pub mod suite;
