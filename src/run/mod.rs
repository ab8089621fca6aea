//! Runs tests on a live system, through an adapter, and gives each its verdict.
//!
//! A verdict is `pass` only if every answer was as the model allows. No adapter outlives its run.

mod adapter;
mod campaign;
mod choices;
mod follow;
mod interrupt;
mod play;
mod process;
mod results_writer;
mod shrink;

#[cfg(feature = "internals")]
pub use adapter::Request;
pub use adapter::{Adapter, Launch, Program};
pub use campaign::{Campaign, Event, Source, Stop};
pub use interrupt::interrupt;
#[cfg(feature = "internals")]
pub use play::CHATTER;
pub use play::Played;
pub use process::kill_all;
pub use results_writer::{EarlierRun, ResultsWriter};
