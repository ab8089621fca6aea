//! A child process that answers a line with a line. It gets a process group of its own, and the whole group is
//! killed with it. Nothing here waits past its deadline, whatever the child does with its pipes.

#[cfg(unix)]
pub(super) use unix::Process;
#[cfg(unix)]
pub use unix::kill_all;
#[cfg(not(unix))]
pub use unsupported::{Process, kill_all};

#[cfg(unix)]
mod unix {
    use std::io::{self, ErrorKind, Read, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
    use std::sync::{Mutex, MutexGuard, PoisonError};
    use std::time::{Duration, Instant};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process_group, waitid};

    use crate::run::adapter::error::AdapterError;
    use crate::run::interrupt::is_interrupted;

    const MAX_LINE: usize = 16 << 20;
    /// The end of its standard error that is kept, in bytes.
    const KEPT_STDERR: usize = 4000;
    /// How often a silent child is checked for having died, which a grandchild that holds its pipes would hide.
    const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
    /// How long it may take to clean up once its input is closed.
    const GRACE: Duration = Duration::from_secs(2);

    static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

    fn groups() -> MutexGuard<'static, Vec<Pid>> {
        GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Kills every child, for a program that is about to end. None can be started or reported dead while the guard lives.
    #[must_use]
    pub fn kill_all() -> impl Sized {
        let groups = groups();
        for &group in groups.iter() {
            // It may have ended already.
            let _ = kill_process_group(group, Signal::KILL);
        }
        groups
    }

    pub(crate) struct Process {
        child: Child,
        input: Option<ChildStdin>,
        output: ChildStdout,
        errors: Option<ChildStderr>,
        /// The answer so far.
        line: Vec<u8>,
        /// The buffer for one read.
        chunk: Vec<u8>,
        stderr_tail: Vec<u8>,
    }

    /// Which of the child's pipes can be read.
    struct Readable {
        output: bool,
        errors: bool,
    }

    impl Process {
        pub(crate) fn start(command: &str) -> io::Result<Process> {
            let mut groups = groups();
            let mut child = Command::new("sh")
                .args(["-c", command])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .process_group(0)
                .spawn()?;
            groups.push(Pid::from_child(&child));
            drop(groups);
            let process = Process {
                input: child.stdin.take(),
                output: child.stdout.take().ok_or(ErrorKind::BrokenPipe)?,
                errors: child.stderr.take(),
                child,
                line: vec![],
                chunk: vec![0; 1 << 16],
                stderr_tail: vec![],
            };
            // Neither may block. Its output is read only when there is something in it.
            if let Some(input) = &process.input {
                rustix::io::ioctl_fionbio(input, true)?;
            }
            if let Some(errors) = &process.errors {
                rustix::io::ioctl_fionbio(errors, true)?;
            }
            Ok(process)
        }

        /// Sends a line, and gives the one that comes back. In an interrupted run, `grace` is the limit.
        pub(crate) fn exchange(
            &mut self,
            request: &[u8],
            timeout: Duration,
            grace: Duration,
        ) -> Result<&[u8], AdapterError> {
            let started = Instant::now();
            let mut unsent = request;
            self.line.clear();
            loop {
                if !unsent.is_empty()
                    && let Some(input) = &mut self.input
                {
                    match input.write(unsent) {
                        Ok(written) => unsent = &unsent[written..],
                        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                        Err(_) => return Err(self.how_it_ended()),
                    }
                }
                let readable = self.wait(!unsent.is_empty());
                if readable.errors {
                    self.read_errors();
                }
                if readable.output {
                    match self.output.read(&mut self.chunk) {
                        Ok(0) | Err(_) => return Err(self.how_it_ended()),
                        Ok(length) => self.line.extend_from_slice(&self.chunk[..length]),
                    }
                    if self.line.ends_with(b"\n") && !self.line.trim_ascii().is_empty() {
                        if !unsent.is_empty() {
                            return Err(AdapterError::AnsweredEarly);
                        }
                        return Ok(self.line.trim_ascii());
                    }
                } else if self.has_ended() {
                    return Err(self.how_it_ended());
                }
                if self.line.len() > MAX_LINE {
                    return Err(AdapterError::LineTooLong);
                }
                if started.elapsed() > grace && is_interrupted() {
                    return Err(AdapterError::Interrupted);
                }
                if started.elapsed() > timeout {
                    return Err(AdapterError::TimedOut(timeout));
                }
            }
        }

