//! Fuzzes GraphWalker's JSON and its scripts.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("graph.json", bytes, "import {} --max-states 2000"));
