//! Fuzzes matrices and edge lists.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("chain.csv", bytes, "import {} --max-states 2000"));
