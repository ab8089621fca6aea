//! An adapter that is a shell command, and speaks JSON lines. It is started when it is first needed.

use std::time::{Duration, Instant};

use super::json_lines::{Attached, Request};
use super::lanes::Lanes;
use super::process::Process;
use super::{Adapter, AdapterError};
use crate::suite::{Attachment, Observed, Step, write_line};

/// How long an answer may take once the run is interrupted, unless earlier ones were slow.
const GRACE: Duration = Duration::from_secs(2);

type Read<T> = fn(&mut Attached, &[u8]) -> Result<T, AdapterError>;

pub struct Program {
    command: String,
    /// How long an answer may take, beyond any timer.
    timeout: Duration,
    retries: u8,
    lanes: Lanes,
    /// The longest that an answer has taken.
    slowest: Duration,
    process: Option<Process>,
    /// The buffer for a request.
    line: Vec<u8>,
    attached: Attached,
    /// Whether its process can no longer be trusted to answer in turn.
    is_broken: bool,
}

impl Program {
    pub fn new(command: &str, timeout: Duration, retries: u8) -> Program {
        Program {
            command: command.into(),
            timeout,
            retries,
            lanes: Lanes::default(),
            slowest: Duration::ZERO,
            process: None,
            line: Vec::new(),
            attached: Attached::default(),
            is_broken: false,
        }
    }

    /// Gives the answer to a request, as `read` takes it. The model's `timer` is added to the time that this may take.
    fn send<T>(&mut self, request: &Request, timer: Duration, read: Read<T>) -> Result<T, AdapterError> {
        self.exchange(request, timer, read).inspect_err(|error| self.is_broken |= error.is_broken())
    }

    fn exchange<T>(&mut self, request: &Request, timer: Duration, read: Read<T>) -> Result<T, AdapterError> {
        let process = match &mut self.process {
            Some(process) => process,
            none => none.insert(Process::start(&self.command).map_err(AdapterError::NotStarted)?),
        };
        if let Request::Reset { .. } = request {
            // What it said during earlier tests is not about this one.
            process.take_stderr();
        }
        self.line.clear();
        write_line(&mut self.line, request)?;
        let timeout = self.timeout.saturating_add(timer);
        let grace = GRACE.max(2 * self.slowest).saturating_add(timer);
        let sent = Instant::now();
        let answer = process.exchange(&self.line, timeout, grace)?;
        self.slowest = self.slowest.max(sent.elapsed());
        read(&mut self.attached, answer)
    }
}

impl Adapter for Program {
    fn reset(&mut self, test: &str) -> Result<(), AdapterError> {
        self.lanes = Lanes::default();
        self.attached = Attached::default();
        self.send(&Request::Reset { test }, Duration::ZERO, Attached::acknowledgement)
    }

    fn retries(&self) -> u8 {
        self.retries
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        self.lanes.meet(step);
        self.lanes.enter(step.lane.unwrap_or(0));
        self.send(&Request::Stimulus { step }, Duration::ZERO, Attached::acknowledgement)
    }

    fn observe(&mut self, expected: &[&Step], optional: bool, again: bool) -> Result<Option<Observed>, AdapterError> {
        let longest = expected.iter().filter_map(|step| step.longest_wait()).reduce(f64::max).unwrap_or(0.0);
        let timer = Duration::try_from_secs_f64(longest).unwrap_or(Duration::MAX);
        let lanes = &self.lanes.listening_order(expected, optional);
        let observed =
            self.send(&Request::Observe { expected, optional, again, lanes }, timer, Attached::observation)?;
        if let Some(Observed { lane: Some(lane), .. }) = observed
            && expected.iter().any(|step| step.lane.unwrap_or(0) == lane)
        {
            self.lanes.enter(lane);
        }
        Ok(observed)
    }

    fn attachments(&mut self) -> Vec<Attachment> {
        if self.attached.has_more
            && !self.is_broken
            && let Err(error) = self.send(&Request::Attach, Duration::ZERO, Attached::acknowledgement)
        {
            self.attached.files.leave_out(&format!("the request to attach failed: {error}"));
        }
        std::mem::take(&mut self.attached).files.into_vec()
    }

    fn recover(&mut self, broken: bool) -> String {
        let stderr = self.process.as_mut().map(Process::take_stderr).unwrap_or_default();
        if std::mem::take(&mut self.is_broken) || broken {
            self.process = None;
        }
        stderr
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.shut_down();
        }
    }
}