        /// Waits for at most a tick, until there is something to read or, if `writing`, room to write.
        fn wait(&self, writing: bool) -> Readable {
            let mut watched = smallvec::SmallVec::<[PollFd; 3]>::new();
            watched.push(PollFd::new(&self.output, PollFlags::IN));
            if let Some(errors) = &self.errors {
                watched.push(PollFd::new(errors, PollFlags::IN));
            }
            if writing && let Some(input) = &self.input {
                watched.push(PollFd::new(input, PollFlags::OUT));
            }
            // An interrupted wait is as good as one that found nothing.
            let _ = poll(&mut watched, Some(&TICK));
            Readable {
                output: !watched[0].revents().is_empty(),
                errors: self.errors.is_some() && !watched[1].revents().is_empty(),
            }
        }

        /// Tells whether there was anything to read.
        fn read_errors(&mut self) -> bool {
            let Some(errors) = &mut self.errors else { return false };
            match errors.read(&mut self.chunk) {
                Ok(0) => {
                    self.errors = None;
                    false
                }
                Ok(length) => {
                    self.stderr_tail.extend_from_slice(&self.chunk[..length]);
                    self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(KEPT_STDERR));
                    true
                }
                Err(_) => false,
            }
        }

        /// The end of what it has written to its standard error since this was last asked.
        pub(crate) fn take_stderr(&mut self) -> String {
            // A child that never stops writing must not hold up the run.
            for _ in 0..100 {
                if !self.read_errors() {
                    break;
                }
            }
            String::from_utf8_lossy(&std::mem::take(&mut self.stderr_tail)).trim().into()
        }

        /// It is not reaped, so that its number still names its group when that is killed.
        fn status(&self) -> Option<WaitIdStatus> {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            waitid(WaitId::Pid(Pid::from_child(&self.child)), options).ok().flatten()
        }

        fn has_ended(&self) -> bool {
            self.status().is_some()
        }

        fn await_end(&mut self, timeout: Duration) {
            let started = Instant::now();
            while !self.has_ended() && started.elapsed() < timeout {
                if !self.read_errors() {
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
        }

        fn how_it_ended(&mut self) -> AdapterError {
            // If an interrupt killed it, this waits for the program to end, and no test gets the blame.
            drop(groups());
            self.await_end(Duration::from_millis(500));
            let Some(status) = self.status() else { return AdapterError::Closed };
            match status.exit_status() {
                Some(code) => AdapterError::Ended(code),
                None => AdapterError::Killed(status.terminating_signal().unwrap_or_default()),
            }
        }

        /// Closes its input, and gives it a moment to clean up.
        pub(crate) fn shut_down(mut self) {
            self.input = None;
            self.await_end(GRACE);
        }
    }

    impl Drop for Process {
        fn drop(&mut self) {
            let group = Pid::from_child(&self.child);
            let mut groups = groups();
            groups.retain(|known| *known != group);
            // Each of these may find nothing left to do.
            let _ = kill_process_group(group, Signal::KILL);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

#[cfg(not(unix))]
mod unsupported {
    use std::time::Duration;

    use crate::run::adapter::error::AdapterError;

    pub fn kill_all() -> impl Sized {}

    pub enum Process {}

    impl Process {
        pub fn start(_: &str) -> std::io::Result<Process> {
            Err(std::io::Error::other("`usecast run` needs Linux, macOS or WSL"))
        }

        pub fn exchange(&mut self, _: &[u8], _: Duration, _: Duration) -> Result<&[u8], AdapterError> {
            match *self {}
        }

        pub fn take_stderr(&mut self) -> String {
            match *self {}
        }

        pub fn shut_down(self) {}
    }
}
