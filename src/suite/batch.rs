//! Tests on their way to a file or a count. They are worked on side by side, and handed over in order.

use super::Test;

/// One core's work on some tests in a row, which is kept until it is their turn.
pub trait Batch: Send {
    /// Works on the next test, and tells whether that is all that is needed of it.
    ///
    /// If not, the test is kept, and handed over together with the batch.
    fn absorb(&mut self, test: &Test) -> bool;
}

/// For whoever takes the tests as they are.
impl Batch for () {
    fn absorb(&mut self, _: &Test) -> bool {
        false
    }
}
