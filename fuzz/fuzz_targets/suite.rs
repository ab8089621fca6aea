//! Saved suites.
#![no_main]

use usecast::internals::suite::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((_, mut reader)) = Reader::open(bytes) else { return };
    while let Ok(Some(test)) = reader.next_test() {
        for step in &test.steps {
            step.sentence();
        }
    }
    let _ = reader.finish();
});
