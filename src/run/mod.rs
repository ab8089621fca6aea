//! Runs tests on a live system, through an adapter, and gives each its verdict.
//!
//! A verdict is `pass` only if every answer was as the model allows. No adapter outlives its run.

mod adapter;
mod campaign;
mod follow;
mod journal;
mod play;
mod process;
mod shrink;

pub use adapter::{Adapter, Launch, Program, Request};
pub use campaign::{Campaign, Event, Source, Stop};
pub use journal::Journal;
pub use play::Played;
pub use process::kill_all;
