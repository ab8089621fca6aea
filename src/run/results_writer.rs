//! The results file while it is written. Each line is written at once, and a test is noted before it starts,
//! so a killed run loses nothing that counts against its claim.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::files::{self, Draft};
use crate::suite::{
    Attempt, Choices, Meta, Record, Records, Resumed, RunHeader, Started, SuiteError, Verdict, split_id, write_line,
};

/// Stands for the number of a result whose id is no test's. Tests count from 1.
const NO_NUMBER: u64 = 0;
/// How far from the end of a file the start of its last line is looked for, in bytes.
const LONGEST_LINE: u64 = 64 << 20;

pub struct ResultsWriter {
    file: File,
    path: PathBuf,
    line: Vec<u8>,
}

/// What a results file holds of the run that wrote it.
pub struct EarlierRun {
    pub header: RunHeader,
    /// For each test that was started, whether it passed.
    pub done: BTreeMap<u64, bool>,
    /// Why the file cannot be read to its end.
    pub damage: Option<SuiteError>,
    pub choices: Choices,
    /// The circumstances of its latest tests.
    pub meta: Meta,
    unfinished: Vec<Record>,
}

impl EarlierRun {
    fn add(&mut self, record: &Record) {
        let number = split_id(&record.id).map_or(NO_NUMBER, |(number, _)| number);
        *self.done.entry(number).or_insert(true) &= record.verdict == Verdict::Pass;
        for choice in &record.choices {
            self.choices.add(choice);
        }
    }

    /// Those before it, and itself if it started a test.
    pub fn attempts(self, chose_otherwise: bool) -> Vec<Attempt> {
        let RunHeader { date, build, suite, mut earlier_attempts, .. } = self.header;
        // What cannot be read may have been a failure.
        let lost = u64::from(self.damage.is_some());
        let tests = self.done.len() as u64 + lost;
        let not_passed = self.done.values().filter(|passed| !**passed).count() as u64 + lost;
        if tests > 0 {
            earlier_attempts.push(Attempt {
                date,
                build,
                seed: suite.seed,
                digest: suite.model.digest,
                tests,
                not_passed,
                chose_otherwise,
            });
        }
        earlier_attempts
    }
}

impl ResultsWriter {
    /// Opens a file, as it is, for this run alone.
    pub fn open(path: &Path) -> io::Result<ResultsWriter> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("results are read back, so they need an ordinary file"));
        }
        // Some file systems have no locks. A run that has just finished has put another file in this one's place.
        if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) || is_unlinked(&file)? {
            return Err(io::Error::other("another run is writing it"));
        }
        Ok(ResultsWriter { file, path: path.into(), line: Vec::new() })
    }

    pub fn is_empty(&self) -> io::Result<bool> {
        Ok(self.file.metadata()?.len() == 0)
    }

    /// Reads on past a damaged line, so that no failure after it is lost.
    pub fn read(&self) -> Result<EarlierRun, SuiteError> {
        let (header, mut records) = Records::open(files::open_text(&self.path)?)?;
        let mut run = EarlierRun {
            meta: header.meta.clone(),
            header,
            done: BTreeMap::new(),
            damage: None,
            choices: Choices::default(),
            unfinished: Vec::new(),
        };
        loop {
            match records.next_finished() {
                Ok(Some(record)) => run.add(&record),
                Ok(None) => break,
                Err(damage @ SuiteError::Damaged { .. }) => {
                    run.damage.get_or_insert(damage);
                }
                Err(error) => return Err(error),
            }
        }
        while let Some(record) = records.next_unfinished() {
            run.add(&record);
            run.unfinished.push(record);
        }
        if let Some(latest) = records.resumed.pop() {
            run.meta = latest.meta;
        }
        if run.done.remove(&NO_NUMBER).is_some() {
            run.damage.get_or_insert(SuiteError::Io(io::Error::other("one of its results has no test's id")));
        }
        Ok(run)
    }

    /// Starts a new run, in place of any that the file holds.
    pub fn begin(&mut self, header: &RunHeader) -> io::Result<()> {
        if self.is_empty()? {
            return self.append(header);
        }
        // The old results stay until the header that remembers them is on the disk.
        let mut draft = Draft::create(&self.path)?;
        write_line(&mut draft, header)?;
        draft.commit_durably()?;
        *self = ResultsWriter::open(&self.path)?;
        Ok(())
    }

    /// Carries on after the run that was read from this file. The tests that it left unfinished get their verdict.
    pub fn resume(&mut self, earlier: &EarlierRun) -> io::Result<()> {
        self.mend()?;
        for record in &earlier.unfinished {
            self.add(record)?;
        }
        Ok(())
    }

    /// Ends a last line that is whole but for its line break, and drops one that is not.
    fn mend(&mut self) -> io::Result<()> {
        let start = self.file.metadata()?.len().saturating_sub(LONGEST_LINE);
        let mut tail = Vec::new();
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_to_end(&mut tail)?;
        let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        match serde_json::from_slice::<serde::de::IgnoredAny>(&tail[whole..]) {
            Ok(_) => self.file.write_all(b"\n"),
            Err(_) => self.file.set_len(start + whole as u64),
        }
    }

    pub fn note(&mut self, resumed: &Resumed) -> io::Result<()> {
        self.append(resumed)
    }

    pub fn start(&mut self, id: &str) -> io::Result<()> {
        self.append(&Started { started: id.into() })
    }

    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        self.append(record)
    }

    fn append(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        write_line(&mut self.line, value)?;
        self.file.write_all(&self.line)
    }

    /// For a run in which every test that was started has its result.
    pub fn finish(mut self) -> io::Result<()> {
        // Where there is no room for a copy, the file says the same as it is.
        self.drop_starts().or_else(|_| self.file.sync_all())
    }

    /// Leaves one line for each test.
    fn drop_starts(&mut self) -> io::Result<()> {
        self.file.rewind()?;
        let mut input = BufReader::with_capacity(1 << 16, &self.file);
        let mut draft = Draft::create(&self.path)?;
        self.line.clear();
        while input.read_until(b'\n', &mut self.line)? > 0 {
            if !self.line.starts_with(br#"{"started":"#) {
                draft.write_all(&self.line)?;
            }
            self.line.clear();
        }
        draft.commit_durably()
    }
}

#[cfg(unix)]
fn is_unlinked(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(not(unix))]
fn is_unlinked(_: &File) -> io::Result<bool> {
    Ok(false)
}
