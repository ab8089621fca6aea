//! Statistical usage testing.

pub mod figures;
pub mod files;
pub mod plot;
pub mod suite;
