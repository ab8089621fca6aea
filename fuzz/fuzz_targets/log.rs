//! Logs whose content tells their format: access logs, XES and JSON Lines.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::log("events.log", bytes));
