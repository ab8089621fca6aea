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
            if !is_blank(&self.line) {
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
        parse(&self.line, self.number)
    }
}

pub(super) fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

fn parse<T: DeserializeOwned>(line: &[u8], number: u64) -> Result<T, SuiteError> {
    serde_json::from_slice(line).map_err(|error| SuiteError::Damaged { line: number, cause: error.to_string() })
}

/// How far a suite has been read. It is whole if its tests are followed by their trailer, and by nothing else.
#[derive(Default)]
pub(super) struct Course {
    pub tests: u64,
    /// The first line that is no test: the trailer, or else what is wrong with it.
    closing: Option<Result<Trailer, SuiteError>>,
}

impl Course {
    /// Whether tests may still come.
    pub(super) fn is_open(&self) -> bool {
        self.closing.is_none()
    }

    /// Takes the first line that is no test, or any line after that.
    pub(super) fn close_with(&mut self, line: &[u8], number: u64) -> Result<(), SuiteError> {
        if let Some(closing) = self.closing.take() {
            closing?;
            return Err(SuiteError::Overrun(number));
        }
        let trailer =
            parse::<Trailer>(line, number).map_err(|other| parse::<Test>(line, number).err().unwrap_or(other));
        match trailer {
            Ok(Trailer { tests: stated, .. }) if stated != self.tests => {
                return Err(SuiteError::Miscounted { found: self.tests, stated });
            }
            _ => self.closing = Some(trailer),
        }
        Ok(())
    }

    /// Takes the end of the file. A last line that cannot be read is where it was cut.
    pub(super) fn end(&self) -> Result<&Trailer, SuiteError> {
        match &self.closing {
            Some(Ok(trailer)) => Ok(trailer),
            _ => Err(SuiteError::CutOff(self.tests)),
        }
    }
}

/// Reads a suite one test at a time.
pub struct Reader<R> {
    lines: Lines<R>,
    course: Course,
}

impl<R: BufRead> Reader<R> {
    /// Reads the header.
    pub fn open(input: R) -> Result<(Header, Self), SuiteError> {
        let mut lines = Lines::new(input);
        let header = lines.header(FORMAT, VERSION, SuiteError::NotASuite)?;
        Ok((header, Self { lines, course: Course::default() }))
    }

    /// The next test, or `None` once the trailer has shown the file to be whole.
    pub fn next_test(&mut self) -> Result<Option<Test<'static>>, SuiteError> {
        while self.lines.advance()? {
            if self.course.is_open()
                && let Ok(test) = self.lines.parse()
            {
                self.course.tests += 1;
                return Ok(Some(test));
            }
            self.course.close_with(&self.lines.line, self.lines.number)?;
        }
        self.course.end().map(|_| None)
    }

    /// Passes over any tests that are left, and gives the trailer.
    pub fn finish(mut self) -> Result<Trailer, SuiteError> {
        while self.next_test()?.is_some() {}
        self.course.end().cloned()
    }

    /// What is left of the input, and the number of lines before that.
    pub(super) fn into_parts(self) -> (R, u64, Course) {
        (self.lines.input, self.lines.number, self.course)
    }
}
