//! JUnit XML.
#![no_main]

use usecast::internals::assess::read_junit;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut result_set = usecast_fuzz::result_set(include_bytes!("../../tests/faults/inputs/claims/suite.jsonl"));
    let _ = read_junit(bytes, "junit.xml", &mut result_set);
});
