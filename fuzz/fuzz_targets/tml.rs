//! Fuzzes TML.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("chain.tml", bytes, "import {} --max-states 2000"));
