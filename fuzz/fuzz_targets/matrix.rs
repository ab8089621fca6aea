//! A transition matrix or an edge list.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::import("table", bytes));
