//! Statistical usage testing.

pub mod diagnostic;
pub mod figures;
pub mod files;
pub mod job;
pub mod machine;
pub mod model;
pub mod number;
pub mod plot;
pub mod suite;
pub mod syntax;
