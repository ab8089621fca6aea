//! Starts a test, and tries again where the adapter says that the rig is at fault.
//!
//! Only a reset is tried again. Nothing has been sent or judged by then, so no answer of the system's can be tried away.
//! The test stays the same: another in its place would let the rig choose the sample.

use std::time::{Duration, Instant};

use super::adapter::{Adapter, AdapterError};
use super::interrupt::is_interrupted;
use super::judge::Halt;
use crate::base::display::counted;
use crate::suite::Verdict;

/// The characters of a rig fault's reason that are kept.
const REASON: usize = 500;
/// The longest pause between tries once the run is interrupted.
const HURRIED: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(50);

/// The tries to start one test.
#[derive(Default)]
pub(super) struct Start {
    /// The reason for each that met a rig fault.
    pub rig_faults: Vec<String>,
    /// Whether they all did.
    pub ran_out: bool,
}

impl Start {
    pub(super) fn reset(&mut self, adapter: &mut dyn Adapter, test: &str) -> Result<(), Halt> {
        loop {
            let (message, retry_after) = match adapter.reset(test) {
                Err(AdapterError::RigFault { message, retry_after }) => (message, retry_after),
                other => return Ok(other?),
            };
            self.rig_faults.push(message.chars().take(REASON).collect());
            if self.rig_faults.len() > adapter.retries().into() {
                self.ran_out = true;
                let faults = counted(self.rig_faults.len() as u64, "rig fault");
                return Err(Halt::new(Verdict::Error, format!("it could not be started, after {faults}: {message}")));
            }
            pause(retry_after);
        }
    }
}

fn pause(time: Duration) {
    let began = Instant::now();
    let longest = || if is_interrupted() { time.min(HURRIED) } else { time };
    while let Some(left) = longest().checked_sub(began.elapsed()) {
        std::thread::sleep(left.min(TICK));
    }
}
