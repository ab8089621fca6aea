//! Fuzzes the records of a load test.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("records", bytes, "arbitrate models/bookstore.usage {}"));
