//! Fuzzes logs in CSV.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("events.csv", bytes, "learn {}"));
