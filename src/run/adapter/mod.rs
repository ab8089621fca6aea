//! What stands between usecast and the system. Each kind of adapter has a file of its own.
//!
//! An adapter only does and reports. Whether the system was right is for the judge to say.

mod error;
mod http;
mod json_lines;
mod lanes;
mod process;
mod program;

pub use error::AdapterError;
pub use http::{BaseUrl, Http, Service};
#[cfg(feature = "internals")]
pub use json_lines::{read_acknowledgement, read_observation};
pub use process::kill_all;
pub use program::Program;

use crate::suite::{Attachment, Observed, Step};

pub trait Adapter {
    /// Puts the system into the state in which a use begins, for the test with this id.
    fn reset(&mut self, test: &str) -> Result<(), AdapterError>;

    /// How often a test is tried again, if its reset meets a rig fault.
    fn retries(&self) -> u8 {
        0
    }

    /// Performs an actor's step.
    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError>;

    /// What the system says next, or nothing if it is silent.
    ///
    /// `expected` is every System step that the model allows now, and `optional` tells that it allows silence too.
    /// With `again`, the last answer was wrong or none and the model says `eventually`, so a query is to be repeated.
    fn observe(&mut self, expected: &[&Step], optional: bool, again: bool) -> Result<Option<Observed>, AdapterError>;

    /// Called after a test that did not pass, before [`Self::recover`]. One that is broken gives only what it has already.
    fn attachments(&mut self) -> Vec<Attachment> {
        Vec::new()
    }

    /// Called after a test that did not pass. It gives any diagnostics, and starts afresh if it is `broken`.
    fn recover(&mut self, _broken: bool) -> String {
        String::new()
    }
}

/// Makes an adapter for each worker.
pub type Launch<'a> = dyn Fn() -> Box<dyn Adapter + 'a> + Sync + 'a;
