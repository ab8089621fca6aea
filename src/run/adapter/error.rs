//! Why an adapter did not do what it was asked. No such test passes.

use std::io;
use std::time::Duration;

use crate::suite::Verdict;

#[derive(Debug, thiserror::Error)]
pub enum AdapterError {
    /// The adapter works, and ends the test itself.
    #[error("{message}")]
    Reported { verdict: Verdict, message: String },
    /// The adapter works, and the rig does not. Only in answer to a reset does that earn the test another try.
    #[error("the adapter told of a rig fault after the test had begun, so it is not tried again: {message}")]
    RigFault { message: String, retry_after: Duration },
    #[error("the adapter cannot be started: {0}")]
    NotStarted(io::Error),
    #[error("the adapter printed `{opening}` where one line {wanted} was due; anything else belongs on standard error")]
    Malformed { opening: String, wanted: &'static str },
    #[error("the adapter answered before it had read the request")]
    AnsweredEarly,
    #[error("the adapter printed a line of over 16 MB")]
    LineTooLong,
    #[error("the adapter hung, and the run was interrupted")]
    Interrupted,
    #[error(
        "the adapter did not answer within {0:?} (--timeout); it must end each answer with a line break, and flush"
    )]
    TimedOut(Duration),
    #[error("the adapter ended with status {0}")]
    Ended(i32),
    #[error("the adapter was killed by signal {0}")]
    Killed(i32),
    #[error("the adapter closed its input or output")]
    Closed,
    #[error("the adapter {0}")]
    Io(#[from] io::Error),
}

impl AdapterError {
    /// That of the test. It is never `pass`, whatever the adapter reports.
    pub fn verdict(&self) -> Verdict {
        match self {
            AdapterError::Reported { verdict, .. } if *verdict != Verdict::Pass => *verdict,
            _ => Verdict::Error,
        }
    }

    /// Whether the adapter can no longer be trusted to answer in turn.
    pub fn is_broken(&self) -> bool {
        !matches!(self, AdapterError::Reported { .. } | AdapterError::RigFault { .. })
    }
}
