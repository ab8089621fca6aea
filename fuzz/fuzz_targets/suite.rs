//! Fuzzes a stored suite.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("suite.jsonl", bytes, "emit {} --format text"));
