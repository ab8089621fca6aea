//! Fuzzes results: those of a run, JUnit XML and sheets.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("results", bytes, "assess fuzz/seeds/suite/atm.jsonl {} --by-step"));
