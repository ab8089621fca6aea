//! Product lines: counting, checking, family tests and their resolution.

mod carried;
mod commands;
mod counting;
mod lines;
mod resolving;
