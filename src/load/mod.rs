//! Load tests: the model's workloads as scripts for k6 and Locust, and arbiters that judge what those recorded.
//!
//! A script holds each workload's chain as data and walks it, so the language's meaning stays in the machine.
//! A chain that is too large, or that leaves carried values out, is held with formulas in place of its data.
//! Records are read once, in memory that does not grow with their number, and every count that is judged is exact.
//! A verdict is `pass` only on complete evidence that the planned load was offered. Nothing here makes load.

mod arbiter;
mod carried;
mod concurrency;
mod draws;
mod engine;
mod error;
mod evidence;
mod forecast;
mod formula;
mod http;
mod interned;
mod limits;
mod pace;
mod partitions;
mod plan;
mod program;
mod read;
mod retries;
mod rounds;
mod script;
mod severity;
mod simulated;
mod stalls;
mod tables;
mod think;
mod times;
mod unfinished;
mod whole;

pub use arbiter::{Arbitration, PartialVerdict, Terms, arbitrate};
pub use engine::Engine;
pub use error::ReadError;
pub use forecast::Forecast;
pub use http::Target;
pub use limits::{Check, Criterion};
pub use plan::{Plan, Scale};
pub use script::{Script, write_script};
pub use times::Slice;
