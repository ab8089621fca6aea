//! The results file while it is written. Each line goes to the system at once, so a killed run loses only the tests in flight.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;

use crate::suite::{Record, RunHeader, write_line};

pub struct Journal {
    file: File,
    line: Vec<u8>,
}

impl Journal {
    /// Opens a file, as it is, for this run alone.
    pub fn open(path: &Path) -> io::Result<Journal> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("results are read back, so they need an ordinary file"));
        }
        match file.try_lock() {
            Err(std::fs::TryLockError::WouldBlock) => Err(io::Error::other("another run is writing it")),
            // Some file systems have no locks.
            _ => Ok(Journal { file, line: Vec::new() }),
        }
    }

    pub fn begin(&mut self, header: &RunHeader) -> io::Result<()> {
        self.file.set_len(0)?;
        self.append(header)
    }

    /// Ends a last line that is whole but for its line break, and drops one that is not.
    pub fn mend(&mut self) -> io::Result<()> {
        let start = self.file.metadata()?.len().saturating_sub(64 << 20);
        let mut tail = Vec::new();
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_to_end(&mut tail)?;
        let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        match serde_json::from_slice::<serde::de::IgnoredAny>(&tail[whole..]) {
            Ok(_) => self.file.write_all(b"\n"),
            Err(_) => self.file.set_len(start + whole as u64),
        }
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        self.append(record)
    }

    fn append(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        write_line(&mut self.line, value)?;
        self.file.write_all(&self.line)
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.sync_all()
    }
}
