//! Fuzzes the language, through to its chain.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("model.usage", bytes, "check {} --max-states 2000"));
