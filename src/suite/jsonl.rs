//! The stored form of a suite: JSON Lines.

use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{FORMAT, Header, Test, Trailer, VERSION};

/// Why a file cannot be read as a suite, or as results.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error("{}", crate::base::files::explain(.0))]
    Io(#[from] io::Error),
    #[error("it is not a suite; `usecast generate --format jsonl` writes one")]
    NotASuite,
    #[error("it holds no results of `usecast run`")]
    NotResults,
    #[error("it has format version {version}, and this usecast reads up to {newest}; upgrade usecast")]
    TooNew { version: u64, newest: u32 },
    #[error("line {line} is damaged: {cause}")]
    Damaged { line: u64, cause: String },
    #[error("it is cut off after {0} tests: its closing line is missing; generate it again")]
    CutOff(u64),
    #[error("it holds {found} tests, but its closing line says {stated}")]
    Miscounted { found: u64, stated: u64 },
    #[error("line {0} comes after its closing line; keep each suite in a file of its own")]
    Overrun(u64),
}

/// Writes one JSON document and a line break.
pub fn write_line(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// The lines of a file that are not blank. They are bytes, since a file may be cut within a character.
pub(super) struct Lines<R> {
    input: R,
    line: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(input: R) -> Self {
        Lines { input, line: Vec::new(), number: 0 }
    }

    /// Reads the first line. It gives `foreign` unless that names this format.
    pub(super) fn header<T: DeserializeOwned>(
        &mut self,
        format: &str,
        newest: u32,
        foreign: SuiteError,
    ) -> Result<T, SuiteError> {
        self.advance()?;
        let first = match self.parse::<serde_json::Value>() {
            Ok(first) if first["format"] == format => first,
            _ => return Err(foreign),
        };
        match first["version"].as_u64() {
            Some(version) if version > newest.into() => Err(SuiteError::TooNew { version, newest }),
            _ => self.parse(),
        }
    }

    /// Goes on to the next line, and tells whether there is one.
    pub(super) fn advance(&mut self) -> io::Result<bool> {
        loop {
            self.line.clear();
            if self.input.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(false);
            }
            self.number += 1;
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.line.ends_with(b"\n")
    }

    /// The text that a line opens with under this key, however the line goes on.
    pub(super) fn first_text(&self, key: &str) -> Option<String> {
        let line = String::from_utf8_lossy(&self.line);
        let rest = line.strip_prefix(&format!("{{\"{key}\":\""))?;
        let (text, _) = rest.split_once('"')?;
        Some(text.into())
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, SuiteError> {
        serde_json::from_slice(&self.line)
            .map_err(|error| SuiteError::Damaged { line: self.number, cause: error.to_string() })
    }
}

/// Reads a suite one test at a time.
pub struct Reader<R> {
    lines: Lines<R>,
    tests: u64,
    trailer: Option<Trailer>,
}

impl<R: BufRead> Reader<R> {
    /// Reads the header.
    pub fn open(input: R) -> Result<(Header, Self), SuiteError> {
        let mut lines = Lines::new(input);
        let header = lines.header(FORMAT, VERSION, SuiteError::NotASuite)?;
        Ok((header, Self { lines, tests: 0, trailer: None }))
    }

    /// The next test, or `None` once the trailer has shown the file to be whole.
    pub fn next_test(&mut self) -> Result<Option<Test<'static>>, SuiteError> {
        if self.trailer.is_some() {
            return Ok(None);
        }
        if !self.lines.advance()? {
            return Err(SuiteError::CutOff(self.tests));
        }
        let damage = match self.lines.parse() {
            Ok(test) => {
                self.tests += 1;
                return Ok(Some(test));
            }
            Err(damage) => damage,
        };
        let Ok(trailer) = self.lines.parse::<Trailer>() else {
            // A last line that cannot be read is where the file was cut.
            let has_more = self.lines.advance()?;
            return Err(if has_more { damage } else { SuiteError::CutOff(self.tests) });
        };
        if trailer.tests != self.tests {
            return Err(SuiteError::Miscounted { found: self.tests, stated: trailer.tests });
        }
        if self.lines.advance()? {
            return Err(SuiteError::Overrun(self.lines.number));
        }
        self.trailer = Some(trailer);
        Ok(None)
    }

    /// Passes over any tests that are left, and gives the trailer.
    pub fn finish(mut self) -> Result<Trailer, SuiteError> {
        while self.next_test()?.is_some() {}
        self.trailer.ok_or(SuiteError::CutOff(self.tests))
    }
}
