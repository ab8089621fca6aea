//! The threads that work on a model. Deep nesting needs more stack than a caller's thread has.

use std::sync::Once;

use crate::base::job;
use crate::chain::address_space;

/// Does work on a large stack, with a pool of such threads behind it.
pub fn with_threads<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: Once = Once::new();
    POOL.call_once(start_pool);
    job::on_large_stack(work)
}

fn start_pool() {
    let mut pool = rayon::ThreadPoolBuilder::new().stack_size(job::STACK);
    if let Some(cap) = address_space() {
        // A thread reserves its stack and as much again for its heap. The pool may take a quarter of the cap so.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        pool = pool.num_threads((cap / (8 * job::STACK)).clamp(1, cores));
    }
    // This fails only if a pool exists already, which then serves.
    let _ = pool.build_global();
}
