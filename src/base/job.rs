//! What long work is allowed, how far it has come, and whether it is still wanted.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use crate::base::diagnostic::Diagnostic;

/// The limits of one piece of work. Clones share their progress.
#[derive(Clone, Debug)]
pub struct Job {
    /// The states of a chain, and the values of one draw.
    pub max_states: usize,
    /// The steps of one test.
    pub max_steps: usize,
    /// The tests that a wanted mass may take.
    pub max_tests: usize,
    pub progress: Arc<Progress>,
}

impl Job {
    pub const MAX_STATES: usize = 20_000_000;
    /// The states that are explored for errors where the chain itself is not needed.
    pub const QUICK_STATE_LIMIT: usize = 200_000;
    pub const MAX_STEPS: usize = 1_000_000;
    pub const MAX_TESTS: usize = 1_000_000;
}

impl Default for Job {
    fn default() -> Self {
        Job {
            max_states: Self::MAX_STATES,
            max_steps: Self::MAX_STEPS,
            max_tests: Self::MAX_TESTS,
            progress: Arc::default(),
        }
    }
}

/// Written by the work, and read by whoever shows it.
#[derive(Debug, Default)]
pub struct Progress {
    stage: Mutex<Option<Stage>>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    pub name: &'static str,
    pub total: Option<u64>,
}

impl Progress {
    pub fn begin(&self, name: &'static str, total: Option<u64>) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = Some(Stage { name, total });
        self.done.store(0, Relaxed);
    }

    pub fn end(&self) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Counts work as done, and fails if the job has been cancelled.
    pub fn advance(&self, done: usize) -> Result<(), Diagnostic> {
        self.done.fetch_add(done as u64, Relaxed);
        if self.cancelled.load(Relaxed) { Err(Diagnostic::general("the work was cancelled")) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn now(&self) -> Option<(Stage, u64)> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner).map(|stage| (stage, self.done.load(Relaxed)))
    }
}

/// The stack of a thread that works on a model: enough for the deepest nesting allowed, in any build.
pub const STACK: usize = 64 << 20;

thread_local! {
    static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Starts such a thread.
pub fn spawn<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> ScopedJoinHandle<'s, T> {
    let work = || {
        HAS_LARGE_STACK.set(true);
        work()
    };
    Builder::new().stack_size(STACK).spawn_scoped(scope, work).expect("the system can start a thread")
}

/// Does work on such a thread, which is this one if it can be.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if HAS_LARGE_STACK.get() { work() } else { std::thread::scope(|scope| join(spawn(scope, work))) }
}

/// Waits for a thread, and passes its panic on.
pub fn join<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
