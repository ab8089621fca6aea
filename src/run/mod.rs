//! Runs tests on a live system, through an adapter, and gives each its verdict.
//!
//! A verdict is `pass` only if every answer was as the model allows. No adapter outlives its run.

mod adapter;
mod campaign;
mod captures;
mod cause;
mod choices;
mod failure;
mod follow;
mod interrupt;
mod judge;
mod player;
mod replay;
mod results_writer;
mod score;
mod script;
mod shrink;
mod start;
mod timely;

pub use adapter::{Adapter, BaseUrl, Http, Program, Service, kill_all};
#[cfg(feature = "internals")]
pub use adapter::{AdapterError, Launch, read_acknowledgement, read_observation};
pub use campaign::{Campaign, Event, Source};
pub use failure::{Cause, Failure};
pub use interrupt::{interrupt, interruptibly, is_interrupted};
#[cfg(feature = "internals")]
pub use judge::{CHATTER, Halt, Judge, Judgement};
pub use player::Played;
pub use replay::{renewed, replay, saved_suite, saved_test};
pub use results_writer::{EarlierRun, ResultsWriter};
#[cfg(feature = "internals")]
pub use score::Score;
pub use score::Stop;
pub use shrink::{Allowance, shrink};
