//! What the targets share. Each calls a reader directly: any error is fine, and a panic or a hang is a finding.

use clap::ValueEnum;
use usecast::internals::assess::ResultSet;
use usecast::internals::base::input::Input;
use usecast::internals::base::job::Job;
pub use usecast::internals::base::job::on_large_stack;
use usecast::internals::import::{Format, Options, read_unchecked};
use usecast::internals::learn::log::{Log, ReadOptions};
use usecast::internals::suite::Reader;

/// Limits under which no input takes long.
pub fn job() -> Job {
    Job { max_states: 2000, ..Job::default() }
}

pub fn import(format: &str, bytes: &[u8]) {
    let options = Options { format: Some(Format::from_str(format, false).unwrap()), ..Options::default() };
    let _ = on_large_stack(|| read_unchecked(Input::in_memory("model", bytes), &options, &job()));
}

pub fn log(name: &str, bytes: &[u8]) {
    let _ = Log::read_inputs(&[Input::in_memory(name, bytes)], &ReadOptions::default(), &job().progress);
}

/// One that awaits the results of this suite.
pub fn result_set(suite: &[u8]) -> ResultSet {
    let mut result_set = ResultSet::default();
    result_set.add_suite(Reader::open(suite).unwrap().0, "suite.jsonl").unwrap();
    result_set
}
