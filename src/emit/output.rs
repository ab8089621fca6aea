//! Where an emitter's bytes go: a stream, or a draft of a file. Every failure names the place.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{Destination, EmitError};
use crate::figures::counted;
use crate::files::Draft;

pub(super) enum Output {
    Stream(BufWriter<Box<dyn Write + Send>>),
    File(Draft, PathBuf),
}

impl Output {
    pub fn open(destination: Destination) -> Result<Self, EmitError> {
        match destination {
            Destination::Stream(stream) => Ok(Self::Stream(BufWriter::with_capacity(1 << 16, stream))),
            Destination::Path(path) => Self::file(&path),
        }
    }

    pub fn file(path: &Path) -> Result<Self, EmitError> {
        Ok(Self::File(Draft::create(path).map_err(EmitError::at(path))?, path.into()))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stream(_) => None,
            Self::File(_, path) => Some(path),
        }
    }

    /// Lends the writer.
    pub fn with<T>(&mut self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<T>) -> Result<T, EmitError> {
        match self {
            Self::Stream(stream) => write(stream).map_err(EmitError::Stream),
            Self::File(draft, path) => write(draft).map_err(EmitError::at(path)),
        }
    }

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), EmitError> {
        self.with(|out| out.write_all(bytes.as_ref()))
    }

    /// Completes the output, and says so if it is a file.
    pub fn finish(self, tests: u64) -> Result<Vec<String>, EmitError> {
        match self {
            Self::Stream(mut stream) => stream.flush().map(|()| Vec::new()).map_err(EmitError::Stream),
            Self::File(draft, path) => {
                draft.commit().map_err(EmitError::at(&path))?;
                Ok(vec![wrote(tests, &path)])
            }
        }
    }
}

pub(super) fn wrote(tests: u64, path: &Path) -> String {
    format!("wrote {} to {}", counted(tests, "test"), path.display())
}
