//! Fuzzes the formatter.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("model.usage", bytes, "fmt --check {}"));
