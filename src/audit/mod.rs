//! What an auditor asks for: builds side by side, and evidence that can be checked on another machine.
//!
//! Nothing here makes a claim. Evidence holds the inputs of one, so that `assess` can make it again.

mod agreement;
pub mod archive;
mod comparison;
mod contents;
mod fault;
pub mod layout;
pub mod manifest;
mod names;
pub mod sample;

pub use agreement::texts_agree;
pub use comparison::{Change, Comparison, FailureHistory, Sighting};
pub use contents::{Contents, StatedClaim, plan_fault, plans};
pub use fault::{Fault, FaultKind};
