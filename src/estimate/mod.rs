//! The figures of a model of any size: solved where its chain fits, and else estimated from simulated uses.
//!
//! An estimate depends only on the model, the seed and the number of uses, and so does that number. No use is cut short
//! or drawn again. Every estimate has a 95% interval, and only what the flow cannot lead to is said to be never passed.

mod figures;
mod simulation;
mod survey;
mod tally;
mod unsliced;

pub use simulation::{Effort, Simulation};
pub use survey::{Method, Solving, Survey};
pub use unsliced::Unsliced;
