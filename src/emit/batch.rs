//! Tests written into memory on the core that has made or read them, where the format allows it.

use super::{EmitError, Emitter, Rendered, Renderer};
use crate::base::relay;
use crate::suite::{Batch, Test};

pub struct Pages {
    /// Without one, the emitter takes each test itself.
    renderer: Option<Box<dyn Renderer>>,
    rendered: Rendered,
    absorbed: usize,
}

impl Pages {
    /// One for each core.
    pub fn for_workers(emitter: &dyn Emitter) -> Vec<Pages> {
        let pages = || Pages { renderer: emitter.renderer(), rendered: Rendered::default(), absorbed: 0 };
        std::iter::repeat_with(pages).take(relay::workers()).collect()
    }

    /// Writes what has been absorbed, and then the tests that were kept. It tells how many those are in all.
    pub fn hand_to(&mut self, emitter: &mut dyn Emitter, kept: &[Test]) -> Result<usize, EmitError> {
        emitter.append(&mut self.rendered)?;
        kept.iter().try_for_each(|test| emitter.test(test))?;
        Ok(std::mem::take(&mut self.absorbed) + kept.len())
    }
}

impl Batch for Pages {
    fn absorb(&mut self, test: &Test) -> bool {
        let Some(renderer) = &mut self.renderer else { return false };
        if renderer.render(test, &mut self.rendered).is_err() {
            // The emitter will meet the same error, in its turn.
            self.renderer = None;
            return false;
        }
        self.absorbed += 1;
        true
    }
}
