//! A child process that answers a line with a line. It gets a process group of its own, and the whole group is
//! killed with it. Nothing here waits past its deadline, whatever the child does with its pipes.

#[cfg(unix)]
pub use unix::{Process, kill_all};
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
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    use crate::run::interrupt::is_interrupted;

    const MAX_LINE: usize = 16 << 20;
    /// The end of its standard error that is kept, in bytes.
    const KEPT: usize = 4000;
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

    pub struct Process {
        child: Child,
        input: Option<ChildStdin>,
        output: ChildStdout,
        errors: Option<ChildStderr>,
        line: Vec<u8>,
        chunk: Vec<u8>,
        said: Vec<u8>,
    }

    impl Process {
        pub fn start(command: &str) -> io::Result<Process> {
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
            let (input, errors) = (child.stdin.take(), child.stderr.take());
            let output = child.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
            let process = Process { child, input, output, errors, line: vec![], chunk: vec![0; 1 << 16], said: vec![] };
            process.input.iter().try_for_each(|input| rustix::io::ioctl_fionbio(input, true))?;
            process.errors.iter().try_for_each(|errors| rustix::io::ioctl_fionbio(errors, true))?;
            Ok(process)
        }

        /// Sends a line, and gives the one that comes back or what went wrong. In an interrupted run, `grace` is the limit.
        pub fn exchange(&mut self, mut request: &[u8], patience: Duration, grace: Duration) -> Result<&[u8], String> {
            let started = Instant::now();
            self.line.clear();
            loop {
                if let Some(input) = self.input.as_mut().filter(|_| !request.is_empty()) {
                    match input.write(request) {
                        Ok(written) => request = &request[written..],
                        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                        Err(_) => return Err(self.ending()),
                    }
                }
                let (answers, complains) = self.wait(!request.is_empty());
                if complains {
                    self.read_errors();
                }
                if answers {
                    match self.output.read(&mut self.chunk) {
                        Ok(0) | Err(_) => return Err(self.ending()),
                        Ok(length) => self.line.extend_from_slice(&self.chunk[..length]),
                    }
                    if self.line.ends_with(b"\n") && !self.line.trim_ascii().is_empty() {
                        return if request.is_empty() {
                            Ok(self.line.trim_ascii())
                        } else {
                            Err("answered before it had read the request".into())
                        };
                    }
                } else if self.has_ended() {
                    return Err(self.ending());
                }
                if self.line.len() > MAX_LINE {
                    return Err("printed a line of over 16 MB".into());
                }
                if started.elapsed() > grace && is_interrupted() {
                    return Err("hung, and the run was interrupted".into());
                }
                if started.elapsed() > patience {
                    return Err(format!(
                        "did not answer within {patience:?} (--timeout); it must end each answer with a line break, and flush"
                    ));
                }
            }
        }

        /// Whether its output, and its standard error, can be read.
        fn wait(&self, writing: bool) -> (bool, bool) {
            let mut watched = smallvec::SmallVec::<[_; 3]>::from_iter([PollFd::new(&self.output, PollFlags::IN)]);
            watched.extend(self.errors.iter().map(|errors| PollFd::new(errors, PollFlags::IN)));
            watched.extend(self.input.iter().filter(|_| writing).map(|input| PollFd::new(input, PollFlags::OUT)));
            // An interrupted wait is as good as one that found nothing.
            let _ = poll(&mut watched, Some(&TICK));
            (!watched[0].revents().is_empty(), self.errors.is_some() && !watched[1].revents().is_empty())
        }

        /// Tells whether there was anything to read.
        fn read_errors(&mut self) -> bool {
            match self.errors.as_mut().map(|errors| errors.read(&mut self.chunk)) {
                Some(Ok(0)) => self.errors = None,
                Some(Ok(length)) => {
                    self.said.extend_from_slice(&self.chunk[..length]);
                    self.said.drain(..self.said.len().saturating_sub(KEPT));
                    return true;
                }
                _ => {}
            }
            false
        }

        /// The end of what it has written to its standard error since this was last asked.
        pub fn stderr(&mut self) -> String {
            (0..100).take_while(|_| self.read_errors()).for_each(drop);
            String::from_utf8_lossy(&std::mem::take(&mut self.said)).trim().into()
        }

        /// It is not reaped, so that its number still names its group when that is killed.
        fn status(&self) -> Option<rustix::process::WaitIdStatus> {
            waitid(
                WaitId::Pid(Pid::from_child(&self.child)),
                WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT,
            )
            .ok()
            .flatten()
        }

        fn has_ended(&self) -> bool {
            self.status().is_some()
        }

        fn await_end(&mut self, patience: Duration) {
            let started = Instant::now();
            while !self.has_ended() && started.elapsed() < patience {
                if !self.read_errors() {
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
        }

        fn ending(&mut self) -> String {
            // If an interrupt killed it, this waits for the program to end, and no test gets the blame.
            drop(groups());
            self.await_end(Duration::from_millis(500));
            match self.status().map(|status| (status.exit_status(), status.terminating_signal())) {
                Some((Some(code), _)) => format!("ended with status {code}"),
                Some((_, signal)) => format!("was killed by signal {}", signal.unwrap_or_default()),
                None => "closed its input or output".into(),
            }
        }

        /// Closes its input, and gives it a moment to clean up.
        pub fn dismiss(mut self) {
            self.input = None;
            self.await_end(GRACE);
        }
    }

    impl Drop for Process {
        fn drop(&mut self) {
            let (mut groups, group) = (groups(), Pid::from_child(&self.child));
            groups.retain(|known| *known != group);
            // Either may find nothing left to do.
            let _ = (kill_process_group(group, Signal::KILL), self.child.kill(), self.child.wait());
        }
    }
}

#[cfg(not(unix))]
mod unsupported {
    pub fn kill_all() -> impl Sized {}

    pub enum Process {}

    impl Process {
        pub fn start(_: &str) -> std::io::Result<Process> {
            Err(std::io::Error::other("`usecast run` needs Linux, macOS or WSL"))
        }

        pub fn exchange(&mut self, _: &[u8], _: std::time::Duration, _: std::time::Duration) -> Result<&[u8], String> {
            match *self {}
        }

        pub fn stderr(&mut self) -> String {
            match *self {}
        }

        pub fn dismiss(self) {}
    }
}
