//! The threads that work on a model. Deep nesting needs more stack than a caller's thread has.

use std::sync::{LazyLock, Once};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::job;
use crate::chain::address_space;

/// Does a command's work on a large stack, with the program's pool of such threads behind it.
pub fn with_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: Once = Once::new();
    // This fails only if a pool exists already, which then serves.
    POOL.call_once(|| _ = pool().build_global());
    job::on_large_stack(work)
}

/// Does work for another program in a pool of its own. That program's pool is not ours to set up, and its threads may
/// all be waiting for us.
pub fn in_own_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<ThreadPool> = LazyLock::new(|| pool().build().expect("the system can start a thread"));
    POOL.install(work)
}

fn pool() -> ThreadPoolBuilder {
    let pool = ThreadPoolBuilder::new().stack_size(job::STACK);
    let Some(cap) = address_space() else { return pool };
    // A thread reserves its stack and as much again for its heap. The pool may take a quarter of the cap so.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    pool.num_threads((cap / (8 * job::STACK)).clamp(1, cores))
}
