//! The results of `run`.
#![no_main]

use usecast::internals::assess::ResultSet;
use usecast::internals::suite::Records;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((header, mut records)) = Records::open(bytes) else { return };
    let mut result_set = ResultSet::default();
    if result_set.add_run(header, "results.jsonl").is_err() {
        return;
    }
    while let Ok(Some(record)) = records.next_record() {
        let _ = result_set.add_record(&record, "results.jsonl");
    }
});
