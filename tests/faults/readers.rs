//! Logs and other tools' models are read as their writers mean them, or refused.

mod access;
mod diagrams;
mod scripts;
mod times;

use crate::support::{Desk, Done};

fn desk() -> Desk {
    crate::desk("readers")
}

#[track_caller]
fn succeeds(desk: &Desk, line: &str) -> Done {
    let done = desk.run(line);
    assert_eq!(done.status, 0, "{line}\n{}{}", done.out, done.err);
    done
}

/// Messages on one line, however they were wrapped.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn refuses(desk: &Desk, line: &str, words: &str) {
    let done = desk.run(line);
    Done { err: unwrapped(&done.err), ..done }.refused(words);
}

#[track_caller]
fn sessions(desk: &Desk, log: &str) -> u64 {
    succeeds(desk, &format!("learn {log} --json")).json()["sessions"].as_u64().unwrap()
}
