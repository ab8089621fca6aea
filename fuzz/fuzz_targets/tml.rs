//! TML.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::import("tml", bytes));
