//! A tester's sheet in CSV.
#![no_main]

use usecast::internals::assess::read_sheet;
use usecast::internals::base::input::Input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut result_set = usecast_fuzz::result_set(include_bytes!("../../tests/faults/inputs/files/suite.jsonl"));
    let _ = read_sheet(Input::in_memory("sheet.csv", bytes), &mut result_set);
});
