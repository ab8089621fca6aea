//! The stored form of a suite: JSON Lines.

use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{FORMAT, Header, Test, Trailer, VERSION};

/// Why a file cannot be read as a suite.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is not a suite; `usecast generate --format jsonl` writes one")]
    NotASuite,
    #[error("it has format version {0}, and this usecast reads up to {VERSION}; upgrade usecast")]
    TooNew(u64),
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

/// Reads a suite one test at a time.
pub struct Reader<R> {
    input: R,
    line: String,
    number: u64,
    tests: u64,
    trailer: Option<Trailer>,
}

impl<R: BufRead> Reader<R> {
    /// Reads the header.
    pub fn open(input: R) -> Result<(Header, Self), SuiteError> {
        let mut reader = Self { input, line: String::new(), number: 0, tests: 0, trailer: None };
        reader.advance()?;
        let first: serde_json::Value = reader.parse().map_err(|_| SuiteError::NotASuite)?;
        match first["version"].as_u64() {
            _ if first["format"] != FORMAT => Err(SuiteError::NotASuite),
            Some(version) if version > VERSION.into() => Err(SuiteError::TooNew(version)),
            _ => Ok((reader.parse()?, reader)),
        }
    }

    /// The next test, or `None` once the trailer has shown the file to be whole.
    pub fn next_test(&mut self) -> Result<Option<Test<'static>>, SuiteError> {
        if self.trailer.is_some() {
            return Ok(None);
        }
        if !self.advance()? {
            return Err(SuiteError::CutOff(self.tests));
        }
        let damage = match self.parse() {
            Ok(test) => {
                self.tests += 1;
                return Ok(Some(test));
            }
            Err(damage) => damage,
        };
        let Ok(trailer) = self.parse::<Trailer>() else {
            return Err(if self.advance()? { damage } else { SuiteError::CutOff(self.tests) });
        };
        if trailer.tests != self.tests {
            return Err(SuiteError::Miscounted { found: self.tests, stated: trailer.tests });
        }
        if self.advance()? {
            return Err(SuiteError::Overrun(self.number));
        }
        self.trailer = Some(trailer);
        Ok(None)
    }

    /// Passes over any tests that are left, and gives the trailer.
    pub fn finish(mut self) -> Result<Trailer, SuiteError> {
        while self.next_test()?.is_some() {}
        self.trailer.ok_or(SuiteError::CutOff(self.tests))
    }

    /// Moves to the next line that is not blank.
    fn advance(&mut self) -> io::Result<bool> {
        loop {
            self.line.clear();
            if self.input.read_line(&mut self.line)? == 0 {
                return Ok(false);
            }
            self.number += 1;
            if !self.line.trim().is_empty() {
                return Ok(true);
            }
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, SuiteError> {
        serde_json::from_str(&self.line)
            .map_err(|error| SuiteError::Damaged { line: self.number, cause: error.to_string() })
    }
}
