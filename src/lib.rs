//! Statistical usage testing.

pub mod analysis;
pub mod assess;
pub mod chain;
pub mod cli;
pub mod diagnostic;
pub mod emit;
pub mod figures;
pub mod files;
pub mod job;
pub mod learn;
pub mod load;
pub mod machine;
pub mod model;
pub mod number;
pub mod plot;
pub mod report;
pub mod run;
pub mod sample;
pub mod sheet;
pub mod solve;
pub mod stats;
pub mod study;
pub mod suite;
pub mod syntax;
pub mod trace;
pub mod xml;
