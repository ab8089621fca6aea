//! Fuzzes logs whose format is detected.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("events.log", bytes, "learn {}"));
