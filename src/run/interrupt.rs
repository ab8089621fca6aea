//! Stopping a run without spoiling it.
//!
//! A test that is cut off counts against the claim. So at a first interrupt a run starts no more tests, and lets those
//! in flight finish for as long as their adapters keep answering.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Asks the run to stop. It tells whether there is one that will: not if it has been asked before.
pub fn interrupt() -> bool {
    RUNNING.load(SeqCst) > 0 && !INTERRUPTED.swap(true, SeqCst)
}

pub(super) fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Runs tests, which heed an interrupt.
pub(super) fn heeding(tests: impl FnOnce()) {
    RUNNING.fetch_add(1, SeqCst);
    tests();
    RUNNING.fetch_sub(1, SeqCst);
}
