//! Statistical usage testing.

pub mod analysis;
pub mod chain;
pub mod diagnostic;
pub mod emit;
pub mod figures;
pub mod files;
pub mod job;
pub mod machine;
pub mod model;
pub mod number;
pub mod plot;
pub mod solve;
pub mod stats;
pub mod suite;
pub mod syntax;
