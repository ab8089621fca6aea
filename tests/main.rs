//! All the integration tests, as one program: each program more would link the library once more.
#![allow(clippy::unwrap_used, clippy::wildcard_imports, clippy::too_many_lines)]

mod audit;
mod core;
mod docs;
mod editor;
mod emit;
mod family;
mod faults;
mod http;
mod interchange;
mod learn;
mod load;
mod python_docs;
mod support;
mod trace;
