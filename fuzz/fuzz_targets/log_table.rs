//! Logs in CSV, with their dates.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::log("events.csv", bytes));
