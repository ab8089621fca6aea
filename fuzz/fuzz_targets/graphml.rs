//! Fuzzes GraphML's labels.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("graph.graphml", bytes, "import {} --max-states 2000"));
