//! Fuzzes UML sequence diagrams.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| usecast_fuzz::feed("diagram.uml", bytes, "import {} --max-states 2000"));
