//! Work that is done side by side and handed over in order, so that no result depends on the number of threads.
//!
//! Each worker takes a piece from the source, works on it, and waits for its turn at the sink. What it has made never
//! leaves its core, and memory holds one piece for each worker.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::job;

/// More would only wait for their turn.
const MAX_WORKERS: usize = 8;

/// How many workers are of use.
pub fn workers() -> usize {
    rayon::current_num_threads().min(MAX_WORKERS)
}

/// A piece's place in the order.
pub struct Turn(u64);

pub struct Relay<Source, Sink> {
    /// With the number of pieces that have been taken.
    source: Mutex<(Source, u64)>,
    /// With the number of those that have been delivered.
    sink: Mutex<(Sink, u64)>,
    delivered: Condvar,
    stopped: AtomicBool,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    // A panic is passed on when its thread is joined.
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<Source: Send, Sink: Send> Relay<Source, Sink> {
    pub fn new(source: Source, sink: Sink) -> Self {
        let (source, sink) = (Mutex::new((source, 0)), Mutex::new((sink, 0)));
        Relay { source, sink, delivered: Condvar::new(), stopped: AtomicBool::new(false) }
    }

    /// Runs each worker on a thread with a large stack. One that fails stops the others.
    ///
    /// A piece's own error should be returned from [`Self::deliver`], so that the first in order is the one reported.
    pub fn run<W: Send, T: Send, E: Send>(
        &self,
        workers: Vec<W>,
        work: impl Fn(W) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let guarded = &|worker| {
            let stop_unless_done = Stop(self);
            let done = work(worker)?;
            std::mem::forget(stop_unless_done);
            Ok(done)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = workers.into_iter().map(|worker| job::spawn(scope, || guarded(worker))).collect();
            threads.into_iter().map(job::join).collect()
        })
    }

    /// The next piece, unless there is none or the work has stopped.
    pub fn take<T>(&self, next: impl FnOnce(&mut Source) -> Option<T>) -> Option<(Turn, T)> {
        let (source, taken) = &mut *lock(&self.source);
        if self.stopped.load(Relaxed) {
            return None;
        }
        let piece = next(source)?;
        *taken += 1;
        Some((Turn(*taken - 1), piece))
    }

    /// Lends the sink once all earlier pieces have had it. After a failure it is lent no more.
    pub fn deliver<E>(&self, Turn(turn): Turn, hand_over: impl FnOnce(&mut Sink) -> Result<(), E>) -> Result<(), E> {
        let waits = |(_, delivered): &mut (Sink, u64)| *delivered != turn && !self.stopped.load(Relaxed);
        let mut held = self.delivered.wait_while(lock(&self.sink), waits).unwrap_or_else(PoisonError::into_inner);
        if held.1 == turn {
            hand_over(&mut held.0)?;
            held.1 += 1;
            drop(held);
            self.delivered.notify_all();
        }
        Ok(())
    }

    pub fn into_sink(self) -> Sink {
        self.sink.into_inner().unwrap_or_else(PoisonError::into_inner).0
    }
}

/// Stops the work when it is dropped, so that no one waits for a worker that has failed or panicked.
struct Stop<'r, Source, Sink>(&'r Relay<Source, Sink>);

impl<Source, Sink> Drop for Stop<'_, Source, Sink> {
    fn drop(&mut self) {
        let _held = lock(&self.0.sink);
        self.0.stopped.store(true, Relaxed);
        self.0.delivered.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Relays the numbers below 1,000 through five workers.
    fn relayed(check: impl Fn(u32) -> Result<(), u32> + Sync) -> (Result<Vec<()>, u32>, Vec<u32>) {
        let relay = Relay::new(0..1000, Vec::new());
        let ended = relay.run(vec![(); 5], |()| {
            while let Some((turn, number)) = relay.take(Iterator::next) {
                let checked = check(number);
                relay.deliver(turn, |numbers| checked.map(|()| numbers.push(number)))?;
            }
            Ok(())
        });
        (ended, relay.into_sink())
    }

    #[test]
    fn pieces_arrive_in_order_up_to_the_first_that_fails() {
        assert_eq!(relayed(|_| Ok(())), (Ok(vec![(); 5]), (0..1000).collect()));
        assert_eq!(relayed(|number| if number < 700 { Ok(()) } else { Err(number) }), (Err(700), (0..700).collect()));
    }

    #[test]
    #[should_panic(expected = "piece 300")]
    fn a_panic_leaves_no_worker_waiting() {
        let _ = relayed(|number| if number == 300 { panic!("piece 300") } else { Ok(()) });
    }
}
