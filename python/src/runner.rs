//! The pytest plugin, as `run` sees it: a runner that gives orders, and an adapter. Both talk in lines of JSON.
//!
//! The lines alternate. While a test is played, they are those of the adapter protocol.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::json;
use usecast::internals::commands::Error;
use usecast::internals::commands::run::{Loan, Runner};
use usecast::internals::run::{Adapter, AdapterError, Failure, read_acknowledgement, read_observation};
use usecast::internals::suite::{Attachment, Observed, Record, Step, Verdict};

use crate::host::Event;

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "lowercase")]
enum Order {
    Play {
        number: u64,
        retries: u8,
    },
    Start {
        id: String,
    },
    Add {
        record: Box<Record>,
        failure: Option<Box<Failure>>,
        attachments: Vec<Attachment>,
    },
    /// The command that runs the same tests, for bug reports.
    Replay {
        command: String,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Plugin(Arc<Link>);

#[derive(Debug)]
struct Link {
    events: SyncSender<Event>,
    lines: Mutex<Receiver<String>>,
    /// Of the test that is being played.
    retries: AtomicU8,
    replay: OnceLock<String>,
}

impl Plugin {
    pub(crate) fn new(events: SyncSender<Event>, lines: Receiver<String>) -> Plugin {
        Plugin(Arc::new(Link { events, lines: lines.into(), retries: 0.into(), replay: OnceLock::new() }))
    }

    /// Says a line, and waits for the next from Python.
    fn exchange(&self, line: &impl Serialize) -> Result<String, AdapterError> {
        let line = serde_json::to_string(line).map_err(std::io::Error::from)?;
        self.0.events.send(Event::Line(line)).map_err(|_| AdapterError::Closed)?;
        self.0.lines.lock().unwrap_or_else(PoisonError::into_inner).recv().map_err(|_| AdapterError::Closed)
    }
}

impl Runner for Plugin {
    fn launch(&self) -> Box<dyn Adapter> {
        Box::new(self.clone())
    }

    fn conduct(&self, loan: &mut Loan) -> Result<(), Error> {
        let numbers = loan.numbers()?;
        let (header, arguments) = (loan.header(), loan.arguments());
        let mut said =
            json!({"header": header, "arguments": arguments, "numbers": numbers, "accepted": loan.is_accepted()});
        while let Ok(line) = self.exchange(&said) {
            match serde_json::from_str(&line).map_err(|error| Error::new(format!("an order is unsound: {error}")))? {
                Order::Play { number, retries } => {
                    self.0.retries.store(retries, Relaxed);
                    said = json!(loan.play(number)?);
                    continue;
                }
                Order::Start { id } => loan.start(&id)?,
                Order::Add { record, failure, attachments } => {
                    loan.add(&record)?;
                    if record.verdict != Verdict::Pass {
                        loan.report(failure.map_or_else(|| Failure::from(*record), |failure| *failure), attachments);
                    }
                }
                Order::Replay { command } => _ = self.0.replay.set(command),
            }
            said = json!({"accepted": loan.is_accepted()});
        }
        Ok(())
    }

    fn replay(&self) -> (String, &str) {
        (self.0.replay.get().cloned().unwrap_or_default(), "--usecast-test")
    }
}

impl Adapter for Plugin {
    fn reset(&mut self, test: &str) -> Result<(), AdapterError> {
        read_acknowledgement(self.exchange(&json!({"op": "reset", "test": test}))?.as_bytes())
    }

    fn retries(&self) -> u8 {
        self.0.retries.load(Relaxed)
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        read_acknowledgement(self.exchange(&json!({"op": "stimulus", "step": step}))?.as_bytes())
    }

    fn observe(&mut self, expected: &[&Step], optional: bool, again: bool) -> Result<Option<Observed>, AdapterError> {
        let request = json!({"op": "observe", "expected": expected, "optional": optional, "again": again});
        read_observation(self.exchange(&request)?.as_bytes())
    }
}
