//! What stands between usecast and the system. Each kind of adapter has a file of its own.
//!
//! An adapter only does and reports. Whether the system was right is for the judge to say.

mod error;
mod json_lines;
mod process;
mod program;

pub use error::AdapterError;
pub use json_lines::{Request, read_acknowledgement, read_observation};
pub use process::kill_all;
pub use program::Program;

use crate::suite::{Observed, Step};

pub trait Adapter {
    /// Puts the system into the state in which a use begins, for the test with this id.
    fn reset(&mut self, test: &str) -> Result<(), AdapterError> {
        // TEMPORARY: no default body, once `ask` is gone
        read_acknowledgement(self.ask(&Request::Reset { test }).map_err(AdapterError::other)?)
    }

    /// Performs an actor's step.
    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        // TEMPORARY: no default body, once `ask` is gone
        read_acknowledgement(self.ask(&Request::Stimulus { step }).map_err(AdapterError::other)?)
    }

    /// What the system says next, or nothing if it is silent.
    ///
    /// `expected` is every System step that the model allows now, and `optional` tells that it allows silence too.
    fn observe(&mut self, expected: &[&Step], optional: bool) -> Result<Option<Observed>, AdapterError> {
        // TEMPORARY: no default body, once `ask` is gone
        read_observation(self.ask(&Request::Observe { expected, optional }).map_err(AdapterError::other)?)
    }

    /// Called after a test that did not pass. It gives any diagnostics, and starts afresh if it is `broken`.
    fn recover(&mut self, _broken: bool) -> String {
        String::new()
    }

    // TEMPORARY: use reset, stimulate and observe
    fn ask(&mut self, _request: &Request) -> Result<&[u8], String> {
        Err("cannot answer".into())
    }
}

/// Makes an adapter for each worker.
pub type Launch<'a> = dyn Fn() -> Box<dyn Adapter + 'a> + Sync + 'a;
