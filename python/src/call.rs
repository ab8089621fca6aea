//! One command under way.

use std::ffi::OsString;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use clap::Parser;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::types::PyBytes;
use pyo3::{Bound, IntoPyObjectExt, PyAny, PyResult, Python, pyclass, pymethods};
use usecast::internals::base::job::Progress;
use usecast::internals::cli::{self, Cli, Command};
use usecast::internals::commands::{Error, Host, with_threads};
use usecast::internals::report::Message;
use usecast::internals::run::kill_all;

use crate::host::{Caller, Event};
use crate::runner::Plugin;

/// How often a wait looks for an interrupt.
const TICK: Duration = Duration::from_millis(50);
/// The events that may be unread.
const AHEAD: usize = 8;

#[pyclass(frozen, module = "usecast._native")]
pub(crate) struct Call {
    events: Mutex<Receiver<Event>>,
    /// To the runner, if the command has one.
    lines: Mutex<Option<Sender<String>>>,
    progress: Arc<Progress>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[pymethods]
impl Call {
    /// Starts the command. With `lend`, it is `run`, and the caller plays its tests.
    #[new]
    #[pyo3(signature = (words, *, lend = false))]
    fn new(words: Vec<OsString>, lend: bool) -> PyResult<Call> {
        refuse_fork()?;
        let parsed = Cli::try_parse_from(std::iter::once("usecast".into()).chain(words));
        let mut command = parsed.map_err(|error| PyValueError::new_err(error.to_string()))?.command;
        let ((events, unread), (lines, orders)) = (mpsc::sync_channel(AHEAD), mpsc::channel());
        if let (Command::Run { request, .. }, true) = (&mut command, lend) {
            request.runner = Some(Arc::new(Plugin::new(events.clone(), orders)));
        }
        let progress = Arc::<Progress>::default();
        let mut caller = Caller { events, progress: progress.clone() };
        let thread = std::thread::Builder::new().spawn(move || {
            if let Err(Error::Rejected(errors)) = with_threads(|| cli::execute(command, &mut caller)) {
                caller.tell(Message::Errors(errors));
            }
        })?;
        Ok(Call { events: unread.into(), lines: Some(lines).into(), progress, thread: Some(thread).into() })
    }

    /// Waits for the next event, and gives its kind and content. There is none once the command has ended.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Option<(&'static str, Bound<'py, PyAny>)>> {
        loop {
            return Ok(Some(match py.detach(|| lock(&self.events).recv_timeout(TICK)) {
                Ok(Event::Output(bytes)) => ("output", PyBytes::new(py, &bytes).into_any()),
                Ok(Event::Message(json)) => ("message", json.into_bound_py_any(py)?),
                Ok(Event::Line(json)) => ("line", json.into_bound_py_any(py)?),
                Ok(Event::Answer(answer)) => ("answer", answer.into_bound_py_any(py)?),
                Err(RecvTimeoutError::Timeout) => {
                    py.check_signals()?;
                    refuse_fork()?;
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => return self.join().map(|()| None),
            }));
        }
    }

    /// Gives the runner a line.
    fn send(&self, line: String) {
        if let Some(lines) = &*lock(&self.lines) {
            // Why the run has ended is among its events.
            let _ = lines.send(line);
        }
    }

    /// Tells the runner that no more lines will come.
    fn close(&self) {
        lock(&self.lines).take();
    }

    /// Asks the command to stop. `run` lets the tests in flight finish.
    fn cancel(&self) {
        self.progress.cancel();
    }

    /// Ends the adapters of every run of this process.
    #[staticmethod]
    fn kill_adapters() {
        drop(kill_all());
    }
}

impl Call {
    fn join(&self) -> PyResult<()> {
        let Some(Err(panic)) = lock(&self.thread).take().map(JoinHandle::join) else { return Ok(()) };
        let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(PyRuntimeError::new_err(format!("usecast has a bug: {}", reason.unwrap_or("it panicked"))))
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn lock<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A forked process has none of its parent's threads, and would wait for them for ever.
fn refuse_fork() -> PyResult<()> {
    static FIRST: LazyLock<u32> = LazyLock::new(std::process::id);
    if *FIRST == std::process::id() {
        return Ok(());
    }
    Err(PyRuntimeError::new_err(
        "this process was forked after usecast had started its threads; \
        use threads, or multiprocessing.get_context(\"spawn\")",
    ))
}
