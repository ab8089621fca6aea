//! Stopping a run without spoiling it.
//!
//! A test that is cut off counts against the claim. So at a first interrupt a run starts no more tests, and lets those
//! in flight finish for as long as their adapters keep answering.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// A wrapper such as `timeout` passes one interrupt on twice, within this time.
const ECHO: Duration = Duration::from_millis(100);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTED: OnceLock<Instant> = OnceLock::new();

/// Asks the run to stop. It tells whether there is one that will: not if it has been asked before.
pub fn interrupt() -> bool {
    let first = if RUNNING.load(SeqCst) > 0 { Some(INTERRUPTED.get_or_init(Instant::now)) } else { INTERRUPTED.get() };
    first.is_some_and(|first| first.elapsed() < ECHO)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some()
}

/// While these tests run, a first interrupt stops them and not the program.
pub fn interruptibly(tests: impl FnOnce()) {
    RUNNING.fetch_add(1, SeqCst);
    tests();
    RUNNING.fetch_sub(1, SeqCst);
}
